//! The types that library functions take, each with its conversion and its `bad argument` error.
//!
//! A conversion inlines the case where the value already has the type, and leaves the rest to a cold function.

use semantics::number::Number;
use vm::{CData, Function, Lua, Result, Str, Table, Thread, Userdata, Value};

use crate::check::Check;
pub(crate) use crate::sys::until_nul;

/// A type that an argument converts to.
pub trait Argument<'a>: Sized {
    /// Converts the argument in `slot`.
    fn read(lua: &'a Lua, slot: usize) -> Result<Self>;
}

/// Any value, nil included, but it must be given.
impl<'a> Argument<'a> for Value<'a> {
    #[inline(always)]
    fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
        lua.check(slot <= lua.top(), slot, "value expected")?;
        Ok(lua.get(slot))
    }
}

/// `None` when absent or nil.
impl<'a, T: Argument<'a>> Argument<'a> for Option<T> {
    #[inline(always)]
    fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
        if lua.get(slot).is_nil() { Ok(None) } else { T::read(lua, slot).map(Some) }
    }
}

/// The truth of any value; false when absent.
impl Argument<'_> for bool {
    #[inline(always)]
    fn read(lua: &Lua, slot: usize) -> Result<Self> {
        Ok(lua.get(slot).is_truthy())
    }
}

impl Argument<'_> for Number {
    #[inline(always)]
    fn read(lua: &Lua, slot: usize) -> Result<Self> {
        match lua.get(slot).as_number() {
            Some(number) => Ok(number),
            None => coerce_to_number(lua, slot),
        }
    }
}

impl Argument<'_> for f64 {
    #[inline(always)]
    fn read(lua: &Lua, slot: usize) -> Result<Self> {
        Number::read(lua, slot).map(Number::to_float)
    }
}

/// A `lua_Integer`.
impl Argument<'_> for i64 {
    #[inline(always)]
    fn read(lua: &Lua, slot: usize) -> Result<Self> {
        match lua.get(slot) {
            Value::Int(n) => Ok(n),
            Value::Float(x) if lua.rules().library.integer_arguments_truncate => Ok(truncate(x)),
            _ => coerce_to_integer(lua, slot),
        }
    }
}

/// A `lua_Integer` that every version cuts to a C `int`.
impl Argument<'_> for i32 {
    #[inline(always)]
    fn read(lua: &Lua, slot: usize) -> Result<Self> {
        i64::read(lua, slot).map(|n| n as i32)
    }
}

/// An integer that old versions cut to a C `int`, and newer ones keep whole.
#[derive(Clone, Copy, Debug)]
pub struct Int(pub i64);

impl Argument<'_> for Int {
    #[inline(always)]
    fn read(lua: &Lua, slot: usize) -> Result<Self> {
        let n = i64::read(lua, slot)?;
        Ok(Self(if lua.rules().library.narrow_integer_arguments { i64::from(n as i32) } else { n }))
    }
}

/// A string. A number is converted, and its text replaces it on the stack.
impl<'a> Argument<'a> for Str<'a> {
    #[inline(always)]
    fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
        match lua.get(slot) {
            Value::Str(string) => Ok(string),
            _ => coerce_to_string(lua, slot),
        }
    }
}

impl<'a> Argument<'a> for &'a [u8] {
    #[inline(always)]
    fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
        Str::read(lua, slot).map(Str::as_bytes)
    }
}

/// A string as C sees it: up to its first NUL.
#[derive(Clone, Copy, Debug)]
pub struct CText<'a>(pub &'a [u8]);

impl<'a> Argument<'a> for CText<'a> {
    #[inline]
    fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
        Str::read(lua, slot).map(|string| Self(until_nul(string.as_bytes())))
    }
}

macro_rules! objects {
    ($($type:ident $name:literal,)*) => {$(
        impl<'a> Argument<'a> for $type<'a> {
            #[inline(always)]
            fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
                match lua.get(slot) {
                    Value::$type(object) => Ok(object),
                    _ => Err(lua.type_error(slot, $name)),
                }
            }
        }
    )*};
}

objects! {
    Table "table",
    Function "function",
    Userdata "userdata",
    Thread "thread",
    CData "cdata",
}

/// C's cast to a 64-bit integer as x86-64 does it: whatever does not fit becomes the smallest integer.
#[inline(always)]
pub(crate) fn truncate(x: f64) -> i64 {
    if x < -(i64::MIN as f64) { x as i64 } else { i64::MIN }
}

/// The integer that `value` would give as an argument, if any.
pub fn to_integer(lua: &Lua, value: Value<'_>) -> Option<i64> {
    let number = lua.to_number(value)?;
    if lua.rules().library.integer_arguments_truncate {
        Some(truncate(number.to_float()))
    } else {
        number.to_int()
    }
}

#[cold]
fn coerce_to_number(lua: &Lua, slot: usize) -> Result<Number> {
    lua.to_number(lua.get(slot)).ok_or_else(|| lua.type_error(slot, "number"))
}

#[cold]
fn coerce_to_integer(lua: &Lua, slot: usize) -> Result<i64> {
    let number = Number::read(lua, slot)?;
    to_integer(lua, number.into()).ok_or_else(|| lua.arg_error(slot, "number has no integer representation"))
}

#[cold]
fn coerce_to_string(lua: &Lua, slot: usize) -> Result<Str<'_>> {
    let string = lua.to_str(lua.get(slot))?.ok_or_else(|| lua.type_error(slot, "string"))?;
    lua.set(slot, string);
    Ok(string)
}

impl<'a> Argument<'a> for &'a vm::StringBuffer {
    #[inline(always)]
    fn read(lua: &'a Lua, slot: usize) -> Result<Self> {
        vm::StringBuffer::of(lua.get(slot)).ok_or_else(|| lua.type_error(slot, "buffer"))
    }
}
