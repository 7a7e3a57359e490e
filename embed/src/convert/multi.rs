//! Several values at once: tuples, and lists of any length.

use std::ops::{Deref, DerefMut};

use super::{FromLua, FromLuaMulti, IntoLua, IntoLuaMulti};
use crate::stack::Stack;
use crate::{Lua, Result, Value};

/// Any number of arguments or results of one type. In a tuple it comes last.
///
/// ```
/// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V54);
/// let sum = lua.create_function(|_, terms: moonphase::Variadic<f64>| Ok(terms.iter().sum::<f64>()))?;
/// assert_eq!(sum.call::<f64>((1, 2, 3.5))?, 6.5);
/// # Ok::<(), moonphase::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Variadic<T>(pub Vec<T>);

/// Any number of values of any types.
pub type MultiValue = Variadic<Value>;

impl<T> Variadic<T> {
    /// No values.
    pub const fn new() -> Self {
        Variadic(Vec::new())
    }

    /// No values, with room for `capacity`.
    pub fn with_capacity(capacity: usize) -> Self {
        Variadic(Vec::with_capacity(capacity))
    }

    /// These values.
    pub fn from_vec(values: Vec<T>) -> Self {
        Variadic(values)
    }

    /// Its values.
    pub fn into_vec(self) -> Vec<T> {
        self.0
    }

    /// Adds a first value, and so moves all others.
    pub fn push_front(&mut self, value: T) {
        self.insert(0, value);
    }

    /// Takes the first value, and so moves all others. To go through many, iterate.
    pub fn pop_front(&mut self) -> Option<T> {
        (!self.is_empty()).then(|| self.remove(0))
    }

    /// Adds a last value.
    pub fn push_back(&mut self, value: T) {
        self.push(value);
    }

    /// Takes the last value.
    pub fn pop_back(&mut self) -> Option<T> {
        self.pop()
    }

    /// The first value.
    pub fn front(&self) -> Option<&T> {
        self.first()
    }

    /// The last value.
    pub fn back(&self) -> Option<&T> {
        self.last()
    }
}

impl<T> Default for Variadic<T> {
    fn default() -> Self {
        Variadic::new()
    }
}

impl<T> Deref for Variadic<T> {
    type Target = Vec<T>;
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Variadic<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> From<Vec<T>> for Variadic<T> {
    fn from(values: Vec<T>) -> Self {
        Variadic(values)
    }
}

impl<T> From<Variadic<T>> for Vec<T> {
    fn from(values: Variadic<T>) -> Self {
        values.0
    }
}

impl<'a, T> IntoIterator for &'a Variadic<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<T> FromIterator<T> for Variadic<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Variadic(Vec::from_iter(values))
    }
}

impl<T> IntoIterator for Variadic<T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;
    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<T: IntoLua> IntoLuaMulti for Variadic<T> {
    fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
        self.into_iter().map(|value| value.into_lua(lua)).collect()
    }

    fn push_all(self, stack: &mut Stack) -> Result<usize> {
        let count = self.len();
        stack.reserve(count)?;
        self.into_iter().try_for_each(|value| value.push_onto(stack)).map(|()| count)
    }
}

impl IntoLuaMulti for &MultiValue {
    fn into_lua_multi(self, _: &Lua) -> Result<MultiValue> {
        Ok(self.clone())
    }
}

impl<T: FromLua> FromLuaMulti for Variadic<T> {
    fn from_lua_multi(values: MultiValue, lua: &Lua) -> Result<Self> {
        lua.as_one_conversion(|| values.into_iter().map(|value| T::from_lua(value, lua)).collect())
    }

    fn read_all(stack: &mut Stack, first: usize) -> Result<Self> {
        let _account = stack.start_conversion(0);
        (first..=stack.vm.top()).map(|slot| T::read_all(stack, slot)).collect()
    }
}

impl<T: IntoLua> IntoLuaMulti for T {
    fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
        Ok(Variadic(vec![self.into_lua(lua)?]))
    }

    #[inline(always)]
    fn push_all(self, stack: &mut Stack) -> Result<usize> {
        self.push_onto(stack).map(|()| 1)
    }
}

impl<T: FromLua> FromLuaMulti for T {
    fn from_lua_multi(values: MultiValue, lua: &Lua) -> Result<T> {
        T::from_lua(values.into_iter().next().unwrap_or_default(), lua)
    }

    #[inline(always)]
    fn read_all(stack: &mut Stack, first: usize) -> Result<T> {
        T::read(stack, first).map_err(|error| error.in_argument(first))
    }
}

/// Lua's way to fail without raising an error: `Err(e)` is `nil, e`.
impl<T: IntoLuaMulti, E: IntoLua> IntoLuaMulti for Result<T, E> {
    fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
        match self {
            Ok(values) => values.into_lua_multi(lua),
            Err(error) => (Value::Nil, error).into_lua_multi(lua),
        }
    }
}

impl IntoLuaMulti for () {
    fn into_lua_multi(self, _: &Lua) -> Result<MultiValue> {
        Ok(MultiValue::new())
    }

    #[inline(always)]
    fn push_all(self, _: &mut Stack) -> Result<usize> {
        Ok(0)
    }
}

impl FromLuaMulti for () {
    fn from_lua_multi(_: MultiValue, _: &Lua) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn read_all(_: &mut Stack, _: usize) -> Result<()> {
        Ok(())
    }
}

/// Each element of a tuple is one value, but the last may be several.
macro_rules! tuples {
    ($([$($type:ident $index:tt)*] $last:tt;)*) => {$(
        impl<$($type: IntoLua,)* Last: IntoLuaMulti> IntoLuaMulti for ($($type,)* Last,) {
            fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
                let leading: [Value; $last] = [$(self.$index.into_lua(lua)?),*];
                Ok(leading.into_iter().chain(self.$last.into_lua_multi(lua)?).collect())
            }

            #[inline(always)]
            fn push_all(self, stack: &mut Stack) -> Result<usize> {
                $(self.$index.push_onto(stack)?;)*
                Ok($last + self.$last.push_all(stack)?)
            }
        }

        impl<$($type: FromLua,)* Last: FromLuaMulti> FromLuaMulti for ($($type,)* Last,) {
            fn from_lua_multi(values: MultiValue, lua: &Lua) -> Result<Self> {
                #[allow(unused_mut, reason = "the shortest tuple has only a last element")]
                let mut values = values.into_iter();
                Ok(($($type::from_lua(values.next().unwrap_or_default(), lua)?,)* Last::from_lua_multi(values.collect(), lua)?,))
            }

            #[inline(always)]
            fn read_all(stack: &mut Stack, first: usize) -> Result<Self> {
                let _account = if std::mem::needs_drop::<Self>() { stack.start_conversion(0) } else { None };
                Ok(($($type::read_all(stack, first + $index)?,)* Last::read_all(stack, first + $last)?,))
            }
        }
    )*};
}

tuples! {
    [] 0;
    [A 0] 1;
    [A 0 B 1] 2;
    [A 0 B 1 C 2] 3;
    [A 0 B 1 C 2 D 3] 4;
    [A 0 B 1 C 2 D 3 E 4] 5;
    [A 0 B 1 C 2 D 3 E 4 F 5] 6;
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6] 7;
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7] 8;
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8] 9;
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9] 10;
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10] 11;
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11] 12;
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12] 13;
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13] 14;
    [A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14] 15;
}
