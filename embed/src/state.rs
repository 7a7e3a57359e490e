//! The state, and making values in it.

use std::rc::Rc;

use vm::host::{Anchor, Link, Owner};

use crate::callback::exclusive;
use crate::error::unavailable;
use crate::stack::Stack;
use crate::{Builder, Error, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, LuaString, LuaVersion};
use crate::{Result, Table, Value};

/// A Lua state. It closes when it and its clones have been dropped.
///
/// Handles do not keep it open, and nor does the `Lua` that a callback is given, or any clone of that. Using those
/// once it has closed is an error, or a panic in a method that returns no `Result`.
#[derive(Clone)]
pub struct Lua {
    pub(crate) link: Link,
    _owner: Option<Rc<Owner>>,
}

impl Lua {
    /// A state with all of the version's libraries, and no limits.
    pub fn new(version: LuaVersion) -> Lua {
        Lua::builder(version).build().expect("there is memory for a Lua state")
    }

    /// Starts to describe a state.
    pub fn builder(version: LuaVersion) -> Builder {
        Builder::new(version)
    }

    pub(crate) fn owning(vm: vm::OwnedLua) -> Lua {
        let owner = Rc::new(Owner::new(vm));
        Lua { link: owner.link().clone(), _owner: Some(owner) }
    }

    #[inline(always)]
    pub(crate) fn of(link: &Link) -> Lua {
        Lua { link: link.clone(), _owner: None }
    }

    #[inline(always)]
    pub(crate) fn enter<T>(&self, work: impl FnOnce(&mut Stack) -> Result<T>) -> Result<T> {
        self.link.enter(|vm| work(&mut Stack { vm, lua: self })).map_err(unavailable)?
    }

    /// As `enter`, for what cannot fail in a state that is open.
    #[track_caller]
    pub(crate) fn look<T>(&self, work: impl FnOnce(&mut Stack) -> T) -> T {
        match self.enter(|stack| Ok(work(stack))) {
            Ok(result) => result,
            Err(error) => panic!("{error}"),
        }
    }

    /// Its version.
    pub fn version(&self) -> LuaVersion {
        self.look(|stack| stack.vm.rules().version)
    }

    /// The table of globals.
    pub fn globals(&self) -> Table {
        self.look(|stack| Table(Anchor::new(stack.vm, stack.vm.globals())))
    }

    /// The registry: a table for the host, which scripts reach only through the debug library.
    pub fn registry(&self) -> Table {
        self.look(|stack| Table(Anchor::new(stack.vm, stack.vm.registry())))
    }

    /// A string of any bytes.
    pub fn create_string(&self, bytes: impl AsRef<[u8]>) -> Result<LuaString> {
        let bytes = bytes.as_ref();
        self.enter(|stack| stack.push_bytes(bytes).map(|()| LuaString(stack.pop_anchor())))
    }

    /// An empty table.
    pub fn create_table(&self) -> Result<Table> {
        self.create_table_with_capacity(0, 0)
    }

    /// An empty table with room for so many elements of a sequence, and so many other keys.
    pub fn create_table_with_capacity(&self, elements: usize, fields: usize) -> Result<Table> {
        self.enter(|stack| {
            stack.allocate(|vm| vm.table(elements, fields).map(|table| vm.push(table)))?;
            Ok(Table(stack.pop_anchor()))
        })
    }

