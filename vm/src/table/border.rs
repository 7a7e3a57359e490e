//! `#`: of the borders that a table has, the one that the version's reference finds.

use semantics::Rules;
use semantics::rules::runtime::BorderSearch;

use super::{HOLEY, INT_KEYS, Key, Table};
use crate::heap::Gc;
use crate::state::Vm;
use crate::value::Val;

/// The `hint` of an array part that has just been given `size`.
#[inline(always)]
pub fn first_hint(search: BorderSearch, size: u32) -> u32 {
    match search {
        BorderSearch::Bisect => 0,
        BorderSearch::MovingLimit => size,
        BorderSearch::NearHint => size / 2,
    }
}

/// A border between `present` (or 0) and `absent`.
fn bisect(mut present: u64, mut absent: u64, is_nil: impl Fn(u64) -> bool) -> u64 {
    while absent - present > 1 {
        let middle = present.midpoint(absent);
        *(if is_nil(middle) { &mut absent } else { &mut present }) = middle;
    }
    present
}

#[inline(always)]
pub(super) fn has_moving_limit(rules: &Rules) -> bool {
    rules.runtime.border_search == BorderSearch::MovingLimit
}

impl Gc<Table> {
    /// Gives the array part `size`, with which the reference's search starts afresh.
    #[inline(always)]
    pub(super) fn set_size(mut self, vm: &Vm, size: u32) {
        self.size = size;
        if vm.rules.runtime.border_search != BorderSearch::Bisect {
            self.hint = first_hint(vm.rules.runtime.border_search, size);
        }
    }

    #[inline(always)]
    pub fn border(self, search: BorderSearch) -> i64 {
        self.sole_border(search).unwrap_or_else(|| self.search_border(search))
    }

    pub fn has_sole_border(self) -> bool {
        !self.is(HOLEY | INT_KEYS)
    }

    /// The border of a table that has only one. The reference's next search still starts from it.
    #[inline(always)]
    pub fn sole_border(self, search: BorderSearch) -> Option<i64> {
        if !self.has_sole_border() {
            return None;
        }
        self.remember_dense_border(search);
        Some(self.bound.into())
    }

    #[inline(always)]
    fn remember_dense_border(mut self, search: BorderSearch) {
        if search == BorderSearch::NearHint
            || search == BorderSearch::MovingLimit && self.may_be_limit(self.bound)
        {
            self.hint = self.bound;
        }
    }

    /// The reference can lower its limit only while the real size follows from it.
    #[inline(always)]
    fn may_be_limit(self, border: u32) -> bool {
        border > self.size / 2 && self.size & self.size.wrapping_sub(1) == 0
    }

    #[inline(never)]
    fn search_border(self, search: BorderSearch) -> i64 {
        let inside = if !self.is(HOLEY) {
            self.remember_dense_border(search);
            (self.bound < self.size).then_some(self.bound)
        } else if self.size == 0 {
            None
        } else {
            match search {
                BorderSearch::Bisect => self.is_hole(self.size).then(|| self.bisect_array(0, self.size)),
                BorderSearch::MovingLimit => self.search_from_limit(),
                BorderSearch::NearHint => self.search_near_hint(),
            }
        };
        inside.map_or_else(|| self.search_past_array(search), i64::from)
    }

    fn is_hole(self, key: u32) -> bool {
        self.element(key as usize - 1).is_nil()
    }

    fn bisect_array(self, present: u32, absent: u32) -> u32 {
        bisect(present.into(), absent.into(), |key| self.is_hole(key as u32)) as u32
    }

    fn search_from_limit(self) -> Option<u32> {
        let skipped = self.skipped();
        self.stop_skipping();
        let border = self.search_from_bound();
        if skipped > 0 {
            self.skip(skipped);
        }
        border
    }

    /// In a holey table that skips nothing, `bound` is the reference's limit.
    fn search_from_bound(mut self) -> Option<u32> {
        let limit = self.bound;
        if limit > 0 && self.is_hole(limit) {
            let just_below = limit > 1 && !self.is_hole(limit - 1);
            let border = if just_below { limit - 1 } else { self.bisect_array(0, limit) };
            if self.may_be_limit(border) {
                self.bound = border;
            }
            return Some(border);
        }
        if limit == self.size || self.is_hole(limit + 1) {
            return (limit < self.size).then_some(limit);
        }
        self.is_hole(self.size).then(|| {
            self.bound = self.bisect_array(limit, self.size);
            self.bound
        })
    }

    fn search_near_hint(mut self) -> Option<u32> {
        const REACH: u32 = 4;
        let start = self.hint.clamp(1, self.size);
        let border = if self.is_hole(start) {
            let lowest = start.saturating_sub(REACH).max(1);
            (lowest..start).rfind(|&key| !self.is_hole(key)).or_else(|| Some(self.bisect_array(0, lowest)))
        } else {
            let highest = (start + REACH).min(self.size);
            let near = (start..highest).find(|&key| self.is_hole(key + 1));
            near.or_else(|| self.is_hole(self.size).then(|| self.bisect_array(highest, self.size)))
        };
        self.hint = border.unwrap_or(self.size);
        border
    }

    /// Doubles a key until it is absent, from the end of a full array part.
    fn search_past_array(self, search: BorderSearch) -> i64 {
        let is_nil = |key: u64| match key <= self.span().into() {
            true => self.element_or_nil(key as usize - 1).is_nil(),
            false => self.entry(Key::int(key as i64)).map_or(Val::NIL, |slot| slot.get()).is_nil(),
        };
        let size = u64::from(self.size);
        if is_nil(size + 1) {
            return size as i64;
        }
        let starts_after_array = search == BorderSearch::Bisect;
        let is_random = self.rules().runtime.border_probes_at_random;
        // The state's hashes are seeded, so any one of them serves as random bits.
        let mut jitter = if is_random { self.long_hasher().hash(b"#") } else { 0 };
        let mut present = if starts_after_array || is_random { size + 1 } else { size.max(1) };
        let largest = if self.rules().number.integers { i64::MAX as u64 } else { i32::MAX as u64 };
        loop {
            if present > largest / 2 && starts_after_array {
                return (1..).find(|&key| is_nil(key)).map_or(0, |key| key as i64 - 1);
            }
            let next = (present * 2 + u64::from(jitter & 1)).min(largest);
            jitter >>= 1;
            if is_nil(next) {
                return bisect(present, next, is_nil) as i64;
            }
            if next == largest {
                return next as i64;
            }
            present = next;
        }
    }
}
