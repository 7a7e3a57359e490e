//! Conversions through serde.

mod from_lua;
mod into_lua;

use serde::de::DeserializeOwned;
use serde::ser::{Error as _, SerializeMap as _, SerializeSeq as _};
use serde::{Serialize, Serializer};

use crate::string::text_of;
use crate::{Error, Lua, Result, Table, Value};

/// The registry's key for the metatable of sequences.
const ARRAY_METATABLE: &str = "serde array";

impl Lua {
    /// Any serializable value as a Lua value.
    ///
    /// Structs and maps become tables, and so do sequences and tuples, which get the
    /// [metatable of arrays](Lua::array_metatable). A unit variant is its name, and any other
    /// a table with that one key. `None` is `nil`, except within a sequence or a map, where it is [`Value::NULL`].
    ///
    /// ```
    /// #[derive(serde::Serialize, serde::Deserialize, Debug, PartialEq)]
    /// struct Server { port: u16, hosts: Vec<String> }
    ///
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V51);
    /// let server = lua.to_value(&Server { port: 80, hosts: vec![] })?;
    /// let changed = lua.load("local s = ... s.port = s.port + 1 s.hosts[1] = 'a' return s").call(server)?;
    /// assert_eq!(lua.from_value::<Server>(changed)?, Server { port: 81, hosts: vec!["a".into()] });
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub fn to_value<T: Serialize + ?Sized>(&self, value: &T) -> Result<Value> {
        value.serialize(into_lua::Serializer(self))
    }

    /// A Lua value as any deserializable type. An error tells the path to the part that does not fit.
    pub fn from_value<T: DeserializeOwned>(&self, value: Value) -> Result<T> {
        T::deserialize(from_lua::Deserializer(value))
    }

    /// The metatable that marks a table as a sequence, which tells an empty one from an empty map.
    pub fn array_metatable(&self) -> Result<Table> {
        if let Some(known) = self.registry().raw_get(ARRAY_METATABLE)? {
            return Ok(known);
        }
        let metatable = self.create_table()?;
        self.registry().raw_set(ARRAY_METATABLE, &metatable)?;
        Ok(metatable)
    }
}

impl Table {
    /// Its length, if a format that has both would write it as a sequence rather than as a map.
    fn array_len(&self) -> Result<Option<usize>> {
        Ok(match self.sequence_len()? {
            Some(0) if self.metatable() != Some(Lua::of(self.0.link()).array_metatable()?) => None,
            len => len,
        })
    }
}

impl crate::LuaString {
    /// Gives `copy` its bytes, which count as copied.
    fn copy<T>(&self, copy: impl FnOnce(&[u8]) -> T) -> Result<T> {
        Lua::of(self.0.link()).enter(|stack| stack.count_copy(self.as_bytes().len()))?;
        Ok(copy(&self.as_bytes()))
    }
}

/// A table whose keys are the numbers from 1 on is a sequence, and any other a map. Functions, coroutines and
/// userdata are errors.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Nil | Value::LightUserData(0) => serializer.serialize_unit(),
            Value::Boolean(value) => serializer.serialize_bool(*value),
            Value::Integer(n) => serializer.serialize_i64(*n),
            Value::Number(n) => serializer.serialize_f64(*n),
            Value::String(string) => {
                let written = string.copy(|bytes| match text_of(bytes) {
                    Ok(text) => serializer.serialize_str(text),
                    Err(_) => serializer.serialize_bytes(bytes),
                });
                written.map_err(S::Error::custom)?
            }
            Value::Table(table) => table.serialize(serializer),
            _ => Err(S::Error::custom(format_args!("a {} cannot be serialized", self.type_name()))),
        }
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.copying(|| Ok(self.serialize_entries(serializer))).map_err(S::Error::custom)?
    }
}

impl Table {
    fn serialize_entries<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(len) = self.array_len().map_err(S::Error::custom)? {
            let mut sequence = serializer.serialize_seq(Some(len))?;
            for value in self.sequence_values::<Value>() {
                sequence.serialize_element(&value.map_err(S::Error::custom)?)?;
            }
            return sequence.end();
        }
        let pairs: Vec<(Value, Value)> = self.pairs().collect::<Result<_>>().map_err(S::Error::custom)?;
        let mut map = serializer.serialize_map(Some(pairs.len()))?;
        pairs.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
        map.end()
    }
}

impl serde::ser::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Error {
        Error::conversion(message)
    }
}

impl serde::de::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Error {
        Error::conversion(message)
    }
}
