//! When to collect, and how much.
//!
//! Invariant: a collection ends only through `finish`, which makes it a major one if the write barrier has had to
//! forget an object. A quiet one moves no stack and runs no finalizer.

use semantics::Rules;
use strum::EnumCount;

use crate::exec::Result;
use crate::state::Vm;
use crate::stress::{self, Stress};

/// The mode that a script asked for. The collector is generational and incremental in both: the mode decides
/// what an explicit step does, and whether a minor collection runs finalizers written in Lua.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GcMode {
    /// A step is part of a major collection.
    #[default]
    Incremental,
    /// A step is a whole collection, as a rule a minor one.
    Generational,
}

/// A parameter of `collectgarbage`. The first two pace major collections; the rest are only remembered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount)]
#[allow(missing_docs, reason = "they are Lua's own names")]
pub enum GcParameter {
    Pause,
    StepMultiplier,
    StepSize,
    MinorMultiplier,
    MinorToMajor,
    MajorToMinor,
}

/// What is allocated between minor collections: about a core's cache, and more for a larger heap.
const NURSERY: std::ops::RangeInclusive<usize> = 256 << 10..=8 << 20;
/// What is allocated between the steps of a major collection.
const STEP: usize = 128 << 10;
/// Old garbage is collected even if the heap does not grow, once this many times its size is allocated.
const TURNOVER: usize = 32;
/// A major collection of a smaller heap takes under a millisecond.
const SMALL_HEAP: usize = 1 << 20;
/// What a full collection scans between two looks at whether the run is halted.
const SLICE: usize = 1 << 20;

fn step() -> usize {
    if stress::is(Stress::Collect) { 256 } else { STEP }
}

#[derive(Default)]
pub struct Pace {
    pub mode: GcMode,
    pub is_stopped: bool,
    pub parameters: [i64; GcParameter::COUNT],
    /// A minor collection has left finalizers to the next major one.
    pub(super) finalizers_wait: bool,
    /// The collector has worked by itself since the last explicit step.
    has_collected_unasked: bool,
    /// Memory has run out, so the next collection frees all that it can.
    is_pressed: bool,
    /// What the last step scanned beyond its budget, which the next ones make up for.
    overshoot: usize,
    /// What the last major collection kept only for finalizers. If that counted as live, each cycle would be longer
    /// than the one before.
    pub(super) resurrected: usize,
    live_after_major: usize,
    /// Bytes in use after the last collection.
    survivors: usize,
    /// The bytes of lowered code after the last major collection, and how many more survived the last minor one.
    code_after_major: usize,
    code_growth: usize,
    allocated_since_major: usize,
    /// Bytes in use at the last step of the major collection under way.
    last_step: usize,
}

impl Pace {
    pub fn new(rules: &Rules) -> Pace {
        Pace { parameters: rules.runtime.collector_parameters, ..Pace::default() }
    }

    fn percent_of(&self, bytes: usize, parameter: GcParameter, least: i64) -> usize {
        bytes.saturating_mul(self.parameters[parameter as usize].clamp(least, 10_000) as usize) / 100
    }

    fn is_major_due(&self) -> bool {
        let live = self.live_after_major;
        let limit = self.percent_of(live, GcParameter::Pause, 110);
        let turnover = if stress::is(Stress::Collect) { 1 } else { TURNOVER };
        self.survivors + self.code_growth > limit + NURSERY.start() / 2
            || self.allocated_since_major > live.max(NURSERY.start() / 2) * turnover
            || (self.finalizers_wait && live + self.allocated_since_major > limit)
    }
}

impl Vm {
    /// Asks for the poll at which the collector works next.
    pub fn schedule_collection(&mut self) {
        let pace = &self.gc.pace;
        // Each collection scans the running stack.
        let nursery =
            (pace.survivors / 4).clamp(*NURSERY.start(), *NURSERY.end()) + self.thread.stack_bytes();
        let young = self.heap.bytes_in_use().saturating_sub(pace.survivors);
        let wait = if self.gc.is_marking { STEP } else { nursery.saturating_sub(young) };
        let wait = if stress::is(Stress::Collect) { self.thread.stack_bytes() / 256 } else { wait };
        self.heap.poll_after(if pace.is_stopped { usize::MAX } else { wait });
    }

    pub fn collect_automatically(&mut self) -> Result<()> {
        if self.gc.pace.is_stopped {
            return Ok(());
        }
        self.gc.pace.has_collected_unasked = true;
        if self.gc.pace.is_pressed {
            return self.collect_fully();
        }
        if self.gc.is_marking {
            let allocated = self.heap.bytes_in_use().saturating_sub(self.gc.pace.last_step);
            self.step_major(allocated.max(step()) * 4);
        } else {
            let mut is_due = self.gc.pace.is_major_due();
            if !is_due {
                self.finish();
                is_due = self.gc.pace.is_major_due();
            }
            if is_due {
                self.start_major();
                self.step_major(step() * 4);
            }
        }
        self.run_finalizers()
    }

