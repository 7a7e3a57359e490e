//! A table as a list. Each operation is one turn, in which no other thread comes between.

use super::table_in;
use crate::stack::Entrance;
use crate::{Error, FromLua, IntoLua, Nil, Result, Table, Value};

impl Table {
    /// `table[#table + 1] = value`.
    pub fn push(&self, value: impl IntoLua) -> Result<()> {
        let _locked = self.0.link().lock();
        self.set(self.len()?.wrapping_add(1), value)
    }

    /// As [`push`](Table::push), without metamethods.
    pub fn raw_push(&self, value: impl IntoLua) -> Result<()> {
        let _locked = self.0.link().lock();
        self.raw_set(self.border()?.wrapping_add(1), value)
    }

    /// Removes and returns `table[#table]`, which is `nil` for an empty table.
    pub fn pop<V: FromLua>(&self) -> Result<V> {
        let _locked = self.0.link().lock();
        self.take_last(self.len()?, false)
    }

    /// As [`pop`](Table::pop), without metamethods.
    pub fn raw_pop<V: FromLua>(&self) -> Result<V> {
        let _locked = self.0.link().lock();
        self.take_last(self.border()?, true)
    }

    fn take_last<V: FromLua>(&self, len: i64, is_raw: bool) -> Result<V> {
        if len < 1 {
            return V::from_lua(Nil, &self.0.lua());
        }
        let value = self.read(len, is_raw)?;
        self.write(len, Nil, is_raw).map(|()| value)
    }

    /// As `table.insert` at a position, without metamethods.
    pub fn raw_insert(&self, position: i64, value: impl IntoLua) -> Result<()> {
        self.with(|stack, slot| {
            value.push_onto(stack)?;
            let len = table_in(stack.vm, slot).border(stack.vm);
            if !(1..=len.saturating_add(1)).contains(&position) {
                return Err(out_of_bounds(position));
            }
            stack.run(0, |vm| {
                let table = table_in(vm, slot);
                shift(vm, table, (position..=len).rev(), 1)?;
                table.set_int(vm, position, vm.peek(0))
            })
        })
    }

    /// As `table.remove` for an integer, and as `rawset` with `nil` for any other key.
    pub fn raw_remove(&self, key: impl IntoLua) -> Result<()> {
        let key = key.into_lua(&self.0.lua())?;
        let Value::Integer(position) = key else { return self.raw_set(key, Nil) };
        self.with(|stack, slot| {
            let len = table_in(stack.vm, slot).border(stack.vm);
            if !(1..=len).contains(&position) {
                return Err(out_of_bounds(position));
            }
            stack.run(0, |vm| {
                let table = table_in(vm, slot);
                shift(vm, table, (position..=len).skip(1), -1)?;
                table.set_int(vm, len, vm::Value::Nil)
            })
        })
    }

    fn border(&self) -> Result<i64> {
        self.with(|stack, slot| Ok(table_in(stack.vm, slot).border(stack.vm)))
    }
}

/// A table with holes may have a huge border, so each move is paid for.
fn shift<'a>(
    vm: &'a vm::Lua,
    table: vm::Table<'a>,
    mut keys: impl Iterator<Item = i64>,
    by: i64,
) -> vm::Result<()> {
    keys.try_for_each(|key| {
        vm.spend(1)?;
        table.set_int(vm, key.wrapping_add(by), table.get_int(key))
    })
}

fn out_of_bounds(position: i64) -> Error {
    Error::runtime(format_args!("position {position} is out of bounds"))
}

/// Whether its [sequence's values](Table::sequence_values) are these.
impl<T: IntoLua + Clone> PartialEq<[T]> for Table {
    fn eq(&self, other: &[T]) -> bool {
        let lua = self.0.lua();
        let mut expected = other.iter().map(|value| value.clone().into_lua(&lua).ok());
        let all_match = self.sequence_values::<Value>().all(|value| {
            value.ok().zip(expected.next().flatten()).is_some_and(|(value, expected)| value == expected)
        });
        all_match && expected.next().is_none()
    }
}

impl<T: IntoLua + Clone> PartialEq<&[T]> for Table {
    fn eq(&self, other: &&[T]) -> bool {
        *self == **other
    }
}

impl<T: IntoLua + Clone, const N: usize> PartialEq<[T; N]> for Table {
    fn eq(&self, other: &[T; N]) -> bool {
        *self == other[..]
    }
}
