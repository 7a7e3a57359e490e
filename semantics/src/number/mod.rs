//! Lua's numbers: their arithmetic, their order and their text.

mod arith;
mod compare;
mod decimal;
mod parse;
mod text;

pub use arith::{
    ArithError, arith, float_mod, float_mod_floored, float_pow, floor, floor_to_int, int_floor_div, int_mod,
    shift_left, shift_right, truncated_remainder,
};
pub use compare::float_to_int;
pub use parse::{is_space, parse, parse_wide};
pub use text::{FloatFormat, FloatStyle, MAX_TEXT_LEN, NumberText, to_text, write_text};

/// A Lua number. Versions without integers hold only `Float`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A 64-bit integer that wraps.
    Int(i64),
    /// A double.
    Float(f64),
}

/// A float that rules with integers would give as an integer, which it becomes where integers stand in.
#[inline]
pub fn stand_in(float: f64, rules: &crate::rules::number::NumberRules) -> Number {
    let has_integer = rules.integers_stand_in && float.to_bits() != (-0.0f64).to_bits();
    has_integer.then(|| float_to_int(float)).flatten().map_or(Number::Float(float), Number::Int)
}

/// Adding this to a float below 2^51 leaves the nearest integer in the low bits of the sum.
pub const ALIGNER: f64 = (3u64 << 51) as f64;

/// The integer nearest to a float below 2^51, modulo 2^32.
#[inline(always)]
pub fn nearest_low_bits(float: f64) -> u32 {
    (float + ALIGNER).to_bits() as u32
}

/// An arithmetic or bitwise operator. The unary ones ignore their second operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumIter, strum::FromRepr)]
#[repr(u8)]
#[allow(missing_docs, reason = "each is named after its metamethod")]
pub enum ArithOp {
    Add,
    Sub,
    Mul,
    Mod,
    Pow,
    Div,
    IDiv,
    BAnd,
    BOr,
    BXor,
    Shl,
    Shr,
    Unm,
    BNot,
}

#[cfg(test)]
mod tests;
