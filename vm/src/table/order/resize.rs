//! Following the reference when it resizes both parts of a repeatable table.

use super::placement::{Holder, Placement};
use super::{Change, TableKeys};
use crate::exec::Result;
use crate::heap::Gc;
use crate::state::Vm;
use crate::table::dictionary::KeyOrder;
use crate::table::{DICTIONARY, Key, PLACES_AT_ONCE, Table, rehash};
use crate::value::Val;

impl Gc<Table> {
    /// Gives the array part `size`, and the hash part `hash_bits` and the `remaining` keys that are left for it.
    pub(in crate::table) fn resize_in_order(
        mut self,
        vm: &mut Vm,
        size: u32,
        hash_bits: u8,
        remaining: usize,
    ) -> Result<()> {
        let has_begun_placing = self.is(PLACES_AT_ONCE) || self.placement(vm).is_some() || self.has_notes(vm);
        if remaining <= 1 && !has_begun_placing {
            // Inserting one key into the new nodes can wait.
            self.resize(vm, size)?;
            self.hash_bits = hash_bits;
            return Ok(());
        }
        self.catch_up(vm)?;
        let only_fields_remain = remaining == self.live_field_count(&vm.shapes);
        if !self.is(DICTIONARY) && only_fields_remain {
            self.resize(vm, size)?;
            self.hash_bits = hash_bits;
            self.change_placement(vm, Change::Rehash(hash_bits));
            return Ok(());
        }
        vm.heap.admit(Placement::working_bytes(rehash::node_count(hash_bits), remaining))?;
        if self.is(DICTIONARY) && size == self.size && self.overflow == 0 {
            self.resize(vm, size)?;
            self.change_placement(vm, Change::Rehash(hash_bits));
            return Ok(());
        }
        if !self.is(DICTIONARY) {
            self.rebuild_dictionary(vm, self.field_count(&vm.shapes), true)?;
        }
        // Keys move between the parts, which renumbers the fields.
        let moving = self.keys_for_hash_part(vm, size);
        self.resize(vm, size)?;
        self.reset_order(vm, KeyOrder::PENDING);
        self.hash_bits = hash_bits;
        self.change_own_placement(vm, |keys, placement, _| {
            let index = |key| Some(self.index_of(self.entry(Key::new(key)?)?));
            let fields = moving.iter().map(|&key| Holder::Field(index(key).expect("it has a value") as u32));
            placement.fill(fields, &keys);
            0
        });
        Ok(())
    }

    /// The keys that an array part of `size` leaves out, in the order in which the reference moves them.
    fn keys_for_hash_part(self, vm: &Vm, size: u32) -> Vec<Val> {
        let keys = TableKeys { table: self, shapes: &vm.shapes, rules: &vm.rules, born_nil: None };
        let placement = self.placement(vm).expect("it has caught up");
        let survivors = placement.survivors(vm.rules.runtime.rehash_goes_backwards, &keys);
        let from_hash = survivors.holders().map(|holder| self.held_by(&vm.shapes, holder).0);
        let fits = |key: Val| Key::new(key).and_then(Key::as_array_key).is_some_and(|key| key <= size);
        let cut_off = (size..self.size).filter(|&index| !self.element_or_nil(index as usize).is_nil());
        cut_off
            .map(|index| Val::int(i64::from(index) + 1))
            .chain(from_hash.filter(|&key| !fits(key)))
            .collect()
    }
}
