//! Values, handles, options and alternatives.

use either::Either;

use super::{FromLua, IntoLua};
use crate::stack::Stack;
use crate::{
    AnyUserData, Error, ErrorKind, Function, LightUserData, Lua, LuaString, Result, Table, Thread, Value,
};

impl IntoLua for Value {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(self)
    }

    #[inline]
    fn push_onto(self, stack: &mut Stack) -> Result<()> {
        stack.push_value(&self)
    }
}

impl IntoLua for &Value {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(self.clone())
    }

    #[inline]
    fn push_onto(self, stack: &mut Stack) -> Result<()> {
        stack.push_value(self)
    }
}

impl FromLua for Value {
    fn from_lua(value: Value, _: &Lua) -> Result<Value> {
        Ok(value)
    }

    #[inline]
    fn read(stack: &mut Stack, slot: usize) -> Result<Value> {
        Ok(stack.hold(stack.vm.get(slot)))
    }
}

macro_rules! into_lua {
    ($($variant:ident($handle:ty)),*) => {$(
        impl IntoLua for $handle {
            fn into_lua(self, _: &Lua) -> Result<Value> {
                Ok(Value::$variant(self))
            }

            #[inline]
            fn push_onto(self, stack: &mut Stack) -> Result<()> {
                stack.push_anchor(&self.0)
            }
        }

        impl IntoLua for &$handle {
            fn into_lua(self, _: &Lua) -> Result<Value> {
                Ok(Value::$variant(self.clone()))
            }

            #[inline]
            fn push_onto(self, stack: &mut Stack) -> Result<()> {
                stack.push_anchor(&self.0)
            }
        }
    )*};
}

into_lua!(String(LuaString), Table(Table), Function(Function), Thread(Thread), UserData(AnyUserData));

macro_rules! from_lua {
    ($($variant:ident($handle:ty) is $name:literal),*) => {$(
        impl FromLua for $handle {
            #[inline]
            fn from_lua(value: Value, _: &Lua) -> Result<Self> {
                value.try_into()
            }

            #[inline]
            fn read(stack: &mut Stack, slot: usize) -> Result<Self> {
                Value::read(stack, slot)?.try_into()
            }
        }

        impl TryFrom<Value> for $handle {
            type Error = Error;

            #[inline]
            fn try_from(value: Value) -> Result<Self> {
                if let Value::$variant(handle) = value { Ok(handle) } else { Err(Error::expected($name, &value)) }
            }
        }
    )*};
}

from_lua!(Table(Table) is "table", Function(Function) is "function", Thread(Thread) is "thread");
from_lua!(UserData(AnyUserData) is "userdata");

/// `None` is `nil`.
impl<T: IntoLua> IntoLua for Option<T> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        self.map_or(Ok(Value::Nil), |value| value.into_lua(lua))
    }

    #[inline]
    fn push_onto(self, stack: &mut Stack) -> Result<()> {
        match self {
            Some(value) => value.push_onto(stack),
            None => Value::Nil.push_onto(stack),
        }
    }
}

impl<T: FromLua> FromLua for Option<T> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        if value.is_nil() { Ok(None) } else { T::from_lua(value, lua).map(Some) }
    }

    #[inline]
    fn read(stack: &mut Stack, slot: usize) -> Result<Self> {
        if stack.vm.get(slot).is_nil() { Ok(None) } else { T::read(stack, slot).map(Some) }
    }
}

impl IntoLua for LightUserData {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::LightUserData(self.0.expose_provenance()))
    }
}

impl FromLua for LightUserData {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        value.as_light_userdata().ok_or_else(|| Error::expected("light userdata", &value))
    }
}

impl<L: IntoLua, R: IntoLua> IntoLua for Either<L, R> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        either::for_both!(self, value => value.into_lua(lua))
    }
}

/// The left type, if the value converts to that.
impl<L: FromLua, R: FromLua> FromLua for Either<L, R> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let is_misfit = |error: &Error| error.kind() == ErrorKind::Conversion;
        match L::from_lua(value.clone(), lua) {
            Err(left) if is_misfit(&left) => R::from_lua(value, lua).map(Either::Right).map_err(|right| {
                if is_misfit(&right) { Error::conversion(format_args!("{left}; or {right}")) } else { right }
            }),
            outcome => outcome.map(Either::Left),
        }
    }
}
