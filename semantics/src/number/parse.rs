//! Text as numbers: what each release makes of the C library's `strtod`.

use super::{Number, decimal, stand_in};
use crate::rules::number::NumberRules;

/// The longest numeral in which `.` stands in for the locale's decimal point.
const MAX_TRANSLATED_LEN: usize = 200;

/// C's `isspace`, which unlike Rust's includes the vertical tab.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Reads all of `text` as a number, allowing spaces around it and a sign.
#[inline]
pub fn parse(text: &[u8], rules: &NumberRules, decimal_point: u8) -> Option<Number> {
    let digit = |n: i64, byte: &u8| byte.is_ascii_digit().then(|| n * 10 + i64::from(byte - b'0'));
    match (1..=15).contains(&text.len()).then(|| text.iter().try_fold(0, digit)).flatten() {
        Some(n) if rules.integers => Some(Number::Int(n)),
        Some(n) => Some(Number::Float(n as f64)),
        None => parse_any(text, rules, decimal_point),
    }
}

#[inline(never)]
fn parse_any(mut text: &[u8], rules: &NumberRules, decimal_point: u8) -> Option<Number> {
    if rules.integers_stand_in {
        let read = |integers| {
            parse_any(text, &NumberRules { integers, integers_stand_in: false, ..*rules }, decimal_point)
        };
        let (float, is_integer) = (read(false)?, matches!(read(true)?, Number::Int(_)));
        return Some(if is_integer { stand_in(float.to_float(), rules) } else { float });
    }
    if rules.numeral_ends_at_nul {
        text = &text[..crate::bytes::find(0, text).unwrap_or(text.len())];
    }
    let takes_dot = rules.dot_in_any_locale && text.len() <= MAX_TRANSLATED_LEN;
    let points = [decimal_point, if takes_dot { b'.' } else { decimal_point }];
    let start = text.iter().position(|&byte| !is_space(byte))?;
    let end = text.iter().rposition(|&byte| !is_space(byte))?;
    let (negative, unsigned) = split_sign(&text[start..=end]);
    let integer = |bits: u64| Number::Int(if negative { bits.wrapping_neg() } else { bits } as i64);

    let magnitude = match unsigned {
        [b'0', b'x' | b'X', digits @ ..] => {
            let numeral = Numeral::<16>::scan(digits, points)?;
            if rules.integers && numeral.is_integer {
                return Some(integer(numeral.wrapped));
            }
            numeral.to_float()
        }
        [b'0', b'b' | b'B', digits @ ..] if rules.binary_numerals => whole(digits, 2)? as f64,
        [b'i' | b'I' | b'n' | b'N', ..] if rules.reads_inf_and_nan => named_float(unsigned)?,
        _ => {
            let numeral = Numeral::<10>::scan(unsigned, points)?;
            let limit = i64::MAX as u64 + u64::from(negative);
            if rules.integers && numeral.is_integer && numeral.fits() && numeral.wrapped <= limit {
                return Some(integer(numeral.wrapped));
            }
            numeral.to_float(unsigned)?
        }
    };
    Some(Number::Float(if negative { -magnitude } else { magnitude }))
}

fn whole(digits: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?, radix).ok()
}

/// Reads a numeral that ends in `LL` or `ULL`: its bits, and whether it is unsigned.
pub fn parse_wide(text: &[u8]) -> Option<(u64, bool)> {
    let text = text.to_ascii_lowercase();
    let unsigned = text.strip_suffix(b"ull").or_else(|| text.strip_suffix(b"llu"));
    let bits = match unsigned.or_else(|| text.strip_suffix(b"ll"))? {
        [b'0', b'x', digits @ ..] => whole(digits, 16),
        [b'0', b'b', digits @ ..] => whole(digits, 2),
        digits => whole(digits, 10),
    };
    Some((bits?, unsigned.is_some()))
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn named_float(text: &[u8]) -> Option<f64> {
    let (name, rest) = text.split_at_checked(3)?;
    if name.eq_ignore_ascii_case(b"inf") {
        return (rest.is_empty() || rest.eq_ignore_ascii_case(b"inity")).then_some(f64::INFINITY);
    }
    let is_payload = match rest {
        [b'(', payload @ .., b')'] => {
            payload.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
        }
        _ => rest.is_empty(),
    };
    (name.eq_ignore_ascii_case(b"nan") && is_payload).then_some(f64::NAN)
}

/// The parts of a well-formed numeral.
struct Numeral<'a, const RADIX: u32> {
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
    /// It has neither a point nor an exponent.
    is_integer: bool,
    /// All its digits as one integer, modulo 2^64.
    wrapped: u64,
}

