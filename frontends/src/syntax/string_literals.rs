//! Quoted strings, long strings and long comments.

use std::ops::Range;

use semantics::number::is_space;
use semantics::rules::syntax::Escapes;

use super::fault::{Fault, Parsed};
use super::lexer::Lexer;
use super::token::Token;

/// What starts with a square bracket.
#[derive(PartialEq, Eq)]
pub(super) enum Bracket {
    Single,
    /// Equals signs without a second bracket.
    Broken,
    /// A long bracket with this many equals signs. Its second bracket is still to be read.
    Long(usize),
}

impl Lexer<'_, '_> {
    pub fn long_bracket(&mut self, bracket: u8) -> Bracket {
        self.input.keep();
        let mut level = 0;
        while self.input.keep_if(|byte| byte == b'=') {
            level += 1;
        }
        match level {
            _ if self.input.peek() == Some(bracket) => Bracket::Long(level),
            0 => Bracket::Single,
            _ => Bracket::Broken,
        }
    }

    /// Reads a long string or comment, from its second bracket to its last.
    pub fn long_text(&mut self, level: usize, is_string: bool) -> Parsed {
        let syntax = &self.rules.syntax;
        let refuses_nesting = level == 0 && syntax.nested_brackets_are_error;
        let first_line = self.line;
        self.input.keep();
        if matches!(self.input.peek(), Some(b'\n' | b'\r')) {
            self.newline()?;
        }
        loop {
            self.input.pass_until(is_string, |rest| match refuses_nesting {
                true => rest.iter().position(|byte| b"[]\n\r".contains(byte)),
                false => memchr::memchr3(b']', b'\n', b'\r', rest),
            });
            match self.input.peek() {
                Some(b'\n' | b'\r') => {
                    self.input.kept.push(b'\n');
                    self.newline()?;
                }
                Some(bracket) if self.long_bracket(bracket) == Bracket::Long(level) => {
                    self.input.keep();
                    if bracket == b']' {
                        return Ok(());
                    }
                    let message = "nesting of [[...]] is deprecated";
                    return Err(Fault::Lexical(message.into(), Token::LeftBracket).into());
                }
                Some(_) => {}
                None => {
                    let mut message =
                        format!("unfinished long {}", if is_string { "string" } else { "comment" });
                    if syntax.long_string_error_has_start {
                        message += &format!(" (starting at line {first_line})");
                    }
                    return Err(Fault::Lexical(message, Token::Eof).into());
                }
            }
            if !is_string {
                self.input.kept.clear();
            }
        }
    }

    /// Reads a string in quotes, and says where its value lies among the kept bytes.
    pub fn quoted_string(&mut self, quote: u8) -> Parsed<Range<usize>> {
        self.input.keep();
        loop {
            self.input.keep_while(|byte| byte != quote && !matches!(byte, b'\\' | b'\n' | b'\r'));
            let near = match self.input.peek() {
                Some(b'\\') => {
                    self.escape()?;
                    continue;
                }
                Some(byte) if byte == quote => {
                    self.input.keep();
                    return Ok(1..self.input.kept.len() - 1);
                }
                Some(_) => Token::String,
                None => Token::Eof,
            };
            return Err(Fault::Lexical("unfinished string".into(), near).into());
        }
    }

    /// Reads an escape sequence. Its spelling is kept, for messages, until its value replaces it.
    fn escape(&mut self) -> Parsed {
        let syntax = &self.rules.syntax;
        let lenient = syntax.escapes == Escapes::Lenient;
        let start = self.input.kept.len();
        self.input.keep();
        let Some(letter) = self.input.peek() else { return Ok(()) };
        let value = match letter {
            b'0'..=b'9' => self.decimal_escape(start)?,
            b'\n' | b'\r' => {
                self.newline()?;
                b'\n'
            }
            b'x' if !lenient => {
                self.input.keep();
                self.hexadecimal_digit(start)? << 4 | self.hexadecimal_digit(start)?
            }
            b'z' if !lenient => return self.skip_space(start),
            b'u' if let Some(max) = syntax.max_code_point => return self.unicode_escape(start, max),
            _ => {
                let value = match letter {
                    b'a' => 0x07,
                    b'b' => 0x08,
                    b'f' => 0x0C,
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    b'v' => 0x0B,
                    b'\\' | b'"' | b'\'' => letter,
                    _ if lenient => letter,
                    _ => return Err(self.bad_escape(start, "invalid escape sequence")),
                };
                self.input.skip();
                value
            }
        };
        self.input.kept.truncate(start);
        self.input.kept.push(value);
        Ok(())
    }

