//! Lua values as JSON.

use semantics::number::{FloatFormat, FloatStyle};
use stdlib::kit::*;
use vm::Unwind;

use crate::settings::{Choices, NonFinite, Settings};
use crate::{ARRAY_METATABLE, EMPTY_ARRAY_METATABLE, MAX_DEPTH, empty_array};

/// `cjson.encode(value)`.
#[lua_fn]
pub fn encode(lua: &mut Lua) -> Result<usize> {
    lua.check(lua.top() == 1, 1, "expected 1 argument")?;
    let settings = Settings::of(lua)?;
    let (choices, indent) = (settings.choices.get(), settings.indent.borrow().clone());
    let mut encoder = Encoder { choices, indent, out: Buffer::new(), depth: 0 };
    if !encoder.is_skipped(lua.get(1)) {
        encoder.pop_value(lua)?;
    }
    encoder.out.to_str(lua).push_all(lua)
}

/// Tables are kept on the Lua stack, as their metamethods may run.
struct Encoder {
    choices: Choices,
    indent: Vec<u8>,
    out: Buffer,
    depth: i32,
}

enum Layout {
    Object,
    Array(i64),
    /// An array whose holes `__index` may fill.
    Proxy(i64),
}

/// The letter after the backslash for each byte that needs one.
const ESCAPES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = match byte as u8 {
            8 => b'b',
            b'\t' => b't',
            b'\n' => b'n',
            12 => b'f',
            b'\r' => b'r',
            0..0x20 | 0x7f => b'u',
            same @ (b'"' | b'\\' | b'/') => same,
            _ => 0,
        };
        byte += 1;
    }
    table
};

fn refuse(lua: &Lua, value: Value<'_>, reason: &str) -> Unwind {
    lua.error(format!("Cannot serialise {}: {reason}", value.type_name()))
}

fn table_in(lua: &Lua, slot: usize) -> Result<Table<'_>> {
    lua.arg(slot)
}

impl Encoder {
    fn is_skipped(&self, value: Value<'_>) -> bool {
        self.choices.skips_unsupported
            && matches!(value, Value::Function(_) | Value::Userdata(_) | Value::Thread(_) | Value::CData(_))
    }

    #[inline]
    fn pop_value(&mut self, lua: &mut Lua) -> Result<()> {
        match lua.peek(0) {
            Value::Table(_) => self.pop_table(lua),
            _ => self.scalar(lua, lua.pop()),
        }
    }

    fn scalar(&mut self, lua: &Lua, value: Value<'_>) -> Result<()> {
        let word: &[u8] = match value {
            Value::Str(text) => return self.string(lua, text.as_bytes()),
            Value::Float(x) => return self.number(lua, x),
            Value::Int(n) => return self.out.append(lua, Value::Int(n)).map(drop),
            Value::Bool(true) => b"true",
            Value::Bool(false) => b"false",
            Value::Nil | Value::LightUserdata(0) => b"null",
            Value::LightUserdata(address) if address == empty_array() => b"[]",
            _ => return Err(refuse(lua, value, "type not supported")),
        };
        self.out.extend(lua, word)
    }

    fn string(&mut self, lua: &Lua, mut text: &[u8]) -> Result<()> {
        self.out.push(lua, b'"')?;
        while let Some(at) = text.iter().position(|&byte| ESCAPES[usize::from(byte)] != 0) {
            self.out.extend(lua, &text[..at])?;
            match ESCAPES[usize::from(text[at])] {
                b'/' if !self.choices.escapes_slash => self.out.push(lua, b'/')?,
                b'u' => self.out.extend(lua, format!("\\u{:04x}", text[at]).as_bytes())?,
                letter => self.out.extend(lua, &[b'\\', letter])?,
            }
            text = &text[at + 1..];
        }
        self.out.extend(lua, text)?;
        self.out.push(lua, b'"')
    }

    fn number(&mut self, lua: &Lua, x: f64) -> Result<()> {
        if !x.is_finite() {
            let word = match self.choices.non_finite {
                NonFinite::Refuse => return Err(refuse(lua, x.into(), "must not be NaN or Infinity")),
                NonFinite::Null => "null",
                NonFinite::Name if x.is_nan() => "NaN",
                NonFinite::Name if x < 0.0 => "-Infinity",
                NonFinite::Name => "Infinity",
            };
            return self.out.extend(lua, word.as_bytes());
        }
        let precision = self.choices.precision as u8;
        let format = FloatFormat {
            style: FloatStyle::General,
            precision: Some(precision),
            alternate: false,
            decimal_point: b'.',
        };
        let whole = x.abs() as u32;
        self.out.write(lua, 1 + format.max_len(x), |out| {
            if x.is_sign_negative() {
                out.push(b'-');
            }
            if f64::from(whole) == x.abs() && precision >= 10 {
                out.decimal(whole.into());
            } else {
                format.write(x, out);
            }
        })
    }

