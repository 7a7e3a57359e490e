//! Executable memory. It is never writable and executable at once, and is unmapped with its unit.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memmap2::{Mmap, MmapMut};

pub struct Executable {
    mapping: Mmap,
    start: usize,
}

impl Executable {
    pub fn new(code: &[u8]) -> std::io::Result<Executable> {
        const PAGE: usize = 4096;
        const CACHE_LINE: usize = 64;
        // Functions that all began at the start of a page would compete for the same sets of the caches.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let spare_lines = (code.len().next_multiple_of(PAGE) - code.len()) / CACHE_LINE;
        let start = COUNT.fetch_add(11, Relaxed) % (spare_lines + 1) * CACHE_LINE;
        let mut mapping = MmapMut::map_anon(start + code.len())?;
        mapping[start..].copy_from_slice(code);
        Ok(Executable { mapping: mapping.make_exec()?, start })
    }

    pub fn entry(&self) -> usize {
        self.mapping[self.start..].as_ptr() as usize
    }

    pub fn size(&self) -> usize {
        self.mapping.len() - self.start
    }
}
