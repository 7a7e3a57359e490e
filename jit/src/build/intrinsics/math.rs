//! `math`, `bit32` and `bit`.

use frontends::Comparison;
use vm::Intrinsic;
use vm::tier::{Tag, Types};

use crate::build::value::Value;
use crate::build::{Builder, Built};
use crate::ir::{Binary, IntCC, Unary, V};

impl Builder<'_> {
    /// A function of one number whose tag is known.
    pub(super) fn math_function(&mut self, intrinsic: Intrinsic, value: Value) -> Built<Value> {
        let whole = if value.tag() == Some(Tag::Int) {
            Some(self.bits(value))
        } else {
            self.as_whole(value).map(|whole| whole.0)
        };
        let op = match (intrinsic, whole) {
            (Intrinsic::MathFloor | Intrinsic::MathCeil, Some(_))
                if value.tag() == Some(Tag::Int) || !self.rules.number.integers =>
            {
                return Ok(value);
            }
            (Intrinsic::MathAbs, Some(n)) => {
                let (is_negative, negated) = (self.compare_imm(IntCC::SignedLessThan, n, 0), self.negate(n));
                let result = self.select(is_negative, negated, n);
                return Ok(self.as_whole(value).map_or(Value::Typed(Tag::Int, result), |(_, magnitude)| {
                    Value::Whole(result, magnitude)
                }));
            }
            (Intrinsic::MathAbs, _) => Unary::FloatAbs,
            (Intrinsic::MathFloor, _) => Unary::Floor,
            (Intrinsic::MathCeil, _) => Unary::Ceil,
            _ => Unary::Sqrt,
        };
        let float = self.float_operand(value, Types::default())?;
        let result = self.unary(op, float);
        if matches!(op, Unary::Floor | Unary::Ceil) && self.rules.number.integers {
            return Ok(Value::Typed(Tag::Int, self.rounded_to_int(result)?));
        }
        Ok(Value::Typed(Tag::Float, result))
    }

    pub(super) fn extreme(&mut self, is_least: bool, args: &[Value], types: &[Types]) -> Built<Value> {
        let (mut best, mut best_types) = (self.speculate(args[0], types[0])?, types[0]);
        for (&other, &types) in args.iter().zip(types).skip(1) {
            let other = self.speculate(other, types)?;
            let (pair, pair_types) = if is_least {
                ([other, best], [types, best_types])
            } else {
                ([best, other], [best_types, types])
            };
            let is_better = self.number_condition(Comparison::Lt, pair, pair_types)?;
            (best, best_types) = (self.select_value(is_better, other, best), best_types | types);
        }
        Ok(best)
    }

    pub(super) fn combine_bits(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Value],
        types: &[Types],
    ) -> Built<Value> {
        let mut bits = self.bit_operand(args[0], types[0])?;
        for (&value, &types) in args.iter().zip(types).skip(1) {
            let other = self.bit_operand(value, types)?;
            bits = match intrinsic {
                Intrinsic::BitAnd => self.and(bits, other),
                Intrinsic::BitOr => self.or(bits, other),
                _ => self.xor(bits, other),
            };
        }
        let flipped = self.int(if intrinsic == Intrinsic::BitNot { -1 } else { 0 });
        let bits = self.xor(bits, flipped);
        Ok(self.bit_result(bits))
    }

    pub(super) fn shift_bits(
        &mut self,
        intrinsic: Intrinsic,
        args: [Value; 2],
        types: &[Types],
    ) -> Built<Value> {
        let (bits, count) = (self.bit_operand(args[0], types[0])?, self.bit_operand(args[1], types[1])?);
        let is_in_range = self.compare_imm(IntCC::UnsignedLessThan, count, 32);
        self.require(is_in_range)?;
        let result = match intrinsic {
            Intrinsic::BitShiftLeft => self.shift_left_by(bits, count),
            Intrinsic::BitShiftRightSigned => {
                let signed = self.unary(Unary::Extend32, bits);
                self.binary(Binary::ShiftRightSigned, signed, count)
            }
            Intrinsic::BitShiftRight => {
                let low = self.and_imm(bits, u32::MAX.into());
                self.shift_right_by(low, count)
            }
            _ => {
                // With the bits twice over, a shift rotates them.
                let (low, high, width) =
                    (self.and_imm(bits, u32::MAX.into()), self.shift_left(bits, 32), self.int(32));
                let count =
                    if intrinsic == Intrinsic::BitRotateLeft { self.sub(width, count) } else { count };
                let twice = self.or(low, high);
                self.shift_right_by(twice, count)
            }
        };
        Ok(self.bit_result(result))
    }

    fn bit_result(&mut self, bits: V) -> Value {
        let low = match self.rules.number.signed_bit_results {
            true => self.unary(Unary::Extend32, bits),
            false => self.and_imm(bits, u32::MAX.into()),
        };
        self.small_integer(low)
    }
}
