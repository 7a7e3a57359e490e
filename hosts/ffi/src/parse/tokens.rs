//! From the text of C declarations to tokens.

use std::borrow::Cow;

use super::expression::Constant;
use crate::types::{Id, Outcome};

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    /// A name or a keyword.
    Word(&'a [u8]),
    /// An operator or other mark.
    Mark(&'a [u8]),
    Number(Constant),
    Text(Vec<u8>),
    /// What follows a `#` on its line.
    Directive(&'a [u8]),
    /// These two are given for a `$`.
    Name(&'a [u8]),
    Type(Id),
    End,
}

pub struct Spelled<'a> {
    pub token: Token<'a>,
    pub spelling: &'a [u8],
    pub line: usize,
}

const LONG_MARKS: &[&str] = &["...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->"];
const BAD_COUNT: &str = "wrong number of type parameters";

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

/// `text` with each line that ends in a backslash joined to the next. The lines after those keep their numbers.
pub fn join_lines(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let (mut joined, mut owed) = (Vec::new(), 0);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\\\n").or_else(|| line.strip_suffix(b"\\\r\n")) {
            Some(start) => {
                joined.extend(start);
                owed += 1;
            }
            None => joined.extend(line.iter().chain(std::iter::repeat_n(&b'\n', std::mem::take(&mut owed)))),
        }
    }
    joined.into()
}

/// The tokens of `text`, with `parameters` in place of each `$`. The last is `End`.
pub fn read<'a>(mut text: &'a [u8], parameters: Vec<Token<'a>>) -> Outcome<Vec<Spelled<'a>>> {
    let (mut tokens, mut line, mut parameters) = (Vec::new(), 1, parameters.into_iter());
    while let Some(&first) = text.first() {
        let until = |is_end: fn(u8) -> bool| text.iter().position(|&byte| is_end(byte)).unwrap_or(text.len());
        let length = match text {
            [b'/', b'/', ..] | [b'#', ..] => until(|byte| byte == b'\n'),
            [b'/', b'*', rest @ ..] => {
                rest.windows(2).position(|pair| pair == b"*/").map_or(text.len(), |end| end + 4)
            }
            [b'"' | b'\'', ..] => quoted_length(text).ok_or("unfinished string")?,
            _ if is_word_byte(first) => until(|byte| !is_word_byte(byte)),
            _ => {
                LONG_MARKS.iter().find(|mark| text.starts_with(mark.as_bytes())).map_or(1, |mark| mark.len())
            }
        };
        let spelling;
        (spelling, text) = text.split_at(length);
        let malformed = || format!("malformed number near '{}'", String::from_utf8_lossy(spelling));
        let token = match spelling {
            [b'/', b'/' | b'*', ..] | [b'\\' | b' ' | b'\t'..=b'\r'] => None,
            [b'#', directive @ ..] => Some(Token::Directive(directive)),
            [b'$'] => Some(parameters.next().ok_or(BAD_COUNT)?),
            // The body of an inline function, which is skipped, may have floats.
            [b'0'..=b'9', ..] => Some(number(spelling).map_or(Token::Mark(spelling), Token::Number)),
            [b'"', inside @ .., _] => Some(Token::Text(unescape(inside))),
            [b'\'', inside @ .., _] => match unescape(inside)[..] {
                [byte] => Some(Token::Number(Constant::signed((byte as std::ffi::c_char).into()))),
                _ => return Err(malformed()),
            },
            _ if is_word_byte(first) => Some(Token::Word(spelling)),
            _ => Some(Token::Mark(spelling)),
        };
        tokens.extend(token.map(|token| Spelled { token, spelling, line }));
        line += spelling.iter().filter(|&&byte| byte == b'\n').count();
    }
    tokens.push(Spelled { token: Token::End, spelling: b"<eof>", line });
    if parameters.next().is_none() { Ok(tokens) } else { Err(BAD_COUNT.into()) }
}

fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

fn number(spelling: &[u8]) -> Option<Constant> {
    let spelling = str::from_utf8(spelling).ok()?.to_ascii_lowercase();
    let digits = spelling.trim_end_matches(['u', 'l']);
    let value = match digits.as_bytes() {
        [b'0', b'x', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', b'b', ..] => u64::from_str_radix(&digits[2..], 2),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    let value = u32::try_from(value.ok()?).ok()?;
    Some(Constant::new(value.into(), spelling.contains('u') || value > i32::MAX as u32))
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let [first, rest @ ..] = text {
        let digits = |text: &[u8], radix: u32, most: usize| {
            let values = text.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
            values.fold((0u8, 0), |(byte, count), digit| {
                (byte.wrapping_mul(radix as u8).wrapping_add(digit as u8), count + 1)
            })
        };
        let (byte, taken) = match (first, rest) {
            (b'\\', [b'0'..=b'7', ..]) => digits(rest, 8, 3),
            (b'\\', [b'x', more @ ..]) => {
                (digits(more, 16, usize::MAX).0, digits(more, 16, usize::MAX).1 + 1)
            }
            (b'\\', [letter, ..]) => (
                b"abefnrtv"
                    .iter()
                    .position(|known| known == letter)
                    .map_or(*letter, |at| b"\x07\x08\x1b\x0c\n\r\t\x0b"[at]),
                1,
            ),
            _ => (*first, 0),
        };
        bytes.push(byte);
        text = &rest[taken..];
    }
    bytes
}
