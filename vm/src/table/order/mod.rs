//! The order of keys.
//!
//! A reference goes through the nodes of its hash part in turn, so its order follows from its hash functions and from
//! the whole history of the table. Where those functions are the same in every run, scripts come to rely on it. A table
//! that has only had such keys is *repeatable*, and keeps a model of the reference's nodes beside its own fields: a
//! `Placement`. Any other table has the order of insertion.
//!
//! The model is lazy. While no key is removed, the fields are themselves the history, so they are *pending* until a
//! traversal needs their nodes. A table that cannot wait so `PLACES_AT_ONCE`.
//!
//! Invariant: in a repeatable table, each key with a value has a node or is pending. Pending are the fields that the
//! placement does not know yet, and then, if there is no placement at all, the overflowing elements.

mod churn;
pub(super) mod hash;
mod history;
pub(super) mod placement;
mod registry;
mod resize;

pub use history::{History, NOTED_FIELDS};
use placement::{Holder, Keys, Placement};
pub use registry::Placements;
use registry::Transition;
use semantics::rules::runtime::NumberHash;

use super::dictionary::KeyOrder;
use super::{DICTIONARY, Key, PLACES_AT_ONCE, ShapeId, Shapes, Table, rehash};
use crate::exec::Result;
use crate::heap::Gc;
use crate::object::Str;
use crate::state::Vm;
use crate::value::{Tag, Val};

/// A record that was made with room for more keys than this has a placement of its own.
const MAX_SHARED_HASH_BITS: u8 = 8;

/// Something that happens to a placement.
#[derive(Clone, Copy)]
pub enum Change {
    /// The pending keys get their nodes, as far as this many fields.
    CatchUp(u32),
    Insert(Holder),
    /// The fields move to a hash part with these `hash_bits`, and any overflow has joined the array part.
    Rehash(u8),
}

/// The keys of a table as its placement sees them.
struct TableKeys<'a> {
    table: Gc<Table>,
    shapes: &'a Shapes,
    rules: &'a semantics::Rules,
    /// While pending keys are placed, a bit for each field that was nil at the time.
    born_nil: Option<u32>,
}

impl Keys for TableKeys<'_> {
    #[inline(always)]
    fn home(&self, holder: Holder, node_count: usize) -> usize {
        hash::home(self.table.held_by(self.shapes, holder).0, node_count, self.rules.runtime.number_hash)
    }

    #[inline(always)]
    fn is_removed(&self, holder: Holder) -> bool {
        match (self.born_nil, holder) {
            (None, _) => self.table.held_by(self.shapes, holder).1.is_nil(),
            (Some(bits), Holder::Field(index)) => bits.checked_shr(index).is_some_and(|bit| bit & 1 != 0),
            (Some(_), Holder::Overflow(_)) => false,
        }
    }
}

impl TableKeys<'_> {
    /// Returns the lowest node that may have got a key.
    fn apply(mut self, change: Change, placement: &mut Placement, is_first: bool) -> usize {
        let table = self.table;
        match change {
            Change::Insert(holder) => return self.insert(holder, placement),
            Change::CatchUp(count) => {
                let has_history = is_first && self.rules.runtime.strings_have_fixed_hashes;
                self.born_nil = Some(if has_history { table.hint } else { 0 });
                let fields = (placement.known_fields() as u32..count).map(Holder::Field);
                let overflow = (0..if is_first { table.overflow.into() } else { 0 }).map(Holder::Overflow);
                for holder in fields.chain(overflow) {
                    self.insert(holder, placement);
                }
            }
            Change::Rehash(hash_bits) => {
                let mut survivors = placement.survivors(self.rules.runtime.rehash_goes_backwards, &self);
                survivors.keep_only_fields();
                placement.rehash(rehash::node_count(hash_bits), survivors, &self);
            }
        }
        0
    }

    /// A rehash that this takes leaves the array part as it is: the table has seen to any other.
    #[inline(always)]
    fn insert(&self, holder: Holder, placement: &mut Placement) -> usize {
        placement.try_insert(holder, self).unwrap_or_else(|| {
            make_node(placement, self.rules, self);
            placement.try_insert(holder, self).expect("the rehash has made room");
            0
        })
    }
}

/// Rehashes a full hash part for one more key, where no key moves to or from the array part.
#[inline(never)]
fn make_node(placement: &mut Placement, rules: &semantics::Rules, keys: &impl Keys) {
    let survivors = placement.survivors(rules.runtime.rehash_goes_backwards, keys);
    let has_removed = survivors.count() < placement.node_count();
    let hash_bits = rehash::bits_after_rehash(rules, survivors.count() + 1, has_removed);
    placement.rehash(rehash::node_count(hash_bits), survivors, keys);
}

impl Vm {
    /// Whether the reference hashes `key` the same in every run.
    #[inline(always)]
    pub(super) fn is_repeatable(&self, key: Key) -> bool {
        match key.value.tag {
            Tag::Str => self.orders_strings(),
            tag => tag <= Tag::Float && self.rules.runtime.number_hash != NumberHash::Unspecified,
        }
    }

