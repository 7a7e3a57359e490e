//! The C locale of the process.

use std::ffi::c_int;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};

use strum::EnumString;

use super::{c_string, copy_c_string};

/// A part of the locale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
#[repr(i32)]
pub enum Category {
    /// Every part.
    All = libc::LC_ALL,
    /// The order of strings.
    Collate = libc::LC_COLLATE,
    /// Character classes and case.
    #[strum(serialize = "ctype")]
    CharacterType = libc::LC_CTYPE,
    /// Amounts of money.
    Monetary = libc::LC_MONETARY,
    /// The decimal point.
    Numeric = libc::LC_NUMERIC,
    /// Dates and times.
    Time = libc::LC_TIME,
}

static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// A number that changes whenever the locale may have, for caches of what depends on it.
#[inline]
pub fn generation() -> usize {
    GENERATION.load(Ordering::Acquire)
}

/// Sets a category if a `name` is given, and returns its name; `None` if there is no such locale.
///
/// The locale belongs to the whole process, so states on other threads see the change too.
pub fn set(category: Category, name: Option<&[u8]>) -> Option<Vec<u8>> {
    let name = name.map(c_string);
    let name = name.as_ref().map_or(ptr::null(), |name| name.as_ptr());
    // SAFETY: `setlocale` takes a C string or null, and returns one or null.
    let current = unsafe { copy_c_string(libc::setlocale(category as c_int, name)) };
    GENERATION.fetch_add(usize::from(!name.is_null()), Ordering::Release);
    current
}
