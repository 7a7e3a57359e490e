//! The short way to insert in a dictionary whose keys come and go, such as a queue or a set of sessions.
//!
//! Such a table places every key at once, and the reference rehashes it again and again. What is here gives the same
//! result as `insert`, for a table that has nothing but entries outside its array part. Otherwise it declines.

use semantics::rules::runtime::NumberHash;

use super::placement::{Holder, Keys, Placement};
use super::{hash, make_node};
use crate::exec::Result;
use crate::heap::Gc;
use crate::state::Vm;
use crate::table::dictionary::{Dictionary, is_index_up_to};
use crate::table::{HOLEY, Key, PLACES_AT_ONCE, ShapeId, Table, rehash};
use crate::value::{SlotRef, Tag, Val};

/// The keys of a table that has no overflowing elements.
struct EntryKeys {
    dictionary: Dictionary,
    numbers: NumberHash,
}

impl EntryKeys {
    #[inline(always)]
    fn entry(&self, holder: Holder) -> SlotRef {
        let Holder::Field(index) = holder else { unreachable!("nothing overflows") };
        self.dictionary.entry(index as usize)
    }
}

impl Keys for EntryKeys {
    #[inline(always)]
    fn home(&self, holder: Holder, node_count: usize) -> usize {
        hash::home(self.entry(holder).key(), node_count, self.numbers)
    }

    #[inline(always)]
    fn is_removed(&self, holder: Holder) -> bool {
        self.entry(holder).tag() == Tag::Nil
    }
}

impl Gc<Table> {
    /// Gives a node to `key`, which is about to get a value, and returns its entry. It has the entry `known`, which has
    /// no node, or else gets a new one.
    #[inline(always)]
    pub(in crate::table) fn try_place_entry(
        self,
        vm: &mut Vm,
        key: Key,
        known: Option<usize>,
    ) -> Result<Option<SlotRef>> {
        let is_simple = self.is(PLACES_AT_ONCE) && self.shape == ShapeId::DICTIONARY && self.overflow == 0;
        if !is_simple {
            return Ok(None);
        }
        let Some(id) = self.dictionary().order().placement() else { return Ok(None) };
        let has_pending = vm.placements.owned[id].placement.known_fields() < self.dictionary().used();
        if has_pending || !vm.is_repeatable(key) || self.can_overflow(key.as_array_key()) {
            return Ok(None);
        }
        if known.is_none() && self.dictionary().is_full() {
            self.make_room(vm, 1)?;
        }
        let keys = EntryKeys { dictionary: self.dictionary(), numbers: vm.rules.runtime.number_hash };
        let holder = Holder::Field(known.unwrap_or(keys.dictionary.used()) as u32);
        let home = |node_count| hash::home(key.value, node_count, keys.numbers);
        let lowest = loop {
            match vm.placements.owned[id].placement.try_insert_by(holder, home, &keys) {
                Some(lowest) => break lowest,
                None if self.try_rehash_entries(vm, id, key, &keys)? => {}
                None => return Ok(None),
            }
        };
        keys.dictionary.lower_first(lowest);
        self.note_evictions(vm, id);
        Ok(Some(match known {
            Some(index) => keys.dictionary.entry(index),
            None => self.push_entry(key, Val::NIL),
        }))
    }

    /// Makes a node for `key`, if the array part is empty and sure to stay so.
    #[inline(never)]
    fn try_rehash_entries(mut self, vm: &mut Vm, id: usize, key: Key, keys: &EntryKeys) -> Result<bool> {
        let node_count = rehash::node_count(self.hash_bits);
        let used = keys.dictionary.used();
        // A rehash takes time for each entry, so the general way drops the removed ones if they are many.
        if self.size != 0 || self.is(HOLEY) || rehash::is_mostly_removed(used, node_count) {
            return Ok(false);
        }
        // No version has an array part that is less than a third full.
        let reach = 3 * (node_count as u64 + 1);
        if is_index_up_to(key.value, reach) || keys.dictionary.has_index_up_to(reach) {
            return Ok(false);
        }
        vm.heap.admit(Placement::working_bytes(2 * node_count, node_count))?;
        let placement = &mut vm.placements.owned[id].placement;
        make_node(placement, &vm.rules, keys);
        self.hash_bits = rehash::bits_for(placement.node_count());
        keys.dictionary.lower_first(0);
        Ok(true)
    }
}
