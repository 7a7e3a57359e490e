//! From a Lua value to any deserializable type.

use std::rc::Rc;

use serde::Serialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, IntoDeserializer, Visitor};

use super::walk::{self, Walk};
use super::{DeserializeOptions, SerializeOptions, Serializer};
use crate::stack::Entrance;
use crate::string::text_of;
use crate::{AnyUserData, Error, ErrorKind, Result, Table, Value};

/// Reads a Lua value, for a library that drives a deserializer itself. [`Lua::from_value`](crate::Lua::from_value) uses it.
pub struct Deserializer {
    value: Value,
    walk: Rc<Walk>,
}

impl Deserializer {
    /// That of [`Lua::from_value`](crate::Lua::from_value).
    pub fn new(value: Value) -> Deserializer {
        Deserializer::new_with_options(value, DeserializeOptions::new())
    }

    /// That of [`Lua::from_value_with`](crate::Lua::from_value_with).
    pub fn new_with_options(value: Value, options: DeserializeOptions) -> Deserializer {
        Deserializer { value, walk: Rc::new(Walk::new(options)) }
    }

    fn is_null(&self) -> bool {
        self.value.is_nil() || self.value.is_null() || self.walk.skips(&self.value)
    }

    /// Has serializable userdata give way to what it is serialized as.
    fn opened(mut self) -> Result<Deserializer> {
        if let Some(userdata) = self.value.as_userdata().filter(|userdata| userdata.is_serializable()) {
            self.value = contents(userdata)?;
        }
        Ok(self)
    }

    fn visit_sequence<'de, V: Visitor<'de>>(
        &self,
        table: &Table,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.walk.within(table, || {
            let mut entries = Entries::of(self.walk.elements(table, len), &self.walk);
            let result = visitor.visit_seq(&mut entries)?;
            if entries.rest.next().is_some() {
                Err(Error::conversion("the sequence is too long"))
            } else {
                Ok(result)
            }
        })
    }

    fn with_pairs<T>(&self, table: &Table, visit: impl FnOnce(Entries) -> Result<T>) -> Result<T> {
        self.walk.within(table, || visit(Entries::of(self.walk.pairs(table)?, &self.walk)))
    }
}

fn contents(userdata: &AnyUserData) -> Result<Value> {
    let lua = userdata.0.lua();
    userdata.with_serializable(|data| {
        data.serialize(Serializer::new_with_options(&lua, SerializeOptions::new()))
    })?
}

/// A whole float, such as `2^10`, is as good as an integer.
macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.value {
                Value::Number(n) if n.fract() == 0.0 && (0.0..u64::MAX as f64).contains(&n) => visitor.visit_u64(n as u64),
                _ => Deserializer { value: self.value.as_integer().map_or(self.value, Value::Integer), ..self }.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let this = self.opened()?;
        match &this.value {
            _ if this.is_null() => visitor.visit_unit(),
            Value::Boolean(value) => visitor.visit_bool(*value),
            Value::Integer(n) => visitor.visit_i64(*n),
            Value::Number(n) => visitor.visit_f64(*n),
            Value::String(string) => string.copy(|bytes| match text_of(bytes) {
                Ok(text) => visitor.visit_str(text),
                Err(_) => visitor.visit_bytes(bytes),
            })?,
            Value::Table(table) => match this.walk.array_len(table)? {
                Some(len) => this.visit_sequence(table, len, visitor),
                None => this.with_pairs(table, |pairs| visitor.visit_map(pairs)),
            },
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
        match &self.value {
            Value::Table(table) if let Some(len) = self.walk.sequence_len(table)? => {
                self.visit_sequence(table, len, visitor)
            }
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
        match &self.value {
            Value::Table(table) => self.with_pairs(table, |pairs| visitor.visit_map(pairs)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&str],
        visitor: V,
    ) -> Result<V::Value> {
        if self.value.as_table().is_some_and(Table::is_empty) {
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
        let this = self.opened()?;
        match &this.value {
            Value::String(name) => visitor.visit_enum(name.to_str()?.into_deserializer()),
            Value::Table(table) if table.pairs::<Value, Value>().take(2).count() == 1 => {
                this.with_pairs(table, |pairs| visitor.visit_enum(MapAccessDeserializer::new(pairs)))
            }
            other => Err(Error::expected("the name of a variant, or a table with that one key,", other)),
        }
    }

    /// Serde would take a number for the position of a field.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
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

/// The keys and values of a table, in turn.
struct Entries<'a> {
    rest: walk::Entries<'a>,
    current: (Value, Value),
    walk: &'a Rc<Walk>,
}

impl<'a> Entries<'a> {
    fn of(rest: walk::Entries<'a>, walk: &'a Rc<Walk>) -> Self {
        Entries { rest, current: Default::default(), walk }
    }

    fn reader_of(&self, value: Value) -> Deserializer {
        Deserializer { value, walk: self.walk.clone() }
    }

    fn advance(&mut self) -> Result<bool> {
        Ok(self.rest.next().transpose()?.map(|pair| self.current = pair).is_some())
    }

    fn value<'de, T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value> {
        let value = std::mem::take(&mut self.current.1);
        seed.deserialize(self.reader_of(value)).map_err(|error| under_key(error, &self.current.0))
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

impl<'de> de::SeqAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.advance()?.then(|| self.value(seed)).transpose()
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.advance()?.then(|| seed.deserialize(self.reader_of(self.current.0.clone()))).transpose()
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value> {
        self.value(seed)
    }
}
