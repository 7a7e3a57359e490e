//! The stack of the running native function. Its slots count from 1, and its arguments come first.
//!
//! Invariant: only the slots from the base up to the top are reached, and each of those holds a live value.

use super::{Elements, Lua, Value};
use crate::exec::Result;
use crate::heap::Gc;
use crate::object::Native;
use crate::state::Vm;
use crate::table::Table;
use crate::value::{SLOT, SlotRef, Val};

impl Lua {
    /// How many values there are.
    #[inline(always)]
    pub fn top(&self) -> usize {
        // The top is never below the base, so this spares the check that subtracting slots makes.
        self.vm().top.0.addr().wrapping_sub(self.vm().base.0.addr()) / SLOT
    }

    /// Drops values, or adds nils, to leave `top` of them.
    #[inline]
    pub fn set_top(&self, top: usize) {
        (self.top()..top).for_each(|_| self.push(Value::Nil));
        self.vm().top = self.vm().base + top;
    }

    #[inline(always)]
    fn slot(&self, slot: usize) -> Option<SlotRef> {
        (slot.wrapping_sub(1) < self.top()).then(|| self.vm().base + (slot - 1))
    }

    /// Panics unless the frame has `count` values: a library that miscounts must not reach its caller's.
    #[inline(always)]
    pub(super) fn assert_has(&self, count: usize) {
        assert!(count <= self.top(), "the stack has too few values");
    }

    /// The value in `slot`; nil past the top.
    #[inline(always)]
    pub fn get(&self, slot: usize) -> Value<'_> {
        Value::new(self.raw(slot))
    }

    #[inline(always)]
    pub(super) fn raw(&self, slot: usize) -> Val {
        if let Some(slot) = self.slot(slot) { slot.get() } else { Val::NIL }
    }

    /// The table in `slot`, if `key` is in the part of its array that has no holes, and the index of that element.
    #[inline(always)]
    fn dense_element(&self, slot: usize, key: i64) -> Option<(Gc<Table>, usize)> {
        let table = self.slot(slot)?.to::<Table>()?;
        Some((table, table.direct_index(key).filter(|&index| index < table.dense_len())?))
    }

    /// Copies `list[key]` to slot `target`, if `key` is within the `dense_len` of the table in slot `list`.
    #[inline(always)]
    pub fn load_dense(&self, list: usize, key: i64, target: usize) -> bool {
        let places = self.dense_element(list, key).zip(self.slot(target));
        places.map(|((table, index), target)| target.set(table.element(index))).is_some()
    }

    /// The reverse of `load_dense`. It also declines to store nil.
    #[inline(always)]
    pub fn store_dense(&self, list: usize, key: i64, source: usize) -> bool {
        let value = self.raw(source);
        let Some((table, index)) = self.dense_element(list, key).filter(|_| !value.is_nil()) else {
            return false;
        };
        table.put_element(index, value);
        self.vm().barrier(table, value);
        true
    }

    /// Replaces the value in `slot`.
    #[inline(always)]
    pub fn set<'a>(&'a self, slot: usize, value: impl Into<Value<'a>>) {
        let value = self.accept(value);
        self.slot(slot).expect("the slot is below the top").set(value);
    }

    /// The value `depth` below the top one.
    #[inline(always)]
    pub fn peek(&self, depth: usize) -> Value<'_> {
        self.get(self.top().wrapping_sub(depth))
    }

    /// Adds a value. For more than a few, ask `reserve` first.
    #[inline(always)]
    pub fn push<'a>(&'a self, value: impl Into<Value<'a>>) {
        let value = self.accept(value);
        self.vm().push(value);
    }

    /// Adds each byte as a number.
    #[inline]
    pub fn push_bytes(&self, bytes: &[u8]) {
        let vm = self.vm();
        if vm.rules.number.integers {
            vm.push_each(bytes.iter().map(|&byte| Val::int(byte.into())));
        } else {
            vm.push_each(bytes.iter().map(|&byte| Val::float(byte.into())));
        }
    }

    /// Adds all of `elements`.
    #[inline]
    pub fn push_elements(&self, elements: Elements<'_>) {
        self.vm_of(elements.table.0).push_each(elements.raw());
    }

    /// A list of all the values, with room for `fields` more keys.
    pub fn list_of_stack(&self, fields: usize) -> Result<super::Table<'_>> {
        let list = self.table(self.top(), fields)?;
        list.0.set_list(self.vm(), 0, self.vm().base, self.top())?;
        Ok(list)
    }

    /// Takes the top value.
    #[inline(always)]
    pub fn pop(&self) -> Value<'_> {
        self.assert_has(1);
        Value::new(self.vm().pop())
    }

    /// Moves the top value into `slot`, shifting the rest up.
    #[inline]
    pub fn insert(&self, slot: usize) {
        let (target, last) = (self.slot(slot).expect("the slot is below the top"), self.vm().top - 1);
        let value = last.get();
        target.shift_up(last);
        target.set(value);
    }

    /// Drops the value in `slot`, shifting the rest down.
    #[inline]
    pub fn remove(&self, slot: usize) {
        let target = self.slot(slot).expect("the slot is below the top");
        target.copy_down(target + 1, self.top() - slot);
        self.vm().pop();
    }

    /// Makes room for `count` more values, unless that passes the version's limit.
    #[inline]
    pub fn reserve(&self, count: usize) -> bool {
        self.vm().check_not_sealed();
        count.saturating_add(self.top()) <= self.rules().runtime.native_slot_limit && self.vm().reserve(count)
    }

    /// Upvalue `n` of the running native function, counted from 1; nil if it has none.
    #[inline(always)]
    pub fn upvalue(&self, n: usize) -> Value<'_> {
        let slot = (self.vm().base - 1).to::<Native>().and_then(|native| native.upvalue(n.wrapping_sub(1)));
        Value::new(slot.map_or(Val::NIL, SlotRef::get))
    }

    /// Sets upvalue `n` of the running native function.
    #[inline]
    pub fn set_upvalue<'a>(&'a self, n: usize, value: impl Into<Value<'a>>) {
        let value = self.accept(value);
        let native = (self.vm().base - 1).to::<Native>().expect("a native function runs");
        native.upvalue(n.wrapping_sub(1)).expect("it has that upvalue").set(value);
        self.vm().barrier(native, value);
    }
}

impl Vm {
    /// As `push` for each value, with one check for room.
    #[inline(always)]
    fn push_each(&mut self, values: impl ExactSizeIterator<Item = Val>) {
        if values.len() > self.limit - self.top {
            return values.for_each(|value| self.push(value));
        }
        self.top = values.fold(self.top, |slot, value| {
            slot.set(value);
            slot + 1
        });
    }
}
