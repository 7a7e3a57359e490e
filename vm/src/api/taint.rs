//! Tracking taint: a label that passes from running code to what it writes, and from what is read to the running code.
//!
//! The VM follows the instructions. What a native function does with tables, its library has to tell.

use std::ops::RangeInclusive;

use super::{Function, Lua, Table, Value};
use crate::exec::Result;
use crate::object::{Closure, Native, NativeFn};
use crate::state::Vm;
use crate::taint::{Taint, TaintedRead, Tracker, fast_path_unless_tainted};

impl Lua {
    /// Starts tracking, and turns native code off for good. A function from a chunk whose name starts with
    /// `host_prefix` counts as native: it takes no taint from what it reads, and what it stores has the code's.
    ///
    /// # Panics
    /// If any Lua function has run, or the state is not of 5.1.
    pub fn track_taint(&self, host_prefix: &'static str) {
        let vm = self.vm();
        let rules = &vm.rules.runtime;
        assert!(rules.environments && rules.finalizers_only_on_userdata, "only 5.1 has probes for taint");
        assert!(!vm.governor.has_lowered, "a function has been lowered without probes");
        vm.tier.thresholds = None;
        vm.tracker = Some(Box::new(Tracker::new(host_prefix.as_bytes())));
    }

    /// That of the running code. Without tracking, only `set_taint` changes it.
    #[inline]
    pub fn taint(&self) -> Taint {
        self.vm().taint
    }

    /// Sets that of the running code.
    #[inline]
    pub fn set_taint(&self, taint: Taint) {
        self.vm().taint = taint;
    }

    /// The state, for work that walks its frames.
    #[allow(clippy::mut_from_ref, reason = "as `Lua::vm`")]
    fn vm_with_frames(&self) -> &mut Vm {
        self.vm().check_not_sealed();
        self.vm()
    }

    /// Whether taint is tracked, and the innermost Lua function is not the host's.
    pub fn is_tracking_script(&self) -> bool {
        self.vm_with_frames().running_script().is_some()
    }

    /// That of `table[key]`, through `__index`. It calls nothing, so a function there answers with its own.
    pub fn taint_of_field<'a>(&'a self, table: Table<'a>, key: Value<'a>) -> Taint {
        let (table, key) = (self.accept(table), self.accept(key));
        if self.vm().tracker.is_some() { self.vm().taint_of(table, key) } else { Taint::CLEAN }
    }

    /// The running native function has read a field, without metamethods.
    pub fn note_read<'a>(&'a self, table: Table<'a>, key: Value<'a>) {
        let (table, key) = (self.vm().own(table.0), self.accept(key));
        if self.vm().tracker.is_some() {
            self.vm_with_frames().note_read(table, key);
        }
    }

    /// As `note_read`, for each of `keys`.
    pub fn note_reads<'a>(&'a self, table: Table<'a>, keys: RangeInclusive<i64>) {
        self.vm_with_frames().note_reads(self.vm().own(table.0), keys);
    }

    /// The running native function has written a value that has `taint`.
    pub fn note_write<'a>(&'a self, table: Table<'a>, key: Value<'a>, taint: Taint) -> Result<()> {
        let (table, key) = (self.vm().own(table.0), self.accept(key));
        self.vm_with_frames().note_write(table, key, taint)
    }

    /// It has written values that have the code's taint under each of `keys`.
    pub fn note_writes<'a>(&'a self, table: Table<'a>, keys: RangeInclusive<i64>) -> Result<()> {
        let table = self.vm().own(table.0);
        self.vm_with_frames().note_writes(table, *keys.start(), *keys.end())
    }

    /// The first different reads by which clean code has become tainted.
    pub fn tainted_reads(&self) -> Vec<TaintedRead> {
        self.vm().tracker.as_ref().map(|tracker| tracker.sites.reads.clone()).unwrap_or_default()
    }

    /// Has a function written in Rust run `body`, and gives the body that it had. Its fast path stays only for calls
    /// that move no taint. Native code must not have seen it.
    pub fn replace_body<'a>(&'a self, function: Function<'a>, body: NativeFn) -> Option<NativeFn> {
        let mut native = self.accept(function).to::<Native>().filter(|native| !native.is_foreign)?;
        native.fast_path = native.fast_path.and(Some(fast_path_unless_tainted));
        Some(std::mem::replace(&mut native.body, body))
    }
}

impl Function<'_> {
    /// What its code starts with. A native function is clean.
    pub fn taint(self) -> Taint {
        self.raw().to::<Closure>().map_or(Taint::CLEAN, |closure| closure.taint())
    }

    /// Sets that of a Lua function.
    pub fn set_taint(self, taint: Taint) {
        if let Some(closure) = self.raw().to::<Closure>() {
            closure.set_taint(taint);
        }
    }
}
