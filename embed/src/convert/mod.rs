//! Conversions between Rust values and Lua values.
//!
//! Each trait has a hidden method that works on the stack. It goes through the public one, unless a type has a
//! way that needs no handle.

mod bytes;
mod collections;
mod copies;
mod handles;
mod multi;
mod scalars;
mod values;

pub(crate) use copies::{Account, Copies};
pub use multi::{MultiValue, Variadic};

use crate::stack::{Entrance, Stack};
use crate::{Lua, Result, Value};

/// A type that becomes a Lua value.
pub trait IntoLua: Sized {
    /// Converts it.
    fn into_lua(self, lua: &Lua) -> Result<Value>;

    #[doc(hidden)]
    #[inline]
    fn push_onto(self, stack: &mut Stack) -> Result<()> {
        let value = stack.lend(|lua| self.into_lua(lua))?;
        stack.push_value(&value)
    }
}

/// A type that a Lua value may become.
///
/// ```
/// use moonphase::{FromLua, Lua, LuaVersion, Result, Table, Value};
///
/// struct Point(f64, f64);
///
/// impl FromLua for Point {
///     fn from_lua(value: Value, lua: &Lua) -> Result<Point> {
///         let table = Table::from_lua(value, lua)?;
///         Ok(Point(table.get("x")?, table.get("y")?))
///     }
/// }
///
/// let Point(x, y) = Lua::new(LuaVersion::V52).load("{ x = 3, y = 4 }").eval()?;
/// assert_eq!(x.hypot(y), 5.0);
/// # Ok::<(), moonphase::Error>(())
/// ```
pub trait FromLua: Sized {
    /// Converts `value`.
    fn from_lua(value: Value, lua: &Lua) -> Result<Self>;

    #[doc(hidden)]
    #[inline]
    fn read(stack: &mut Stack, slot: usize) -> Result<Self> {
        read_as_value(stack, slot)
    }
}

#[inline(never)]
fn read_as_value<T: FromLua>(stack: &mut Stack, slot: usize) -> Result<T> {
    let value = stack.hold(stack.vm.get(slot));
    let is_table = value.as_table().is_some();
    let _account = is_table.then(|| stack.start_conversion(0));
    if is_table {
        stack.count_copy(size_of::<T>())?;
    }
    stack.lend(|lua| T::from_lua(value, lua))
}

/// A type that becomes any number of Lua values: one that is [`IntoLua`], a tuple, or a [`Variadic`].
pub trait IntoLuaMulti: Sized {
    /// Converts it.
    fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue>;

    #[doc(hidden)]
    fn push_all(self, stack: &mut Stack) -> Result<usize> {
        stack.lend(|lua| self.into_lua_multi(lua))?.push_all(stack)
    }
}

/// A type that any number of Lua values may become. As in Lua, missing ones are `nil` and extra ones are dropped.
pub trait FromLuaMulti: Sized {
    /// Converts `values`.
    fn from_lua_multi(values: MultiValue, lua: &Lua) -> Result<Self>;

    /// Converts the arguments from slot `first` on.
    #[doc(hidden)]
    fn read_all(stack: &mut Stack, first: usize) -> Result<Self> {
        let values = MultiValue::read_all(stack, first)?;
        stack.lend(|lua| Self::from_lua_multi(values, lua))
    }

    /// As `read_all`, for values that are no arguments.
    #[doc(hidden)]
    #[inline(always)]
    fn read_results(stack: &mut Stack, first: usize) -> Result<Self> {
        Self::read_all(stack, first).map_err(crate::Error::in_no_argument)
    }
}

/// What `push` leaves, for a type that has its own.
fn pushed(value: impl IntoLua, lua: &Lua) -> Result<Value> {
    lua.enter(|stack| value.push_onto(stack).map(|()| stack.hold(stack.vm.peek(0))))
}

/// A value that is made once there is a state to make it in.
pub(crate) struct Deferred<F>(pub F);

impl<F: FnOnce(&Lua) -> Result<Value>> IntoLua for Deferred<F> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        self.0(lua)
    }
}
