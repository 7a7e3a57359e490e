//! The array part: payloads and tags apart, 9 bytes an element.
//!
//! Invariant: `bound` ≤ `span` ≤ `capacity`. The first `extent` elements are initialised, and unless the table is
//! `HOLEY` none of those is nil.

use super::border::has_moving_limit;
use super::{ARRAY_APART, HOLEY, Table};
use crate::exec::Result;
use crate::heap::{Gc, Heap, MAX_CELL};
use crate::state::Vm;
use crate::value::{SlotRef, Tag, Val};

pub const MAX_SIZE: u32 = 1 << 30;
/// The smallest block holds this many.
const MIN_CAPACITY: u32 = 5;

#[inline(always)]
pub fn bytes_for(capacity: u32) -> usize {
    // With 32 bits this may not fit, and no block has the largest size.
    (capacity as usize).saturating_mul(9)
}

impl Gc<Table> {
    #[inline(always)]
    fn tags(self) -> *mut Tag {
        self.array.wrapping_add(self.capacity as usize).cast()
    }

    /// The element at `index`, which is below `extent`.
    #[inline(always)]
    pub fn element(self, index: usize) -> Val {
        debug_assert!(index < self.capacity as usize);
        // SAFETY: callers stay below the extent, which is within the capacity.
        unsafe { Val { bits: self.array.add(index).read(), tag: self.tags().add(index).read() } }
    }

    /// Stores at `index`, which is below `span`. The caller keeps `bound` right, and applies the barrier.
    #[inline(always)]
    pub fn put_element(self, index: usize, value: Val) {
        debug_assert!(index < self.capacity as usize);
        let tags = self.tags();
        // SAFETY: callers stay below the span, which is within the capacity.
        unsafe {
            self.array.add(index).write(value.bits);
            tags.add(index).write(value.tag);
        }
    }

    /// The index of `key` if it is within `bound`.
    #[inline(always)]
    pub fn direct_index(self, key: i64) -> Option<usize> {
        let index = (key as u64).wrapping_sub(1);
        (index < self.bound.into()).then_some(index as usize)
    }

    /// The keys from 1 to here belong in the array.
    #[inline(always)]
    pub(super) fn span(self) -> u32 {
        self.size + u32::from(self.overflow)
    }

    /// How many elements are initialised.
    #[inline(always)]
    pub fn extent(self) -> usize {
        (if self.is(HOLEY) { self.span() } else { self.bound }) as usize
    }

    #[inline(always)]
    pub(super) fn element_or_nil(self, index: usize) -> Val {
        if index < self.extent() { self.element(index) } else { Val::NIL }
    }

    /// The index of `key` if it belongs in the array. Using such a key raises the reference's moving limit.
    #[inline(always)]
    pub(super) fn reach(mut self, key: i64) -> Option<usize> {
        let index = (key as u64).wrapping_sub(1);
        if index < self.size.into() {
            if self.is(HOLEY) && !self.skips_start() {
                self.bound = self.bound.max(key as u32);
            } else if self.hint < key as u32 && has_moving_limit(self.rules()) {
                self.hint = key as u32;
            }
        }
        (index < self.span().into()).then_some(index as usize)
    }

    /// Adds `value`, which is not nil, at `key` if that is the next free element and has its place ready.
    #[inline(always)]
    pub fn try_append(mut self, key: i64, value: Val) -> bool {
        let bound = self.bound;
        let fits = key == i64::from(bound) + 1 && bound < self.size && !self.is(HOLEY);
        if fits {
            self.put_element(bound as usize, value);
            self.bound = bound + 1;
        }
        fits
    }

    /// Stores at any index below `span`.
    #[inline]
    pub fn store_element(mut self, vm: &Vm, index: usize, value: Val) {
        if !self.is(HOLEY) {
            let bound = self.bound as usize;
            if value.is_nil() {
                if index + 1 == bound {
                    if has_moving_limit(&vm.rules) {
                        self.hint = self.hint.max(self.bound.min(self.size));
                    }
                    self.bound -= 1;
                }
                if index + 1 >= bound {
                    return;
                }
            }
            if value.is_nil() || index > bound {
                self.make_holey(vm);
            } else if index == bound {
                self.bound += 1;
            }
        } else if self.skips_start() && index < self.skipped() {
            match index {
                _ if value.is_nil() => return,
                0 => self.stop_skipping(),
                _ => self.skip(index),
            }
        }
        self.put_element(index, value);
    }

    /// Whether the array knows how many of its first elements are nil, as one that is being drained does. Its `bound`
    /// is then 0, so that every store comes to `store_element`; the count is the payload of the first nil; and the
    /// reference's moving limit is in `hint`.
    #[inline(always)]
    pub(super) fn skips_start(self) -> bool {
        self.bound == 0 && self.size != 0 && self.is(HOLEY)
    }

    #[inline(always)]
    pub(super) fn skipped(self) -> usize {
        if self.skips_start() { self.element(0).bits as usize } else { 0 }
    }

    /// Notes that a holey array starts with `count` nils, which are at least one.
    pub(super) fn skip(mut self, count: usize) {
        if !self.skips_start() && has_moving_limit(self.rules()) {
            self.hint = self.bound;
        }
        self.bound = 0;
        self.put_element(0, Val { bits: count as u64, tag: Tag::Nil });
    }

