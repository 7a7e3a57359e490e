//! Blocks too large for a cell. Each is an allocation of the system's, behind a header.
//!
//! Invariant: a live block is in `all` at the index that its header gives, and the first `old` places are those that a
//! minor collection does not sweep.

use std::alloc::{Layout, alloc, dealloc, realloc};

#[repr(C, align(16))]
struct Header {
    size: usize,
    /// Where `LargeBlocks::all` lists it.
    index: u32,
    marked: bool,
}

fn layout(size: usize) -> Option<Layout> {
    Layout::from_size_align(size.checked_add(size_of::<Header>())?, align_of::<Header>()).ok()
}

fn header<'a>(block: *mut u8) -> &'a mut Header {
    // SAFETY: callers pass a live block, which `adopt` put after its header.
    unsafe { &mut *block.cast::<Header>().sub(1) }
}

#[derive(Default)]
pub struct LargeBlocks {
    /// Oldest first. A block freed by its owner leaves a null until the next sweep.
    all: Vec<*mut u8>,
    /// How many of them have survived a collection.
    old: usize,
    /// The bytes freed since the allocator was last asked to give memory back.
    freed: usize,
}

impl LargeBlocks {
    pub fn allocate(&mut self, size: usize) -> Option<*mut u8> {
        self.all.try_reserve(1).ok()?;
        // SAFETY: the layout is not empty.
        let block = adopt(
            unsafe { alloc(layout(size)?) },
            Header { size, index: self.all.len() as u32, marked: false },
        )?;
        self.all.push(block);
        Some(block)
    }

    pub fn resize(&mut self, block: *mut u8, size: usize) -> Option<*mut u8> {
        let old = header(block);
        let new = Header { size, ..*old };
        let (index, old_layout) = (old.index as usize, layout(old.size)?);
        // SAFETY: the allocation starts at the header, and was made with `old_layout`.
        let block =
            adopt(unsafe { realloc(std::ptr::from_mut(old).cast(), old_layout, layout(size)?.size()) }, new)?;
        self.all[index] = block;
        Some(block)
    }

    pub fn free(&mut self, block: *mut u8) {
        let header = header(block);
        self.all[header.index as usize] = std::ptr::null_mut();
        self.freed = self.freed.saturating_add(header.size);
        let layout = layout(header.size).expect("it was allocated with this layout");
        // SAFETY: as in `resize`; nothing refers to the block any more.
        unsafe { dealloc(std::ptr::from_mut(header).cast(), layout) }
    }

    /// The C library keeps what is freed below a block that is still in use, where no limit would see it.
    pub fn release_freed_memory(&mut self) {
        const WORTH_A_CALL: usize = 4 << 20;
        if self.freed >= WORTH_A_CALL {
            self.freed = 0;
            crate::platform::trim_allocator();
        }
    }

    fn headers(&self) -> impl Iterator<Item = &mut Header> {
        self.all.iter().filter(|block| !block.is_null()).map(|&block| header(block))
    }

    /// The size of the largest block.
    pub fn largest(&self) -> usize {
        self.headers().map(|header| header.size).max().unwrap_or(0)
    }

    pub fn marked_bytes(&self) -> usize {
        self.headers().filter(|header| header.marked).map(|header| header.size).sum()
    }

    pub fn mark(block: *mut u8) {
        header(block).marked = true;
    }

    pub fn clear_marks(&mut self) {
        self.headers().for_each(|header| header.marked = false);
    }

    /// Frees the unmarked blocks among the young, or among all, and returns their bytes.
    pub fn sweep(&mut self, major: bool) -> usize {
        let first = if major { 0 } else { self.old };
        let (mut kept, mut freed) = (first, 0);
        for index in first..self.all.len() {
            let block = self.all[index];
            if block.is_null() {
                continue;
            }
            if header(block).marked {
                header(block).index = kept as u32;
                self.all[kept] = block;
                kept += 1;
            } else {
                freed += header(block).size;
                self.free(block);
            }
        }
        self.all.truncate(kept);
        self.old = kept;
        freed
    }
}

/// Writes the header of a new allocation, and returns the block after it.
fn adopt(allocation: *mut u8, header: Header) -> Option<*mut u8> {
    let start = std::ptr::NonNull::new(allocation)?.cast::<Header>();
    // SAFETY: `layout` leaves room for the header, at its alignment.
    unsafe {
        start.write(header);
        Some(start.add(1).as_ptr().cast())
    }
}

impl Drop for LargeBlocks {
    fn drop(&mut self) {
        self.clear_marks();
        self.sweep(true);
    }
}
