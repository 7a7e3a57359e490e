//! From a Lua value to any format.

use serde::ser::{Error as _, SerializeMap as _, SerializeSeq as _};
use serde::{Serialize, Serializer};

use super::DeserializeOptions;
use super::walk::Walk;
use crate::string::text_of;
use crate::{AnyUserData, LuaString, Result, Table, Value};

/// A value with options for writing it, from [`Value::to_serializable`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct SerializableValue<'a> {
    value: &'a Value,
    options: DeserializeOptions,
}

impl Value {
    /// It with options for how it is serialized.
    ///
    /// ```
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// let value: moonphase::Value = lua.load("{ b = 2, a = 1, show = print }").eval()?;
    /// let plain = value.to_serializable().sort_keys(true).deny_unsupported_types(false);
    /// assert_eq!(serde_json::to_string(&plain).unwrap(), r#"{"a":1,"b":2}"#);
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn to_serializable(&self) -> SerializableValue<'_> {
        SerializableValue { value: self, options: DeserializeOptions::new() }
    }
}

macro_rules! setters {
    ($($option:ident),*) => {$(
        #[doc = concat!("Sets [`DeserializeOptions::", stringify!($option), "`](DeserializeOptions#structfield.", stringify!($option), ").")]
        pub fn $option(self, is_on: bool) -> Self {
            SerializableValue { options: self.options.$option(is_on), ..self }
        }
    )*};
}

impl SerializableValue<'_> {
    setters!(deny_unsupported_types, deny_recursive_tables, sort_keys);
    setters!(encode_empty_tables_as_array, detect_mixed_tables);
}

impl Serialize for SerializableValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Part(self.value, &Walk::new(self.options)).serialize(serializer)
    }
}

/// A table whose keys are the numbers from 1 on is a sequence, and any other a map. Functions, coroutines and
/// userdata that is not [serializable](crate::Lua::create_ser_userdata) are errors.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_serializable().serialize(serializer)
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Value::Table(self.clone()).serialize(serializer)
    }
}

impl Serialize for LuaString {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = self.copy(|bytes| match text_of(bytes) {
            Ok(text) => serializer.serialize_str(text),
            Err(_) => serializer.serialize_bytes(bytes),
        });
        written.map_err(S::Error::custom)?
    }
}

impl Serialize for AnyUserData {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.with_serializable(|data| data.serialize(serializer)).map_err(S::Error::custom)?
    }
}

/// A value that a walk has come to.
struct Part<'a>(&'a Value, &'a Walk);

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Part(value, walk) = *self;
        match value {
            _ if value.is_nil() || value.is_null() || walk.skips(value) => serializer.serialize_unit(),
            Value::Boolean(value) => serializer.serialize_bool(*value),
            Value::Integer(n) => serializer.serialize_i64(*n),
            Value::Number(n) => serializer.serialize_f64(*n),
            Value::String(string) => string.serialize(serializer),
            Value::Table(table) => {
                walk.within(table, || Ok(write_table(table, walk, serializer))).map_err(S::Error::custom)?
            }
            Value::UserData(userdata) => userdata.serialize(serializer),
            _ => Err(S::Error::custom(format_args!("a {} cannot be serialized", value.type_name()))),
        }
    }
}

/// The entries are listed first, since some formats write how many there are.
fn write_table<S: Serializer>(table: &Table, walk: &Walk, serializer: S) -> Result<S::Ok, S::Error> {
    if let Some(len) = walk.array_len(table).map_err(S::Error::custom)? {
        let elements = walk.elements(table, len).map(|entry| entry.map(|(_, value)| value));
        let elements = elements.collect::<Result<Vec<_>>>().map_err(S::Error::custom)?;
        let mut sequence = serializer.serialize_seq(Some(elements.len()))?;
        elements.iter().try_for_each(|value| sequence.serialize_element(&Part(value, walk)))?;
        return sequence.end();
    }
    let pairs: Vec<_> = walk.pairs(table).and_then(Iterator::collect).map_err(S::Error::custom)?;
    let mut map = serializer.serialize_map(Some(pairs.len()))?;
    pairs.iter().try_for_each(|(key, value)| map.serialize_entry(&Part(key, walk), &Part(value, walk)))?;
    map.end()
}
