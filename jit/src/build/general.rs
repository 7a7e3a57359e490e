//! Leaving an instruction to the runtime, which executes it as the interpreter would.

use frontends::{Count, Instruction, Register};
use vm::tier::{SLOT, Tag, Top, flow, layout};

use super::memory::Memory;
use super::slots::Slot;
use super::value::Value;
use super::{Builder, Built, Role, runtime};
use crate::ir::{IntCC, Op, V, Width};

impl Builder<'_> {
    /// Stores all that other code may look at.
    pub(super) fn prepare_for_other_code(&mut self) {
        self.flush_from(0);
        self.entry_checks.makes_calls = true;
        self.refuse_frames(|frame| frame.role == Role::Protected);
        if !self.rules.runtime.yield_crosses_calls && self.frames().any(|frame| frame.bars_yields()) {
            let (thread, yes) =
                (self.load_afresh(Width::Word, self.vm_pointer, layout::VM_THREAD), self.int(1));
            self.store_quietly(Width::Byte, thread, layout::THREAD_MAY_BE_BARRED, yes);
        }
    }

    /// Other code has run, after which the slot `index` is at `address`.
    pub(super) fn resume_after_other_code(&mut self, index: usize, address: V) {
        self.clobber(Memory::ALL);
        self.state.origin = self.add_imm(address, -((index * SLOT) as i64));
        self.unload_all();
        self.state.must_recheck = true;
    }

    /// Has the runtime execute the current instruction, and returns the condition that its outcome is true.
    pub(super) fn generally(&mut self) -> Built<V> {
        self.flush_top(0);
        self.prepare_for_other_code();
        let (function, number) = (self.frame.function.clone(), self.frame.number);
        self.details.general_sites.push((function.proto, number));
        let args = [self.slot_address(self.frame.base), self.address(self.pc_address())];
        let execute = match function.code[number] {
            Instruction::ToBeClosed { .. } => runtime!(execute_marking),
            Instruction::Close { .. } => runtime!(execute_closing),
            _ => runtime!(execute),
        };
        let base = self.call_runtime(execute, &args);
        let outcome = self.append(Op::Second(base));
        self.append(Op::Propagate(base));
        self.resume_after_other_code(self.frame.base, base);
        for register in
            flow::effects(function.proto, function.code[number], &self.rules.runtime).writes.iter()
        {
            *self.state.slot_mut(self.frame.slot(register)) = Slot::UNKNOWN;
        }
        Ok(self.compare_imm(IntCC::NotEqual, outcome, 0))
    }

    /// As `generally`, for an instruction whose result goes in `dst`.
    pub(super) fn compute_generally(&mut self, dst: Register) -> Built<Value> {
        self.generally()?;
        Ok(self.read(dst))
    }

    pub(super) fn generally_with_results(&mut self, count: Count) -> Built {
        self.generally()?;
        self.state.top = (count == Count::Open).then_some(Top::Kept);
        Ok(())
    }

    /// Leaves unless the runtime has made `object`.
    pub(super) fn require_made(&mut self, object: V) -> Built {
        let is_made = self.compare_imm(IntCC::NotEqual, object, 0);
        self.require_alone(is_made)
    }

    /// The value that a function of the runtime gives, unless it declines.
    pub(super) fn ask_runtime(&mut self, function: usize, args: &[V]) -> Built<Value> {
        let bits = self.call_runtime(function, args);
        let tag = self.append(Op::Second(bits));
        let has_declined = self.equals_imm(tag, Tag::DeadKey as i64);
        self.forbid(has_declined)?;
        Ok(Value::Dynamic { tag, bits })
    }
}