    /// A table of these keys and values.
    pub fn create_table_from<K: IntoLua, V: IntoLua>(
        &self,
        pairs: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Table> {
        let table = self.create_table()?;
        pairs.into_iter().try_for_each(|(key, value)| table.raw_set(key, value))?;
        Ok(table)
    }

    /// A table with these values at the keys from 1 on.
    pub fn create_sequence_from<T: IntoLua>(&self, values: impl IntoIterator<Item = T>) -> Result<Table> {
        let values = values.into_iter();
        let table = self.create_table_with_capacity(values.size_hint().0, 0)?;
        values.zip(1i64..).try_for_each(|(value, key)| table.raw_set(key, value))?;
        Ok(table)
    }

    /// A table for [a chunk's environment](crate::Chunk::set_environment) that reads the globals and keeps what is
    /// assigned. The tables of the libraries are still shared.
    pub fn create_environment(&self) -> Result<Table> {
        let (environment, metatable) =
            (self.create_table()?, self.create_table_from([("__index", self.globals())])?);
        metatable.raw_set("__metatable", false)?;
        environment.set_metatable(Some(metatable))?;
        environment.raw_set("_G", &environment)?;
        Ok(environment)
    }

    /// A Lua function of a Rust closure. Arguments that do not convert raise Lua's usual `bad argument` error.
    ///
    /// ```
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// let divide = lua.create_function(|_, (a, b): (i64, Option<i64>)| {
    ///     let b = b.unwrap_or(2);
    ///     a.checked_div(b).map(|whole| (whole, a % b)).ok_or_else(|| moonphase::Error::runtime("no quotient"))
    /// })?;
    /// assert_eq!(divide.call::<(i64, i64)>(7)?, (3, 1));
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn create_function<A, R>(&self, function: impl Fn(&Lua, A) -> Result<R> + 'static) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        self.create_native(move |stack| stack.guard(|stack| stack.apply(1, &function)))
    }

    /// As [`create_function`](Lua::create_function), for a closure that changes its captures. A call of it from
    /// within itself is an error.
    pub fn create_function_mut<A, R>(
        &self,
        function: impl FnMut(&Lua, A) -> Result<R> + 'static,
    ) -> Result<Function>
    where
        A: FromLuaMulti + 'static,
        R: IntoLuaMulti + 'static,
    {
        self.create_function(exclusive(function))
    }

    /// Has `require(name)` give `module`.
    pub fn register_module(&self, name: &str, module: impl IntoLua) -> Result<()> {
        let loaded = self.enter(|stack| {
            stack.allocate(|vm| stdlib::loaded_modules(vm).map(|loaded| vm.push(loaded)))?;
            Ok(Table(stack.pop_anchor()))
        });
        loaded?.raw_set(name, module)
    }

    /// Has the first `require(name)` call `loader`, and give what that returns.
    pub fn preload_module(&self, name: &str, loader: Function) -> Result<()> {
        let preload = self.enter(|stack| {
            stack.allocate(|vm| stdlib::preloaded_modules(vm).map(|preload| vm.push(preload)))?;
            Option::<Table>::read(stack, stack.vm.top())
        });
        preload?.ok_or_else(|| Error::misuse("the state has no package library"))?.raw_set(name, loader)
    }

    /// Converts a Rust value.
    pub fn pack(&self, value: impl IntoLua) -> Result<Value> {
        value.into_lua(self)
    }

    /// Converts a Lua value.
    pub fn unpack<T: FromLua>(&self, value: Value) -> Result<T> {
        self.as_one_conversion(|| T::from_lua(value, self))
    }

    /// Any value as text, as Lua's `tostring` gives it.
    pub fn display(&self, value: impl IntoLua) -> Result<String> {
        self.enter(|stack| {
            value.push_onto(stack)?;
            stack.run(0, |vm| stdlib::to_display(vm, vm.top()))?;
            Ok(LuaString::read(stack, stack.vm.top())?.to_string_lossy())
        })
    }

    /// A full collection, with its finalizers.
    pub fn gc_collect(&self) -> Result<()> {
        self.enter(|stack| stack.run(0, vm::Lua::gc_collect))
    }

    /// Stops or restarts automatic collection. Near a memory limit the collector works in any case.
    pub fn gc_set_running(&self, running: bool) {
        self.look(|stack| stack.vm.gc_set_running(running));
    }
}

impl std::fmt::Debug for Lua {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Lua").finish_non_exhaustive()
    }
}
