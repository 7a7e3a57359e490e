//! Runs, and halting them.
//!
//! Invariant: `governor.halt` and `POLL_HALTED` are set and lifted together, so every poll fails while a run is halted.
//! Other threads and signal handlers only set bits of the poll flag.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::{Alarm, Allowance, alarm};
use crate::exec::{Result, Unwind};
use crate::platform;
use crate::state::{POLL_CANCEL, POLL_DEADLINE, POLL_HALTED, Vm};

const ANY_HALT: u8 = POLL_CANCEL | POLL_DEADLINE | POLL_HALTED;
/// Without threads, how many checks pass between two looks at the clock. A look costs as much as dozens of instructions.
const CHECKS_PER_LOOK: isize = 64;
/// Paying for this many instructions counts as one more check.
const INSTRUCTIONS_PER_CHECK: usize = 256;

/// Why a run has been stopped for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Halt {
    /// Its instructions are spent.
    #[strum(serialize = "instruction limit exceeded")]
    Instructions,
    /// Its deadline has passed.
    #[strum(serialize = "time limit exceeded")]
    Timeout,
    /// A `Canceller` has been used.
    #[strum(serialize = "cancelled")]
    Cancelled,
    /// A function of the host has panicked.
    #[strum(serialize = "a host function panicked")]
    Panic,
}

/// Halts the run of a state, or else its next one. Any thread may use it, and so may a signal handler.
#[derive(Clone, Debug)]
pub struct Canceller(pub(crate) Arc<AtomicU8>);

impl Canceller {
    /// Asks for the halt.
    pub fn cancel(&self) {
        self.0.fetch_or(POLL_CANCEL, Relaxed);
    }
}

impl Vm {
    /// Starts a run with what an earlier one had `left` or else a fresh allowance, unless one is under way. Says
    /// whether it did.
    #[inline(always)]
    pub fn begin_run(&mut self, left: Option<Allowance>) -> bool {
        let is_new = !std::mem::replace(&mut self.governor.is_running, true);
        if is_new && (self.is_governed() || left.is_some()) {
            self.grant(left);
        }
        is_new
    }

    /// Whether a limit or a canceller may halt a run.
    #[inline(always)]
    pub fn is_governed(&self) -> bool {
        self.governor.is_metered | self.governor.is_watched
    }

    #[inline(never)]
    fn grant(&mut self, left: Option<Allowance>) {
        let allowance = left.unwrap_or_else(|| self.governor.limits.allowance());
        (self.governor.granted, self.governor.fuel) = (allowance, allowance.fuel);
        allowance.deadline.inspect(|&deadline| self.set_alarm(deadline));
    }

    fn set_alarm(&mut self, deadline: std::time::Instant) {
        let poll = self.heap.poll.clone();
        let ring = move || _ = poll.fetch_or(POLL_DEADLINE, Relaxed);
        self.governor.alarm =
            (deadline > std::time::Instant::now()).then(|| Alarm::set(deadline, ring).ok()).flatten();
        // A run whose time cannot be kept gets none.
        if self.governor.alarm.is_none() {
            _ = self.halt(Halt::Timeout);
        }
    }

    /// What the run under way has left.
    pub fn allowance_left(&self) -> Allowance {
        Allowance { fuel: self.governor.fuel, ..self.governor.granted }
    }

    /// Ends the run, and lifts any halt.
    #[inline(always)]
    pub fn end_run(&mut self) {
        if self.is_governed() || self.governor.halt.is_some() {
            self.settle_run();
        }
        self.governor.is_running = false;
    }

    #[inline(never)]
    fn settle_run(&mut self) {
        self.governor.spent_by_earlier_runs = self.instruction_count();
        (self.governor.granted, self.governor.fuel) = (Allowance::UNLIMITED, i64::MAX);
        self.governor.alarm = None;
        if self.is_halting() {
            self.lift_halt();
            self.heap.poll.fetch_and(!POLL_DEADLINE, Relaxed);
        }
    }

    #[inline]
    pub fn instruction_count(&self) -> u64 {
        let governor = &self.governor;
        let by_this_run =
            if governor.is_running { governor.granted.fuel.max(0) - governor.fuel.max(0) } else { 0 };
        governor.spent_by_earlier_runs.saturating_add(by_this_run as u64)
    }

    /// From now on, the run may be halted at any moment.
    pub fn watch_runs(&mut self) {
        if !std::mem::replace(&mut self.governor.is_watched, true) {
            self.discard_native_code();
        }
    }

    #[inline(always)]
    pub fn is_halting(&self) -> bool {
        self.heap.poll.load(Relaxed) & ANY_HALT != 0
    }

    /// Counts `checks` towards the next look at the clock, where no thread keeps the deadline.
    #[inline(always)]
    pub fn pass_time(&mut self, checks: usize) {
        if !platform::HAS_THREADS && self.governor.alarm.is_some() {
            self.governor.checks_until_look -= checks as isize;
            if self.governor.checks_until_look < 0 {
                self.look_at_clock();
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn look_at_clock(&mut self) {
        self.governor.checks_until_look = CHECKS_PER_LOOK;
        alarm::ring_due();
    }

    /// Fails if the run is to stop. Unlike a poll, it needs nothing of the stack.
    #[inline(always)]
    pub fn check_halt(&mut self) -> Result<()> {
        self.pass_time(1);
        if self.is_halting() || self.governor.fuel < 0 { Err(self.notice_halt()) } else { Ok(()) }
    }

    #[cold]
    #[inline(never)]
    fn notice_halt(&mut self) -> Unwind {
        self.governor.fuel = self.governor.fuel.max(-1);
        let reason = if let Some(reason) = self.governor.halt {
            reason
        } else if self.governor.fuel < 0 {
            Halt::Instructions
        } else if self.heap.poll.fetch_and(!POLL_CANCEL, Relaxed) & POLL_CANCEL != 0 {
            Halt::Cancelled
        } else {
            Halt::Timeout
        };
        self.halt(reason)
    }

    pub fn halt(&mut self, reason: Halt) -> Unwind {
        self.governor.halt = Some(reason);
        self.heap.poll.fetch_or(POLL_HALTED, Relaxed);
        Unwind::PENDING
    }

    pub fn lift_halt(&mut self) {
        self.governor.halt = None;
        self.heap.poll.fetch_and(!POLL_HALTED, Relaxed);
    }

    /// Pays for work that is worth so many instructions.
    #[inline(always)]
    pub fn spend(&mut self, instructions: usize) -> Result<()> {
        if self.governor.is_metered {
            self.governor.fuel = self.governor.fuel.saturating_sub_unsigned(instructions as u64);
        }
        self.pass_time(instructions / INSTRUCTIONS_PER_CHECK);
        self.check_halt()
    }
}
