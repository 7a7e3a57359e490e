//! Numbers as text, exactly as the C library's `printf` writes them.

use std::fmt::{self, Write};
use std::ops::{Deref, DerefMut};

use super::{Number, decimal};
use crate::rules::number::NumberRules;

/// Up to `N` bytes of text on the stack.
#[derive(Clone, Copy, Debug)]
pub struct Text<const N: usize> {
    bytes: [u8; N],
    len: usize,
}

/// What `tostring` gives for a number.
pub type NumberText = Text<32>;

/// Room for any [`FloatFormat`]: the longest is `%.99f` of the largest float.
pub type FloatText = Text<416>;

impl<const N: usize> Text<N> {
    pub(super) fn new() -> Self {
        Self { bytes: [0; N], len: 0 }
    }

    fn push(&mut self, byte: u8) {
        self.bytes[self.len] = byte;
        self.len += 1;
    }

    pub(super) fn extend(&mut self, bytes: &[u8]) {
        self.bytes[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    fn zeros(&mut self, count: usize) {
        (0..count).for_each(|_| self.push(b'0'));
    }

    fn integer(&mut self, n: i64) {
        self.extend(itoa::Buffer::new().format(n).as_bytes());
    }
}

impl<const N: usize> Deref for Text<N> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

impl<const N: usize> DerefMut for Text<N> {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.len]
    }
}

impl<const N: usize> AsRef<[u8]> for Text<N> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl<const N: usize> Write for Text<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.extend(text.as_bytes());
        Ok(())
    }
}

/// The text of `n` for `tostring` and `..`.
pub fn to_text(n: Number, rules: &NumberRules, decimal_point: u8) -> NumberText {
    let mut text = NumberText::new();
    let x = match n {
        Number::Int(i) => {
            text.integer(i);
            return text;
        }
        Number::Float(x) => x,
    };
    if x.is_sign_negative() {
        text.push(b'-');
    }
    let whole = x.abs() as i64;
    let looks_whole = if whole as f64 == x.abs() && x.abs() < 1e14 {
        text.integer(whole);
        true
    } else {
        let digits = match rules.floats_round_trip {
            false => 14,
            true if reads_back_from_15_digits(x) => 15,
            true => 17,
        };
        FloatFormat { style: FloatStyle::General, precision: Some(digits), alternate: false, decimal_point }
            .write(x, &mut text);
        text.iter().all(|&byte| byte.is_ascii_digit() || byte == b'-')
    };
    if looks_whole && rules.integers {
        text.extend(&[decimal_point, b'0']);
    }
    text
}

fn reads_back_from_15_digits(x: f64) -> bool {
    // Both operands of the division are exact, so it rounds as reading the digits would.
    if let Some((digits, exponent)) = decimal::leading_digits(x, 15)
        && let Some(scale) = decimal::exact_power_of_ten((14 - exponent) as usize)
    {
        return digits as f64 / scale == x.abs();
    }
    let mut text = NumberText::new();
    let _ = write!(text, "{x:.14e}");
    str::from_utf8(&text).is_ok_and(|text| text.parse() == Ok(x))
}

/// One of `printf`'s conversions of floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatStyle {
    /// `%f`.
    Fixed,
    /// `%e`.
    Scientific,
    /// `%g`.
    General,
    /// `%a`, without its `0x`.
    Hexadecimal,
}

/// How to write a float's magnitude. Its sign, padding and case are left to the caller.
#[derive(Clone, Copy, Debug)]
pub struct FloatFormat {
    /// The conversion.
    pub style: FloatStyle,
    /// At most 99.
    pub precision: Option<u8>,
    /// The `#` flag: keep the point, and the trailing zeros of `%g`.
    pub alternate: bool,
    /// The locale's decimal point.
    pub decimal_point: u8,
}

impl FloatFormat {
    /// The text of `|x|`.
    #[inline]
    pub fn magnitude(self, x: f64) -> FloatText {
        let mut text = FloatText::new();
        self.write(x, &mut text);
        text
    }

