//! Booleans, numbers and text. As in Lua's own functions, a numeral is a number and a number is text.

use std::borrow::Cow;

use semantics::number::Number;

use super::{FromLua, IntoLua, pushed, read_as_value};
use crate::stack::{Entrance, Stack, inexact};
use crate::string::text_of;
use crate::{Error, Lua, LuaString, Result, Value};

impl IntoLua for bool {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::Boolean(self))
    }

    #[inline(always)]
    fn push_onto(self, stack: &mut Stack) -> Result<()> {
        stack.vm.push(self);
        Ok(())
    }
}

/// Any value converts: only `nil` and `false` are false.
impl FromLua for bool {
    fn from_lua(value: Value, _: &Lua) -> Result<bool> {
        Ok(!matches!(value, Value::Nil | Value::Boolean(false)))
    }

    #[inline(always)]
    fn read(stack: &mut Stack, slot: usize) -> Result<bool> {
        Ok(stack.vm.get(slot).is_truthy())
    }
}

fn number(value: &Value, lua: &Lua) -> Result<Number> {
    lua.number_of(value)?.ok_or_else(|| Error::expected("number", value))
}

fn whole_number<T: TryFrom<i128>>(value: &Value, lua: &Lua) -> Result<T> {
    let n = match number(value, lua)? {
        Number::Int(n) => n.into(),
        Number::Float(n) if n.fract() == 0.0 && n.abs() < i128::MAX as f64 => n as i128,
        Number::Float(_) => return Err(Error::conversion("number has no integer representation")),
    };
    n.try_into().map_err(|_| {
        Error::conversion(format_args!("{n} is out of range for {}", std::any::type_name::<T>()))
    })
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        /// It is an error if no Lua number is exactly that.
        impl IntoLua for $type {
            fn into_lua(self, lua: &Lua) -> Result<Value> {
                pushed(self, lua)
            }

            #[inline(always)]
            fn push_onto(self, stack: &mut Stack) -> Result<()> {
                match i64::try_from(self).ok() {
                    Some(n) => stack.push_integer(n),
                    // Casts saturate, so the largest value would seem to be exact.
                    None if self as f64 as $type == self && self != <$type>::MAX => (self as f64).push_onto(stack),
                    None => Err(inexact(self)),
                }
            }
        }

        impl FromLua for $type {
            fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
                whole_number(&value, lua)
            }

            #[inline(always)]
            fn read(stack: &mut Stack, slot: usize) -> Result<Self> {
                let plain = stack.vm.get(slot).as_number().and_then(Number::to_int).and_then(|n| n.try_into().ok());
                plain.map_or_else(|| read_as_value(stack, slot), Ok)
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

macro_rules! floats {
    ($($type:ty),*) => {$(
        impl IntoLua for $type {
            fn into_lua(self, _: &Lua) -> Result<Value> {
                Ok(Value::Number(self.into()))
            }

            #[inline(always)]
            fn push_onto(self, stack: &mut Stack) -> Result<()> {
                stack.vm.push(f64::from(self));
                Ok(())
            }
        }

        impl FromLua for $type {
            fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
                Ok(number(&value, lua)?.to_float() as $type)
            }

            #[inline(always)]
            fn read(stack: &mut Stack, slot: usize) -> Result<Self> {
                let plain = stack.vm.get(slot).as_number().map(|n| n.to_float() as $type);
                plain.map_or_else(|| read_as_value(stack, slot), Ok)
            }
        }
    )*};
}

floats!(f32, f64);

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl IntoLua for $type {
            fn into_lua(self, lua: &Lua) -> Result<Value> {
                pushed(self, lua)
            }

            #[inline]
            fn push_onto(self, stack: &mut Stack) -> Result<()> {
                stack.push_bytes(self.as_bytes())
            }
        }
    )*};
}

texts!(&str, String, &String, Box<str>, Cow<'_, str>);

impl IntoLua for char {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        (&*self.encode_utf8(&mut [0; 4])).into_lua(lua)
    }
}

impl FromLua for char {
    fn from_lua(value: Value, lua: &Lua) -> Result<char> {
        String::from_lua(value, lua)?.parse().map_err(|_| Error::conversion("one character expected"))
    }
}

impl FromLua for LuaString {
    fn from_lua(value: Value, lua: &Lua) -> Result<LuaString> {
        match value {
            Value::String(string) => Ok(string),
            Value::Integer(_) | Value::Number(_) => lua.enter(|stack| {
                stack.push_value(&value)?;
                stack.allocate(|vm| vm.to_str(vm.peek(0)).map(|text| vm.push(text)))?;
                Ok(LuaString(stack.pop_anchor()))
            }),
            _ => Err(Error::expected("string", &value)),
        }
    }
}

/// It is an error if the string is not UTF-8. A [`LuaString`] takes any bytes.
impl FromLua for String {
    fn from_lua(value: Value, lua: &Lua) -> Result<String> {
        let string = LuaString::from_lua(value, lua)?;
        lua.enter(|stack| stack.push_anchor(&string.0).and_then(|()| String::read(stack, stack.vm.top())))
    }

    #[inline]
    fn read(stack: &mut Stack, slot: usize) -> Result<String> {
        let vm::Value::Str(text) = stack.vm.get(slot) else { return read_as_value(stack, slot) };
        stack.count_copy(text.as_bytes().len())?;
        text_of(text.as_bytes()).map(str::to_owned)
    }
}

impl FromLua for Box<str> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Box<str>> {
        String::from_lua(value, lua).map(String::into_boxed_str)
    }
}
