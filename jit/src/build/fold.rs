//! Arithmetic on machine values, done at once where the operands are known.

use super::Builder;
use super::memory::Memory;
use crate::ir::{Binary, FloatCC, IntCC, Op, Unary, V};

macro_rules! shorthands {
    ($($name:ident $with_constant:ident = $binary:ident;)*) => {$(
        pub(super) fn $name(&mut self, a: V, b: V) -> V {
            self.binary(Binary::$binary, a, b)
        }

        pub(super) fn $with_constant(&mut self, a: V, n: i64) -> V {
            let b = self.int(n);
            self.$name(a, b)
        }
    )*};
}

impl Builder<'_> {
    shorthands! {
        add add_imm = Add;
        mul mul_imm = Mul;
        and and_imm = And;
        xor xor_imm = Xor;
        shift_left_by shift_left = ShiftLeft;
        shift_right_by shift_right = ShiftRight;
        shift_right_signed_by shift_right_signed = ShiftRightSigned;
    }

    pub(super) fn sub(&mut self, a: V, b: V) -> V {
        self.binary(Binary::Sub, a, b)
    }

    pub(super) fn or(&mut self, a: V, b: V) -> V {
        self.binary(Binary::Or, a, b)
    }

    pub(super) fn negate(&mut self, a: V) -> V {
        let zero = self.int(0);
        self.sub(zero, a)
    }

    pub(super) fn int(&mut self, n: i64) -> V {
        self.floating(Op::Int(n))
    }

    pub(super) fn address(&mut self, address: u64) -> V {
        self.int(address as i64)
    }

    pub(super) fn float(&mut self, n: f64) -> V {
        self.floating(Op::Float(n.to_bits()))
    }

    pub(super) fn known_float(&self, value: V) -> Option<f64> {
        if let Op::Float(bits) = self.graph[value] { Some(f64::from_bits(bits)) } else { None }
    }

    fn pure(&mut self, op: Op) -> V {
        self.reusable(op, Memory::NONE)
    }

    pub(super) fn binary(&mut self, op: Binary, a: V, b: V) -> V {
        use Binary::*;
        match (op, self.known(a), self.known(b)) {
            (Add, Some(a), Some(b)) => self.int(a.wrapping_add(b)),
            (Mul, Some(a), Some(b)) => self.int(a.wrapping_mul(b)),
            (And, Some(a), Some(b)) => self.int(a & b),
            (Or, Some(a), Some(b)) => self.int(a | b),
            (Xor, Some(a), Some(b)) => self.int(a ^ b),
            (ShiftLeft, Some(a), Some(b)) => self.int(a.wrapping_shl(b as u32)),
            (ShiftRight, Some(a), Some(b)) => self.int((a as u64).wrapping_shr(b as u32) as i64),
            (ShiftRightSigned, Some(a), Some(b)) => self.int(a.wrapping_shr(b as u32)),
            (Add | Mul | And | Or | Xor, Some(_), None) => self.binary(op, b, a),
            (Sub, _, Some(n)) => self.add_imm(a, n.wrapping_neg()),
            (Add | Or | Xor | ShiftLeft | ShiftRight | ShiftRightSigned, _, Some(0))
            | (Mul | Div, _, Some(1)) => a,
            (Mul, _, Some(n)) if n > 0 && n.count_ones() == 1 => {
                self.shift_left(a, n.trailing_zeros().into())
            }
            (Div, _, Some(n)) if n > 0 && n.count_ones() == 1 => {
                self.shift_right(a, n.trailing_zeros().into())
            }
            (_, _, Some(n)) => match self.graph[a] {
                Op::Binary(Add, inner, offset)
                    if op == Add
                        && let Some(m) = self.known(offset) =>
                {
                    self.add_imm(inner, n.wrapping_add(m))
                }
                _ => {
                    let b = self.int(n);
                    self.pure(Op::Binary(op, a, b))
                }
            },
            // Halving and the like are exact, and multiplying is much faster than dividing.
            (FloatDiv, ..)
                if let Some(n) =
                    self.known_float(b).filter(|n| n.to_bits() << 12 == 0 && n.recip().is_normal()) =>
            {
                let reciprocal = self.float(n.recip());
                self.pure(Op::Binary(FloatMul, a, reciprocal))
            }
            _ => self.pure(Op::Binary(op, a, b)),
        }
    }

    pub(super) fn unary(&mut self, op: Unary, a: V) -> V {
        match (op, self.graph[a]) {
            (Unary::ToFloat, Op::Int(n)) => self.float(n as f64),
            (Unary::FromBits, Op::Int(bits)) => self.floating(Op::Float(bits as u64)),
            (Unary::ToBits, Op::Float(bits)) => self.address(bits),
            (Unary::FromBits, Op::Unary(Unary::ToBits, inner))
            | (Unary::ToBits, Op::Unary(Unary::FromBits, inner)) => inner,
            _ => self.pure(Op::Unary(op, a)),
        }
    }

    pub(super) fn truth(&mut self, holds: bool) -> V {
        self.int(holds.into())
    }

    pub(super) fn compare(&mut self, condition: IntCC, a: V, b: V) -> V {
        let (a, b) = match (self.known(a), self.known(b)) {
            (Some(a), Some(b)) => (a, b),
            _ if a == b => (0, 0),
            (Some(_), None) => {
                return self.compare(cranelift_codegen::ir::condcodes::CondCode::swap_args(condition), b, a);
            }
            // Arithmetic uses the constant, so a check of its operand must be as free to move as its result.
            (None, Some(n)) => {
                let b = self.int(n);
                return self.pure(Op::Compare(condition, a, b));
            }
            (None, None) => return self.pure(Op::Compare(condition, a, b)),
        };
        self.truth(match condition {
            IntCC::Equal => a == b,
            IntCC::NotEqual => a != b,
            IntCC::SignedLessThan => a < b,
            IntCC::SignedLessThanOrEqual => a <= b,
            IntCC::SignedGreaterThan => a > b,
            IntCC::SignedGreaterThanOrEqual => a >= b,
            IntCC::UnsignedLessThan => (a as u64) < b as u64,
            IntCC::UnsignedLessThanOrEqual => a as u64 <= b as u64,
            IntCC::UnsignedGreaterThan => a as u64 > b as u64,
            IntCC::UnsignedGreaterThanOrEqual => a as u64 >= b as u64,
        })
    }

    pub(super) fn compare_imm(&mut self, condition: IntCC, a: V, n: i64) -> V {
        let b = self.int(n);
        self.compare(condition, a, b)
    }

    pub(super) fn equals_imm(&mut self, a: V, n: i64) -> V {
        self.compare_imm(IntCC::Equal, a, n)
    }

    pub(super) fn float_compare(&mut self, condition: FloatCC, a: V, b: V) -> V {
        match (condition, self.known_float(a), self.known_float(b)) {
            (FloatCC::LessThan, Some(a), Some(b)) => self.truth(a < b),
            (FloatCC::LessThanOrEqual, Some(a), Some(b)) => self.truth(a <= b),
            (FloatCC::Equal, Some(a), Some(b)) => self.truth(a == b),
            _ => self.pure(Op::FloatCompare(condition, a, b)),
        }
    }

    /// Two conditions joined by `And` or `Or`.
    fn join(&mut self, joint: Binary, a: V, b: V) -> V {
        let decisive = joint == Binary::Or;
        match (self.outcome(a), self.outcome(b)) {
            (Some(known), _) | (_, Some(known)) if known == decisive => self.truth(decisive),
            (Some(_), _) => b,
            (_, Some(_)) => a,
            _ => self.pure(Op::Binary(joint, a, b)),
        }
    }

    pub(super) fn both(&mut self, a: V, b: V) -> V {
        self.join(Binary::And, a, b)
    }

    pub(super) fn all(&mut self, conditions: &[V]) -> V {
        let yes = self.truth(true);
        conditions.iter().fold(yes, |so_far, &next| self.both(so_far, next))
    }

    pub(super) fn not(&mut self, condition: V) -> V {
        match (self.outcome(condition), self.graph[condition]) {
            (Some(outcome), _) => self.truth(!outcome),
            (_, Op::Not(inner)) => inner,
            _ => self.pure(Op::Not(condition)),
        }
    }

    pub(super) fn either(&mut self, a: V, b: V) -> V {
        self.join(Binary::Or, a, b)
    }

    pub(super) fn select(&mut self, condition: V, yes: V, no: V) -> V {
        match self.outcome(condition) {
            Some(false) => no,
            None if yes != no => self.pure(Op::Select(condition, yes, no)),
            _ => yes,
        }
    }
}
