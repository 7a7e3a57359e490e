//! `math`.

use frontends::Comparison;
use vm::Intrinsic;
use vm::tier::{Tag, Types, Val};

use super::{Results, one};
use crate::graph::{Binary, FloatRelation, Math, Node, Op, Relation, Type, Unary};
use crate::translate::{Built, Translator};

impl Translator<'_> {
    /// `floor`, `ceil` or `abs` of a number whose tag is known.
    pub(super) fn round_or_abs(&mut self, intrinsic: Intrinsic, value: Node) -> Built<Node> {
        let is_integer = self.tag_of(value) == Some(Tag::Int);
        if intrinsic == Intrinsic::MathAbs {
            let Some(n) = is_integer.then_some(value).or_else(|| self.reducer.as_whole(value)) else {
                return Ok(self.unary(Unary::FloatAbs, value));
            };
            let is_negative = self.compare_to(Relation::Less, n, 0);
            let negated = self.negate(n);
            let magnitude = self.select(is_negative, negated, n);
            return Ok(if is_integer { magnitude } else { self.unary(Unary::ToFloat, magnitude) });
        } else if is_integer {
            return Ok(value);
        }
        let rounded =
            self.unary(if intrinsic == Intrinsic::MathFloor { Unary::Floor } else { Unary::Ceil }, value);
        if self.rules.number.integers {
            self.attempt(Op::ToInteger { keeps_sign: false }, &[rounded], None)
        } else {
            Ok(rounded)
        }
    }

    pub(super) fn float_function(&mut self, intrinsic: Intrinsic, value: Node, types: Types) -> Built<Node> {
        let float = self.float_operand(value, types)?;
        if intrinsic == Intrinsic::MathLog {
            let zero = self.constant(Val::float(0.0));
            let is_in_domain = self.add(Op::FloatCompare(FloatRelation::LessOrEqual), &[zero, float]);
            self.require(is_in_domain)?;
        }
        let op = if intrinsic == Intrinsic::MathSqrt {
            Op::Unary(Unary::Sqrt)
        } else {
            Op::Math(Math::Function(intrinsic))
        };
        Ok(self.add(op, &[float]))
    }

    pub(super) fn extreme(&mut self, is_least: bool, args: &[Node], types: &[Types]) -> Results {
        let mut best = self.speculate(args[0], types[0])?;
        let mut best_types = types[0];
        for (&other, &other_types) in args.iter().zip(types).skip(1) {
            let other = self.speculate(other, other_types)?;
            let is_better = match is_least {
                true => self.number_condition(Comparison::Lt, [other, best], [other_types, best_types])?,
                false => self.number_condition(Comparison::Lt, [best, other], [best_types, other_types])?,
            };
            let are_floats = self.type_of(best) | self.type_of(other) == Type::FLOAT;
            best = match self.graph()[is_better].op {
                Op::FloatCompare(_) if are_floats => {
                    self.binary(if is_least { Binary::FloatMin } else { Binary::FloatMax }, other, best)
                }
                _ => self.select(is_better, other, best),
            };
            best_types = best_types | other_types;
        }
        one(best)
    }
}
