//! The fields of a table that is used as a dictionary: entries in the order of insertion, chained from buckets.
//!
//! ```text
//! | buckets, last first | head | entry 0 | entry 1 | ...
//!                              ^ fields
//! ```
//!
//! An entry starts like a slot. A removed one keeps its key and place, with a nil value, until a rebuild.

use super::{DICTIONARY, FIELDS_APART, INT_KEYS, RESTLESS, ShapeId, Table};
use crate::exec::{Result, Unwind};
use crate::heap::Gc;
use crate::object::Str;
use crate::state::Vm;
use crate::value::{SlotRef, Tag, Val};

/// The size of an entry in bytes.
pub const ENTRY: usize = 24;
pub const KEY_TAG: usize = 9;
/// A byte that is set once the value has been overwritten, in a table with a shape of its own.
pub const VOLATILE: usize = 10;
/// Buckets and chains hold an entry's offset in words plus one entry, so that 0 ends a chain.
pub const NEXT: usize = 12;
pub const KEY_BITS: usize = 16;
pub const KEY_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// Integers that differ only in so many low bits get neighbouring buckets, so a run of keys stays in the cache.
pub const RUN_BITS: u32 = 6;
const MAX_CAPACITY: usize = 1 << 30;

#[repr(C)]
pub struct Head {
    /// The capacity, a power of two, less one.
    pub mask: u32,
    pub used: u32,
    pub seed: u64,
}

/// A value in the one form that it has as a key: whole floats are integers, and booleans have no payload.
#[derive(Clone, Copy)]
pub struct Key {
    pub value: Val,
    /// Whether equal keys have equal payloads. Only long strings do not.
    is_unique: bool,
}

impl Key {
    /// None for nil and NaN.
    #[inline(always)]
    pub fn new(value: Val) -> Option<Key> {
        let value = match value.tag {
            Tag::Nil => return None,
            Tag::False | Tag::True => Val { bits: 0, ..value },
            Tag::Float if f64::from_bits(value.bits).is_nan() => return None,
            Tag::Float => value.as_index().map_or(value, Val::int),
            _ => value,
        };
        Some(Key { value, is_unique: value.to::<Str>().is_none_or(Gc::is_short) })
    }

    #[inline(always)]
    pub fn short(key: Gc<Str>) -> Key {
        Key { value: key.into(), is_unique: true }
    }

    #[inline(always)]
    pub fn int(key: i64) -> Key {
        Key { value: Val::int(key), is_unique: true }
    }

    #[inline(always)]
    pub fn as_short(self) -> Option<Gc<Str>> {
        self.value.to::<Str>().filter(|_| self.is_unique)
    }

    /// The key, if an array part could hold it.
    #[inline(always)]
    pub fn as_array_key(self) -> Option<u32> {
        let fits =
            self.value.tag == Tag::Int && self.value.bits.wrapping_sub(1) < super::array::MAX_SIZE.into();
        fits.then_some(self.value.bits as u32)
    }

    #[inline(always)]
    fn hash(self, seed: u64) -> u32 {
        match self.value.to::<Str>() {
            Some(string) if self.is_unique => string.hash,
            Some(string) => string.key_hash(),
            None if self.value.tag == Tag::Int => {
                scatter(self.value.bits >> RUN_BITS, seed).wrapping_add(self.value.bits as u32)
            }
            None => scatter(self.value.bits, seed),
        }
    }
}

#[inline(always)]
fn scatter(bits: u64, seed: u64) -> u32 {
    let product = u128::from(bits ^ seed) * u128::from(KEY_MULTIPLIER);
    ((product >> 64) as u64 ^ (product as u64 >> 32)) as u32
}

impl SlotRef {
    /// The key of a dictionary's entry.
    #[inline(always)]
    pub fn key(self) -> Val {
        Val { bits: self.read(KEY_BITS), tag: self.read(KEY_TAG) }
    }

    /// Lets the key of a removed entry be collected. A traversal can still go on from it.
    #[inline(always)]
    pub fn release_key(self) {
        if self.key().is_object() {
            self.write(KEY_TAG, Tag::DeadKey);
        }
    }

    #[inline(always)]
    pub fn is_volatile(self) -> bool {
        self.read(VOLATILE)
    }

    pub fn set_volatile(self) {
        self.write(VOLATILE, true);
    }
}

#[derive(Clone, Copy)]
pub struct Dictionary(SlotRef);

impl Dictionary {
    fn bytes_before(capacity: usize) -> usize {
        capacity * 4 + size_of::<Head>()
    }

    fn new(vm: &mut Vm, capacity: usize) -> Result<Dictionary> {
        let capacity = capacity.max(4).next_power_of_two();
        if capacity > MAX_CAPACITY {
            return Err(Unwind::OUT_OF_MEMORY);
        }
        let before = Dictionary::bytes_before(capacity);
        let block = vm.heap.block(before + capacity * ENTRY)?;
        // SAFETY: the block starts with the buckets.
        unsafe { block.write_bytes(0, capacity * 4) };
        let dictionary = Dictionary(SlotRef(block).plus_bytes(before));
        *dictionary.head() = Head { mask: capacity as u32 - 1, used: 0, seed: vm.seed };
        Ok(dictionary)
    }

    #[inline(always)]
    fn head<'a>(self) -> &'a mut Head {
        Gc::<Head>::at(self.0.minus_bytes(size_of::<Head>()).0 as u64).borrow_mut()
    }

    #[inline(always)]
    pub fn capacity(self) -> u32 {
        self.head().mask + 1
    }

    /// How many entries there are, removed ones included.
    #[inline(always)]
    pub fn used(self) -> usize {
        self.head().used as usize
    }

