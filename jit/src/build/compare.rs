//! Comparisons and tests.

use frontends::{Comparison, Operand, Register};
use vm::tier::{Event, Str, Tag, Types};

use super::numbers::NUMBERS;
use super::value::Value;
use super::wide::are_wide;
use super::{Builder, Built, runtime};
use crate::ir::{FloatCC, IntCC, V};

pub fn int_condition(op: Comparison) -> IntCC {
    [IntCC::Equal, IntCC::SignedLessThan, IntCC::SignedLessThanOrEqual][op as usize]
}

impl Builder<'_> {
    /// A test of `src`, which is copied to `dst` if the jump is taken.
    pub(super) fn test(&mut self, src: Register, dst: Option<Register>, expect: bool) -> Built {
        let (value, types) = (self.read(src), self.site().types[0]);
        let mut jumps = self.is_truthy(value);
        if !expect {
            jumps = self.not(jumps);
        }
        self.branch(jumps, self.test_targets(true), |this| {
            if let Some(dst) = dst {
                // As in `a or b`. Knowing the type here keeps it known after the two have met.
                let likely =
                    if expect { types.without(Tag::Nil).without(Tag::False) } else { Types::default() };
                let value = if likely.is_within(&NUMBERS) && !this.site().is_unpredictable() {
                    this.speculate(value, likely)?
                } else {
                    value
                };
                this.write(dst, value);
            }
            Ok(())
        })
    }

    pub(super) fn comparison(&mut self, op: Comparison, operands: [Operand; 2], expect: bool) -> Built {
        let (values, targets) = (operands.map(|operand| self.operand(operand)), self.test_targets(expect));
        let types = [self.likely(values[0], 0), self.likely(values[1], 1)];
        let generally = |this: &mut Self| this.generally().map(|outcome| this.boolean(outcome));
        if are_wide(&types) && !self.site().is_unpredictable() {
            let holds = self.wide_condition(op, values, types)?;
            return self.branch(holds, targets, |_| Ok(()));
        }
        // C data may equal a value of any type.
        let asks_cdata =
            op == Comparison::Eq && self.rules.runtime.cdata && !self.rules_out_cdata(values, types)?;
        let outcome = if asks_cdata {
            if !self.site().is_unpredictable() {
                return match self.cdata_equality(values, types)? {
                    Some(is_equal) => self.branch(is_equal, targets, |_| Ok(())),
                    None => self.equality_by_runtime(values, targets),
                };
            }
            generally(self)?
        } else if let Some(is_equal) = self.identity(values).filter(|_| op == Comparison::Eq) {
            return self.branch(is_equal, targets, |_| Ok(()));
        } else if self.site().is_unpredictable() || !self.site().has_run {
            generally(self)?
        } else if types.iter().all(|types| types.is_within(&NUMBERS)) {
            return self.compare_numbers(op, values, types, targets);
        } else if self.site().access.handler {
            self.operate_by_handler(Event::of_comparison(op), values, generally)?
        } else if op == Comparison::Eq {
            return self.equality(values, types, targets);
        } else if types.iter().all(|types| types.only() == Some(Tag::Str)) {
            let args = [self.unwrap(values[0], Tag::Str)?, self.unwrap(values[1], Tag::Str)?];
            let order = self.call_runtime(runtime!(order_strings), &args);
            let holds = self.compare_imm(int_condition(op), order, 0);
            return self.branch(holds, targets, |_| Ok(()));
        } else {
            generally(self)?
        };
        let holds = self.is_truthy(outcome);
        self.fork(holds, targets, |_| Ok(()))
    }

    /// Guards that neither value is C data, unless one has been.
    fn rules_out_cdata(&mut self, values: [Value; 2], types: [Types; 2]) -> Built<bool> {
        if types.iter().any(|types| types.has(Tag::CData)) {
            return Ok(false);
        }
        for value in values {
            let is_cdata = self.has_tag(value, Tag::CData);
            self.forbid(is_cdata)?;
        }
        Ok(true)
    }

    /// The condition that two values are equal, if what is known of them makes that a plain test.
    fn identity(&mut self, [a, b]: [Value; 2]) -> Option<V> {
        let is_unique = |value: Value| match value.tag() {
            Some(Tag::Str) => {
                value.constant().and_then(|value| value.to::<Str>()).is_some_and(|text| text.is_short())
            }
            Some(tag) => !matches!(tag, Tag::Int | Tag::Float | Tag::Table | Tag::Userdata),
            None => false,
        };
        let (known, other) = if is_unique(b) { (b, a) } else { is_unique(a).then_some((a, b))? };
        if let Some(holds) = self.type_test(other, known) {
            return Some(holds);
        }
        let has_tag = self.has_tag(other, known.tag()?);
        if known.tag()? <= Tag::True || self.outcome(has_tag) == Some(false) {
            return Some(has_tag);
        }
        let (known, other) = (self.bits(known), self.bits(other));
        let has_payload = self.compare(IntCC::Equal, other, known);
        Some(self.both(has_payload, has_tag))
    }

    /// The condition for two values whose tags are known, or that are not both integers.
    pub(super) fn number_condition(
        &mut self,
        op: Comparison,
        [a, b]: [Value; 2],
        types: [Types; 2],
    ) -> Built<V> {
        let (a, b) = (self.refined(a), self.refined(b));
        if let Some(((a, _), (b, _))) = self.as_whole(a).zip(self.as_whole(b)) {
            return Ok(self.compare(int_condition(op), a, b));
        }
        if types.iter().all(|types| types.only() == Some(Tag::Int))
            || [a.tag(), b.tag()] == [Some(Tag::Int); 2]
        {
            let (a, b) = (self.unwrap(a, Tag::Int)?, self.unwrap(b, Tag::Int)?);
            return Ok(self.compare(int_condition(op), a, b));
        }
        let (a, b) = (self.speculate(a, types[0])?, self.speculate(b, types[1])?);
        self.require_exact_float(a)?;
        self.require_exact_float(b)?;
        let (a, b) = (self.float_operand(a, types[0])?, self.float_operand(b, types[1])?);
        Ok(self.float_compare(
            [FloatCC::Equal, FloatCC::LessThan, FloatCC::LessThanOrEqual][op as usize],
            a,
            b,
        ))
    }

    fn compare_numbers(
        &mut self,
        op: Comparison,
        values: [Value; 2],
        types: [Types; 2],
        targets: [usize; 2],
    ) -> Built {
        let conclude = |this: &mut Self| {
            let holds = this.number_condition(op, values, types)?;
            this.branch(holds, targets, |_| Ok(()))
        };
        if types.iter().all(|types| types.has(Tag::Int)) && types.iter().any(|types| types.has(Tag::Float)) {
            let are_integers = values.map(|value| self.has_tag(value, Tag::Int));
            let are_integers = self.all(&are_integers);
            self.when(are_integers, &mut Vec::new(), conclude)?;
        }
        conclude(self)
    }

    /// `==` on values that have had no metamethod.
    fn equality(&mut self, values: [Value; 2], types: [Types; 2], targets @ [_, no]: [usize; 2]) -> Built {
        let [a, b] = values.map(|value| self.real(value));
        let mixes_numbers = (0..2).any(|side| types[side].has(Tag::Int) && types[1 - side].has(Tag::Float));
        if mixes_numbers || types.iter().all(|types| types.has_long_string()) {
            return self.equality_by_runtime([a, b], targets);
        }
        let (a, b) = (self.speculate(a, types[0])?, self.speculate(b, types[1])?);
        let (a_tag, b_tag) = (self.tag_word(a), self.tag_word(b));
        let tags_differ = self.compare(IntCC::NotEqual, a_tag, b_tag);
        self.when(tags_differ, &mut Vec::new(), |this| {
            if this.rules.number.integers
                && [a, b].iter().all(|value| value.tag().is_none_or(|tag| NUMBERS.contains(&tag)))
            {
                let sum = this.add(a_tag, b_tag);
                let may_be_numbers = this.equals_imm(sum, Tag::Int as i64 + Tag::Float as i64);
                this.forbid(may_be_numbers)?;
            }
            this.go_to(no)
        })?;
        let witness = if b.tag().is_some() { b_tag } else { a_tag };
        for tag in types[0].tags().filter(|&tag| types[1].has(tag)) {
            let has_tag = self.equals_imm(witness, tag as i64);
            self.when(has_tag, &mut Vec::new(), |this| {
                let values = [a, b].map(|value| this.refined_by(value, witness));
                this.equality_within_type(values, types, targets)
            })?;
        }
        self.leave(None)
    }

    fn equality_within_type(
        &mut self,
        values: [Value; 2],
        types: [Types; 2],
        targets @ [yes, _]: [usize; 2],
    ) -> Built {
        let tag = values[0].tag().expect("the tags have been tested");
        let is_same = match tag {
            Tag::Nil | Tag::False | Tag::True => self.truth(true),
            Tag::Float => self.number_condition(Comparison::Eq, values, [Types::default(); 2])?,
            Tag::Userdata => return self.equality_by_runtime(values, targets),
            _ => {
                let [a, b] = values.map(|value| self.bits(value));
                self.compare(IntCC::Equal, a, b)
            }
        };
        if tag == Tag::Str {
            let likely_short = self.bits(values[usize::from(!types[1].has_long_string())]);
            self.require_short(likely_short)?;
        } else if tag == Tag::Table {
            self.when(is_same, &mut Vec::new(), |this| this.go_to(yes))?;
            values.into_iter().try_for_each(|table| self.require_lacks(table, &[Event::Eq]))?;
        }
        self.branch(is_same, targets, |_| Ok(()))
    }

    fn equality_by_runtime(&mut self, [a, b]: [Value; 2], targets: [usize; 2]) -> Built {
        let args = [self.bits(a), self.tag_word(a), self.bits(b), self.tag_word(b)];
        let outcome = self.call_runtime(runtime!(equals), &args);
        let is_plain = self.compare_imm(IntCC::UnsignedLessThanOrEqual, outcome, 1);
        self.require(is_plain)?;
        let is_equal = self.equals_imm(outcome, 1);
        self.branch(is_equal, targets, |_| Ok(()))
    }
}
