//! Limits on what scripts may use.
//!
//! Running out of memory or of stack is an error that a script may catch. Running out of instructions or of time
//! *halts* the run: from then on every poll fails, and there is a poll wherever an error can be caught.
//!
//! Invariant: between two polls a script does a bounded amount of work, or work that is paid for and can be cut short.

mod alarm;
mod depth;
mod halt;
mod memory;
pub mod native_stack;

use std::time::{Duration, Instant};

pub use alarm::Alarm;
pub use halt::{Canceller, Halt};

/// What the scripts of a state may use. The default is no limit of any kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    /// The bytes that the state may hold.
    pub memory: Option<usize>,
    /// The instructions that each run may execute. `u64::MAX` only counts them.
    pub instructions: Option<u64>,
    /// The time that each run may take.
    pub timeout: Option<Duration>,
    /// The bytes of each coroutine's stack, where that is less than the version allows.
    pub stack: Option<usize>,
    /// How deeply Lua functions may nest in each coroutine. Calls are slower under this limit.
    pub call_depth: Option<usize>,
}

/// What a run has left.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    fuel: i64,
    deadline: Option<Instant>,
}

impl Limits {
    /// The allowance of a run that starts now.
    #[inline]
    pub fn allowance(&self) -> Allowance {
        Allowance {
            fuel: self.instructions.map_or(i64::MAX, |count| count.try_into().unwrap_or(i64::MAX)),
            deadline: self.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
        }
    }
}

impl Allowance {
    const UNLIMITED: Allowance = Allowance { fuel: i64::MAX, deadline: None };

    /// When the run's time is over.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }
}

/// Holds a state to its limits.
#[repr(C)]
pub struct Governor {
    /// The instructions that the run has left. It halts when this is negative.
    pub fuel: i64,
    pub limits: Limits,
    /// Code is lowered and compiled so that it pays fuel. That cannot start once any has been lowered.
    pub is_metered: bool,
    pub has_lowered: bool,
    /// A run may be halted from outside, so nothing may go on for long without a poll.
    pub is_watched: bool,
    pub halt: Option<Halt>,
    is_running: bool,
    /// What the run under way started with. Without limits it never changes, so such runs cost almost nothing.
    granted: Allowance,
    alarm: Option<Alarm>,
    /// See `Vm::pass_time`.
    checks_until_look: isize,
    spent_by_earlier_runs: u64,
    /// How many calls Rust code has made, which tells whether a library function has run any Lua code.
    pub calls_made: u32,
}

impl Default for Governor {
    fn default() -> Governor {
        Governor {
            fuel: i64::MAX,
            limits: Limits::default(),
            is_metered: false,
            has_lowered: false,
            is_watched: false,
            halt: None,
            is_running: false,
            granted: Allowance::UNLIMITED,
            alarm: None,
            checks_until_look: 0,
            spent_by_earlier_runs: 0,
            calls_made: 0,
        }
    }
}
