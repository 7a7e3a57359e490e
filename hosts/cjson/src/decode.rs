//! JSON as Lua values. Like the original, it takes any bytes in strings, and C's forms of numbers.

use semantics::number::{self, Number};
use stdlib::kit::*;
use vm::Unwind;

use crate::settings::{Choices, Settings};
use crate::{ARRAY_METATABLE, MAX_DEPTH, NULL};

/// `cjson.decode(text)`.
#[lua_fn(retried)]
pub fn decode(lua: &Lua) -> Result<Value<'_>> {
    lua.check(lua.top() == 1, 1, "expected 1 argument")?;
    let text: &[u8] = lua.arg(1)?;
    if matches!(text, [0, _, ..] | [_, 0, ..]) {
        return Err(lua.error("JSON parser does not support UTF-16 or UTF-32"));
    }
    let choices = Settings::of(lua)?.choices.get();
    let array_metatable = choices.marks_arrays.then(|| registry_table(lua, ARRAY_METATABLE)).transpose()?;
    let mut parser =
        Parser { lua, text, at: 0, start: 0, depth: 0, choices, array_metatable, unescaped: Vec::new() };
    let first = parser.token()?;
    let value = parser.value(first)?;
    match parser.token()? {
        Token::End => Ok(value),
        other => Err(parser.unexpected("the end", other)),
    }
}

#[derive(Clone, Copy)]
enum Token<'a> {
    /// A bracket, a comma or a colon.
    Mark(u8),
    Scalar(Value<'a>),
    End,
    Bad(&'static str),
}

struct Parser<'a> {
    lua: &'a Lua,
    text: &'a [u8],
    at: usize,
    /// Where the last token starts, or where it went wrong.
    start: usize,
    depth: i32,
    choices: Choices,
    array_metatable: Option<Table<'a>>,
    unescaped: Vec<u8>,
}

impl<'a> Parser<'a> {
    #[cold]
    fn unexpected(&self, expected: &str, token: Token<'a>) -> Unwind {
        let is_whole = !self.text[self.start..self.at.max(self.start)].iter().any(|b| b".eExnN".contains(b));
        let found = match token {
            Token::Mark(b'{') => "T_OBJ_BEGIN",
            Token::Mark(b'}') => "T_OBJ_END",
            Token::Mark(b'[') => "T_ARR_BEGIN",
            Token::Mark(b']') => "T_ARR_END",
            Token::Mark(b':') => "T_COLON",
            Token::Mark(_) => "T_COMMA",
            Token::Scalar(Value::Str(_)) => "T_STRING",
            Token::Scalar(Value::Bool(_)) => "T_BOOLEAN",
            Token::Scalar(Value::LightUserdata(_)) => "T_NULL",
            Token::Scalar(_) if is_whole => "T_INTEGER",
            Token::Scalar(_) => "T_NUMBER",
            Token::End => "T_END",
            Token::Bad(problem) => problem,
        };
        self.lua.error(format!("Expected {expected} but found {found} at character {}", self.start + 1))
    }

    #[inline]
    fn value(&mut self, token: Token<'a>) -> Result<Value<'a>> {
        match token {
            Token::Scalar(value) => Ok(value),
            Token::Mark(mark @ (b'{' | b'[')) => self.container(mark).map(Value::Table),
            other => Err(self.unexpected("value", other)),
        }
    }

    fn container(&mut self, mark: u8) -> Result<Table<'a>> {
        self.depth += 1;
        if self.depth > self.choices.decode_depth.min(MAX_DEPTH) {
            let (depth, at) = (self.depth, self.at);
            return Err(self
                .lua
                .error(format!("Found too many nested data structures ({depth}) at character {at}")));
        }
        let table = if mark == b'{' { self.object() } else { self.array() };
        self.depth -= 1;
        table
    }

