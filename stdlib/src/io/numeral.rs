//! Reading a number from a file.

use semantics::number::{self, Number};

use crate::prelude::*;
use crate::sys::Stream;

/// The longest numeral that can be read.
const MAX_LENGTH: usize = 200;

/// The next number, after any space. What was read of a malformed one is gone.
pub(super) fn read(lua: &Lua, stream: &Stream<'_>) -> Option<Number> {
    let decimal_point = lua.decimal_point();
    let parse = |text: &[u8]| number::parse(text, &lua.rules().number, decimal_point);

    let mut window = [0; 32];
    let buffered = stream.peek_buffered(&mut window);
    if let Some(end) = end_of_plain_numeral(buffered, decimal_point)
        && let Some(number) = parse(&buffered[..end])
    {
        stream.skip_buffered(end);
        return Some(number);
    }

    if lua.rules().system.reads_numbers_with_scanf {
        return stream.scan_float().map(|float| number::stand_in(float, &lua.rules().number));
    }
    let mut scanner = Scanner { stream, text: [0; MAX_LENGTH], length: 0, overflowed: false };
    scanner.scan(decimal_point);
    if scanner.overflowed { None } else { parse(&scanner.text[..scanner.length]) }
}

/// Finds the common case, which every version reads alike: decimal digits that a space follows.
fn end_of_plain_numeral(text: &[u8], decimal_point: u8) -> Option<usize> {
    let start = text.iter().position(|&byte| !number::is_space(byte))?;
    let is_plain = |byte: u8| byte.is_ascii_digit() || byte == b'-' || byte == decimal_point;
    let end = start + text[start..].iter().position(|&byte| !is_plain(byte))?;
    number::is_space(text[end]).then_some(end)
}

/// Takes the longest prefix of the input that could start a numeral.
struct Scanner<'s> {
    stream: &'s Stream<'s>,
    text: [u8; MAX_LENGTH],
    length: usize,
    overflowed: bool,
}

impl Scanner<'_> {
    fn scan(&mut self, decimal_point: u8) {
        while self.stream.peek().is_some_and(number::is_space) {
            self.stream.read_byte();
        }
        self.take_any(b"+-");
        let zero = self.take_any(b"0");
        let hexadecimal = zero && self.take_any(b"xX");
        let is_digit = if hexadecimal { u8::is_ascii_hexdigit } else { u8::is_ascii_digit };

        let mut has_digits = self.take_run(is_digit) || (zero && !hexadecimal);
        if self.take_any(&[b'.', decimal_point]) {
            has_digits |= self.take_run(is_digit);
        }
        if has_digits && self.take_any(if hexadecimal { b"pP" } else { b"eE" }) {
            self.take_any(b"+-");
            self.take_run(u8::is_ascii_digit);
        }
    }

    fn take(&mut self, wanted: impl Fn(&u8) -> bool) -> bool {
        let Some(byte) = self.stream.peek().filter(wanted) else { return false };
        let Some(place) = self.text.get_mut(self.length) else {
            self.overflowed = true;
            return false;
        };
        *place = byte;
        self.length += 1;
        self.stream.read_byte();
        true
    }

    fn take_any(&mut self, wanted: &[u8]) -> bool {
        self.take(|byte| wanted.contains(byte))
    }

    fn take_run(&mut self, wanted: fn(&u8) -> bool) -> bool {
        let start = self.length;
        while self.take(wanted) {}
        self.length > start
    }
}
