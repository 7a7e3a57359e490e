//! Numbers in the forms that operations want them.

use vm::tier::{Tag, Types, Val};

use super::{Built, Translator};
use crate::graph::{FloatRelation, Node, Op, Range, Test, Type, Unary};

pub const NUMBERS: [Tag; 2] = [Tag::Int, Tag::Float];

impl Translator<'_> {
    /// The integer that `value` is checked to be, if its likely `types` are integers or whole floats.
    pub(super) fn key_operand(&mut self, value: Node, types: Types) -> Built<Option<Node>> {
        Ok(match types.only() {
            Some(Tag::Int) => Some(self.expect(value, Type::INTEGER)?),
            Some(Tag::Float) if !types.has_fraction() => {
                let float = self.expect(value, Type::FLOAT)?;
                Some(self.attempt(Op::ToInteger { keeps_sign: false }, &[float], None)?)
            }
            _ => None,
        })
    }

    /// A number that is checked to be an integer, or a whole float below 2^51.
    pub(super) fn bit_operand(&mut self, value: Node, types: Types) -> Built<Node> {
        const ALIKE: Range = Range::new(1 - (1 << 51), (1 << 51) - 1);
        self.switch_on_tag(value, types, |this, value| {
            if this.tag_of(value) == Some(Tag::Int) {
                return Ok(value);
            }
            let float = this.expect(value, Type::FLOAT)?;
            let whole = this.attempt(Op::ToInteger { keeps_sign: false }, &[float], None)?;
            this.check(Test::Range(ALIKE), &[whole])
        })
    }

    /// `value`, checked to be a number of its likely `types`, as a float.
    pub(super) fn float_operand(&mut self, value: Node, types: Types) -> Built<Node> {
        let value = self.speculate(value, types)?;
        let number =
            self.expect(value, if self.rules.number.integers { Type::NUMBER } else { Type::FLOAT })?;
        Ok(self.add(Op::AsFloat, &[number]))
    }

    /// As `float_operand`, for a number that is checked to be no integer that a float would round.
    pub(super) fn exact_float_operand(&mut self, value: Node, types: Types) -> Built<Node> {
        let value = self.speculate(value, types)?;
        if self.tag_of(value) == Some(Tag::Int) {
            self.check(Test::Range(Range::EXACT), &[value])?;
        }
        let float = self.float_operand(value, types)?;
        if self.tag_of(value).is_none() {
            let is_float = self.is(Type::FLOAT, value);
            let magnitude = self.unary(Unary::FloatAbs, float);
            let limit = self.constant(Val::float(Range::EXACT.high as f64));
            let is_small = self.add(Op::FloatCompare(FloatRelation::Less), &[magnitude, limit]);
            let is_exact = self.either(is_float, is_small);
            self.require(is_exact)?;
        }
        Ok(float)
    }
}
