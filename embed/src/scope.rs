//! Lending scripts what the host only borrows.

use vm::host::Loans;

use crate::callback::exclusive;
use crate::stack::Stack;
use crate::{AnyUserData, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, UserData};

/// Makes functions and userdata that borrow from outside it. A script that uses them after it ends gets an error.
pub struct Scope<'scope, 'env> {
    lua: &'scope Lua,
    loans: &'scope Loans<'env>,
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
    ///
    /// What is lent must outlive the scope:
    ///
    /// ```compile_fail,E0373
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// lua.scope(|scope| {
    ///     let short_lived = String::new();
    ///     scope.create_function(|_, ()| Ok(short_lived.len())).map(drop)
    /// });
    /// ```
    pub fn scope<'env, R>(&self, work: impl FnOnce(&Scope<'_, 'env>) -> Result<R>) -> Result<R> {
        Loans::scope(|loans| work(&Scope { lua: self, loans }))
    }
}

impl<'env> Scope<'_, 'env> {
    /// As [`Lua::create_function`].
    pub fn create_function<A, R>(&self, function: impl Fn(&Lua, A) -> Result<R> + 'env) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let lua = Lua::of(&self.lua.link);
        let lent = self
            .loans
            .lend_function(move |vm| Stack { vm, lua: &lua }.guard(|stack| stack.apply(1, &function)));
        self.lua.create_native(move |stack| {
            let outcome = lent.clone().with(|function| function.call(stack.vm));
            outcome.unwrap_or_else(|_| Err(stack.vm.error("the scope of this Rust function has ended")))
        })
    }

    /// As [`Lua::create_function_mut`].
    pub fn create_function_mut<A, R>(
        &self,
        function: impl FnMut(&Lua, A) -> Result<R> + 'env,
    ) -> Result<Function>
    where
        A: FromLuaMulti + 'env,
        R: IntoLuaMulti + 'env,
    {
        self.create_function(exclusive(function))
    }

    /// Userdata that scripts can read. A method that would change it is an error.
    pub fn create_userdata_ref<T: UserData>(&self, data: &'env T) -> Result<AnyUserData> {
        self.lua.wrap(self.loans.lend(data))
    }

    /// Userdata that scripts can read and change.
    pub fn create_userdata_ref_mut<T: UserData>(&self, data: &'env mut T) -> Result<AnyUserData> {
        self.lua.wrap(self.loans.lend_mut(data))
    }
}
