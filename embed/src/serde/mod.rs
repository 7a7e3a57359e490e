//! Conversions through serde.

mod from_lua;
mod into_lua;
mod options;
mod serialize;
mod userdata;
mod walk;

pub use from_lua::Deserializer;
pub use into_lua::Serializer;
pub use options::{DeserializeOptions, SerializeOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use serialize::SerializableValue;
pub(crate) use userdata::LendSerializable;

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
        value.serialize(Serializer::new(self))
    }

    /// As [`to_value`](Lua::to_value), with options. By their defaults `None` is null wherever it stands, and an
    /// integer that no Lua number is exactly becomes the nearest float, as a time in nanoseconds must before 5.3.
    pub fn to_value_with<T: Serialize + ?Sized>(
        &self,
        value: &T,
        options: SerializeOptions,
    ) -> Result<Value> {
        value.serialize(Serializer::new_with_options(self, options))
    }

    /// A Lua value as any deserializable type. An error tells the path to the part that does not fit.
    pub fn from_value<T: DeserializeOwned>(&self, value: Value) -> Result<T> {
        T::deserialize(Deserializer::new(value))
    }

    /// As [`from_value`](Lua::from_value), with options.
    pub fn from_value_with<T: DeserializeOwned>(
        &self,
        value: Value,
        options: DeserializeOptions,
    ) -> Result<T> {
        T::deserialize(Deserializer::new_with_options(value, options))
    }

    /// [`Value::NULL`].
    pub fn null(&self) -> Value {
        Value::NULL
    }

    /// The metatable that marks a table as a sequence, which tells an empty one from an empty map.
    pub fn array_metatable(&self) -> Result<Table> {
        let _locked = self.link.lock();
        if let Some(known) = self.named_registry_value(ARRAY_METATABLE)? {
            return Ok(known);
        }
        let metatable = self.create_table()?;
        self.set_named_registry_value(ARRAY_METATABLE, &metatable)?;
        Ok(metatable)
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
