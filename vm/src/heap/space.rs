//! Size classes, and which page each allocates from next.
//!
//! Invariant: a page that has cells in use is in one list only: `young`, `full`, or its class's `with_room`.

use std::alloc::{Layout, alloc, dealloc};
use std::cell::Cell;

use super::Run;
use super::addresses::AddressSpace;
use super::first_page::FirstPage;
use super::page::{PAGE_SIZE, Page};
use crate::platform;
use crate::state::Vm;

/// Enough for a C function with 255 upvalues.
pub const MAX_CELL: usize = 4160;
pub const CELL_SIZES: [u16; 31] = [
    16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256, 320, 384, 448, 512, 640, 768,
    960, 1152, 1344, 1536, 1856, 2304, 2880, 3520, 4160,
];

/// The class for `size` bytes (1 to `MAX_CELL`), and the size of its cells.
#[inline(always)]
pub const fn class_of(size: usize) -> (usize, usize) {
    const BY_64_BYTES: [u8; MAX_CELL / 64] = {
        let (mut classes, mut class, mut i) = ([0; MAX_CELL / 64], 0, 0);
        while i < classes.len() {
            while (CELL_SIZES[class] as usize) < (i + 1) * 64 {
                class += 1;
            }
            classes[i] = class as u8;
            i += 1;
        }
        classes
    };
    if size <= 256 {
        let class = (size - 1) / 16;
        return (class, class * 16 + 16);
    }
    let class = BY_64_BYTES[(size - 1) / 64] as usize;
    (class, CELL_SIZES[class] as usize)
}

/// About how long the first run of a class is after a collection. Later ones are longer.
const FIRST_RUN: usize = 4 << 10;

/// The size of an arena, and of a huge page of the system.
const ARENA_SIZE: usize = 2 << 20;

#[derive(Default)]
struct Class {
    /// The page being allocated from, and the offset reached in it.
    current: Option<(Page, usize)>,
    with_room: Vec<Page>,
    /// The bytes of its runs since the last collection.
    handed_out: usize,
}

pub struct Pages {
    pub owner: *mut Vm,
    pub has_owner: bool,
    pub longest_run: usize,
    pub avoids_huge_pages: bool,
    pub addresses: AddressSpace,
    first: FirstPage,
    /// Empty until the first page is closed.
    classes: Vec<Class>,
    /// Pages too full to allocate from. Every other page is in one of the lists here, or a class's.
    full: Vec<Page>,
    /// Pages allocated from since the last collection.
    young: Vec<Page>,
    empty: Vec<Page>,
    /// Empty pages that take no memory until they are used.
    untouched: Vec<Page>,
    page_count: usize,
    arenas: Vec<Arena>,
}

impl Default for Pages {
    fn default() -> Pages {
        Pages {
            owner: std::ptr::null_mut(),
            has_owner: false,
            longest_run: PAGE_SIZE,
            avoids_huge_pages: false,
            addresses: AddressSpace::default(),
            first: FirstPage::default(),
            classes: Vec::new(),
            full: Vec::new(),
            young: Vec::new(),
            empty: Vec::new(),
            untouched: Vec::new(),
            page_count: 0,
            arenas: Vec::new(),
        }
    }
}

impl Pages {
    pub fn owner<'a>(&self) -> Option<&'a Vm> {
        self.has_owner.then(|| super::Gc::<Vm>::at(self.owner as u64).borrow())
    }

    pub fn next_run(&mut self, class: usize, may_use_reserve: bool) -> Option<Run> {
        // Under stress every allocation comes here.
        let longest = if crate::stress::mode().is_some() { 1 } else { self.longest_run };
        if self.classes.is_empty() {
            if let Some(run) = self.first.take_run(CELL_SIZES[class].into(), longest, self.owner) {
                return Some(run);
            }
            self.close_first_page();
        }
        // A run counts as allocated at once. If every class began with a whole page, a few would fill the nursery.
        let longest = longest.min(FIRST_RUN.max(self.classes[class].handed_out / 2));
        loop {
            if let Some((page, offset)) = &mut self.classes[class].current
                && let Some(run) = page.take_run(*offset, longest)
            {
                *offset = run.limit - page.0;
                self.classes[class].handed_out += run.limit - run.cursor;
                return Some(run);
            }
            let page = match self.classes[class].with_room.pop() {
                Some(page) => page,
                None => self.empty_page(class, may_use_reserve)?,
            };
            self.young.push(page);
            self.classes[class].current = Some((page, 0));
        }
    }

    /// Has what is allocated from now on go in pages whose cells are used again.
    pub fn close_first_page(&mut self) {
        self.classes.resize_with(CELL_SIZES.len(), Class::default);
    }

    pub fn has_only_first_page(&self) -> bool {
        self.classes.is_empty()
    }

    fn empty_page(&mut self, class: usize, may_use_reserve: bool) -> Option<Page> {
        const RESERVE: usize = 20;
        if self.empty.len() + self.untouched.len() <= RESERVE && !may_use_reserve {
            self.add_arena()?;
        }
        let page = self.empty.pop().or_else(|| self.untouched.pop())?;
        page.format(PAGE_SIZE, CELL_SIZES[class] as usize, self.owner);
        Some(page)
    }

