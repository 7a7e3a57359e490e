//! The memory of one state. Nothing in it moves.
//!
//! Every object is a cell in a page of one size class. What an object owns and may outgrow (an array, a
//! stack, long text) is a *block*: a cell too when small, else an allocation of its own. Marks lie beside the
//! cells, so sweeping is arithmetic on bitmaps, and allocating is bumping a cursor through a run of free cells.

mod large;
mod page;
mod pointer;
mod space;

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use large::LargeBlocks;
use page::Page;
pub use pointer::{BLACK, FINALIZABLE, Gc, Object};
use space::{CELL_SIZES, Pages};
pub use space::{MAX_CELL, class_of};

use crate::exec::{Result, Unwind};
use crate::state::{POLL_COLLECT, POLL_OUT_OF_MEMORY, Vm};

/// Free cells of one class, side by side.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Run {
    pub cursor: usize,
    pub limit: usize,
}

#[repr(C)]
pub struct Heap {
    pub runs: [Run; CELL_SIZES.len()],
    /// Bytes in use, counting the whole of each current run.
    bytes: usize,
    /// The value of `bytes` at which to ask for a poll.
    threshold: usize,
    pub poll: Arc<AtomicU8>,
    pages: Pages,
    large: LargeBlocks,
}

impl Heap {
    pub(crate) fn new() -> Heap {
        Heap {
            runs: Default::default(),
            bytes: 0,
            threshold: usize::MAX,
            poll: Arc::default(),
            pages: Pages::default(),
            large: LargeBlocks::default(),
        }
    }

    pub fn set_owner(&mut self, vm: *mut Vm) {
        self.pages.owner = vm;
    }

    /// What `collectgarbage("count")` shows.
    pub fn bytes_in_use(&self) -> usize {
        self.bytes - self.runs.iter().map(|run| run.limit - run.cursor).sum::<usize>()
    }

    /// Asks for a poll once `bytes` more are allocated.
    pub fn poll_after(&mut self, bytes: usize) {
        self.threshold = self.bytes.saturating_add(bytes);
    }

    /// Brings that poll nearer, as if `bytes` had been allocated.
    pub fn hasten(&mut self, bytes: usize) {
        self.threshold = self.threshold.saturating_sub(bytes);
        self.charge(0);
    }

    /// Counts memory that has been taken, in the heap or by an object outside it.
    pub fn charge(&mut self, bytes: usize) {
        self.bytes += bytes;
        if self.bytes >= self.threshold {
            self.poll.fetch_or(POLL_COLLECT, Relaxed);
        }
    }

    pub fn refund(&mut self, bytes: usize) {
        self.bytes -= bytes;
    }

    /// An object with `extra` uninitialised bytes after it. Together they fit a cell.
    #[inline(always)]
    pub fn allocate<T>(&mut self, object: T, extra: usize) -> Result<Gc<T>> {
        let cell = self.cell(size_of::<T>() + extra)?;
        // SAFETY: the cell is free, aligned to 16 and large enough.
        unsafe { cell.cast::<T>().write(object) };
        Ok(Gc::at(cell as u64))
    }

    #[inline(always)]
    fn cell(&mut self, size: usize) -> Result<*mut u8> {
        let (class, size) = class_of(size);
        let run = &mut self.runs[class];
        let cell = run.cursor;
        if cell == run.limit {
            return self.refill(class).map(NonNull::as_ptr).ok_or(Unwind::OUT_OF_MEMORY);
        }
        run.cursor = cell + size;
        Ok(cell as *mut u8)
    }

    /// Starts a new run of `class`, and takes its first cell.
    #[inline(never)]
    fn refill(&mut self, class: usize) -> Option<NonNull<u8>> {
        let run = self.start_run(class, false)?;
        let cell = run.cursor;
        run.cursor += CELL_SIZES[class] as usize;
        NonNull::new(cell as *mut u8)
    }

    fn start_run(&mut self, class: usize, may_use_reserve: bool) -> Option<&mut Run> {
        let run = self.pages.next_run(class, may_use_reserve)?;
        self.charge(run.limit - run.cursor);
        self.runs[class] = run;
        Some(&mut self.runs[class])
    }

    /// Starts a new run of `class` for code that cannot raise an error before its next poll.
    pub fn refill_for_native_code(&mut self, class: usize) {
        if self.start_run(class, false).is_none() {
            self.poll.fetch_or(POLL_OUT_OF_MEMORY, Relaxed);
            if self.start_run(class, true).is_none() {
                std::alloc::handle_alloc_error(std::alloc::Layout::new::<Run>());
            }
        }
    }

    /// An uninitialised block. It lasts while its owner marks it in each collection.
    #[inline]
    pub fn block(&mut self, size: usize) -> Result<*mut u8> {
        if size <= MAX_CELL {
            return self.cell(size);
        }
        let block = self.large.allocate(size).ok_or(Unwind::OUT_OF_MEMORY)?;
        self.charge(size);
        Ok(block)
    }

    /// Resizes a large block, in place if the system can. Both sizes are over `MAX_CELL`.
    pub fn resize_large(&mut self, block: *mut u8, old: usize, new: usize) -> Result<*mut u8> {
        let block = self.large.resize(block, new).ok_or(Unwind::OUT_OF_MEMORY)?;
        self.refund(old);
        self.charge(new);
        Ok(block)
    }

    /// Gives back a block that nothing refers to. A small one waits for the collector.
    #[inline]
    pub fn release(&mut self, block: *mut u8, size: usize) {
        if size > MAX_CELL {
            self.large.free(block);
            self.refund(size);
        }
    }

    #[inline]
    pub fn mark_block(block: *mut u8, size: usize) {
        if size <= MAX_CELL {
            Page::mark(block as usize);
        } else {
            LargeBlocks::mark(block);
        }
    }

    /// Marks a cell, and says whether it was unmarked.
    #[inline(always)]
    pub fn mark_cell(address: u64) -> bool {
        Page::mark(address as usize)
    }

    #[inline(always)]
    pub fn is_marked(address: u64) -> bool {
        Page::is_marked(address as usize)
    }

    /// Whether far more pages are free than the heap is likely to need soon.
    pub fn is_mostly_empty(&self) -> bool {
        const SLACK: usize = 64 << 20;
        self.pages.empty_bytes() > self.bytes * 4 + SLACK
    }

    /// Gives the system back what memory it can.
    pub fn shrink(&mut self) {
        self.pages.release_empty_arenas();
    }

    /// Makes everything young again, to start a major collection.
    pub fn clear_marks(&mut self) {
        self.pages.clear_marks();
        self.large.clear_marks();
    }

    /// Frees what is unmarked: everywhere after a major collection, else only where allocation has been.
    pub fn sweep(&mut self, major: bool) {
        self.bytes = self.bytes_in_use();
        for run in std::mem::take(&mut self.runs).iter().filter(|run| run.cursor < run.limit) {
            Page::of(run.cursor).give_back(run.limit - run.cursor);
        }
        self.bytes -= self.pages.sweep(major) + self.large.sweep(major);
    }
}
