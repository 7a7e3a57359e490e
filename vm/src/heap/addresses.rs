//! Staying clear of the end of the process's address space, where `ulimit -v` or `ulimit -d` sets one.
//!
//! The heap can live with a refusal from the system, but the many small allocations beside it cannot: Rust ends the
//! process if one fails. So the heap refuses first, while a *margin* is left for those.
//!
//! Invariant: the margin has room for `COPIES` of the longest string, even while it is lowered to handle an error.

use std::ops::RangeInclusive;

/// The margin of a small state, which is a quarter of the room that it starts with. It also covers the growth of the
/// native stack.
const LEAST_MARGIN: RangeInclusive<usize> = 1 << 20..=8 << 20;
/// How many copies of a string a library function may hold beside the heap, as a path for C and in a message.
const COPIES: usize = 2;
/// How much of the margin each caught error releases for its handling, down to half of what is not for strings.
const GRACE: usize = 1 << 20;
/// How much is allocated between two looks at the process.
const STEP: usize = 256 << 10;

pub struct AddressSpace {
    /// The size of the heap at which to look again. Memory taken beside the heap brings it nearer.
    look_at: usize,
    /// The size of the heap at which a full collection is due, since half of the room has been used.
    collect_at: usize,
    /// The largest size that the heap has had at a look.
    peak: usize,
    /// The parts of the margin: none until the first look, and then for the state's lists and for copies of a string.
    least_margin: Option<usize>,
    for_lists: usize,
    longest_string: usize,
    /// What must stay free while an error is being handled; none once the whole margin is free again.
    lowered_margin: Option<usize>,
}

impl Default for AddressSpace {
    fn default() -> AddressSpace {
        AddressSpace {
            look_at: STEP,
            collect_at: usize::MAX,
            peak: 0,
            least_margin: None,
            for_lists: 0,
            longest_string: 0,
            lowered_margin: None,
        }
    }
}

impl AddressSpace {
    fn margin(&self) -> usize {
        self.least_margin.unwrap_or(*LEAST_MARGIN.start()) + self.for_lists + COPIES * self.longest_string
    }

    /// Whether a limit is known to apply.
    pub fn is_limited(&self) -> bool {
        self.least_margin.is_some()
    }

    /// How much the margin would grow for a string of `len` bytes.
    pub fn growth_for_string(&self, len: usize) -> usize {
        len.saturating_sub(self.longest_string).saturating_mul(COPIES)
    }

    pub fn note_string(&mut self, len: usize) {
        self.longest_string = self.longest_string.max(len);
    }

    /// No string is longer than `len` any more.
    pub fn bound_strings(&mut self, len: usize) {
        self.longest_string = self.longest_string.min(len);
    }

    /// Whether a look that has failed still leaves most of the margin, so that a collection may be tried first.
    pub fn can_wait_for_collection(&self) -> bool {
        crate::platform::addresses_left()
            .is_some_and(|room| room >= self.margin() - self.least_margin.unwrap_or(0) / 4)
    }

    /// Counts `bytes` that a heap of `size` is about to take, and says whether it is time for a `look`.
    #[inline]
    pub fn is_look_due(&mut self, size: usize, bytes: usize) -> bool {
        self.look_at = self.look_at.saturating_sub(bytes);
        size >= self.look_at
    }

    /// What is left once a heap of `size` has taken `bytes`, if it may.
    pub fn look(&mut self, size: usize, bytes: usize) -> Option<usize> {
        let Some(room) = crate::platform::addresses_left() else {
            self.look_at = usize::MAX;
            return Some(usize::MAX);
        };
        self.least_margin.get_or_insert((room / 4).clamp(*LEAST_MARGIN.start(), *LEAST_MARGIN.end()));
        self.peak = self.peak.max(size);
        let left = self.left_after(room, bytes)?;
        self.look_at = size + STEP;
        self.collect_at = self.collect_at.min(size + (left / 2).max(size / 64).max(STEP));
        Some(left)
    }

    /// How much may still be taken.
    pub fn left(&self) -> usize {
        crate::platform::addresses_left().map_or(usize::MAX, |room| room.saturating_sub(self.margin()))
    }

    pub fn admits(&mut self, bytes: usize) -> bool {
        crate::platform::addresses_left().is_none_or(|room| self.left_after(room, bytes).is_some())
    }

    fn left_after(&mut self, room: usize, bytes: usize) -> Option<usize> {
        let whole = self.margin();
        self.lowered_margin.take_if(|_| room >= whole + 2 * GRACE);
        let lowest = whole.midpoint(COPIES * self.longest_string);
        let margin = self.lowered_margin.map_or(whole, |lowered| lowered.max(lowest));
        room.checked_sub(margin.saturating_add(bytes))
    }

    /// Widens the margin for the lists of a heap of `size`, which take `bookkeeping` bytes and may double at any time.
    pub fn set_margin(&mut self, size: usize, bookkeeping: usize) {
        self.for_lists = bookkeeping + size / 32;
    }

    pub fn grant_grace(&mut self) {
        self.lowered_margin =
            crate::platform::addresses_left().map(|room| room.min(self.margin()).saturating_sub(GRACE));
    }

    /// Starts afresh after a full collection, which has left a heap of `size` with `spare` bytes in free pages.
    pub fn plan(&mut self, size: usize, spare: usize) {
        self.look_at = size + STEP;
        self.collect_at =
            size.saturating_add((self.left().saturating_add(spare) / 2).max(size / 64).max(STEP));
    }

    /// Whether that collection has left so little room that the next would follow at once. A heap that has been
    /// much larger has room of which only the C library knows.
    pub fn is_exhausted(&self, size: usize, spare: usize) -> bool {
        size >= self.peak - self.peak / 16 && self.left().saturating_add(spare) < size / 16
    }

    pub fn insist_on_collection(&mut self) {
        self.collect_at = 0;
    }

    pub fn is_collection_due(&self, size: usize) -> bool {
        size > self.collect_at
    }
}
