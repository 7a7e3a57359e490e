//! Functions.

use vm::host::Anchor;

use crate::{AsyncCall, FromLuaMulti, IntoLuaMulti, Lua, Result};

/// A handle to a function, written in Lua or in Rust.
#[derive(Clone)]
pub struct Function(pub(crate) Anchor);

impl Function {
    /// Calls it. A tuple stands for several arguments or results, and `()` for none.
    #[inline]
    pub fn call<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        Lua::of(self.0.link()).enter(|stack| {
            stack.vm.push(vm::Value::Nil);
            stack.push_anchor(&self.0)?;
            let (slot, count) = (stack.vm.top(), arguments.push_all(stack)?);
            stack.run(
                count + 2,
                #[inline(always)]
                |vm| vm.call_above_spare(count),
            )?;
            R::read_results(stack, slot)
        })
    }

    /// Calls it in a coroutine of its own, in which it can call [async functions](Lua::create_async_function).
    ///
    /// If that coroutine yields, other tasks of the executor get a turn, and then it goes on.
    pub fn call_async<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::of_function(Ok(self.clone()), arguments)
    }

    /// A Lua function as a binary chunk, which is what the version's `luac` writes. None for a Rust function.
    #[track_caller]
    pub fn dump(&self, strip: bool) -> Option<Vec<u8>> {
        Lua::of(self.0.link()).look(|stack| match self.0.get(stack.vm)? {
            vm::Value::Function(function) => function.dump(strip),
            _ => None,
        })
    }
}
