//! The arithmetic and bitwise operators.

use frontends::{Operand, Register};
use semantics::number::{self, ArithOp};
use vm::tier::{Event, Tag, Types, Val};

use super::numbers::{EXACT, NUMBERS};
use super::value::Value;
use super::wide::are_wide;
use super::{Builder, Built, runtime};
use crate::ir::{Binary, FloatCC, IntCC, Unary, V};

impl Builder<'_> {
    /// A unary operator has its operand twice.
    pub(super) fn arith(
        &mut self,
        op: ArithOp,
        dst: Register,
        operands: [Operand; 2],
        adds_negation: bool,
    ) -> Built<Value> {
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
        let adds_zero = adds_negation && values[1].constant().is_some_and(|zero| zero.bits() == 0);
        self.on_numbers(if adds_zero { ArithOp::Add } else { op }, values, types)
    }

    pub(super) fn on_numbers(&mut self, op: ArithOp, [a, b]: [Value; 2], types: [Types; 2]) -> Built<Value> {
        use ArithOp::*;
        let constant = |value: Value| value.constant()?.as_number();
        if let Some(Ok(result)) =
            constant(a).zip(constant(b)).map(|(a, b)| number::arith(op, a, b, &self.rules.number))
        {
            return Ok(Val::from(result).into());
        }
        if matches!(op, BAnd | BOr | BXor | Shl | Shr | BNot) {
            let (a, b) = (self.bit_operand(a, types[0])?, self.bit_operand(b, types[1])?);
            return self.on_integers(op, a, b);
        }
        let on_floats = |this: &mut Self| {
            if let Some(result) = this.on_wholes(op, a, b) {
                return Ok(result);
            }
            let (a, b) = (this.float_operand(a, types[0])?, this.float_operand(b, types[1])?);
            let result = this.on_floats(op, a, b);
            Ok(this.typed(Tag::Float, result))
        };
        if matches!(op, Div | Pow) || !types.iter().all(|types| types.has(Tag::Int)) {
            // Neither may be the integer that would make it an operation on integers.
            return on_floats(self);
        }
        let (a, b) = (self.speculate(a, types[0])?, self.speculate(b, types[1])?);
        let are_integers = [self.has_tag(a, Tag::Int), self.has_tag(b, Tag::Int)];
        let are_integers = self.all(&are_integers);
        let on_integers = |this: &mut Self| {
            let (a, b) = (this.bits(a), this.bits(b));
            this.on_integers(op, a, b)
        };
        self.choose(are_integers, on_integers, on_floats)
    }

    /// A number that is guarded to be an integer, or a whole float below 2^51.
    pub(super) fn bit_operand(&mut self, value: Value, types: Types) -> Built<V> {
        if let Some((n, ..51)) = self.as_whole(value) {
            return Ok(n);
        }
        let as_integer = self.switch_on_tag(value, types, |this, value| {
            let (_, float) = this.payload(value);
            if value.tag() == Some(Tag::Int) {
                return Ok(value);
            }
            let whole = this.rounded_to_int(float)?;
            let again = this.unary(Unary::ToFloat, whole);
            let is_exact = this.float_compare(FloatCC::Equal, again, float);
            this.require(is_exact)?;
            Ok(Value::Typed(Tag::Int, whole))
        })?;
        Ok(self.bits(as_integer))
    }

    fn on_integers(&mut self, op: ArithOp, a: V, b: V) -> Built<Value> {
        let result = match op {
            ArithOp::Add => self.add(a, b),
            ArithOp::Sub => self.sub(a, b),
            ArithOp::Mul => self.mul(a, b),
            ArithOp::BAnd => self.and(a, b),
            ArithOp::BOr => self.or(a, b),
            ArithOp::BXor => self.xor(a, b),
            ArithOp::BNot => self.xor_imm(a, -1),
            ArithOp::Unm => self.negate(a),
            ArithOp::Shl => self.shift(a, b, [Binary::ShiftLeft, Binary::ShiftRight]),
            ArithOp::Shr => self.shift(a, b, [Binary::ShiftRight, Binary::ShiftLeft]),
            _ => {
                let is_positive = self.compare_imm(IntCC::SignedGreaterThan, b, 0);
                self.require(is_positive)?;
                if op == ArithOp::Mod { self.modulo(a, b) } else { self.floor_divide(a, b) }
            }
        };
        Ok(self.typed(Tag::Int, result))
    }

    /// Shifts one way for a positive `count`, and the other for a negative one.
    fn shift(&mut self, a: V, count: V, [forwards, backwards]: [Binary; 2]) -> V {
        let (mut result, negated) = (self.int(0), self.negate(count));
        for (direction, count) in [(backwards, negated), (forwards, count)] {
            let (is_in_range, shifted) =
                (self.compare_imm(IntCC::UnsignedLessThan, count, 64), self.binary(direction, a, count));
            result = self.select(is_in_range, shifted, result);
        }
        result
    }

    /// `a // b`, for a positive `b`.
    fn floor_divide(&mut self, a: V, b: V) -> V {
        let divisor = self.known(b).map(|divisor| divisor as u64);
        if let Some(power) = divisor.filter(|divisor| divisor.is_power_of_two()) {
            return self.shift_right_signed(a, power.ilog2().into());
        }
        // For a negative `a` it is the complement of the quotient of the complement.
        let sign = self.shift_right_signed(a, 63);
        let dividend = self.xor(a, sign);
        let quotient = match divisor {
            None => self.binary(Binary::Div, dividend, b),
            // A dividend of 63 bits can be multiplied by a reciprocal of 64.
            Some(divisor) => {
                let reciprocal =
                    self.address(((1u128 << (64 + divisor.ilog2())) / u128::from(divisor) + 1) as u64);
                let scaled = self.binary(Binary::MulHigh, dividend, reciprocal);
                self.shift_right(scaled, divisor.ilog2().into())
            }
        };
        self.xor(quotient, sign)
    }

    /// `a % b`, for a positive `b`.
    fn modulo(&mut self, a: V, b: V) -> V {
        if let Some(power) = self.known(b).filter(|divisor| divisor.count_ones() == 1) {
            return self.and_imm(a, power - 1);
        }
        let quotient = self.floor_divide(a, b);
        let multiple = self.mul(quotient, b);
        self.sub(a, multiple)
    }

    /// The result on two whole floats, if it is sure to be exact and not to be minus zero.
    fn on_wholes(&mut self, op: ArithOp, a: Value, b: Value) -> Option<Value> {
        let ((a, a_magnitude), (b, b_magnitude)) = (self.as_whole(a)?, self.as_whole(b)?);
        let is_positive = |n: V| self.known(n).is_some_and(|n| n > 0);
        let magnitude = match op {
            ArithOp::Add | ArithOp::Sub => a_magnitude.max(b_magnitude) + 1,
            ArithOp::Mul if is_positive(a) || is_positive(b) => a_magnitude + b_magnitude,
            ArithOp::Mod if is_positive(b) && a_magnitude < EXACT - 1 && self.rules.number.floored_modulo => {
                b_magnitude
            }
            _ => return None,
        };
        let result = (magnitude <= EXACT).then(|| match op {
            ArithOp::Add => self.add(a, b),
            ArithOp::Sub => self.sub(a, b),
            ArithOp::Mul => self.mul(a, b),
            _ => self.modulo(a, b),
        })?;
        Some(self.whole(result, magnitude))
    }

    fn on_floats(&mut self, op: ArithOp, a: V, b: V) -> V {
        let floored_quotient = |this: &mut Self| {
            let quotient = this.binary(Binary::FloatDiv, a, b);
            this.unary(Unary::Floor, quotient)
        };
        match op {
            ArithOp::Add => self.binary(Binary::FloatAdd, a, b),
            ArithOp::Sub => self.binary(Binary::FloatSub, a, b),
            ArithOp::Mul => self.binary(Binary::FloatMul, a, b),
            ArithOp::Div => self.binary(Binary::FloatDiv, a, b),
            ArithOp::Unm => self.unary(Unary::FloatNegate, a),
            ArithOp::IDiv => floored_quotient(self),
            ArithOp::Mod if self.rules.number.floored_modulo => {
                let quotient = floored_quotient(self);
                let multiple = self.binary(Binary::FloatMul, quotient, b);
                self.binary(Binary::FloatSub, a, multiple)
            }
            ArithOp::Pow if self.rules.number.square_by_multiplying && self.known_float(b) == Some(2.0) => {
                self.binary(Binary::FloatMul, a, a)
            }
            _ => {
                let args = [self.int(op as i64), self.unary(Unary::ToBits, a), self.unary(Unary::ToBits, b)];
                let bits = self.call_runtime(runtime!(float_arith), &args);
                self.unary(Unary::FromBits, bits)
            }
        }
    }
}
