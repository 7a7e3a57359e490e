//! Rust values as Lua objects.

mod borrow;
mod class;
mod handle;
mod members;
mod metatable;
mod object;
mod registry;

pub use borrow::{UserDataRef, UserDataRefMut};
pub(crate) use class::name;
pub use handle::AnyUserData;
pub use members::{UserDataFields, UserDataMethods};
pub use metatable::{MetaMethod, UserDataMetatable};
pub(crate) use object::Object;
pub use registry::UserDataRegistry;
use vm::host::Held;

use crate::convert::Deferred;
use crate::{IntoLua, Lua, MaybeSend, Result, Value};

/// A Rust type that scripts can use. A value of it is dropped when it is collected, or its state closes: as
/// with finalizers, the newest goes first, and its `Drop` may use the state.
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
pub trait UserData: Sized {
    /// Declares its fields.
    fn add_fields<F: UserDataFields<Self>>(_fields: &mut F) {}

    /// Declares its methods and metamethods.
    fn add_methods<M: UserDataMethods<Self>>(_methods: &mut M) {}

    /// Declares all its members. Unless it is overridden, it calls the other two.
    fn register(registry: &mut UserDataRegistry<Self>) {
        Self::add_fields(registry);
        Self::add_methods(registry);
    }
}

/// Stands for the type `T` itself.
struct Proxy<T>(std::marker::PhantomData<fn() -> T>);

impl Lua {
    /// Moves `data` into the state.
    pub fn create_userdata<T: UserData + MaybeSend + 'static>(&self, data: T) -> Result<AnyUserData> {
        let _locked = self.link.lock();
        self.create_object(Object::new(Held::new(data)), &self.metatable_of::<T>()?)
    }

    /// Moves `data` into the state, whatever its type. It has the members that have been
    /// [registered](Lua::register_userdata_type) for that.
    pub fn create_any_userdata<T: MaybeSend + 'static>(&self, data: T) -> Result<AnyUserData> {
        let _locked = self.link.lock();
        self.create_object(Object::new(Held::new(data)), &self.metatable_of_any::<T>()?)
    }

    /// Declares the members that userdata of type `T` gets from now on. That may be a type of another crate.
    ///
    /// ```
    /// use std::time::Duration;
    /// use moonphase::UserDataMethods;
    ///
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// lua.register_userdata_type::<Duration>(|members| {
    ///     members.add_method("seconds", |_, this, ()| Ok(this.as_secs()));
    /// })?;
    /// let hour = lua.create_any_userdata(Duration::from_secs(3600))?;
    /// assert_eq!(lua.load("return (...):seconds()").call::<u64>(hour)?, 3600);
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn register_userdata_type<T: 'static>(
        &self,
        register: impl FnOnce(&mut UserDataRegistry<T>),
    ) -> Result<()> {
        self.define_class(std::any::TypeId::of::<T>(), register).map(drop)
    }

    /// Userdata with the functions and constants of `T` but no value of it, so that scripts can call `T.new()`.
    pub fn create_proxy<T: UserData + 'static>(&self) -> Result<AnyUserData> {
        let _locked = self.link.lock();
        let proxy = Proxy::<T>(std::marker::PhantomData);
        self.create_object(Object::new(Held::new(proxy)), &self.metatable_of::<T>()?)
    }
}

impl AnyUserData {
    /// A value that becomes [userdata](Lua::create_any_userdata) in whatever state it is given to.
    pub fn wrap<T: MaybeSend + 'static>(data: T) -> impl IntoLua {
        Deferred(move |lua: &Lua| lua.create_any_userdata(data).map(Value::UserData))
    }

    /// Whether it is a [proxy](Lua::create_proxy) for `T`.
    pub fn is_proxy<T: 'static>(&self) -> bool {
        self.is::<Proxy<T>>()
    }
}

impl<T: UserData + MaybeSend + 'static> IntoLua for T {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_userdata(self).map(Value::UserData)
    }
}
