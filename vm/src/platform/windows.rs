//! Windows. `unix.rs` says what each name means.

use std::ffi::{CStr, c_char, c_int};
use std::ops::Range;

pub use libc::setlocale as set_locale;
use windows_sys::Win32::System::Memory::{MEM_RESET, PAGE_READWRITE, VirtualAlloc, VirtualUnlock};
use windows_sys::Win32::System::Threading::GetCurrentThreadStackLimits;

pub const HAS_THREADS: bool = true;
pub const MAX_NESTED_CALLS: Option<u32> = None;

unsafe extern "C" {
    safe fn _errno() -> *mut c_int;
    /// The decimal point is the first field of the result.
    safe fn localeconv() -> *const *const c_char;
}

pub fn stack_bounds() -> Range<usize> {
    let (mut start, mut end) = (0, 0);
    // SAFETY: both pointers are to live words.
    unsafe { GetCurrentThreadStackLimits(&raw mut start, &raw mut end) };
    start..end
}

/// # Safety
/// The caller owns the range, which is of whole pages, and needs nothing that is in it.
pub unsafe fn discard(memory: Range<usize>) {
    // SAFETY: the caller's promise. Unlocking pages that are not locked takes them out of the working set.
    unsafe {
        VirtualAlloc(memory.start as *const _, memory.len(), MEM_RESET, PAGE_READWRITE);
        VirtualUnlock(memory.start as *const _, memory.len());
    }
}

pub fn addresses_left() -> Option<usize> {
    None
}

pub fn errno_location() -> *mut i32 {
    _errno()
}

pub fn decimal_point() -> u8 {
    // SAFETY: the field is a C string.
    unsafe { CStr::from_ptr(localeconv().read()) }.to_bytes_with_nul()[0]
}
