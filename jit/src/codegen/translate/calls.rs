//! Calls and exits.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder, SigRef, Value};
use cranelift_codegen::isa::CallConv;
use vm::tier::{layout, runtime};

use super::Translator;
use crate::codegen::{LUA_CALLS, TRUSTED, signature};
use crate::ir::{ExitId, IntCC, V};

impl Translator<'_> {
    pub(super) fn signature(&mut self, key: (CallConv, usize, usize)) -> SigRef {
        self.signatures.iter().find(|known| known.0 == key).map(|known| known.1).unwrap_or_else(|| {
            let new = self.cursor.func.import_signature(signature(key.0, key.1, key.2));
            self.signatures.push((key, new));
            new
        })
    }

    /// Any runtime function may be taken to return two words, whatever it really returns.
    pub(super) fn call_runtime(&mut self, function: usize, args: &[Value]) -> Value {
        let signature = self.signature((self.target.isa.default_call_conv(), args.len() + 1, 2));
        let (function, args) = (self.word(function), [&self.params[..1], args].concat());
        let call = self.cursor.ins().call_indirect(signature, function, &args);
        self.cursor.func.dfg.first_result(call)
    }

    pub(super) fn call_preserving(&mut self, function: usize, args: &[Value]) -> Value {
        let (vm, function) = (self.params[0], self.word(function));
        for (&word, offset) in [function].iter().chain(args).zip((layout::VM_RARE_CALL..).step_by(8)) {
            self.cursor.ins().store(TRUSTED, word, vm, offset);
        }
        let (signature, stub) =
            (self.signature((CallConv::PreserveAll, 1, 0)), self.word(self.target.stubs.preserve()));
        self.cursor.ins().call_indirect(signature, stub, &[vm]);
        self.cursor.ins().load(I64, TRUSTED, vm, layout::VM_RARE_CALL)
    }

    pub(super) fn give_up_block(&mut self) -> clif::Block {
        let block = self.give_up.unwrap_or_else(|| self.new_block::<1>().0);
        *self.give_up.insert(block)
    }

    pub(super) fn is_slot(&mut self, result: Value) -> Value {
        let last = self.word(runtime::LAST_OUTCOME);
        self.cursor.ins().icmp(IntCC::UnsignedGreaterThan, result, last)
    }

    pub(super) fn propagate(&mut self, result: Value, is_cold: bool) {
        let (is_slot, give_up) = (self.is_slot(result), self.give_up_block());
        self.go_on_if(is_slot, true, give_up, &[result.into()], is_cold);
    }

    pub(super) fn exit_block(&mut self, exit: ExitId) -> clif::Block {
        *self.exits[exit.0 as usize].get_or_insert_with(|| self.cursor.func.dfg.make_block())
    }

    /// Stores the values of an exit, and returns the slot of its function and its number.
    pub(super) fn spill(&mut self, exit: ExitId) -> [Value; 2] {
        let (data, area) = (&self.graph.exits[exit.0 as usize], self.word(self.graph.spill_area));
        for (&value, offset) in data.spills.iter().zip((0..).step_by(8)) {
            let value = self.get(value);
            self.cursor.ins().store(TRUSTED, value, area, offset);
        }
        [self.get(data.function), self.word(exit.0 as usize)]
    }

    pub(super) fn exit_blocks(&mut self) {
        let taken: Vec<_> =
            self.exits.iter().zip(0..).filter_map(|(block, id)| Some((ExitId(id), (*block)?))).collect();
        if taken.is_empty() {
            return;
        }
        // Passed in registers, these two would bend the allocation of the code before every exit.
        let ((leave, []), vm, offsets) =
            (self.new_block(), self.params[0], [0, 8].map(|offset| layout::VM_RARE_CALL + offset));
        for (exit, block) in taken {
            self.start(block, true);
            for (word, offset) in self.spill(exit).into_iter().zip(offsets) {
                self.cursor.ins().store(TRUSTED, word, vm, offset);
            }
            self.cursor.ins().jump(leave, &[]);
        }
        self.start(leave, true);
        let [function, number] = offsets.map(|offset| self.cursor.ins().load(I64, TRUSTED, vm, offset));
        let unit = self.word(self.graph.unit);
        let outcome = self.call_runtime(runtime::leave as *const () as usize, &[function, unit, number]);
        self.cursor.ins().return_(&[outcome]);
    }

    pub(super) fn lua_call(&mut self, [entry, base, args]: [V; 3], is_cold: bool) -> Value {
        let ((slow, [outcome]), (done, [result])) = (self.new_block(), self.new_block());
        let (entry_value, base_value, count) = (self.get(entry), self.get(base), self.get(args));
        let ((not_native, []), signature) = (self.new_block(), self.signature((LUA_CALLS, 3, 1)));
        self.go_on_if(entry_value, true, not_native, &[], is_cold);
        let call =
            self.cursor.ins().call_indirect(signature, entry_value, &[self.params[0], base_value, count]);
        let returned = self.cursor.func.dfg.first_result(call);
        let is_slot = self.is_slot(returned);
        self.cursor.ins().brif(is_slot, done, &[returned.into()], slow, &[returned.into()]);

        self.start(not_native, true);
        let count = self.get(args);
        let finished =
            self.call_runtime(runtime::call_interpreted as *const () as usize, &[base_value, count]);
        self.finish_lua_call(finished, done);
        self.start(slow, true);
        let finished = self.call_runtime(runtime::finish_call as *const () as usize, &[outcome]);
        self.finish_lua_call(finished, done);
        self.start(done, is_cold);
        result
    }

    pub(super) fn finish_lua_call(&mut self, finished: Value, done: clif::Block) {
        let (is_slot, give_up) = (self.is_slot(finished), self.give_up_block());
        self.cursor.ins().brif(is_slot, done, &[finished.into()], give_up, &[finished.into()]);
    }
}
