//! One conversion of a format: its syntax, and the text that C's `printf` gives for it.

use semantics::number::{FloatFormat, FloatStyle};

/// The most that a conversion writes, other than `%s` and `%q`.
pub const MAX_OUTPUT: usize = 512;

/// A set of `printf`'s flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u8);

impl Flags {
    pub const fn of(mut text: &[u8]) -> Self {
        let mut bits = 0;
        while let [flag, rest @ ..] = text {
            bits |= match flag {
                b'-' => 1,
                b'+' => 2,
                b' ' => 4,
                b'#' => 8,
                b'0' => 16,
                _ => 0,
            };
            text = rest;
        }
        Self(bits)
    }

    #[inline(always)]
    fn has(self, flag: u8) -> bool {
        self.0 & Self::of(&[flag]).0 != 0
    }

    pub fn is_within(self, allowed: Self) -> bool {
        self.0 & !allowed.0 == 0
    }
}

/// What stands between a `%` and its letter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spec {
    pub flags: Flags,
    /// How many flags were written, repeats included.
    pub flag_count: usize,
    width: u8,
    pub precision: Option<u8>,
}

impl Spec {
    /// Reads flags, a width and a precision of two digits each at most. Returns the rest of `text` too.
    #[inline]
    pub fn parse(mut text: &[u8]) -> (Self, &[u8]) {
        let flag_count = text.iter().take_while(|&&byte| Flags::of(&[byte]) != Flags::default()).count();
        let flags = Flags::of(&text[..flag_count]);
        text = &text[flag_count..];
        let width = take_number(&mut text);
        let precision = text.strip_prefix(b".").map(|rest| {
            text = rest;
            take_number(&mut text)
        });
        (Self { flags, flag_count, width, precision }, text)
    }

    /// `%s`, `%c` and `%p`: `text` within the width.
    #[inline]
    pub fn text(self, text: &[u8], out: &mut Vec<u8>) {
        self.lay_out([b"", b""], 0, false, text, out);
    }

    /// `%d` and `%i`.
    #[inline]
    pub fn signed(self, n: i64, out: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        self.integer([self.sign(n < 0), b""], digits.format(n.unsigned_abs()).as_bytes(), false, out);
    }

    /// `%u`, `%o`, `%x` and `%X`.
    pub fn unsigned(self, n: u64, letter: u8, out: &mut Vec<u8>) {
        let (bits, prefix, alphabet): (u32, &[u8], _) = match letter {
            b'o' => (3, b"", b"0123456789abcdef"),
            b'x' => (4, b"0x", b"0123456789abcdef"),
            b'X' => (4, b"0X", b"0123456789ABCDEF"),
            _ => return self.integer([b"", b""], itoa::Buffer::new().format(n).as_bytes(), false, out),
        };
        let mut digits = [0; 22];
        let (mut start, mut rest) = (digits.len(), n);
        while rest != 0 || start == digits.len() {
            start -= 1;
            digits[start] = alphabet[(rest % (1 << bits)) as usize];
            rest >>= bits;
        }
        let alternate = self.flags.has(b'#');
        let prefix = if alternate && n != 0 { prefix } else { b"" };
        self.integer([b"", prefix], &digits[start..], alternate && letter == b'o', out);
    }

    /// `%a`, `%e`, `%f` and `%g`, in the case of `letter`.
    pub fn float(self, x: f64, letter: u8, decimal_point: u8, out: &mut Vec<u8>) {
        let (style, prefix): (_, &[u8]) = match letter.to_ascii_lowercase() {
            b'a' => (FloatStyle::Hexadecimal, if x.is_finite() { b"0x" } else { b"" }),
            b'e' => (FloatStyle::Scientific, b""),
            b'f' => (FloatStyle::Fixed, b""),
            _ => (FloatStyle::General, b""),
        };
        let format =
            FloatFormat { style, precision: self.precision, alternate: self.flags.has(b'#'), decimal_point };
        let start = out.len();
        self.lay_out([self.sign(x.is_sign_negative()), prefix], 0, x.is_finite(), &format.magnitude(x), out);
        if letter.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
    }

    #[inline]
    fn sign(self, negative: bool) -> &'static [u8] {
        match () {
            () if negative => b"-",
            () if self.flags.has(b'+') => b"+",
            () if self.flags.has(b' ') => b" ",
            () => b"",
        }
    }

    #[inline]
    fn integer(self, prefixes: [&[u8]; 2], digits: &[u8], starts_with_zero: bool, out: &mut Vec<u8>) {
        // Zero has no digits of its own: the precision, which is 1 by default, supplies them.
        let digits = if digits == b"0" { b"" } else { digits };
        let zeros = usize::from(self.precision.unwrap_or(1)).saturating_sub(digits.len());
        self.lay_out(prefixes, zeros.max(starts_with_zero.into()), self.precision.is_none(), digits, out);
    }

    #[inline]
    fn lay_out(
        self,
        prefixes: [&[u8]; 2],
        zeros: usize,
        may_pad_with_zeros: bool,
        body: &[u8],
        out: &mut Vec<u8>,
    ) {
        let padding = usize::from(self.width)
            .saturating_sub(prefixes[0].len() + prefixes[1].len() + zeros + body.len());
        let (before, zeros, after) = if self.flags.has(b'-') {
            (0, zeros, padding)
        } else if may_pad_with_zeros && self.flags.has(b'0') {
            (0, zeros + padding, 0)
        } else {
            (padding, zeros, 0)
        };
        (0..before).for_each(|_| out.push(b' '));
        prefixes.into_iter().flatten().for_each(|&byte| out.push(byte));
        (0..zeros).for_each(|_| out.push(b'0'));
        out.extend_from_slice(body);
        (0..after).for_each(|_| out.push(b' '));
    }
}

/// Takes up to two digits off the front of `text`.
#[inline]
fn take_number(text: &mut &[u8]) -> u8 {
    let number;
    (number, *text) = match *text {
        [tens @ b'0'..=b'9', units @ b'0'..=b'9', rest @ ..] => ((tens - b'0') * 10 + (units - b'0'), rest),
        [units @ b'0'..=b'9', rest @ ..] => (units - b'0', rest),
        rest => (0, rest),
    };
    number
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(conversion: &str, x: f64) -> String {
        let (spec, rest) = Spec::parse(conversion.as_bytes());
        let mut out = Vec::new();
        match rest[0] {
            b'd' => spec.signed(x as i64, &mut out),
            letter @ (b'o' | b'x' | b'X') => spec.unsigned(x as u64, letter, &mut out),
            letter => spec.float(x, letter, b'.', &mut out),
        }
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn writes_what_printf_writes() {
        let cases = [
            ("+05d", 42.0, "+0042"),
            ("-6.3d", -7.0, "-007  "),
            ("3.0d", 0.0, "   "),
            ("#.0o", 0.0, "0"),
            ("#o", 8.0, "010"),
            ("#08X", 255.0, "0X0000FF"),
            ("#x", 0.0, "0"),
            ("08.2f", -1.005, "-0001.00"),
            ("08f", f64::INFINITY, "     inf"),
            (" .0E", 25.0, " 2E+01"),
            ("#g", 1.5, "1.50000"),
            ("010.1A", 1.999, "0X002.0P+0"),
        ];
        for (conversion, x, expected) in cases {
            assert_eq!(printed(conversion, x), expected, "%{conversion}");
        }
    }
}
