//! Tables.

use vm::host::Anchor;

use crate::stack::Stack;
use crate::{FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Result, Value};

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
    /// Runs `work` with the table on top of the stack, and gives it that slot.
    #[inline(always)]
    fn with<T>(&self, work: impl FnOnce(&mut Stack, usize) -> Result<T>) -> Result<T> {
        Lua::of(self.0.link()).enter(|stack| {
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
            stack.allocate(|vm| table_in(vm, slot).set(vm, vm.peek(1), vm.peek(0)))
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

    /// `table[#table + 1] = value`.
    pub fn push(&self, value: impl IntoLua) -> Result<()> {
        self.set(self.len()?.wrapping_add(1), value)
    }

    /// Removes and returns `table[#table]`, which is `nil` for an empty table.
    pub fn pop<V: FromLua>(&self) -> Result<V> {
        let len @ 1.. = self.len()? else { return V::from_lua(Value::Nil, &Lua::of(self.0.link())) };
        let value = self.get(len)?;
        self.set(len, Value::Nil).map(|()| value)
    }

    /// Removes every key, without metamethods.
    pub fn clear(&self) -> Result<()> {
        self.pairs::<Value, Value>().try_for_each(|pair| self.raw_set(pair?.0, Value::Nil))
    }

    /// Every key and value, in the order of `next`. Keys may be changed or removed on the way, but not added.
    pub fn pairs<K: FromLua, V: FromLua>(&self) -> impl Iterator<Item = Result<(K, V)>> + use<K, V> {
        let (table, mut last) = (self.clone(), Some(Value::Nil));
        let mut copied = 0;
        std::iter::from_fn(move || {
            let key = last.take()?;
            let pair = table.with(|stack, slot| {
                stack.check_native_stack()?;
                stack.push_value(&key)?;
                let is_found = stack.allocate(|vm| {
                    let pair = table_in(vm, slot).next(vm, vm.get(slot + 1))?;
                    Ok(pair
                        .inspect(|&(key, value)| [key, value].into_iter().for_each(|part| vm.push(part)))
                        .is_some())
                });
                if !is_found? {
                    return Ok(None);
                }
                last = Some(stack.hold(stack.vm.peek(1)));
                stack.continue_conversion(&mut copied, |stack| {
                    Ok(Some((K::read(stack, slot + 2)?, V::read(stack, slot + 3)?)))
                })
            });
            pair.transpose()
        })
    }

    /// The values of the keys from 1 up to the first that is absent, without metamethods.
    pub fn sequence_values<V: FromLua>(&self) -> impl Iterator<Item = Result<V>> + use<V> {
        let (table, mut keys) = (self.clone(), 1..i64::MAX);
        let mut copied = 0;
        std::iter::from_fn(move || {
            let key = keys.next()?;
            let mut has_value = false;
            let value = table.with(|stack, slot| {
                stack.check_native_stack()?;
                let value = table_in(stack.vm, slot).get_int(key);
                has_value = !value.is_nil();
                stack.vm.push(value);
                stack.continue_conversion(&mut copied, |stack| {
                    has_value.then(|| V::read(stack, slot + 1)).transpose()
                })
            });
            if !has_value {
                keys = 0..0;
            }
            value.transpose()
        })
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
        self.get::<Function>(name)?.call((self, arguments))
    }
}
