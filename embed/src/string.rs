//! Strings, which in Lua are any bytes.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use bstr::ByteSlice;
use vm::host::{Anchor, Bytes, Text, Unavailable};

use crate::convert::Deferred;
use crate::error::unavailable;
use crate::stack::{Entrance, Stack};
use crate::{Error, FromLua, IntoLua, Lua, Result, Value};

/// A handle to a string. Two are equal when their bytes are, and are ordered by those.
#[derive(Clone)]
pub struct LuaString(pub(crate) Anchor);

/// The bytes of a [`LuaString`], which are not copied. The state stays open while they are borrowed.
pub struct BorrowedBytes<'a>(Bytes<'a>);

/// The text of a [`LuaString`], which is not copied. The state stays open while it is borrowed.
pub struct BorrowedStr<'a>(Text<'a>);

impl LuaString {
    /// A value that becomes a string of these bytes in whatever state it is given to.
    pub fn wrap(bytes: impl AsRef<[u8]>) -> impl IntoLua {
        Deferred(move |lua: &Lua| lua.create_string(bytes).map(Value::String))
    }

    /// Its bytes.
    #[track_caller]
    pub fn as_bytes(&self) -> BorrowedBytes<'_> {
        BorrowedBytes(self.0.bytes().expect("the Lua state is open"))
    }

    /// Its text, if that is UTF-8.
    pub fn as_str(&self) -> Result<BorrowedStr<'_>> {
        BorrowedStr::of(self.0.bytes().ok_or_else(closed)?)
    }

    /// A copy of its text, if that is UTF-8.
    pub fn to_str(&self) -> Result<String> {
        self.copy(|bytes| text_of(bytes).map(str::to_owned))?
    }

    /// A copy of its text, with U+FFFD for what is not UTF-8.
    pub fn to_string_lossy(&self) -> String {
        String::from_utf8_lossy(&self.as_bytes()).into_owned()
    }

    /// Displays its text, with U+FFFD for what is not UTF-8.
    pub fn display(&self) -> impl fmt::Display {
        fmt::from_fn(|f| fmt::Display::fmt(self.as_bytes().as_bstr(), f))
    }

    /// Its address. Equal strings of up to 40 bytes have the same.
    pub fn to_pointer(&self) -> *const std::ffi::c_void {
        std::ptr::without_provenance(self.0.address())
    }

    /// Gives `copy` its bytes, which count as copied.
    pub(crate) fn copy<T>(&self, copy: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let bytes = self.0.bytes().ok_or_else(closed)?;
        // The state may be busy, as it is for a destructor, but then no conversion is under way.
        self.0.enter(|stack| Ok(stack.count_copy(bytes.len()))).unwrap_or(Ok(()))?;
        Ok(copy(&bytes))
    }
}

fn closed() -> Error {
    unavailable(Unavailable::Closed)
}

fn not_text(error: std::str::Utf8Error) -> Error {
    Error::conversion(format_args!("the string is not UTF-8: {error}"))
}

pub(crate) fn text_of(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(not_text)
}

impl Stack<'_> {
    #[inline(always)]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.allocate_quickly(|vm| vm.string(bytes).map(|string| vm.push(string)))
    }
}

impl PartialEq for LuaString {
    fn eq(&self, other: &LuaString) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for LuaString {
    fn eq(&self, other: &T) -> bool {
        self.as_bytes() == *other
    }
}

impl Eq for LuaString {}

impl<T: AsRef<[u8]> + ?Sized> PartialOrd<T> for LuaString {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        self.as_bytes().partial_cmp(other)
    }
}

impl PartialOrd for LuaString {
    fn partial_cmp(&self, other: &LuaString) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for LuaString {
    fn cmp(&self, other: &LuaString) -> Ordering {
        self.as_bytes()[..].cmp(&other.as_bytes()[..])
    }
}

impl std::hash::Hash for LuaString {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

/// As a Rust literal: a string if it is UTF-8, and else a byte string.
impl fmt::Debug for LuaString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(bytes) = self.0.bytes() else { return f.write_str("LuaString(closed)") };
        match str::from_utf8(&bytes) {
            Ok(text) => write!(f, "{text:?}"),
            Err(_) => write!(f, "b{:?}", bytes.as_bstr()),
        }
    }
}

impl<'a> BorrowedStr<'a> {
    fn of(bytes: Bytes<'a>) -> Result<BorrowedStr<'a>> {
        bytes.into_text().map(BorrowedStr).map_err(not_text)
    }
}

impl FromLua for BorrowedBytes<'_> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        LuaString::from_lua(value, lua)?.0.into_bytes().map(BorrowedBytes).ok_or_else(closed)
    }
}

impl FromLua for BorrowedStr<'_> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        BorrowedStr::of(BorrowedBytes::from_lua(value, lua)?.0)
    }
}

impl fmt::Display for BorrowedStr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&**self, f)
    }
}

impl<'a> IntoIterator for &'a BorrowedBytes<'_> {
    type Item = &'a u8;
    type IntoIter = std::slice::Iter<'a, u8>;
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

macro_rules! borrows {
    ($($borrow:ident of $target:ty),*) => {$(
        impl Deref for $borrow<'_> {
            type Target = $target;
            fn deref(&self) -> &$target {
                &self.0
            }
        }

        impl AsRef<$target> for $borrow<'_> {
            fn as_ref(&self) -> &$target {
                self
            }
        }

        impl<T: AsRef<$target> + ?Sized> PartialEq<T> for $borrow<'_> {
            fn eq(&self, other: &T) -> bool {
                **self == *other.as_ref()
            }
        }

        impl Eq for $borrow<'_> {}

        impl<T: AsRef<$target> + ?Sized> PartialOrd<T> for $borrow<'_> {
            fn partial_cmp(&self, other: &T) -> Option<Ordering> {
                (**self).partial_cmp(other.as_ref())
            }
        }

        impl fmt::Debug for $borrow<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&**self, f)
            }
        }

        impl IntoLua for &$borrow<'_> {
            fn into_lua(self, _: &Lua) -> Result<Value> {
                Ok(Value::String(LuaString(self.0.anchor().clone())))
            }
        }

        impl IntoLua for $borrow<'_> {
            fn into_lua(self, lua: &Lua) -> Result<Value> {
                (&self).into_lua(lua)
            }
        }
    )*};
}

borrows!(BorrowedBytes of [u8], BorrowedStr of str);
