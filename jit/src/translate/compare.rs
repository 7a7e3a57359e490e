//! Comparisons and tests.

use frontends::{Comparison, Operand, Register};
use vm::tier::{Event, Tag, Types};

use super::foreign::are_wide;
use super::numbers::NUMBERS;
use super::{Built, Translator};
use crate::graph::{FloatRelation, Node, Op, Relation, Routine, Test, Type};

pub fn relation_of(op: Comparison) -> Relation {
    match op {
        Comparison::Eq => Relation::Equal,
        Comparison::Lt => Relation::Less,
        Comparison::Le => Relation::LessOrEqual,
    }
}

impl Translator<'_> {
    /// A test of `src`, which is copied to `dst` if the jump is taken.
    pub(super) fn test(&mut self, src: Register, dst: Option<Register>, expect: bool) -> Built {
        let value = self.read(src);
        let jumps = self.is(if expect { Type::TRUTHY } else { Type::FALSY }, value);
        self.branch(jumps, self.test_targets(true), |this| {
            let Some(dst) = dst else { return Ok(()) };
            // As in `a or b`. Knowing the type here keeps it known after the two have met.
            let likely = this.site().types[0].without(Tag::Nil).without(Tag::False);
            if expect && likely.is_within(&NUMBERS) && !this.site().is_unpredictable() {
                this.speculate(value, likely)?;
            }
            this.write(dst, value);
            Ok(())
        })
    }

    fn conclude(&mut self, holds: Node, targets: [usize; 2]) -> Built {
        self.branch(holds, targets, |_| Ok(()))
    }

    pub(super) fn comparison(&mut self, op: Comparison, operands: [Operand; 2], expect: bool) -> Built {
        let values = operands.map(|operand| self.operand(operand));
        let targets = self.test_targets(expect);
        let types = [self.likely(values[0], 0), self.likely(values[1], 1)];
        let generally = |this: &mut Self| this.generally().map(|outcome| this.add(Op::Boolean, &[outcome]));
        if are_wide(&types) && !self.site().is_unpredictable() {
            let holds = self.wide_condition(op, values, types)?;
            return self.conclude(holds, targets);
        }
        // C data may equal a value of any type.
        let asks_cdata =
            op == Comparison::Eq && self.rules.runtime.cdata && !self.rules_out_cdata(values, types)?;
        let outcome = if asks_cdata
            && !self.site().is_unpredictable()
            && self.has_equality_handler(values[0], types[0])?
        {
            self.operate_by_handler(Event::Eq, values, generally)?
        } else if asks_cdata {
            if !self.site().is_unpredictable() {
                return match self.cdata_equality(values, types)? {
                    Some(is_equal) => self.conclude(is_equal, targets),
                    None => self.equality_by_runtime(values, targets),
                };
            }
            generally(self)?
        } else if let Some(is_equal) = (op == Comparison::Eq).then(|| self.identity(values)).flatten() {
            return self.conclude(is_equal, targets);
        } else if self.site().is_unpredictable() || !self.site().has_run {
            generally(self)?
        } else if types.iter().all(|types| types.is_within(&NUMBERS)) {
            return self.compare_numbers(op, values, types, targets);
        } else if op != Comparison::Eq
            && let Some(holds) = self.pointer_order(op, values, types)?
        {
            return self.conclude(holds, targets);
        } else if self.site().access.handler {
            self.operate_by_handler(Event::of_comparison(op), values, generally)?
        } else if op == Comparison::Eq {
            return self.equality(values, types, targets);
        } else if types.iter().all(|types| types.only() == Some(Tag::Str)) {
            let texts = [self.expect(values[0], Type::STRING)?, self.expect(values[1], Type::STRING)?];
            let order = self.ask(Routine::OrderStrings, &texts)?;
            let holds = self.compare_to(relation_of(op), order, 0);
            return self.conclude(holds, targets);
        } else {
            generally(self)?
        };
        let holds = self.is(Type::TRUTHY, outcome);
        self.fork(holds, targets, |_| Ok(()))
    }

    /// Checks that neither value is C data, unless one has been.
    fn rules_out_cdata(&mut self, values: [Node; 2], types: [Types; 2]) -> Built<bool> {
        if types.iter().any(|types| types.has(Tag::CData)) {
            return Ok(false);
        }
        values.into_iter().try_for_each(|value| self.expect(value, Type::VALUE - Type::CDATA).map(drop))?;
        Ok(true)
    }

    /// The condition that two values are equal, if what is known of them makes that a plain test.
    fn identity(&mut self, [a, b]: [Node; 2]) -> Option<Node> {
        let may_equal_others =
            Type::NUMBER | Type::TABLE | Type::of(Tag::Userdata) | (Type::STRING - Type::SHORT_STRING);
        let is_unique =
            |value: Node| self.tag_of(value).is_some() && !self.type_of(value).overlaps(may_equal_others);
        let ranked = if self.known(a).is_some() { [(a, b), (b, a)] } else { [(b, a), (a, b)] };
        let (unique, other) = ranked.into_iter().find(|&(value, _)| is_unique(value))?;
        if let Some(constant) = self.known(unique) {
            return Some(self.is_same(other, constant));
        }
        let has_tag = self.add(Op::SameTag, &[unique, other]);
        if self.outcome(has_tag) == Some(false) || !self.type_of(unique).has_payload() {
            return Some(has_tag);
        }
        let has_payload = self.add(Op::SamePayload, &[unique, other]);
        Some(self.both(has_payload, has_tag))
    }

    /// The condition for two values whose tags are known, or that are not both integers.
    pub(super) fn number_condition(
        &mut self,
        op: Comparison,
        [a, b]: [Node; 2],
        types: [Types; 2],
    ) -> Built<Node> {
        let a = self.speculate(a, types[0])?;
        let b = self.speculate(b, types[1])?;
        if [self.tag_of(a), self.tag_of(b)] == [Some(Tag::Int); 2] {
            return Ok(self.compare(relation_of(op), a, b));
        }
        let floats = [self.exact_float_operand(a, types[0])?, self.exact_float_operand(b, types[1])?];
        let relation = match op {
            Comparison::Eq => FloatRelation::Equal,
            Comparison::Lt => FloatRelation::Less,
            Comparison::Le => FloatRelation::LessOrEqual,
        };
        Ok(self.add(Op::FloatCompare(relation), &floats))
    }

    fn compare_numbers(
        &mut self,
        op: Comparison,
        values: [Node; 2],
        types: [Types; 2],
        targets: [usize; 2],
    ) -> Built {
        let conclude = |this: &mut Self| {
            let holds = this.number_condition(op, values, types)?;
            this.conclude(holds, targets)
        };
        if types.iter().all(|types| types.has(Tag::Int)) && types.iter().any(|types| types.has(Tag::Float)) {
            let are_integers = self.are_integers(values);
            self.divert(are_integers, conclude)?;
        }
        conclude(self)
    }

    /// `==` on values that have had no metamethod.
    fn equality(&mut self, [a, b]: [Node; 2], types: [Types; 2], targets @ [_, no]: [usize; 2]) -> Built {
        let mixes_numbers = (0..2).any(|side| types[side].has(Tag::Int) && types[1 - side].has(Tag::Float));
        if mixes_numbers || types.iter().all(|types| types.has_long_string()) {
            return self.equality_by_runtime([a, b], targets);
        }
        let values = [self.speculate(a, types[0])?, self.speculate(b, types[1])?];
        for tag in types[0].tags().filter(|&tag| types[1].has(tag)) {
            let [first, second] = values.map(|value| self.is(Type::of(tag), value));
            let have_tag = self.both(first, second);
            self.divert(have_tag, |this| this.equality_within_type(tag, values, types, targets))?;
        }
        let have_same_tag = self.add(Op::SameTag, &values);
        self.forbid(have_same_tag)?;
        if self.rules.number.integers {
            let [first, second] = values.map(|value| self.is(Type::NUMBER, value));
            let are_numbers = self.both(first, second);
            self.forbid(are_numbers)?;
        }
        self.go_to(no)
    }

    fn equality_within_type(
        &mut self,
        tag: Tag,
        values: [Node; 2],
        types: [Types; 2],
        targets @ [yes, _]: [usize; 2],
    ) -> Built {
        let is_same = match tag {
            Tag::Nil | Tag::False | Tag::True => self.truth(true),
            Tag::Int | Tag::Float => self.number_condition(Comparison::Eq, values, Default::default())?,
            Tag::Userdata => return self.equality_by_runtime(values, targets),
            _ => self.add(Op::SamePayload, &values),
        };
        if tag == Tag::Str && !values.iter().any(|&text| self.type_of(text) == Type::SHORT_STRING) {
            self.check(Test::Short, &[values[usize::from(!types[1].has_long_string())]])?;
        } else if tag == Tag::Table {
            self.divert(is_same, |this| this.go_to(yes))?;
            values.into_iter().try_for_each(|table| self.require_lacks(table, &[Event::Eq]))?;
        }
        self.conclude(is_same, targets)
    }

    fn equality_by_runtime(&mut self, values: [Node; 2], targets: [usize; 2]) -> Built {
        let outcome = self.ask(Routine::Equals, &values)?;
        let is_equal = self.compare_to(Relation::Equal, outcome, 1);
        self.conclude(is_equal, targets)
    }
}
