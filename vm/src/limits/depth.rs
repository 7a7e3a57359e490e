//! How deeply calls may nest: those of Lua functions, and those on the native stack.
//!
//! Invariant: under a limit on calls, every call of a Lua function comes to `count_call`. After it, `frame_bases` has
//! the positions of the thread's Lua frames, lowest first.

use super::native_stack;
use crate::exec::{Result, stack_address};
use crate::platform::MAX_NESTED_CALLS;
use crate::state::Vm;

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
        let bases = &mut self.extras().frame_bases;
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
        self.measure_native_stack();
        stack_address() < self.tier.lowest_floor || MAX_NESTED_CALLS.is_some_and(|most| self.depth >= most)
    }

    fn measure_native_stack(&mut self) {
        self.tier.lowest_floor = native_stack::bounds().map_or(0, |stack| stack.start + native_stack::MARGIN);
    }

    /// Runs `work` on one more native stack; none if the rules or the system do not give one. A limit on memory would
    /// not count it, and so forbids it.
    pub fn on_further_stack<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> Option<T> {
        let is_allowed = self.rules.runtime.nested_calls_are_free && self.governor.limits.memory.is_none();
        let spare = is_allowed.then(native_stack::Spare::take).flatten()?;
        Some(spare.run(|| self.with_own_floors(work)))
    }

    /// Runs `work` on a native stack that may be another than that of the calls under way.
    pub fn with_own_floors<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        let outer = (self.tier.stack_floor, self.tier.lowest_floor);
        let outer_room = std::mem::take(&mut self.foreign.roomy_stack);
        self.measure_native_stack();
        self.tier.set_floor(stack_address());
        let outcome = work(self);
        (self.tier.stack_floor, self.tier.lowest_floor) = outer;
        self.foreign.roomy_stack = outer_room;
        outcome
    }
}
