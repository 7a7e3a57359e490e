//! Linux, macOS and their like. Each `unsafe fn` takes memory that `map` has given.

use std::io;

use super::Access;

pub const RUNS_CODE: bool = true;

/// Apple's processors run only pages that are mapped with `MAP_JIT`. Those have every permission, and a switch of each
/// thread's own takes away either writing or running.
const SWITCHES_BY_THREAD: bool = cfg!(all(target_os = "macos", target_arch = "aarch64"));

const WRITABLE: i32 = libc::PROT_READ | libc::PROT_WRITE;

pub fn map(size: usize) -> io::Result<*mut u8> {
    let access = if SWITCHES_BY_THREAD { WRITABLE | libc::PROT_EXEC } else { WRITABLE };
    let kind = cfg_select! {
        all(target_os = "macos", target_arch = "aarch64") => libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_JIT,
        _ => libc::MAP_PRIVATE | libc::MAP_ANON,
    };
    // SAFETY: the system chooses an address that is not in use.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), size, access, kind, -1, 0) };
    if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(start.cast()) }
}

pub unsafe fn unmap(start: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(start.cast(), size) };
}

#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
pub unsafe fn protect(_start: *mut u8, _size: usize, access: Access) -> io::Result<()> {
    // SAFETY: it concerns only this thread, which runs no generated code until it has switched back.
    unsafe { libc::pthread_jit_write_protect_np((access == Access::Run).into()) };
    Ok(())
}

#[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
pub unsafe fn protect(start: *mut u8, size: usize, access: Access) -> io::Result<()> {
    let access = if access == Access::Write { WRITABLE } else { libc::PROT_READ | libc::PROT_EXEC };
    // SAFETY: the caller's promise.
    let status = unsafe { libc::mprotect(start.cast(), size, access) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

cfg_select! {
    not(target_arch = "aarch64") => {
        /// x86-64 keeps its caches coherent by itself.
        pub unsafe fn flush_instruction_cache(_start: *mut u8, _size: usize) {}
    }
    target_vendor = "apple" => {
        unsafe extern "C" {
            #[link_name = "sys_icache_invalidate"]
            pub fn flush_instruction_cache(start: *mut u8, size: usize);
        }
    }
    _ => {
        pub unsafe fn flush_instruction_cache(start: *mut u8, size: usize) {
            unsafe extern "C" {
                fn __clear_cache(start: *mut u8, end: *mut u8);
            }
            // SAFETY: the caller's promise.
            unsafe { __clear_cache(start, start.add(size)) };
        }
    }
}