    fn skip_space(&mut self, start: usize) -> Parsed {
        self.input.kept.truncate(start);
        self.input.skip();
        loop {
            match self.input.peek() {
                Some(b'\n' | b'\r') => self.newline()?,
                Some(byte) if is_space(byte) => self.input.skip(),
                _ => return Ok(()),
            }
        }
    }

    fn next_digit(&self, radix: u32) -> Option<u32> {
        char::from(self.input.peek()?).to_digit(radix)
    }

    fn decimal_escape(&mut self, start: usize) -> Parsed<u8> {
        let mut value = 0;
        for _ in 0..3 {
            let Some(digit) = self.next_digit(10) else { break };
            value = value * 10 + digit;
            self.input.keep();
        }
        u8::try_from(value).map_err(|_| match self.rules.syntax.escapes {
            Escapes::Lenient => {
                self.input.kept.truncate(start);
                Fault::Lexical("escape sequence too large".into(), Token::String).into()
            }
            Escapes::ShownAlone | Escapes::Uniform => self.escape_fault(start, "decimal escape too large"),
            Escapes::ShownInString => self.bad_escape(start, "decimal escape too large"),
        })
    }

    fn hexadecimal_digit(&mut self, start: usize) -> Parsed<u8> {
        let digit =
            self.next_digit(16).ok_or_else(|| self.bad_escape(start, "hexadecimal digit expected"))?;
        self.input.keep();
        Ok(digit as u8)
    }

    fn unicode_escape(&mut self, start: usize, max: u32) -> Parsed {
        self.input.keep();
        if !self.input.keep_if(|byte| byte == b'{') {
            return Err(self.bad_escape(start, "missing '{'"));
        }
        let mut code = u32::from(self.hexadecimal_digit(start)?);
        while let Some(digit) = self.next_digit(16) {
            if code > max >> 4 {
                return Err(self.bad_escape(start, "UTF-8 value too large"));
            }
            code = code << 4 | digit;
            self.input.keep();
        }
        if !self.input.skip_if(b'}') {
            return Err(self.bad_escape(start, "missing '}'"));
        }
        self.input.kept.truncate(start);
        push_utf8(&mut self.input.kept, code);
        Ok(())
    }

    /// An error that shows the escape with the byte that spoils it.
    fn bad_escape(&mut self, start: usize, message: &str) -> Box<Fault> {
        self.input.keep();
        self.escape_fault(start, message)
    }

    fn escape_fault(&mut self, start: usize, message: &str) -> Box<Fault> {
        let message = match self.rules.syntax.escapes {
            Escapes::ShownAlone => {
                self.input.kept.drain(..start);
                message
            }
            Escapes::Uniform => {
                self.input.kept.truncate(start);
                "invalid escape sequence"
            }
            _ => message,
        };
        Fault::Lexical(message.into(), Token::String).into()
    }
}

/// Appends `code` in the original UTF-8, which has surrogates and up to six bytes.
fn push_utf8(text: &mut Vec<u8>, code: u32) {
    if code < 0x80 {
        return text.push(code as u8);
    }
    let continuations = (code.ilog2() - 1) / 5;
    text.push(0xFF << (7 - continuations) | (code >> (6 * continuations)) as u8);
    text.extend((0..continuations).rev().map(|index| 0x80 | (code >> (6 * index)) as u8 & 0x3F));
}
