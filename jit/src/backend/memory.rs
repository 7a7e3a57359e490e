//! Executable memory. It is never writable and executable at once.
//!
//! The units of a state share mappings, so that small ones lie close together. A mapping goes with its last unit.

use std::any::Any;
use std::io;
use std::rc::{Rc, Weak};

use memmap2::{Mmap, MmapMut};

const MAPPING_BYTES: usize = 64 << 10;
/// Code starts at a line of the cache, so that its loops are aligned as they were laid out.
const CACHE_LINE: usize = 64;

/// A mapping that holds only `code`.
pub fn map_alone(code: &[u8]) -> io::Result<Mmap> {
    let mut mapping = MmapMut::map_anon(code.len())?;
    mapping.copy_from_slice(code);
    mapping.make_exec()
}

#[derive(Default)]
pub struct Arena {
    /// The mapping that is being filled, and how much of it has been.
    open: Weak<Mmap>,
    used: usize,
}

impl Arena {
    /// The address of a copy of `code`, and what keeps that mapped.
    pub fn install(&mut self, code: &[u8]) -> io::Result<(usize, Rc<dyn Any>)> {
        let mapping = match self.open.upgrade().filter(|open| self.used + code.len() <= open.len()) {
            Some(open) => open,
            None => {
                let new = Rc::new(MmapMut::map_anon(code.len().max(MAPPING_BYTES))?.make_exec()?);
                *self = Arena { open: Rc::downgrade(&new), used: 0 };
                new
            }
        };
        let start = mapping.as_ptr().cast_mut();
        // SAFETY: the code fits in a part of the mapping that nothing refers to. Only this state's thread runs the
        // rest, and that is here.
        unsafe {
            let protect = |access| libc::mprotect(start.cast(), mapping.len(), libc::PROT_READ | access) == 0;
            if !protect(libc::PROT_WRITE) {
                return Err(io::Error::last_os_error());
            }
            start.add(self.used).copy_from_nonoverlapping(code.as_ptr(), code.len());
            assert!(protect(libc::PROT_EXEC), "a mapping that was executable can be made so again");
        }
        let entry = start as usize + self.used;
        self.used += code.len().next_multiple_of(CACHE_LINE);
        Ok((entry, mapping))
    }
}
