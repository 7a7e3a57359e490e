//! Conversions between the two subtypes, and their exact order.

use std::cmp::Ordering;

use super::Number::{self, Float, Int};

/// The first float above every integer. Its negation is the least integer.
const TWO_TO_63: f64 = -(i64::MIN as f64);

/// The integer equal to `f`, if there is one.
#[inline]
pub fn float_to_int(f: f64) -> Option<i64> {
    let truncated = f as i64;
    (truncated as f64 == f && f < TWO_TO_63).then_some(truncated)
}

/// Orders an integer and a float by their mathematical values.
#[inline]
fn order(i: i64, f: f64) -> Option<Ordering> {
    // Rounding is monotonic, so it can only hide a difference, and only when `f` is whole.
    match (i as f64).partial_cmp(&f) {
        Some(Ordering::Equal) if f >= TWO_TO_63 => Some(Ordering::Less),
        Some(Ordering::Equal) => Some(i.cmp(&(f as i64))),
        apart => apart,
    }
}

impl Number {
    /// The nearest float.
    #[inline]
    pub fn to_float(self) -> f64 {
        match self {
            Int(i) => i as f64,
            Float(f) => f,
        }
    }

    /// The integer of the same value, if there is one.
    #[inline]
    pub fn to_int(self) -> Option<i64> {
        match self {
            Int(i) => Some(i),
            Float(f) => float_to_int(f),
        }
    }

    /// `self < other`.
    #[inline]
    pub fn lt(self, other: Number) -> bool {
        self.order(other).is_some_and(Ordering::is_lt)
    }

    /// `self <= other`.
    #[inline]
    pub fn le(self, other: Number) -> bool {
        self.order(other).is_some_and(Ordering::is_le)
    }

    /// Lua's `self == other`, which unlike Rust's ignores the subtype.
    #[inline]
    pub fn equals(self, other: Number) -> bool {
        self.order(other).is_some_and(Ordering::is_eq)
    }

    #[inline]
    fn order(self, other: Number) -> Option<Ordering> {
        match (self, other) {
            (Int(a), Int(b)) => Some(a.cmp(&b)),
            (Float(a), Float(b)) => a.partial_cmp(&b),
            (Int(a), Float(b)) => order(a, b),
            (Float(a), Int(b)) => order(b, a).map(Ordering::reverse),
        }
    }
}
