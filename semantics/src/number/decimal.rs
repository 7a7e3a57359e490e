//! The correctly rounded decimal digits of a float.
//!
//! For floats of everyday size, one 128-bit product holds the scaled value exactly. The rest go to the
//! standard library's exact formatter. Both round ties to even, as the C library does.

use std::fmt::Write;

use crate::bytes::Writer;

/// The powers of five that fit in 64 bits.
const POWERS_OF_FIVE: [u64; 28] = {
    let mut powers = [1; 28];
    let mut n = 1;
    while n < powers.len() {
        powers[n] = powers[n - 1] * 5;
        n += 1;
    }
    powers
};

/// `10^n`, for `n` up to 19.
pub(super) fn power_of_ten(n: usize) -> u64 {
    POWERS_OF_FIVE[n] << n
}

/// `10^n` as a float, where that is exact.
pub(super) fn exact_power_of_ten(n: usize) -> Option<f64> {
    (n <= 22).then(|| POWERS_OF_FIVE[n] as f64 * (1u32 << n) as f64)
}

/// Splits a finite float's magnitude into `mantissa * 2^exponent`.
pub(super) fn decompose(x: f64) -> (u64, i32) {
    let fraction = x.to_bits() & ((1 << 52) - 1);
    match (x.to_bits() >> 52) as i32 & 0x7ff {
        0 => (fraction, -1074),
        biased => (fraction | 1 << 52, biased - 1075),
    }
}

/// `value / 2^shift`, rounded with ties to even. `shift` is from 1 to 127.
pub(super) fn shift_rounding(value: u128, shift: u32) -> u128 {
    let (kept, dropped) = (value >> shift, value << (128 - shift));
    kept + u128::from(dropped | (kept & 1) > 1 << 127)
}

/// `|x| * 10^places`, rounded; `None` where 128 bits cannot tell.
#[inline]
pub(super) fn scaled(x: f64, places: usize) -> Option<u64> {
    let (mantissa, exponent) = decompose(x);
    let product = u128::from(mantissa) * u128::from(*POWERS_OF_FIVE.get(places)?);
    match exponent + places as i32 {
        ..-127 => Some(0),
        shift @ ..0 => shift_rounding(product, shift.unsigned_abs()).try_into().ok(),
        shift @ 0..64 => u64::try_from(product).ok()?.checked_mul(1 << shift),
        _ => None,
    }
}

/// The first `count` digits of `|x|` as an integer, and the power of ten of the first.
#[inline]
pub(super) fn leading_digits(x: f64, count: usize) -> Option<(u64, i32)> {
    if count > 18 || !x.is_normal() {
        return None;
    }
    // 78913 / 2^18 is log10(2), so this is the power of ten or one less.
    let mut exponent = ((decompose(x).1 + 52) * 78913) >> 18;
    loop {
        let digits = scaled(x, usize::try_from(count as i32 - 1 - exponent).ok()?)?;
        if digits < power_of_ten(count) {
            return Some((digits, exponent));
        }
        exponent += 1;
    }
}

/// Calls `lay_out` with the digits of `n`.
#[inline(always)]
pub(super) fn with_integer(n: u64, lay_out: impl FnOnce(&[u8])) {
    let mut room = [0; 20];
    let mut digits = Writer::new(&mut room);
    digits.decimal(n);
    lay_out(digits.text());
}

/// Calls `lay_out` with the first `count` digits of `|x|` and the power of ten of the first.
#[inline]
pub(super) fn with_digits(x: f64, count: usize, lay_out: impl FnOnce(&[u8], i32)) {
    if let Some((digits, exponent)) = leading_digits(x, count) {
        return with_integer(digits, |digits| lay_out(digits, exponent));
    }
    let mut room = [0; 128];
    let mut scientific = Writer::new(&mut room);
    let _ = write!(scientific, "{:.*e}", count - 1, x.abs());
    let (mantissa, exponent) = scientific.text().split_at_mut(if count == 1 { 1 } else { count + 1 });
    // The first digit takes the place of the point.
    let start = mantissa.len() - count;
    mantissa[start] = mantissa[0];
    let exponent = str::from_utf8(&exponent[1..]).ok().and_then(|text| text.parse().ok());
    lay_out(&mantissa[start..], exponent.unwrap_or(0));
}