    /// As `collect_automatically`, leaving out what native code could notice. False if it must stop for that.
    pub fn collect_quietly(&mut self) -> bool {
        (self.gc.is_quiet, self.gc.has_disturbed) = (true, false);
        _ = self.collect_automatically();
        self.gc.is_quiet = false;
        !self.gc.has_disturbed && self.gc.to_finalize.is_empty()
    }

    /// Asks for a full collection at the next poll.
    pub fn note_out_of_memory(&mut self) {
        self.gc.pace.is_pressed = true;
        self.heap.hasten(usize::MAX);
    }

    /// Brings collections nearer for `bytes` that an object holds outside the heap, without counting them.
    pub fn add_pressure(&mut self, bytes: usize) {
        if !self.gc.pace.is_stopped {
            self.gc.pace.allocated_since_major += bytes;
            self.heap.hasten(bytes);
        }
    }

    /// A whole major collection, and its finalizers.
    pub fn collect_fully(&mut self) -> Result<()> {
        self.gc.sweeps_shapes |= self.gc.pace.is_pressed;
        self.start_major();
        self.gc.is_thorough = true;
        while self.propagate(SLICE).is_some() {
            if self.is_halting() {
                // The collection goes on in steps.
                self.gc.pace.last_step = self.heap.bytes_in_use();
                return self.check_halt();
            }
        }
        self.finish();
        if std::mem::take(&mut self.gc.pace.is_pressed) || self.heap.is_mostly_empty() {
            self.heap.shrink();
            self.heap.plan_collection();
        }
        self.run_finalizers()
    }

    /// A full collection in the middle of an operation, which moves no stack and runs no finalizer.
    pub fn collect_in_emergency(&mut self) {
        (self.gc.is_quiet, self.gc.pace.is_pressed) = (true, true);
        _ = self.collect_fully();
        self.gc.is_quiet = false;
    }

    /// Works as if `bytes` had been allocated, and says whether a major collection ended.
    pub fn collect_step(&mut self, bytes: usize) -> Result<bool> {
        let ended = if self.gc.pace.mode == GcMode::Generational {
            self.gc.pace.allocated_since_major += STEP;
            let pace = &self.gc.pace;
            let is_due = self.gc.is_marking || pace.is_major_due();
            // A script expects a step to free what it has just dropped, but an automatic collection may have made
            // that old. While the heap is small, that is cheap to make up for.
            let makes_up = pace.has_collected_unasked && pace.survivors < SMALL_HEAP;
            if makes_up || (is_due && !self.gc.is_marking) {
                self.start_major();
            }
            self.gc.pace.has_collected_unasked = false;
            self.finish();
            is_due
        } else {
            if !self.gc.is_marking {
                self.start_major();
            }
            let stops_the_world = self.gc.pace.parameters[GcParameter::StepSize as usize] == 0;
            self.step_major(match bytes {
                _ if stops_the_world => usize::MAX,
                0 => (self.gc.pace.survivors / 128).max(400),
                _ => bytes,
            })
        };
        self.run_finalizers()?;
        Ok(ended)
    }

    fn step_major(&mut self, bytes: usize) -> bool {
        let budget = self.gc.pace.percent_of(bytes, GcParameter::StepMultiplier, 40).max(1);
        let Some(done) = self.propagate(budget.saturating_sub(self.gc.pace.overshoot)) else {
            self.finish();
            return true;
        };
        self.gc.pace.overshoot = self.gc.pace.overshoot + done - budget;
        self.gc.pace.last_step = self.heap.bytes_in_use();
        self.schedule_collection();
        false
    }

    fn finish(&mut self) {
        if self.gc.has_forgotten {
            self.start_major();
        }
        let (major, before) = (self.gc.is_marking, self.heap.bytes_in_use());
        self.finish_collection();
        self.gc.is_thorough = false;
        let pace = &mut self.gc.pace;
        pace.allocated_since_major += before.saturating_sub(pace.survivors);
        pace.survivors = self.heap.bytes_in_use();
        if major {
            pace.code_after_major = self.heap.code_bytes;
        }
        pace.code_growth = self.heap.code_bytes.saturating_sub(pace.code_after_major);
        if major {
            (pace.live_after_major, pace.allocated_since_major) = (pace.survivors - pace.resurrected, 0);
            (pace.finalizers_wait, pace.overshoot) = (false, 0);
            self.measure_bookkeeping();
            self.heap.plan_collection();
        }
        self.schedule_collection();
    }
}
