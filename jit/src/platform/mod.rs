//! All that depends on the operating system: memory that code can run in, and how its stacks grow.
//!
//! Invariant: no thread can both write and run a mapping at one time. A mapping is always protected as a whole, so the
//! size of a page does not matter.

use std::io;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(unix, windows)), path = "other.rs")]
mod system;

pub use system::RUNS_CODE;

/// Where the stack grows only by the page just beyond its end: the most bytes that a frame may leave untouched.
#[cfg(not(target_arch = "aarch64"))]
pub const STACK_STEP: Option<i32> = if cfg!(windows) { Some(4096) } else { None };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Write,
    Run,
}

/// Executable memory.
pub struct Mapping {
    address: usize,
    size: usize,
}

impl Mapping {
    pub fn new(size: usize) -> io::Result<Mapping> {
        let mapping = Mapping { address: system::map(size)?.expose_provenance(), size };
        // SAFETY: it is new. A system that refuses executable memory does so here at the latest.
        unsafe { system::protect(mapping.start(), size, Access::Run)? };
        Ok(mapping)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }

    fn start(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// Puts `code` at `offset`, ready for this thread to run.
    ///
    /// # Safety
    /// No other thread runs code in the mapping meanwhile, and no code that will run again is overwritten.
    pub unsafe fn write(&self, offset: usize, code: &[u8]) -> io::Result<()> {
        assert!(offset + code.len() <= self.size, "the code fits");
        // SAFETY: the caller's promise. The bytes are within the mapping, which is writable while they are copied.
        unsafe {
            let place = self.start().add(offset);
            system::protect(self.start(), self.size, Access::Write)?;
            place.copy_from_nonoverlapping(code.as_ptr(), code.len());
            system::protect(self.start(), self.size, Access::Run)
                .expect("a mapping that was executable can be made so again");
            system::flush_instruction_cache(place, code.len());
        }
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `map` gave these pages, and whatever can run them keeps the mapping alive.
        unsafe { system::unmap(self.start(), self.size) };
    }
}
