//! Executable memory.
//!
//! The units of a state share mappings, so that small ones lie close together. A mapping goes with its last unit.

use std::any::Any;
use std::io;
use std::rc::{Rc, Weak};

use crate::platform::Mapping;

const MAPPING_BYTES: usize = 64 << 10;
/// Code starts at a line of the cache, so that its loops are aligned as they were laid out.
const CACHE_LINE: usize = 64;

/// A mapping that holds only `code`.
pub fn map_alone(code: &[u8]) -> io::Result<Mapping> {
    let mapping = Mapping::new(code.len())?;
    // SAFETY: nothing runs in a new mapping.
    unsafe { mapping.write(0, code)? };
    Ok(mapping)
}

#[derive(Default)]
pub struct Arena {
    /// The mapping that is being filled, and how much of it has been.
    open: Weak<Mapping>,
    used: usize,
}

impl Arena {
    /// The address of a copy of `code`, and what keeps that mapped.
    pub fn install(&mut self, code: &[u8]) -> io::Result<(usize, Rc<dyn Any>)> {
        let mapping = match self.open.upgrade().filter(|open| self.used + code.len() <= open.size()) {
            Some(open) => open,
            None => {
                let new = Rc::new(Mapping::new(code.len().max(MAPPING_BYTES))?);
                *self = Arena { open: Rc::downgrade(&new), used: 0 };
                new
            }
        };
        // SAFETY: nothing refers to this part of the mapping. Only the thread that has the state runs the rest, and that
        // is here.
        unsafe { mapping.write(self.used, code)? };
        let entry = mapping.address() + self.used;
        self.used += code.len().next_multiple_of(CACHE_LINE);
        Ok((entry, mapping))
    }
}
