//! Steering the garbage collector.

use vm::GcParameter;

use crate::stack::Entrance;
use crate::{GcMode, Lua, Result};

impl Lua {
    /// A full collection, with its finalizers.
    pub fn gc_collect(&self) -> Result<()> {
        self.enter(|stack| {
            stack.context().keys.borrow_mut().expire();
            stack.run(0, vm::Lua::gc_collect)
        })
    }

    /// One small step. It says whether a collection has ended.
    pub fn gc_step(&self) -> Result<bool> {
        self.gc_step_kbytes(0)
    }

    /// As much work as allocating so many kibibytes would cause. It says whether a collection has ended.
    pub fn gc_step_kbytes(&self, kibibytes: usize) -> Result<bool> {
        self.enter(|stack| stack.run(0, |vm| vm.gc_step(kibibytes.saturating_mul(1024))))
    }

    /// Whether it collects by itself.
    pub fn gc_is_running(&self) -> bool {
        self.look(|stack| stack.vm.gc_is_running())
    }

    /// Stops or restarts automatic collection. Near a memory limit the collector works in any case.
    pub fn gc_set_running(&self, running: bool) {
        self.look(|stack| stack.vm.gc_set_running(running));
    }

    /// Stops automatic collection.
    pub fn gc_stop(&self) {
        self.gc_set_running(false);
    }

    /// Restarts automatic collection.
    pub fn gc_restart(&self) {
        self.gc_set_running(true);
    }

    /// As `collectgarbage("incremental", ...)`, on every version. A parameter that is 0 stays as it is.
    pub fn gc_inc(&self, pause: u32, step_multiplier: u32, step_size: u32) -> GcMode {
        use GcParameter::{Pause, StepMultiplier, StepSize};
        self.gc_enter(
            GcMode::Incremental,
            &[(Pause, pause), (StepMultiplier, step_multiplier), (StepSize, step_size)],
        )
    }

    /// As `collectgarbage("generational", ...)`, on every version. A parameter that is 0 stays as it is.
    pub fn gc_gen(&self, minor_multiplier: u32, major_multiplier: u32) -> GcMode {
        use GcParameter::{MinorMultiplier, MinorToMajor};
        self.gc_enter(
            GcMode::Generational,
            &[(MinorMultiplier, minor_multiplier), (MinorToMajor, major_multiplier)],
        )
    }

    fn gc_enter(&self, mode: GcMode, parameters: &[(GcParameter, u32)]) -> GcMode {
        self.look(|stack| {
            for &(parameter, value) in parameters {
                stack.vm.gc_parameter(parameter, (value != 0).then_some(value.into()));
            }
            stack.vm.gc_set_mode(mode)
        })
    }
}
