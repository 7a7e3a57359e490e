//! The body of an async call, on versions that have to-be-closed variables.
//!
//! A coroutine that fails is closed from outside, where nothing can wait. So the function runs in a protected call,
//! whose variables close within the task, and its error is then raised again.

use vm::{Results, Status};

use crate::context::Context;
use crate::stack::Entrance;
use crate::{Function, Lua, MultiValue, Result, Value};

/// The slot of the message handler, which the function and its arguments follow.
const HANDLER: usize = 1;

/// The body and the arguments of a coroutine that calls `function`.
pub(crate) fn call_of(
    lua: &Lua,
    function: Function,
    mut arguments: MultiValue,
) -> Result<(Function, MultiValue)> {
    lua.enter(|stack| {
        if !stack.vm.rules().syntax.attributes {
            return Ok((function, arguments));
        }
        let (body, handler) = match stack.context().closing_call.get().cloned() {
            Some(known) => known,
            None => {
                let made = (stack.create_closure(protect, 0)?, stack.create_closure(note_traceback, 0)?);
                stack.context().closing_call.get_or_init(|| made).clone()
            }
        };
        arguments.splice(..0, [handler, function].map(Value::Function));
        Ok((body, arguments))
    })
}

fn protect(vm: &mut vm::Lua) -> vm::Result<usize> {
    // The debug library lets a script call this.
    let Some(count) = vm.top().checked_sub(HANDLER + 1) else { return Err(vm.error("function expected")) };
    let status = vm.pcall_yieldable(count, Results::All, Some(HANDLER), conclude, 0)?;
    conclude(vm, status, 0)
}

fn conclude(vm: &mut vm::Lua, status: Status, _: u16) -> vm::Result<usize> {
    match status {
        Status::Ok => Ok(vm.top() - HANDLER),
        Status::Memory => Err(vm.out_of_memory()),
        _ => Err(vm.raise(vm.pop())),
    }
}

fn note_traceback(vm: &mut vm::Lua) -> vm::Result<usize> {
    let traceback = stdlib::traceback(vm, vm.running(), None, 1);
    vm.extension::<Context>().task_traceback.set(Some(traceback));
    vm.set_top(1);
    Ok(1)
}