    pub(super) fn stop_skipping(mut self) {
        if self.skips_start() {
            self.bound = if has_moving_limit(self.rules()) { self.hint } else { self.size };
        }
    }

    /// The tags of the elements that are initialised.
    #[inline(always)]
    pub(super) fn element_tags<'a>(self) -> &'a [Tag] {
        // SAFETY: the extent is within the capacity, and the pointer is never null.
        unsafe { std::slice::from_raw_parts(self.tags(), self.extent()) }
    }

    #[cold]
    pub(super) fn make_holey(mut self, vm: &Vm) {
        if !self.is(HOLEY) {
            self.clear_elements(self.bound, self.span());
            self.bound = if has_moving_limit(&vm.rules) {
                self.hint.max(self.bound).min(self.size)
            } else {
                self.size
            };
            self.flags |= HOLEY;
        }
    }

    /// Makes a holey array dense again if its nils are all at the end.
    pub(super) fn try_dense(mut self) {
        let tags = self.element_tags();
        let filled = tags.iter().position(|&tag| tag == Tag::Nil).unwrap_or(tags.len());
        if tags[filled..].iter().all(|&tag| tag == Tag::Nil) {
            self.bound = filled as u32;
            self.flags &= !HOLEY;
        }
    }

    pub(super) fn clear_elements(self, from: u32, to: u32) {
        debug_assert!(to <= self.capacity);
        // SAFETY: callers stay within the capacity; a zero byte is `Tag::Nil`.
        unsafe { self.tags().add(from as usize).write_bytes(0, to.saturating_sub(from) as usize) }
    }

    /// Makes room for `needed` elements.
    #[inline]
    pub(super) fn reserve(self, heap: &mut Heap, needed: u32) -> Result<()> {
        if needed <= self.capacity {
            return Ok(());
        }
        self.set_capacity(heap, needed.max(MIN_CAPACITY), self.extent())
    }

    /// Moves the first `kept` elements to a block for `capacity` of them.
    pub(super) fn set_capacity(mut self, heap: &mut Heap, capacity: u32, kept: usize) -> Result<()> {
        let (old, old_bytes, bytes) =
            (self.array.cast::<u8>(), bytes_for(self.capacity), bytes_for(capacity));
        let (old_tags, tags) = (self.capacity as usize * 8, (capacity as usize).saturating_mul(8));
        let grows_in_place = old_bytes > MAX_CELL && bytes > old_bytes;
        let new = if grows_in_place { heap.resize_large(old, old_bytes, bytes)? } else { heap.block(bytes)? };
        // SAFETY: `kept` is within both capacities, and a block resized in place keeps its contents.
        unsafe {
            if grows_in_place {
                new.add(tags).copy_from(new.add(old_tags), kept);
            } else if kept > 0 {
                new.copy_from_nonoverlapping(old, kept * 8);
                new.add(tags).copy_from_nonoverlapping(old.add(old_tags), kept);
            }
        }
        if !grows_in_place {
            heap.release(old, old_bytes);
        }
        (self.array, self.capacity) = (new.cast(), capacity);
        self.flags |= ARRAY_APART;
        self.keep_blocks();
        Ok(())
    }

    /// How many keys from 1 on are known to be non-nil elements.
    #[inline(always)]
    pub fn dense_len(self) -> usize {
        if self.is(HOLEY) { 0 } else { self.bound as usize }
    }

    /// Whether `key` is known, without a search, to be just past the end of a sequence.
    #[inline(always)]
    pub fn is_past_sequence(self, key: i64) -> bool {
        let is_past = key == i64::from(self.bound) + 1 && !self.is(HOLEY | super::INT_KEYS);
        if is_past && self.hint <= self.bound {
            _ = self.reach(key);
        }
        is_past
    }

    /// Moves `count` elements between two indices, if both ranges are within `dense_len`.
    #[inline]
    pub fn move_dense(self, vm: &mut Vm, from: usize, to: usize, count: usize) -> bool {
        let inside = from.max(to).checked_add(count).is_some_and(|end| end <= self.dense_len());
        if inside {
            vm.contents_moved(self);
            // SAFETY: both ranges are initialised elements.
            unsafe {
                self.array.add(to).copy_from(self.array.add(from), count);
                self.tags().add(to).copy_from(self.tags().add(from), count);
            }
        }
        inside
    }

    /// Stores the values of a constructor's list after key `offset`.
    #[inline]
    pub fn set_list(mut self, vm: &mut Vm, offset: u32, values: SlotRef, count: usize) -> Result<()> {
        let end = offset as usize + count;
        if end > self.size as usize {
            self.extend_for_list(vm, end)?;
        }
        for (slot, index) in values.until(values + count).zip(offset as usize..) {
            let value = slot.get();
            if index == self.bound as usize && !value.is_nil() && !self.is(HOLEY) {
                self.put_element(index, value);
                self.bound += 1;
            } else {
                self.store_element(vm, index, value);
            }
            vm.barrier(self, value);
        }
        Ok(())
    }
}
