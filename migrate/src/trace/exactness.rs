//! Telling quickly whether arithmetic on integers and on floats gives the same.

use semantics::number::{self, ArithOp, Number};
use semantics::rules::number::NumberRules;
use vm::Verdict;

fn is_negative_zero(float: f64) -> bool {
    float == 0.0 && float.is_sign_negative()
}

/// The integer that an operand is on the version that has integers.
fn integer(operand: Number, rules: &NumberRules) -> Option<Number> {
    match operand {
        Number::Int(_) => Some(operand),
        Number::Float(zero) => (rules.integers_stand_in && is_negative_zero(zero)).then_some(Number::Int(0)),
    }
}

/// Both formulas for `%` are exact when the quotient and the divisor are short enough to multiply exactly.
fn is_exact_modulo(x: f64, y: f64) -> bool {
    y.to_bits().trailing_zeros() >= 29 && y.is_finite() && x >= 0.0 && x < y * f64::from(1 << 28)
}

/// Computes on both integers and floats, and has the probe fire if they differ. Where integers stand in, the result is
/// that of the floats.
pub(super) fn judge(rules: &NumberRules, op: ArithOp, operands: [Number; 2], is_retired: bool) -> Verdict {
    let [x, y] = operands.map(Number::to_float);
    let [Some(i), Some(j)] = operands.map(|operand| integer(operand, rules)) else {
        return if op == ArithOp::Mod && !is_exact_modulo(x, y) { Verdict::Fire } else { Verdict::Run };
    };
    let Ok(float) = number::arith(op, Number::Float(x), Number::Float(y), rules).map(Number::to_float) else {
        return Verdict::Run;
    };
    if !is_retired {
        let is_same = number::arith(op, i, j, rules).is_ok_and(|exact| exact.equals(Number::Float(float)));
        if !is_same || (is_negative_zero(float) && !rules.integers_stand_in) {
            return Verdict::Fire;
        }
    }
    if !rules.integers_stand_in || matches!(op, ArithOp::Div | ArithOp::Pow) {
        return Verdict::Run;
    }
    Verdict::Give(number::stand_in(float, rules))
}
