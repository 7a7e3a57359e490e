//! The fields of a table that is used as a dictionary: entries in the order of insertion, chained from buckets.
//!
//! ```text
//! | buckets, last first | head | entry 0 | entry 1 | ...
//!                              ^ fields
//! ```
//!
//! An entry starts like a slot. A removed one keeps its key and place, with a nil value, until a rebuild.
//!
//! Invariant: a key that is not dead has at most one entry, which is in the chain of its bucket.

use super::order::hash;
use super::order::placement::{Holder, Placement};
use super::{DICTIONARY, FIELDS_APART, INT_KEYS, ShapeId, Shapes, Table};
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
const MAX_CAPACITY: usize = if usize::BITS < 64 { 1 << 26 } else { 1 << 29 };
const NO_INDEX: u32 = u32::MAX;
const MAX_CHURN: u8 = 32;

#[repr(C)]
pub struct Head {
    /// The number of buckets, a power of two, less one.
    pub mask: u32,
    pub used: u32,
    pub seed: u64,
    order: KeyOrder,
    /// A traversal finds nothing before this entry, or before this node if there is a placement.
    first: u32,
    /// No entry has a lower positive integer as its key. It is `NO_INDEX` only if none has any.
    lowest_index: u32,
    /// Its table has lost a shape of its own, since its keys come and go.
    has_lost_shape: bool,
    /// How often it has been rebuilt without its removed entries, up to `MAX_CHURN`.
    churn: u8,
    /// How many fewer entries than buckets there is room for.
    shortfall: u16,
}

/// The order in which a dictionary is traversed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KeyOrder(u32);

impl KeyOrder {
    pub const INSERTION: KeyOrder = KeyOrder(u32::MAX);
    /// The reference's, which has not been worked out yet.
    pub const PENDING: KeyOrder = KeyOrder(u32::MAX - 1);

    /// That of the owned placement `id`.
    pub fn placed(id: usize) -> KeyOrder {
        KeyOrder(id as u32)
    }

