//! The generic `for`. `ipairs` and `next` are done in place; any other iterator is a call.

use frontends::{Count, Instruction, Register};
use semantics::rules::runtime::GenericLoop;
use vm::Intrinsic;
use vm::tier::{Event, Tag, layout};

use super::calls::Target;
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::ir::{IntCC, V};

/// A generic loop, as its `IterCall` sees it.
#[derive(Clone, Copy)]
struct Iteration {
    base: Register,
    results: u16,
    body: usize,
    end: usize,
}

impl Builder<'_> {
    pub(super) fn iter_prepare(&mut self, base: Register, call: usize) -> Built {
        let closing = self.read(base + 3);
        let types = self.likely(closing, 0);
        if self.site().is_unpredictable() || types.only() != Some(Tag::Nil) {
            self.generally()?;
            return self.go_to(call);
        }
        self.expect(closing, Tag::Nil)?;
        if self.rules.runtime.generic_loop == GenericLoop::ClosingInPlace {
            let control = self.read(base + 2);
            self.write(base + 2, Value::NIL);
            self.write(base + 3, control);
        }
        self.go_to(call)
    }

    pub(super) fn iter_loop(&mut self, base: Register, body: usize) -> Built {
        let layout = self.rules.runtime.generic_loop;
        let first = self.read(base + layout.variables());
        let tag = self.tag_word(first);
        let goes_on = self.compare_imm(IntCC::NotEqual, tag, Tag::Nil as i64);
        self.fork(goes_on, [body, self.frame.number + 1], |this| {
            this.write(base + layout.control(), first);
            Ok(())
        })
    }

    pub(super) fn iter_call(&mut self, base: Register, results: u16) -> Built {
        let (layout, number) = (self.rules.runtime.generic_loop, self.frame.number);
        let iteration = match self.frame.function.code[number + 1] {
            Instruction::IterLoop { body, .. } => {
                Some(Iteration { base, results, body: body as usize, end: number + 2 })
            }
            _ => None,
        };
        let iterator = self.read(base);
        self.dispatch(iterator, |this, target| {
            let argument = this.read(base + 1);
            let is_plain =
                !this.site().is_unpredictable() && this.likely(argument, 0).only() == Some(Tag::Table);
            match (target, iteration.filter(|_| is_plain)) {
                (Target::Intrinsic(_, Intrinsic::IPairsStep), Some(iteration))
                    if !this.site().access.handler =>
                {
                    this.step_ipairs(iteration)?;
                }
                (Target::Intrinsic(_, Intrinsic::Next), Some(iteration)) => this.step_next(iteration)?,
                _ => {}
            }
            let function = this.frame.slot(base + layout.variables());
            let values = [base, base + 1, base + layout.control()].map(|register| this.read(register));
            values.into_iter().zip(function..).for_each(|(value, slot)| this.set(slot, value));
            this.invoke(target, function, Count::Fixed(2), Count::Fixed(results))
        })
    }

    /// Starts a turn with `key` and `value`.
    fn iterate(&mut self, iteration: Iteration, key: Value, value: Value) -> Built {
        let layout = self.rules.runtime.generic_loop;
        self.write(iteration.base + layout.control(), key);
        let values = [key, value].into_iter().chain(std::iter::repeat(Value::NIL));
        for (value, offset) in values.zip(0..iteration.results as Register) {
            self.write(iteration.base + layout.variables() + offset, value);
        }
        self.go_to(iteration.body)
    }

    fn iterated_table(&mut self, iteration: Iteration) -> Built<(Value, V)> {
        let argument = self.read(iteration.base + 1);
        let table = self.unwrap(argument, Tag::Table)?;
        Ok((self.typed(Tag::Table, table), table))
    }

    /// Ends the path, unless the control value has been of a kind that needs the call.
    fn step_ipairs(&mut self, iteration: Iteration) -> Built {
        let control = self.read(iteration.base + self.rules.runtime.generic_loop.control());
        let Some(last) = self.integer_operand(control, self.likely(control, 1))? else { return Ok(()) };
        let ((object, table), key) = (self.iterated_table(iteration)?, self.add_imm(last, 1));
        let (is_inside, likely) = (self.is_within_bound(table, key), self.site().types[2]);
        let is_irregular = self.site().access.irregular;
        let finish = |this: &mut Self| {
            this.require_lacks(object, &[Event::Index])?;
            this.go_to(iteration.end)
        };
        let turn = |this: &mut Self, mut value: Value| {
            if is_irregular {
                let is_nil = this.has_tag(value, Tag::Nil);
                this.when(is_nil, &mut Vec::new(), finish)?;
            } else {
                value = this.present(value, likely)?;
            }
            let key = this.small_integer(key);
            this.iterate(iteration, key, value)
        };
        self.when(is_inside, &mut Vec::new(), |this| {
            let value = this.element(table, key);
            turn(this, value)
        })?;
        if is_irregular {
            let (args, is_small) = (
                [table, key, self.int(Tag::Int as i64)],
                self.compare_imm(IntCC::UnsignedLessThan, key, i32::MAX.into()),
            );
            self.require(is_small)?;
            let value = self.ask_runtime(runtime!(get), &args)?;
            return turn(self, value);
        }
        let length = self.require_sequence(table)?;
        let is_at_end = self.compare(IntCC::Equal, last, length);
        self.require(is_at_end)?;
        self.raise_limit(table, key);
        finish(self)
    }

    /// The integer key that `control` stands for, 0 for nil, and the condition that it is either.
    fn array_position(&mut self, control: Value) -> (V, V) {
        let (is_start, zero) = (self.has_tag(control, Tag::Nil), self.int(0));
        let (position, is_position) = if self.rules.number.integers {
            (self.bits(control), self.has_tag(control, Tag::Int))
        } else {
            let (bits, is_float) = (self.bits(control), self.has_tag(control, Tag::Float));
            let float = self.unary(crate::ir::Unary::FromBits, bits);
            let (position, is_exact) = self.nearest_small(float);
            (position, self.both(is_float, is_exact))
        };
        let is_positive = self.compare_imm(IntCC::SignedGreaterThan, position, 0);
        let is_key = self.both(is_position, is_positive);
        (self.select(is_start, zero, position), self.either(is_key, is_start))
    }

    fn step_next(&mut self, iteration: Iteration) -> Built {
        let control = self.read(iteration.base + self.rules.runtime.generic_loop.control());
        let ((_, table), control) = (self.iterated_table(iteration)?, self.real(control));
        if self.site().access.element {
            let (last, is_position) = self.array_position(control);
            let (key, bound) = (self.add_imm(last, 1), self.array_field(table, layout::TABLE_BOUND));
            let is_inside = self.compare(IntCC::UnsignedLessThan, last, bound);
            // An element beyond the reference's array part may have any place in the order.
            let size = self.array_field(table, layout::TABLE_ARRAY_SIZE);
            let is_in_order = self.compare(IntCC::UnsignedLessThan, last, size);
            let has_more = self.all(&[is_position, is_inside, is_in_order]);
            self.cases(|this, done| {
                this.when(has_more, done, |this| {
                    let value = this.element(table, key);
                    let is_nil = this.has_tag(value, Tag::Nil);
                    let (is_present, key) = (this.not(is_nil), this.small_integer(key));
                    this.when(is_present, &mut Vec::new(), |this| this.iterate(iteration, key, value))
                })
            })?;
        }
        // The results go above the frame, as the first variable may be the control value, which an exit needs.
        let (hint, results) = (self.frame.slot(iteration.base + 1), self.frame.end());
        self.reach(results + 2);
        self.flush(hint);
        let args =
            [self.slot_address(hint), self.slot_address(results), self.bits(control), self.tag_word(control)];
        let outcome = self.call_runtime(runtime!(next), &args);
        let is_over = self.equals_imm(outcome, 0);
        self.when(is_over, &mut Vec::new(), |this| this.go_to(iteration.end))?;
        let has_found = self.equals_imm(outcome, 1);
        self.require(has_found)?;
        let [key, value] = [results, results + 1].map(|slot| self.take_scratch(slot));
        self.iterate(iteration, key, value)
    }
}
