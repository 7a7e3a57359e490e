//! Strings that need not be UTF-8: byte strings, paths, and those of C.
//!
//! A path is any bytes on Unix, and must be UTF-8 elsewhere.

use std::ffi::{CStr, CString, OsStr, OsString};
use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice, ByteVec};

use super::{FromLua, IntoLua};
use crate::{Error, Lua, LuaString, Result, Value};

fn bytes_of(text: &impl AsRef<OsStr>) -> Result<&[u8]> {
    let text = text.as_ref();
    <[u8]>::from_os_str(text)
        .ok_or_else(|| Error::conversion(format_args!("{} is not UTF-8", text.display())))
}

macro_rules! into_string {
    ($($($type:ty),* => |$this:ident| $bytes:expr;)*) => {$($(
        impl IntoLua for $type {
            fn into_lua(self, lua: &Lua) -> Result<Value> {
                let $this = self;
                lua.create_string($bytes).map(Value::String)
            }
        }
    )*)*};
}

into_string! {
    &BStr, BString, &BString => |bytes| bytes;
    &CStr, CString, std::borrow::Cow<'_, CStr> => |text| text.to_bytes();
    &OsStr, OsString, &Path, PathBuf, &PathBuf => |text| bytes_of(&text)?;
}

impl FromLua for BString {
    fn from_lua(value: Value, lua: &Lua) -> Result<BString> {
        LuaString::from_lua(value, lua)?.copy(|bytes| bytes.into())
    }
}

/// It is an error if the string has a zero byte.
impl FromLua for CString {
    fn from_lua(value: Value, lua: &Lua) -> Result<CString> {
        CString::new(BString::from_lua(value, lua)?).map_err(Error::conversion)
    }
}

impl FromLua for OsString {
    fn from_lua(value: Value, lua: &Lua) -> Result<OsString> {
        Vec::from(BString::from_lua(value, lua)?).into_os_string().map_err(Error::conversion)
    }
}

impl FromLua for PathBuf {
    fn from_lua(value: Value, lua: &Lua) -> Result<PathBuf> {
        OsString::from_lua(value, lua).map(PathBuf::from)
    }
}
