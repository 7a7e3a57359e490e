//! Leaving an instruction to the runtime, which executes it as the interpreter would.

use frontends::{Count, Register};
use vm::tier::{Top, flow};

use super::slots::Slot;
use super::{Built, Role, Translator};
use crate::graph::{Node, Op};

impl Translator<'_> {
    pub(super) fn instruction_address(&mut self) -> Node {
        self.reducer.graph.floating(Op::Instruction((self.frame.function.proto, self.frame.number as u32)))
    }

    /// Does `op`, which runs other code, once memory has all that this may look at.
    pub(super) fn run_other_code(&mut self, op: Op, args: &[Node]) -> Node {
        self.flush_from(0);
        self.refuse_frames(|frame| frame.role == Role::Protected);
        if !self.rules.runtime.yield_crosses_calls && self.frames().any(|frame| frame.bars_yields()) {
            self.add(Op::BarYields, &[]);
        }
        self.unload_all();
        self.state.must_recheck = true;
        self.add(op, args)
    }

    /// Has the runtime execute the current instruction, and returns the condition that its outcome is true.
    pub(super) fn generally(&mut self) -> Built<Node> {
        self.flush_top(0);
        self.assumptions.general_sites.push(self.here());
        let instruction = self.instruction_address();
        let outcome = self.run_other_code(Op::Execute(self.frame.base as u16), &[instruction]);
        let function = &self.frame.function;
        for register in
            flow::effects(function.proto, function.code[self.frame.number], &self.rules.runtime).writes.iter()
        {
            *self.state.slot_mut(self.frame.slot(register)) = Slot::UNKNOWN;
        }
        Ok(outcome)
    }

    /// As `generally`, for an instruction whose result goes in `dst`.
    pub(super) fn compute_generally(&mut self, dst: Register) -> Built<Node> {
        self.generally()?;
        Ok(self.read(dst))
    }

    pub(super) fn generally_with_results(&mut self, count: Count) -> Built {
        self.generally()?;
        self.state.top = (count == Count::Open).then_some(Top::Kept);
        Ok(())
    }
}
