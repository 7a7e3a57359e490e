//! The way into a unit, and the ways out of its own function.

use frontends::{Count, Instruction, Register, Varargs};
use vm::tier::ExitKind;

use super::slots::Content;
use super::{Built, Translator};
use crate::graph::{Op, Type};

impl Translator<'_> {
    pub(super) fn translate_unit(&mut self) -> Built {
        self.state.slot_mut(0).content = Content::Stored(Type::KNOWN_CLOSURE, None);
        if self.unit.start.is_none() {
            self.add(Op::Enter, &[]);
            // Making the table may collect.
            self.state.must_recheck =
                matches!(self.unit.proto.compiled().varargs, Varargs::ArgTable | Varargs::Table);
            self.start_registers();
        }
        if self.frame.function.code[self.frame.number] == Instruction::VarargPrepare {
            self.frame.number += 1;
        }
        self.pin_closure()?;
        if self.cost_at(self.frame.number) > 0 {
            self.reducer.graph.snapshots.iter_mut().for_each(|snapshot| snapshot.is_unpaid = true);
        }
        self.walk(self.unit.start);
        Ok(())
    }

    /// Sets to nil the registers that the current frame's code expects to start so.
    pub(super) fn start_registers(&mut self) {
        let compiled = self.frame.function.proto.compiled();
        let mut first = compiled.params;
        let nil = self.nil();
        if matches!(compiled.varargs, Varargs::ArgTable | Varargs::Table) {
            first += 1;
        } else if compiled.varargs != Varargs::None {
            self.set(self.frame.slot(first), nil);
        }
        if self.rules.runtime.registers_start_nil {
            for register in self.frame.function.live(0).iter().filter(|&register| register >= first) {
                self.set(self.frame.slot(register), nil);
            }
        }
    }

    /// The only closure that has been made of a function is a constant, and so are its variables.
    fn pin_closure(&mut self) -> Built {
        let has_context = self.unit.proto.upvalue_count > 0 || self.rules.runtime.environments;
        if self.unit.proto.closure_count == 1 && has_context {
            let closure = self.get(0);
            let is_sample = self.is_same(closure, self.frame.sample);
            self.guard(is_sample, true, Some(ExitKind::Pinned))?;
            self.get(0);
        }
        Ok(())
    }

    pub(super) fn return_from_unit(&mut self, first: Register, count: Count) -> Built {
        let first = self.frame.slot(first);
        let Some(count) = self.static_count(first, count) else {
            self.flush_from(first);
            return self.reducer.end(Op::ReturnFrom(first as u16), &[]);
        };
        let values = self.get_all(first, count);
        self.reducer.end(Op::Return, &values)
    }

    /// A tail call of the closure in the slot `function`.
    pub(super) fn replace_own_frame(&mut self, function: usize, args: Count) -> Built {
        let Some(count) = self.static_count(function + 1, args) else {
            let closure = self.get(function);
            self.flush_from(function);
            return self.reducer.end(Op::TailCallFrom(function as u16), &[closure]);
        };
        let values = self.get_all(function, 1 + count);
        self.reducer.end(Op::TailCall, &values)
    }
}
