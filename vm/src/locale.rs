//! What the VM needs of the C locale, which belongs to the whole process.

use std::cmp::Ordering;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

static DECIMAL_POINT: AtomicU8 = AtomicU8::new(b'.');
static IS_C: AtomicBool = AtomicBool::new(true);

/// Reads the locale again. Call it after `setlocale`.
pub fn refresh() {
    // SAFETY: both calls only query, and return C strings that last until the next `setlocale`.
    let (point, name) = unsafe {
        let point = (*libc::localeconv()).decimal_point.read();
        (point, CStr::from_ptr(libc::setlocale(libc::LC_ALL, std::ptr::null())))
    };
    DECIMAL_POINT.store(point as u8, Relaxed);
    IS_C.store(name == c"C", Relaxed);
}

/// The first byte of the locale's decimal point.
#[inline]
pub fn decimal_point() -> u8 {
    DECIMAL_POINT.load(Relaxed)
}

/// Whether no category has left the "C" locale.
#[inline]
pub fn is_c() -> bool {
    IS_C.load(Relaxed)
}

/// The order of two Lua strings.
#[inline]
pub(crate) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    if !is_c() {
        return collate(a, b);
    }
    match (a.first(), b.first()) {
        (Some(x), Some(y)) if x != y => x.cmp(y),
        _ => a.cmp(b),
    }
}

/// `strcoll` stops at a zero byte, so the pieces between them are collated in turn.
#[cold]
fn collate(a: &[u8], b: &[u8]) -> Ordering {
    let (a, b) = ([a, b"\0"].concat(), [b, b"\0"].concat());
    let (mut left, mut right) = (a.split_inclusive(|&c| c == 0), b.split_inclusive(|&c| c == 0));
    loop {
        let order = match (left.next(), right.next()) {
            // SAFETY: each piece ends in a zero byte.
            (Some(x), Some(y)) => unsafe { libc::strcoll(x.as_ptr().cast(), y.as_ptr().cast()) }.cmp(&0),
            (x, y) => return x.is_some().cmp(&y.is_some()),
        };
        if order.is_ne() {
            return order;
        }
    }
}
