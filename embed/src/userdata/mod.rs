//! Rust values as Lua objects.

mod class;
mod members;

use std::ops::{Deref, DerefMut};

pub use members::{MetaMethod, UserDataFields, UserDataMethods};
use vm::host::{self, Anchor, Held};

use crate::error::refused;
use crate::stack::Stack;
use crate::{Error, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Result, Table, Value};

/// A Rust type that scripts can use. A value of it is dropped when it is collected, or its state closes.
///
/// ```
/// use moonphase::{Lua, LuaVersion, MetaMethod, UserData, UserDataFields, UserDataMethods};
///
/// struct Account(i64);
///
/// impl UserData for Account {
///     fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
///         fields.add_field_method_get("balance", |_, this| Ok(this.0));
///     }
///
///     fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
///         methods.add_method_mut("deposit", |_, this, amount: i64| Ok(this.0 += amount));
///         methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(format!("${}", this.0)));
///     }
/// }
///
/// let lua = Lua::new(LuaVersion::V53);
/// lua.globals().set("account", Account(10))?;
/// let shown: String = lua.load("account:deposit(account.balance) return tostring(account)").eval()?;
/// assert_eq!(shown, "$20");
/// # Ok::<(), moonphase::Error>(())
/// ```
pub trait UserData: Sized + 'static {
    /// Declares its fields.
    fn add_fields<F: UserDataFields<Self>>(_fields: &mut F) {}

    /// Declares its methods and metamethods.
    fn add_methods<M: UserDataMethods<Self>>(_methods: &mut M) {}
}

/// A handle to userdata of any type.
#[derive(Clone)]
pub struct AnyUserData(pub(crate) Anchor);

/// A borrow of userdata, which a callback can take as an argument.
pub struct UserDataRef<T>(host::Ref<T>);

/// An exclusive borrow of userdata, which a callback can take as an argument.
pub struct UserDataRefMut<T>(host::RefMut<T>);

/// Where a userdata has the table of its user values. The first is the environment, on the version that has those.
const USER_VALUES: usize = 2;

impl Lua {
    /// Moves `data` into the state.
    pub fn create_userdata<T: UserData>(&self, data: T) -> Result<AnyUserData> {
        self.wrap(Held::new(data))
    }

    pub(crate) fn wrap<T: UserData>(&self, data: Held<T>) -> Result<AnyUserData> {
        let metatable = class::metatable::<T>(self)?;
        self.enter(|stack| {
            stack.push_anchor(&metatable.0)?;
            stack.allocate(|vm| {
                let vm::Value::Table(metatable) = vm.peek(0) else { unreachable!("a handle keeps its type") };
                vm.push(vm.userdata(data.clone(), USER_VALUES)?);
                vm.set_metatable(vm.peek(0), Some(metatable));
                Ok(())
            })?;
            Ok(AnyUserData(stack.pop_anchor()))
        })
    }
}

impl Stack<'_> {
    /// The data of the userdata in `slot`.
    #[inline(always)]
    fn held<T: 'static>(&self, slot: usize) -> Result<Held<T>> {
        let vm::Value::Userdata(userdata) = self.vm.get(slot) else { return Err(self.is_not::<T>(slot)) };
        userdata.downcast().cloned().ok_or_else(|| self.is_not::<T>(slot))
    }

    #[cold]
    fn is_not<T>(&self, slot: usize) -> Error {
        let value = self.vm.get(slot);
        let actual = match self.vm.metamethod(value, vm::Event::Name) {
            vm::Value::Str(name) => String::from_utf8_lossy(name.as_bytes()),
            _ => value.type_name().into(),
        };
        Error::conversion(format_args!("{} expected, got {actual}", class::name::<T>()))
    }
}

impl AnyUserData {
    /// Runs `work` with the userdata on top of the stack.
    fn on_stack<R>(&self, work: impl FnOnce(&mut Stack) -> Result<R>) -> Result<R> {
        Lua::of(self.0.link()).enter(|stack| stack.push_anchor(&self.0).and_then(|()| work(stack)))
    }

