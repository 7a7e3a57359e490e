//! Resizing the array part when, and to what, the reference would.
//!
//! The reference resizes both parts when a new key finds its hash part full. Without integer keys that only
//! doubles the hash part, so its capacity follows from the number of keys and nothing need be done.
//!
//! Key 0 is always an entry of ours. Where the reference's array part has a place for it, it is counted there.

use semantics::Rules;
use semantics::census::Census;

use super::array::MAX_SIZE;
use super::dictionary::KeyOrder;
use super::{DICTIONARY, HOLEY, INT_KEYS, Key, PLACES_AT_ONCE, ShapeId, Table};
use crate::exec::Result;
use crate::heap::Gc;
use crate::state::Vm;
use crate::value::{SlotRef, Tag, Val};

/// In a table's `hint`, which is otherwise unused where the reference's array part can hold key 0.
pub const HAS_HAD_ZERO: u32 = 1 << 31;

/// The `hash_bits` of a hash part for `keys` keys.
pub fn bits_for(keys: usize) -> u8 {
    if keys == 0 { 0 } else { keys.next_power_of_two().ilog2() as u8 + 1 }
}

pub fn node_count(hash_bits: u8) -> usize {
    (1 << hash_bits) / 2
}

/// The `hash_bits` that a rehash picks for `keys` keys.
pub fn bits_after_rehash(rules: &Rules, keys: usize, has_removed: bool) -> u8 {
    bits_for(if has_removed && rules.runtime.rehash_leaves_room { keys + keys / 4 } else { keys })
}

/// Whether a dictionary with at most `live` values in `used` entries had better drop the removed ones.
pub fn is_mostly_removed(used: usize, live: usize) -> bool {
    used > 2 * live + 64
}

/// The key of an entry with a value, if an array could hold it.
#[inline(always)]
fn array_key_of(entry: SlotRef) -> Option<u32> {
    let has_integer = entry.tag() != Tag::Nil && entry.key().tag == Tag::Int;
    Key::int(entry.key().bits as i64).as_array_key().filter(|_| has_integer)
}

impl Vm {
    /// Whether `key` is 0, and the reference's array part can hold it.
    #[inline(always)]
    pub(super) fn is_zero_index(&self, key: Key) -> bool {
        self.rules.runtime.array_holds_zero && key.value.tag == Tag::Int && key.value.bits == 0
    }
}

impl Gc<Table> {
    /// Whether a rehash could change the array part, whatever the new key.
    #[inline(always)]
    pub fn has_integer_keys(self) -> bool {
        self.size != 0 || self.overflow != 0 || self.is(INT_KEYS)
    }

    /// It is exact while no key has been removed.
    #[inline(always)]
    pub(super) fn is_hash_full(self, vm: &Vm) -> bool {
        let nil_counts = self.is(DICTIONARY) || vm.rules.runtime.nil_store_takes_slot;
        let fields =
            if nil_counts { self.field_count(&vm.shapes) } else { self.live_field_count(&vm.shapes) };
        let used = fields + self.overflow as usize;
        let used = used - usize::from(self.entry_of_zero(vm).is_some() && self.size != 0);
        let is_size =
            used == 0 || used.is_power_of_two() && used >= vm.rules.runtime.least_part_size as usize;
        used >= node_count(self.hash_bits) && is_size
    }

    /// Whether the table has had key 0, where the reference's array part can hold that key.
    #[inline(always)]
    pub(super) fn has_had_zero(self, vm: &Vm) -> bool {
        vm.rules.runtime.array_holds_zero && self.hint & HAS_HAD_ZERO != 0
    }

    /// Its entry for that key, which may hold nil.
    #[inline(always)]
    fn entry_of_zero(self, vm: &Vm) -> Option<SlotRef> {
        if self.has_had_zero(vm) { self.entry(Key::int(0)) } else { None }
    }

    /// Whether `new` or a key with a value is 0, and counts towards the size of the array part.
    #[inline(always)]
    pub(super) fn counts_zero(self, vm: &Vm, new: Key) -> bool {
        vm.is_zero_index(new) || self.entry_of_zero(vm).is_some_and(|entry| entry.tag() != Tag::Nil)
    }

