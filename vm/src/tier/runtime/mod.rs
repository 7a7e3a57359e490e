//! What native code calls. A value is passed as its payload and its tag, each a word.
//!
//! Exits, polls and `calls` may run Lua code and collect. The rest do neither, and *decline* what they cannot do
//! without that.

mod calls;
mod tables;
mod values;

use std::sync::atomic::Ordering::{Acquire, Relaxed};

pub use calls::*;
pub use tables::*;
pub use values::*;

use super::{ExitKind, ExitRecord, Unit, for_native_code};
use crate::exec::{Exit, Result};
use crate::state::Vm;
use crate::value::{SlotRef, Tag, Val};

/// Why native code returns without having finished its frame. No slot has such an address.
#[derive(Clone, Copy, PartialEq, Eq, strum::FromRepr)]
#[repr(usize)]
pub enum Outcome {
    /// An error or a yield.
    Unwind = 1,
    /// The interpreter goes on at the state's `base` and `pc`.
    Exited,
    /// The innermost frame is pending: it needs a poll, more stack, or has no native code.
    Pending,
    /// The same, and all native frames return, since the native stack is deep.
    TooDeep,
}

pub const LAST_OUTCOME: usize = Outcome::TooDeep as usize;
/// In place of a value.
pub const DECLINED: Val = Val { bits: 0, tag: Tag::DeadKey };

#[inline(always)]
fn value(bits: u64, tag: u64) -> Val {
    // SAFETY: native code passes the tags of values.
    Val { bits, tag: unsafe { std::mem::transmute::<u8, Tag>(tag as u8) } }
}

/// A value as two whole words, for returning in registers.
#[repr(C)]
pub struct Pair(u64, u64);

impl From<Val> for Pair {
    #[inline(always)]
    fn from(value: Val) -> Pair {
        Pair(value.bits, value.tag as u64)
    }
}

for_native_code!(
    /// Takes the exit at `site` of `unit`, whose function is in `function`. Returns 0 if it was only a poll, and native code
    /// can go on as it was.
    ///
    /// # Safety
    /// `saved` is what that code hands over there.
    pub unsafe fn leave(
        vm: &mut Vm,
        function: SlotRef,
        unit: &Unit,
        site: usize,
        saved: *const u64,
    ) -> usize {
        let (details, code) = unit.details.get().zip(unit.code.get()).expect("the unit is compiled");
        // SAFETY: the caller's promise.
        let (site, word) = unsafe { code.sites.open(site, saved) };
        let exit = &details.exits[site.exit as usize];
        let position = vm.position_of(function);
        let restored = vm.restore(function, exit, word);
        if site.may_resume && restored.is_ok() && vm.poll_quietly() && unit.may_run.get() {
            return 0;
        }
        vm.learn(unit, exit);
        let polled = restored.and_then(|()| if exit.kind == ExitKind::Poll { vm.poll() } else { Ok(()) });
        vm.hand_over(position, exit, polled)
    }
);

impl Vm {
    /// The outcome of `exit`, whose frames are rebuilt from `position` on, after what has happened `so_far`.
    fn hand_over(&mut self, position: usize, exit: &ExitRecord, so_far: Result<()>) -> usize {
        let headers: Vec<_> = exit.pcalls.iter().map(|&slot| position + usize::from(slot)).collect();
        match self.adopt_pcalls(&headers, Exit::Continue.of(so_far)) {
            Exit::Unwind => return Outcome::Unwind as usize,
            Exit::Returned => self.return_to_instruction(),
            Exit::Continue => {}
        }
        Outcome::Exited as usize
    }

    /// Does what a poll asks without running Lua code or moving the stack. False if that is not all, or if native
    /// code may hold a value that a weak table has lost.
    fn poll_quietly(&mut self) -> bool {
        use crate::state::{POLL_COLLECT, POLL_FINALIZE, POLL_REQUEST};
        let requests = self.heap.poll.fetch_and(!(POLL_COLLECT | POLL_REQUEST), Acquire);
        if requests & POLL_REQUEST != 0 {
            self.poll_debugger();
            self.foreign.hook_requests.remind(&self.heap.poll);
        }
        if requests & POLL_COLLECT != 0 && !self.collect_quietly() {
            self.heap.poll.fetch_or(POLL_FINALIZE, Relaxed);
        }
        !self.wants_poll()
    }
}
