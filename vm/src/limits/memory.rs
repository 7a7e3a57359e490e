//! Living within a memory limit, or with an allocator that has failed.
//!
//! Allocation never collects, so garbage could make it fail. Two things prevent that. A full collection comes
//! whenever half of the room that the last one left is used, and what may allocate much at once is *retried*
//! after one.
//!
//! Invariant: an attempt is retried at most once, and only if it has called nothing. It must have had no effect when it
//! runs out of memory, and every live value must be below the top.

use std::sync::atomic::Ordering::Relaxed;

use crate::exec::{Result, Status, Unwind, Unwinding};
use crate::heap::MAX_CELL;
use crate::state::{POLL_FINALIZE, Vm};

impl Vm {
    pub fn set_memory_limit(&mut self, limit: Option<usize>) {
        self.heap.set_limit(limit);
        self.measure_bookkeeping();
        self.heap.plan_collection();
    }

    /// Tells the heap what the state holds for its own purposes.
    pub fn measure_bookkeeping(&mut self) {
        let bytes = size_of::<Vm>()
            + self.strings.bytes()
            + self.long_strings.bytes()
            + self.shapes.bytes()
            + self.gc.bytes()
            + self.tier.bytes;
        self.heap.set_bookkeeping(bytes);
    }

    /// The poll that the heap asks for now and then under a limit.
    #[cold]
    pub fn review_memory(&mut self) -> Result<()> {
        if self.heap.take_failure() {
            return Err(Unwind::OUT_OF_MEMORY);
        }
        if self.heap.take_refusal() {
            self.note_out_of_memory();
            self.collect_fully()?;
            if !self.heap.is_paid_for(MAX_CELL) {
                return Err(Unwind::OUT_OF_MEMORY);
            }
        }
        self.measure_bookkeeping();
        // What a finalizer keeps alive goes only with the collection after it.
        for _ in 0..2 {
            if !self.heap.is_collection_due() {
                return Ok(());
            }
            self.note_out_of_memory();
            self.collect_fully()?;
            if self.heap.has_room_to_go_on() {
                return Ok(());
            }
            self.heap.insist_on_collection();
        }
        self.heap.plan_collection();
        Err(Unwind::OUT_OF_MEMORY)
    }

    /// Runs `attempt`, and once more after a full collection if it runs out of memory before it has called
    /// anything. It has no effect when it fails so, and every live value is below the top.
    #[inline(always)]
    pub fn retrying<T>(&mut self, mut attempt: impl FnMut(&mut Vm) -> Result<T>) -> Result<T> {
        let mut first = Some((self.governor.calls_made, self.top.0.addr().wrapping_sub(self.base.0.addr())));
        loop {
            let outcome = crate::stress::first_attempt(self, first.is_some(), &mut attempt);
            match first.take() {
                Some((calls, height)) if outcome.is_err() && self.reclaim(calls, height) => {}
                _ => return outcome,
            }
        }
    }

    /// If the error under way is a lack of memory, takes it back and frees all that can be.
    #[cold]
    #[inline(never)]
    fn reclaim(&mut self, calls_made: u32, height: usize) -> bool {
        let lacks_memory = matches!(self.unwinding, None | Some(Unwinding::Error(Status::Memory, _)));
        if !lacks_memory
            || !self.access.is_normal()
            || self.is_halting()
            || calls_made != self.governor.calls_made
        {
            return false;
        }
        (self.unwinding, self.top) = (None, self.top.min(self.base.plus_bytes(height)));
        self.collect_in_emergency();
        self.heap.poll.fetch_or(POLL_FINALIZE, Relaxed);
        true
    }
}
