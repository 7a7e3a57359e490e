//! Reading a file of saved variables.
//!
//! What the game writes is read directly, which is quick and knows none of the compiler's limits on constants and
//! nesting. That declines anything else, which may then run as the Lua code that it is.

use std::path::Path;

use moonphase::{Lua, Result, Table, Value};

use super::MAX_DEPTH;

/// Each name that the file assigns, with its value.
pub fn in_layout_of_game(lua: &Lua, text: &[u8]) -> Option<Vec<(String, Value)>> {
    // Nothing that is made here is garbage.
    lua.gc_set_running(false);
    let read =
        Reader { lua, rest: text, items: Vec::new(), fields: Vec::new(), buffer: Vec::new() }.assignments();
    lua.gc_set_running(true);
    read
}

/// As `in_layout_of_game`, for any layout.
pub fn by_running(lua: &Lua, text: &[u8], path: &Path) -> Result<Vec<(String, Value)>> {
    let (environment, mut names) = (lua.create_table()?, Vec::new());
    lua.scope(|scope| {
        let assign = scope.create_function_mut(|_, (table, name, value): (Table, String, Value)| {
            table.raw_set(&name, value).map(|()| names.push(name))
        })?;
        let events = [("__index", Value::Table(lua.globals())), ("__newindex", Value::Function(assign))];
        environment.set_metatable(Some(lua.create_table_from(events)?))?;
        lua.load(text).set_name(format!("@{}", path.display())).set_environment(environment.clone()).exec()
    })?;
    names.into_iter().map(|name| environment.raw_get(&name).map(|value| (name, value))).collect()
}

struct Reader<'a> {
    lua: &'a Lua,
    rest: &'a [u8],
    /// The contents of the tables that are open.
    items: Vec<Value>,
    fields: Vec<(Value, Value)>,
    buffer: Vec<u8>,
}

impl<'a> Reader<'a> {
    fn assignments(mut self) -> Option<Vec<(String, Value)>> {
        let mut variables = Vec::new();
        while self.peek().is_some() {
            let name = self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            name.first().filter(|first| !first.is_ascii_digit())?;
            self.expect(b'=')?;
            variables.push((str::from_utf8(name).ok()?.into(), self.value(0)?));
        }
        Some(variables)
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self
            .rest
            .split_at(self.rest.iter().position(|&byte| !is_wanted(byte)).unwrap_or(self.rest.len()));
        taken
    }

    /// The next byte after spaces and comments. It stops at a long comment that has no end, or a level.
    fn peek(&mut self) -> Option<u8> {
        loop {
            self.rest = self.rest.trim_ascii_start();
            self.rest = match self.rest {
                [b'-', b'-', b'[', b'[', comment @ ..]
                    if let Some(end) = memchr::memmem::find(comment, b"]]") =>
                {
                    &comment[end + 2..]
                }
                [b'-', b'-', b'[', b'[' | b'=', ..] => return Some(b'-'),
                [b'-', b'-', comment @ ..] => {
                    &comment[memchr::memchr2(b'\n', b'\r', comment).unwrap_or(comment.len())..]
                }
                rest => return rest.first().copied(),
            };
        }
    }

    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.rest = &self.rest[1..])
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        match self.peek()? {
            b'{' if depth < MAX_DEPTH => self.table(depth + 1).map(Value::Table),
            b'"' => self.string(),
            _ => match self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_.+-/()".contains(&byte)) {
                b"nil" => Some(Value::Nil),
                b"true" => Some(Value::Boolean(true)),
                b"false" => Some(Value::Boolean(false)),
                b"-1/(1/0)" => Some(Value::Number(-0.0)),
                b"0/0" => Some(Value::Number(f64::NAN)),
                numeral @ ([b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]) => {
                    str::from_utf8(numeral).ok()?.parse().ok().map(Value::Number)
                }
                _ => None,
            },
        }
    }

    fn string(&mut self) -> Option<Value> {
        self.rest = &self.rest[1..];
        self.buffer.clear();
        loop {
            let plain = self.take_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n' | b'\r'));
            self.buffer.extend_from_slice(plain);
            let (byte, length) = match *self.rest {
                [b'"', ..] => break,
                [b'\\', byte @ (b'"' | b'\\'), ..] => (byte, 2),
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b'r', ..] => (b'\r', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..] => {
                    (str::from_utf8(&self.rest[1..4]).ok()?.parse().ok()?, 4)
                }
                _ => return None,
            };
            self.buffer.push(byte);
            self.rest = &self.rest[length..];
        }
        self.rest = &self.rest[1..];
        self.lua.create_string(&self.buffer).ok().map(Value::String)
    }

    fn table(&mut self, depth: usize) -> Option<Table> {
        self.rest = &self.rest[1..];
        let (first_item, first_field) = (self.items.len(), self.fields.len());
        while self.peek()? != b'}' {
            if self.expect(b'[').is_some() {
                let key = self.value(depth)?;
                self.expect(b']').and_then(|()| self.expect(b'='))?;
                let value = self.value(depth)?;
                self.fields.push((key, value));
            } else {
                let item = self.value(depth)?;
                self.items.push(item);
            }
            if self.expect(b',').is_none() {
                break;
            }
        }
        self.expect(b'}')?;
        // A constructor's sizes show in `#`, and its items are stored last.
        let (mut items, mut fields) = (self.items.drain(first_item..), self.fields.drain(first_field..));
        let table = self.lua.create_table_with_capacity(items.len(), fields.len()).ok()?;
        fields.try_for_each(|(key, value)| table.raw_set(key, value)).ok()?;
        (1..).zip(&mut items).try_for_each(|(key, item)| table.raw_set(key, item)).ok()?;
        Some(table)
    }
}
