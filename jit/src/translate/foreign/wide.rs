//! The 64-bit integers of C data, in operators and in `bit`. A result is unsigned if an operand is.

use frontends::Comparison;
use semantics::number::ArithOp;
use vm::Intrinsic;
use vm::cdata::{Class, Nature};
use vm::tier::{Tag, Types};

use crate::graph::{Binary, Node, Op, Range, Test, Unary};
use crate::translate::compare::relation_of;
use crate::translate::intrinsics::combiner;
use crate::translate::{Built, Translator};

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

impl Translator<'_> {
    /// The bits of a value that is checked to be as its likely `types` say. A number must be whole.
    pub(in crate::translate) fn wide_operand(&mut self, value: Node, types: Types) -> Built<Node> {
        match integer_nature(types) {
            Some(nature) => self.payload_of_nature(value, nature as u8..=nature as u8),
            None => self.bit_operand(value, types),
        }
    }

    fn wide_operands(&mut self, values: [Node; 2], types: [Types; 2]) -> Built<[Node; 2]> {
        Ok([self.wide_operand(values[0], types[0])?, self.wide_operand(values[1], types[1])?])
    }

    fn wide_result(&mut self, bits: Node, operands: &[Types]) -> Node {
        self.add(Op::NewCData(if is_unsigned(operands) { Class::UINT64 } else { Class::INT64 }), &[bits])
    }

    /// Any operator but `^`.
    pub(in crate::translate) fn wide_arith(
        &mut self,
        op: ArithOp,
        values: [Node; 2],
        types: [Types; 2],
    ) -> Built<Node> {
        let [a, b] = self.wide_operands(values, types)?;
        let bits = match op {
            ArithOp::Add => self.binary(Binary::Add, a, b),
            ArithOp::Sub => self.binary(Binary::Sub, a, b),
            ArithOp::Mul => self.binary(Binary::Mul, a, b),
            ArithOp::Unm => self.negate(a),
            _ => {
                let quotient = self.truncated_quotient(a, b, is_unsigned(&types))?;
                let multiple = self.binary(Binary::Mul, quotient, b);
                if op == ArithOp::Div { quotient } else { self.binary(Binary::Sub, a, multiple) }
            }
        };
        Ok(self.wide_result(bits, &types))
    }

    /// `a / b` as in C, for a `b` that is checked to be from 1 to 2^63 - 1.
    pub(super) fn truncated_quotient(&mut self, a: Node, b: Node, is_unsigned: bool) -> Built<Node> {
        let divisor = self.check(Test::Range(Range::POSITIVE), &[b])?;
        let sign =
            if is_unsigned { self.int(0) } else { self.with_constant(Binary::ShiftRightSigned, a, 63) };
        let with_sign = |this: &mut Self, n: Node| {
            let flipped = this.binary(Binary::Xor, n, sign);
            this.binary(Binary::Sub, flipped, sign)
        };
        let magnitude = with_sign(self, a);
        let quotient = self.binary(Binary::Div, magnitude, divisor);
        Ok(with_sign(self, quotient))
    }

    pub(in crate::translate) fn wide_condition(
        &mut self,
        op: Comparison,
        values: [Node; 2],
        types: [Types; 2],
    ) -> Built<Node> {
        let [a, b] = self.wide_operands(values, types)?;
        let relation = relation_of(op);
        Ok(self.compare(if is_unsigned(&types) { relation.unsigned() } else { relation }, a, b))
    }

    /// A function of `bit`; none if it has no inline code for these arguments.
    pub(in crate::translate) fn wide_bits(
        &mut self,
        function: Intrinsic,
        args: &[Node],
        types: &[Types],
    ) -> Built<Option<Node>> {
        use Intrinsic::*;
        let mut bits = self.wide_operand(args[0], types[0])?;
        let mut deciding = types;
        match (function, args.len()) {
            (BitNormalise, 1) => {
                let low = self.unary(Unary::Extend32, bits);
                return Ok(Some(self.number(low)));
            }
            (BitNot, 1) => bits = self.with_constant(Binary::Xor, bits, -1),
            (BitSwap, 1) => bits = self.unary(Unary::SwapBytes, bits),
            (BitAnd | BitOr | BitXor, _) => {
                for (&value, &types) in args.iter().zip(types).skip(1) {
                    let other = self.wide_operand(value, types)?;
                    bits = self.binary(combiner(function), bits, other);
                }
            }
            (BitShiftLeft | BitShiftRight | BitShiftRightSigned | BitRotateLeft | BitRotateRight, 2)
                if integer_nature(types[0]).is_some() =>
            {
                let count = self.wide_operand(args[1], types[1])?;
                let count = if function == BitRotateRight { self.negate(count) } else { count };
                let op = match function {
                    BitShiftLeft => Binary::ShiftLeft,
                    BitShiftRight => Binary::ShiftRight,
                    BitShiftRightSigned => Binary::ShiftRightSigned,
                    _ => Binary::RotateLeft,
                };
                bits = self.binary(op, bits, count);
                deciding = &types[..1];
            }
            _ => return Ok(None),
        }
        Ok(Some(self.wide_result(bits, deciding)))
    }
}
