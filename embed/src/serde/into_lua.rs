//! From any serializable value to a Lua value.

use serde::{Serialize, ser};

use crate::{Error, IntoLua, Lua, Result, Table, Value};

#[derive(Clone, Copy)]
pub(super) struct Serializer<'a>(pub &'a Lua);

/// A table being filled.
pub(super) struct Compound<'a> {
    lua: &'a Lua,
    table: Table,
    /// The name under which the table goes in another.
    variant: Option<&'static str>,
    len: i64,
    key: Value,
}

impl<'a> Serializer<'a> {
    fn record(self, variant: Option<&'static str>) -> Result<Compound<'a>> {
        Ok(Compound { lua: self.0, table: self.0.create_table()?, variant, len: 0, key: Value::Nil })
    }

    fn sequence(self, len: usize, variant: Option<&'static str>) -> Result<Compound<'a>> {
        let table = self.0.create_table_with_capacity(len, 0)?;
        Ok(Compound { lua: self.0, table, variant, len: 0, key: Value::Nil })
    }
}

macro_rules! plain {
    ($($method:ident($type:ty)),*) => {$(
        fn $method(self, value: $type) -> Result<Value> {
            value.into_lua(self.0)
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
    plain!(
        serialize_i8(i8),
        serialize_i16(i16),
        serialize_i32(i32),
        serialize_i64(i64),
        serialize_i128(i128)
    );
    plain!(
        serialize_u8(u8),
        serialize_u16(u16),
        serialize_u32(u32),
        serialize_u64(u64),
        serialize_u128(u128)
    );

    fn serialize_bytes(self, bytes: &[u8]) -> Result<Value> {
        self.0.create_string(bytes).map(Value::String)
    }

    fn serialize_none(self) -> Result<Value> {
        Ok(Value::Nil)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<Value> {
        Ok(Value::NULL)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Value> {
        Ok(Value::NULL)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<Value> {
        variant.into_lua(self.0)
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
        self.0.create_table_from([(variant, present(self.0, value)?)]).map(Value::Table)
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

/// A value that a table can hold.
fn present<T: Serialize + ?Sized>(lua: &Lua, value: &T) -> Result<Value> {
    lua.to_value(value).map(|value| if value.is_nil() { Value::NULL } else { value })
}

impl Compound<'_> {
    fn finish(self) -> Result<Value> {
        match self.variant {
            Some(variant) => self.lua.create_table_from([(variant, self.table)]).map(Value::Table),
            None => Ok(Value::Table(self.table)),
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
                self.table.raw_set(self.len, present(self.lua, value)?)
            }

            fn end(self) -> Result<Value> {
                // A script may empty it.
                self.table.set_metatable(Some(self.lua.array_metatable()?))?;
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
                self.table.raw_set(name, self.lua.to_value(value)?)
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
        present(self.lua, key).map(|key| self.key = key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.table.raw_set(&self.key, present(self.lua, value)?)
    }

    fn end(self) -> Result<Value> {
        self.finish()
    }
}
