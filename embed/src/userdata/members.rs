//! Declaring the fields and methods of a type.

use std::cell::RefCell;

use strum::IntoStaticStr;

use super::class::{Class, Place};
use super::{UserDataRef, UserDataRefMut};
use crate::callback::reentered;
use crate::error::refused;
use crate::{FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Result};

/// The metamethods. Each works on the versions that have it, and its name as a string works too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase", prefix = "__")]
#[allow(missing_docs, reason = "they are Lua's own names")]
pub enum MetaMethod {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Unm,
    IDiv,
    BAnd,
    BOr,
    BXor,
    BNot,
    Shl,
    Shr,
    Concat,
    Len,
    Eq,
    Lt,
    Le,
    Index,
    NewIndex,
    Call,
    ToString,
    Pairs,
    IPairs,
    Close,
}

impl AsRef<str> for MetaMethod {
    fn as_ref(&self) -> &str {
        self.into()
    }
}

/// A function whose first argument is a `T`.
fn method<T: 'static, A: FromLuaMulti, R: IntoLuaMulti>(
    lua: &Lua,
    body: impl Fn(&Lua, &T, A) -> Result<R> + 'static,
) -> Result<Function> {
    lua.create_native(move |stack| {
        stack.guard(|stack| {
            let this = stack.held(1).map_err(|error| error.in_argument(1))?;
            stack.apply(2, |lua, arguments| this.with(|this| body(lua, this, arguments)).map_err(refused)?)
        })
    })
}

fn method_mut<T: 'static, A: FromLuaMulti, R: IntoLuaMulti>(
    lua: &Lua,
    body: impl FnMut(&Lua, &mut T, A) -> Result<R> + 'static,
) -> Result<Function> {
    let body = RefCell::new(body);
    lua.create_native(move |stack| {
        stack.guard(|stack| {
            let this = stack.held(1).map_err(|error| error.in_argument(1))?;
            stack.apply(2, |lua, arguments| {
                let call =
                    |this: &mut T| body.try_borrow_mut().map_err(|_| reentered())?(lua, this, arguments);
                this.with_mut(call).map_err(refused)?
            })
        })
    })
}

/// What [`UserData::add_methods`](crate::UserData::add_methods) declares with.
pub trait UserDataMethods<T: 'static> {
    #[doc(hidden)]
    fn class(&mut self) -> &mut Class<T>;

    /// A method, called as `object:name(...)`.
    fn add_method<A, R>(&mut self, name: impl AsRef<str>, body: impl Fn(&Lua, &T, A) -> Result<R> + 'static)
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.class().add(Place::Members, name.as_ref(), |lua| method(lua, body));
    }

    /// A method that changes the object.
    fn add_method_mut<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl FnMut(&Lua, &mut T, A) -> Result<R> + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.class().add(Place::Members, name.as_ref(), |lua| method_mut(lua, body));
    }

    /// A method that is an [async function](Lua::create_async_function). It borrows the object until it ends.
    fn add_async_method<A, R, F>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(Lua, UserDataRef<T>, A) -> F + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + 'static,
    {
        let body = move |lua, (this, arguments)| body(lua, this, arguments);
        self.class().add(Place::Members, name.as_ref(), |lua| lua.create_async_function(body));
    }

    /// An async method that changes the object.
    fn add_async_method_mut<A, R, F>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(Lua, UserDataRefMut<T>, A) -> F + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + 'static,
    {
        let body = move |lua, (this, arguments)| body(lua, this, arguments);
        self.class().add(Place::Members, name.as_ref(), |lua| lua.create_async_function(body));
    }

    /// A function that gets all its arguments as they come, called as `object.name(...)`.
    fn add_function<A, R>(&mut self, name: impl AsRef<str>, body: impl Fn(&Lua, A) -> Result<R> + 'static)
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.class().add(Place::Members, name.as_ref(), |lua| lua.create_function(body));
    }

    /// A metamethod whose first operand is the object. `__index` and `__newindex` get the keys that nothing else has.
    fn add_meta_method<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(&Lua, &T, A) -> Result<R> + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.class().add(Place::Metatable, name.as_ref(), |lua| method(lua, body));
    }

    /// A metamethod that changes the object.
    fn add_meta_method_mut<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl FnMut(&Lua, &mut T, A) -> Result<R> + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.class().add(Place::Metatable, name.as_ref(), |lua| method_mut(lua, body));
    }

    /// A metamethod that gets its operands as they come, for an operator that may have the object on its right.
    fn add_meta_function<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(&Lua, A) -> Result<R> + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.class().add(Place::Metatable, name.as_ref(), |lua| lua.create_function(body));
    }
}

/// What [`UserData::add_fields`](crate::UserData::add_fields) declares with.
pub trait UserDataFields<T: 'static> {
    #[doc(hidden)]
    fn class(&mut self) -> &mut Class<T>;

    /// A constant that all objects share.
    fn add_field(&mut self, name: impl AsRef<str>, value: impl IntoLua) {
        self.class().add(Place::Members, name.as_ref(), |_| Ok(value));
    }

    /// A field that scripts can read.
    fn add_field_method_get<R: IntoLua>(
        &mut self,
        name: impl AsRef<str>,
        get: impl Fn(&Lua, &T) -> Result<R> + 'static,
    ) {
        self.class()
            .add(Place::Getters, name.as_ref(), |lua| method(lua, move |lua, this, ()| get(lua, this)));
    }

    /// A field that scripts can assign.
    fn add_field_method_set<A: FromLua>(
        &mut self,
        name: impl AsRef<str>,
        set: impl FnMut(&Lua, &mut T, A) -> Result<()> + 'static,
    ) {
        self.class().add(Place::Setters, name.as_ref(), |lua| method_mut(lua, set));
    }

    /// A field of the metatable, such as `__name`.
    fn add_meta_field(&mut self, name: impl AsRef<str>, value: impl IntoLua) {
        self.class().add(Place::Metatable, name.as_ref(), |_| Ok(value));
    }
}

impl<T: 'static> UserDataMethods<T> for Class<T> {
    fn class(&mut self) -> &mut Class<T> {
        self
    }
}

impl<T: 'static> UserDataFields<T> for Class<T> {
    fn class(&mut self) -> &mut Class<T> {
        self
    }
}