    fn write<const N: usize>(self, x: f64, text: &mut Text<N>) {
        if !x.is_finite() {
            return text.extend(if x.is_nan() { b"nan" } else { b"inf" });
        }
        let precision = usize::from(self.precision.unwrap_or(6));
        match self.style {
            FloatStyle::Fixed => self.fixed(x, precision, text),
            FloatStyle::Scientific => {
                decimal::with_digits(x, precision + 1, |digits, exponent| {
                    self.scientific(digits, exponent, text)
                });
            }
            FloatStyle::General => {
                decimal::with_digits(x, precision.max(1), |digits, exponent| {
                    // glibc drops the zeros, `#` or not, when only rounding forces the scientific form.
                    let was_carried =
                        self.alternate && exponent == digits.len() as i32 && x.abs() < 10f64.powi(exponent);
                    if was_carried {
                        self.scientific(&digits[..1], exponent, text)
                    } else {
                        self.general(digits, exponent, text)
                    }
                });
            }
            FloatStyle::Hexadecimal => self.hexadecimal(x, text),
        }
    }

    /// Writes `digits` with the point after `whole` of them, adding the zeros that this calls for.
    fn positional<const N: usize>(self, digits: &[u8], whole: i32, text: &mut Text<N>) {
        let (before, after) = digits.split_at(digits.len().min(whole.max(0) as usize));
        text.extend(before);
        text.zeros(whole.max(1) as usize - before.len());
        if !after.is_empty() || self.alternate {
            text.push(self.decimal_point);
            text.zeros(whole.min(0).unsigned_abs() as usize);
            text.extend(after);
        }
    }

    fn fixed<const N: usize>(self, x: f64, places: usize, text: &mut Text<N>) {
        if let Some(scaled) = decimal::scaled(x, places) {
            let mut buffer = itoa::Buffer::new();
            let digits = buffer.format(scaled).as_bytes();
            return self.positional(digits, digits.len() as i32 - places as i32, text);
        }
        let _ = write!(text, "{:.places$}", x.abs());
        if places > 0 {
            text.bytes[text.len - places - 1] = self.decimal_point;
        } else if self.alternate {
            text.push(self.decimal_point);
        }
    }

    fn scientific<const N: usize>(self, digits: &[u8], exponent: i32, text: &mut Text<N>) {
        self.positional(digits, 1, text);
        text.extend(if exponent < 0 { b"e-" } else { b"e+" });
        text.zeros(usize::from(exponent.abs() < 10));
        text.integer(exponent.abs().into());
    }

    fn general<const N: usize>(self, mut digits: &[u8], exponent: i32, text: &mut Text<N>) {
        let is_positional = (-4..digits.len() as i32).contains(&exponent);
        while !self.alternate
            && let [kept @ .., b'0'] = digits
        {
            digits = kept;
        }
        if is_positional {
            self.positional(digits, exponent + 1, text)
        } else {
            self.scientific(digits, exponent, text)
        }
    }

    fn hexadecimal<const N: usize>(self, x: f64, text: &mut Text<N>) {
        const FRACTION_DIGITS: usize = 13;
        let (mantissa, exponent) = decimal::decompose(x);
        let needed = FRACTION_DIGITS.saturating_sub(mantissa.trailing_zeros() as usize / 4);
        let places = self.precision.map_or(needed, usize::from);
        let kept = places.min(FRACTION_DIGITS);
        let rounded =
            decimal::shift_rounding(u128::from(mantissa) << 1, 4 * (FRACTION_DIGITS - kept) as u32 + 1);
        let mut digits = NumberText::new();
        let _ = write!(digits, "{rounded:0width$x}", width = kept + 1);
        self.positional(&digits, 1, text);
        text.zeros(places - kept);
        let _ = write!(text, "p{:+}", if mantissa == 0 { 0 } else { exponent + 52 });
    }
}
