//! Deciding what to compile, installing it, and entering it.
//!
//! Invariant: `native_entry` is 0 unless the function's installed unit is valid and may run. A unit that may run is in
//! `tier.running`, so that setting a hook can suspend it.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::runtime::{LAST_OUTCOME, Outcome};
use super::{ExitRecord, Site, Thresholds, Unit};
use crate::code::{POLL_INTERVAL, Pc};
use crate::exec::{Exit, stack_address};
use crate::gc::Counting;
use crate::heap::Gc;
use crate::object::Proto;
use crate::state::Vm;
use crate::value::SlotRef;

/// Code that has been compiled this often stays as it is.
const MAX_GENERATIONS: u8 = 24;
/// Code that has lasted this long has been worth compiling.
const LONG_LIFE: Duration = Duration::from_secs(1);
/// How much native stack nested native code may use. Deeper calls start again from the interpreter.
const NATIVE_STACK: usize = 384 << 10;

/// An exit costs about as much as interpreting its unit so many times.
const RUNS_PER_EXIT: u32 = 3;

/// About what a small unit takes.
const UNIT_BYTES: usize = 4096;

/// A place where native code can be entered.
#[derive(Default)]
pub(super) struct EntryPoint {
    pub unit: Option<Rc<Unit>>,
    /// The unit's exits call for a better one.
    pub is_stale: bool,
    generation: u8,
    checks: u8,
    /// About how often the code has been interpreted while it waited for the compiler.
    waited: u32,
    /// How many checks to let pass, since the last unit was discarded soon after it was made.
    pause: u32,
}

/// A time without compiling, after all code has been discarded. It doubles while that keeps happening.
#[derive(Default)]
pub(super) struct Backoff(Option<(Instant, Duration)>);

impl Backoff {
    pub(super) fn extend(&mut self) {
        let recent = self.0.filter(|(start, length)| start.elapsed() < *length + LONG_LIFE);
        let length = recent.map_or(Duration::from_millis(1), |(_, length)| LONG_LIFE.min(length * 2));
        self.0 = Some((Instant::now(), length));
    }

    fn is_over(&self) -> bool {
        self.0.is_none_or(|(start, length)| start.elapsed() >= length)
    }
}

/// What is known of how a function runs.
#[derive(Default)]
pub struct Heat {
    /// By the number of the release's instruction; empty until the function is warm.
    pub sites: Vec<Site>,
    /// How many of those have run.
    pub warm_size: usize,
    /// Its closures have turned out to differ in what they share with the main function.
    pub closures_vary: bool,
    function: EntryPoint,
    /// Loops, and the places where coroutines are resumed, by their first instruction.
    within: Vec<(usize, EntryPoint)>,
}

impl Heat {
    pub(super) fn entry_point(&mut self, start: Option<usize>) -> &mut EntryPoint {
        let Some(start) = start else { return &mut self.function };
        let index = self.within.iter().position(|known| known.0 == start).unwrap_or_else(|| {
            self.within.push((start, EntryPoint::default()));
            self.within.len() - 1
        });
        &mut self.within[index].1
    }
}

impl Unit {
    /// Code that keeps being discarded young waits ever longer for its next unit. One that has lasted starts afresh.
    pub(super) fn retire(&self, thresholds: Option<Thresholds>) {
        let entry_point = self.entry_point();
        if self.born.elapsed() > LONG_LIFE {
            entry_point.generation = 0;
        } else {
            entry_point.pause =
                thresholds.map_or(0, |thresholds| thresholds.pause << (2 * self.generation.min(7)));
        }
        if entry_point.unit.take_if(|unit| std::ptr::eq(&**unit, self)).is_some() {
            self.close_entry();
        }
    }

    pub(super) fn entry_point<'a>(&self) -> &'a mut EntryPoint {
        self.proto.lowered().heat.entry_point(self.start)
    }
}

impl Vm {
    /// How many turns a new loop makes before it is first checked.
    pub fn first_loop_countdown(&self) -> u32 {
        self.tier.thresholds.map_or(POLL_INTERVAL as u32, |thresholds| thresholds.turns_per_check)
    }

    pub(crate) fn countdown_after_first_call(&self) -> i32 {
        self.tier.thresholds.map_or(POLL_INTERVAL, |thresholds| thresholds.warm_calls)
    }

    /// Lets `unit`, which is valid, run until a hook is next set.
    fn permit(&mut self, unit: &Rc<Unit>) {
        if !unit.may_run.replace(true) {
            self.tier.running.push(Rc::downgrade(unit));
        }
    }

