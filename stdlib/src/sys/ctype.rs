//! The classes and the case of bytes in the locale that is applied: see `vm::locale::Locale::apply`.

use std::ffi::c_int;

/// One of C's classes of characters.
#[derive(Clone, Copy, Debug)]
pub struct Class(unsafe extern "C" fn(c_int) -> c_int);

impl Class {
    /// The control characters.
    pub const CONTROL: Self = Self(libc::iscntrl);

    /// The class that `%` and this lowercase letter stand for in a pattern.
    pub fn named(letter: u8) -> Option<Self> {
        Some(Self(match letter {
            b'a' => libc::isalpha,
            b'c' => libc::iscntrl,
            b'd' => libc::isdigit,
            b'g' => libc::isgraph,
            b'l' => libc::islower,
            b'p' => libc::ispunct,
            b's' => libc::isspace,
            b'u' => libc::isupper,
            b'w' => libc::isalnum,
            b'x' => libc::isxdigit,
            _ => return None,
        }))
    }

    /// Whether `byte` is in the class.
    pub fn contains(self, byte: u8) -> bool {
        // SAFETY: the functions of `ctype.h` take any byte.
        unsafe { self.0(byte.into()) != 0 }
    }
}

/// `byte` in lower case.
pub fn to_lower(byte: u8) -> u8 {
    // SAFETY: the functions of `ctype.h` take any byte.
    unsafe { libc::tolower(byte.into()) as u8 }
}

/// `byte` in upper case.
pub fn to_upper(byte: u8) -> u8 {
    // SAFETY: the functions of `ctype.h` take any byte.
    unsafe { libc::toupper(byte.into()) as u8 }
}
