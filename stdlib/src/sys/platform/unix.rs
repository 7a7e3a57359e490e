//! Linux, macOS and their kin.

use std::ffi::{CStr, c_int, c_long};

use libc::FILE;
pub use libc::{fopen, pclose, popen, strftime, system, tmpfile};

use crate::sys::{Error, Result, until_nul};

unsafe extern "C" {
    pub fn flockfile(stream: *mut FILE);
    pub fn funlockfile(stream: *mut FILE);
}

/// Whether commands can be run at all.
pub const HAS_PROCESSES: bool = true;
/// The size of a `long` to `string.pack`.
pub const LONG_SIZE: u64 = size_of::<c_long>() as u64;
/// The size of a `size_t` to `string.pack`.
pub const SIZE_T_SIZE: u64 = size_of::<usize>() as u64;

/// The number by which scripts know a value of `errno`.
pub fn error_number(code: c_int) -> i32 {
    code
}

/// The signal that killed a command, from the status that `system` or `pclose` gives.
pub fn exit_signal(status: c_int) -> Option<i32> {
    libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status))
}

/// The exit code of a command that no signal killed.
pub fn exit_code(status: c_int) -> i32 {
    libc::WEXITSTATUS(status)
}

/// A fresh name for a temporary file. An empty file is created under it, except on Windows.
pub fn temporary_name() -> Result<Vec<u8>> {
    let mut name = *b"/tmp/lua_XXXXXX\0";
    // SAFETY: the template is a writable C string.
    let descriptor = unsafe { libc::mkstemp(name.as_mut_ptr().cast()) };
    if descriptor == -1 {
        return Err(Error::last());
    }
    // SAFETY: the descriptor is open, and nobody else has it.
    unsafe { libc::close(descriptor) };
    Ok(until_nul(&name).to_vec())
}

/// The processor time that the process has used, in seconds, to the microsecond as C's `clock` counts.
pub fn processor_time() -> f64 {
    let mut used = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut used) };
    (used.tv_sec * 1_000_000 + used.tv_nsec / 1000) as f64 / 1e6
}

/// The address of a symbol of the program, or of a library whose symbols are global.
pub fn global_symbol(name: &CStr) -> Option<usize> {
    // SAFETY: the name is a C string.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then(|| address.expose_provenance())
}