    fn object(&mut self) -> Result<Table<'a>> {
        let (object, mut token) = (self.lua.table(0, 0)?, self.token()?);
        if matches!(token, Token::Mark(b'}')) {
            return Ok(object);
        }
        loop {
            let Token::Scalar(key @ Value::Str(_)) = token else {
                return Err(self.unexpected("object key string", token));
            };
            match self.token()? {
                Token::Mark(b':') => token = self.token()?,
                other => return Err(self.unexpected("colon", other)),
            }
            object.set(self.lua, key, self.value(token)?)?;
            match self.token()? {
                Token::Mark(b',') => token = self.token()?,
                Token::Mark(b'}') => return Ok(object),
                other => return Err(self.unexpected("comma or object end", other)),
            }
        }
    }

    fn array(&mut self) -> Result<Table<'a>> {
        let (array, mut token) = (self.lua.table(0, 0)?, self.token()?);
        if self.array_metatable.is_some() {
            self.lua.set_metatable(array.into(), self.array_metatable);
        }
        if matches!(token, Token::Mark(b']')) {
            return Ok(array);
        }
        for index in 1.. {
            array.set_int(self.lua, index, self.value(token)?)?;
            match self.token()? {
                Token::Mark(b',') => token = self.token()?,
                Token::Mark(b']') => break,
                other => return Err(self.unexpected("comma or array end", other)),
            }
        }
        Ok(array)
    }

    #[inline]
    fn token(&mut self) -> Result<Token<'a>> {
        loop {
            self.start = self.at;
            let (token, len) = match &self.text[self.at..] {
                [b' ' | b'\t' | b'\n' | b'\r', ..] => (None, 1),
                [mark @ (b'{' | b'}' | b'[' | b']' | b',' | b':'), ..] => (Some(Token::Mark(*mark)), 1),
                [b'"', ..] => return self.string(),
                [b'-' | b'0'..=b'9', ..] => return Ok(self.number()),
                [b't', b'r', b'u', b'e', ..] => (Some(Token::Scalar(true.into())), 4),
                [b'f', b'a', b'l', b's', b'e', ..] => (Some(Token::Scalar(false.into())), 5),
                [b'n', b'u', b'l', b'l', ..] => (Some(Token::Scalar(NULL)), 4),
                [] | [0, ..] => (Some(Token::End), 0),
                [b'/', b'/', rest @ ..] if self.choices.reads_comments => {
                    (None, 2 + rest.iter().take_while(|&&byte| byte != b'\n').count())
                }
                [b'/', b'*', rest @ ..] if self.choices.reads_comments => {
                    match rest.windows(2).position(|pair| pair == b"*/") {
                        Some(len) => (None, len + 4),
                        None => (Some(self.bad(self.text.len(), "unclosed multi-line comment")), 0),
                    }
                }
                rest if self.choices.reads_invalid_numbers && is_invalid_number(rest) => {
                    return Ok(self.number());
                }
                _ => (Some(Token::Bad("invalid token")), 0),
            };
            self.at += len;
            if let Some(token) = token {
                return Ok(token);
            }
        }
    }

    fn bad(&mut self, at: usize, problem: &'static str) -> Token<'a> {
        self.start = at;
        Token::Bad(problem)
    }

    fn number(&mut self) -> Token<'a> {
        let rest = &self.text[self.at..];
        if !self.choices.reads_invalid_numbers && is_invalid_number(rest) {
            return Token::Bad("invalid number");
        }
        let Ok((mut x, mut len)) = fast_float2::parse_partial::<f64, _>(rest) else {
            return Token::Bad("invalid number");
        };
        if x == 0.0 && matches!(rest.get(len), Some(b'x' | b'X')) {
            let end = len + 1 + rest[len + 1..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
            if let Some(hexadecimal) = number::parse(&rest[..end], &self.lua.rules().number, b'.') {
                (x, len) = (Number::to_float(hexadecimal), end);
            }
        }
        self.at += len;
        Token::Scalar(x.into())
    }

    fn string(&mut self) -> Result<Token<'a>> {
        self.unescaped.clear();
        self.at += 1;
        loop {
            let rest = &self.text[self.at..];
            let len = rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | 0)).unwrap_or(rest.len());
            let (plain, rest) = rest.split_at(len);
            self.at += len;
            if rest.first() == Some(&b'"') && self.unescaped.is_empty() {
                self.at += 1;
                return Ok(Token::Scalar(self.lua.string(plain)?.into()));
            }
            self.unescaped.extend(plain);
            let (character, len) = match rest {
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(Token::Scalar(self.lua.string(&self.unescaped)?.into()));
                }
                [b'\\', b'u', ..] => match unicode_escape(rest) {
                    Some(found) => found,
                    None => return Ok(self.bad(self.at, "invalid unicode escape code")),
                },
                [b'\\', same @ (b'"' | b'\\' | b'/'), ..] => (char::from(*same), 2),
                [b'\\', b'b', ..] => ('\x08', 2),
                [b'\\', b'f', ..] => ('\x0c', 2),
                [b'\\', b'n', ..] => ('\n', 2),
                [b'\\', b'r', ..] => ('\r', 2),
                [b'\\', b't', ..] => ('\t', 2),
                [b'\\', ..] => return Ok(self.bad(self.at, "invalid escape code")),
                _ => return Ok(self.bad(self.at, "unexpected end of string")),
            };
            self.unescaped.extend(character.encode_utf8(&mut [0; 4]).bytes());
            self.at += len;
        }
    }
}

/// Whether it starts as a number that C reads and JSON forbids.
fn is_invalid_number(text: &[u8]) -> bool {
    match text.strip_prefix(b"-").unwrap_or(text) {
        [b'+', ..] | [b'0', b'x' | b'X' | b'0'..=b'9', ..] => true,
        rest => rest.get(..3).is_some_and(|word| matches!(&*word.to_ascii_lowercase(), b"inf" | b"nan")),
    }
}

/// The character of one `\uXXXX` or of a surrogate pair, and the length of that.
fn unicode_escape(text: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    let character = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?.ok()?;
    Some((character, 6 * character.len_utf16()))
}
