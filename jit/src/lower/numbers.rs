//! Arithmetic that is more than one instruction.

use super::Lowerer;
use super::emit::runtime;
use super::values::Parts;
use crate::graph::{Math, Node, Type};
use crate::machine::{Binary, Class, FloatRelation, Op, Relation, Unary, V};

impl Lowerer<'_, '_> {
    pub(super) fn floats(&mut self, node: Node) -> [V; 2] {
        [0, 1].map(|index| self.float(self.graph[node].args[index]))
    }

    pub(super) fn float_binary(&mut self, op: Binary, a: V, b: V) -> V {
        // The reciprocal of a power of two is exact, unless it is too small to be normal.
        if let (Binary::FloatDiv, Op::Float(bits)) = (op, self.out[b])
            && let reciprocal = f64::from_bits(bits).recip()
            && bits << (u64::BITS - f64::MANTISSA_DIGITS + 1) == 0
            && reciprocal.is_normal()
        {
            let reciprocal = self.emit(Op::Float(reciprocal.to_bits()));
            return self.binary(Binary::FloatMul, a, reciprocal);
        }
        self.binary(op, a, b)
    }

    /// `a // b` for the operands of `node`, of which the second is positive.
    pub(super) fn floor_divide(&mut self, node: Node) -> V {
        let [a, b] = self.words(node);
        if self.graph[self.graph[node].args[0]].range.low >= 0 {
            return self.divide_natural(a, b);
        }
        // For a negative `a` it is the complement of the quotient of the complement.
        let sign = self.with_constant(Binary::ShiftRightSigned, a, 63);
        let dividend = self.binary(Binary::Xor, a, sign);
        let quotient = self.divide_natural(dividend, b);
        self.binary(Binary::Xor, quotient, sign)
    }

    fn divide_natural(&mut self, a: V, b: V) -> V {
        let Some(divisor) = self.known(b).map(|divisor| divisor as u64) else {
            return self.binary(Binary::Div, a, b);
        };
        if divisor.is_power_of_two() {
            return self.with_constant(Binary::ShiftRight, a, divisor.ilog2());
        }
        // A dividend of 63 bits can be multiplied by a reciprocal of 64.
        let reciprocal = (1u128 << (64 + divisor.ilog2())) / u128::from(divisor) + 1;
        let scaled = self.with_constant(Binary::MulHigh, a, reciprocal as i64);
        self.with_constant(Binary::ShiftRight, scaled, divisor.ilog2())
    }

    pub(super) fn modulo(&mut self, node: Node) -> V {
        let [a, b] = self.words(node);
        let quotient = self.floor_divide(node);
        let multiple = self.binary(Binary::Mul, quotient, b);
        self.binary(Binary::Sub, a, multiple)
    }

    pub(super) fn floored_modulo(&mut self, node: Node) -> V {
        let [a, b] = self.floats(node);
        let quotient = self.float_binary(Binary::FloatDiv, a, b);
        let floor = self.unary(Unary::Floor, quotient);
        let multiple = self.binary(Binary::FloatMul, floor, b);
        self.binary(Binary::FloatSub, a, multiple)
    }

    pub(super) fn math(&mut self, function: Math, node: Node) -> V {
        if let Math::Function(intrinsic) = function {
            let argument = self.float(self.graph[node].args[0]);
            let function = intrinsic.float_function().expect("the translator has asked");
            return self.call(Class::Float, function as *const (), &[argument]);
        }
        let [a, b] = self.floats(node);
        self.call(
            Class::Float,
            if function == Math::Power { runtime!(power) } else { runtime!(modulo) },
            &[V::VM, a, b],
        )
    }

    pub(super) fn as_float(&mut self, number: Node) -> Parts {
        let is_float = self.has_type(number, Type::FLOAT);
        let (word, float) = (self.word(number), self.float(number));
        let converted = self.unary(Unary::ToFloat, word);
        Parts::float(self.select(is_float, float, converted))
    }

    pub(super) fn exact_integer(&mut self, node: Node, keeps_sign: bool) -> V {
        let float = self.float(self.graph[node].args[0]);
        let integer = self.unary(Unary::Truncate, float);
        let again = self.unary(Unary::ToFloat, integer);
        let is_exact = if keeps_sign {
            let [before, after] = [float, again].map(|float| self.unary(Unary::ToBits, float));
            self.compare(Relation::Equal, before, after)
        } else {
            self.emit(Op::FloatCompare(FloatRelation::Equal, float, again))
        };
        self.require(is_exact, node);
        integer
    }

    pub(super) fn turns_left(&mut self, node: Node, step: i32) -> V {
        let [counter, last] = self.words(node);
        let distance = if step > 0 {
            self.binary(Binary::Sub, last, counter)
        } else {
            self.binary(Binary::Sub, counter, last)
        };
        let stride = self.int(step.abs());
        if step.abs() == 1 { distance } else { self.divide_natural(distance, stride) }
    }
}
