//! The functions of nginx that libraries call through `ffi.C`.

use std::slice;

/// Their names and addresses.
pub fn symbols() -> [(&'static str, usize); 3] {
    [
        ("ngx_hex_dump", hex_dump as *const () as usize),
        ("ngx_atoi", decimal as *const () as usize),
        ("ngx_hextoi", hexadecimal as *const () as usize),
    ]
}

/// # Safety
/// `source` has `len` bytes, and `target` has room for twice as many.
unsafe extern "C" fn hex_dump(target: *mut u8, source: *const u8, len: usize) -> *mut u8 {
    for index in 0..len {
        // SAFETY: the caller's promise.
        unsafe { target.add(2 * index).cast::<[u8; 2]>().write(crate::ngx::hex_digits(*source.add(index))) };
    }
    target.wrapping_add(2 * len)
}

/// # Safety
/// As for `number`.
unsafe extern "C" fn decimal(text: *const u8, len: usize) -> isize {
    // SAFETY: the caller's promise.
    unsafe { number(text, len, 10) }
}

/// # Safety
/// As for `number`.
unsafe extern "C" fn hexadecimal(text: *const u8, len: usize) -> isize {
    // SAFETY: the caller's promise.
    unsafe { number(text, len, 16) }
}

/// -1 unless it is all digits, and fits.
///
/// # Safety
/// `text` has `len` bytes.
unsafe fn number(text: *const u8, len: usize, radix: u32) -> isize {
    if len == 0 {
        return -1;
    }
    // SAFETY: the caller's promise.
    let digits = str::from_utf8(unsafe { slice::from_raw_parts(text, len) }).ok();
    let unsigned = digits.filter(|digits| !digits.starts_with(['+', '-']));
    unsigned.and_then(|digits| isize::from_str_radix(digits, radix).ok()).unwrap_or(-1)
}
