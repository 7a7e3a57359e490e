//! Any Lua value.

use std::ffi::c_void;
use std::fmt;

use semantics::number::Number;
use vm::host::Anchor;

use crate::stack::Entrance;
use crate::{AnyUserData, Error, Function, LuaString, Result, Table, Thread};

/// Any Lua value. `==` is Lua's raw equality.
///
/// On 5.1 and 5.2, which have only floats, a whole number of up to 53 bits comes out as an `Integer`.
///
/// With `{:#?}` it shows as Lua would write it, with the contents of tables.
#[derive(Clone, Default)]
pub enum Value {
    /// `nil`.
    #[default]
    Nil,
    /// `true` or `false`.
    Boolean(bool),
    /// An address, or any other word, that Lua only compares.
    LightUserData(usize),
    /// An integer.
    Integer(i64),
    /// A float.
    Number(f64),
    /// A string.
    String(LuaString),
    /// A table.
    Table(Table),
    /// A function.
    Function(Function),
    /// A coroutine.
    Thread(Thread),
    /// A full userdata.
    UserData(AnyUserData),
    /// C data of the LuaJIT profile, such as a 64-bit integer.
    CData(CData),
    /// An error as a value. To scripts it is userdata that `tostring` turns into its message, and that `error` raises.
    Error(Box<Error>),
}

/// The integers of Lua.
pub type Integer = i64;
/// The floats of Lua.
pub type Float = f64;

/// A pointer that Lua only compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LightUserData(pub *mut c_void);

/// A handle to C data, such as `1LL`. [`Lua::display`](crate::Lua::display) gives its digits.
#[derive(Clone)]
pub struct CData(pub(crate) Anchor);

macro_rules! accessors {
    ($($name:ident: $variant:ident($type:ty),)*) => {$(
        #[doc = concat!("The [`", stringify!($type), "`], if it is one.")]
        pub fn $name(&self) -> Option<&$type> {
            if let Value::$variant(handle) = self { Some(handle) } else { None }
        }
    )*};
}

macro_rules! tests {
    ($($name:ident: $variant:ident,)*) => {$(
        #[doc = concat!("Whether it is a [`Value::", stringify!($variant), "`].")]
        pub fn $name(&self) -> bool {
            matches!(self, Value::$variant(_))
        }
    )*};
}

macro_rules! integers {
    ($($name:ident: $type:ty,)*) => {$(
        #[doc = concat!("The `", stringify!($type), "` that it equals, if it is such a number.")]
        pub fn $name(&self) -> Option<$type> {
            <$type>::try_from(self.as_integer()?).ok()
        }
    )*};
}

impl Value {
    /// Stands for null where `nil` would leave a hole, as in a sequence that serde has made.
    pub const NULL: Value = Value::LightUserData(0);