    fn pop_table(&mut self, lua: &mut Lua) -> Result<()> {
        self.depth += 1;
        if self.depth > self.choices.encode_depth.min(MAX_DEPTH) || !lua.reserve(4) {
            return Err(lua.error(format!("Cannot serialise, excessive nesting ({})", self.depth)));
        }
        let slot = lua.top();
        let (count, end) = match self.layout(lua, slot)? {
            Layout::Object => (self.members(lua, slot)?, b'}'),
            Layout::Array(len) => (self.elements(lua, slot, len, false)?, b']'),
            Layout::Proxy(len) => (self.elements(lua, slot, len, true)?, b']'),
        };
        self.depth -= 1;
        lua.set_top(slot - 1);
        if count > 0 {
            self.break_line(lua)?;
        }
        self.out.push(lua, end)
    }

    fn layout(&self, lua: &mut Lua, slot: usize) -> Result<Layout> {
        let has_metatable = |lua: &Lua, name| {
            let metatable = lua.metatable(lua.get(slot));
            metatable.is_some_and(|own| lua.registry().get_field(lua, name).raw_equals(own.into()))
        };
        if has_metatable(lua, ARRAY_METATABLE) {
            return Ok(Layout::Array(table_in(lua, slot)?.border(lua)));
        }
        let length = lua.metafield(lua.get(slot), "__len");
        if !length.is_nil() {
            (length, lua.get(slot)).push_all(lua)?;
            lua.call(1, Results::Exactly(1))?;
            return Ok(Layout::Proxy(lua.to_number(lua.pop()).map_or(0, |len| len.to_float() as i64)));
        }
        let table = table_in(lua, slot)?;
        Ok(match self.largest_index(lua, table)? {
            Some(0) if !self.choices.empty_is_object => Layout::Array(0),
            Some(len @ 1..) if table.metatable().is_some() => Layout::Proxy(len),
            Some(len @ 1..) => Layout::Array(len),
            _ if has_metatable(lua, EMPTY_ARRAY_METATABLE) => Layout::Array(table.border(lua)),
            _ => Layout::Object,
        })
    }

    /// None unless the keys are those of an array that is dense enough.
    fn largest_index<'a>(&self, lua: &'a Lua, table: Table<'a>) -> Result<Option<i64>> {
        let (mut largest, mut count) = (0, 0);
        for (key, _) in table.entries(lua) {
            let Some(index @ 1..) = key.as_number().and_then(|key| key.to_int()) else { return Ok(None) };
            (largest, count) = (largest.max(index), count + 1);
        }
        let Choices { sparse_ratio, sparse_safe, sparse_is_object, .. } = self.choices;
        if sparse_ratio == 0 || largest <= (count * i64::from(sparse_ratio)).max(sparse_safe.into()) {
            Ok(Some(largest))
        } else if sparse_is_object {
            Ok(None)
        } else {
            Err(refuse(lua, table.into(), "excessively sparse array"))
        }
    }

    #[inline]
    fn separate(&mut self, lua: &Lua, count: &mut usize) -> Result<()> {
        if *count > 0 {
            self.out.push(lua, b',')?;
        }
        *count += 1;
        self.break_line(lua)
    }

    #[inline]
    fn break_line(&mut self, lua: &Lua) -> Result<()> {
        if self.indent.is_empty() {
            return Ok(());
        }
        self.out.push(lua, b'\n')?;
        (0..self.depth).try_for_each(|_| self.out.extend(lua, &self.indent))
    }

    fn elements(&mut self, lua: &mut Lua, slot: usize, len: i64, is_proxy: bool) -> Result<usize> {
        self.out.push(lua, b'[')?;
        let mut count = 0;
        for index in 1..=len {
            if is_proxy {
                (lua.get(slot), index).push_all(lua)?;
                lua.index()?;
            } else {
                lua.push(table_in(lua, slot)?.get_int(index));
            }
            if self.is_skipped(lua.peek(0)) {
                lua.pop();
            } else {
                self.separate(lua, &mut count)?;
                self.pop_value(lua)?;
            }
        }
        Ok(count)
    }

    fn members(&mut self, lua: &mut Lua, slot: usize) -> Result<usize> {
        self.out.push(lua, b'{')?;
        let mut count = 0;
        lua.push(Value::Nil);
        while let Some((key, value)) = table_in(lua, slot)?.next(lua, lua.get(slot + 1))? {
            lua.set(slot + 1, key);
            if !self.is_skipped(value) {
                self.separate(lua, &mut count)?;
                self.key(lua, key)?;
                lua.push(value);
                self.pop_value(lua)?;
            }
        }
        Ok(count)
    }

    fn key(&mut self, lua: &Lua, key: Value<'_>) -> Result<()> {
        match key {
            Value::Str(name) => self.string(lua, name.as_bytes())?,
            Value::Int(_) | Value::Float(_) => {
                self.out.push(lua, b'"')?;
                self.scalar(lua, key)?;
                self.out.push(lua, b'"')?;
            }
            _ => return Err(refuse(lua, key, "table key must be a number or string")),
        }
        self.out.extend(lua, if self.indent.is_empty() { b":" } else { b": " })
    }
}
