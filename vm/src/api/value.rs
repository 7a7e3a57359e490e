//! Values as libraries see them.
//!
//! Invariant: a `Value` is made only of a live `Val`, with the lifetime of a borrow of its state.

use semantics::number::Number;

use super::{CData, Function, Str, Table, Thread, Userdata};
use crate::heap::Gc;
use crate::value::{Tag, Val};

/// A Lua value. On a version without integers an `Int` must not reach Lua code: see `Lua::integer`.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "they are Lua's own types")]
pub enum Value<'a> {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    LightUserdata(usize),
    Str(Str<'a>),
    Table(Table<'a>),
    Function(Function<'a>),
    Userdata(Userdata<'a>),
    Thread(Thread<'a>),
    CData(CData<'a>),
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub(crate) fn new(raw: Val) -> Value<'a> {
        match raw.tag {
            Tag::False => Value::Bool(false),
            Tag::True => Value::Bool(true),
            Tag::Int => Value::Int(raw.bits as i64),
            Tag::Float => Value::Float(f64::from_bits(raw.bits)),
            Tag::LightUserdata => Value::LightUserdata(raw.bits as usize),
            Tag::Str => Value::Str(Str::new(Gc::at(raw.bits))),
            Tag::Table => Value::Table(Table::new(Gc::at(raw.bits))),
            Tag::Closure | Tag::Native => Value::Function(Function::new(raw)),
            Tag::Userdata => Value::Userdata(Userdata::new(Gc::at(raw.bits))),
            Tag::Thread => Value::Thread(Thread::new(Gc::at(raw.bits))),
            Tag::CData => Value::CData(CData::new(Gc::at(raw.bits))),
            _ => Value::Nil,
        }
    }

    #[inline(always)]
    pub(crate) fn raw(self) -> Val {
        match self {
            Value::Nil => Val::NIL,
            Value::Bool(value) => Val::bool(value),
            Value::Int(n) => Val::int(n),
            Value::Float(n) => Val::float(n),
            Value::LightUserdata(address) => Val { bits: address as u64, tag: Tag::LightUserdata },
            Value::Str(string) => string.0.into(),
            Value::Table(table) => table.0.into(),
            Value::Function(function) => function.raw(),
            Value::Userdata(userdata) => userdata.0.into(),
            Value::Thread(thread) => thread.0.into(),
            Value::CData(cdata) => cdata.0.into(),
        }
    }

    /// Whether it is nil.
    #[inline]
    pub fn is_nil(self) -> bool {
        matches!(self, Value::Nil)
    }

    /// Whether it is neither nil nor false.
    #[inline]
    pub fn is_truthy(self) -> bool {
        !matches!(self, Value::Nil | Value::Bool(false))
    }

    /// As `type` gives it.
    #[inline]
    pub fn type_name(self) -> &'static str {
        self.raw().tag.type_name()
    }

    /// `==` without metamethods.
    #[inline]
    pub fn raw_equals(self, other: Value<'_>) -> bool {
        self.raw().raw_equals(other.raw())
    }

    /// What `%p` shows, and C code sees; none for nil, booleans and numbers.
    pub fn address(self) -> Option<usize> {
        match self {
            Value::Userdata(userdata) => Some(userdata.0.data_address().addr()),
            Value::Thread(thread) => Some(thread.0.state_address()),
            _ => (self.raw().tag >= Tag::LightUserdata).then_some(self.raw().bits as usize),
        }
    }

    /// The number that it is; a string is none.
    #[inline]
    pub fn as_number(self) -> Option<Number> {
        match self {
            Value::Int(n) => Some(Number::Int(n)),
            Value::Float(n) => Some(Number::Float(n)),
            _ => None,
        }
    }
}

macro_rules! wrapped {
    ($($variant:ident($type:ty)),*) => {$(
        impl<'a> From<$type> for Value<'a> {
            #[inline(always)]
            fn from(value: $type) -> Self {
                Value::$variant(value)
            }
        }
    )*};
}

wrapped!(Bool(bool), Float(f64), Str(Str<'a>), Table(Table<'a>), Function(Function<'a>));
wrapped!(Userdata(Userdata<'a>), Thread(Thread<'a>), CData(CData<'a>));

impl From<Number> for Value<'_> {
    #[inline(always)]
    fn from(number: Number) -> Self {
        match number {
            Number::Int(n) => Value::Int(n),
            Number::Float(n) => Value::Float(n),
        }
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline(always)]
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Nil, Into::into)
    }
}
