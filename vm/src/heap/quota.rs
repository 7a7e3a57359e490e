//! The total that a memory limit holds.
//!
//! Beyond what `collectgarbage("count")` shows, it has the free cells of pages that are in use, lowered and native
//! code, the state's own lists, and the working memory of library functions.
//!
//! Invariant: a limit holds only if memory is admitted before it is taken. Admitting never collects: it refuses, or
//! asks for a poll.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use super::page::PAGE_SIZE;
use super::space::CELL_SIZES;
use super::{Heap, MAX_CELL};
use crate::exec::{Result, Unwind};
use crate::state::POLL_MEMORY;

/// The state's lists are measured again each time one part in this many of the limit is allocated.
const REVIEWS: usize = 64;
/// One part in this many of the limit is kept for handling the error, and for what cannot fail.
const RESERVE_SHARE: usize = 16;

pub struct Quota {
    limit: usize,
    /// The totals at which to ask for a review, and at which that is to collect.
    review_at: usize,
    collect_at: usize,
    reserved: Rc<Cell<usize>>,
}

/// Working memory outside the heap, which counts towards the limit while this lives.
#[derive(Debug, Default)]
pub struct Reservation(Option<(Rc<Cell<usize>>, usize)>);

impl Drop for Reservation {
    #[inline]
    fn drop(&mut self) {
        if let Some((total, bytes)) = &self.0 {
            total.set(total.get() - bytes);
        }
    }
}

impl Heap {
    pub fn set_limit(&mut self, limit: Option<usize>) {
        let reserved = self.quota.take().map(|quota| quota.reserved).unwrap_or_default();
        self.quota = limit.map(|limit| Quota { limit, review_at: 0, collect_at: 0, reserved });
        // Every class may have a run in hand, and all of it counts.
        self.pages.longest_run = limit.map_or(PAGE_SIZE, |limit| limit / 512);
        self.pages.avoids_huge_pages = limit.is_some();
        self.give_back_runs();
    }

    pub fn limit(&self) -> usize {
        self.quota.as_ref().map_or(usize::MAX, |quota| quota.limit)
    }

    pub fn total(&self) -> usize {
        // The first page of each class is mostly untouched in a small state.
        let pages = self.pages.resident_bytes().saturating_sub(CELL_SIZES.len() * PAGE_SIZE);
        let reserved = self.quota.as_ref().map_or(0, |quota| quota.reserved.get());
        self.bytes.max(pages + self.outside_pages) + self.code_bytes + self.bookkeeping + reserved
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.quota.as_ref().is_none_or(|quota| self.total().saturating_add(bytes) <= quota.limit)
    }

    /// Fails unless `bytes` more may be taken.
    #[inline]
    pub fn admit(&mut self, bytes: usize) -> Result<()> {
        let is_refused = crate::stress::mode().is_some()
            && self.pages.owner().is_some_and(crate::stress::fails_allocation);
        let is_unpaid = self.sponsor.is_some() && !self.sponsor_admits(bytes);
        let is_over_limit = self.quota.is_some() && !self.fits_quota(bytes);
        if is_refused || is_unpaid || is_over_limit || !self.fits_addresses(bytes) {
            Err(Unwind::OUT_OF_MEMORY)
        } else {
            Ok(())
        }
    }

    #[inline]
    fn fits_addresses(&mut self, bytes: usize) -> bool {
        !self.pages.addresses.is_look_due(self.bytes, bytes) || self.look_at_addresses(bytes)
    }

    #[cold]
    fn look_at_addresses(&mut self, bytes: usize) -> bool {
        /// Within this of the end, or twice the heap's size, each step has the state's lists measured.
        const NEAR: usize = 64 << 20;
        let left = self.pages.addresses.look(self.bytes, bytes);
        if left.is_none_or(|left| left < NEAR + 2 * self.bytes) {
            self.poll.fetch_or(POLL_MEMORY, Relaxed);
        }
        // The margin grows with the heap, so it may have overtaken free pages that the heap already has.
        let can_wait = left.is_none() && bytes <= MAX_CELL && self.pages.addresses.can_wait_for_collection();
        if can_wait {
            self.pages.addresses.insist_on_collection();
        }
        left.is_some() || can_wait
    }

    /// A block of `size` bytes for a string, if there is room for the copies that may be made of that as well.
    pub fn string_block(&mut self, size: usize) -> Result<*mut u8> {
        let growth = self.pages.addresses.growth_for_string(size);
        if growth > 0 && !self.fits_addresses(growth.saturating_add(size)) {
            return Err(Unwind::OUT_OF_MEMORY);
        }
        let block = self.block(size)?;
        self.pages.addresses.note_string(size);
        Ok(block)
    }

    /// How many more bytes the limits of the process allow.
    pub fn addresses_left(&self) -> usize {
        self.pages.addresses.left()
    }

    /// Whether a full collection has left enough to go on with.
    pub fn has_room_to_go_on(&self) -> bool {
        self.has_room_for(self.limit() / RESERVE_SHARE)
            && !self.pages.addresses.is_exhausted(self.bytes, self.pages.empty_bytes())
    }

    /// Makes room to handle a lack of memory that has just been caught.
    pub fn grant_grace(&mut self) {
        self.pages.addresses.grant_grace();
    }

    #[inline(never)]
    fn fits_quota(&mut self, bytes: usize) -> bool {
        if self.quota.as_ref().is_some_and(|quota| self.total().saturating_add(bytes) > quota.review_at) {
            self.poll.fetch_or(POLL_MEMORY, Relaxed);
        }
        self.has_room_for(bytes) || {
            self.pages.release_empty_pages();
            self.has_room_for(bytes)
        }
    }

    /// Makes `reservation` stand for `bytes`, if there is room for what that adds.
    #[inline]
    pub fn reserve(&mut self, reservation: &mut Reservation, bytes: usize) -> Result<()> {
        let Some(total) = self.quota.as_ref().map(|quota| quota.reserved.clone()) else {
            return if self.fits_addresses(bytes) { Ok(()) } else { Err(Unwind::OUT_OF_MEMORY) };
        };
        self.admit(bytes.saturating_sub(reservation.0.as_ref().map_or(0, |held| held.1)))?;
        total.set(total.get() + bytes);
        *reservation = Reservation(Some((total, bytes)));
        Ok(())
    }

    pub fn set_bookkeeping(&mut self, bytes: usize) {
        self.bookkeeping = bytes;
        self.pages.addresses.set_margin(self.bytes, bytes);
        self.plan_review();
    }

    fn plan_review(&mut self) {
        let total = self.total();
        if let Some(quota) = &mut self.quota {
            quota.review_at = quota.collect_at.min(total + quota.limit / REVIEWS);
        }
    }

    /// Has the next full collection come when half of the room that there is now has been used.
    pub fn plan_collection(&mut self) {
        let total = self.total();
        if let Some(quota) = &mut self.quota {
            quota.collect_at = total + quota.limit.saturating_sub(total) / 2;
        }
        let spare = self.pages.empty_bytes();
        self.pages.addresses.plan(self.bytes, spare);
        self.plan_review();
    }

    pub fn insist_on_collection(&mut self) {
        self.quota.iter_mut().for_each(|quota| quota.collect_at = 0);
        self.pages.addresses.insist_on_collection();
    }

    pub fn is_collection_due(&self) -> bool {
        self.quota.as_ref().is_some_and(|quota| self.total() > quota.collect_at)
            || self.pages.addresses.is_collection_due(self.bytes)
    }
}
