//! The numeric `for`.
//!
//! A loop with a constant step between small whole numbers gets a *counter*: an integer whose range is known, from which
//! the loop's registers follow. Those are hidden from the body, and the debug library discards the code if it changes one.

use frontends::{Comparison, Instruction, Register};
use semantics::number::ArithOp;
use semantics::rules::runtime::NumericLoop;
use vm::tier::{ExitKind, Tag, Types, Val};

use super::{Built, Translator};
use crate::graph::{Binary, FloatRelation, Node, Op, Range, Relation, Test, Type, Unary};

#[derive(Clone, Copy)]
pub struct Counter {
    base: Register,
    /// Its value before the loop, and then in each turn.
    value: Node,
    last: Node,
    step: i32,
}

impl Translator<'_> {
    /// The registers of the index, of the limit or count, and of the step.
    fn loop_registers(&self, base: Register) -> [Register; 3] {
        match self.rules.runtime.numeric_loop {
            NumericLoop::CountedInPlace => [base + 2, base, base + 1],
            _ => [base, base + 1, base + 2],
        }
    }

    /// Whether a loop on integers keeps how many turns are left, in place of its limit.
    fn counts_turns(&self) -> bool {
        self.rules.runtime.numeric_loop != NumericLoop::Compared
    }

    fn set_index(&mut self, base: Register, index: Node) {
        self.write(self.loop_registers(base)[0], index);
        if self.rules.runtime.numeric_loop != NumericLoop::CountedInPlace {
            self.write(base + 3, index);
        }
    }

    /// A number of the loop's state with its likely type, and as a whole float if it is likely to be one.
    fn loop_number(&mut self, base: Register, register: Register) -> Built<Node> {
        let value = self.read(register);
        let types = self.likely(value, (register - base).into());
        let value = self.speculate(value, types)?;
        let is_whole =
            self.tag_of(value) == Some(Tag::Float) && !types.has_fraction() && self.site().failed_guards == 0;
        if self.rules.number.integers || !is_whole || self.reducer.as_whole(value).is_some() {
            return Ok(value);
        }
        let whole = self.attempt(Op::ToInteger { keeps_sign: true }, &[value], None)?;
        let whole = self.check(Test::Range(Range::SIGNED_HALF), &[whole])?;
        Ok(self.unary(Unary::ToFloat, whole))
    }

    fn apply(&mut self, op: ArithOp, values: [Node; 2]) -> Built<Node> {
        let types = values.map(|value| self.likely_given(value, Types::default()));
        self.on_numbers(op, values, types)
    }

    pub(super) fn for_prepare(&mut self, base: Register, end: usize) -> Built {
        let targets = [self.frame.number + 1, end + 1];
        if !self.site().is_unpredictable() {
            let start = self.loop_number(base, base)?;
            let limit = self.loop_number(base, base + 1)?;
            let step = self.loop_number(base, base + 2)?;
            if !self.counts_turns()
                && [start, limit, step].map(|value| self.tag_of(value)) == [Some(Tag::Float); 3]
            {
                return self.start_compared_loop(base, [start, limit, step], end);
            } else if let Some(limit) = self.integer_limit([start, limit, step])? {
                return match self.counts_turns() {
                    true => self.start_counted_loop(base, [start, limit, step], targets),
                    false => self.start_compared_loop(base, [start, limit, step], end),
                };
            }
        }
        if self.rules.runtime.float_loop_starts_exactly {
            // The runtime may enter the body directly, and would not say so.
            return self.leave(None);
        }
        let runs = self.generally()?;
        if self.counts_turns() {
            self.fork(runs, targets, |_| Ok(()))
        } else {
            self.take_first_step(base, end)
        }
    }

    fn start_compared_loop(&mut self, base: Register, [start, limit, step]: [Node; 3], end: usize) -> Built {
        let before = self.apply(ArithOp::Sub, [start, step])?;
        if self.rules.runtime.float_loop_starts_exactly {
            let again = self.apply(ArithOp::Add, [before, step])?;
            let is_exact = self.number_condition(Comparison::Eq, [again, start], Default::default())?;
            self.require(is_exact)?;
        }
        self.start_loop(base, [before, limit, step]);
        self.take_first_step(base, end)
    }

    /// Such a loop starts with the step at its `end`. Doing that here leaves the body as the loop's header.
    fn take_first_step(&mut self, base: Register, end: usize) -> Built {
        let body = self.frame.number + 1;
        self.arrive_at(end);
        self.pay()?;
        self.recheck()?;
        self.step(base, body)
    }

    fn start_loop(&mut self, base: Register, state: [Node; 3]) {
        self.loop_registers(base)
            .into_iter()
            .zip(state)
            .for_each(|(register, value)| self.write(register, value));
    }

    /// The limit as an integer, if it is a loop on integers.
    fn integer_limit(&mut self, [start, limit, step]: [Node; 3]) -> Built<Option<Node>> {
        if [self.tag_of(start), self.tag_of(step)] != [Some(Tag::Int); 2] {
            return Ok(None);
        }
        let limit = match self.tag_of(limit) {
            Some(Tag::Int) => limit,
            Some(Tag::Float) if self.known_int(step).is_some_and(|step| step > 0) => {
                let [lowest, highest] = [i64::MIN, i64::MAX].map(|n| self.constant(Val::float(n as f64)));
                let is_in_range = self.add(Op::FloatCompare(FloatRelation::Less), &[lowest, limit]);
                self.require(is_in_range)?;
                let floor = self.unary(Unary::Floor, limit);
                let fits = self.add(Op::FloatCompare(FloatRelation::Less), &[floor, highest]);
                let whole = self.unary(Unary::Truncate, floor);
                let most = self.int(i64::MAX);
                self.select(fits, whole, most)
            }
            _ => return Ok(None),
        };
        let is_stuck = self.compare_to(Relation::Equal, step, 0);
        self.forbid(is_stuck).map(|()| Some(limit))
    }

    fn start_counted_loop(
        &mut self,
        base: Register,
        [start, limit, step]: [Node; 3],
        targets: [usize; 2],
    ) -> Built {
        let rises = self.compare_to(Relation::Greater, step, 0);
        let descent = self.negate(step);
        let stride = self.select(rises, step, descent);
        let stride = self.check(Test::Range(Range::POSITIVE), &[stride])?;
        let low = self.select(rises, start, limit);
        let high = self.select(rises, limit, start);
        let runs = self.compare(Relation::LessOrEqual, low, high);
        self.branch(runs, targets, |this| {
            let distance = this.binary(Binary::Sub, high, low);
            let turns = this.binary(Binary::Div, distance, stride);
            this.start_loop(base, [start, turns, step]);
            this.set_index(base, start);
            Ok(())
        })
    }

    /// The step, if it is a constant, or the code loads it as one just before the loop.
    fn constant_step(&mut self, base: Register, body: usize, latch: usize) -> Built<Option<Node>> {
        let register = self.loop_registers(base)[2];
        let step = self.read(register);
        if self.known(step).is_some() {
            return Ok(Some(step));
        }
        let site = self.site_at(latch);
        let types = self.likely_given(step, site.types[usize::from(register - base)]);
        let literal = match body.checked_sub(2).map(|number| self.frame.function.code[number]) {
            Some(Instruction::Load { dst, value }) if dst == base + 2 => {
                self.frame.function.proto.constant(value)
            }
            _ => None,
        };
        let Some(literal) =
            literal.filter(|literal| types.only() == Some(literal.tag()) && site.failed_guards == 0)
        else {
            return Ok(None);
        };
        let step = self.expect(step, Type::of(literal.tag()))?;
        let literal = self.constant(literal);
        let is_literal = self.number_condition(Comparison::Eq, [step, literal], Default::default())?;
        self.require(is_literal).map(|()| Some(literal))
    }

    /// The counter of the loop that is about to start here and that steps at `latch`, if it can have one.
    pub(super) fn start_counter(&mut self, latch: usize) -> Built<Option<Counter>> {
        let Instruction::ForLoop { base, .. } = self.frame.function.code[latch] else { return Ok(None) };
        if self.site().lessons.has(ExitKind::Counter) || !self.site_at(latch).has_run {
            return Ok(None);
        }
        self.state.checkpoint = Some(self.new_exit(ExitKind::Counter));
        let counter = self.check_counter(base, latch);
        self.state.checkpoint = None;
        counter
    }

    fn check_counter(&mut self, base: Register, latch: usize) -> Built<Option<Counter>> {
        let tag = self.vm.integer(0).tag();
        let step = self.constant_step(base, self.frame.number, latch)?.and_then(|step| self.known(step));
        let step =
            step.filter(|step| step.tag() == tag).and_then(|step| i16::try_from(step.as_index()?).ok());
        let [index_register, bound_register, _] = self.loop_registers(base);
        let [index, bound] = [index_register, bound_register].map(|register| self.read(register));
        let index_types =
            self.likely_given(index, self.site_at(latch).types[usize::from(index_register - base)]);
        let is_endless =
            self.known(bound).is_some_and(|bound| bound.as_index().is_none_or(|n| i32::try_from(n).is_err()));
        let Some(step) = step.filter(|&step| step != 0 && !index_types.has_fraction() && !is_endless) else {
            return Ok(None);
        };
        let mut first = self.expect(index, Type::of(tag))?;
        let mut last = self.expect(bound, Type::of(tag))?;
        if tag == Tag::Float {
            first = self.attempt(Op::ToInteger { keeps_sign: true }, &[first], None)?;
            let rounded = self.unary(if step > 0 { Unary::Floor } else { Unary::Ceil }, last);
            last = self.attempt(Op::ToInteger { keeps_sign: false }, &[rounded], None)?;
        } else if self.counts_turns() {
            let distance = self.with_constant(Binary::Mul, last, step.into());
            last = self.binary(Binary::Add, first, distance);
        }
        let value = self.check(Test::Range(Range::SIGNED_HALF), &[first])?;
        let last = self.check(Test::Range(Range::SIGNED_HALF), &[last])?;
        Ok(Some(Counter { base, value, last, step: step.into() }))
    }

    /// Whether what is in `slot` follows from `counter`.
    pub(super) fn is_counted(&self, counter: Counter, slot: usize) -> bool {
        let [index, bound, _] = self.loop_registers(counter.base).map(|register| self.frame.slot(register));
        slot == index || slot == bound && self.counts_turns()
    }

    /// Gives the loop that has just been opened the phi of `counter`.
    pub(super) fn run_counter(&mut self, counter: Counter) -> Counter {
        let phi = self.reducer.loop_phi(counter.value, Type::INTEGER, Range::FULL);
        let value = self.add(Op::Counter(counter.step), &[phi, counter.value, counter.last]);
        self.set_counted(counter, value);
        Counter { value, ..counter }
    }

    fn set_counted(&mut self, counter: Counter, value: Node) -> Node {
        let [index_register, bound_register, _] = self.loop_registers(counter.base);
        if self.counts_turns() {
            let left = self.add(Op::TurnsLeft(counter.step), &[value, counter.last]);
            self.set(self.frame.slot(bound_register), left);
        }
        let index = self.number(value);
        self.set(self.frame.slot(index_register), index);
        index
    }

    pub(super) fn next_count(&mut self, counter: Counter) -> Node {
        self.plus(counter.value, counter.step.into())
    }

    pub(super) fn for_loop(&mut self, base: Register, body: usize) -> Built {
        let Some(counter) = self.loop_at(body).and_then(|open| open.counter) else {
            return self.step(base, body);
        };
        let next = self.next_count(counter);
        let relation = if counter.step > 0 { Relation::LessOrEqual } else { Relation::GreaterOrEqual };
        let goes_on = self.compare(relation, next, counter.last);
        // Unlike a guard, a branch leaves the passes a loop with a plain end.
        self.fork(goes_on, [body, self.frame.number + 1], |this| {
            let index = this.set_counted(counter, next);
            this.set_index(base, index);
            Ok(())
        })
    }

    fn step(&mut self, base: Register, body: usize) -> Built {
        let step_register = self.loop_registers(base)[2];
        let constant = self.constant_step(base, body, self.frame.number)?;
        let step = constant.unwrap_or_else(|| self.read(step_register));
        let types = self.likely(step, (step_register - base).into());
        let is_integer = match self.rules.number.integers && types.only().is_none() {
            true => self.is(Type::INTEGER, step),
            false => self.truth(types.has(Tag::Int)),
        };
        self.divert(is_integer, |this| this.step_integers(base, step, body))?;
        self.step_floats(base, step, body)
    }

    /// The condition that the loop goes on at `next`.
    fn is_within_limit(&mut self, [next, limit, step]: [Node; 3]) -> Built<Node> {
        let types = [Types::default(); 2];
        let zero =
            self.constant(if self.tag_of(step) == Some(Tag::Int) { Val::int(0) } else { Val::float(0.0) });
        let rises = self.number_condition(Comparison::Lt, [zero, step], types)?;
        let is_below = self.number_condition(Comparison::Le, [next, limit], types)?;
        let is_above = self.number_condition(Comparison::Le, [limit, next], types)?;
        let falls = self.not(rises);
        let upwards = self.both(rises, is_below);
        let downwards = self.both(falls, is_above);
        Ok(self.either(upwards, downwards))
    }

    fn expect_register(&mut self, register: Register, tags: Type) -> Built<Node> {
        let value = self.read(register);
        self.expect(value, tags)
    }

    fn step_integers(&mut self, base: Register, step: Node, body: usize) -> Built {
        let [index_register, bound_register, _] = self.loop_registers(base);
        let index = self.expect_register(index_register, Type::INTEGER)?;
        let bound = self.expect_register(bound_register, Type::INTEGER)?;
        let step = self.expect(step, Type::INTEGER)?;
        let next = self.binary(Binary::Add, index, step);
        let goes_on = match self.counts_turns() {
            true => self.compare_to(Relation::NotEqual, bound, 0),
            false => self.is_within_limit([next, bound, step])?,
        };
        self.branch(goes_on, [body, self.frame.number + 1], |this| {
            if this.counts_turns() {
                let left = this.plus(bound, -1);
                this.write(bound_register, left);
            }
            this.set_index(base, next);
            Ok(())
        })
    }

    fn step_floats(&mut self, base: Register, step: Node, body: usize) -> Built {
        let [index_register, limit_register, step_register] = self.loop_registers(base);
        let step = if self.known(step).is_some() { step } else { self.loop_number(base, step_register)? };
        let step = self.expect(step, Type::FLOAT)?;
        let index = self.expect_register(index_register, Type::FLOAT)?;
        let limit = self.loop_number(base, limit_register)?;
        let limit = self.expect(limit, Type::FLOAT)?;
        let next = self.binary(Binary::FloatAdd, index, step);
        let goes_on = self.is_within_limit([next, limit, step])?;
        self.branch(goes_on, [body, self.frame.number + 1], |this| {
            this.set_index(base, next);
            Ok(())
        })
    }
}