    /// As Lua's `type` gives it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Nil => "nil",
            Value::Boolean(_) => "boolean",
            Value::Integer(_) | Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Table(_) => "table",
            Value::Function(_) => "function",
            Value::Thread(_) => "thread",
            Value::CData(_) => "cdata",
            Value::LightUserData(_) | Value::UserData(_) | Value::Error(_) => "userdata",
        }
    }

    /// Whether it is `nil`.
    pub fn is_nil(&self) -> bool {
        matches!(self, Value::Nil)
    }

    /// Whether it is [`Value::NULL`].
    pub fn is_null(&self) -> bool {
        matches!(self, Value::LightUserData(0))
    }

    tests! {
        is_boolean: Boolean,
        is_light_userdata: LightUserData,
        is_integer: Integer,
        is_number: Number,
        is_string: String,
        is_table: Table,
        is_function: Function,
        is_thread: Thread,
        is_userdata: UserData,
        is_error: Error,
    }

    /// The pointer, if it is one.
    pub fn as_light_userdata(&self) -> Option<LightUserData> {
        let Value::LightUserData(address) = *self else { return None };
        Some(LightUserData(std::ptr::with_exposed_provenance_mut(address)))
    }

    /// The boolean, if it is one.
    pub fn as_boolean(&self) -> Option<bool> {
        if let Value::Boolean(value) = *self { Some(value) } else { None }
    }

    /// The integer that it equals, if it is such a number.
    pub fn as_integer(&self) -> Option<i64> {
        self.number()?.to_int()
    }

    /// Any number, as a float.
    pub fn as_number(&self) -> Option<f64> {
        self.number().map(Number::to_float)
    }

    integers! {
        as_i32: i32,
        as_u32: u32,
        as_i64: i64,
        as_u64: u64,
        as_isize: isize,
        as_usize: usize,
    }

    /// Any number, as the nearest `f32`.
    pub fn as_f32(&self) -> Option<f32> {
        self.as_number().map(|n| n as f32)
    }

    /// Any number, as a float.
    pub fn as_f64(&self) -> Option<f64> {
        self.as_number()
    }

    accessors! {
        as_string: String(LuaString),
        as_table: Table(Table),
        as_function: Function(Function),
        as_thread: Thread(Thread),
        as_userdata: UserData(AnyUserData),
        as_error: Error(Error),
    }

    /// An address that tells an object from all others that are alive. It is null for what is no object.
    pub fn to_pointer(&self) -> *const c_void {
        match self.as_light_userdata() {
            Some(pointer) => pointer.0,
            None => std::ptr::without_provenance(self.anchor().map_or(0, Anchor::address)),
        }
    }

    /// Lua's `==`, which may call `__eq`.
    pub fn equals(&self, other: &Value) -> Result<bool> {
        self.anchor().zip(other.anchor()).map_or_else(|| Ok(self == other), |(a, b)| are_equal(a, b))
    }

    /// It as text. An object gives what Lua's `tostring` does. A number has no state, and so is written as Rust would.
    pub fn to_string(&self) -> Result<String> {
        Ok(match self {
            _ if let Some(anchor) = self.anchor() => return anchor.lua().display(self),
            _ if self.is_null() => "null".into(),
            Value::Boolean(value) => value.to_string(),
            Value::LightUserData(address) => format!("userdata: {address:#x}"),
            Value::Integer(n) => n.to_string(),
            Value::Number(n) => n.to_string(),
            Value::Error(error) => error.to_string(),
            _ => "nil".into(),
        })
    }

    pub(crate) fn number(&self) -> Option<Number> {
        match *self {
            Value::Integer(n) => Some(Number::Int(n)),
            Value::Number(n) => Some(Number::Float(n)),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn anchor(&self) -> Option<&Anchor> {
        match self {
            Value::String(LuaString(anchor))
            | Value::Table(Table(anchor))
            | Value::Function(Function(anchor))
            | Value::Thread(Thread(anchor))
            | Value::CData(CData(anchor))
            | Value::UserData(AnyUserData(anchor)) => Some(anchor),
            _ => None,
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Nil, Value::Nil) => true,
            (Value::Boolean(a), Value::Boolean(b)) => a == b,
            (Value::LightUserData(a), Value::LightUserData(b)) => a == b,
            (Value::String(a), Value::String(b)) => a == b,
            _ if let (Some(a), Some(b)) = (self.number(), other.number()) => a.equals(b),
            _ => self.anchor().zip(other.anchor()).is_some_and(|(a, b)| is_same_object(a, b)),
        }
    }
}

fn is_same_object(a: &Anchor, b: &Anchor) -> bool {
    a.address() == b.address() && a.link() == b.link()
}

/// Lua's `==` on two objects.
pub(crate) fn are_equal(a: &Anchor, b: &Anchor) -> Result<bool> {
    a.enter(|stack| {
        stack.push_anchor(a)?;
        stack.push_anchor(b)?;
        stack.run(2, |vm| vm.compare(frontends::Comparison::Eq))
    })
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            _ if f.alternate() => crate::pretty::write(f, self),
            Value::Nil => f.write_str("Nil"),
            Value::Boolean(value) => write!(f, "Boolean({value})"),
            Value::LightUserData(address) => write!(f, "LightUserData({address:#x})"),
            Value::Integer(n) => write!(f, "Integer({n})"),
            Value::Number(n) => write!(f, "Number({n:?})"),
            Value::String(string) => write!(f, "String({string:?})"),
            Value::Table(table) => table.fmt(f),
            Value::Function(function) => function.fmt(f),
            Value::Thread(thread) => thread.fmt(f),
            Value::UserData(userdata) => userdata.fmt(f),
            Value::CData(data) => data.fmt(f),
            Value::Error(error) => write!(f, "Error({error:?})"),
        }
    }
}

/// Handles that are equal when they are of the same object.
macro_rules! by_identity {
    ($($variant:ident($handle:ident)),*) => {$(
        impl $handle {
            /// An address that tells it from all other objects that are alive.
            pub fn to_pointer(&self) -> *const c_void {
                std::ptr::without_provenance(self.0.address())
            }
        }

        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                is_same_object(&self.0, &other.0)
            }
        }

        impl Eq for $handle {}

        impl std::hash::Hash for $handle {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.address().hash(state);
            }
        }

        impl fmt::Debug for $handle {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                if f.alternate() {
                    return crate::pretty::write(f, &Value::$variant(self.clone()));
                }
                write!(f, "{}({:#x})", stringify!($handle), self.0.address())
            }
        }
    )*};
}

by_identity!(Table(Table), Function(Function), Thread(Thread), UserData(AnyUserData), CData(CData));