    /// Starts the pending frame of `proto`, whose countdown is spent, in native code if there is any.
    #[inline]
    pub(crate) fn enter_counted(
        &mut self,
        mut proto: Gc<Proto>,
        is_first_call: bool,
        may_be_native: bool,
    ) -> Exit {
        if !std::mem::replace(&mut proto.is_counting, true) {
            self.gc.counting.push(Counting(proto));
        }
        let Some(thresholds) = self.tier.thresholds else {
            proto.countdown = POLL_INTERVAL;
            return Exit::Continue;
        };
        // A unit that has only been suspended needs no other check.
        let entry_point = &proto.lowered().heat.function;
        if entry_point.unit.is_none() || entry_point.is_stale && proto.native_entry == 0 {
            proto.countdown = thresholds.calls_per_check;
            if is_first_call && thresholds.warm_calls > 0 {
                proto.countdown = thresholds.warm_calls;
            } else {
                self.check_tier_up(proto, None, thresholds);
            }
        }
        let Some(unit) = &proto.lowered().heat.function.unit else { return Exit::Continue };
        self.permit(unit);
        (proto.native_entry, proto.countdown) = (unit.entry(), 0);
        if may_be_native {
            return self.run_unit(unit);
        }
        // It may have been handed back for want of room, which the next call then has.
        self.reserve_frame(unit.slots());
        Exit::Continue
    }

    /// Goes on at the start of the loop that `jump` closes, in native code if there is any.
    pub(crate) fn enter_loop(&mut self, mut jump: Pc) -> Exit {
        self.pc = jump.target();
        let start = self.base.closure().proto.origin(self.pc);
        let unit = self.unit_within_function(start);
        jump.y = if unit.is_some() { 1 } else { self.first_loop_countdown() };
        unit.map_or(Exit::Continue, |unit| self.run_unit(unit))
    }

    /// Goes on after `call`, which a yield has interrupted, in native code if there is any.
    #[inline(always)]
    pub(crate) fn enter_after(&mut self, mut call: Pc) -> Exit {
        if call.k == 0 {
            return Exit::Continue;
        } else if call.k > 1 {
            call.k -= 1;
            return Exit::Continue;
        }
        self.store_frame(self.pc, self.base);
        let Some(unit) = self.unit_within_function(self.base.closure().proto.origin(call) + 1) else {
            call.k = self.first_loop_countdown().into();
            return Exit::Continue;
        };
        self.run_unit(unit)
    }

    /// The unit that may run the innermost frame from instruction `start`.
    #[inline(always)]
    fn unit_within_function<'a>(&mut self, start: usize) -> Option<&'a Unit> {
        let proto = self.base.closure().proto;
        let known = proto.lowered().heat.within.iter().find(|known| known.0 == start);
        match known.filter(|known| !known.1.is_stale).and_then(|known| known.1.unit.as_deref()) {
            Some(unit) if unit.may_run.get() => Some(unit),
            _ => self.prepare_unit_within(proto, start),
        }
    }

    #[cold]
    fn prepare_unit_within<'a>(&mut self, proto: Gc<Proto>, start: usize) -> Option<&'a Unit> {
        let thresholds = self.tier.thresholds.filter(|_| self.hooked_threads == 0)?;
        let entry_point = proto.lowered().heat.entry_point(Some(start));
        if std::mem::take(&mut entry_point.is_stale) || entry_point.unit.is_none() {
            self.check_tier_up(proto, Some(start), thresholds);
        }
        let unit = proto.lowered().heat.entry_point(Some(start)).unit.as_ref()?;
        self.permit(unit);
        Some(unit)
    }

    /// Profiles or compiles code that the interpreter has run for a while.
    #[cold]
    fn check_tier_up(&mut self, proto: Gc<Proto>, start: Option<usize>, thresholds: Thresholds) {
        let entry_point = proto.lowered().heat.entry_point(start);
        // Compiling is a luxury, and leaves a script most of the memory that it has left.
        if self.tier.is_paused || !self.heap.has_room_for(4 * (UNIT_BYTES + proto.profile_bytes())) {
            return;
        }
        if entry_point.pause > 0 || proto.lowered().is_trapped() || proto.lowered().has_stops() {
            // Trapped code cannot be profiled, and native code has no stops.
            entry_point.pause = entry_point.pause.saturating_sub(1);
        } else if entry_point.checks < thresholds.profiled_checks {
            entry_point.checks += 1;
            proto.profile(self);
        } else if entry_point.generation < MAX_GENERATIONS
            && (thresholds.pause == 0 || self.tier.backoff.is_over())
        {
            entry_point.waited = entry_point.waited.saturating_add(match (&entry_point.unit, start) {
                (Some(_), _) => thresholds.exits * RUNS_PER_EXIT,
                (_, Some(_)) => thresholds.turns_per_check,
                _ => thresholds.calls_per_check as u32,
            });
            if self.tier.compiler.as_ref().is_some_and(|compiler| compiler.is_ready(entry_point.waited)) {
                entry_point.waited = 0;
                self.compile(proto, start);
            }
        }
    }

