//! From any serializable value to a Lua value.

use serde::{Serialize, ser};

use super::SerializeOptions;
use crate::{Error, ErrorKind, IntoLua, Lua, Result, Table, Value};

/// The name of the struct, and of its one field, that `serde_json` writes for a number of arbitrary precision.
const JSON_NUMBER: &str = "$serde_json::private::Number";

/// Makes Lua values, for a library that drives a serializer itself. [`Lua::to_value`] uses it.
#[derive(Clone, Copy, Debug)]
pub struct Serializer<'a> {
    lua: &'a Lua,
    options: SerializeOptions,
    /// An element, a key or a value that would be `nil` is null, whatever the options.
    fills_holes: bool,
}

/// A table being filled.
pub struct Compound<'a> {
    serializer: Serializer<'a>,
    table: Table,
    /// The name under which the table goes in another.
    variant: Option<&'static str>,
    len: i64,
    key: Value,
    /// What takes the place of the table.
    number: Option<Value>,
}

impl<'a> Serializer<'a> {
    /// That of [`Lua::to_value`].
    pub fn new(lua: &'a Lua) -> Self {
        let options = SerializeOptions::new().serialize_none_to_null(false).deny_inexact_integers(true);
        Serializer { lua, options, fills_holes: true }
    }

    /// That of [`Lua::to_value_with`].
    pub fn new_with_options(lua: &'a Lua, options: SerializeOptions) -> Self {
        Serializer { lua, options, fills_holes: false }
    }

    fn record(self, variant: Option<&'static str>) -> Result<Compound<'a>> {
        self.sequence(0, variant)
    }

    fn sequence(self, len: usize, variant: Option<&'static str>) -> Result<Compound<'a>> {
        let table = self.lua.create_table_with_capacity(len, 0)?;
        Ok(Compound { serializer: self, table, variant, len: 0, key: Value::Nil, number: None })
    }

    /// A value for a place where `nil` would leave a hole.
    fn entry<T: Serialize + ?Sized>(self, value: &T) -> Result<Value> {
        value.serialize(self).map(|value| if value.is_nil() { absent(self.fills_holes) } else { value })
    }
}

fn absent(is_null: bool) -> Value {
    if is_null { Value::NULL } else { Value::Nil }
}

macro_rules! plain {
    ($($method:ident($type:ty)),*) => {$(
        fn $method(self, value: $type) -> Result<Value> {
            value.into_lua(self.lua)
        }
    )*};
}

macro_rules! wide_integers {
    ($($method:ident($type:ty)),*) => {$(
        fn $method(self, value: $type) -> Result<Value> {
            match value.into_lua(self.lua) {
                Err(error) if error.kind() == ErrorKind::Conversion && !self.options.deny_inexact_integers => {
                    Ok(Value::Number(value as f64))
                }
                outcome => outcome,
            }
        }
    )*};
}

impl<'a> ser::Serializer for Serializer<'a> {
    type Ok = Value;
    type Error = Error;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    plain!(
        serialize_bool(bool),
        serialize_f32(f32),
        serialize_f64(f64),
        serialize_char(char),
        serialize_str(&str)
    );
    plain!(serialize_i8(i8), serialize_i16(i16), serialize_i32(i32));
    plain!(serialize_u8(u8), serialize_u16(u16), serialize_u32(u32));
    wide_integers!(serialize_i64(i64), serialize_i128(i128), serialize_u64(u64), serialize_u128(u128));

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Value> {
        self.lua.create_string(bytes).map(Value::String)
    }

    fn serialize_none(self) -> Result<Value> {
        Ok(absent(self.options.serialize_none_to_null))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<Value> {
        Ok(absent(self.options.serialize_unit_to_null))
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Value> {
        Ok(absent(self.options.serialize_unit_to_null))
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<Value> {
        variant.into_lua(self.lua)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<Value> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Value> {
        self.lua.create_table_from([(variant, self.entry(value)?)]).map(Value::Table)
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Compound<'a>> {
        self.sequence(len.unwrap_or(0), None)
    }

    fn serialize_tuple(self, len: usize) -> Result<Compound<'a>> {
        self.sequence(len, None)
    }

    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Compound<'a>> {
        self.sequence(len, None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Compound<'a>> {
        self.sequence(len, Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>> {
        self.record(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>> {
        self.record(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Compound<'a>> {
        self.record(Some(variant))
    }
}

fn number_in(lua: &Lua, numeral: Value) -> Result<Value> {
    let numeral: String = lua.unpack(numeral)?;
    let integer = numeral.parse().ok().and_then(|n: i64| n.into_lua(lua).ok());
    integer.map_or_else(|| numeral.parse().map(Value::Number).map_err(Error::conversion), Ok)
}

impl Compound<'_> {
    fn finish(self) -> Result<Value> {
        match self.variant {
            Some(variant) => self.serializer.lua.create_table_from([(variant, self.table)]).map(Value::Table),
            None => Ok(self.number.unwrap_or(Value::Table(self.table))),
        }
    }
}

macro_rules! sequences {
    ($($trait:ident::$method:ident),*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                self.len += 1;
                self.table.raw_set(self.len, self.serializer.entry(value)?)
            }

            fn end(self) -> Result<Value> {
                // A script may empty it.
                if self.serializer.options.set_array_metatable {
                    self.table.set_metatable(Some(self.serializer.lua.array_metatable()?))?;
                }
                self.finish()
            }
        }
    )*};
}

sequences!(SerializeSeq::serialize_element, SerializeTuple::serialize_element);
sequences!(SerializeTupleStruct::serialize_field, SerializeTupleVariant::serialize_field);

macro_rules! records {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = Value;
            type Error = Error;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
                let value = value.serialize(self.serializer)?;
                if name == JSON_NUMBER && self.serializer.options.detect_serde_json_arbitrary_precision {
                    self.number = Some(number_in(self.serializer.lua, value.clone())?);
                }
                self.table.raw_set(name, value)
            }

            fn end(self) -> Result<Value> {
                self.finish()
            }
        }
    )*};
}

records!(SerializeStruct, SerializeStructVariant);

impl ser::SerializeMap for Compound<'_> {
    type Ok = Value;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.serializer.entry(key).map(|key| self.key = key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.table.raw_set(&self.key, self.serializer.entry(value)?)
    }

    fn end(self) -> Result<Value> {
        self.finish()
    }
}
