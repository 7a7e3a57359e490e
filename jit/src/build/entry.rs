//! The way into a unit, and the way out of its own function.

use frontends::{Count, Instruction, Register, Varargs};
use vm::tier::runtime::Outcome;
use vm::tier::{ExitKind, SLOT, Tag, layout};

use super::memory::{Memory, Place};
use super::slots::Content;
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::ir::{Binary, Block, End, IntCC, Op, V, Width};

/// The checks on entry that depend on what the unit turns out to do.
#[derive(Default)]
pub struct EntryChecks {
    /// The constant that stands for the bytes of stack that it needs.
    stack_bytes: Option<V>,
    /// The blocks that end in a check which only a function that calls needs.
    for_calls: Vec<Block>,
    pub makes_calls: bool,
}

impl Builder<'_> {
    pub(super) fn build_unit(&mut self) -> Built {
        let mut base = self.floating(Op::Param(1));
        if self.unit.loop_start.is_none() {
            base = self.prologue(base)?;
        }
        self.state.origin = self.append_sum(base, -(SLOT as i64));
        self.state.slot_mut(0).content = Content::Stored(Some(Tag::Closure));
        if self.unit.loop_start.is_none() {
            self.start_registers();
        }
        if self.frame.function.code[self.frame.number] == Instruction::VarargPrepare {
            self.frame.number += 1;
        }
        self.pin_closure()?;
        self.leave_unpaid();
        self.walk(self.unit.loop_start);
        Ok(())
    }

    fn append_sum(&mut self, address: V, bytes: i64) -> V {
        let bytes = self.int(bytes);
        self.append(Op::Binary(Binary::Add, address, bytes))
    }

    /// Does what the interpreter does for a pending frame, and returns the base that it ends up with.
    fn prologue(&mut self, base: V) -> Built<V> {
        let (args, proto) = (self.floating(Op::Param(2)), self.unit.proto);
        let (params, varargs) = (i64::from(proto.compiled().params), proto.compiled().varargs);
        let arguments_end = if varargs == Varargs::None { base } else { self.slot_after(base, args) };
        self.check_entry(base, args, arguments_end)?;

        if params > 0 {
            let lacks_some = self.compare_imm(IntCC::UnsignedLessThan, args, params);
            self.either_way(lacks_some, |this| this.clear_missing(base, args, params), |_| Ok(()))?;
        }
        Ok(match varargs {
            Varargs::None => base,
            Varargs::Plain | Varargs::ArgNil => {
                self.call_runtime(runtime!(move_above_varargs), &[base, args])
            }
            Varargs::ArgTable | Varargs::Table => {
                let base = self.call_runtime(runtime!(prepare_varargs), &[base, args]);
                self.append(Op::Propagate(base));
                self.state.must_recheck = true;
                base
            }
        })
    }

    /// Hands the frame back unless there is room on both stacks and no poll is due.
    fn check_entry(&mut self, base: V, args: V, arguments_end: V) -> Built {
        let hand_back = |this: &mut Self, condition: V, outcome: Outcome| {
            this.when(condition, &mut Vec::new(), |this| {
                this.mark_cold();
                this.call_runtime(runtime!(hold_pending), &[base, args]);
                let outcome = this.int(outcome as i64);
                this.end_block(End::Return(outcome))
            })
        };
        let stack_bytes = self.define(Op::Int(0), None);
        self.entry_checks.stack_bytes = Some(stack_bytes);
        let end = self.append(Op::Binary(Binary::Add, arguments_end, stack_bytes));
        let limit = self.load_afresh(Width::Word, self.vm_pointer, layout::VM_LIMIT);
        let overflows = self.compare(IntCC::UnsignedGreaterThan, end, limit);
        hand_back(self, overflows, Outcome::Pending)?;

        self.entry_checks.for_calls.push(self.state.block);
        let wants_poll = self.wants_poll();
        hand_back(self, wants_poll, Outcome::Pending)?;

        self.entry_checks.for_calls.push(self.state.block);
        let pointer = self.append(Op::StackPointer);
        let floor = self.load_afresh(Width::Word, self.vm_pointer, layout::VM_STACK_FLOOR);
        let is_deep = self.compare(IntCC::UnsignedLessThan, pointer, floor);
        hand_back(self, is_deep, Outcome::TooDeep)
    }

    pub(super) fn settle_entry_checks(&mut self) {
        let Some(stack_bytes) = self.entry_checks.stack_bytes else { return };
        let compiled = self.unit.proto.compiled();
        let moved = if compiled.varargs == Varargs::None { 0 } else { compiled.params as usize + 2 };
        self.graph.ops[stack_bytes.0 as usize] = Op::Int(((self.details.slots + moved) * SLOT) as i64);
        for &block in self.entry_checks.for_calls.iter().filter(|_| !self.entry_checks.makes_calls) {
            let end = &mut self.graph.block(block).end;
            if let End::Branch(_, _, passed) = *end {
                *end = End::Jump(passed, Vec::new());
            }
        }
    }

    /// The address of the slot that is `count` after `first`.
    pub(super) fn slot_after(&mut self, first: V, count: V) -> V {
        let bytes = self.mul_imm(count, SLOT as i64);
        self.add(first, bytes)
    }

    fn clear_missing(&mut self, base: V, args: V, params: i64) {
        let nil = self.int(Tag::Nil as i64);
        for index in 0..params {
            // In place of a parameter that was given, the first missing one is cleared again.
            let (is_given, index) =
                (self.compare_imm(IntCC::UnsignedGreaterThan, args, index), self.int(index));
            let index = self.select(is_given, args, index);
            let slot = self.slot_after(base, index);
            self.store_quietly(Width::Byte, slot, layout::TAG, nil);
        }
    }

    /// Sets to nil the registers that the current frame's code expects to start so.
    pub(super) fn start_registers(&mut self) {
        let compiled = self.frame.function.proto.compiled();
        let (mut first, live) = (compiled.params, self.frame.function.live(0));
        if matches!(compiled.varargs, Varargs::ArgTable | Varargs::Table) {
            first += 1;
        } else if compiled.varargs != Varargs::None {
            self.set(self.frame.slot(first), Value::NIL);
        }
        for register in live.iter().filter(|&register| register >= first) {
            if self.rules.runtime.registers_start_nil {
                self.set(self.frame.slot(register), Value::NIL);
            }
        }
    }

    /// The only closure that has been made of a function is a constant, and so are its variables.
    fn pin_closure(&mut self) -> Built {
        let has_context = self.unit.proto.upvalue_count > 0 || self.rules.runtime.environments;
        if self.unit.proto.closure_count == 1 && has_context {
            let closure = self.get(0);
            let is_sample = self.is_object(closure, self.frame.sample.into());
            self.guard(is_sample, true, Some(ExitKind::Pinned))?;
            self.get(0);
        }
        Ok(())
    }

    /// How many bytes below its present place the function of the unit's vararg frame was called.
    pub(super) fn vararg_distance(&mut self) -> V {
        let link = self.load(Width::Word, self.state.origin, layout::TAG, Memory::NONE);
        let address = self.shift_right(link, 16);
        self.and_imm(address, !7)
    }

    /// The address of the slot where the unit's function was called.
    pub(super) fn home_address(&mut self) -> V {
        if !self.unit.proto.is_vararg() {
            return self.state.origin;
        }
        let distance = self.vararg_distance();
        self.sub(self.state.origin, distance)
    }

    /// Stores `values` from the slot at `address` on. Nothing is read from the stack after that.
    pub(super) fn hand_over(&mut self, address: V, values: &[Value]) {
        for (index, &value) in values.iter().enumerate() {
            self.initialise(Place::slot(address, index * SLOT, Memory::NONE), value, false);
        }
    }

    pub(super) fn return_from_unit(&mut self, first: Register, count: Count) -> Built {
        let (first, home) = (self.frame.slot(first), self.home_address());
        if let Some(count) = self.static_count(first, count) {
            let values: Vec<_> = (first..first + count).map(|slot| self.get(slot)).collect();
            self.hand_over(home, if values.is_empty() { &[Value::NIL] } else { &values });
            let top = self.add_imm(home, (count * SLOT) as i64);
            self.store_quietly(Width::Word, self.vm_pointer, layout::VM_TOP, top);
        } else {
            self.flush_from(first);
            let first = self.slot_address(first);
            self.call_runtime(runtime!(move_values), &[home, first]);
        }
        self.end_block(End::Return(home))
    }
}
