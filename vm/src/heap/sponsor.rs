//! A say for C code in how much the heap holds.
//!
//! The heap has its own pages, and so no use for a module's allocator. But modules set one to count memory or to
//! limit it. So a *sponsor* is asked to pay for what the heap holds, whenever that is about to grow or has shrunk.
//!
//! Invariant: the sponsor is called in the middle of an allocation, so it must not use the state. Whatever is admitted
//! without its paying asks for a poll, which collects and asks it again.

use std::mem::{replace, take};
use std::sync::atomic::Ordering::Relaxed;

use super::page::PAGE_SIZE;
use super::{Heap, MAX_CELL};
use crate::state::POLL_MEMORY;

/// How much may be allocated in one size class without the sponsor's hearing of it.
const UNREPORTED: usize = 1 << 10;

/// It is given the total, and says whether it pays.
type Pays = Box<dyn FnMut(usize) -> bool>;

pub struct Sponsor {
    pays: Pays,
    /// It has refused, and no collection has followed.
    has_refused: bool,
}

impl Heap {
    pub fn set_sponsor(&mut self, pays: Option<Pays>) {
        self.sponsor = pays.map(|pays| Sponsor { pays, has_refused: false });
        if self.quota.is_none() {
            self.pages.longest_run = if self.sponsor.is_some() { UNREPORTED } else { PAGE_SIZE };
        }
        self.give_back_runs();
    }

    /// Whether any sponsor pays for what is in use and `bytes` more.
    pub fn is_paid_for(&mut self, bytes: usize) -> bool {
        let total = self.sponsor.is_some().then(|| self.bytes_in_use().saturating_add(bytes));
        self.sponsor.as_mut().zip(total).is_none_or(|(sponsor, total)| (sponsor.pays)(total))
    }

    /// Whether `bytes` more may be taken. Some may be on credit, until a poll has found out if a collection helps.
    #[inline(never)]
    pub(super) fn sponsor_admits(&mut self, bytes: usize) -> bool {
        if self.is_paid_for(bytes) {
            return true;
        }
        let again = self.sponsor.as_mut().is_some_and(|sponsor| replace(&mut sponsor.has_refused, true));
        self.poll.fetch_or(POLL_MEMORY, Relaxed);
        bytes <= MAX_CELL || (!again && bytes <= self.bytes_in_use() / 2)
    }

    pub fn take_refusal(&mut self) -> bool {
        self.sponsor.as_mut().is_some_and(|sponsor| take(&mut sponsor.has_refused))
    }
}
