//! Functions.

mod info;
mod wrap;

pub use info::FunctionInfo;
use vm::host::Anchor;
pub use wrap::{NativeFn, NativeFnMut};

use crate::callback::tampered;
use crate::stack::{Entrance, Stack};
use crate::{AsyncCall, FromLuaMulti, IntoLuaMulti, Result};

/// A handle to a function, written in Lua or in Rust.
#[derive(Clone)]
pub struct Function(pub(crate) Anchor);

impl Function {
    pub(crate) fn in_state<'a>(&self, stack: &'a Stack) -> Result<vm::Function<'a>> {
        let vm::Value::Function(function) = stack.anchored(&self.0)? else {
            unreachable!("a handle keeps its type")
        };
        Ok(function)
    }

    /// Calls it. A tuple stands for several arguments or results, and `()` for none.
    #[inline]
    pub fn call<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        call(&self.0, arguments)
    }

    /// Calls it in a coroutine of its own, in which it can call [async functions](crate::Lua::create_async_function).
    ///
    /// If that coroutine yields, other tasks of the executor get a turn, and then it goes on.
    pub fn call_async<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::of_function(Ok(self.clone()), arguments)
    }

    /// A function that calls this one with `arguments` before its own.
    pub fn bind(&self, arguments: impl IntoLuaMulti) -> Result<Function> {
        bind(&self.0, arguments)
    }

    /// A Lua function as a binary chunk, which is what the version's `luac` writes. None for a Rust function.
    #[track_caller]
    pub fn dump(&self, strip: bool) -> Option<Vec<u8>> {
        self.0.look(|stack| self.in_state(stack).ok()?.dump(strip))
    }
}

/// Calls any value.
#[inline(always)]
pub(crate) fn call<R: FromLuaMulti>(callee: &Anchor, arguments: impl IntoLuaMulti) -> Result<R> {
    callee.enter(|stack| {
        stack.vm.push(vm::Value::Nil);
        stack.push_anchor(callee)?;
        let slot = stack.vm.top();
        let count = arguments.push_all(stack)?;
        stack.run(
            count + 2,
            #[inline(always)]
            |vm| vm.call_above_spare(count),
        )?;
        R::read_results(stack, slot)
    })
}

/// The upvalues of a function from `bind`.
const CALLEE: usize = 1;
const ARGUMENTS: usize = 2;
const COUNT: usize = 3;

/// A function that calls any value, with `arguments` before its own.
pub(crate) fn bind(callee: &Anchor, arguments: impl IntoLuaMulti) -> Result<Function> {
    callee.enter(|stack| {
        let first = stack.vm.top() + 1;
        let count = arguments.push_all(stack)?;
        stack.push_anchor(callee)?;
        stack.allocate(|vm| {
            let list = vm.table(count, 0)?;
            (0..count).try_for_each(|index| list.set_int(vm, index as i64 + 1, vm.get(first + index)))?;
            vm.push(list);
            Ok(())
        })?;
        stack.vm.push(vm::Value::LightUserdata(count));
        stack.create_closure(call_bound, 3)
    })
}

fn call_bound(vm: &mut vm::Lua) -> vm::Result<usize> {
    let (vm::Value::Table(bound), vm::Value::LightUserdata(count)) =
        (vm.upvalue(ARGUMENTS), vm.upvalue(COUNT))
    else {
        return Err(tampered(vm));
    };
    let given = vm.top();
    if u32::try_from(count).is_err() || !vm.reserve(count + 1) {
        return Err(vm.error("stack overflow (too many values)"));
    }
    vm.set_top(given + count);
    (1..=given).rev().for_each(|slot| vm.set(slot + count, vm.get(slot)));
    (1..=count).for_each(|slot| vm.set(slot, bound.get_int(slot as i64)));
    vm.push(vm.upvalue(CALLEE));
    vm.forward_call()
}
