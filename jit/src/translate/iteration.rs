//! The generic `for`. `ipairs` and `next` are done in place; any other iterator is a call.

use frontends::{Count, Instruction, Register};
use semantics::rules::runtime::GenericLoop;
use vm::Intrinsic;
use vm::tier::{Event, Tag};

use super::calls::Target;
use super::{Built, Translator};
use crate::graph::{FloatRelation, Node, Op, Range, Relation, Routine, Test, Type, Unary};

/// A generic loop, as its `IterCall` sees it.
#[derive(Clone, Copy)]
struct Iteration {
    base: Register,
    results: u16,
    body: usize,
    end: usize,
}

impl Translator<'_> {
    pub(super) fn iter_prepare(&mut self, base: Register, call: usize) -> Built {
        let closing = self.read(base + 3);
        if self.site().is_unpredictable() || self.likely(closing, 0).only() != Some(Tag::Nil) {
            self.generally()?;
            return self.go_to(call);
        }
        let nil = self.expect(closing, Type::NIL)?;
        if self.rules.runtime.generic_loop == GenericLoop::ClosingInPlace {
            let control = self.read(base + 2);
            self.write(base + 2, nil);
            self.write(base + 3, control);
        }
        self.go_to(call)
    }

    pub(super) fn iter_loop(&mut self, base: Register, body: usize) -> Built {
        let layout = self.rules.runtime.generic_loop;
        let first = self.read(base + layout.variables());
        let goes_on = self.is(Type::VALUE - Type::NIL, first);
        self.fork(goes_on, [body, self.frame.number + 1], |this| {
            this.write(base + layout.control(), first);
            Ok(())
        })
    }

    pub(super) fn iter_call(&mut self, base: Register, results: u16) -> Built {
        let layout = self.rules.runtime.generic_loop;
        let iteration = match self.frame.function.code[self.frame.number + 1] {
            Instruction::IterLoop { body, .. } => {
                Some(Iteration { base, results, body: body as usize, end: self.frame.number + 2 })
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
    fn iterate(&mut self, iteration: Iteration, key: Node, value: Node) -> Built {
        let layout = self.rules.runtime.generic_loop;
        self.write(iteration.base + layout.control(), key);
        let values = [key, value].into_iter().chain(std::iter::repeat(self.nil()));
        for (value, offset) in values.zip(0..iteration.results as Register) {
            self.write(iteration.base + layout.variables() + offset, value);
        }
        self.go_to(iteration.body)
    }

    fn iterated_table(&mut self, iteration: Iteration) -> Built<Node> {
        let argument = self.read(iteration.base + 1);
        self.expect(argument, Type::TABLE)
    }

    /// Ends the path, unless the control value has been of a kind that needs the call.
    fn step_ipairs(&mut self, iteration: Iteration) -> Built {
        let control = self.read(iteration.base + self.rules.runtime.generic_loop.control());
        let Some(last) = self.key_operand(control, self.likely(control, 1))? else { return Ok(()) };
        let table = self.iterated_table(iteration)?;
        let key = self.plus(last, 1);
        let is_irregular = self.site().access.irregular;
        let finish = |this: &mut Self| {
            this.require_lacks(table, &[Event::Index])?;
            this.go_to(iteration.end)
        };
        let turn = |this: &mut Self, key: Node, mut value: Node| {
            if is_irregular {
                let is_nil = this.is(Type::NIL, value);
                this.divert(is_nil, finish)?;
            } else {
                value = this.present(value, this.site().types[2])?;
            }
            let key = this.number(key);
            this.iterate(iteration, key, value)
        };
        let is_inside = self.is_in_bounds(table, key);
        self.divert(is_inside, |this| {
            let place = this.element_place(table, key)?;
            let value = this.element(table, key)?;
            let key = this.add(Op::KeyOf, &[place]);
            turn(this, key, value)
        })?;
        if is_irregular {
            let key = self.check(Test::Range(Range::new(0, i32::MAX.into())), &[key])?;
            let value = self.ask(Routine::Get, &[table, key])?;
            return turn(self, key, value);
        }
        let length = self.require_sequence(table)?;
        let is_at_end = self.compare(Relation::Equal, last, length);
        self.require(is_at_end)?;
        self.note_miss(table, key);
        finish(self)
    }

    /// The integer key that `control` stands for, which is 0 for nil, and -1 if it is no key of an array.
    fn array_position(&mut self, control: Node) -> Built<Node> {
        let [start, none] = [0, -1].map(|n| self.int(n));
        let is_number = self.is(Type::of(self.vm.integer(0).tag()), control);
        let of_number = |this: &mut Self| {
            let mut is_key = this.truth(true);
            let mut position = control;
            if !this.rules.number.integers {
                position = this.unary(Unary::Truncate, control);
                let again = this.unary(Unary::ToFloat, position);
                is_key = this.add(Op::FloatCompare(FloatRelation::Equal), &[again, control]);
            }
            let is_positive = this.compare_to(Relation::Greater, position, 0);
            let is_key = this.both(is_key, is_positive);
            Ok(this.select(is_key, position, none))
        };
        self.choose(is_number, of_number, |this| {
            let is_start = this.is(Type::NIL, control);
            Ok(this.select(is_start, start, none))
        })
    }

    fn step_next(&mut self, iteration: Iteration) -> Built {
        let control = self.read(iteration.base + self.rules.runtime.generic_loop.control());
        let table = self.iterated_table(iteration)?;
        if self.site().access.element {
            let last = self.array_position(control)?;
            let key = self.plus(last, 1);
            let is_inside = self.is_in_bounds(table, key);
            // An element beyond the reference's array part may have any place in the order.
            let is_in_order = self.add(Op::IsInOrder, &[table, last]);
            let has_more = self.both(is_inside, is_in_order);
            let try_element = |this: &mut Self| {
                let place = this.element_place(table, key)?;
                let value = this.element(table, key)?;
                let key = this.add(Op::KeyOf, &[place]);
                let key = this.number(key);
                let is_present = this.is(Type::VALUE - Type::NIL, value);
                this.divert(is_present, |this| this.iterate(iteration, key, value))
            };
            self.either_way(has_more, try_element, |_| Ok(()))?;
        }
        // The results go above the frame, as the first variable may be the control value, which an exit needs.
        let hint = self.frame.slot(iteration.base + 1);
        let results = self.frame.end();
        self.reach(results + 2);
        self.flush(hint);
        let args = [self.slot_address(hint), self.slot_address(results), control];
        let has_found = self.ask(Routine::Next, &args)?;
        let is_over = self.compare_to(Relation::Equal, has_found, 0);
        self.divert(is_over, |this| this.go_to(iteration.end))?;
        let [key, value] = [results, results + 1].map(|slot| self.add(Op::Scratch(slot as u16), &[]));
        self.iterate(iteration, key, value)
    }
}
