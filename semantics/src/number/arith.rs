//! The arithmetic and bitwise operators.

use super::{ArithOp, Number};
use crate::rules::number::NumberRules;

/// Why an operator has no result for two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithError {
    /// `n // 0` on integers.
    DivideByZero,
    /// `n % 0` on integers.
    ModuloByZero,
    /// An operand of a bitwise operator is not a whole number in the range of integers.
    NoIntegerRepresentation,
}

/// Applies `op`. A unary operator ignores `b`.
#[inline(always)]
pub fn arith(op: ArithOp, a: Number, b: Number, rules: &NumberRules) -> Result<Number, ArithError> {
    use Number::{Float, Int};
    let bits = |n: Number| n.to_int().ok_or(ArithError::NoIntegerRepresentation);
    Ok(match (op, a, b) {
        (ArithOp::Add, Int(a), Int(b)) => Int(a.wrapping_add(b)),
        (ArithOp::Sub, Int(a), Int(b)) => Int(a.wrapping_sub(b)),
        (ArithOp::Mul, Int(a), Int(b)) => Int(a.wrapping_mul(b)),
        (ArithOp::Mod, Int(_), Int(0)) => return Err(ArithError::ModuloByZero),
        (ArithOp::Mod, Int(a), Int(b)) => Int(int_mod(a, b)),
        (ArithOp::IDiv, Int(_), Int(0)) => return Err(ArithError::DivideByZero),
        (ArithOp::IDiv, Int(a), Int(b)) => Int(int_floor_div(a, b)),
        (ArithOp::Unm, Int(a), _) => Int(a.wrapping_neg()),
        (ArithOp::Add, ..) => Float(a.to_float() + b.to_float()),
        (ArithOp::Sub, ..) => Float(a.to_float() - b.to_float()),
        (ArithOp::Mul, ..) => Float(a.to_float() * b.to_float()),
        (ArithOp::Mod, ..) => Float(float_mod_by_rules(a.to_float(), b.to_float(), rules)),
        (ArithOp::Pow, ..) => Float(float_pow(a.to_float(), b.to_float(), rules)),
        (ArithOp::Div, ..) => Float(a.to_float() / b.to_float()),
        (ArithOp::IDiv, ..) => Float(floor(a.to_float() / b.to_float())),
        (ArithOp::Unm, Float(a), _) => Float(-a),
        (ArithOp::BAnd, ..) => Int(bits(a)? & bits(b)?),
        (ArithOp::BOr, ..) => Int(bits(a)? | bits(b)?),
        (ArithOp::BXor, ..) => Int(bits(a)? ^ bits(b)?),
        (ArithOp::Shl, ..) => Int(shift_left(bits(a)?, bits(b)?)),
        (ArithOp::Shr, ..) => Int(shift_right(bits(a)?, bits(b)?)),
        (ArithOp::BNot, ..) => Int(!bits(a)?),
    })
}

/// `a // b`, for a `b` that is not zero.
#[inline]
pub fn int_floor_div(a: i64, b: i64) -> i64 {
    let inexact_and_negative = a.wrapping_rem(b) != 0 && (a ^ b) < 0;
    a.wrapping_div(b) - i64::from(inexact_and_negative)
}

/// `a % b`, for a `b` that is not zero.
#[inline]
pub fn int_mod(a: i64, b: i64) -> i64 {
    let remainder = a.wrapping_rem(b);
    if remainder != 0 && (remainder ^ b) < 0 { remainder + b } else { remainder }
}

/// `a << n`: a negative `n` shifts right, and zeros fill from either side.
#[inline]
pub fn shift_left(a: i64, n: i64) -> i64 {
    match n {
        0..64 => a << n,
        -63..0 => (a as u64 >> -n) as i64,
        _ => 0,
    }
}

/// `a >> n`.
#[inline]
pub fn shift_right(a: i64, n: i64) -> i64 {
    shift_left(a, n.wrapping_neg())
}

/// From this magnitude on, every float is a whole number.
const ALL_WHOLE: f64 = (1u64 << 52) as f64;

/// `x.floor()`, without the library call that baseline x86-64 makes for it.
#[inline]
pub fn floor(x: f64) -> f64 {
    if x.abs() < ALL_WHOLE {
        let nearest = ((x.abs() + ALL_WHOLE) - ALL_WHOLE).copysign(x);
        nearest - if nearest > x { 1.0 } else { 0.0 }
    } else {
        x
    }
}

/// The largest integer that is not above `x`, if there is one.
#[inline]
pub fn floor_to_int(x: f64) -> Option<i64> {
    /// Adding this to a smaller float leaves the nearest integer in the low bits.
    const ALIGNER: f64 = 1.5 * ALL_WHOLE;
    if x.abs() < ALL_WHOLE / 2.0 {
        let sum = x + ALIGNER;
        Some(sum.to_bits() as i64 - ALIGNER.to_bits() as i64 - i64::from(sum - ALIGNER > x))
    } else {
        super::float_to_int(floor(x))
    }
}

/// `a % b` as `a - floor(a/b)*b`.
#[inline]
pub fn float_mod_floored(a: f64, b: f64) -> f64 {
    a - floor(a / b) * b
}

/// `a % b` as the exact remainder, moved to the sign of `b`.
#[inline]
pub fn float_mod(a: f64, b: f64) -> f64 {
    let remainder = truncated_remainder(a, b);
    if (remainder > 0.0 && b < 0.0) || (remainder < 0.0 && b > 0.0) { remainder + b } else { remainder }
}

#[inline]
fn float_mod_by_rules(a: f64, b: f64, rules: &NumberRules) -> f64 {
    if rules.floored_modulo {
        float_mod_floored(a, b)
    } else if rules.modulo_sign_underflows {
        let remainder = truncated_remainder(a, b);
        if remainder * b < 0.0 { remainder + b } else { remainder }
    } else {
        float_mod(a, b)
    }
}

/// C's `fmod`. One division gives it, unless the quotient is huge.
#[inline]
pub fn truncated_remainder(a: f64, b: f64) -> f64 {
    match (super::float_to_int(a), super::float_to_int(b)) {
        (Some(dividend), Some(divisor @ 1..)) => ((dividend % divisor) as f64).copysign(a),
        _ if (a / b).abs() < ALL_WHOLE && b.is_finite() => {
            // The rounded quotient may be one too large. Either way a fused product leaves an exact remainder.
            let (dividend, divisor) = (a.abs(), b.abs());
            let remainder = (-floor(dividend / divisor)).mul_add(divisor, dividend);
            (if remainder < 0.0 { remainder + divisor } else { remainder }).copysign(a)
        }
        _ => a % b,
    }
}

/// `a ^ b`.
#[inline]
pub fn float_pow(a: f64, b: f64, rules: &NumberRules) -> f64 {
    if b == 2.0 && rules.square_by_multiplying { a * a } else { power(a, b) }
}

/// C's `pow`. It errs by little over half a unit, so it agrees with a product that is clearly the nearest float.
#[inline(never)]
fn power(a: f64, b: f64) -> f64 {
    let square = a * a;
    let is_clear = || square > 1e-200 && square + a.mul_add(a, -square) * 1.25 == square;
    // If the optimiser saw the exponent, it would multiply in the other case too.
    if b == 2.0 && is_clear() { square } else { a.powf(std::hint::black_box(b)) }
}
