//! Going through a table, without metamethods. All the items of one iterator count as one conversion.

use std::marker::PhantomData;

use super::table_in;
use crate::{FromLua, Result, Table, Value};

/// The keys and values of a table, from [`Table::pairs`].
pub struct TablePairs<K, V> {
    table: Table,
    /// None once there are no more.
    last_key: Option<Value>,
    copied: usize,
    items: PhantomData<fn() -> (K, V)>,
}

/// The values of a sequence, from [`Table::sequence_values`].
pub struct TableSequence<V> {
    table: Table,
    /// None once there are no more.
    next_key: Option<i64>,
    copied: usize,
    items: PhantomData<fn() -> V>,
}

impl Table {
    /// Every key and value, in the order of `next`. Keys may be changed or removed on the way, but not added.
    pub fn pairs<K: FromLua, V: FromLua>(&self) -> TablePairs<K, V> {
        TablePairs { table: self.clone(), last_key: Some(Value::Nil), copied: 0, items: PhantomData }
    }

    /// The values of the keys from 1 up to the first that is absent, without metamethods.
    pub fn sequence_values<V: FromLua>(&self) -> TableSequence<V> {
        TableSequence { table: self.clone(), next_key: Some(1), copied: 0, items: PhantomData }
    }

    /// Calls `visit` with each of its [pairs](Table::pairs), up to the first error.
    pub fn for_each<K: FromLua, V: FromLua>(&self, mut visit: impl FnMut(K, V) -> Result<()>) -> Result<()> {
        self.pairs().try_for_each(|pair| pair.and_then(|(key, value)| visit(key, value)))
    }

    /// Calls `visit` with each of its [sequence's values](Table::sequence_values), up to the first error.
    pub fn for_each_value<V: FromLua>(&self, mut visit: impl FnMut(V) -> Result<()>) -> Result<()> {
        self.sequence_values().try_for_each(|value| visit(value?))
    }
}

impl<K: FromLua, V: FromLua> Iterator for TablePairs<K, V> {
    type Item = Result<(K, V)>;

    fn next(&mut self) -> Option<Self::Item> {
        let key = self.last_key.take()?;
        let pair = self.table.with(|stack, slot| {
            stack.check_native_stack()?;
            stack.push_value(&key)?;
            let is_found = stack.allocate(|vm| {
                let Some((key, value)) = table_in(vm, slot).next(vm, vm.get(slot + 1))? else {
                    return Ok(false);
                };
                vm.push(key);
                vm.push(value);
                Ok(true)
            })?;
            if !is_found {
                return Ok(None);
            }
            self.last_key = Some(stack.hold_itself(stack.vm.peek(1)));
            stack.continue_conversion(&mut self.copied, |stack| {
                Ok(Some((K::read(stack, slot + 2)?, V::read(stack, slot + 3)?)))
            })
        });
        pair.transpose()
    }
}

impl<V: FromLua> Iterator for TableSequence<V> {
    type Item = Result<V>;

    fn next(&mut self) -> Option<Result<V>> {
        let key = self.next_key.take()?;
        let value = self.table.with(|stack, slot| {
            stack.check_native_stack()?;
            let value = table_in(stack.vm, slot).get_int(key);
            if value.is_nil() {
                return Ok(None);
            }
            self.next_key = key.checked_add(1);
            stack.vm.push(value);
            stack.continue_conversion(&mut self.copied, |stack| V::read(stack, slot + 1).map(Some))
        });
        value.transpose()
    }
}
