//! WebAssembly with WASI, which has one thread and a memory that never shrinks. `unix.rs` says what each name means.

use std::ffi::{CStr, c_char, c_int};
use std::ops::Range;

use crate::limits::native_stack::MARGIN;

pub const HAS_THREADS: bool = false;
/// Return addresses and most variables are on the engine's own stack, which no module can measure. This leaves room for
/// the 200 calls that each version allows, and for the message handlers of their overflow.
pub const MAX_NESTED_CALLS: Option<u32> = Some(250);

/// The stack in the module's memory, which has the variables whose address is taken. The engine's stack fills about as
/// fast as this one, and a browser's worker may have only 500 KB. So not all of this one counts.
pub fn stack_bounds() -> Range<usize> {
    const USABLE: usize = MARGIN + (400 << 10);
    unsafe extern "C" {
        static __stack_low: u8;
        static __stack_high: u8;
    }
    let (start, end) = ((&raw const __stack_low).addr(), (&raw const __stack_high).addr());
    start.max(end.saturating_sub(USABLE))..end
}

/// # Safety
/// None is needed here.
pub unsafe fn discard(_memory: Range<usize>) {}

pub fn addresses_left() -> Option<usize> {
    None
}

pub fn errno_location() -> *mut i32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::__errno_location() }
}

pub fn decimal_point() -> u8 {
    b'.'
}

/// As `setlocale`. The C library has only the "C" locale, though it accepts any name.
///
/// # Safety
/// `name` is null or a C string.
pub unsafe fn set_locale(_category: c_int, name: *const c_char) -> *const c_char {
    // SAFETY: the caller's promise.
    let exists =
        name.is_null() || matches!(unsafe { CStr::from_ptr(name) }.to_bytes(), b"" | b"C" | b"POSIX");
    if exists { c"C".as_ptr() } else { std::ptr::null() }
}
