//! Setting limits, and keeping within them in functions that work outside the interpreter.
//!
//! Invariant: only `retrying` collects. All else here just counts, and so leaves handles good.

use super::Lua;
use crate::exec::{Result, Unwind};
use crate::heap::Reservation;
use crate::limits::{Allowance, Canceller, Halt, Limits};

/// Going through this many bytes costs as much as an instruction.
const BYTES_PER_INSTRUCTION: usize = 16;

impl Lua {
    /// The limits in force.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.vm().governor.limits
    }

    /// Sets the limits; those on a run hold from the next. It does nothing and returns false if it is asked to
    /// count instructions for the first time after code has run.
    #[must_use]
    pub fn set_limits(&self, limits: Limits) -> bool {
        let vm = self.vm();
        if limits.instructions.is_some() && !vm.governor.is_metered {
            if vm.governor.has_lowered {
                return false;
            }
            vm.governor.is_metered = true;
        }
        let before = std::mem::replace(&mut vm.governor.limits, limits);
        if limits.memory != before.memory {
            vm.set_memory_limit(limits.memory);
        }
        if limits.timeout.is_some() {
            vm.watch_runs();
        }
        if limits.call_depth.is_some() && before.call_depth.is_none() {
            vm.slow_down_calls();
        }
        true
    }

    /// Starts a run with a fresh allowance, unless one is under way. Says whether it did.
    #[inline(always)]
    pub fn begin_run(&self) -> bool {
        self.vm().begin_run(None)
    }

    /// As `begin_run`, to go on with what an earlier run had left, if there was one.
    pub fn continue_run(&self, left: Option<Allowance>) -> bool {
        self.vm().begin_run(left)
    }

    /// What the run under way has left.
    pub fn allowance_left(&self) -> Allowance {
        self.vm().allowance_left()
    }

    /// Ends the run, and lifts its halt.
    #[inline(always)]
    pub fn end_run(&self) {
        self.vm().end_run();
    }

    /// The instructions of all runs so far, if they are counted.
    pub fn instruction_count(&self) -> Option<u64> {
        self.vm().governor.is_metered.then(|| self.vm().instruction_count())
    }

    /// The total that a memory limit holds.
    pub fn total_memory(&self) -> usize {
        self.vm().measure_bookkeeping();
        self.vm().heap.total()
    }

    /// A way to halt runs from outside.
    pub fn canceller(&self) -> Canceller {
        self.vm().watch_runs();
        Canceller(self.vm().heap.poll.clone())
    }

    /// Why the run has been halted, if it has.
    pub fn halted(&self) -> Option<Halt> {
        self.vm().governor.halt
    }

    /// Halts the run: pass the error on.
    pub fn halt(&self, reason: Halt) -> Unwind {
        self.vm().halt(reason)
    }

    /// Lets a halted run go on. It halts again at once if it is still beyond a limit.
    pub fn lift_halt(&self) {
        self.vm().lift_halt();
    }

    /// Whether a run may be halted, so that long work is worth cutting into pieces.
    pub fn may_halt(&self) -> bool {
        self.vm().is_governed()
    }

    /// Fails if the run is to stop.
    #[inline(always)]
    pub fn check_halt(&self) -> Result<()> {
        self.vm().check_halt()
    }

    /// Pays for work that is worth so many instructions, and fails if the run is to stop. The amount must not
    /// depend on what is compiled: a function with an intrinsic pays nothing for the cases that that covers.
    #[inline(always)]
    pub fn spend(&self, instructions: usize) -> Result<()> {
        self.vm().spend(instructions)
    }

    /// As `spend`, for going through `count` bytes.
    #[inline(always)]
    pub fn spend_on_bytes(&self, count: usize) -> Result<()> {
        self.spend(count / BYTES_PER_INSTRUCTION)
    }

    /// Makes `reservation` stand for `bytes` of working memory, or fails for lack of them.
    #[inline]
    pub fn reserve_memory(&self, reservation: &mut Reservation, bytes: usize) -> Result<()> {
        self.vm().heap.reserve(reservation, bytes).map_err(|_| self.out_of_memory())
    }

    /// As `reserve_memory`, for work that can be done another way.
    #[inline]
    pub fn try_reserve_memory(&self, reservation: &mut Reservation, bytes: usize) -> bool {
        self.vm().heap.reserve(reservation, bytes).is_ok()
    }

    /// How many more bytes the memory limit allows.
    pub fn memory_left(&self) -> usize {
        self.vm().heap.limit().saturating_sub(self.vm().heap.total())
    }

    /// Runs `attempt`, and once more after a full collection if it runs out of memory before it has called
    /// anything. When it fails so, it must have done nothing but push values.
    #[inline(always)]
    pub fn retrying<T>(&mut self, mut attempt: impl FnMut(&mut Lua) -> Result<T>) -> Result<T> {
        self.vm().retrying(|vm| attempt(Lua::of(vm)))
    }
}
