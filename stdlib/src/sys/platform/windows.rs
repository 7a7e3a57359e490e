//! Windows, with either of Microsoft's C libraries.
//!
//! The newer one ends the process when it is given a mode, a size or a conversion that it does not know. So those are
//! checked here.

use std::borrow::Cow;
use std::ffi::{CStr, OsStr, OsString, c_char, c_int, c_long};
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::ptr;

use libc::FILE;
pub use libc::{pclose, system, tm, tmpfile};
use semantics::Rules;
use windows_sys::Win32::Globalization::{
    CP_ACP, MultiByteToWideChar, WC_NO_BEST_FIT_CHARS, WideCharToMultiByte,
};

use super::{SearchPath, version};
use crate::sys::{Error, Result, copy_c_string, until_nul};

unsafe extern "C" {
    safe fn __acrt_iob_func(descriptor: c_int) -> *mut FILE;
    fn _localtime64(time: *const i64) -> *const tm;
    fn _gmtime64(time: *const i64) -> *const tm;
    fn tmpnam(name: *mut c_char) -> *mut c_char;
    #[link_name = "strftime"]
    fn unchecked_strftime(text: *mut c_char, room: usize, format: *const c_char, date: *const tm) -> usize;
    #[link_name = "_lock_file"]
    pub fn flockfile(stream: *mut FILE);
    #[link_name = "_unlock_file"]
    pub fn funlockfile(stream: *mut FILE);
    #[link_name = "getc"]
    pub fn getc_unlocked(stream: *mut FILE) -> c_int;
    pub fn clearerr(stream: *mut FILE);
    #[link_name = "_fseeki64"]
    pub fn fseek(stream: *mut FILE, offset: i64, whence: c_int) -> c_int;
    #[link_name = "_ftelli64"]
    pub fn ftell(stream: *mut FILE) -> i64;
    #[link_name = "_mktime64"]
    pub fn mktime(date: *mut tm) -> i64;
}

pub const HAS_PROCESSES: bool = true;
pub const HAS_TEXT_MODE: bool = true;
pub const LONG_SIZE: u64 = size_of::<c_long>() as u64;
pub const SIZE_T_SIZE: u64 = size_of::<usize>() as u64;

pub fn standard_stream(descriptor: c_int) -> *mut FILE {
    __acrt_iob_func(descriptor)
}

fn invalid<T>(result: T) -> T {
    Error(libc::EINVAL).set();
    result
}

/// The part of a mode that either library knows, as a C string. Like other C libraries, this passes over the rest.
fn known_mode(mode: &[u8], starts: &[u8], may_update: bool) -> Option<Vec<u8>> {
    let (start, flags) = mode.split_first().filter(|(start, _)| starts.contains(start))?;
    let update = flags.iter().find(|&&flag| may_update && flag == b'+');
    let line_ends = flags.iter().find(|flag| b"bt".contains(flag));
    Some([Some(start), update, line_ends, Some(&0)].into_iter().flatten().copied().collect())
}

pub unsafe fn fopen(path: *const c_char, mode: *const c_char) -> *mut FILE {
    // SAFETY: the arguments are C strings.
    unsafe {
        let Some(mode) = known_mode(CStr::from_ptr(mode).to_bytes(), b"rwa", true) else {
            return invalid(ptr::null_mut());
        };
        libc::fopen(path, mode.as_ptr().cast())
    }
}

pub fn is_command_mode(mode: &[u8]) -> bool {
    matches!(mode, [b'r' | b'w'] | [b'r' | b'w', b'b' | b't'])
}

pub unsafe fn popen(command: *const c_char, mode: *const c_char) -> *mut FILE {
    // SAFETY: the arguments are C strings.
    unsafe {
        let Some(mode) = known_mode(CStr::from_ptr(mode).to_bytes(), b"rw", false) else {
            return invalid(ptr::null_mut());
        };
        libc::popen(command, mode.as_ptr().cast())
    }
}

pub unsafe fn setvbuf(stream: *mut FILE, buffer: *mut c_char, mode: c_int, size: usize) -> c_int {
    let is_known = mode == libc::_IONBF || (2..=c_int::MAX as usize).contains(&size);
    // SAFETY: the caller's promise.
    if is_known { unsafe { libc::setvbuf(stream, buffer, mode, size) } } else { invalid(-1) }
}

pub fn error_number(code: c_int) -> i32 {
    code
}

pub fn error_message(code: c_int) -> Vec<u8> {
    // SAFETY: the result is a C string in a buffer of this thread's.
    unsafe { copy_c_string(libc::strerror(code)) }.unwrap_or_default()
}

/// The C library reads names in the system's code page. No character takes more units than bytes.
pub fn os_text(bytes: &[u8]) -> Cow<'_, OsStr> {
    let mut wide = vec![0; bytes.len()];
    let length = c_int::try_from(bytes.len()).unwrap_or(0);
    // SAFETY: both buffers have that length.
    let count = unsafe { MultiByteToWideChar(CP_ACP, 0, bytes.as_ptr(), length, wide.as_mut_ptr(), length) };
    OsString::from_wide(&wide[..count as usize]).into()
}

