//! `bit32`, and `bit` on numbers.

use vm::Intrinsic;
use vm::tier::Types;

use super::{Results, one};
use crate::graph::{Binary, Node, Range, Test, Unary};
use crate::translate::{Built, Translator};

/// The operation of `band`, `bor` or `bxor`.
pub fn combiner(function: Intrinsic) -> Binary {
    match function {
        Intrinsic::BitAnd => Binary::And,
        Intrinsic::BitOr => Binary::Or,
        _ => Binary::Xor,
    }
}

impl Translator<'_> {
    pub(super) fn narrow_bits(&mut self, function: Intrinsic, args: &[Node], types: &[Types]) -> Results {
        use Intrinsic::*;
        let operands = args.iter().zip(types).map(|(&value, &types)| self.bit_operand(value, types));
        let bits = match (function, &operands.collect::<Built<Vec<_>>>()?[..]) {
            (BitAnd | BitOr | BitXor, &[first, ref rest @ ..]) => {
                rest.iter().fold(first, |bits, &other| self.binary(combiner(function), bits, other))
            }
            (BitNormalise, &[bits]) => bits,
            (BitNot, &[bits]) => self.with_constant(Binary::Xor, bits, -1),
            (BitSwap, &[bits]) => {
                let swapped = self.unary(Unary::SwapBytes, bits);
                self.with_constant(Binary::ShiftRightSigned, swapped, 32)
            }
            (BitNormalise | BitNot | BitSwap, _) => return Ok(None),
            (_, &[bits, count]) => self.shift_bits(function, bits, count)?,
            _ => return Ok(None),
        };
        let low = match self.rules.number.signed_bit_results {
            true => self.unary(Unary::Extend32, bits),
            false => self.low_half(bits),
        };
        one(self.number(low))
    }

    fn low_half(&mut self, bits: Node) -> Node {
        self.with_constant(Binary::And, bits, u32::MAX.into())
    }

    fn shift_bits(&mut self, function: Intrinsic, bits: Node, count: Node) -> Built<Node> {
        let count = self.check(Test::Range(Range::new(0, 31)), &[count])?;
        let (op, bits, count) = match function {
            Intrinsic::BitShiftLeft => (Binary::ShiftLeft, bits, count),
            Intrinsic::BitShiftRightSigned => {
                (Binary::ShiftRightSigned, self.unary(Unary::Extend32, bits), count)
            }
            Intrinsic::BitShiftRight => (Binary::ShiftRight, self.low_half(bits), count),
            Intrinsic::BitRotateLeft => (Binary::RotateLeftHalf, bits, count),
            _ => (Binary::RotateLeftHalf, bits, self.negate(count)),
        };
        Ok(self.binary(op, bits, count))
    }
}
