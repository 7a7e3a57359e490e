//! From a Lua value to any deserializable type.

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};

use crate::string::text_of;
use crate::{Error, ErrorKind, Result, Table, Value};

pub(super) struct Deserializer(pub Value);

impl Deserializer {
    fn is_null(&self) -> bool {
        matches!(self.0, Value::Nil | Value::LightUserData(0))
    }
}

/// A whole float, such as `2^10`, is as good as an integer.
macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.0 {
                Value::Number(n) if n.fract() == 0.0 && (0.0..u64::MAX as f64).contains(&n) => visitor.visit_u64(n as u64),
                _ => Deserializer(self.0.as_integer().map_or(self.0, Value::Integer)).deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            _ if self.is_null() => visitor.visit_unit(),
            Value::Boolean(value) => visitor.visit_bool(value),
            Value::Integer(n) => visitor.visit_i64(n),
            Value::Number(n) => visitor.visit_f64(n),
            Value::String(string) => string.copy(|bytes| match text_of(bytes) {
                Ok(text) => visitor.visit_str(text),
                Err(_) => visitor.visit_bytes(bytes),
            })?,
            Value::Table(table) if table.array_len()?.is_some() => visit_sequence(&table, visitor),
            Value::Table(table) => table.copying(|| visitor.visit_map(Entries::of(table.pairs()))),
            other => Err(de::Error::invalid_type(de::Unexpected::Other(other.type_name()), &visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Table(table) if table.sequence_len()?.is_some() => visit_sequence(&table, visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Table(table) => table.copying(|| visitor.visit_map(Entries::of(table.pairs()))),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&str],
        visitor: V,
    ) -> Result<V::Value> {
        if self.0.as_table().is_some_and(Table::is_empty) {
            self.deserialize_map(visitor)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.0 {
            Value::String(name) => visitor.visit_enum(name.to_str()?.into_deserializer()),
            Value::Table(table) if table.pairs::<Value, Value>().take(2).count() == 1 => {
                table.copying(|| visitor.visit_enum(MapAccessDeserializer::new(Entries::of(table.pairs()))))
            }
            _ => Err(Error::expected("the name of a variant, or a table with that one key,", &self.0)),
        }
    }

    /// Serde would take a number for the position of a field.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Integer(n) => visitor.visit_str(&n.to_string()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    serde::forward_to_deserialize_any!(bool f32 f64 char str string bytes byte_buf unit unit_struct);
}

fn visit_sequence<'de, V: Visitor<'de>>(table: &Table, visitor: V) -> Result<V::Value> {
    table.copying(|| {
        let numbered = table.sequence_values().zip(1..).map(|(value, key)| Ok((Value::Integer(key), value?)));
        let mut entries = Entries::of(numbered);
        let result = visitor.visit_seq(&mut entries)?;
        if entries.rest.next().is_some() {
            Err(Error::conversion("the sequence is too long"))
        } else {
            Ok(result)
        }
    })
}

/// The keys and values of a table, in turn.
struct Entries<I> {
    rest: I,
    current: (Value, Value),
}

impl<I: Iterator<Item = Result<(Value, Value)>>> Entries<I> {
    fn of(rest: I) -> Self {
        Entries { rest, current: Default::default() }
    }

    fn advance(&mut self) -> Result<bool> {
        Ok(self.rest.next().transpose()?.map(|pair| self.current = pair).is_some())
    }

    fn value<'de, T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value> {
        let value = seed.deserialize(Deserializer(std::mem::take(&mut self.current.1)));
        value.map_err(|error| under_key(error, &self.current.0))
    }
}

/// Puts `key` before the path in the message, as in `at .servers[2].port: invalid type`.
fn under_key(mut error: Error, key: &Value) -> Error {
    if error.kind() == ErrorKind::Conversion {
        let step = match key {
            Value::String(name) => format!(".{:.40}", name.to_string_lossy()),
            Value::Integer(n) => format!("[{n}]"),
            other => format!("[a {}]", other.type_name()),
        };
        error.0.message = match error.message().strip_prefix("at ") {
            Some(rest) => format!("at {step}{rest}"),
            None => format!("at {step}: {error}"),
        };
    }
    error
}

impl<'de, I: Iterator<Item = Result<(Value, Value)>>> de::SeqAccess<'de> for Entries<I> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.advance()?.then(|| self.value(seed)).transpose()
    }
}

impl<'de, I: Iterator<Item = Result<(Value, Value)>>> de::MapAccess<'de> for Entries<I> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.advance()?.then(|| seed.deserialize(Deserializer(self.current.0.clone()))).transpose()
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value> {
        self.value(seed)
    }
}
