//! WASI, which has files but no processes, threads or libraries.

use std::ffi::{CStr, c_char, c_int};
use std::hash::{BuildHasher, RandomState};
use std::ptr;
use std::sync::LazyLock;
use std::time::Instant;

use libc::FILE;

use crate::sys::{Error, Result, c_string};

pub const HAS_PROCESSES: bool = false;
/// There is no C code to share data with, so these are the sizes that most scripts were written for.
pub const LONG_SIZE: u64 = 8;
pub const SIZE_T_SIZE: u64 = 8;

pub unsafe fn flockfile(_stream: *mut FILE) {}

pub unsafe fn funlockfile(_stream: *mut FILE) {}

/// This C library would take an empty name for the current folder.
pub unsafe fn fopen(path: *const c_char, mode: *const c_char) -> *mut FILE {
    // SAFETY: the arguments are C strings.
    unsafe {
        if path.read() == 0 {
            Error(libc::ENOENT).set();
            return ptr::null_mut();
        }
        libc::fopen(path, mode)
    }
}

pub unsafe fn popen(_command: *const c_char, _mode: *const c_char) -> *mut FILE {
    Error(libc::ENOSYS).set();
    ptr::null_mut()
}

pub unsafe fn pclose(_stream: *mut FILE) -> c_int {
    Error(libc::ENOSYS).set();
    -1
}

pub unsafe fn system(command: *const c_char) -> c_int {
    Error(libc::ENOSYS).set();
    if command.is_null() { 0 } else { -1 }
}

/// WASI numbers its errors by the alphabet. Scripts test for the numbers that Linux has, so those of files are given
/// these. The rest keep out of their way.
pub fn error_number(code: c_int) -> i32 {
    match code {
        0 => 0,
        libc::EPERM => 1,
        libc::ENOENT => 2,
        libc::EINTR => 4,
        libc::EIO => 5,
        libc::EBADF => 9,
        libc::EAGAIN => 11,
        libc::ENOMEM => 12,
        libc::EACCES => 13,
        libc::EBUSY => 16,
        libc::EEXIST => 17,
        libc::EXDEV => 18,
        libc::ENOTDIR => 20,
        libc::EISDIR => 21,
        libc::EINVAL => 22,
        libc::EMFILE => 24,
        libc::EFBIG => 27,
        libc::ENOSPC => 28,
        libc::ESPIPE => 29,
        libc::EROFS => 30,
        libc::EPIPE => 32,
        libc::ENAMETOOLONG => 36,
        libc::ENOSYS => 38,
        libc::ENOTEMPTY => 39,
        libc::ELOOP => 40,
        _ => 1000 + code,
    }
}

/// `format` is one conversion. One that is not known is copied, as in glibc.
pub unsafe fn strftime(
    text: *mut c_char,
    room: usize,
    format: *const c_char,
    date: *const libc::tm,
) -> usize {
    // SAFETY: the caller's promise. No more is copied than there is room for.
    unsafe {
        let (length, conversion) =
            (libc::strftime(text, room, format, date), CStr::from_ptr(format).to_bytes());
        if length > 0 || conversion.get(1..).and_then(super::date_conversion_length).is_some() {
            return length;
        }
        let length = conversion.len().min(room);
        text.copy_from_nonoverlapping(format, length);
        length
    }
}

pub fn exit_signal(_status: c_int) -> Option<i32> {
    None
}

pub fn exit_code(status: c_int) -> i32 {
    status
}

/// The host must have given access to `/tmp`, or to the folder that `TMPDIR` names.
pub fn temporary_name() -> Result<Vec<u8>> {
    let folder = std::env::var("TMPDIR").unwrap_or_else(|_| "/tmp".into());
    let name = format!("{folder}/lua_{:016x}", RandomState::new().hash_one(()));
    std::fs::File::create_new(&name).map_err(|error| Error(error.raw_os_error().unwrap_or(libc::EINVAL)))?;
    Ok(name.into())
}

pub unsafe fn tmpfile() -> *mut FILE {
    let Ok(name) = temporary_name().map(|name| c_string(&name)).map_err(Error::set) else {
        return ptr::null_mut();
    };
    // SAFETY: the arguments are C strings. A file that is open outlasts its name.
    unsafe {
        let stream = libc::fopen(name.as_ptr(), c"w+".as_ptr());
        libc::remove(name.as_ptr());
        stream
    }
}

/// WASI has no clock of the processor's, so this is the time that has passed since it was first asked for.
pub fn processor_time() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_micros() as f64 / 1e6
}

pub fn global_symbol(_name: &CStr) -> Option<usize> {
    None
}
