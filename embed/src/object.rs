//! What tables and userdata have in common.

use crate::path;
use crate::stack::Entrance;
use crate::{AnyUserData, AsyncCall, Error, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Nil};
use crate::{Result, Table, Value};

/// A value that scripts use as an object. All of this honours metamethods.
pub trait ObjectLike: sealed::Handle {
    /// `object[key]`.
    fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.anchor().enter(|stack| {
            stack.push_anchor(self.anchor())?;
            key.push_onto(stack)?;
            stack.run(2, vm::Lua::index)?;
            V::read(stack, stack.vm.top())
        })
    }

    /// `object[key] = value`.
    fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.anchor().enter(|stack| {
            stack.push_anchor(self.anchor())?;
            (key, value).push_all(stack)?;
            stack.run(3, vm::Lua::assign)
        })
    }

    /// `object(arguments)`.
    fn call<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        crate::function::call(self.anchor(), arguments)
    }

    /// As [`call`](ObjectLike::call), letting it call async functions.
    fn call_async<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::of_function(crate::function::bind(self.anchor(), ()), arguments)
    }

    /// `object:name(arguments)`.
    fn call_method<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> Result<R> {
        member(self, name)?.call((self.to_value(), arguments))
    }

    /// As [`call_method`](ObjectLike::call_method), letting it call async functions.
    fn call_async_method<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::of_function(member(self, name), (self.to_value(), arguments))
    }

    /// `object.name(arguments)`.
    fn call_function<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> Result<R> {
        member(self, name)?.call(arguments)
    }

    /// As [`call_function`](ObjectLike::call_function), letting it call async functions.
    fn call_async_function<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::of_function(member(self, name), arguments)
    }

    /// The value at the end of a path such as `servers[1].name` or `["a key"]`. After `?`, a step from `nil` gives `nil`.
    ///
    /// ```
    /// use moonphase::{ObjectLike, Table};
    ///
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
    /// let settings: Table = lua.load("{ servers = { { port = 80 } } }").eval()?;
    /// assert_eq!(settings.get_path::<u16>("servers[1].port")?, 80);
    /// assert_eq!(settings.get_path::<Option<u16>>("servers[2]?.port")?, None);
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    fn get_path<V: FromLua>(&self, path: &str) -> Result<V> {
        let lua = self.anchor().lua();
        let mut value = self.to_value();
        for step in path::parse(path)? {
            value = match value {
                Value::Table(table) => table.get(step.key)?,
                Value::UserData(userdata) => userdata.get(step.key)?,
                Nil if step.is_optional => return lua.unpack(Nil),
                other => {
                    let kind = other.type_name();
                    return Err(Error::runtime(format_args!(
                        "attempt to index a {kind} value (field '{}')",
                        step.key
                    )));
                }
            };
        }
        lua.unpack(value)
    }

    /// `tostring(object)`.
    fn to_string(&self) -> Result<String> {
        self.to_value().to_string()
    }

    /// Another handle to it.
    fn to_value(&self) -> Value;
}

/// What calling `object[name]` calls.
fn member(object: &(impl ObjectLike + ?Sized), name: &str) -> Result<Function> {
    match object.get(name)? {
        Value::Function(function) => Ok(function),
        Value::Table(Table(callable)) | Value::UserData(AnyUserData(callable)) => {
            crate::function::bind(&callable, ())
        }
        other => Err(Error::runtime(format_args!(
            "attempt to call a {} value (field '{name}')",
            other.type_name()
        ))),
    }
}

mod sealed {
    pub trait Handle {
        #[doc(hidden)]
        fn anchor(&self) -> &vm::host::Anchor;
    }
}

macro_rules! objects {
    ($($variant:ident($handle:ty)),*) => {$(
        impl sealed::Handle for $handle {
            fn anchor(&self) -> &vm::host::Anchor {
                &self.0
            }
        }

        impl ObjectLike for $handle {
            fn to_value(&self) -> Value {
                Value::$variant(self.clone())
            }
        }
    )*};
}

objects!(Table(Table), UserData(AnyUserData));
