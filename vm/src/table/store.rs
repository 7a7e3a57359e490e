//! Raw stores, and the insertion of new keys.

use super::{DICTIONARY, FIELDS_APART, HOLEY, Key, MAX_FIELDS, ShapeId, Table};
use crate::exec::Result;
use crate::heap::Gc;
use crate::object::Str;
use crate::state::Vm;
use crate::value::{SLOT, SlotRef, Val};

/// Computed keys make new shapes up to this size, so that decoded records share theirs.
pub const MAX_COMPUTED_FIELDS: usize = 8;

/// A constant key suggests a record, a computed one a dictionary.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyOrigin {
    Constant,
    Computed,
}

impl Gc<Table> {
    /// Raises the error for a nil or NaN key.
    #[inline]
    pub fn set(self, vm: &mut Vm, key: Val, value: Val) -> Result<()> {
        if let Some(key) = key.as_index() {
            return self.set_int(vm, key, value);
        }
        let Some(key) = Key::new(key) else {
            return Err(vm.runtime_error(if key.is_nil() {
                "table index is nil"
            } else {
                "table index is NaN"
            }));
        };
        match key.as_short() {
            Some(key) => self.set_field(vm, key, value, KeyOrigin::Computed),
            None => self.set_entry(vm, key, value),
        }
    }

    #[inline(always)]
    pub fn set_int(self, vm: &mut Vm, key: i64, value: Val) -> Result<()> {
        if !value.is_nil() && self.try_set_element(key, value) {
            vm.barrier(self, value);
            return Ok(());
        }
        self.set_distant(vm, key, value)
    }

    #[inline(always)]
    pub fn try_set_element(self, key: i64, value: Val) -> bool {
        self.direct_index(key).map(|index| self.put_element(index, value)).is_some()
            || self.try_append(key, value)
    }

    #[inline(never)]
    fn set_distant(self, vm: &mut Vm, key: i64, value: Val) -> Result<()> {
        if !value.is_nil() && self.grow_list(vm, key)? {
            self.try_append(key, value);
            vm.barrier(self, value);
            return Ok(());
        }
        let Some(index) = self.reach(key) else { return self.set_entry(vm, Key::int(key), value) };
        self.store_element(vm, index, value);
        vm.barrier(self, value);
        Ok(())
    }

    #[inline(always)]
    fn set_entry(self, vm: &mut Vm, key: Key, value: Val) -> Result<()> {
        if self.is_frozen() {
            return Err(vm.frozen_error());
        }
        let Some(slot) = self.entry(key) else { return self.insert(vm, key, value, KeyOrigin::Computed) };
        slot.set(value);
        vm.barrier(self, value);
        Ok(())
    }

    #[inline(always)]
    pub fn set_field(self, vm: &mut Vm, key: Gc<Str>, value: Val, origin: KeyOrigin) -> Result<()> {
        if self.is_frozen() {
            return Err(vm.frozen_error());
        }
        let Some(slot) = self.field(&vm.shapes, key) else {
            return self.insert(vm, Key::short(key), value, origin);
        };
        self.overwrite(vm, key, slot, value);
        Ok(())
    }

    /// Stores in the existing field of `key`.
    #[inline(always)]
    pub fn overwrite(self, vm: &mut Vm, key: Gc<Str>, slot: SlotRef, value: Val) {
        if self.has_own_shape() && !slot.is_volatile() {
            slot.set_volatile();
            vm.field_changed(self.shape, key);
        }
        slot.set(value);
        vm.barrier(self, value);
    }

    #[inline(never)]
    fn insert(mut self, vm: &mut Vm, key: Key, value: Val, origin: KeyOrigin) -> Result<()> {
        let array_key = key.as_array_key();
        let sizes_matter = array_key.is_some() || self.has_integer_keys();
        if value.is_nil() {
            // A record keeps the place of a nil field, so that it has the same shape as those with a value.
            let is_record = origin == KeyOrigin::Constant && !self.is(DICTIONARY) && !sizes_matter;
            if !(is_record || sizes_matter && vm.rules.runtime.nil_store_takes_slot) {
                return Ok(());
            }
        }
        if sizes_matter && self.is_hash_full(vm) {
            self.rehash(vm, key)?;
            if let Some(key) = array_key.filter(|&key| key <= self.size) {
                return self.set_int(vm, key.into(), value);
            }
        }
        if array_key == Some(self.span() + 1)
            && self.guests < u8::MAX
            && !self.is(HOLEY)
            && self.bound == self.span()
        {
            self.reserve(&mut vm.heap, (self.span() + 1).next_power_of_two())?;
            self.guests += 1;
            return self.set_distant(vm, self.span().into(), value);
        }
        match key.as_short() {
            Some(key) => self.add_field(vm, key, value, origin)?,
            None => _ = self.add_entry(vm, key, value)?,
        }
        vm.barrier(self, key.value);
        vm.barrier(self, value);
        Ok(())
    }

    #[inline(always)]
    fn add_field(mut self, vm: &mut Vm, key: Gc<Str>, value: Val, origin: KeyOrigin) -> Result<()> {
        let was_shaped = !self.is(DICTIONARY);
        if was_shaped && let Some(shape) = self.next_shape(vm, key, origin) {
            let count = vm.shapes[self.shape].keys.len();
            if count == self.field_capacity as usize {
                self.grow_fields(vm, count)?;
            }
            (self.fields + count).set(value);
            self.shape = shape;
            return Ok(());
        }
        let entry = self.add_entry(vm, Key::short(key), value)?;
        if self.shape != ShapeId::DICTIONARY {
            if let Some(event) = vm.event_named(key) {
                vm.shapes[self.shape].add_event(event, self.offset_of(entry));
            }
            vm.field_changed(self.shape, key);
        } else if was_shaped && origin == KeyOrigin::Constant {
            self.take_own_shape(vm)?;
        }
        Ok(())
    }

    /// The shape to move to for a new key, unless the table had better become a dictionary.
    fn next_shape(self, vm: &mut Vm, key: Gc<Str>, origin: KeyOrigin) -> Option<ShapeId> {
        if let Some(known) = vm.shapes.child(self.shape, key) {
            return Some(known);
        }
        let limit = if origin == KeyOrigin::Constant { MAX_FIELDS } else { MAX_COMPUTED_FIELDS };
        if vm.shapes[self.shape].keys.len() >= limit {
            return None;
        }
        if origin == KeyOrigin::Computed {
            vm.shapes.computed_budget = vm.shapes.computed_budget.checked_sub(1)?;
        }
        Some(vm.shape_with(self.shape, key))
    }

    /// Moves the `count` shaped fields to a block with room for more.
    pub fn grow_fields(mut self, vm: &mut Vm, count: usize) -> Result<()> {
        let capacity = (count * 2).clamp(4, MAX_FIELDS);
        let fields = SlotRef(vm.heap.block(capacity * SLOT)?);
        fields.copy_down(self.fields, count);
        (self.fields, self.field_capacity) = (fields, capacity as u8);
        self.flags |= FIELDS_APART;
        self.keep_blocks();
        Ok(())
    }
}
