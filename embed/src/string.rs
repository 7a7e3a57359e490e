//! Strings, which in Lua are any bytes.

use std::fmt;
use std::ops::Deref;

use vm::host::{Anchor, Bytes};

use crate::stack::Stack;
use crate::{Error, Lua, Result};

/// A handle to a string. Two are equal when their bytes are.
#[derive(Clone)]
pub struct LuaString(pub(crate) Anchor);

/// The bytes of a [`LuaString`], which are not copied. The state stays open while they are borrowed.
pub struct BorrowedBytes<'a>(Bytes<'a>);

impl LuaString {
    /// Its bytes.
    #[track_caller]
    pub fn as_bytes(&self) -> BorrowedBytes<'_> {
        BorrowedBytes(self.0.bytes().expect("the Lua state is open"))
    }

    /// A copy of its text, if that is UTF-8.
    pub fn to_str(&self) -> Result<String> {
        let bytes = self.0.bytes().ok_or_else(|| crate::error::unavailable(vm::host::Unavailable::Closed))?;
        // The state may be busy, as it is for a destructor, but then no conversion is under way.
        self.0
            .link()
            .enter(|vm| Stack { vm, lua: &Lua::of(self.0.link()) }.count_copy(bytes.len()))
            .unwrap_or(Ok(()))?;
        text_of(&bytes).map(str::to_owned)
    }

    /// A copy of its text, with U+FFFD for what is not UTF-8.
    pub fn to_string_lossy(&self) -> String {
        String::from_utf8_lossy(&self.as_bytes()).into_owned()
    }
}

pub(crate) fn text_of(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|error| Error::conversion(format_args!("the string is not UTF-8: {error}")))
}

impl Stack<'_> {
    #[inline]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.allocate(|vm| vm.string(bytes).map(|string| vm.push(string)))
    }
}

impl Deref for BorrowedBytes<'_> {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for BorrowedBytes<'_> {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl PartialEq for LuaString {
    fn eq(&self, other: &LuaString) -> bool {
        *self.as_bytes() == *other.as_bytes()
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for LuaString {
    fn eq(&self, other: &T) -> bool {
        *self.as_bytes() == *other.as_ref()
    }
}

impl Eq for LuaString {}

impl std::hash::Hash for LuaString {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl fmt::Debug for LuaString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.bytes() {
            Some(bytes) => write!(f, "\"{}\"", bytes.escape_ascii()),
            None => f.write_str("LuaString(closed)"),
        }
    }
}
