//! What `require` finds, and libraries that are opened late.

use crate::stack::Entrance;
use crate::{Error, FromLua, Function, IntoLua, Libraries, Lua, Nil, Result, Table};

impl Lua {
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

    /// Has the next `require(name)` load the module again.
    pub fn unload_module(&self, name: &str) -> Result<()> {
        self.register_module(name, Nil)
    }

    /// Opens more of the standard libraries. A sandbox gets only what it allows of them.
    ///
    /// It is an error in a state with a profile, whose libraries change one another as they open.
    pub fn load_std_libs(&self, libraries: Libraries) -> Result<()> {
        self.enter(|stack| {
            if stack.vm.rules().dialect.is_some() {
                return Err(Error::misuse("a state with a profile gets its libraries when it is built"));
            }
            let open = stack.context().libraries.get();
            let libraries = libraries.difference(open.libraries);
            stack.run(0, |vm| stdlib::open(vm, &stdlib::Options { libraries, ..open }))?;
            stack.context().libraries.set(stdlib::Options { libraries: open.libraries | libraries, ..open });
            Ok(())
        })
    }
}