/// A character that the code page lacks becomes `?`, which is in no file's name, and never one that looks alike.
pub fn c_text(text: &OsStr) -> Cow<'_, [u8]> {
    let wide: Vec<u16> = text.encode_wide().collect();
    let mut bytes = vec![0; 4 * wide.len()];
    let (length, room) = (wide.len() as c_int, c_int::try_from(bytes.len()).unwrap_or(0));
    // SAFETY: each buffer has the length that is given for it.
    let count = unsafe {
        let (from, to) = (wide.as_ptr(), bytes.as_mut_ptr());
        WideCharToMultiByte(
            CP_ACP,
            WC_NO_BEST_FIT_CHARS,
            from,
            length,
            to,
            room,
            ptr::null(),
            ptr::null_mut(),
        )
    };
    bytes.truncate(count as usize);
    bytes.into()
}

/// Rust's own way out passes the C library by.
pub fn exit(code: i32) -> ! {
    // SAFETY: null asks for every stream.
    unsafe { libc::fflush(ptr::null_mut()) };
    std::process::exit(code)
}

pub fn exit_signal(_status: c_int) -> Option<i32> {
    None
}

pub fn exit_code(status: c_int) -> i32 {
    status
}

pub fn temporary_name() -> Result<Vec<u8>> {
    const MAX_PATH: usize = 260;
    let mut name = [0u8; MAX_PATH + 1];
    // SAFETY: the buffer is as long as `L_tmpnam` in either library.
    let made = unsafe { tmpnam(name.as_mut_ptr().cast()) };
    if made.is_null() { Err(Error::last()) } else { Ok(until_nul(&name).to_vec()) }
}

/// This library's `clock` counts the milliseconds since the process started.
pub fn processor_time() -> f64 {
    // SAFETY: the call has no preconditions.
    f64::from(unsafe { libc::clock() }) / 1e3
}

pub fn local_date(time: i64, date: &mut tm) -> bool {
    // SAFETY: the result is null, or is in a buffer of this thread's.
    is_in_calendar(time) && unsafe { _localtime64(&raw const time).as_ref() }.map(|it| *date = *it).is_some()
}

pub fn universal_date(time: i64, date: &mut tm) -> bool {
    // SAFETY: as in `local_date`.
    is_in_calendar(time) && unsafe { _gmtime64(&raw const time).as_ref() }.map(|it| *date = *it).is_some()
}

/// The calendar runs from 1970 to the end of the year 3000.
fn is_in_calendar(time: i64) -> bool {
    (0..=32_535_215_999).contains(&time)
}

pub fn date_conversion_length(text: &[u8]) -> Option<usize> {
    match text {
        [letter, ..] if b"aAbBcdHIjmMpSUwWxXyYzZ%".contains(letter) => Some(1),
        [b'#', letter, ..] if b"cxdHIjmMSUwWyY".contains(letter) => Some(2),
        _ => None,
    }
}

/// `format` is one conversion. One that is not known gives no text.
pub unsafe fn strftime(text: *mut c_char, room: usize, format: *const c_char, date: *const tm) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        let conversion = CStr::from_ptr(format).to_bytes().get(1..).and_then(date_conversion_length);
        if conversion.is_some() { unchecked_strftime(text, room, format, date) } else { 0 }
    }
}

/// `!` stands for the program's own folder.
pub fn lua_path(rules: &Rules) -> SearchPath {
    let beside = r"!\lua\?.lua;!\lua\?\init.lua;!\?.lua;!\?\init.lua";
    if !rules.library.current_directory_packages {
        return SearchPath { installed: beside.into(), current: r".\?.lua" };
    }
    let shared = format!(r"!\..\share\lua\{}", version(rules));
    SearchPath {
        installed: format!(r"{beside};{shared}\?.lua;{shared}\?\init.lua"),
        current: r".\?.lua;.\?\init.lua",
    }
}

pub fn c_path(rules: &Rules) -> SearchPath {
    let installed = match rules.library.current_directory_packages {
        true => format!(r"!\?.dll;!\..\lib\lua\{}\?.dll;!\loadall.dll", version(rules)),
        false => r"!\?.dll;!\loadall.dll".into(),
    };
    SearchPath { installed, current: r".\?.dll" }
}

pub fn with_program_folder(path: Vec<u8>) -> Vec<u8> {
    let Ok(mut folder) = std::env::current_exe() else { return path };
    folder.pop();
    path.split(|&byte| byte == b'!').collect::<Vec<_>>().join(&*c_text(folder.as_os_str()))
}

pub fn global_symbol(_name: &CStr) -> Option<usize> {
    None
}
