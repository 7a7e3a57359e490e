//! Safe wrappers over the C library, on which `io` and `os` stand.
//!
//! Using C's streams, clock and locale, rather than Rust's, gives the references' behaviour and lets C code in
//! the same process share them. Names and commands end at their first NUL, as they do for C.
#![allow(unsafe_code, reason = "this module holds the crate's foreign calls")]

mod buffer;
mod closer;
pub mod ctype;
mod file;
pub(crate) mod platform;
pub mod process;
mod stream;
pub(crate) mod symbols;
pub mod time;

use std::ffi::{CStr, CString, c_char, c_int};

pub use file::{Closed, File, SharedFile};
pub(crate) use platform::temporary_name;
pub use platform::{c_text, os_text};
pub use stream::{Buffering, Stream, Whence, resume_locking, stop_locking};

/// The result of a call into the C library.
pub type Result<T> = std::result::Result<T, Error>;

/// A value of `errno`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(c_int);

impl Error {
    /// A buffer could not grow.
    pub const OUT_OF_MEMORY: Self = Self(libc::ENOMEM);

    /// The reason that the latest call to fail has left.
    pub fn last() -> Self {
        // SAFETY: the address is that of this thread's own.
        Self(unsafe { vm::errno_location().read() })
    }

    /// Makes it the reason that `last` gives.
    #[cfg(not(unix))]
    fn set(self) {
        // SAFETY: as in `last`.
        unsafe { vm::errno_location().write(self.0) }
    }

    /// The number.
    pub fn code(self) -> i32 {
        platform::error_number(self.0)
    }

    /// The text, as `strerror` gives it.
    pub fn message(self) -> Vec<u8> {
        platform::error_message(self.0)
    }
}

/// The part of `bytes` that C would see.
#[inline]
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..semantics::bytes::find(0, bytes).unwrap_or(bytes.len())]
}

/// An integer as a `size_t` of 64 bits takes it. Where sizes are narrower, one that does not fit is the largest.
pub(crate) fn size(count: i64) -> usize {
    usize::try_from(count as u64).unwrap_or(usize::MAX)
}

fn c_string(bytes: &[u8]) -> CString {
    CString::new(until_nul(bytes)).unwrap_or_default()
}

/// # Safety
/// `text` is null or points to a C string.
unsafe fn copy_c_string(text: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes().to_vec())
}

/// Reads the convention that zero is success and anything else leaves its reason in `errno`.
fn check(status: c_int) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error::last()) }
}

/// Deletes a file or an empty directory.
pub fn remove(path: &[u8]) -> Result<()> {
    let path = c_string(path);
    // SAFETY: the argument is a C string.
    check(unsafe { libc::remove(path.as_ptr()) })
}

/// Renames a file or a directory.
pub fn rename(from: &[u8], to: &[u8]) -> Result<()> {
    let (from, to) = (c_string(from), c_string(to));
    // SAFETY: both arguments are C strings.
    check(unsafe { libc::rename(from.as_ptr(), to.as_ptr()) })
}

/// The value of an environment variable.
pub fn environment_variable(name: &[u8]) -> Option<Vec<u8>> {
    let name = c_string(name);
    // SAFETY: `getenv` takes a C string, and returns one or null.
    unsafe { copy_c_string(libc::getenv(name.as_ptr())) }
}

/// Whether `path` leads to an ordinary file, which can be read more than once.
pub fn is_regular_file(path: &[u8]) -> bool {
    std::path::Path::new(&os_text(until_nul(path))).is_file()
}