    /// Resizes for a new key, which `is_placed` at once or is not.
    pub(super) fn rehash(mut self, vm: &mut Vm, key: Key, is_placed: bool) -> Result<()> {
        let used = self.field_count(&vm.shapes);
        let live = self.live_field_count(&vm.shapes);
        let (size, outside) = self.best_sizes(vm, key, live);
        let has_removed_entries = live < used && self.is(DICTIONARY);
        if !self.is_repeatable(vm) {
            let has_cleared_zero =
                self.size != 0 && self.entry_of_zero(vm).is_some_and(|zero| zero.tag() == Tag::Nil);
            let has_removed_nodes = has_removed_entries && live + usize::from(has_cleared_zero) < used;
            self.resize(vm, size)?;
            if has_removed_entries {
                self.make_room(vm, 1)?;
            }
            // When the reference's hash part fills up again is now a matter of chance. Slack pays for the census.
            let slack = outside / 2 + if self.is(HOLEY) { size as usize / 1024 } else { 0 };
            self.hash_bits = bits_for(if has_removed_nodes { outside + slack } else { outside });
            return Ok(());
        }
        if !is_placed && size == self.size && self.overflow == 0 {
            // The hash part only doubles, which the pending keys will show.
            return self.resize(vm, size);
        }
        let node_count = self.placement(vm).map_or(0, |placement| placement.node_count());
        // A hash part with no nodes counts as one with a removed key.
        let has_removed = live + self.overflowing_keys().count() < node_count.max(1);
        let remaining = outside - usize::from(key.as_array_key().is_none_or(|key| key > size));
        self.resize_in_order(vm, size, bits_after_rehash(&vm.rules, outside, has_removed), remaining)?;
        if has_removed_entries && is_mostly_removed(used, live) {
            // That keeps the next census short. It is only a saving, so it may fail.
            _ = self.make_room(vm, 1);
        }
        Ok(())
    }

    /// The size of the array part for `key` and the other keys, of which `live` are fields, and how many it leaves out.
    fn best_sizes(self, vm: &Vm, key: Key, live: usize) -> (u32, usize) {
        let (rules, array_key) = (&vm.rules.runtime, key.as_array_key());
        let is_sequence = !self.is(HOLEY | INT_KEYS);
        let has_zero = self.counts_zero(vm, key);
        let size_for = |last: u32| last.next_power_of_two().max(rules.least_part_size);
        if is_sequence && array_key == Some(self.bound + 1) {
            (size_for(self.bound + 1), live - usize::from(has_zero))
        } else if is_sequence && array_key.is_none() && !rules.rehash_keeps_array {
            (
                if self.bound == 0 && !has_zero { 0 } else { size_for(self.bound) },
                live + 1 - usize::from(has_zero),
            )
        } else {
            let mut census = self.census_outside_array(array_key);
            census.add(0, has_zero.into());
            if rules.rehash_keeps_array && census.total() == 0 && !self.has_far_index(key) {
                (self.size, live + 1)
            } else {
                let outside_before = census.total();
                self.count_array(&mut census);
                let in_array = census.total() - outside_before + self.overflowing_keys().count() as u32;
                let (size, held) = census.best_size(rules);
                (size, live + 1 + in_array as usize - held as usize)
            }
        }
    }

    /// Makes a place for `key` if it is the next after a full array part, and the table has nothing else or one field,
    /// such as index 0.
    #[inline(always)]
    pub(super) fn grow_list(self, vm: &mut Vm, key: i64) -> Result<bool> {
        let span = self.span();
        if key != i64::from(span) + 1 || self.bound != span || span >= MAX_SIZE || self.is(HOLEY) {
            return Ok(false);
        }
        let is_bare = self.shape == ShapeId::EMPTY && self.hash_bits == 0;
        if !is_bare && !self.has_lone_field(vm) {
            return Ok(false);
        } else if !is_bare && vm.rules.runtime.least_part_size > 1 {
            return self.grow_list_beside_field(vm, key as u32);
        } else if self.overflow != 0 {
            return Ok(false);
        }
        self.double(vm, key as u32, u8::from(!is_bare)).map(|()| true)
    }