    #[inline(always)]
    pub fn orders_strings(&self) -> bool {
        self.rules.runtime.strings_have_fixed_hashes
    }
}

impl Gc<Table> {
    #[inline(always)]
    pub fn is_repeatable(self, vm: &Vm) -> bool {
        if self.is(DICTIONARY) {
            return self.dictionary().order() != KeyOrder::INSERTION;
        }
        vm.orders_strings() || self.shape == ShapeId::EMPTY && vm.is_repeatable(Key::int(0))
    }

    #[inline(always)]
    pub(super) fn placement(self, vm: &Vm) -> Option<&Placement> {
        if self.is(DICTIONARY) {
            return Some(&vm.placements.owned[self.dictionary().order().placement()?].placement);
        }
        Some(&vm.placements.shared[self.shared_placement(vm)?].placement)
    }

    /// The id of a record's placement.
    #[inline(always)]
    pub fn shared_placement(self, vm: &Vm) -> Option<usize> {
        History(self.hint).shared().filter(|_| vm.orders_strings())
    }

    /// The key and the value of `holder`.
    #[inline(always)]
    pub(super) fn held_by(self, shapes: &Shapes, holder: Holder) -> (Val, Val) {
        match holder {
            Holder::Field(index) => {
                let (key, slot) = self.field_at(shapes, index as usize);
                (key, slot.get())
            }
            Holder::Overflow(offset) => {
                let index = self.size + offset;
                (Val::int(i64::from(index) + 1), self.element_or_nil(index as usize))
            }
        }
    }

    #[inline(always)]
    pub(super) fn has_pending_keys(self, vm: &Vm) -> bool {
        self.is_repeatable(vm)
            && self.placement(vm).is_none_or(|placement| {
                self.is(DICTIONARY) && placement.known_fields() < self.dictionary().used()
            })
    }

    /// Whether a traversal must first `catch_up`. One key has only one order. But a traversal cannot go on from a string
    /// that was released while it was pending, since its entry then holds its hash.
    #[inline(always)]
    pub(super) fn is_order_unknown(self, vm: &Vm) -> bool {
        let has_string = || self.entry_count() == 1 && self.dictionary().entry(0).key().tag == Tag::Str;
        self.has_pending_keys(vm)
            && (self.field_count(&vm.shapes) + usize::from(self.overflow) > 1
                || self.placement(vm).is_some()
                || has_string())
    }

    /// Gives a repeatable table a placement with no pending keys, which can take one more change.
    #[inline]
    pub(super) fn catch_up(self, vm: &mut Vm) -> Result<()> {
        self.catch_up_to(vm, self.field_count(&vm.shapes))
    }

    /// As `catch_up`, where the fields after the first `count` are still to be initialised.
    pub(super) fn catch_up_to(self, vm: &mut Vm, count: usize) -> Result<()> {
        if !self.is(DICTIONARY) && !self.can_share_placement(vm) {
            self.rebuild_dictionary(vm, self.field_count(&vm.shapes), true)?;
        }
        if self.has_pending_keys(vm) {
            let node_count = rehash::node_count(self.hash_bits).max(2 * count);
            if self.is(DICTIONARY) {
                vm.heap.admit(Placement::working_bytes(node_count, count))?;
            }
            self.change_placement(vm, Change::CatchUp(count as u32));
        }
        Ok(())
    }

    /// A `Transition` cannot tell of removed elements.
    fn can_share_placement(self, vm: &Vm) -> bool {
        vm.orders_strings()
            && self.hash_bits <= MAX_SHARED_HASH_BITS
            && self.overflowing_keys().count() == self.overflow.into()
            && vm.placements.can_share()
    }

    /// Whether `key` fits the placement, which has no pending keys, without a rehash.
    #[inline(always)]
    pub(super) fn has_node_for(self, vm: &Vm, key: Key) -> bool {
        let keys = TableKeys { table: self, shapes: &vm.shapes, rules: &vm.rules, born_nil: None };
        let home = |node_count| hash::home(key.value, node_count, vm.rules.runtime.number_hash);
        self.placement(vm).is_some_and(|placement| placement.has_room(home, &keys))
    }

    /// It follows `catch_up`, unless it is that.
    #[inline]
    pub(super) fn change_placement(self, vm: &mut Vm, change: Change) {
        if self.is(DICTIONARY) {
            self.change_own_placement(vm, |keys, placement, is_first| {
                keys.apply(change, placement, is_first)
            });
        } else {
            self.change_shared_placement(vm, change);
        }
    }

