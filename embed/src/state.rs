//! The state, and making values in it.

use vm::host::{Anchor, Link, Owner, Shared, WeakShared};

use crate::stack::Entrance;
use crate::{Builder, IntoLua, LuaString, LuaVersion, Result, Table};

/// A Lua state. It closes when it and its clones have been dropped.
///
/// Handles do not keep it open, and nor does the `Lua` that a callback is given, or any clone of that. Using those
/// once it has closed is an error, or a panic in a method that returns no `Result`.
#[derive(Clone)]
pub struct Lua {
    pub(crate) link: Link,
    _owner: Option<Shared<Owner>>,
}

/// A way back to a state that does not keep it open, from [`Lua::weak`].
#[derive(Clone, Debug, Default)]
pub struct WeakLua(WeakShared<Owner>);

impl WeakLua {
    /// The state, which this then keeps open, unless it has begun to close.
    pub fn try_upgrade(&self) -> Option<Lua> {
        self.0.upgrade().map(|owner| Lua { link: owner.link().clone(), _owner: Some(owner) })
    }

    /// As [`try_upgrade`](WeakLua::try_upgrade).
    ///
    /// # Panics
    /// If the state has begun to close.
    #[track_caller]
    pub fn upgrade(&self) -> Lua {
        let Some(lua) = self.try_upgrade() else { panic!("the Lua state has been closed") };
        lua
    }
}

impl PartialEq for WeakLua {
    fn eq(&self, other: &WeakLua) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl Eq for WeakLua {}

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
        let owner = Shared::new(Owner::new(vm));
        let weak = WeakLua(Shared::downgrade(&owner));
        let lua = weak.upgrade();
        lua.look(|stack| stack.context().owner.replace(weak));
        lua
    }

    /// For Moonphase's own commands, which make their states otherwise. Nothing keeps such a state open, so the bytes of
    /// a [`LuaString`](crate::LuaString) cannot be borrowed from it: convert to `String`.
    #[doc(hidden)]
    pub fn borrowing<T>(vm: &mut vm::Lua, work: impl FnOnce(&Lua) -> T) -> T {
        let lua = Lua::of(&Link::of(vm));
        lua.link.lend(vm, || work(&lua))
    }

    #[inline(always)]
    pub(crate) fn of(link: &Link) -> Lua {
        Lua { link: link.clone(), _owner: None }
    }

    /// A way back to the state. With it a callback can keep the state open, which its own `Lua` does not.
    pub fn weak(&self) -> WeakLua {
        self.look(|stack| stack.context().owner.borrow().clone())
    }

    /// Its version.
    pub fn version(&self) -> LuaVersion {
        self.look(|stack| stack.vm.rules().version)
    }

    /// The table of globals.
    pub fn globals(&self) -> Table {
        self.look(|stack| Table(Anchor::new(stack.vm, stack.vm.globals())))
    }

    /// Has chunks that are loaded from now on use `globals`. Functions and coroutines that exist keep their own.
    pub fn set_globals(&self, globals: Table) -> Result<()> {
        self.enter(|stack| {
            stack.push_anchor(&globals.0)?;
            stack.allocate(|vm| {
                let vm::Value::Table(globals) = vm.peek(0) else { unreachable!("a handle keeps its type") };
                if let Some((_, key)) = vm.rules().runtime.registry_keys {
                    vm.registry().set_int(vm, key, globals)?;
                }
                for thread in [vm.main_thread(), vm.running()] {
                    vm.set_environment(thread.into(), globals);
                }
                Ok(())
            })
        })
    }

    /// A string of any bytes.
    pub fn create_string(&self, bytes: impl AsRef<[u8]>) -> Result<LuaString> {
        let bytes = bytes.as_ref();
        self.enter(|stack| stack.push_bytes(bytes).map(|()| LuaString(stack.pop_anchor())))
    }

    /// As [`create_string`](Lua::create_string). The bytes are copied, so that they count towards the memory limit.
    pub fn create_external_string(&self, bytes: impl Into<Vec<u8>>) -> Result<LuaString> {
        self.create_string(bytes.into())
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

    pub(crate) fn create_weak_keyed_table(&self) -> Result<Table> {
        let table = self.create_table()?;
        table.set_metatable(Some(self.create_table_from([("__mode", "k")])?))?;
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
}

impl std::fmt::Debug for Lua {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Lua").finish_non_exhaustive()
    }
}