    /// As `grow_list` with one field, where the smallest hash part has two nodes.
    #[inline(always)]
    fn grow_list_beside_field(mut self, vm: &mut Vm, key: u32) -> Result<bool> {
        if self.entry_of_zero(vm).is_some() {
            let has_no_nodes = self.size != 0 && self.hash_bits == 0 && self.overflow == 0;
            return if has_no_nodes { self.double(vm, key, 0).map(|()| true) } else { Ok(false) };
        }
        match self.overflow {
            0 => {
                self.reserve(&mut vm.heap, key.next_power_of_two())?;
                self.overflow = 1;
            }
            1 => {
                self.double(vm, key, 1)?;
                self.overflow = 0;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Gives a sequence the sizes of a rehash for its next `key`.
    #[inline(always)]
    fn double(mut self, vm: &mut Vm, key: u32, hash_bits: u8) -> Result<()> {
        let size = key.next_power_of_two().max(vm.rules.runtime.least_part_size);
        self.reserve(&mut vm.heap, size)?;
        self.set_size(vm, size);
        self.hash_bits = hash_bits;
        Ok(())
    }

    /// Whether one field is alone in the smallest hash part, and would be in the same way after a rehash.
    #[inline(always)]
    fn has_lone_field(self, vm: &Vm) -> bool {
        self.hash_bits <= 1
            && !self.is(INT_KEYS | PLACES_AT_ONCE)
            && !self.is_frozen()
            && self.field_count(&vm.shapes) == 1
            && self.fields.tag() != Tag::Nil
    }

    pub(super) fn overflowing_keys(self) -> impl Iterator<Item = u32> {
        (self.size + 1..=self.span()).filter(move |&key| !self.element_or_nil(key as usize - 1).is_nil())
    }

    fn integer_entries(self) -> impl Iterator<Item = SlotRef> {
        let entries = self.is(INT_KEYS).then(|| self.dictionary().entries()).into_iter().flatten();
        entries.filter(|entry| entry.tag() != Tag::Nil && entry.key().tag == Tag::Int)
    }

    /// The entries that an array could hold, with their keys.
    fn array_entries(self) -> impl Iterator<Item = (u32, SlotRef)> {
        self.integer_entries().filter_map(|entry| Some((array_key_of(entry)?, entry)))
    }

    /// Whether `new` or another key could be in the reference's array part, which may be twice as long as ours.
    fn has_far_index(self, new: Key) -> bool {
        let mut keys = self.integer_entries().map(SlotRef::key).chain([new.value]);
        keys.any(|key| key.tag == Tag::Int && (1..=2 * u64::from(MAX_SIZE)).contains(&key.bits))
    }

    fn census_outside_array(self, new_key: Option<u32>) -> Census {
        let mut census = Census::default();
        for index in 0..if self.is(INT_KEYS) { self.entry_count() } else { 0 } {
            let entry = self.dictionary().entry(index);
            if let Some(key) = array_key_of(entry) {
                census.add(key, 1);
            }
        }
        self.overflowing_keys().chain(new_key).for_each(|key| census.add(key, 1));
        census
    }

    fn count_array(self, census: &mut Census) {
        let end = self.extent().min(self.size as usize);
        let mut start = 0;
        while start < end {
            let range = start..end.min((start * 2).max(1));
            start = range.end;
            let live = if self.is(HOLEY) {
                self.element_tags()[range].iter().filter(|&&tag| tag != Tag::Nil).count()
            } else {
                range.len()
            };
            census.add(start as u32, live as u32);
        }
    }

    /// Makes the array part long enough for a constructor's list.
    #[cold]
    pub(super) fn extend_for_list(self, vm: &mut Vm, size: usize) -> Result<()> {
        let size = size + usize::from(vm.rules.runtime.open_list_leaves_spare);
        if size > MAX_SIZE as usize {
            return Err(vm.runtime_error("table overflow"));
        }
        if !self.is_repeatable(vm) {
            return self.resize(vm, size as u32);
        }
        // The hash part keeps its size, but its keys are moved all the same.
        let arriving = self.array_entries().filter(|&(key, _)| key as usize <= size).count();
        let beyond = self.overflowing_keys().filter(|&key| key as usize > size).count();
        let remaining = self.live_field_count(&vm.shapes) - arriving + beyond;
        self.resize_in_order(vm, size as u32, self.hash_bits.max(bits_for(remaining)), remaining)
    }

    /// Gives the array part `size`, and moves each integer key to the part where it then belongs. If it fails, none has
    /// moved.
    pub(super) fn resize(mut self, vm: &mut Vm, size: u32) -> Result<()> {
        self.reserve(&mut vm.heap, size)?;
        if size == self.size && self.overflow == 0 {
            if self.is(HOLEY) {
                self.bound = size;
                self.try_dense();
            }
        } else if self.is(HOLEY | INT_KEYS) || size < self.bound {
            self.migrate(vm, size)?;
        }
        self.overflow = 0;
        self.set_size(vm, size);
        if self.capacity > 64 && size <= self.capacity / 2 {
            _ = self.set_capacity(&mut vm.heap, size.max(1), self.extent());
        }
        Ok(())
    }

    fn migrate(mut self, vm: &mut Vm, size: u32) -> Result<()> {
        vm.contents_moved(self);
        self.make_holey(vm);
        let old_span = self.span();
        let leaving = (size..old_span).filter(|&index| !self.element(index as usize).is_nil());
        if let count @ 1.. = leaving.clone().count() {
            self.make_room(vm, count)?;
        }
        if self.is(DICTIONARY) && self.is_repeatable(vm) {
            self.reset_order(vm, KeyOrder::PENDING);
        }
        for index in leaving {
            self.add_entry(vm, Key::int(i64::from(index) + 1), self.element(index as usize))?;
        }
        self.clear_elements(old_span, size);
        let mut any_arrived = false;
        for (key, entry) in self.array_entries().filter(|&(key, _)| key <= size) {
            self.put_element(key as usize - 1, entry.get());
            entry.set(Val::NIL);
            any_arrived = true;
        }
        (self.size, self.overflow, self.bound) = (size, 0, size);
        self.try_dense();
        if any_arrived {
            let live = self.live_field_count(&vm.shapes);
            if self.rebuild_dictionary(vm, live + 1, false).is_err() {
                // Otherwise they would be found again if the array shrank.
                self.dictionary()
                    .entries()
                    .filter(|entry| entry.tag() == Tag::Nil && entry.key().tag == Tag::Int)
                    .for_each(SlotRef::forget_key);
            }
        }
        Ok(())
    }
}
