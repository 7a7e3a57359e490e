//! Lending scripts what the host only borrows.

use vm::host::{Held, Loans, Refusal};

use crate::callback::exclusively;
use crate::error::refused;
use crate::stack::Stack;
use crate::userdata::{self, Object};
use crate::{
    AnyUserData, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, UserData, UserDataRegistry, Value,
};

/// Makes functions and userdata that borrow from outside it. A script that uses them after it ends gets an error.
///
/// What it is given need not be `Send`, since other threads wait for the state until it ends.
#[derive(Clone, Copy)]
pub struct Scope<'scope, 'env: 'scope> {
    lua: &'scope Lua,
    loans: &'scope Loans<'scope, 'env>,
}

impl Lua {
    /// Runs `work` in a scope.
    ///
    /// ```
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// let mut lines = Vec::new();
    /// lua.scope(|scope| {
    ///     lua.globals().set("log", scope.create_function_mut(|_, line: String| Ok(lines.push(line)))?)?;
    ///     lua.load("log('one') log('two')").exec()
    /// })?;
    /// assert_eq!(lines, ["one", "two"]);
    /// assert!(lua.load("log('three')").exec().is_err());
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn scope<'env, R>(
        &'env self,
        work: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> Result<R>,
    ) -> Result<R> {
        Loans::scope(&self.link, |loans| work(loans.keep(Scope { lua: self, loans })))
    }
}

impl<'scope> Scope<'scope, '_> {
    /// Once the scope is over, the function fails with what `ended` gives.
    fn create_native(
        &self,
        body: impl Fn(&mut Stack) -> Result<usize> + 'scope,
        ended: fn() -> Error,
    ) -> Result<Function> {
        let lua = Lua::of(&self.lua.link);
        let lent = self.loans.lend_function(move |vm| Stack::new(vm, &lua).guard(&body));
        self.lua.create_native(move |stack| {
            let outcome = lent.with(|function| function.call(stack.vm));
            outcome.unwrap_or_else(|_| stack.guard(|_| Err(ended())))
        })
    }

    /// As [`Lua::create_function`].
    pub fn create_function<A, R>(&self, function: impl Fn(&Lua, A) -> Result<R> + 'scope) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let ended = || Error::misuse("the scope of this Rust function has ended");
        self.create_native(move |stack| stack.apply(1, &function), ended)
    }

    /// As [`Lua::create_function_mut`].
    pub fn create_function_mut<A, R>(
        &self,
        function: impl FnMut(&Lua, A) -> Result<R> + 'scope,
    ) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let function = std::cell::RefCell::new(function);
        self.create_function(move |lua, arguments| exclusively(&function)?(lua, arguments))
    }

    /// Userdata that scripts can read. A method that would change it is an error.
    pub fn create_userdata_ref<T: UserData + 'static>(&self, data: &'scope T) -> Result<AnyUserData> {
        self.lua.create_object(Object::new(self.loans.lend(data)), &self.lua.metatable_of::<T>()?)
    }

    /// Userdata that scripts can read and change.
    pub fn create_userdata_ref_mut<T: UserData + 'static>(&self, data: &'scope mut T) -> Result<AnyUserData> {
        self.lua.create_object(Object::new(self.loans.lend_mut(data)), &self.lua.metatable_of::<T>()?)
    }

    /// As [`create_userdata_ref`](Scope::create_userdata_ref), for [any type](Lua::create_any_userdata).
    pub fn create_any_userdata_ref<T: 'static>(&self, data: &'scope T) -> Result<AnyUserData> {
        self.lua.create_object(Object::new(self.loans.lend(data)), &self.lua.metatable_of_any::<T>()?)
    }

    /// As [`create_userdata_ref_mut`](Scope::create_userdata_ref_mut), for [any type](Lua::create_any_userdata).
    pub fn create_any_userdata_ref_mut<T: 'static>(&self, data: &'scope mut T) -> Result<AnyUserData> {
        self.lua.create_object(Object::new(self.loans.lend_mut(data)), &self.lua.metatable_of_any::<T>()?)
    }

    /// Userdata that may borrow, and that is dropped when the scope ends.
    ///
    /// Only its own methods and fields reach the data, since a type that borrows cannot be told at run time. It gets a
    /// metatable of its own, so making it is slow. [`destroy`](AnyUserData::destroy) makes its methods fail at once, but its data
    /// still goes with the scope.
    pub fn create_userdata<T: UserData + 'scope>(&self, data: T) -> Result<AnyUserData> {
        self.create_any_userdata(data, T::register)
    }

    /// As [`create_userdata`](Scope::create_userdata), with the members that `register` declares.
    pub fn create_any_userdata<T: 'scope>(
        &self,
        data: T,
        register: impl FnOnce(&mut UserDataRegistry<T>),
    ) -> Result<AnyUserData> {
        /// Stands for the data in its userdata.
        struct Scoped;
        let data = Held::new(data);
        let metatable = self.lua.create_table_from([("__name", userdata::name::<T>())])?;
        let userdata = self.lua.create_object(Object::new(self.loans.lend(&Scoped)), &metatable)?;
        UserDataRegistry::fill(self.lua, &metatable, register, |method| {
            let data = data.clone();
            let userdata = userdata.clone();
            let body = move |stack: &mut Stack| match stack.hold_itself(stack.vm.get(1)) {
                Value::UserData(this) if this == userdata => {
                    stack.check_is_present(1)?;
                    method(stack, &data)
                }
                _ => Err(stack.is_not::<T>(1).in_argument(1)),
            };
            self.create_native(body, || refused(Refusal::Gone))
        })?;
        self.loans.defer(move || drop(data));
        Ok(userdata)
    }

    /// Has `destructor` run when the scope ends, also if it panics. The last to be added runs first.
    pub fn add_destructor(&self, destructor: impl FnOnce() + 'scope) {
        self.loans.defer(destructor);
    }
}
