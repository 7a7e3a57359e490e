//! The arithmetic and bitwise operators.

use frontends::{Operand, Register};
use semantics::number::{self, ArithOp};
use vm::tier::{Event, Tag, Types, Val};

use super::foreign::are_wide;
use super::numbers::NUMBERS;
use super::{Built, Translator};
use crate::graph::{Binary, Math, Node, Op, Range, Relation, Test, Type, Unary};

impl Translator<'_> {
    /// A unary operator has its operand twice.
    pub(super) fn arith(
        &mut self,
        op: ArithOp,
        dst: Register,
        operands: [Operand; 2],
        adds_negation: bool,
    ) -> Built<Node> {
        let values = operands.map(|operand| self.operand(operand));
        let types = [self.likely(values[0], 0), self.likely(values[1], 1)];
        if self.site().is_unpredictable() {
            return self.compute_generally(dst);
        }
        if are_wide(&types) && op != ArithOp::Pow {
            return self.wide_arith(op, values, types);
        } else if let Some(pointer) = self.move_pointer(op, values, types)? {
            return Ok(pointer);
        } else if !types.iter().all(|types| types.is_within(&NUMBERS)) {
            return self.operate_by_handler(Event::of(op), values, |this| this.compute_generally(dst));
        }

        let adds_zero = adds_negation && self.known(values[1]).is_some_and(|zero| zero.bits() == 0);
        self.on_numbers(if adds_zero { ArithOp::Add } else { op }, values, types)
    }

    pub(super) fn on_numbers(&mut self, op: ArithOp, [a, b]: [Node; 2], types: [Types; 2]) -> Built<Node> {
        use ArithOp::*;
        let constants = self.known(a).and_then(Val::as_number).zip(self.known(b).and_then(Val::as_number));
        if let Some(Ok(result)) = constants.map(|(a, b)| number::arith(op, a, b, &self.rules.number)) {
            return Ok(self.constant(result));
        }
        if matches!(op, BAnd | BOr | BXor | Shl | Shr | BNot) {
            let a = self.bit_operand(a, types[0])?;
            let b = self.bit_operand(b, types[1])?;
            return self.on_integers(op, a, b);
        }
        let on_floats = |this: &mut Self| {
            let a = this.float_operand(a, types[0])?;
            let b = this.float_operand(b, types[1])?;
            Ok(this.on_floats(op, a, b))
        };
        if matches!(op, Div | Pow) || !types.iter().all(|types| types.has(Tag::Int)) {
            // Neither may be the integer that would make it an operation on integers.
            return on_floats(self);
        }
        let a = self.speculate(a, types[0])?;
        let b = self.speculate(b, types[1])?;
        let are_integers = self.are_integers([a, b]);
        self.choose(are_integers, |this| this.on_integers(op, a, b), on_floats)
    }

    pub(super) fn are_integers(&mut self, values: [Node; 2]) -> Node {
        let [first, second] = values.map(|value| self.is(Type::INTEGER, value));
        self.both(first, second)
    }

    fn on_integers(&mut self, op: ArithOp, a: Node, b: Node) -> Built<Node> {
        Ok(match op {
            ArithOp::Add => self.binary(Binary::Add, a, b),
            ArithOp::Sub => self.binary(Binary::Sub, a, b),
            ArithOp::Mul => self.binary(Binary::Mul, a, b),
            ArithOp::BAnd => self.binary(Binary::And, a, b),
            ArithOp::BOr => self.binary(Binary::Or, a, b),
            ArithOp::BXor => self.binary(Binary::Xor, a, b),
            ArithOp::BNot => self.with_constant(Binary::Xor, a, -1),
            ArithOp::Unm => self.negate(a),
            ArithOp::Shl => self.shift(a, b, [Binary::ShiftLeft, Binary::ShiftRight]),
            ArithOp::Shr => self.shift(a, b, [Binary::ShiftRight, Binary::ShiftLeft]),
            _ => {
                let divisor = self.check(Test::Range(Range::POSITIVE), &[b])?;
                self.add(if op == ArithOp::Mod { Op::Modulo } else { Op::FloorDivide }, &[a, divisor])
            }
        })
    }

    /// Shifts one way for a positive `count`, and the other for a negative one.
    fn shift(&mut self, a: Node, count: Node, [forwards, backwards]: [Binary; 2]) -> Node {
        let mut result = self.int(0);
        let negated = self.negate(count);
        for (direction, count) in [(backwards, negated), (forwards, count)] {
            let is_in_range = self.compare_to(Relation::Below, count, 64);
            let shifted = self.binary(direction, a, count);
            result = self.select(is_in_range, shifted, result);
        }
        result
    }

    fn on_floats(&mut self, op: ArithOp, a: Node, b: Node) -> Node {
        let is_square = self.rules.number.square_by_multiplying && self.graph().float_of(b) == Some(2.0);
        match op {
            ArithOp::Add => self.binary(Binary::FloatAdd, a, b),
            ArithOp::Sub => self.binary(Binary::FloatSub, a, b),
            ArithOp::Mul => self.binary(Binary::FloatMul, a, b),
            ArithOp::Div => self.binary(Binary::FloatDiv, a, b),
            ArithOp::Unm => self.unary(Unary::FloatNegate, a),
            ArithOp::IDiv => {
                let quotient = self.binary(Binary::FloatDiv, a, b);
                self.unary(Unary::Floor, quotient)
            }
            ArithOp::Mod if self.rules.number.floored_modulo => self.add(Op::FlooredModulo, &[a, b]),
            ArithOp::Mod => self.add(Op::Math(Math::Modulo), &[a, b]),
            _ if is_square => self.binary(Binary::FloatMul, a, a),
            _ => self.add(Op::Math(Math::Power), &[a, b]),
        }
    }
}
