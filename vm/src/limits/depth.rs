//! How deeply calls may nest: those of Lua functions, and those on the native stack.

use std::cell::OnceCell;
use std::ops::Range;

use crate::exec::{Result, stack_address};
use crate::state::Vm;

/// What the native stack must have left for one more nested call, and all that it may do without another.
const NATIVE_MARGIN: usize = if cfg!(tail_calls) { 256 << 10 } else { 768 << 10 };
/// How many calls a message handler may nest beyond the limit.
const HANDLER_CALLS: usize = 200;

impl Vm {
    /// Counts the frame that a Lua function has just got, under a limit on calls.
    ///
    /// Returns are not counted. Instead the thread lists where its frames start, and a call drops from the list
    /// what lies above its caller.
    pub fn count_call(&mut self, limit: usize) -> Result<()> {
        let caller = self.frame().and_callers().skip(1).find(|frame| frame.proto().is_some());
        let caller = caller.map_or(0, |frame| self.position_of(frame.base()));
        let bases = &mut self.thread.extras().frame_bases;
        while bases.pop_if(|base| *base as usize > caller).is_some() {}
        bases.push(self.position_of(self.base) as u32);
        match bases.len().saturating_sub(limit) {
            1 => Err(self.runtime_error("stack overflow")),
            HANDLER_CALLS.. => Err(self.handler_failure()),
            _ => Ok(()),
        }
    }

    /// Whether the native stack is near its end. Asking the system is slow, so this is for calls that nest.
    pub fn is_native_stack_short(&mut self) -> bool {
        thread_local!(static BOUNDS: OnceCell<Range<usize>> = const { OnceCell::new() });
        let (bounds, here) =
            (BOUNDS.with(|bounds| bounds.get_or_init(native_stack).clone()), stack_address());
        // A host may run on a stack of its own making, of which nothing is known.
        self.tier.lowest_floor = if bounds.contains(&here) { bounds.start + NATIVE_MARGIN } else { 0 };
        here < self.tier.lowest_floor
    }
}

/// The addresses of this thread's stack; none if the system does not tell.
fn native_stack() -> Range<usize> {
    cfg_if::cfg_if! {
        if #[cfg(target_os = "linux")] {
            let (mut attributes, mut start, mut size) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut(), 0);
            // SAFETY: the attributes are read and destroyed only once the first call has filled them.
            unsafe {
                if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
                    libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut start, &raw mut size);
                    libc::pthread_attr_destroy(attributes.as_mut_ptr());
                }
            }
            start.addr()..start.addr() + size
        } else {
            0..0
        }
    }
}
