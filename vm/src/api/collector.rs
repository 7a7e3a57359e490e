//! What `collectgarbage` can ask for. On some versions a finalizer's error comes out of these.
//!
//! Invariant: a method that may collect takes `&mut Lua` and goes through `operate`. Those that take `&Lua` only read
//! or change the pacing, so handles outlast them.

use super::Lua;
use crate::exec::Result;
use crate::gc::{GcMode, GcParameter};
use crate::state::Vm;

impl Lua {
    /// A full collection.
    pub fn gc_collect(&mut self) -> Result<()> {
        self.note_explicit_collection();
        self.operate(0, Vm::collect_fully)
    }

    /// Whether the collector, or anything else, waits for a poll.
    #[inline]
    pub fn wants_poll(&self) -> bool {
        self.vm().wants_poll()
    }

    /// Does what running code does now and then. A host that only allocates must too.
    pub fn poll(&mut self) -> Result<()> {
        if self.wants_poll() { self.operate(0, Vm::poll) } else { Ok(()) }
    }

    /// Works as if `bytes` had been allocated, or for one small step, and says whether a collection ended.
    pub fn gc_step(&mut self, bytes: usize) -> Result<bool> {
        self.note_explicit_collection();
        self.operate(0, |vm| vm.collect_step(bytes))
    }

    fn note_explicit_collection(&self) {
        self.vm().gc.pace.is_stopped &= !self.rules().runtime.collecting_restarts_collector;
    }

    /// Brings the next collection nearer, for `bytes` that a new object holds outside the heap.
    pub fn gc_add_pressure(&self, bytes: usize) {
        self.vm().add_pressure(bytes);
    }

    /// The bytes in use.
    pub fn gc_count(&self) -> usize {
        self.vm().heap.bytes_in_use()
    }

    /// Whether the collector works by itself.
    pub fn gc_is_running(&self) -> bool {
        !self.vm().gc.pace.is_stopped
    }

    /// Stops or restarts the collector.
    pub fn gc_set_running(&self, running: bool) {
        self.vm().gc.pace.is_stopped = !running;
        self.vm().schedule_collection();
    }

    /// Whether a finalizer is running.
    pub fn gc_in_finalizer(&self) -> bool {
        self.vm().gc.in_finalizer
    }

    /// Sets the mode, and returns the one before.
    pub fn gc_set_mode(&self, mode: GcMode) -> GcMode {
        std::mem::replace(&mut self.vm().gc.pace.mode, mode)
    }

    /// Returns a parameter, and then sets it to `new`.
    pub fn gc_parameter(&self, parameter: GcParameter, new: Option<i64>) -> i64 {
        let value = &mut self.vm().gc.pace.parameters[parameter as usize];
        std::mem::replace(value, new.unwrap_or(*value))
    }
}
