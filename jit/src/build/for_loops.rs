//! The numeric `for`.

use frontends::{Comparison, Instruction, Register};
use semantics::number::ArithOp;
use semantics::rules::runtime::NumericLoop;
use vm::tier::{ExitKind, Tag, Types, Val};

use super::value::Value;
use super::{Builder, Built};
use crate::ir::{Binary, FloatCC, IntCC, Unary, V};

impl Builder<'_> {
    /// The registers of the index, of the limit or count, and of the step.
    fn loop_registers(&self, base: Register) -> [Register; 3] {
        match self.rules.runtime.numeric_loop {
            NumericLoop::CountedInPlace => [base + 2, base, base + 1],
            _ => [base, base + 1, base + 2],
        }
    }

    fn set_index(&mut self, base: Register, index: Value) {
        self.write(self.loop_registers(base)[0], index);
        if self.rules.runtime.numeric_loop != NumericLoop::CountedInPlace {
            self.write(base + 3, index);
        }
    }

    /// A number of the loop's state with its likely type, and as an integer if that is the better way to hold it.
    fn loop_number(&mut self, base: Register, register: Register) -> Built<Value> {
        let value = self.read(register);
        let types = self.likely(value, (register - base).into());
        let value = self.speculate(value, types)?;
        let Value::Typed(Tag::Float, float) = value else { return Ok(value) };
        if self.rules.number.integers || types.has_fraction() || self.site().failed_guards > 0 {
            return Ok(value);
        }
        Ok(Value::Whole(self.small_whole(float, None)?, 31))
    }

    fn apply(&mut self, op: ArithOp, values: [Value; 2]) -> Built<Value> {
        let types = values.map(|value| Types::default().narrowed_to(value.tag().expect("it is a number")));
        self.on_numbers(op, values, types)
    }

    pub(super) fn for_prepare(&mut self, base: Register, end: usize) -> Built {
        let style = self.rules.runtime.numeric_loop;
        let (body, skipped) =
            (self.frame.number + 1, if style == NumericLoop::Compared { end } else { end + 1 });
        if !self.site().is_unpredictable() {
            let (start, limit, step) = (
                self.loop_number(base, base)?,
                self.loop_number(base, base + 1)?,
                self.loop_number(base, base + 2)?,
            );
            if style == NumericLoop::Compared && [start, limit, step].map(Value::tag) == [Some(Tag::Float); 3]
            {
                let before = self.apply(ArithOp::Sub, [start, step])?;
                if self.rules.runtime.float_loop_starts_exactly {
                    let again = self.apply(ArithOp::Add, [before, step])?;
                    let is_exact =
                        self.number_condition(Comparison::Eq, [again, start], Default::default())?;
                    self.require(is_exact)?;
                }
                self.start_loop(base, [before, limit, step]);
                return self.go_to(end);
            }
            if let Some([start, limit, step]) = self.integer_loop(start, limit, step)? {
                if style == NumericLoop::Compared {
                    let state = [self.sub(start, step), limit, step].map(|n| self.typed(Tag::Int, n));
                    self.start_loop(base, state);
                    return self.go_to(end);
                }
                return self.start_counted_loop(base, [start, limit, step], [body, skipped]);
            }
        }
        if self.rules.runtime.float_loop_starts_exactly {
            // It may enter the body directly, which the graph of this kind of loop does not allow.
            return self.leave(None);
        }
        let runs = self.generally()?;
        if style == NumericLoop::Compared {
            self.go_to(end)
        } else {
            self.fork(runs, [body, skipped], |_| Ok(()))
        }
    }

    fn start_loop(&mut self, base: Register, state: [Value; 3]) {
        self.loop_registers(base)
            .into_iter()
            .zip(state)
            .for_each(|(register, value)| self.write(register, value));
    }

    /// The start, limit and step as integers, if it is such a loop.
    fn integer_loop(&mut self, start: Value, limit: Value, step: Value) -> Built<Option<[V; 3]>> {
        if [start.tag(), step.tag()] != [Some(Tag::Int); 2] {
            return Ok(None);
        }
        let (start, step) = (self.bits(start), self.bits(step));
        let limit = match limit.tag() {
            Some(Tag::Int) => self.bits(limit),
            Some(Tag::Float) if self.known(step).is_some_and(|step| step > 0) => {
                let (limit, lowest) = (self.payload(limit).1, self.float(i64::MIN as f64));
                let is_in_range = self.float_compare(FloatCC::LessThan, lowest, limit);
                self.require(is_in_range)?;
                let floor = self.unary(Unary::Floor, limit);
                self.unary(Unary::ToInt, floor)
            }
            _ => return Ok(None),
        };
        let is_stuck = self.equals_imm(step, 0);
        self.forbid(is_stuck)?;
        Ok(Some([start, limit, step]))
    }

    fn start_counted_loop(
        &mut self,
        base: Register,
        [start, limit, step]: [V; 3],
        targets: [usize; 2],
    ) -> Built {
        let (rises, descent) = (self.compare_imm(IntCC::SignedGreaterThan, step, 0), self.negate(step));
        let (low, high) = (self.select(rises, start, limit), self.select(rises, limit, start));
        let runs = self.compare(IntCC::SignedLessThanOrEqual, low, high);
        self.branch(runs, targets, |this| {
            let (distance, stride) = (this.sub(high, low), this.select(rises, step, descent));
            let state =
                [start, this.binary(Binary::Div, distance, stride), step].map(|n| this.typed(Tag::Int, n));
            this.start_loop(base, state);
            this.set_index(base, state[0]);
            Ok(())
        })
    }

    /// Guards that the loop at `base`, which is about to start, is soon over. False if that cannot be told.
    pub(super) fn require_few_turns(&mut self, base: Register) -> Built<bool> {
        const FEW: i64 = 1 << 21;
        let [index, bound, step] = self.loop_registers(base).map(|register| {
            let value = self.read(register);
            if value.tag() == Some(Tag::Int) {
                Some(self.bits(value))
            } else {
                self.as_whole(value).map(|whole| whole.0)
            }
        });
        let (Some(index), Some(bound), Some(step)) = (index, bound, step) else { return Ok(false) };
        let has_few = if self.rules.runtime.numeric_loop == NumericLoop::Compared {
            let mut conditions = vec![self.compare_imm(IntCC::NotEqual, step, 0)];
            for n in [index, bound, step] {
                let biased = self.add_imm(n, FEW);
                conditions.push(self.compare_imm(IntCC::UnsignedLessThan, biased, 2 * FEW));
            }
            self.all(&conditions)
        } else if self.read(self.loop_registers(base)[2]).tag() == Some(Tag::Int) {
            self.compare_imm(IntCC::UnsignedLessThan, bound, 2 * FEW)
        } else {
            return Ok(false);
        };
        if self.outcome(has_few) == Some(false) {
            return Ok(false);
        }
        // Moved out of an outer loop, its failure would be taken for another's.
        self.require_in_place(has_few, ExitKind::Long);
        Ok(true)
    }

    /// The step, if the code loads it as a constant just before the loop.
    fn literal_step(&self, base: Register, body: usize) -> Option<Val> {
        let function = &self.frame.function;
        let Instruction::Load { dst, value } = function.code[body.checked_sub(2)?] else { return None };
        function.proto.constant(value).filter(|_| dst == base + 2)
    }

    pub(super) fn for_loop(&mut self, base: Register, body: usize) -> Built {
        let step_register = self.loop_registers(base)[2];
        let mut step = self.read(step_register);
        let types = self.likely(step, (step_register - base).into());
        if let Some(literal) = self
            .literal_step(base, body)
            .filter(|literal| types.only() == Some(literal.tag()) && self.site().failed_guards == 0)
        {
            let (_, bits) = (self.expect(step, literal.tag())?, self.bits(step));
            let is_literal = self.equals_imm(bits, literal.bits() as i64);
            self.require(is_literal)?;
            step = literal.into();
        }
        let has_integers = self.rules.number.integers;
        let is_integer = if has_integers && types.only().is_none() {
            self.has_tag(step, Tag::Int)
        } else {
            self.truth(types.has(Tag::Int))
        };
        self.when(is_integer, &mut Vec::new(), |this| this.step_integers(base, step, body))?;
        self.step_floats(base, step, body)
    }

    /// The condition that the loop goes on at `next`, given a way to compare.
    fn is_within_limit(&mut self, [next, limit, step]: [Value; 3]) -> Built<V> {
        let types = [Types::default(); 2];
        let zero = if step.tag() == Some(Tag::Int) { Val::int(0) } else { Val::float(0.0) };
        let rises = self.number_condition(Comparison::Lt, [zero.into(), step], types)?;
        let (is_below, is_above) = (
            self.number_condition(Comparison::Le, [next, limit], types)?,
            self.number_condition(Comparison::Le, [limit, next], types)?,
        );
        let falls = self.not(rises);
        let (upwards, downwards) = (self.both(rises, is_below), self.both(falls, is_above));
        Ok(self.either(upwards, downwards))
    }

    fn step_integers(&mut self, base: Register, step: Value, body: usize) -> Built {
        let [index, bound_register, _] = self.loop_registers(base);
        let (index, bound) = (self.read(index), self.read(bound_register));
        let (index, bound, step) =
            (self.expect(index, Tag::Int)?, self.expect(bound, Tag::Int)?, self.expect(step, Tag::Int)?);
        let (next, targets) = (self.apply(ArithOp::Add, [index, step])?, [body, self.frame.number + 1]);
        let is_counted = self.rules.runtime.numeric_loop != NumericLoop::Compared;
        let left = self.bits(bound);
        let goes_on = if is_counted {
            self.compare_imm(IntCC::NotEqual, left, 0)
        } else {
            self.is_within_limit([next, bound, step])?
        };
        self.branch(goes_on, targets, |this| {
            if is_counted {
                let left = this.add_imm(left, -1);
                this.write(bound_register, Value::Typed(Tag::Int, left));
            }
            this.set_index(base, next);
            Ok(())
        })
    }

    fn step_floats(&mut self, base: Register, step: Value, body: usize) -> Built {
        let [index, limit, step_register] = self.loop_registers(base);
        let step = if step.constant().is_some() { step } else { self.loop_number(base, step_register)? };
        let (index, limit) = (self.loop_number(base, index)?, self.loop_number(base, limit)?);
        let (index, limit, step) = (
            self.expect(index, Tag::Float)?,
            self.expect(limit, Tag::Float)?,
            self.expect(step, Tag::Float)?,
        );
        let mut next = self.apply(ArithOp::Add, [index, step])?;
        let goes_on = self.is_within_limit([next, limit, step])?;
        // It lies between the last index and the limit.
        if let (Value::Whole(n, _), Some((_, from)), Some((_, to))) =
            (next, self.as_whole(index), self.as_whole(limit))
        {
            next = Value::Whole(n, from.max(to));
        }
        self.branch(goes_on, [body, self.frame.number + 1], |this| {
            this.set_index(base, next);
            Ok(())
        })
    }
}
