//! Raw stores, and the insertion of new keys.

use super::order::placement::Holder;
use super::order::{Change, History, NOTED_FIELDS};
use super::rehash::HAS_HAD_ZERO;
use super::{DICTIONARY, FIELDS_APART, HOLEY, Key, MAX_FIELDS, PLACES_AT_ONCE, ShapeId, Table};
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
    fn set_distant(mut self, vm: &mut Vm, key: i64, value: Val) -> Result<()> {
        if !value.is_nil() && self.grow_list(vm, key)? {
            self.put_element(self.bound as usize, value);
            self.bound += 1;
            vm.barrier(self, value);
            return Ok(());
        }
        let Some(index) = self.reach(key) else { return self.set_entry(vm, Key::int(key), value) };
        if let (Some(offset), Some(placement)) = ((index as u32).checked_sub(self.size), self.placement(vm)) {
            let Some(node) = placement.node_of(Holder::Overflow(offset)) else {
                return self.insert(vm, Key::int(key), value, KeyOrigin::Computed);
            };
            self.note_value_at(node);
        }
        self.store_element(vm, index, value);
        vm.barrier(self, value);
        Ok(())
    }

    #[inline(always)]
    fn set_entry(self, vm: &mut Vm, key: Key, value: Val) -> Result<()> {
        if self.is_frozen() {
            return Err(vm.frozen_error());
        }
        let found = self.entry(key);
        if found.is_none() && !value.is_nil() {
            return self.insert_absent(vm, key, value, KeyOrigin::Computed);
        }
        let Some(slot) = self.slot_for_store(vm, key, found, value)? else {
            return self.insert(vm, key, value, KeyOrigin::Computed);
        };
        slot.set(value);
        vm.barrier(self, value);
        Ok(())
    }

    #[inline(always)]
    pub fn set_field(self, vm: &mut Vm, key: Gc<Str>, value: Val, origin: KeyOrigin) -> Result<()> {
        if self.is_frozen() {
            return Err(vm.frozen_error());
        }
        let found = self.field(&vm.shapes, key);
        if found.is_none() && !value.is_nil() {
            return self.insert_absent(vm, Key::short(key), value, origin);
        }
        let Some(slot) = self.slot_for_store(vm, Key::short(key), found, value)? else {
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

    /// The slot of the field that was `found` for `key`. None if storing `value` there takes an `insert`.
    #[inline(always)]
    fn slot_for_store(
        mut self,
        vm: &mut Vm,
        key: Key,
        found: Option<SlotRef>,
        value: Val,
    ) -> Result<Option<SlotRef>> {
        let Some(slot) = found else { return Ok(None) };
        if slot.get().is_nil() {
            return self.slot_for_revival(vm, key, self.index_of(slot), value);
        }
        if value.is_nil() {
            self.flags |= PLACES_AT_ONCE;
        }
        Ok(found)
    }

    /// As `slot_for_store`, for a field that holds nil. The fields may move, but keep their indices.
    #[inline(never)]
    fn slot_for_revival(
        mut self,
        vm: &mut Vm,
        key: Key,
        index: usize,
        value: Val,
    ) -> Result<Option<SlotRef>> {
        let is_record = !self.is(DICTIONARY);
        let is_noted =
            is_record && (!vm.orders_strings() || self.try_note_store(index, true, value.is_nil()));
        let mut place = index;
        if !is_noted && self.is_repeatable(vm) {
            if is_record && self.hint & History::bit(index) == 0 {
                // Its constructor stores nil in a field that has no bit for that.
                self.catch_up_to(vm, index)?;
            } else if self.has_pending_keys(vm) {
                self.catch_up(vm)?;
            }
            self.flags |= PLACES_AT_ONCE;
            match self.placement(vm).and_then(|placement| placement.node_of(Holder::Field(index as u32))) {
                Some(node) => place = node,
                None if value.is_nil() => return Ok(None),
                None if self.is_placed_record(vm) => {
                    self.change_placement(vm, Change::Insert(Holder::Field(index as u32)));
                }
                None => return self.try_place_entry(vm, key, Some(index)),
            }
        }
        self.note_value_at(place);
        Ok(Some(self.field_at(&vm.shapes, index).1))
    }

    /// As `insert`, for a value that is not nil and a key that has no slot. It does the commonest cases itself.
    #[inline(never)]
    fn insert_absent(self, vm: &mut Vm, key: Key, value: Val, origin: KeyOrigin) -> Result<()> {
        if self.can_leave_pending(vm, key) && self.keeps_sizes(vm, key) {
            match key.as_short() {
                Some(name) => self.add_field(vm, name, value, origin)?,
                None => _ = self.add_entry(vm, key, value)?,
            }
        } else if let Some(name) = key.as_short()
            && self.is_placed_record(vm)
            && vm.shapes.child(self.shape, name).is_some()
        {
            let holder = Holder::Field(self.field_count(&vm.shapes) as u32);
            self.add_field(vm, name, value, origin)?;
            self.change_placement(vm, Change::Insert(holder));
        } else if let Some(entry) = self.try_place_entry(vm, key, None)? {
            entry.set(value);
        } else {
            return self.insert(vm, key, value, origin);
        }
        vm.barrier(self, key.value);
        vm.barrier(self, value);
        Ok(())
    }

    /// Whether the order of keys needs no work for a new `key` that does not overflow.
    #[inline(always)]
    fn can_leave_pending(self, vm: &Vm, key: Key) -> bool {
        if !vm.is_repeatable(key) {
            // Where strings have no order, a record has none to lose.
            return if self.is(DICTIONARY) { !self.is_repeatable(vm) } else { !vm.orders_strings() };
        }
        let must_place = self.is(PLACES_AT_ONCE) || self.overflow != 0 || self.has_notes(vm);
        !must_place || !self.is_repeatable(vm)
    }

    /// Whether a new key goes to the fields, and leaves the array part as it is.
    #[inline(always)]
    fn keeps_sizes(self, vm: &Vm, key: Key) -> bool {
        let array_key = key.as_array_key();
        !vm.is_zero_index(key)
            && (array_key.is_none() && !self.has_integer_keys() && !self.has_had_zero(vm)
                || !self.can_overflow(array_key) && !self.is_hash_full(vm))
    }

    /// Whether it is a record with a placement and no integer keys, so that a transition sees to any rehash.
    #[inline(always)]
    fn is_placed_record(self, vm: &Vm) -> bool {
        !self.is(DICTIONARY)
            && !self.has_integer_keys()
            && self.shared_placement(vm).is_some()
            && vm.placements.can_share()
    }

    /// Stores under a key that the reference does not have. The table may still have a slot for it.
    #[inline(never)]
    fn insert(mut self, vm: &mut Vm, key: Key, value: Val, origin: KeyOrigin) -> Result<()> {
        let array_key = key.as_array_key();
        if vm.is_zero_index(key) {
            self.hint |= HAS_HAD_ZERO;
            if self.size != 0 {
                return if value.is_nil() { Ok(()) } else { self.add_zero(vm, value) };
            }
        }
        let sizes_matter = array_key.is_some() || self.has_integer_keys() || self.counts_zero(vm, key);
        let is_in_order = self.is_repeatable(vm) && vm.is_repeatable(key);
        // A record keeps the place of a nil field, so that it has the same shape as those with a value.
        let is_of_record = origin == KeyOrigin::Constant && !self.is(DICTIONARY) && !sizes_matter;
        if value.is_nil() && !is_of_record {
            // Beside a removed key, it is a matter of chance whether another needs a new node.
            let is_noticed = is_in_order || sizes_matter && !self.is(PLACES_AT_ONCE);
            if !(is_noticed && vm.rules.runtime.nil_store_takes_slot) {
                return Ok(());
            }
        }
        if !is_in_order && self.is_repeatable(vm) {
            self.stop_repeating(vm)?;
        }
        let new_index = self.field_count(&vm.shapes);
        // Only a record can leave a nil field pending.
        let stays_record = |vm: &mut Vm| {
            is_of_record && key.as_short().is_some_and(|key| self.next_shape(vm, key, origin).is_some())
        };
        let has_born_nil = self.has_notes(vm);
        let must_place = is_in_order
            && (value.is_nil() || has_born_nil)
            && (value.is_nil() && new_index >= NOTED_FIELDS || !stays_record(vm));
        let mut is_placed = must_place || is_in_order && self.places_at_once(vm, array_key);
        if is_placed {
            self.catch_up(vm)?;
        }
        let is_full = match is_placed {
            // A record's placement sees to a rehash that has only strings to move.
            true => (sizes_matter || self.is(DICTIONARY)) && !self.has_node_for(vm, key),
            false => sizes_matter && self.is_hash_full(vm),
        };
        if is_full {
            self.rehash(vm, key, is_placed)?;
            if let Some(key) = array_key.filter(|&key| key <= self.size) {
                return self.set_int(vm, key.into(), value);
            } else if vm.is_zero_index(key) {
                return self.set_int(vm, 0, value);
            }
            is_placed |= is_in_order && self.places_at_once(vm, array_key);
            if is_placed {
                self.catch_up(vm)?;
            }
        }
        let holder = self.store_new(vm, key, value, origin, is_placed)?;
        if is_placed {
            self.change_placement(vm, Change::Insert(holder));
        }
        if value.is_nil() && !(is_in_order && !is_placed && self.try_note_born_nil(new_index)) {
            self.flags |= PLACES_AT_ONCE;
        }
        vm.barrier(self, key.value);
        vm.barrier(self, value);
        Ok(())
    }

    /// Adds key 0, for which the reference's array part has a place. The table has no entry for it.
    fn add_zero(self, vm: &mut Vm, value: Val) -> Result<()> {
        self.add_entry(vm, Key::int(0), value)?;
        vm.barrier(self, value);
        Ok(())
    }

    /// Whether a new key cannot be left pending. Overflowing elements are pending only after all fields.
    #[inline(always)]
    fn places_at_once(self, vm: &Vm, array_key: Option<u32>) -> bool {
        self.is(PLACES_AT_ONCE)
            || if self.can_overflow(array_key) { self.placement(vm).is_some() } else { self.overflow != 0 }
    }

    /// Whether the key extends a sequence that fills the reference's array part.
    #[inline(always)]
    pub(super) fn can_overflow(self, array_key: Option<u32>) -> bool {
        array_key == Some(self.span() + 1)
            && self.overflow < u8::MAX
            && !self.is(HOLEY)
            && self.bound == self.span()
    }

    /// Finds or makes a place for a key that is outside the reference's array part. The caller applies the barrier.
    #[inline(always)]
    fn store_new(
        mut self,
        vm: &mut Vm,
        key: Key,
        value: Val,
        origin: KeyOrigin,
        may_have_slot: bool,
    ) -> Result<Holder> {
        let (array_key, name) = (key.as_array_key(), key.as_short());
        let find = || name.map_or_else(|| self.entry(key), |name| self.field(&vm.shapes, name));
        if let Some(slot) = may_have_slot.then(find).flatten() {
            match name {
                Some(name) => self.overwrite(vm, name, slot, value),
                None => slot.set(value),
            }
            return Ok(Holder::Field(self.index_of(slot) as u32));
        }
        if self.can_overflow(array_key) {
            self.reserve(&mut vm.heap, (self.span() + 1).next_power_of_two())?;
            self.overflow += 1;
        }
        if let Some(key) = array_key.filter(|&key| key <= self.span()) {
            self.store_element(vm, key as usize - 1, value);
            return Ok(Holder::Overflow(key - self.size - 1));
        }
        match name {
            Some(name) => self.add_field(vm, name, value, origin)?,
            None => _ = self.add_entry(vm, key, value)?,
        }
        Ok(Holder::Field(self.field_count(&vm.shapes) as u32 - 1))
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
        } else if was_shaped && origin == KeyOrigin::Constant && self.entry_count() > MAX_FIELDS {
            // So many names are likely to be those of a module or a class.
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
        if vm.shapes[self.shape].keys.len() >= limit || vm.shapes.is_overused(key) {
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
