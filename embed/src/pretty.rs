//! Values as `{:#?}` shows them: as Lua would write them, with sorted keys. No Lua code runs.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;

use crate::{LuaString, Result, Table, Value};

/// Deeper tables show only their addresses.
const MAX_DEPTH: usize = 32;

pub(crate) fn write(f: &mut fmt::Formatter<'_>, value: &Value) -> fmt::Result {
    Printer { f, seen: HashSet::new() }.value(value, 0)
}

impl Value {
    /// An order of keys: booleans, numbers, strings, and then all else by its address.
    pub(crate) fn order_as_key(&self, other: &Value) -> Ordering {
        let rank = |value: &Value| match value {
            Value::Boolean(truth) => u8::from(*truth),
            Value::Integer(_) | Value::Number(_) => 2,
            Value::String(_) => 3,
            _ => 4,
        };
        rank(self).cmp(&rank(other)).then_with(|| match (self, other) {
            (Value::String(a), Value::String(b)) => a.cmp(b),
            // Integers that are one float are told apart by their own values.
            _ if let Some((a, b)) = self.as_number().zip(other.as_number()) => {
                a.total_cmp(&b).then(self.as_integer().cmp(&other.as_integer()))
            }
            _ => self.to_pointer().cmp(&other.to_pointer()),
        })
    }
}

struct Printer<'a, 'b> {
    f: &'a mut fmt::Formatter<'b>,
    /// A table shows its contents once, so the text is no larger than the data.
    seen: HashSet<usize>,
}

impl Printer<'_, '_> {
    fn value(&mut self, value: &Value, depth: usize) -> fmt::Result {
        match value {
            Value::String(string) => write!(self.f, "{string:?}"),
            Value::Number(n) => write!(self.f, "{n:?}"),
            Value::Table(table) if depth < MAX_DEPTH && self.seen.insert(table.0.address()) => {
                match table.pairs().collect::<Result<_>>() {
                    Ok(pairs) => self.table(table, pairs, depth),
                    Err(_) => self.address("table", value),
                }
            }
            Value::UserData(userdata) if let Ok(Some(name)) = userdata.type_name() => {
                self.address(&name, value)
            }
            _ if value.anchor().is_some() => self.address(value.type_name(), value),
            _ => self.f.write_str(&value.to_string().unwrap_or_default()),
        }
    }

    fn address(&mut self, kind: &str, value: &Value) -> fmt::Result {
        write!(self.f, "{kind}: {:p}", value.to_pointer())
    }

    fn table(&mut self, table: &Table, mut pairs: Vec<(Value, Value)>, depth: usize) -> fmt::Result {
        if pairs.is_empty() {
            return self.f.write_str("{}");
        }
        let is_sequence = matches!(table.sequence_len(), Ok(Some(_)));
        pairs.sort_by(|a, b| a.0.order_as_key(&b.0));
        self.f.write_str("{\n")?;
        for (key, value) in &pairs {
            self.f.write_str(&"  ".repeat(depth + 1))?;
            match key {
                _ if is_sequence => {}
                Value::String(name) if is_name(name) => write!(self.f, "{} = ", name.display())?,
                _ => {
                    self.f.write_str("[")?;
                    self.value(key, MAX_DEPTH)?;
                    self.f.write_str("] = ")?;
                }
            }
            self.value(value, depth + 1)?;
            self.f.write_str(",\n")?;
        }
        write!(self.f, "{}}}", "  ".repeat(depth))
    }
}

fn is_name(key: &LuaString) -> bool {
    let bytes = key.as_bytes();
    bytes.first().is_some_and(|first| !first.is_ascii_digit())
        && bytes.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
