//! The 64-bit integers of C data, in operators and in `bit`. A result is unsigned if an operand is.

use frontends::Comparison;
use semantics::number::ArithOp;
use vm::Intrinsic;
use vm::cdata::{Class, Nature};
use vm::tier::{Tag, Types};

use super::value::Value;
use super::{Builder, Built};
use crate::ir::{Binary, IntCC, Unary, V};

/// The nature of C data that is likely to be one kind of integer.
pub fn integer_nature(types: Types) -> Option<Nature> {
    [Nature::Signed, Nature::Unsigned].into_iter().find(|&nature| types == Types::of_cdata(nature))
}

/// Whether each is likely to be such an integer or a number, and not all the latter.
pub fn are_wide(types: &[Types]) -> bool {
    let is_wide = |&types: &Types| integer_nature(types).is_some();
    types.iter().any(is_wide) && types.iter().all(|types| is_wide(types) || types.only() == Some(Tag::Float))
}

fn is_unsigned(types: &[Types]) -> bool {
    types.iter().any(|&types| integer_nature(types) == Some(Nature::Unsigned))
}

impl Builder<'_> {
    /// The bits of a value that is guarded to be as its likely `types` say. A number must be whole.
    pub(super) fn wide_operand(&mut self, value: Value, types: Types) -> Built<V> {
        match integer_nature(types) {
            Some(nature) => self.payload_of_nature(value, nature as u8..=nature as u8),
            None => self.bit_operand(value, types),
        }
    }

    fn wide_operands(&mut self, values: [Value; 2], types: [Types; 2]) -> Built<(V, V)> {
        Ok((self.wide_operand(values[0], types[0])?, self.wide_operand(values[1], types[1])?))
    }

    fn wide_result(&mut self, bits: V, operands: &[Types]) -> Value {
        self.new_cdata(if is_unsigned(operands) { Class::UINT64 } else { Class::INT64 }, bits)
    }

    /// Any operator but `^`.
    pub(super) fn wide_arith(&mut self, op: ArithOp, values: [Value; 2], types: [Types; 2]) -> Built<Value> {
        let (a, b) = self.wide_operands(values, types)?;
        let bits = match op {
            ArithOp::Add => self.add(a, b),
            ArithOp::Sub => self.sub(a, b),
            ArithOp::Mul => self.mul(a, b),
            ArithOp::Unm => self.negate(a),
            _ => {
                let quotient = self.truncated_quotient(a, b, is_unsigned(&types))?;
                let multiple = self.mul(quotient, b);
                if op == ArithOp::Div { quotient } else { self.sub(a, multiple) }
            }
        };
        Ok(self.wide_result(bits, &types))
    }

    /// `a / b` as in C, for a `b` that is guarded to be above zero.
    fn truncated_quotient(&mut self, a: V, b: V, is_unsigned: bool) -> Built<V> {
        let is_positive =
            self.compare_imm(if is_unsigned { IntCC::NotEqual } else { IntCC::SignedGreaterThan }, b, 0);
        self.require(is_positive)?;
        let sign = if is_unsigned { self.int(0) } else { self.shift_right_signed(a, 63) };
        let with_sign = |this: &mut Self, n: V| {
            let flipped = this.xor(n, sign);
            this.sub(flipped, sign)
        };
        let magnitude = with_sign(self, a);
        let quotient = self.binary(Binary::Div, magnitude, b);
        Ok(with_sign(self, quotient))
    }

    pub(super) fn wide_condition(
        &mut self,
        op: Comparison,
        values: [Value; 2],
        types: [Types; 2],
    ) -> Built<V> {
        let (a, b) = self.wide_operands(values, types)?;
        let condition = super::compare::int_condition(op);
        Ok(self.compare(if is_unsigned(&types) { condition.unsigned() } else { condition }, a, b))
    }

    /// A function of `bit`; none if it has no inline code for these arguments.
    pub(super) fn wide_bits(
        &mut self,
        function: Intrinsic,
        args: &[Value],
        types: &[Types],
    ) -> Built<Option<Value>> {
        use Intrinsic::*;
        let first = self.wide_operand(args[0], types[0])?;
        let (bits, deciding) = match (function, args.len()) {
            (BitNormalise, 1) => {
                let low = self.unary(Unary::Extend32, first);
                return Ok(Some(self.small_integer(low)));
            }
            (BitNot, 1) => (self.xor_imm(first, -1), types),
            (BitAnd | BitOr | BitXor, _) => {
                let op = if function == BitAnd {
                    Binary::And
                } else if function == BitOr {
                    Binary::Or
                } else {
                    Binary::Xor
                };
                let join = |bits, (&value, &types)| {
                    self.wide_operand(value, types).map(|other| self.binary(op, bits, other))
                };
                (args.iter().zip(types).skip(1).try_fold(first, join)?, types)
            }
            (_, 2) if integer_nature(types[0]).is_some() => {
                let count = self.wide_operand(args[1], types[1])?;
                let Some(bits) = self.wide_shift(function, first, count) else { return Ok(None) };
                (bits, &types[..1])
            }
            _ => return Ok(None),
        };
        Ok(Some(self.wide_result(bits, deciding)))
    }

    fn wide_shift(&mut self, function: Intrinsic, bits: V, count: V) -> Option<V> {
        let mut rotate = |forwards, backwards| {
            let rest = self.negate(count);
            let (kept, wrapped) = (self.binary(forwards, bits, count), self.binary(backwards, bits, rest));
            self.or(kept, wrapped)
        };
        Some(match function {
            Intrinsic::BitRotateLeft => rotate(Binary::ShiftLeft, Binary::ShiftRight),
            Intrinsic::BitRotateRight => rotate(Binary::ShiftRight, Binary::ShiftLeft),
            Intrinsic::BitShiftLeft => self.binary(Binary::ShiftLeft, bits, count),
            Intrinsic::BitShiftRight => self.binary(Binary::ShiftRight, bits, count),
            Intrinsic::BitShiftRightSigned => self.binary(Binary::ShiftRightSigned, bits, count),
            _ => return None,
        })
    }
}
