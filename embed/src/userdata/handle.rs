//! What the host does with userdata.

use std::any::TypeId;

use vm::host::{Anchor, Held, Refusal};

use super::object::USER_VALUES;
use super::{Object, UserDataRef, UserDataRefMut};
use crate::error::refused;
use crate::stack::{Entrance, Stack};
use crate::value::are_equal;
use crate::{Error, FromLua, FromLuaMulti, IntoLua, IntoLuaMulti, MaybeSync, ObjectLike, Result, Table};

/// A handle to userdata of any type.
#[derive(Clone)]
pub struct AnyUserData(pub(crate) Anchor);

impl AnyUserData {
    pub(crate) fn on_stack<R>(
        &self,
        work: impl for<'a> FnOnce(&'a Stack, vm::Userdata<'a>) -> Result<R>,
    ) -> Result<R> {
        self.0.enter(|stack| {
            let vm::Value::Userdata(userdata) = stack.anchored(&self.0)? else {
                unreachable!("a handle keeps its type")
            };
            work(stack, userdata)
        })
    }

    /// `work` may use the state, and no other thread does meanwhile.
    fn with_held<T: 'static, R>(&self, work: impl FnOnce(&Held<T>) -> Result<R, Refusal>) -> Result<R> {
        let _locked = self.0.link().lock();
        let held =
            self.0.enter(|stack| stack.push_anchor(&self.0).and_then(|()| stack.held(stack.vm.top())))?;
        work(&held).map_err(refused)
    }

    /// Whether it has data of type `T`.
    pub fn is<T: 'static>(&self) -> bool {
        self.type_id() == Some(TypeId::of::<T>())
    }

    /// The type of its data. None if that is gone, or if the host has not made it.
    pub fn type_id(&self) -> Option<TypeId> {
        self.on_stack(|_, userdata| Ok(Object::of(userdata).and_then(Object::data_type))).ok()?
    }

    /// The `__name` of its metatable.
    pub fn type_name(&self) -> Result<Option<String>> {
        self.on_stack(|stack, userdata| Ok(stack.name_in_metatable(userdata.into())))
    }

    /// Borrows its data, as a `RefCell` would.
    pub fn borrow<T: MaybeSync + 'static>(&self) -> Result<UserDataRef<T>> {
        self.with_held(Held::borrow).map(UserDataRef)
    }

    /// Borrows its data exclusively.
    pub fn borrow_mut<T: 'static>(&self) -> Result<UserDataRefMut<T>> {
        self.with_held(Held::borrow_mut).map(UserDataRefMut)
    }

    /// Borrows its data for one call, which also works for that of a [`Scope`](crate::Scope), and if it is not `Sync`.
    pub fn with<T: 'static, R>(&self, work: impl FnOnce(&T) -> R) -> Result<R> {
        self.with_held(|held| held.with(work))
    }

    /// As [`with`](AnyUserData::with), exclusively.
    pub fn with_mut<T: 'static, R>(&self, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.with_held(|held| held.with_mut(work))
    }

    /// Another name for [`with`](AnyUserData::with).
    pub fn borrow_scoped<T: 'static, R>(&self, work: impl FnOnce(&T) -> R) -> Result<R> {
        self.with(work)
    }

    /// Another name for [`with_mut`](AnyUserData::with_mut).
    pub fn borrow_mut_scoped<T: 'static, R>(&self, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.with_mut(work)
    }

    /// Moves its data out. From then on its methods fail.
    pub fn take<T: 'static>(&self) -> Result<T> {
        self.with_held(Held::take)
    }

    /// Drops its data, whatever the type, once no [`UserDataRef`] is left. From now on its methods fail.
    ///
    /// It is an error while one of those is running.
    pub fn destroy(&self) -> Result<()> {
        let _locked = self.0.link().lock();
        self.on_stack(|_, userdata| Object::of(userdata).ok_or_else(not_of_host)?.destroy()).map(drop)
    }

    /// Lua's `==`, which may call `__eq`.
    pub fn equals(&self, other: &AnyUserData) -> Result<bool> {
        are_equal(&self.0, &other.0)
    }

    /// `userdata[key]`.
    pub fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        ObjectLike::get(self, key)
    }

    /// `userdata[key] = value`.
    pub fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        ObjectLike::set(self, key, value)
    }

    /// `userdata:name(arguments)`.
    pub fn call_method<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> Result<R> {
        ObjectLike::call_method(self, name, arguments)
    }

    /// A table for the Lua values that belong to it, made on first use.
    ///
    /// Unlike handles within its Rust data, these do not keep it alive when they refer back to it.
    pub fn user_values(&self) -> Result<Table> {
        self.0.enter(|stack| {
            let has_room = stack.allocate(|vm| {
                let vm::Value::Userdata(userdata) = self.0.value(vm) else {
                    unreachable!("a handle keeps its type")
                };
                let values = match userdata.user_value(USER_VALUES) {
                    Some(vm::Value::Table(values)) => values,
                    _ => vm.table(0, 0)?,
                };
                vm.push(values);
                Ok(Object::of(userdata).is_some() && userdata.set_user_value(vm, USER_VALUES, values.into()))
            })?;
            has_room.then(|| Table(stack.pop_anchor())).ok_or_else(not_of_host)
        })
    }

    /// The first of its [user values](AnyUserData::user_values).
    pub fn user_value<V: FromLua>(&self) -> Result<V> {
        self.nth_user_value(1)
    }

    /// Sets the first of its [user values](AnyUserData::user_values).
    pub fn set_user_value(&self, value: impl IntoLua) -> Result<()> {
        self.set_nth_user_value(1, value)
    }

    /// One of its [user values](AnyUserData::user_values). As in Lua's C API, they are numbered from 1 to 65,535.
    pub fn nth_user_value<V: FromLua>(&self, n: usize) -> Result<V> {
        self.user_values()?.raw_get(numbered(n)?)
    }

    /// Sets [one of them](AnyUserData::nth_user_value).
    pub fn set_nth_user_value(&self, n: usize, value: impl IntoLua) -> Result<()> {
        self.user_values()?.raw_set(numbered(n)?, value)
    }

    /// One of its [user values](AnyUserData::user_values), by name.
    pub fn named_user_value<V: FromLua>(&self, name: &str) -> Result<V> {
        self.user_values()?.raw_get(name)
    }

    /// Sets one of them by name.
    pub fn set_named_user_value(&self, name: &str, value: impl IntoLua) -> Result<()> {
        self.user_values()?.raw_set(name, value)
    }
}

fn numbered(n: usize) -> Result<u16> {
    let number = u16::try_from(n).ok().filter(|&n| n > 0);
    number.ok_or_else(|| Error::misuse(format_args!("there is no user value {n}")))
}

fn not_of_host() -> Error {
    Error::misuse("the host has not made this userdata")
}
