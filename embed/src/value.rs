//! Any Lua value.

use std::fmt;

use semantics::number::Number;
use vm::host::Anchor;

use crate::{AnyUserData, Function, LuaString, Table, Thread};

/// Any Lua value. `==` is Lua's raw equality.
///
/// On 5.1 and 5.2, which have only floats, a whole number of up to 53 bits comes out as an `Integer`.
#[derive(Clone, Debug, Default)]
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
    /// A 64-bit integer of the LuaJIT profile.
    CData(CData),
}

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
            Value::LightUserData(_) | Value::UserData(_) => "userdata",
        }
    }

    /// Whether it is `nil`.
    pub fn is_nil(&self) -> bool {
        matches!(self, Value::Nil)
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

    accessors! {
        as_string: String(LuaString),
        as_table: Table(Table),
        as_function: Function(Function),
        as_thread: Thread(Thread),
        as_userdata: UserData(AnyUserData),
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

/// Handles that are equal when they are of the same object.
macro_rules! by_identity {
    ($($handle:ident),*) => {$(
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
                write!(f, "{}({:#x})", stringify!($handle), self.0.address())
            }
        }
    )*};
}

by_identity!(Table, Function, Thread, AnyUserData, CData);
