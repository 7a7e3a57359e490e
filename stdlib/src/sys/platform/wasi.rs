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
