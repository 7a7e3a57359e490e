//! Converting values through their state.

use semantics::number::Number;

use crate::stack::Entrance;
use crate::{FromLua, FromLuaMulti, IntoLua, IntoLuaMulti, Lua, LuaString, MultiValue, Result, Value};

impl Lua {
    /// Converts a Rust value.
    pub fn pack(&self, value: impl IntoLua) -> Result<Value> {
        value.into_lua(self)
    }

    /// Converts a Lua value.
    pub fn unpack<T: FromLua>(&self, value: Value) -> Result<T> {
        self.as_one_conversion(|| T::from_lua(value, self))
    }

    /// Any value as text, as Lua's `tostring` gives it.
    pub fn display(&self, value: impl IntoLua) -> Result<String> {
        self.enter(|stack| {
            value.push_onto(stack)?;
            stack.run(0, |vm| stdlib::to_display(vm, vm.top()))?;
            Ok(LuaString::read(stack, stack.vm.top())?.to_string_lossy())
        })
    }

    /// Converts a Rust value to another, by way of Lua.
    pub fn convert<T: FromLua>(&self, value: impl IntoLua) -> Result<T> {
        self.unpack(self.pack(value)?)
    }

    /// Converts a Rust value that stands for any number of values.
    pub fn pack_multi(&self, values: impl IntoLuaMulti) -> Result<MultiValue> {
        values.into_lua_multi(self)
    }

    /// Converts any number of Lua values.
    pub fn unpack_multi<T: FromLuaMulti>(&self, values: MultiValue) -> Result<T> {
        self.as_one_conversion(|| T::from_lua_multi(values, self))
    }

    /// A string, or a number as text. None for any other value.
    pub fn coerce_string(&self, value: Value) -> Result<Option<LuaString>> {
        let is_text = value.is_string() || value.number().is_some();
        is_text.then(|| LuaString::from_lua(value, self)).transpose()
    }

    /// The integer that a number or a numeral equals, if there is one.
    pub fn coerce_integer(&self, value: Value) -> Result<Option<i64>> {
        Ok(self.number_of(&value)?.and_then(Number::to_int))
    }

    /// A number or a numeral, as a float.
    pub fn coerce_number(&self, value: Value) -> Result<Option<f64>> {
        Ok(self.number_of(&value)?.map(Number::to_float))
    }

    pub(super) fn number_of(&self, value: &Value) -> Result<Option<Number>> {
        match value {
            Value::String(text) => self.enter(|stack| Ok(stack.vm.to_number(stack.anchored(&text.0)?))),
            _ => Ok(value.number()),
        }
    }
}