impl<'a, const RADIX: u32> Numeral<'a, RADIX> {
    #[inline]
    fn scan(text: &'a [u8], points: [u8; 2]) -> Option<Self> {
        let mut wrapped = 0u64;
        let mut take_digits = |text: &'a [u8]| {
            let digits = text.iter().map_while(|&byte| char::from(byte).to_digit(RADIX));
            let mut count = 0;
            for digit in digits {
                wrapped = wrapped.wrapping_mul(RADIX.into()).wrapping_add(digit.into());
                count += 1;
            }
            text.split_at(count)
        };
        let (whole, rest) = take_digits(text);
        let (fraction, rest) = match rest {
            [point, rest @ ..] if points.contains(point) => take_digits(rest),
            _ => (&[][..], rest),
        };
        let marker = if RADIX == 16 { b'p' } else { b'e' };
        let exponent = match rest {
            [] => 0,
            [letter, exponent @ ..] if letter.to_ascii_lowercase() == marker => scan_exponent(exponent)?,
            _ => return None,
        };
        let is_integer = whole.len() == text.len();
        (whole.len() + fraction.len() > 0).then_some(Self { whole, fraction, exponent, is_integer, wrapped })
    }

    fn significant_digits(&self) -> impl Iterator<Item = u8> {
        self.whole.iter().chain(self.fraction).copied().skip_while(|&digit| digit == b'0')
    }
}

/// Saturates far beyond what the digits of any string could make up for.
fn scan_exponent(text: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    let value = digits.iter().try_fold(0, |value: i64, &byte| {
        Some((value * 10 + i64::from(char::from(byte).to_digit(10)?)).min(1 << 50))
    })?;
    (!digits.is_empty()).then_some(if negative { -value } else { value })
}

impl Numeral<'_, 10> {
    /// Whether `wrapped` is the true value of the digits.
    fn fits(&self) -> bool {
        self.whole.len() + self.fraction.len() <= 19 || self.significant_digits().count() <= 19
    }

    #[inline]
    fn to_float(&self, text: &[u8]) -> Option<f64> {
        let exponent = self.exponent - self.fraction.len() as i64;
        if self.fits()
            && self.wrapped < 1 << 53
            && let Some(scale) = decimal::exact_power_of_ten(exponent.unsigned_abs().min(99) as usize)
        {
            let digits = self.wrapped as i64 as f64;
            return Some(if exponent < 0 { digits / scale } else { digits * scale });
        }
        if text.len() <= MAX_TRANSLATED_LEN
            && let Some(value) = str::from_utf8(text).ok().and_then(|text| text.parse().ok())
        {
            return Some(value);
        }
        self.normalised(exponent).parse().ok()
    }

    /// The same value with no locale's point and a bounded length.
    #[cold]
    fn normalised(&self, exponent: i64) -> String {
        /// No tie between two floats has more digits; the rest can only break one.
        const DECISIVE_DIGITS: usize = 768;
        let magnitude = exponent + self.significant_digits().count() as i64;
        let mut digits = self.significant_digits();
        let decisive: String = digits.by_ref().take(DECISIVE_DIGITS).map(char::from).collect();
        let sticky = u8::from(digits.any(|digit| digit != b'0'));
        format!("0.{decisive}{sticky}e{}", magnitude.clamp(-999, 999))
    }
}

impl Numeral<'_, 16> {
    fn to_float(&self) -> f64 {
        let mut exponent = self.exponent - 4 * self.fraction.len() as i64;
        let mut mantissa = 0u64;
        for digit in self.significant_digits().filter_map(|digit| char::from(digit).to_digit(16)) {
            if mantissa >> 60 == 0 {
                mantissa = mantissa << 4 | u64::from(digit);
            } else {
                // Digits that do not fit can only break a tie.
                mantissa |= u64::from(digit != 0);
                exponent += 4;
            }
        }
        compose(mantissa, exponent)
    }
}

/// The float nearest to `mantissa * 2^exponent`.
fn compose(mantissa: u64, exponent: i64) -> f64 {
    let Some(top_bit) = mantissa.checked_ilog2() else { return 0.0 };
    let magnitude = exponent + i64::from(top_bit);
    match magnitude {
        ..-1075 => 0.0,
        1024.. => f64::INFINITY,
        _ => {
            let normal = magnitude.max(-1022);
            let aligned = u128::from(mantissa) << (63 - top_bit);
            let rounded = decimal::shift_rounding(aligned, (11 + normal - magnitude) as u32) as u64;
            // The leading bit, and any carry out of it, add themselves to the exponent field.
            f64::from_bits((((normal + 1022) as u64) << 52) + rounded)
        }
    }
}
