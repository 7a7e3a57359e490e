//! Single tests, and the jumps and choices that depend on them.

use super::encoder::{self, Condition, Double, Test};
use super::values::scratches;
use super::{Register, SCRATCH, SECOND_SCRATCH, ZERO};
use crate::backend::Emitter;
use crate::backend::layout::Label;
use crate::backend::moves::Location;
use crate::machine::{Class, FloatRelation, Op, Relation, V};

pub fn condition_of(relation: Relation) -> Condition {
    match relation {
        Relation::Equal => Condition::EQ,
        Relation::Greater => Condition::GT,
        Relation::GreaterOrEqual => Condition::GE,
        Relation::Above => Condition::HI,
        Relation::AboveOrEqual => Condition::HS,
        _ => condition_of(relation.negated()).negated(),
    }
}

/// A NaN sets the flags as for above, so the tests for unsigned integers are those that it fails.
pub fn condition_of_floats(relation: FloatRelation) -> Condition {
    condition_of(match relation {
        FloatRelation::Equal => Relation::Equal,
        FloatRelation::Less => Relation::Below,
        FloatRelation::LessOrEqual => Relation::BelowOrEqual,
    })
}

impl Emitter<'_> {
    /// Locks the operands of `test` where they are. Those in slots will go through the scratch registers.
    pub(in crate::backend) fn prepare_test(&mut self, test: V) {
        let graph = self.graph;
        graph.visit_operands(graph[test], &mut |operand| _ = self.anywhere(operand));
    }

    fn prepared(&mut self, value: V, spare: Register) -> Register {
        let source = self.location_of(value);
        self.asm.fetch(source, spare)
    }

    /// Ends the fragment with `test`, which is prepared.
    pub(in crate::backend) fn branch_on_test(&mut self, test: V, yes: Label, no: Label) {
        let test = match self.graph[test] {
            Op::Compare(relation, a, b) => {
                let first = self.prepared(a, SCRATCH);
                let second = self.location_of(b);
                self.asm.test(relation, first, second)
            }
            Op::AnyBits(a, bits) if bits > 0 && bits.count_ones() == 1 => {
                Test::Bit(self.prepared(a, SCRATCH), bits.ilog2() as u8, true)
            }
            _ => Test::Flags(self.set_flags(test)),
        };
        self.asm.branch(test, yes, no);
    }

    /// Does one test, and returns what the flags show if it holds.
    fn set_flags(&mut self, test: V) -> Condition {
        match self.graph[test] {
            Op::Compare(relation, a, b) => {
                let first = self.prepared(a, SCRATCH);
                let second = self.location_of(b);
                self.asm.compare(first, second);
                condition_of(relation)
            }
            Op::AnyBits(a, bits) => {
                let word = self.prepared(a, SCRATCH);
                let instruction = Double::ANDS.with_mask(ZERO, word, bits as u64).unwrap_or_else(|| {
                    self.asm.set_word(SECOND_SCRATCH, bits as u64);
                    Double::ANDS.of(ZERO, word, SECOND_SCRATCH)
                });
                self.asm.put(instruction);
                Condition::EQ.negated()
            }
            Op::FloatCompare(relation, a, b) => {
                let spares = scratches(Class::Float);
                let first = self.prepared(a, spares[0]);
                let second = (self.graph[b] != Op::Float(0)).then(|| self.prepared(b, spares[1]));
                self.asm.put(encoder::compare_floats(first, second));
                condition_of_floats(relation)
            }
            other => unreachable!("{other:?} is no single test"),
        }
    }

    pub(in crate::backend) fn can_select_by_flags(&self, class: Class, _test: V) -> bool {
        class != Class::Vector
    }

    /// `test` is prepared. The first choice is for when it is as `expected`.
    pub(in crate::backend) fn select_by_flags(
        &mut self,
        value: V,
        test: V,
        expected: bool,
        choices: [Location; 2],
    ) {
        let class = self.class_of(value);
        let holds = self.set_flags(test);
        let condition = if expected { holds } else { holds.negated() };
        let [if_so, if_not] =
            [0, 1].map(|index| self.asm.fetch_or_zero(choices[index], scratches(class)[index]));
        let result = self.define(value, self.locked);
        self.asm.put(match class {
            Class::Word => condition.select(result, if_so, if_not),
            _ => condition.select_float(result, if_so, if_not),
        });
    }
}
