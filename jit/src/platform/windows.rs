//! Windows. Each `unsafe fn` takes memory that `map` has given.
//!
//! Native code has no records for the unwinder. None is needed, since errors are return values and no function of the
//! runtime lets a panic out.

use std::io;

use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_EXECUTE_READ, PAGE_READWRITE, VirtualAlloc, VirtualFree,
    VirtualProtect,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::Access;

/// Only the back end for x86-64 probes the stack.
pub const RUNS_CODE: bool = cfg!(target_arch = "x86_64");

pub fn map(size: usize) -> io::Result<*mut u8> {
    // SAFETY: the system chooses an address that is not in use.
    let start = unsafe { VirtualAlloc(std::ptr::null(), size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
    if start.is_null() { Err(io::Error::last_os_error()) } else { Ok(start.cast()) }
}

pub unsafe fn unmap(start: *mut u8, _size: usize) {
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(start.cast(), 0, MEM_RELEASE) };
}

pub unsafe fn protect(start: *mut u8, size: usize, access: Access) -> io::Result<()> {
    let access = if access == Access::Write { PAGE_READWRITE } else { PAGE_EXECUTE_READ };
    let mut before = 0;
    // SAFETY: the caller's promise.
    let has_worked = unsafe { VirtualProtect(start.cast(), size, access, &raw mut before) } != 0;
    if has_worked { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub unsafe fn flush_instruction_cache(start: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { FlushInstructionCache(GetCurrentProcess(), start.cast(), size) };
}
