//! A page: cells of one size, behind a header with their bitmaps.
//!
//! Invariant: a page is aligned to `PAGE_SIZE`, so the address of a cell leads to its header. Runs are found from
//! `taken`, which only a sweep changes, and never from `marks`.

use super::{POISON, Run, memcheck};
use crate::state::Vm;

pub const PAGE_SIZE: usize = 32 << 10;
/// A bitmap has a bit for each granule, set only for the first granule of a cell.
pub const GRANULE: usize = 16;
const WORDS: usize = PAGE_SIZE / GRANULE / 64;
const FIRST_CELL: usize = size_of::<Header>().next_multiple_of(64);

#[repr(C)]
struct Header {
    marks: [u64; WORDS],
    /// The marks as the last collection left them. Allocation reads these, so it can go on while a major
    /// collection rebuilds `marks`.
    taken: [u64; WORDS],
    owner: *mut Vm,
    cell_size: usize,
    /// Where the last whole cell ends.
    end: usize,
    /// Bytes of cells that survived or were handed out since.
    bytes: usize,
}

/// The address of a page.
#[derive(Clone, Copy)]
pub struct Page(pub usize);

impl Page {
    #[inline(always)]
    pub fn of(address: usize) -> Page {
        Page(address & !(PAGE_SIZE - 1))
    }

    #[inline(always)]
    fn header<'a>(self) -> &'a mut Header {
        // SAFETY: a `Page` is made from an arena or from a cell's address, and `format` comes first.
        unsafe { &mut *(self.0 as *mut Header) }
    }

    /// Its first `size` bytes are the heap's.
    pub fn format(self, size: usize, cell_size: usize, owner: *mut Vm) {
        let end = size - (size - FIRST_CELL) % cell_size;
        let header = Header { marks: [0; WORDS], taken: [0; WORDS], owner, cell_size, end, bytes: 0 };
        memcheck::note_free(self.0, size);
        memcheck::note_allocated(self.0, FIRST_CELL);
        // SAFETY: the page is part of an arena, and holds nothing.
        unsafe { (self.0 as *mut Header).write(header) }
    }

    #[inline(always)]
    pub fn owner(self) -> *mut Vm {
        self.header().owner
    }

    pub fn cell_size(self) -> usize {
        self.header().cell_size
    }

    pub fn bytes(self) -> usize {
        self.header().bytes
    }

    pub fn starts_cell(self, address: usize) -> bool {
        (address - self.0)
            .checked_sub(FIRST_CELL)
            .is_some_and(|offset| offset.is_multiple_of(self.cell_size()))
    }

    /// Whether enough is free to be worth looking for.
    pub fn has_room(self) -> bool {
        self.header().end - FIRST_CELL - self.bytes() >= PAGE_SIZE / 8
    }

    #[inline(always)]
    fn mark_bit<'a>(cell: usize) -> (&'a mut u64, u64) {
        let granule = cell % PAGE_SIZE / GRANULE;
        (&mut Page::of(cell).header().marks[granule / 64], 1 << (granule % 64))
    }

    /// Marks a cell, and says whether it was unmarked.
    #[inline(always)]
    pub fn mark(cell: usize) -> bool {
        let (word, bit) = Page::mark_bit(cell);
        let was_clear = *word & bit == 0;
        *word |= bit;
        was_clear
    }

    #[inline(always)]
    pub fn is_marked(cell: usize) -> bool {
        let (word, bit) = Page::mark_bit(cell);
        *word & bit != 0
    }

    pub fn clear_marks(self) {
        self.header().marks = [0; WORDS];
    }

    pub fn marked_bytes(self) -> usize {
        self.header().marks.iter().map(|word| word.count_ones() as usize).sum::<usize>() * self.cell_size()
    }

    /// Frees the unmarked cells, and returns their bytes.
    pub fn sweep(self) -> usize {
        let header = self.header();
        if cfg!(feature = "checked") {
            self.poison_free_cells();
        }
        header.taken = header.marks;
        let live = self.marked_bytes();
        std::mem::replace(&mut header.bytes, live) - live
    }

    /// Makes any use of a freed cell fail soon.
    fn poison_free_cells(self) {
        let cells = (FIRST_CELL..self.header().end).step_by(self.cell_size()).map(|offset| self.0 + offset);
        for cell in cells.filter(|&cell| !Page::is_marked(cell)) {
            memcheck::note_allocated(cell, self.cell_size());
            // SAFETY: the cell is in this page, and free.
            unsafe { (cell as *mut u8).write_bytes(POISON, self.cell_size()) };
            memcheck::note_free(cell, self.cell_size());
        }
    }

    /// Takes back the part of a run that was not used.
    pub fn give_back(self, bytes: usize) {
        self.header().bytes -= bytes;
    }

    /// Hands out the first run of free cells at or after the offset `from`, or about `longest` bytes of it.
    pub fn take_run(self, from: usize, longest: usize) -> Option<Run> {
        let header = self.header();
        let mut start = from.max(FIRST_CELL);
        while start < header.end {
            let mut end = header.next_taken(start);
            if end - start > longest {
                end = start + longest.max(1).next_multiple_of(header.cell_size);
            }
            if end > start {
                header.bytes += end - start;
                memcheck::note_allocated(self.0 + start, end - start);
                return Some(Run { cursor: self.0 + start, limit: self.0 + end });
            }
            start += header.cell_size;
        }
        None
    }
}

impl Header {
    /// The offset of the first taken cell at or after `offset`, or the end.
    #[inline]
    fn next_taken(&self, offset: usize) -> usize {
        let granule = offset / GRANULE;
        let mut index = granule / 64;
        let mut word = self.taken[index] & (u64::MAX << (granule % 64));
        while word == 0 {
            index += 1;
            match self.taken.get(index) {
                Some(&next) => word = next,
                None => return self.end,
            }
        }
        (index * 64 + word.trailing_zeros() as usize) * GRANULE
    }
}
