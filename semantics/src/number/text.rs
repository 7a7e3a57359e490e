//! Numbers as text, exactly as the C library's `printf` writes them.

use std::fmt::Write;
use std::ops::Deref;

use super::{Number, decimal};
use crate::bytes::Writer;
use crate::rules::number::NumberRules;

/// The room that [`write_text`] needs.
pub const MAX_TEXT_LEN: usize = 32;

/// What `tostring` gives for a number.
#[derive(Clone, Copy, Debug)]
pub struct NumberText {
    bytes: [u8; MAX_TEXT_LEN],
    len: usize,
}

impl Deref for NumberText {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// The text of `n` for `tostring` and `..`.
#[inline(always)]
pub fn to_text(n: Number, rules: &NumberRules, decimal_point: u8) -> NumberText {
    let mut text = NumberText { bytes: [0; MAX_TEXT_LEN], len: 0 };
    let mut writer = Writer::new(&mut text.bytes);
    write_text(n, rules, decimal_point, &mut writer);
    text.len = writer.text().len();
    text
}

/// As [`to_text`], to a writer.
#[inline]
pub fn write_text(n: Number, rules: &NumberRules, decimal_point: u8, text: &mut Writer) {
    let (is_negative, whole) = match n {
        Number::Int(n) if n.unsigned_abs() >= 10u64.pow(14) && rules.integers_stand_in => {
            return write_general(n as f64, rules, decimal_point, text);
        }
        Number::Int(n) => (n < 0, n.unsigned_abs()),
        Number::Float(x) if x.abs() < 1e14 && x as i64 as f64 == x => {
            (x.is_sign_negative(), (x as i64).unsigned_abs())
        }
        Number::Float(x) => return write_general(x, rules, decimal_point, text),
    };
    if is_negative {
        text.push(b'-');
    }
    text.decimal(whole);
    if rules.marks_whole_floats && matches!(n, Number::Float(_)) {
        text.extend(&[decimal_point, b'0']);
    }
}

#[inline(never)]
fn write_general(x: f64, rules: &NumberRules, decimal_point: u8, text: &mut Writer) {
    if x.is_sign_negative() && (rules.nan_shows_sign || !x.is_nan()) {
        text.push(b'-');
    }
    let digits = match rules.floats_round_trip {
        false => 14,
        true if reads_back_from_15_digits(x) => 15,
        true => 17,
    };
    let start = text.text().len();
    FloatFormat { style: FloatStyle::General, precision: Some(digits), alternate: false, decimal_point }
        .write(x, text);
    if rules.marks_whole_floats && text.text()[start..].iter().all(u8::is_ascii_digit) {
        text.extend(&[decimal_point, b'0']);
    }
}

fn reads_back_from_15_digits(x: f64) -> bool {
    // Both operands of the division are exact, so it rounds as reading the digits would.
    if let Some((digits, exponent)) = decimal::leading_digits(x, 15)
        && let Some(scale) = decimal::exact_power_of_ten((14 - exponent) as usize)
    {
        return digits as f64 / scale == x.abs();
    }
    format!("{x:.14e}").parse() == Ok(x)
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
    /// The room that the text of `x` needs.
    #[inline]
    pub fn max_len(self, x: f64) -> usize {
        /// For a point, an exponent, and 15 whole or 13 hexadecimal digits.
        const USUAL: usize = 32;
        let is_huge = self.style == FloatStyle::Fixed && x.abs() >= 1e15;
        USUAL + usize::from(self.precision.unwrap_or(6)) + if is_huge { f64::MAX_10_EXP as usize } else { 0 }
    }

    /// The text of `|x|`.
    pub fn magnitude(self, x: f64) -> Vec<u8> {
        let mut room = vec![0; self.max_len(x)];
        let mut text = Writer::new(&mut room);
        self.write(x, &mut text);
        text.text().to_vec()
    }

    /// As `magnitude`, to a writer with room for `max_len` bytes.
    pub fn write(self, x: f64, text: &mut Writer) {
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
    fn positional(self, digits: &[u8], whole: i32, text: &mut Writer) {
        let (before, after) = digits.split_at(digits.len().min(whole.max(0) as usize));
        text.extend(before);
        text.repeat(b'0', whole.max(1) as usize - before.len());
        if !after.is_empty() || self.alternate {
            text.push(self.decimal_point);
            text.repeat(b'0', whole.min(0).unsigned_abs() as usize);
            text.extend(after);
        }
    }

    fn fixed(self, x: f64, places: usize, text: &mut Writer) {
        if let Some(scaled) = decimal::scaled(x, places) {
            return decimal::with_integer(scaled, |digits| {
                self.positional(digits, digits.len() as i32 - places as i32, text)
            });
        }
        let _ = write!(text, "{:.places$}", x.abs());
        if places > 0 {
            let written = text.text();
            written[written.len() - places - 1] = self.decimal_point;
        } else if self.alternate {
            text.push(self.decimal_point);
        }
    }

    fn scientific(self, digits: &[u8], exponent: i32, text: &mut Writer) {
        self.positional(digits, 1, text);
        text.extend(if exponent < 0 { b"e-" } else { b"e+" });
        text.repeat(b'0', usize::from(exponent.abs() < 10));
        text.decimal(exponent.unsigned_abs().into());
    }

    fn general(self, mut digits: &[u8], exponent: i32, text: &mut Writer) {
        let is_positional = (-4..digits.len() as i32).contains(&exponent);
        while !self.alternate
            && let Some(kept) = digits.strip_suffix(b"0000").or_else(|| digits.strip_suffix(b"0"))
        {
            digits = kept;
        }
        if is_positional {
            self.positional(digits, exponent + 1, text)
        } else {
            self.scientific(digits, exponent, text)
        }
    }

    fn hexadecimal(self, x: f64, text: &mut Writer) {
        const FRACTION_DIGITS: usize = 13;
        let (mantissa, exponent) = decimal::decompose(x);
        let needed = FRACTION_DIGITS.saturating_sub(mantissa.trailing_zeros() as usize / 4);
        let places = self.precision.map_or(needed, usize::from);
        let kept = places.min(FRACTION_DIGITS);
        let rounded =
            decimal::shift_rounding(u128::from(mantissa) << 1, 4 * (FRACTION_DIGITS - kept) as u32 + 1);
        self.positional(format!("{rounded:0width$x}", width = kept + 1).as_bytes(), 1, text);
        text.repeat(b'0', places - kept);
        let _ = write!(text, "p{:+}", if mantissa == 0 { 0 } else { exponent + 52 });
    }
}
