//! WASI, which has no signals.

use std::ffi::c_int;
use std::io::{self, ErrorKind};
use std::path::Path;

pub const SHOWS_PERMISSIONS: bool = false;

pub fn identity(path: &Path) -> Option<(u64, u64)> {
    rustix::fs::stat(path).ok().map(|status| (status.st_dev, status.st_ino))
}

pub fn symlink(_target: &Path, _path: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// # Safety
/// None is needed here.
pub unsafe fn catch_signals(_handler: fn(c_int)) -> io::Result<()> {
    Ok(())
}

pub fn die_of(_signal: c_int) {}
