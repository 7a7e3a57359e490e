//! When to collect, and how much.

use semantics::Rules;
use strum::EnumCount;

use crate::exec::Result;
use crate::state::Vm;

/// The mode that a script asked for. The collector is generational and incremental in both, and the mode
/// only decides what an explicit step does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum GcMode {
    /// A step is part of a major collection.
    #[default]
    Incremental,
    /// A step is a minor collection.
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
const NURSERY: std::ops::RangeInclusive<usize> = 512 << 10..=8 << 20;
/// What is allocated between the steps of a major collection.
const STEP: usize = 128 << 10;
/// Old garbage is collected even if the heap does not grow, once this many times its size is allocated.
const TURNOVER: usize = 32;

#[derive(Default)]
pub struct Pace {
    pub mode: GcMode,
    pub is_stopped: bool,
    pub parameters: [i64; GcParameter::COUNT],
    live_after_major: usize,
    /// Bytes in use after the last collection.
    survivors: usize,
    allocated_since_major: usize,
    /// Bytes in use at the last step of the major collection under way.
    last_step: usize,
}

impl Pace {
    pub fn new(rules: &Rules) -> Pace {
        Pace { parameters: rules.runtime.collector_parameters, ..Pace::default() }
    }

    fn percent_of(&self, bytes: usize, parameter: GcParameter, least: i64) -> usize {
        (bytes / 100).saturating_mul(self.parameters[parameter as usize].clamp(least, 10_000) as usize)
    }

    fn is_major_due(&self) -> bool {
        let live = self.live_after_major;
        self.survivors > self.percent_of(live, GcParameter::Pause, 110) + NURSERY.start() / 2
            || self.allocated_since_major > live * TURNOVER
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
        self.heap.poll_after(if pace.is_stopped { usize::MAX } else { wait });
    }

    pub fn collect_automatically(&mut self) -> Result<()> {
        if self.gc.pace.is_stopped {
            return Ok(());
        }
        if self.gc.is_marking {
            let allocated = self.heap.bytes_in_use().saturating_sub(self.gc.pace.last_step);
            self.step_major(allocated.max(STEP) * 4);
        } else if self.gc.pace.is_major_due() {
            self.start_major();
            self.step_major(STEP * 4);
        } else {
            self.finish();
        }
        self.run_finalizers()
    }

    /// A whole major collection, and its finalizers.
    pub fn collect_fully(&mut self) -> Result<()> {
        self.start_major();
        self.finish();
        self.run_finalizers()
    }

    /// Works as if `bytes` had been allocated, and says whether a collection ended.
    pub fn collect_step(&mut self, bytes: usize) -> Result<bool> {
        let ended = if self.gc.pace.mode == GcMode::Generational {
            self.finish();
            true
        } else {
            if !self.gc.is_marking {
                self.start_major();
            }
            self.step_major(if bytes == 0 { (self.gc.pace.survivors / 128).max(400) } else { bytes })
        };
        self.run_finalizers()?;
        Ok(ended)
    }

    fn step_major(&mut self, bytes: usize) -> bool {
        let ended = self.propagate(self.gc.pace.percent_of(bytes, GcParameter::StepMultiplier, 40).max(1));
        if ended {
            self.finish();
        } else {
            self.gc.pace.last_step = self.heap.bytes_in_use();
            self.schedule_collection();
        }
        ended
    }

    fn finish(&mut self) {
        let (major, before) = (self.gc.is_marking, self.heap.bytes_in_use());
        self.finish_collection();
        let pace = &mut self.gc.pace;
        pace.allocated_since_major += before.saturating_sub(pace.survivors);
        pace.survivors = self.heap.bytes_in_use();
        if major {
            (pace.live_after_major, pace.allocated_since_major) = (pace.survivors, 0);
        }
        self.schedule_collection();
    }
}
