//! Tables.

mod iterators;
mod sequence;

pub use iterators::{TablePairs, TableSequence};
use vm::host::Anchor;

use crate::stack::{Entrance, Stack};
use crate::value::are_equal;
use crate::{FromLua, FromLuaMulti, IntoLua, IntoLuaMulti, ObjectLike, Result, Value};

/// A handle to a table. Methods honour metamethods unless their names start with `raw`.
#[derive(Clone)]
pub struct Table(pub(crate) Anchor);

/// The table in `slot`, where `Table::with` has put it.
#[inline(always)]
fn table_in(vm: &vm::Lua, slot: usize) -> vm::Table<'_> {
    let vm::Value::Table(table) = vm.get(slot) else { unreachable!("a handle keeps its type") };
    table
}

impl Table {
    pub(crate) fn in_state<'a>(&self, stack: &'a Stack) -> Result<vm::Table<'a>> {
        let vm::Value::Table(table) = stack.anchored(&self.0)? else {
            unreachable!("a handle keeps its type")
        };
        Ok(table)
    }

    /// Runs `work` with the table on top of the stack, and gives it that slot.
    #[inline(always)]
    fn with<T>(&self, work: impl FnOnce(&mut Stack, usize) -> Result<T>) -> Result<T> {
        self.0.enter(|stack| {
            stack.push_anchor(&self.0)?;
            work(stack, stack.vm.top())
        })
    }

    /// `table[key]`.
    pub fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.read(key, false)
    }

    /// `rawget(table, key)`.
    pub fn raw_get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.read(key, true)
    }

    #[inline]
    fn read<V: FromLua>(&self, key: impl IntoLua, is_raw: bool) -> Result<V> {
        self.with(|stack, slot| {
            stack.check_native_stack()?;
            key.push_onto(stack)?;
            let table = table_in(stack.vm, slot);
            match table.get(stack.vm.peek(0)) {
                vm::Value::Nil if !is_raw && table.metatable().is_some() => stack.run(2, vm::Lua::index)?,
                value => stack.vm.push(value),
            }
            V::read(stack, stack.vm.top())
        })
    }

    /// `table[key] = value`.
    pub fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.write(key, value, false)
    }

    /// `rawset(table, key, value)`.
    pub fn raw_set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.write(key, value, true)
    }

    #[inline]
    fn write(&self, key: impl IntoLua, value: impl IntoLua, is_raw: bool) -> Result<()> {
        self.with(|stack, slot| {
            key.push_onto(stack)?;
            value.push_onto(stack)?;
            if !is_raw && table_in(stack.vm, slot).metatable().is_some() {
                return stack.run(3, vm::Lua::assign);
            }
            let set = |vm: &vm::Lua| table_in(vm, slot).set(vm, vm.peek(1), vm.peek(0));
            let is_valid = matches!(stack.vm.peek(1), vm::Value::Str(_) | vm::Value::Int(_))
                && !table_in(stack.vm, slot).is_frozen();
            if is_valid { stack.allocate_quickly(set) } else { stack.allocate(set) }
        })
    }

    /// `table[key] ~= nil`.
    pub fn contains_key(&self, key: impl IntoLua) -> Result<bool> {
        Ok(!self.get::<Value>(key)?.is_nil())
    }

    /// `#table`.
    pub fn len(&self) -> Result<i64> {
        self.with(|stack, slot| {
            let table = table_in(stack.vm, slot);
            if table.metatable().is_none() {
                return Ok(table.border(stack.vm));
            }
            stack.run(1, vm::Lua::length)?;
            i64::read(stack, slot)
        })
    }

    /// `rawlen(table)`.
    #[track_caller]
    pub fn raw_len(&self) -> usize {
        self.look(|stack, table| table.border(stack.vm) as usize)
    }

    /// Whether it has no key of any kind.
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.look(|stack, table| table.entries(stack.vm).next().is_none())
    }

    #[track_caller]
    fn look<T>(&self, work: impl for<'a> FnOnce(&'a Stack, vm::Table<'a>) -> T) -> T {
        self.with(|stack, slot| Ok(work(stack, table_in(stack.vm, slot)))).expect("the Lua state is open")
    }

    /// Removes every key, without metamethods.
    pub fn clear(&self) -> Result<()> {
        self.with(|stack, slot| {
            stack.allocate(|vm| {
                let table = table_in(vm, slot);
                table.entries(vm).try_for_each(|(key, _)| table.set(vm, key, vm::Value::Nil))
            })
        })
    }

    /// Lua's `==`, which may call `__eq`.
    pub fn equals(&self, other: &Table) -> Result<bool> {
        are_equal(&self.0, &other.0)
    }

    /// Its metatable, whatever `__metatable` says.
    #[track_caller]
    pub fn metatable(&self) -> Option<Table> {
        self.look(|stack, table| Some(Table(Anchor::new(stack.vm, table.metatable()?))))
    }

    /// Sets or removes its metatable, whatever `__metatable` says.
    pub fn set_metatable(&self, metatable: Option<Table>) -> Result<()> {
        self.with(|stack, slot| {
            let has_metatable = metatable.is_some();
            metatable.push_onto(stack)?;
            stack.vm.set_metatable(stack.vm.get(slot), has_metatable.then(|| table_in(stack.vm, slot + 1)));
            Ok(())
        })
    }

    /// `table:name(arguments)`.
    pub fn call_method<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> Result<R> {
        ObjectLike::call_method(self, name, arguments)
    }
}