    #[inline(always)]
    pub fn placement(self) -> Option<usize> {
        (self.0 < KeyOrder::PENDING.0).then_some(self.0 as usize)
    }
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

/// Whether `key` is an integer from 1 to `reach`.
#[inline(always)]
pub(super) fn is_index_up_to(key: Val, reach: u64) -> bool {
    key.tag == Tag::Int && key.bits.wrapping_sub(1) < reach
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
            self.forget_key();
        }
    }

    pub(super) fn forget_key(self) {
        self.write(KEY_TAG, Tag::DeadKey);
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
    fn bytes_before(buckets: usize) -> usize {
        buckets * 4 + size_of::<Head>()
    }

    /// It has room for at least `capacity`, and so doubles as it grows.
    pub(super) fn new(vm: &mut Vm, capacity: usize, order: KeyOrder) -> Result<Dictionary> {
        Dictionary::fitting(vm, capacity.next_power_of_two(), order)
    }

    /// It has little more room than for `capacity`.
    fn fitting(vm: &mut Vm, capacity: usize, order: KeyOrder) -> Result<Dictionary> {
        let capacity = capacity.max(4);
        let buckets = capacity.next_power_of_two();
        if buckets > MAX_CAPACITY {
            return Err(Unwind::OUT_OF_MEMORY);
        }
        let shortfall = u16::try_from(buckets - capacity).unwrap_or(u16::MAX);
        let before = Dictionary::bytes_before(buckets);
        let block = vm.heap.recycled_block(before + (buckets - usize::from(shortfall)) * ENTRY)?;
        // SAFETY: the block starts with the buckets.
        unsafe { block.write_bytes(0, buckets * 4) };
        let dictionary = Dictionary(SlotRef(block).plus_bytes(before));
        *dictionary.head() = Head {
            mask: buckets as u32 - 1,
            used: 0,
            seed: vm.seed,
            order,
            first: 0,
            lowest_index: NO_INDEX,
            has_lost_shape: false,
            churn: 0,
            shortfall,
        };
        Ok(dictionary)
    }

    #[inline(always)]
    fn head<'a>(self) -> &'a mut Head {
        Gc::<Head>::at(self.0.minus_bytes(size_of::<Head>()).0 as u64).borrow_mut()
    }

    #[inline(always)]
    pub fn capacity(self) -> u32 {
        self.head().mask + 1 - u32::from(self.head().shortfall)
    }

    /// How many entries there are, removed ones included.
    #[inline(always)]
    pub fn used(self) -> usize {
        self.head().used as usize
    }

    #[inline(always)]
    pub(super) fn is_full(self) -> bool {
        self.head().used == self.capacity()
    }

    #[inline(always)]
    pub(super) fn order(self) -> KeyOrder {
        self.head().order
    }

    #[inline(always)]
    pub(super) fn set_order(self, order: KeyOrder) {
        self.head().order = order;
    }

    #[inline(always)]
    pub(super) fn first(self) -> usize {
        self.head().first as usize
    }

    #[inline(always)]
    pub(super) fn set_first(self, first: usize) {
        self.head().first = first as u32;
    }

    #[inline(always)]
    pub(super) fn lower_first(self, first: usize) {
        self.set_first(self.first().min(first));
    }

    /// Whether a key from 1 to `reach` has a value.
    #[inline(always)]
    pub(super) fn has_index_up_to(self, reach: u64) -> bool {
        let is_near = |entry: SlotRef| entry.tag() != Tag::Nil && is_index_up_to(entry.key(), reach);
        u64::from(self.head().lowest_index) <= reach && self.entries().any(is_near)
    }

    #[inline(always)]
    fn int_keys_flag(self) -> u8 {
        if self.head().lowest_index == NO_INDEX { 0 } else { INT_KEYS }
    }

    pub(super) fn has_lost_shape(self) -> bool {
        self.head().has_lost_shape
    }

    #[inline(always)]
    pub fn block(self) -> (*mut u8, usize) {
        let capacity = self.capacity() as usize;
        let before = Dictionary::bytes_before(self.head().mask as usize + 1);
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
    pub(super) fn push(self, key: Key, value: Val) -> SlotRef {
        let (entry, bucket) = (self.entry(self.used()), self.bucket(key));
        self.head().used += 1;
        if is_index_up_to(key.value, i64::MAX as u64) {
            let index = key.value.bits.min(u64::from(NO_INDEX) - 1) as u32;
            self.head().lowest_index = self.head().lowest_index.min(index);
        }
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
    pub(super) fn add_entry(self, vm: &mut Vm, key: Key, value: Val) -> Result<SlotRef> {
        if !self.is(DICTIONARY) || self.dictionary().is_full() {
            self.make_room(vm, 1)?;
            if self.is_repeatable(vm) && !vm.is_repeatable(key) {
                self.reset_order(vm, KeyOrder::INSERTION);
            }
        }
        Ok(self.push_entry(key, value))
    }

    /// As `add_entry`, in a dictionary that has room.
    #[inline(always)]
    pub(super) fn push_entry(mut self, key: Key, value: Val) -> SlotRef {
        let entry = self.dictionary().push(key, value);
        self.flags |= self.dictionary().int_keys_flag();
        entry
    }

    /// Rebuilds the fields as a dictionary without the entries that it can forget, with room for `extra` more.
    #[inline(never)]
    pub(super) fn make_room(self, vm: &mut Vm, extra: usize) -> Result<()> {
        let used = self.field_count(&vm.shapes);
        if !self.is(DICTIONARY) && vm.rules.runtime.nil_store_takes_slot {
            return self.rebuild_dictionary(vm, used + extra, true);
        }
        let placement = self.placement(vm);
        let needed = (0..used).filter(|&index| self.needs_field(&vm.shapes, placement, index)).count();
        if needed == used {
            return self.rebuild_dictionary(vm, needed + extra, false);
        }
        // Slack keeps a table whose keys come and go from being rebuilt at every insertion. A small one must earn it.
        let churn = if self.is(DICTIONARY) { self.dictionary().head().churn } else { 0 };
        self.rebuild_dictionary(vm, needed + needed.max(churn.into()) / 4 + extra, false)?;
        self.dictionary().head().churn = (churn + 1).min(MAX_CHURN);
        Ok(())
    }

    /// Whether a field has a value, or a node that its key would not get again if it came back.
    #[inline(always)]
    fn needs_field(self, shapes: &Shapes, placement: Option<&Placement>, index: usize) -> bool {
        let (key, slot) = self.field_at(shapes, index);
        let is_displaced = |placement: &Placement| placement.is_displaced(Holder::Field(index as u32));
        slot.tag() != Tag::Nil || key.tag != Tag::DeadKey && placement.is_some_and(is_displaced)
    }

    /// Gives a new table, which has no fields, a dictionary for `capacity` of them.
    pub fn start_dictionary(self, vm: &mut Vm, capacity: usize) -> Result<()> {
        let new = Dictionary::fitting(vm, capacity, self.order_as_dictionary(vm, false))?;
        self.replace_fields(vm, new, false);
        Ok(())
    }

    /// Moves the fields to a new dictionary with room for `capacity`. A record that has a placement `keeps_nil`.
    pub fn rebuild_dictionary(self, vm: &mut Vm, capacity: usize, keeps_nil: bool) -> Result<()> {
        let was_dictionary = self.is(DICTIONARY);
        let new = Dictionary::new(vm, capacity, self.order_as_dictionary(vm, keeps_nil))?;
        let (count, placement) = (self.field_count(&vm.shapes), self.placement(vm));
        for index in (0..count).filter(|&index| keeps_nil || self.needs_field(&vm.shapes, placement, index)) {
            let (key, slot) = self.field_at(&vm.shapes, index);
            let is_unique = key.to::<Str>().is_none_or(Gc::is_short);
            let entry = new.push(Key { value: key, is_unique }, slot.get());
            if was_dictionary && slot.is_volatile() {
                entry.set_volatile();
            }
        }
        if let Some(id) = new.order().placement().filter(|_| new.used() < count) {
            let needs =
                |placement: &Placement, index| self.needs_field(&vm.shapes, Some(placement), index as usize);
            vm.placements.owned[id].placement.compact(needs);
            vm.placements.recharge(&mut vm.heap, id);
        }
        let shared = if was_dictionary { None } else { self.shared_placement(vm) };
        self.replace_fields(vm, new, was_dictionary && new.used() == count);
        if !was_dictionary {
            self.take_own_placement(vm, shared);
        }
        Ok(())
    }

    fn order_as_dictionary(self, vm: &Vm, keeps_nil: bool) -> KeyOrder {
        if self.is(DICTIONARY) {
            return self.dictionary().order();
        }
        // Where storing nil adds no key, the reference may never have seen the keys of a record that holds only nil.
        let is_blank = || !keeps_nil && self.overflow == 0 && self.live_field_count(&vm.shapes) == 0;
        if self.is_repeatable(vm) || vm.is_repeatable(Key::int(0)) && is_blank() {
            KeyOrder::PENDING
        } else {
            KeyOrder::INSERTION
        }
    }

    /// Makes `new` the table's fields.
    pub(super) fn replace_fields(mut self, vm: &mut Vm, new: Dictionary, keeps_offsets: bool) {
        if self.is(DICTIONARY) {
            new.head().has_lost_shape = self.dictionary().has_lost_shape();
            let (block, size) = self.dictionary().block();
            vm.heap.recycle(block, size);
        }
        if !keeps_offsets {
            if self.has_own_shape() {
                vm.shape_retired(self.shape);
                new.head().has_lost_shape = true;
            }
            self.shape = ShapeId::DICTIONARY;
        }
        self.flags = self.flags & !(FIELDS_APART | INT_KEYS) | DICTIONARY | new.int_keys_flag();
        (self.fields, self.field_capacity) = (new.0, 0);
        self.keep_blocks();
        vm.contents_moved(self);
    }

    /// Lets the key of a removed entry be collected, unless something still needs it, and says whether it does.
    /// A string of modest length that may come back to its node `stays_for_order`, so that the order does not depend on the
    /// collector.
    #[inline]
    pub fn release_key(self, vm: &Vm, entry: SlotRef, stays_for_order: bool) -> bool {
        if let Some(text) = entry.key().to::<Str>() {
            const MAX_KEPT: usize = 1024;
            // A cache may hold the entry's offset.
            let is_cached = text.is_short() && self.has_own_shape();
            if is_cached || stays_for_order && text.len <= MAX_KEPT && self.is_repeatable(vm) {
                return false;
            }
            let known = self.placement(vm).map_or(0, Placement::known_fields);
            if self.is_repeatable(vm) && self.index_of(entry) >= known {
                entry.write(KEY_BITS, u64::from(hash::of_string(text.bytes())));
            }
        }
        entry.release_key();
        true
    }
}