    fn add_arena(&mut self) -> Option<()> {
        // A huge page is resident as a whole, and costs more to clear than a short script takes to run.
        const SMALL_ARENAS: usize = 3;
        /// For the last of the address space.
        const LEAST_SIZE: usize = 16 * PAGE_SIZE;
        // Aligning one wastes as many addresses again.
        let huge =
            self.arenas.len() >= SMALL_ARENAS && !self.avoids_huge_pages && !self.addresses.is_limited();
        let mut size = ARENA_SIZE * self.arenas.len().div_ceil(8).max(1);
        if !self.arenas.is_empty() && !self.addresses.admits(2 * size) {
            size = self.addresses.admits(LEAST_SIZE).then_some(LEAST_SIZE)?;
        }
        let layout = Layout::from_size_align(size, if huge { ARENA_SIZE } else { PAGE_SIZE }).ok()?;
        let arena = Arena::new(layout)?;
        let start = arena.start;
        if huge {
            platform::prefer_huge_pages(start as usize..start as usize + size);
        }
        self.arenas.push(arena);
        self.page_count += size / PAGE_SIZE;
        self.untouched.splice(..0, (0..size / PAGE_SIZE).rev().map(|i| Page(start as usize + i * PAGE_SIZE)));
        Some(())
    }

    pub fn resident_bytes(&self) -> usize {
        (self.page_count - self.untouched.len()) * PAGE_SIZE
    }

    /// Gives the system the memory of the empty pages, and keeps their addresses.
    pub fn release_empty_pages(&mut self) {
        self.empty.sort_unstable_by_key(|page| page.0);
        for adjacent in self.empty.chunk_by(|page, next| page.0 + PAGE_SIZE == next.0) {
            let start = adjacent[0].0;
            // SAFETY: the pages are ours, and hold nothing.
            unsafe { platform::discard(start..start + adjacent.len() * PAGE_SIZE) };
        }
        self.untouched.append(&mut self.empty);
    }

    pub fn empty_bytes(&self) -> usize {
        self.empty.len() * PAGE_SIZE
    }

    pub fn release_empty_arenas(&mut self) {
        let mut lists = [&mut self.empty, &mut self.untouched];
        lists.iter_mut().for_each(|list| list.sort_unstable_by_key(|page| page.0));
        self.arenas.retain(|&Arena { start, layout }| {
            let within = |list: &[Page]| {
                let first_from = |address| list.partition_point(|page| page.0 < address);
                first_from(start as usize)..first_from(start as usize + layout.size())
            };
            let is_empty =
                lists.iter().map(|list| within(list).len()).sum::<usize>() == layout.size() / PAGE_SIZE;
            if is_empty {
                lists.iter_mut().for_each(|list| drop(list.drain(within(list))));
                self.page_count -= layout.size() / PAGE_SIZE;
            }
            !is_empty
        });
    }

    fn in_use(&self) -> impl Iterator<Item = Page> {
        let with_room = self.classes.iter().flat_map(|class| &class.with_room);
        with_room.chain(&self.full).chain(&self.young).copied()
    }

    pub fn clear_marks(&mut self) {
        self.in_use().chain(self.first.page()).for_each(Page::clear_marks);
    }

    pub fn marked_bytes(&self) -> usize {
        self.in_use().map(Page::marked_bytes).sum()
    }

    /// Sweeps the young pages, or all, and returns the bytes freed.
    pub fn sweep(&mut self, major: bool) -> usize {
        for class in &mut self.classes {
            (class.current, class.handed_out) = (None, 0);
            if major {
                self.young.append(&mut class.with_room);
            }
        }
        if major {
            self.young.append(&mut self.full);
        }
        let mut freed = 0;
        for page in self.young.drain(..) {
            freed += page.sweep();
            if page.bytes() == 0 {
                self.empty.push(page);
            } else if page.has_room() {
                self.classes[class_of(page.cell_size()).0].with_room.push(page);
            } else {
                self.full.push(page);
            }
        }
        freed
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if self.arenas.len() == 1 {
            _ = SPARE_ARENA.try_with(|spare| spare.set(self.arenas.pop()));
        }
    }
}

struct Arena {
    start: *mut u8,
    layout: Layout,
}

thread_local! {
    /// That of the last small state to close. Having the system map another takes longer than making a state.
    static SPARE_ARENA: Cell<Option<Arena>> = const { Cell::new(None) };
}

impl Arena {
    fn new(layout: Layout) -> Option<Arena> {
        let spare = SPARE_ARENA.try_with(Cell::take).ok().flatten();
        spare.filter(|spare| spare.layout == layout).or_else(|| {
            // SAFETY: the size is not zero.
            let start = unsafe { alloc(layout) };
            (!start.is_null()).then(|| Arena { start, layout })
        })
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(self.start, self.layout) }
    }
}
