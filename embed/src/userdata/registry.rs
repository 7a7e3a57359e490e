//! The members of a type, from their declarations until they are in its metatable.

use std::cell::RefCell;

use vm::host::Held;

use super::{AnyUserData, class, metatable};
use crate::callback::exclusively;
use crate::error::refused;
use crate::stack::Stack;
use crate::{FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, MaybeSend, Result, Table, Value};

/// Where the members of userdata are declared, with [`UserDataFields`](crate::UserDataFields) and
/// [`UserDataMethods`](crate::UserDataMethods).
pub struct UserDataRegistry<T> {
    lua: Lua,
    /// Declarations return nothing, so their failures wait here too.
    members: Vec<(Place, String, Result<Member<T>>)>,
}

/// The tables that members go in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Metatable,
    /// Methods and constants.
    Members,
    Getters,
    Setters,
}

enum Member<T> {
    Value(Value),
    Method(Method<T>),
}

/// It is given the data of its first argument, and finds the others on the stack. What it owns is `MaybeSend`.
pub(crate) type Method<T> = Box<dyn Fn(&mut Stack, &Held<T>) -> Result<usize>>;

impl<T> UserDataRegistry<T> {
    /// Puts in `metatable` what `register` declares. `bind` makes a function that finds a method its data.
    pub(crate) fn fill(
        lua: &Lua,
        metatable: &Table,
        register: impl FnOnce(&mut Self),
        bind: impl Fn(Method<T>) -> Result<Function>,
    ) -> Result<()> {
        let mut registry = UserDataRegistry { lua: lua.clone(), members: Vec::new() };
        register(&mut registry);
        let tables = [metatable.clone(), lua.create_table()?, lua.create_table()?, lua.create_table()?];
        for (place, name, member) in registry.members {
            if place == Place::Metatable {
                metatable::allowed(&name)?;
            }
            let value = match member? {
                Member::Value(value) => value,
                Member::Method(method) => Value::Function(bind(method)?),
            };
            tables[place as usize].raw_set(name, value)?;
        }
        class::assemble(lua, tables)
    }

    pub(super) fn value<V: IntoLua>(
        &mut self,
        place: Place,
        name: &str,
        make: impl FnOnce(&Lua) -> Result<V>,
    ) {
        let value = make(&self.lua).and_then(|value| value.into_lua(&self.lua));
        self.members.push((place, name.into(), value.map(Member::Value)));
    }

    /// The arguments are converted before `body` borrows the data, so they may be copies of it.
    fn with_data<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        place: Place,
        name: &str,
        body: impl Fn(&Lua, &Held<T>, A) -> Result<R> + MaybeSend + 'static,
    ) {
        let method: Method<T> =
            Box::new(move |stack, this| stack.apply(2, |lua, arguments| body(lua, this, arguments)));
        self.members.push((place, name.into(), Ok(Member::Method(method))));
    }

    pub(super) fn method<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        place: Place,
        name: &str,
        body: impl Fn(&Lua, &T, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.with_data(place, name, move |lua, this, arguments| {
            this.with(|this| body(lua, this, arguments)).map_err(refused)?
        });
    }

    pub(super) fn method_mut<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        place: Place,
        name: &str,
        body: impl FnMut(&Lua, &mut T, A) -> Result<R> + MaybeSend + 'static,
    ) {
        let body = RefCell::new(body);
        self.with_data(place, name, move |lua, this, arguments| {
            let call = |this: &mut T| exclusively(&body)?(lua, this, arguments);
            this.with_mut(call).map_err(refused)?
        });
    }

    pub(super) fn method_once<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        place: Place,
        name: &str,
        body: impl Fn(&Lua, T, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.with_data(place, name, move |lua, this, arguments| {
            body(lua, this.take().map_err(|reason| refused(reason).in_argument(1))?, arguments)
        });
    }

    pub(super) fn function<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        place: Place,
        name: &str,
        body: impl Fn(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.value(place, name, |lua| lua.create_function(body));
    }

    pub(super) fn function_mut<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        place: Place,
        name: &str,
        body: impl FnMut(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) {
        self.value(place, name, |lua| lua.create_function_mut(body));
    }

    pub(super) fn async_function<A: FromLuaMulti, R: IntoLuaMulti, F>(
        &mut self,
        place: Place,
        name: &str,
        body: impl Fn(Lua, A) -> F + MaybeSend + 'static,
    ) where
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.value(place, name, |lua| lua.create_async_function(body));
    }

    pub(super) fn async_method<This: FromLua, A: FromLuaMulti, R: IntoLuaMulti, F>(
        &mut self,
        place: Place,
        name: &str,
        body: impl Fn(Lua, This, A) -> F + MaybeSend + 'static,
    ) where
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.async_function(place, name, move |lua, (this, arguments)| body(lua, this, arguments));
    }

    pub(super) fn async_method_once<A: FromLuaMulti, R: IntoLuaMulti, F>(
        &mut self,
        place: Place,
        name: &str,
        body: impl Fn(Lua, T, A) -> F + MaybeSend + 'static,
    ) where
        T: 'static,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.async_method(place, name, move |lua, this: AnyUserData, arguments| {
            let started = this.take().map(|this| body(lua, this, arguments));
            async move { started.map_err(|error| error.in_argument(1))?.await }
        });
    }
}