    #[inline(always)]
    pub fn block(self) -> (*mut u8, usize) {
        let capacity = self.capacity() as usize;
        let before = Dictionary::bytes_before(capacity);
        (self.0.minus_bytes(before).0, before + capacity * ENTRY)
    }

    #[inline(always)]
    pub fn entry(self, index: usize) -> SlotRef {
        self.0.plus_bytes(index * ENTRY)
    }

    #[inline(always)]
    pub fn entries(self) -> impl DoubleEndedIterator<Item = SlotRef> {
        (0..self.used()).map(move |index| self.entry(index))
    }

    #[inline(always)]
    fn bucket(self, key: Key) -> SlotRef {
        let Head { mask, seed, .. } = *self.head();
        self.0.minus_bytes(size_of::<Head>() + 4 + (key.hash(seed) & mask) as usize * 4)
    }

    #[inline(always)]
    fn search(self, key: Key, matches: impl Fn(Val) -> bool) -> Option<SlotRef> {
        let mut link: u32 = self.bucket(key).read(0);
        while link != 0 {
            let entry = self.0.plus_bytes(link as usize * 8).minus_bytes(ENTRY);
            if matches(entry.key()) {
                return Some(entry);
            }
            link = entry.read(NEXT);
        }
        None
    }

    #[inline(always)]
    pub fn find(self, key: Key) -> Option<SlotRef> {
        if !key.is_unique {
            return self.find_long(key);
        }
        self.search(key, |known| known.bits == key.value.bits && known.tag == key.value.tag)
    }

    #[inline(never)]
    fn find_long(self, key: Key) -> Option<SlotRef> {
        self.search(key, |known| known.raw_equals(key.value))
    }

    /// The entry that `key` had before it was removed and released.
    pub fn find_released(self, key: Key) -> Option<SlotRef> {
        self.search(key, |known| known.tag == Tag::DeadKey && known.bits == key.value.bits)
    }

    /// Adds an entry for a key that has none. There is room.
    #[inline(always)]
    fn push(self, key: Key, value: Val) -> SlotRef {
        let (entry, bucket) = (self.entry(self.used()), self.bucket(key));
        self.head().used += 1;
        entry.write(0, value.bits);
        let chain = u64::from(bucket.read::<u32>(0));
        entry.write(8, (value.tag as u64 | (key.value.tag as u64) << 8 | chain << 32).to_le());
        entry.write(KEY_BITS, key.value.bits);
        bucket.write(0, self.head().used * (ENTRY as u32 / 8));
        entry
    }
}

impl Gc<Table> {
    #[inline(always)]
    pub fn dictionary(self) -> Dictionary {
        debug_assert!(self.is(DICTIONARY));
        Dictionary(self.fields)
    }

    /// How many entries its dictionary has, if it has one.
    #[inline(always)]
    pub fn entry_count(self) -> usize {
        if self.is(DICTIONARY) { self.dictionary().used() } else { 0 }
    }

    /// Adds an entry for a key that has no field. The caller applies the barrier.
    #[inline(always)]
    pub(super) fn add_entry(mut self, vm: &mut Vm, key: Key, value: Val) -> Result<SlotRef> {
        if !self.is(DICTIONARY) || self.dictionary().used() == self.dictionary().capacity() as usize {
            self.make_room(vm, 1)?;
        }
        if key.value.tag == Tag::Int && key.value.bits as i64 > 0 {
            self.flags |= INT_KEYS;
        }
        Ok(self.dictionary().push(key, value))
    }

    /// Rebuilds the fields as a dictionary without its removed entries, with room for `extra` more.
    #[inline(never)]
    pub(super) fn make_room(self, vm: &mut Vm, extra: usize) -> Result<()> {
        let (used, live) = (self.field_count(&vm.shapes), self.live_field_count(&vm.shapes));
        // Slack keeps a table whose keys come and go from being rebuilt at every insertion.
        let slack = if live < used { live / 2 } else { 0 };
        let keeps_nil = !self.is(DICTIONARY) && vm.rules.runtime.nil_store_takes_slot;
        self.rebuild_dictionary(vm, extra + if keeps_nil { used } else { live + slack }, keeps_nil)
    }

    /// Moves the fields to a new dictionary with room for `capacity`.
    pub fn rebuild_dictionary(mut self, vm: &mut Vm, capacity: usize, keeps_nil: bool) -> Result<()> {
        let new = Dictionary::new(vm, capacity)?;
        let mut keeps_offsets = self.is(DICTIONARY);
        let mut int_keys = 0;
        for index in 0..self.field_count(&vm.shapes) {
            let (key, slot) = self.field_at(&vm.shapes, index);
            if slot.tag() == Tag::Nil && !keeps_nil {
                keeps_offsets = false;
                continue;
            }
            if key.tag == Tag::Int && key.bits as i64 > 0 {
                int_keys = INT_KEYS;
            }
            let is_unique = key.to::<Str>().is_none_or(Gc::is_short);
            let entry = new.push(Key { value: key, is_unique }, slot.get());
            if self.is(DICTIONARY) && slot.is_volatile() {
                entry.set_volatile();
            }
        }
        if self.is(DICTIONARY) {
            let (block, size) = self.dictionary().block();
            vm.heap.release(block, size);
        }
        if !keeps_offsets {
            if self.has_own_shape() {
                vm.shape_retired(self.shape);
                self.flags |= RESTLESS;
            }
            self.shape = ShapeId::DICTIONARY;
        }
        self.flags = self.flags & !(FIELDS_APART | INT_KEYS) | DICTIONARY | int_keys;
        (self.fields, self.field_capacity) = (new.0, 0);
        self.keep_blocks();
        vm.contents_moved(self);
        Ok(())
    }
}
