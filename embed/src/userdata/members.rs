//! Declaring the fields and methods of a type.

use super::registry::Place;
use super::{AnyUserData, UserDataRef, UserDataRefMut, UserDataRegistry};
use crate::{FromLua, FromLuaMulti, IntoLua, IntoLuaMulti, Lua, MaybeSend, MaybeSync, Result};

/// What [`UserData::add_methods`](crate::UserData::add_methods) declares with.
pub trait UserDataMethods<T> {
    #[doc(hidden)]
    fn registry(&mut self) -> &mut UserDataRegistry<T>;

    /// A method, called as `object:name(...)`.
    fn add_method<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(&Lua, &T, A) -> Result<R> + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.registry().method(Place::Members, name.as_ref(), body);
    }

    /// A method that changes the object.
    fn add_method_mut<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl FnMut(&Lua, &mut T, A) -> Result<R> + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.registry().method_mut(Place::Members, name.as_ref(), body);
    }

    /// A method that takes the data out of the object, whose methods fail from then on.
    fn add_method_once<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(&Lua, T, A) -> Result<R> + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.registry().method_once(Place::Members, name.as_ref(), body);
    }

    /// A method that is an [async function](Lua::create_async_function). It borrows the object until it ends.
    fn add_async_method<A, R, F>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(Lua, UserDataRef<T>, A) -> F + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        T: MaybeSync + 'static,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.registry().async_method(Place::Members, name.as_ref(), body);
    }

    /// An async method that changes the object.
    fn add_async_method_mut<A, R, F>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(Lua, UserDataRefMut<T>, A) -> F + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        T: 'static,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.registry().async_method(Place::Members, name.as_ref(), body);
    }

    /// An async method that takes the data out of the object.
    fn add_async_method_once<A, R, F>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(Lua, T, A) -> F + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        T: 'static,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.registry().async_method_once(Place::Members, name.as_ref(), body);
    }

    /// A function that gets all its arguments as they come, called as `object.name(...)`.
    fn add_function<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.registry().function(Place::Members, name.as_ref(), body);
    }

    /// A function that changes its captures.
    fn add_function_mut<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl FnMut(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.registry().function_mut(Place::Members, name.as_ref(), body);
    }

    /// An async function that gets all its arguments as they come.
    fn add_async_function<A, R, F>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(Lua, A) -> F + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.registry().async_function(Place::Members, name.as_ref(), body);
    }

    /// A metamethod whose first operand is the object. `__index` and `__newindex` get the keys that nothing else has.
    fn add_meta_method<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(&Lua, &T, A) -> Result<R> + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.registry().method(Place::Metatable, name.as_ref(), body);
    }

    /// A metamethod that changes the object.
    fn add_meta_method_mut<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl FnMut(&Lua, &mut T, A) -> Result<R> + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.registry().method_mut(Place::Metatable, name.as_ref(), body);
    }

    /// An async metamethod.
    fn add_async_meta_method<A, R, F>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(Lua, UserDataRef<T>, A) -> F + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        T: MaybeSync + 'static,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.registry().async_method(Place::Metatable, name.as_ref(), body);
    }

    /// An async metamethod that changes the object.
    fn add_async_meta_method_mut<A, R, F>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(Lua, UserDataRefMut<T>, A) -> F + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        T: 'static,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.registry().async_method(Place::Metatable, name.as_ref(), body);
    }

    /// A metamethod that gets its operands as they come, for an operator that may have the object on its right.
    fn add_meta_function<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.registry().function(Place::Metatable, name.as_ref(), body);
    }

    /// Such a metamethod that changes its captures.
    fn add_meta_function_mut<A, R>(
        &mut self,
        name: impl AsRef<str>,
        body: impl FnMut(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.registry().function_mut(Place::Metatable, name.as_ref(), body);
    }

    /// Such a metamethod that is async.
    fn add_async_meta_function<A, R, F>(
        &mut self,
        name: impl AsRef<str>,
        body: impl Fn(Lua, A) -> F + MaybeSend + 'static,
    ) where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.registry().async_function(Place::Metatable, name.as_ref(), body);
    }
}

/// What [`UserData::add_fields`](crate::UserData::add_fields) declares with.
pub trait UserDataFields<T> {
    #[doc(hidden)]
    fn registry(&mut self) -> &mut UserDataRegistry<T>;

    /// A constant that all objects share.
    fn add_field(&mut self, name: impl AsRef<str>, value: impl IntoLua) {
        self.registry().value(Place::Members, name.as_ref(), |_| Ok(value));
    }

    /// A field that scripts can read.
    fn add_field_method_get<R: IntoLua>(
        &mut self,
        name: impl AsRef<str>,
        get: impl Fn(&Lua, &T) -> Result<R> + MaybeSend + 'static,
    ) {
        self.registry().method(Place::Getters, name.as_ref(), move |lua, this, ()| get(lua, this));
    }

    /// A field that scripts can assign.
    fn add_field_method_set<A: FromLua>(
        &mut self,
        name: impl AsRef<str>,
        set: impl FnMut(&Lua, &mut T, A) -> Result<()> + MaybeSend + 'static,
    ) {
        self.registry().method_mut(Place::Setters, name.as_ref(), set);
    }

    /// A field that scripts can read, whose function gets the handle rather than the data.
    fn add_field_function_get<R: IntoLua>(
        &mut self,
        name: impl AsRef<str>,
        get: impl Fn(&Lua, AnyUserData) -> Result<R> + MaybeSend + 'static,
    ) {
        self.registry().function(Place::Getters, name.as_ref(), get);
    }

    /// A field that scripts can assign, whose function gets the handle rather than the data.
    fn add_field_function_set<A: FromLua>(
        &mut self,
        name: impl AsRef<str>,
        mut set: impl FnMut(&Lua, AnyUserData, A) -> Result<()> + MaybeSend + 'static,
    ) {
        let set = move |lua: &Lua, (this, value)| set(lua, this, value);
        self.registry().function_mut(Place::Setters, name.as_ref(), set);
    }

    /// A field of the metatable, such as `__name`.
    fn add_meta_field(&mut self, name: impl AsRef<str>, value: impl IntoLua) {
        self.add_meta_field_with(name, |_| Ok(value));
    }

    /// A field of the metatable whose value needs the state.
    fn add_meta_field_with<V: IntoLua>(
        &mut self,
        name: impl AsRef<str>,
        make: impl FnOnce(&Lua) -> Result<V>,
    ) {
        self.registry().value(Place::Metatable, name.as_ref(), make);
    }
}

impl<T> UserDataMethods<T> for UserDataRegistry<T> {
    fn registry(&mut self) -> &mut UserDataRegistry<T> {
        self
    }
}

impl<T> UserDataFields<T> for UserDataRegistry<T> {
    fn registry(&mut self) -> &mut UserDataRegistry<T> {
        self
    }
}
