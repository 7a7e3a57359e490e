//! Where a new state's libraries go.
//!
//! They are a few objects of each of many sizes. In pages of their own classes they would take three times their bytes
//! from the system, so they share one page. Its cells are marked like any others, but are never used again.

use std::alloc::{Layout, alloc, dealloc};

use super::Run;
use super::page::{GRANULE, PAGE_SIZE, Page};
use crate::state::Vm;

/// Enough for the standard libraries. The allocator uses the rest of the page's addresses for other things.
const SIZE: usize = 24 << 10;
const LAYOUT: Layout = match Layout::from_size_align(SIZE, PAGE_SIZE) {
    Ok(layout) => layout,
    Err(_) => unreachable!(),
};
/// About how much each class takes at a time.
const RUN: usize = 128;

#[derive(Default)]
pub struct FirstPage {
    page: Option<Page>,
    /// How far it has been handed out.
    offset: usize,
}

impl FirstPage {
    pub fn page(&self) -> Option<Page> {
        self.page
    }

    /// A few cells of `cell_size`, as far as `longest` allows. None once it is full.
    pub fn take_run(&mut self, cell_size: usize, longest: usize, owner: *mut Vm) -> Option<Run> {
        if self.page.is_none() {
            // SAFETY: the size is not zero.
            self.page = Some(Page(std::ptr::NonNull::new(unsafe { alloc(LAYOUT) })?.as_ptr() as usize));
            self.page?.format(SIZE, GRANULE, owner);
        }
        let bytes = (RUN.min(longest) / cell_size).max(1) * cell_size;
        let run = (self.offset + bytes <= SIZE).then(|| self.page?.take_run(self.offset, bytes))??;
        self.offset = run.limit - self.page?.0;
        Some(run)
    }
}

impl Drop for FirstPage {
    fn drop(&mut self) {
        // SAFETY: `take_run` allocated it with this layout.
        self.page.inspect(|page| unsafe { dealloc(page.0 as *mut u8, LAYOUT) });
    }
}