    /// `change` is told whether the placement is new, and returns the lowest node that may have got a key.
    #[inline]
    fn change_own_placement(
        mut self,
        vm: &mut Vm,
        change: impl FnOnce(TableKeys, &mut Placement, bool) -> usize,
    ) {
        let known = self.dictionary().order().placement();
        let id = known.unwrap_or_else(|| {
            vm.placements.own(&mut vm.heap, self, Placement::new(rehash::node_count(self.hash_bits)))
        });
        self.dictionary().set_order(KeyOrder::placed(id));
        let keys = TableKeys { table: self, shapes: &vm.shapes, rules: &vm.rules, born_nil: None };
        let placement = &mut vm.placements.owned[id].placement;
        self.dictionary().lower_first(change(keys, placement, known.is_none()));
        placement.know_fields(self.dictionary().used());
        self.hash_bits = rehash::bits_for(placement.node_count());
        self.note_evictions(vm, id);
    }

    /// Follows a change of the owned placement `id`.
    #[inline(always)]
    fn note_evictions(mut self, vm: &mut Vm, id: usize) {
        let has_evicted = vm.placements.owned[id].placement.has_evicted();
        if has_evicted {
            self.flags |= PLACES_AT_ONCE;
        }
        if vm.orders_strings() {
            self.hint = if has_evicted { History::EVICTED.0 } else { 0 };
        }
        vm.placements.recharge(&mut vm.heap, id);
    }

    fn change_shared_placement(mut self, vm: &mut Vm, change: Change) {
        let field_count = self.field_count(&vm.shapes);
        let is_nil = |index: usize| (self.fields + index).tag() == Tag::Nil;
        let removed = match change {
            Change::CatchUp(_) => 0,
            _ => (0..field_count).fold(0, |bits, index| bits | u64::from(is_nil(index)) << index),
        };
        let transition = Transition::new(self, removed, change);
        self.hint = vm.placements.known_outcome(&transition, vm.gc.sweeps_shapes).unwrap_or_else(|| {
            let before = self.placement(vm).cloned();
            let is_first = before.is_none();
            let mut placement = before.unwrap_or_else(|| Placement::new(rehash::node_count(self.hash_bits)));
            let keys = TableKeys { table: self, shapes: &vm.shapes, rules: &vm.rules, born_nil: None };
            keys.apply(change, &mut placement, is_first);
            vm.placements.share(&mut vm.heap, transition, placement, |id, placement| {
                let has_node = |index| placement.node_of(Holder::Field(index as u32)).is_some();
                History::sharing(id, field_count, has_node).0
            })
        });
        self.flags |= PLACES_AT_ONCE;
    }

    /// A record has just become a dictionary with the same fields, and had the placement `shared`, if any.
    pub(super) fn take_own_placement(mut self, vm: &mut Vm, shared: Option<usize>) {
        if let Some(shared) = shared {
            let placement = vm.placements.shared[shared].placement.clone();
            self.dictionary().set_order(KeyOrder::placed(vm.placements.own(&mut vm.heap, self, placement)));
            // It has no pending keys, so the rest of the table need only come into line.
            self.change_own_placement(vm, |_, _, _| 0);
        } else if self.has_notes(vm) {
            self.change_placement(vm, Change::CatchUp(self.dictionary().used() as u32));
            self.flags |= PLACES_AT_ONCE;
        }
    }

    /// Places the entries of a dictionary anew, as if it had been made with `room` and had got `names` first.
    pub fn rewrite_history(mut self, vm: &mut Vm, room: usize, names: &[Gc<Str>]) -> Result<()> {
        if !self.is(DICTIONARY) || !self.is_repeatable(vm) || self.overflow != 0 || self.is(PLACES_AT_ONCE) {
            return Ok(());
        }
        let count = self.dictionary().used();
        vm.heap.admit(Placement::working_bytes(room.max(2 * count), count))?;
        let named = names.iter().filter_map(|&name| Some(self.index_of(self.field(&vm.shapes, name)?)));
        let fields: Vec<_> = named.chain(0..count).map(|index| Holder::Field(index as u32)).collect();
        self.reset_order(vm, KeyOrder::PENDING);
        self.hash_bits = rehash::bits_for(room);
        self.change_own_placement(vm, |keys, placement, _| {
            for &field in &fields {
                if placement.node_of(field).is_none() {
                    keys.insert(field, placement);
                }
            }
            0
        });
        Ok(())
    }

    /// Makes the order that of insertion from now on.
    #[cold]
    pub(super) fn stop_repeating(self, vm: &mut Vm) -> Result<()> {
        if !self.is(DICTIONARY) && vm.orders_strings() {
            self.make_room(vm, 1)?;
        }
        if self.is(DICTIONARY) {
            self.reset_order(vm, KeyOrder::INSERTION);
        }
        Ok(())
    }

    /// Drops any placement of a dictionary, which from now on has `order`.
    pub(super) fn reset_order(mut self, vm: &mut Vm, order: KeyOrder) {
        if let Some(id) = self.dictionary().order().placement() {
            vm.placements.release(&mut vm.heap, id);
        }
        self.dictionary().set_order(order);
        self.dictionary().lower_first(0);
        if vm.orders_strings() {
            self.hint = 0;
        }
    }
}
