//! The two pieces of code that bridge calling conventions.

use cranelift_codegen::Context;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Signature, Value};
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa};
use vm::tier::{Trampoline, layout};

use super::{Executable, LUA_CALLS, TRUSTED, finish, signature};

pub struct Stubs {
    /// From Rust to the Lua function whose entry is the last argument.
    enter: Executable,
    /// From native code to the runtime. It takes only the state, which holds the function, its arguments and its
    /// results, and preserves all registers, so that a path that is seldom taken costs the others nothing.
    preserve: Executable,
}

fn stub(
    isa: &OwnedTargetIsa,
    own: Signature,
    body: impl FnOnce(&mut FuncCursor, &[Value]),
) -> Result<Executable, String> {
    let mut context = Context::new();
    let block = context.func.dfg.make_block();
    let params: Vec<_> = own.params.iter().map(|_| context.func.dfg.append_block_param(block, I64)).collect();
    context.func.signature = own;
    let mut cursor = FuncCursor::new(&mut context.func);
    cursor.insert_block(block);
    body(&mut cursor, &params);
    finish(&mut context, isa)
}

fn call(cursor: &mut FuncCursor, signature: Signature, function: Value, args: &[Value]) -> Vec<Value> {
    let signature = cursor.func.import_signature(signature);
    let call = cursor.ins().call_indirect(signature, function, args);
    cursor.func.dfg.inst_results(call).to_vec()
}

impl Stubs {
    pub fn new(isa: &OwnedTargetIsa) -> Result<Stubs, String> {
        let system = isa.default_call_conv();
        let enter = stub(isa, signature(system, 4, 1), |cursor, params| {
            let results = call(cursor, signature(LUA_CALLS, 3, 1), params[3], &params[..3]);
            cursor.ins().return_(&results);
        })?;
        let preserve = stub(isa, signature(CallConv::PreserveAll, 1, 0), |cursor, params| {
            let offsets = (layout::VM_RARE_CALL..).step_by(8);
            let mut words: Vec<_> = offsets
                .clone()
                .take(5)
                .map(|offset| cursor.ins().load(I64, TRUSTED, params[0], offset))
                .collect();
            let function = std::mem::replace(&mut words[0], params[0]);
            for (result, offset) in
                call(cursor, signature(system, 5, 2), function, &words).into_iter().zip(offsets)
            {
                cursor.ins().store(TRUSTED, result, params[0], offset);
            }
            cursor.ins().return_(&[]);
        })?;
        Ok(Stubs { enter, preserve })
    }

    pub fn trampoline(&self) -> Trampoline {
        // SAFETY: the code has that signature, and the stubs are in a static.
        unsafe { std::mem::transmute::<usize, Trampoline>(self.enter.entry()) }
    }

    pub fn preserve(&self) -> usize {
        self.preserve.entry()
    }
}
