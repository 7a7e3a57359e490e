//! Running code that another thread has written, once a state has moved between them.
//!
//! The writer flushes the caches of all processors. On ARM64 each other processor must still discard the instructions
//! that it has fetched ahead. x86-64 does that by itself.

/// The thread that has done so since the state's latest code was written, by an address of its own; or 0.
#[derive(Default)]
pub struct Pipeline(usize);

impl Pipeline {
    pub fn note_new_code(&mut self) {
        self.0 = 0;
    }

    /// It comes before the outermost entry to native code, since a state does not move while that runs.
    #[inline(always)]
    pub fn catch_up(&mut self) {
        #[cfg(target_arch = "aarch64")]
        {
            thread_local!(static MARK: u8 = const { 0 });
            let thread = MARK.with(|mark| std::ptr::from_ref(mark).addr());
            if std::mem::replace(&mut self.0, thread) != thread {
                // SAFETY: it is only a barrier.
                unsafe { std::arch::asm!("isb", options(nostack, preserves_flags)) };
            }
        }
    }
}
