//! The native stack that C code calls from. It may be another thread's than last time, a small one, or a fiber's.
//!
//! Invariant: `foreign.roomy_stack` and `tier.lowest_floor` are of one stack.

use crate::exec::stack_address;
use crate::limits::native_stack::{self, MARGIN};
use crate::state::Vm;

/// What calls may nest in before the margin. A host may rely on being called back on its own stack, so that is left
/// only where it has less.
const LEAST_ROOM: usize = 64 << 10;

impl Vm {
    /// Does `work` on a stack that is known to have room for it.
    #[inline(always)]
    pub fn with_native_stack<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        if self.is_on_roomy_stack() || self.measure_stack() { work(self) } else { self.on_spare_stack(work) }
    }

    #[inline(always)]
    fn is_on_roomy_stack(&self) -> bool {
        self.foreign.roomy_stack.contains(&stack_address())
    }

    /// Leaves the state knowing as little of any native stack as a new one does.
    pub(crate) fn forget_native_stack(&mut self) {
        self.tier.lowest_floor = 0;
        self.foreign.roomy_stack = 0..0;
        self.foreign.nesting_stack_end = None;
    }

    /// Whether to stay on the present stack.
    #[cold]
    fn measure_stack(&mut self) -> bool {
        let bounds = native_stack::bounds().unwrap_or_default();
        self.tier.lowest_floor = bounds.start + MARGIN;
        self.foreign.roomy_stack = bounds.start + MARGIN + LEAST_ROOM..bounds.end;
        if self.is_on_roomy_stack() {
            self.foreign.nesting_stack_end = Some(bounds.end);
            return true;
        }
        // Calls that have nested their way down a stack end in an error, as they would without C code among them.
        self.depth > 0
            && !bounds.is_empty()
            && self.foreign.nesting_stack_end.is_none_or(|end| end == bounds.end)
    }

    #[cold]
    fn on_spare_stack<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        let outer_end = self.foreign.nesting_stack_end;
        let outcome = native_stack::on_spare(|| {
            self.measure_stack();
            work(self)
        });
        self.foreign.nesting_stack_end = outer_end;
        self.measure_stack();
        outcome
    }
}
