//! Saved variables as text, in the game's layout.

use std::io::Write;

use anyhow::{Result, ensure};
use moonphase::{Lua, LuaVersion, Table, Value};
use semantics::Rules;
use semantics::bytes::Writer;
use semantics::number::{self, Number};

use super::MAX_DEPTH;

/// A table is written wherever it is referred to, so tables that share parts can come to any size.
const MAX_BYTES: usize = 1 << 30;

/// The version whose text of a float has as many digits as it takes to read back.
const EXACT: Rules = Rules::new(LuaVersion::V55, false);

pub fn text(lua: &Lua, variables: &[(String, Value)]) -> Result<Vec<u8>> {
    let mut file = File { text: b"\n".into(), open: Vec::new() };
    for (name, value) in variables {
        let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        ensure!(
            is_word && lua.load(format!("local {name}")).into_function().is_ok(),
            "'{name}' cannot name a variable"
        );
        write!(file.text, "{name} = ")?;
        file.value(value)?;
        file.text.push(b'\n');
    }
    Ok(file.text)
}

struct File {
    text: Vec<u8>,
    /// The tables that are being written.
    open: Vec<Table>,
}

impl File {
    /// Like the game, this leaves out functions, userdata, coroutines, and a table within itself.
    fn can_write(&self, value: &Value) -> bool {
        match value {
            Value::Table(table) => !self.open.contains(table),
            scalar => is_scalar(scalar),
        }
    }

    fn value(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::Table(table) if self.can_write(value) => self.table(table)?,
            Value::String(string) => self.string(&string.as_bytes())?,
            Value::Boolean(truth) => write!(self.text, "{truth}")?,
            Value::Integer(whole) => self.number(Number::Int(*whole)),
            // Lua 5.1 has one constant for both zeros, so this one must be computed.
            Value::Number(0.0) => self.text.extend(b"-1/(1/0)"),
            Value::Number(x) if x.is_finite() => self.number(Number::Float(*x)),
            Value::Number(x) if x.is_nan() => self.text.extend(b"0/0"),
            Value::Number(x) => self.text.extend(if *x > 0.0 { &b"1e999"[..] } else { b"-1e999" }),
            _ => self.text.extend(b"nil"),
        }
        Ok(())
    }

    fn number(&mut self, number: Number) {
        let mut room = [0; number::MAX_TEXT_LEN];
        let mut out = Writer::new(&mut room);
        number::write_text(number, &EXACT.number, b'.', &mut out);
        self.text.extend_from_slice(out.text());
    }

    fn string(&mut self, mut bytes: &[u8]) -> Result<()> {
        self.text.push(b'"');
        while let Some(at) =
            bytes.iter().position(|&byte| byte.is_ascii_control() || byte == b'"' || byte == b'\\')
        {
            self.text.extend_from_slice(&bytes[..at]);
            match bytes[at] {
                b'\n' => self.text.extend(b"\\n"),
                b'\r' => self.text.extend(b"\\r"),
                byte @ (b'"' | b'\\') => self.text.extend([b'\\', byte]),
                byte => write!(self.text, "\\{byte:03}")?,
            }
            bytes = &bytes[at + 1..];
        }
        self.text.extend_from_slice(bytes);
        self.text.push(b'"');
        Ok(())
    }

    fn start_line(&mut self) -> Result<()> {
        ensure!(self.text.len() <= MAX_BYTES, "it would be larger than {} MiB", MAX_BYTES >> 20);
        self.text.push(b'\n');
        self.text.resize(self.text.len() + self.open.len(), b'\t');
        Ok(())
    }

    fn table(&mut self, table: &Table) -> Result<()> {
        ensure!(self.open.len() < MAX_DEPTH, "its tables are nested more than {MAX_DEPTH} deep");
        self.open.push(table.clone());
        self.text.push(b'{');
        let entries = table.pairs::<Value, Value>().collect::<moonphase::Result<Vec<_>>>()?;
        // Holes are written too, so that `#` stays the same, unless they are most of the list.
        let length = Some(table.raw_len()).filter(|&length| length <= 2 * entries.len()).unwrap_or(0) as i64;
        for key in 1..=length {
            self.start_line()?;
            self.value(&table.raw_get(key)?)?;
            self.text.push(b',');
        }
        for (key, value) in &entries {
            if is_scalar(key)
                && self.can_write(value)
                && !key.as_integer().is_some_and(|key| (1..=length).contains(&key))
            {
                self.start_line()?;
                self.text.push(b'[');
                self.value(key)?;
                self.text.extend(b"] = ");
                self.value(value)?;
                self.text.push(b',');
            }
        }
        self.open.pop();
        self.start_line()?;
        self.text.push(b'}');
        Ok(())
    }
}

fn is_scalar(value: &Value) -> bool {
    matches!(value, Value::Boolean(_) | Value::Integer(_) | Value::Number(_) | Value::String(_))
}
