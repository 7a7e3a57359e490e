//! Sequences, maps and sets, as tables. Reading one uses no metamethod.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use super::{Copies, FromLua, IntoLua};
use crate::stack::Entrance;
use crate::{Error, Lua, Result, Table, Value};

/// How deeply the tables of one conversion may nest. A table that contains itself ends here.
const MAX_NESTING: usize = 128;
/// What an entry counts for, which is no more than it takes in its table.
const ENTRY_BYTES: usize = 8;

impl Table {
    /// Runs `convert`, which copies the entries of the table, within the limits on nesting and size.
    pub(crate) fn copying<T>(&self, convert: impl FnOnce() -> Result<T>) -> Result<T> {
        struct Level(Rc<Copies>);
        impl Drop for Level {
            fn drop(&mut self) {
                self.0.depth.update(|depth| depth - 1);
            }
        }
        let _locked = self.0.link().lock();
        let _guards = self.0.enter(|stack| {
            let table = self.in_state(stack)?;
            let copies = &stack.context().copies;
            if copies.depth.get() >= MAX_NESTING {
                return Err(Error::conversion(format_args!(
                    "a table contains itself, or tables nest over {MAX_NESTING} deep"
                )));
            }
            let account = stack.start_conversion(0);
            stack.count_copy((table.entries(stack.vm).count() + 1) * ENTRY_BYTES)?;
            copies.depth.update(|depth| depth + 1);
            Ok((account, Level(copies.clone())))
        })?;
        vm::native_stack::with_room(convert)
    }

    /// How many keys it has, if they are the numbers from 1 to that.
    pub(crate) fn sequence_len(&self) -> Result<Option<usize>> {
        self.0.enter(|stack| {
            let table = self.in_state(stack)?;
            let count = table.entries(stack.vm).count();
            Ok((1..=count as i64).all(|key| !table.get_int(key).is_nil()).then_some(count))
        })
    }
}

/// It is an error if the table has holes or other keys, whose values would be lost.
impl<T: FromLua> FromLua for Vec<T> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let table = Table::from_lua(value, lua)?;
        table.copying(|| match table.sequence_len()? {
            Some(_) => table.sequence_values().collect(),
            None => Err(Error::conversion("sequence expected, got a table with holes or other keys")),
        })
    }
}

impl<T: FromLua> FromLua for Box<[T]> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        Vec::from_lua(value, lua).map(Vec::into_boxed_slice)
    }
}

impl<T: FromLua, const N: usize> FromLua for [T; N] {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        let wrong_length =
            |values: Vec<T>| Error::conversion(format_args!("{N} elements expected, got {}", values.len()));
        Vec::from_lua(value, lua)?.try_into().map_err(wrong_length)
    }
}

fn from_pairs<K: FromLua, V: FromLua, C: FromIterator<(K, V)>>(value: Value, lua: &Lua) -> Result<C> {
    let table = Table::from_lua(value, lua)?;
    table.copying(|| table.pairs().collect())
}

impl<K: FromLua + Eq + Hash, V: FromLua, S: BuildHasher + Default> FromLua for HashMap<K, V, S> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        from_pairs(value, lua)
    }
}

impl<K: FromLua + Ord, V: FromLua> FromLua for BTreeMap<K, V> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        from_pairs(value, lua)
    }
}

/// The keys whose values are true, if all values are booleans, and else the values of a sequence.
fn members<T: FromLua, C: FromIterator<T>>(value: Value, lua: &Lua) -> Result<C> {
    let table = Table::from_lua(value, lua)?;
    if table.pairs::<Value, Value>().any(|pair| pair.is_ok_and(|pair| pair.1.as_boolean().is_none())) {
        return Ok(Vec::from_lua(Value::Table(table), lua)?.into_iter().collect());
    }
    let pairs: Vec<(T, bool)> = from_pairs(Value::Table(table), lua)?;
    Ok(pairs.into_iter().filter_map(|(key, is_member)| is_member.then_some(key)).collect())
}

impl<T: FromLua + Eq + Hash, S: BuildHasher + Default> FromLua for HashSet<T, S> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        members(value, lua)
    }
}

impl<T: FromLua + Ord> FromLua for BTreeSet<T> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        members(value, lua)
    }
}

macro_rules! into_table {
    ($([$($generics:tt)*] $type:ty => |$lua:ident, $this:ident| $table:expr;)*) => {$(
        impl<$($generics)*> IntoLua for $type {
            fn into_lua(self, $lua: &Lua) -> Result<Value> {
                let $this = self;
                $table.map(Value::Table)
            }
        }
    )*};
}

into_table! {
    [T: IntoLua] Vec<T> => |lua, values| lua.create_sequence_from(values);
    [T: IntoLua] Box<[T]> => |lua, values| lua.create_sequence_from(values);
    [T: IntoLua, const N: usize] [T; N] => |lua, values| lua.create_sequence_from(values);
    [T: IntoLua + Clone] &[T] => |lua, values| lua.create_sequence_from(values.iter().cloned());
    [K: IntoLua, V: IntoLua, S] HashMap<K, V, S> => |lua, pairs| lua.create_table_from(pairs);
    [K: IntoLua, V: IntoLua] BTreeMap<K, V> => |lua, pairs| lua.create_table_from(pairs);
    [T: IntoLua, S] HashSet<T, S> => |lua, keys| lua.create_table_from(keys.into_iter().map(|key| (key, true)));
    [T: IntoLua] BTreeSet<T> => |lua, keys| lua.create_table_from(keys.into_iter().map(|key| (key, true)));
}
