//! The two pieces of code that bridge calling conventions. Each calls the address in its last argument.

use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use vm::tier::{Trampoline, layout};

use super::{Executable, LUA_CALLS, finish, signature};

/// How many arguments a rare call passes, the state included.
pub const RARE_CALL_ARGS: usize = 5;

pub struct Stubs {
    /// From Rust to a Lua function.
    enter: Executable,
    /// From native code to the runtime, preserving all registers. It leaves the result in the state.
    preserve: Executable,
}

fn bridge(isa: &OwnedTargetIsa, from: CallConv, to: CallConv, args: usize) -> Result<Executable, String> {
    let mut context = Context::new();
    let can_return = from != CallConv::PreserveAll;
    context.func.signature = signature(from, args + 1, can_return.into());
    let callee = context.func.import_signature(signature(to, args, 1));
    let block = context.func.dfg.make_block();
    let params: Vec<_> = (0..=args).map(|_| context.func.dfg.append_block_param(block, types::I64)).collect();
    let mut cursor = FuncCursor::new(&mut context.func);
    cursor.insert_block(block);
    let call = cursor.ins().call_indirect(callee, params[args], &params[..args]);
    let result = cursor.func.dfg.first_result(call);
    if !can_return {
        cursor.ins().store(MemFlagsData::trusted(), result, params[0], layout::VM_RESULT);
    }
    cursor.ins().return_(&[result][..can_return.into()]);
    finish(&mut context, isa)
}

impl Stubs {
    pub fn new(isa: &OwnedTargetIsa) -> Result<Stubs, String> {
        let system = isa.default_call_conv();
        Ok(Stubs {
            enter: bridge(isa, system, LUA_CALLS, 3)?,
            preserve: bridge(isa, CallConv::PreserveAll, system, RARE_CALL_ARGS)?,
        })
    }

    pub fn trampoline(&self) -> Trampoline {
        // SAFETY: the code has that signature, and the stubs are in a static.
        unsafe { std::mem::transmute::<usize, Trampoline>(self.enter.entry()) }
    }

    pub fn preserve(&self) -> usize {
        self.preserve.entry()
    }
}
