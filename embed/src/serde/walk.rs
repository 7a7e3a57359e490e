//! Going through tables as serde sees them, for both ways of reading a Lua value.

use std::cell::RefCell;

use super::DeserializeOptions;
use crate::stack::Entrance;
use crate::{Error, Result, Table, Value};

pub(super) type Entries<'a> = Box<dyn Iterator<Item = Result<(Value, Value)>> + 'a>;

pub(super) struct Walk {
    options: DeserializeOptions,
    /// The addresses of the tables that are being read, outermost first.
    open: RefCell<Vec<usize>>,
}

impl Walk {
    pub fn new(options: DeserializeOptions) -> Walk {
        Walk { options, open: RefCell::default() }
    }

    fn is_open(&self, table: &Table) -> bool {
        self.open.borrow().contains(&table.0.address())
    }

    /// Runs `read`, which copies the entries of `table`.
    pub fn within<T>(&self, table: &Table, read: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_open(table) {
            return Err(Error::conversion("a table contains itself"));
        }
        self.open.borrow_mut().push(table.0.address());
        let outcome = table.copying(read);
        self.open.borrow_mut().pop();
        outcome
    }

    /// Whether the options have `value` left out.
    pub fn skips(&self, value: &Value) -> bool {
        match value {
            Value::Nil | Value::Boolean(_) | Value::Integer(_) | Value::Number(_) | Value::String(_) => false,
            Value::Table(table) => !self.options.deny_recursive_tables && self.is_open(table),
            _ if self.options.deny_unsupported_types || value.is_null() => false,
            Value::UserData(userdata) => !userdata.is_serializable(),
            _ => true,
        }
    }

    /// The length of `table`, if it can be read as a sequence. One that is marked as an array may have holes.
    pub fn sequence_len(&self, table: &Table) -> Result<Option<usize>> {
        match table.sequence_len()? {
            None if self.options.detect_mixed_tables || is_marked(table)? => len_with_holes(table),
            len => Ok(len),
        }
    }

    /// Its length, if a format that has both would write it as a sequence rather than as a map.
    pub fn array_len(&self, table: &Table) -> Result<Option<usize>> {
        Ok(match self.sequence_len(table)? {
            Some(0) if !self.options.encode_empty_tables_as_array && !is_marked(table)? => None,
            len => len,
        })
    }

    /// The first `len` elements, with their keys.
    pub fn elements<'a>(&'a self, table: &'a Table, len: usize) -> Entries<'a> {
        self.without_skipped((1..=len as i64).map(|key| Ok((Value::Integer(key), table.raw_get(key)?))))
    }

    pub fn pairs(&self, table: &Table) -> Result<Entries<'_>> {
        let pairs = self.without_skipped(table.pairs());
        if !self.options.sort_keys {
            return Ok(pairs);
        }
        let mut pairs = pairs.collect::<Result<Vec<_>>>()?;
        pairs.sort_by(|a, b| a.0.order_as_key(&b.0));
        Ok(Box::new(pairs.into_iter().map(Ok)))
    }

    fn without_skipped<'a>(
        &'a self,
        entries: impl Iterator<Item = Result<(Value, Value)>> + 'a,
    ) -> Entries<'a> {
        Box::new(
            entries.filter(|entry| {
                !entry.as_ref().is_ok_and(|(key, value)| self.skips(key) || self.skips(value))
            }),
        )
    }
}

fn is_marked(table: &Table) -> Result<bool> {
    table.metatable().map_or(Ok(false), |metatable| Ok(metatable == table.0.lua().array_metatable()?))
}

/// Its largest key, if all are positive integers and filling the holes costs little.
fn len_with_holes(table: &Table) -> Result<Option<usize>> {
    const ALWAYS_SHORT: usize = 16;
    let mut count = 0;
    let mut largest = 0;
    for pair in table.pairs::<Value, Value>() {
        let Some(key @ 1..) = pair?.0.as_usize() else { return Ok(None) };
        count += 1;
        largest = largest.max(key);
    }
    Ok((largest <= ALWAYS_SHORT.max(2 * count)).then_some(largest))
}