    fn held<T: 'static>(&self) -> Result<Held<T>> {
        self.on_stack(|stack| stack.held(stack.vm.top()))
    }

    /// Whether it was made of a `T`.
    pub fn is<T: 'static>(&self) -> bool {
        self.held::<T>().is_ok()
    }

    /// Borrows its data, as a `RefCell` would.
    pub fn borrow<T: 'static>(&self) -> Result<UserDataRef<T>> {
        self.held()?.borrow().map(UserDataRef).map_err(refused)
    }

    /// Borrows its data exclusively.
    pub fn borrow_mut<T: 'static>(&self) -> Result<UserDataRefMut<T>> {
        self.held()?.borrow_mut().map(UserDataRefMut).map_err(refused)
    }

    /// Borrows its data for one call, which also works for that of a [`Scope`](crate::Scope).
    pub fn with<T: 'static, R>(&self, work: impl FnOnce(&T) -> R) -> Result<R> {
        self.held()?.with(work).map_err(refused)
    }

    /// As [`with`](AnyUserData::with), exclusively.
    pub fn with_mut<T: 'static, R>(&self, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        self.held()?.with_mut(work).map_err(refused)
    }

    /// Moves its data out. From then on its methods fail.
    pub fn take<T: 'static>(&self) -> Result<T> {
        self.held()?.take().map_err(refused)
    }

    /// `userdata[key]`.
    pub fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.on_stack(|stack| {
            key.push_onto(stack)?;
            stack.run(2, vm::Lua::index)?;
            V::read(stack, stack.vm.top())
        })
    }

    /// `userdata[key] = value`.
    pub fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.on_stack(|stack| (key, value).push_all(stack).and_then(|_| stack.run(3, vm::Lua::assign)))
    }

    /// `userdata:name(arguments)`.
    pub fn call_method<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> Result<R> {
        self.get::<Function>(name)?.call((self, arguments))
    }

    /// A table for the Lua values that belong to it, made on first use.
    ///
    /// Unlike handles within its Rust data, these do not keep it alive when they refer back to it.
    pub fn user_values(&self) -> Result<Table> {
        self.on_stack(|stack| {
            let has_room = stack.allocate(|vm| {
                let vm::Value::Userdata(userdata) = vm.peek(0) else {
                    unreachable!("a handle keeps its type")
                };
                let values = match userdata.user_value(USER_VALUES) {
                    Some(vm::Value::Table(values)) => values,
                    _ => vm.table(0, 0)?,
                };
                vm.push(values);
                Ok(userdata.set_user_value(vm, USER_VALUES, values.into()))
            })?;
            has_room
                .then(|| Table(stack.pop_anchor()))
                .ok_or_else(|| Error::misuse("the host has not made this userdata"))
        })
    }

    /// The first of its [user values](AnyUserData::user_values).
    pub fn user_value<V: FromLua>(&self) -> Result<V> {
        self.user_values()?.raw_get(1)
    }

    /// Sets the first of its [user values](AnyUserData::user_values).
    pub fn set_user_value(&self, value: impl IntoLua) -> Result<()> {
        self.user_values()?.raw_set(1, value)
    }
}

impl<T: UserData> IntoLua for T {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_userdata(self).map(Value::UserData)
    }
}

macro_rules! borrows {
    ($($borrow:ident by $method:ident),*) => {$(
        impl<T: 'static> FromLua for $borrow<T> {
            fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
                lua.enter(|stack| stack.push_value(&value).and_then(|()| Self::read(stack, stack.vm.top())))
            }

            #[inline]
            fn read(stack: &mut Stack, slot: usize) -> Result<Self> {
                stack.held(slot)?.$method().map(Self).map_err(refused)
            }
        }

        impl<T> Deref for $borrow<T> {
            type Target = T;
            #[inline]
            fn deref(&self) -> &T {
                &self.0
            }
        }

        impl<T: std::fmt::Debug> std::fmt::Debug for $borrow<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                T::fmt(self, f)
            }
        }
    )*};
}

borrows!(UserDataRef by borrow, UserDataRefMut by borrow_mut);

impl<T> DerefMut for UserDataRefMut<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
