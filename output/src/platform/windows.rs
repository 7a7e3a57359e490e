//! Windows.

use std::ffi::c_int;
use std::io;
pub use std::os::windows::fs::symlink_file as symlink;
use std::path::Path;

use signal_hook::consts::{SIGBREAK, SIGINT};
use signal_hook::low_level;

pub const SHOWS_PERMISSIONS: bool = true;

pub fn identity(path: &Path) -> Option<(u64, u64)> {
    let information = winapi_util::file::information(winapi_util::Handle::from_path_any(path).ok()?).ok()?;
    Some((information.volume_serial_number(), information.file_index()))
}

/// # Safety
/// `handler` must be safe to run in a signal handler.
pub unsafe fn catch_signals(handler: fn(c_int)) -> io::Result<()> {
    for signal in [SIGINT, SIGBREAK] {
        // SAFETY: the caller's promise.
        unsafe { low_level::register(signal, move || handler(signal)) }?;
    }
    Ok(())
}

pub fn die_of(_signal: c_int) {
    /// The status of a process that Ctrl-C has ended.
    const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;
    low_level::exit(STATUS_CONTROL_C_EXIT as c_int);
}
