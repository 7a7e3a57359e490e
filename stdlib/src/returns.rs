//! The types that library functions return.

use semantics::number::Number;
use vm::{CData, Function, Lua, Result, Str, Table, Thread, Userdata, Value};

/// A type that becomes one Lua value.
pub trait IntoValue<'a> {
    /// Converts it.
    fn into_value(self, lua: &'a Lua) -> Result<Value<'a>>;
}

macro_rules! conversions {
    (<$a:lifetime> $($($type:ty),+ => |$value:ident, $lua:pat_param| $conversion:expr;)*) => {$($(
        impl<$a> IntoValue<$a> for $type {
            #[inline(always)]
            fn into_value(self, $lua: &$a Lua) -> Result<Value<$a>> {
                let $value = self;
                Ok($conversion)
            }
        }
    )+)*};
}

conversions! { <'a>
    Value<'a> => |value, _| value;
    bool, f64, Number, Str<'a>, Table<'a>, Function<'a>, Userdata<'a>, Thread<'a>, CData<'a> => |value, _| value.into();
    i64 => |n, lua| lua.integer(n);
    i32, u32, u8 => |n, lua| lua.integer(n.into());
    usize => |n, lua| lua.integer(n as i64);
    &str, &[u8], String, Vec<u8> => |text, lua| lua.string(text)?.into();
}

/// `None` is nil.
impl<'a, T: IntoValue<'a>> IntoValue<'a> for Option<T> {
    #[inline(always)]
    fn into_value(self, lua: &'a Lua) -> Result<Value<'a>> {
        self.map_or(Ok(Value::Nil), |value| value.into_value(lua))
    }
}

/// A type that becomes the results of a function.
pub trait Returns<'a> {
    /// Pushes the results, and counts them.
    fn push_all(self, lua: &'a Lua) -> Result<usize>;
}

/// So many results are already on top of the stack.
#[derive(Clone, Copy, Debug)]
pub struct Pushed(pub usize);

impl Returns<'_> for Pushed {
    #[inline(always)]
    fn push_all(self, _: &Lua) -> Result<usize> {
        Ok(self.0)
    }
}

impl Returns<'_> for () {
    #[inline(always)]
    fn push_all(self, _: &Lua) -> Result<usize> {
        Ok(0)
    }
}

impl<'a, T: IntoValue<'a>> Returns<'a> for T {
    #[inline(always)]
    fn push_all(self, lua: &'a Lua) -> Result<usize> {
        lua.push(self.into_value(lua)?);
        Ok(1)
    }
}

impl<'a, T: Returns<'a>> Returns<'a> for Result<T> {
    #[inline(always)]
    fn push_all(self, lua: &'a Lua) -> Result<usize> {
        self?.push_all(lua)
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),+))*) => {$(
        impl<'a, $($type: IntoValue<'a>),+> Returns<'a> for ($($type,)+) {
            #[inline(always)]
            fn push_all(self, lua: &'a Lua) -> Result<usize> {
                Ok(0 $(+ self.$index.push_all(lua)?)+)
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
}

/// Pushes `results`, for a function whose results differ in number or type from one call to another.
#[inline(always)]
pub fn results<'a>(lua: &'a Lua, results: impl Returns<'a>) -> Result<Pushed> {
    results.push_all(lua).map(Pushed)
}
