//! Systems that give no executable memory, such as WebAssembly's.

use std::io;

use super::Access;

pub const RUNS_CODE: bool = false;

pub fn map(_size: usize) -> io::Result<*mut u8> {
    Err(io::ErrorKind::Unsupported.into())
}

pub unsafe fn unmap(_start: *mut u8, _size: usize) {}

pub unsafe fn protect(_start: *mut u8, _size: usize, _access: Access) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub unsafe fn flush_instruction_cache(_start: *mut u8, _size: usize) {}