    fn compile(&mut self, proto: Gc<Proto>, start: Option<usize>) {
        let generation = proto.lowered().heat.entry_point(start).generation;
        let unit = Rc::new(Unit {
            is_valid: Cell::new(true),
            may_run: Cell::new(false),
            proto,
            start,
            generation,
            born: Instant::now(),
            details: Default::default(),
            code: Default::default(),
        });
        let mut compiler = self.tier.compiler.take().expect("a state with thresholds has a compiler");
        let code = compiler.compile(&mut super::View(self), &unit);
        self.tier.compiler = Some(compiler);
        self.report_compilation(&unit, code.is_some());
        let entry_point = unit.entry_point();
        entry_point.generation =
            if code.is_some() || self.is_halting() { generation + 1 } else { MAX_GENERATIONS };
        let Some(code) = code.filter(|_| unit.is_valid.get()) else { return };

        // They are checked only in major collections, so they must outlast the minor ones.
        let objects = unit.details.get().into_iter().flat_map(|details| &details.objects);
        objects.for_each(|&object| self.gc.promote(object));
        self.gc.promote(proto.chunk.into());
        self.tier.pipeline.note_new_code();
        self.tier.trampoline = Some(code.trampoline);
        _ = unit.code.set(code);
        self.tier.bytes += unit.bytes();
        self.tier.units.push(unit.clone());
        // The next call comes by the slow way, which knows of hooks.
        unit.close_entry();
        entry_point.unit = Some(unit);
        entry_point.is_stale = false;
    }

    #[inline(always)]
    fn run_unit(&mut self, unit: &Unit) -> Exit {
        if !self.reserve_frame(unit.slots()) {
            return Exit::Continue;
        }
        self.run_native_code(unit.entry(), self.base, self.top - self.base).unwrap_or(Exit::Continue)
    }

    /// Runs the frame at `base` from `entry`, unless the native stack is too deep for that.
    #[inline(always)]
    pub(crate) fn run_native_code(&mut self, entry: usize, base: SlotRef, args: usize) -> Option<Exit> {
        let trampoline = self.tier.trampoline?;
        let native_stack = stack_address();
        if self.tier.nesting == 0 {
            self.tier.set_floor(native_stack);
            self.tier.pipeline.catch_up();
        } else if native_stack.wrapping_sub(self.tier.stack_floor) > NATIVE_STACK {
            // It is below the floor, or on another stack than the one that the floor is of.
            return None;
        }
        self.tier.nesting += 1;
        // SAFETY: the compiler made the code for this frame's function and place, and it is valid.
        let outcome = unsafe { trampoline(self, base, args, entry) };
        self.tier.nesting -= 1;
        if outcome > LAST_OUTCOME {
            self.base = SlotRef(outcome as *mut u8) + 1;
            return Some(Exit::Returned);
        }
        Some(match Outcome::from_repr(outcome) {
            Some(Outcome::Unwind) => Exit::Unwind,
            Some(Outcome::Exited) => Exit::Continue,
            _ => self.enter_interpreted(),
        })
    }
}

impl super::Tier {
    /// Gives native code its share of the native stack, from `address` down.
    #[inline(always)]
    pub fn set_floor(&mut self, address: usize) {
        self.stack_floor = address.saturating_sub(NATIVE_STACK).max(self.lowest_floor);
    }
}

impl Unit {
    /// About how much memory its code and its records take.
    pub(super) fn bytes(&self) -> usize {
        let exits = self.details.get().into_iter().flat_map(|details| &details.exits);
        let code = self.code.get().map_or(0, |code| code.size + code.sites.bytes());
        size_of::<Unit>() + code + exits.map(ExitRecord::bytes).sum::<usize>()
    }

    /// How many slots from its base it needs, at most.
    fn slots(&self) -> usize {
        self.details.get().map_or(0, |details| details.slots)
    }

    fn entry(&self) -> usize {
        self.code.get().map_or(0, |code| code.entry)
    }
}
