//! Running code in a state that has been entered, within its limits, and catching its errors.

use std::panic::resume_unwind;

use vm::{Event, Halt, Results, Status, native_stack};

use crate::error::{Origin, Raised};
use crate::stack::Stack;
use crate::{Error, ErrorKind, Result, Value};

impl Stack<'_> {
    /// Does `work`, which allocates but runs no Lua code, and which may be done twice if it fails.
    #[inline]
    pub(crate) fn allocate<T>(&mut self, mut work: impl FnMut(&vm::Lua) -> vm::Result<T>) -> Result<T> {
        if self.vm.wants_poll() {
            self.run(0, vm::Lua::poll)?;
        }
        // Values that errors keep count as chores.
        if !self.link.is_ready() {
            self.context().release_values();
        }
        let outcome = self.vm.attempt(0, |vm| vm.retrying(|vm| work(vm)), |_| ());
        outcome.map_err(|(status, _)| self.failure(status, None))
    }

    /// As `allocate`, for work that changes nothing when it fails, and that fails again unless memory was short. So a
    /// first try needs nothing set up to catch an error.
    #[inline(always)]
    pub(crate) fn allocate_quickly(&mut self, work: impl Fn(&vm::Lua) -> vm::Result<()>) -> Result<()> {
        #[cold]
        #[inline(never)]
        fn with_care(stack: &mut Stack, work: impl Fn(&vm::Lua) -> vm::Result<()>) -> Result<()> {
            stack.allocate(work)
        }
        let is_done = !self.vm.wants_poll() && self.link.is_ready() && work(self.vm).is_ok();
        if is_done { Ok(()) } else { with_care(self, work) }
    }

    /// Does `work`, which takes the `used` values on top and may run Lua code, within the limits.
    #[inline(always)]
    pub(crate) fn run<T>(
        &mut self,
        used: usize,
        work: impl FnOnce(&mut vm::Lua) -> vm::Result<T>,
    ) -> Result<T> {
        self.within_limits(
            #[inline(always)]
            |stack| {
                let outcome = stack.vm.attempt(
                    used,
                    #[inline(always)]
                    |vm| {
                        vm.check_halt()?;
                        work(vm)
                    },
                    traceback,
                );
                outcome.map_err(|(status, traceback)| stack.failure(status, traceback))
            },
        )
    }

    /// Has `work` be a run, or part of the one under way.
    #[inline(always)]
    pub(crate) fn within_limits<T>(&mut self, work: impl FnOnce(&mut Stack) -> Result<T>) -> Result<T> {
        struct Run<'a>(Stack<'a>, bool);
        impl Drop for Run<'_> {
            #[inline(always)]
            fn drop(&mut self) {
                if self.1 {
                    self.0.vm.end_run();
                }
            }
        }
        let is_outermost = self.vm.begin_run();
        let mut run = Run(Stack { vm: self.vm, link: self.link, lua: self.lua }, is_outermost);
        if run.0.link.is_ready() { work(&mut run.0) } else { run.0.after_preparing(is_outermost, work) }
    }

    /// Finds room on the native stack for `work`, and first does what earlier errors have left to be done.
    #[cold]
    #[inline(never)]
    fn after_preparing<T>(
        &mut self,
        is_outermost: bool,
        work: impl FnOnce(&mut Stack) -> Result<T>,
    ) -> Result<T> {
        native_stack::with_room(|| {
            self.check_native_stack()?;
            let earlier = self.do_chores(is_outermost);
            let outcome = work(self);
            self.put_back(earlier);
            outcome
        })
    }

    /// The errors that callbacks have raised so far are not those of the new run. It sets aside those that the run
    /// around it may yet fail with.
    fn do_chores(&mut self, is_outermost: bool) -> Raised {
        self.context().release_values();
        if is_outermost && self.context().is_crowded.get() {
            self.clear_up();
        }
        let earlier = self.context().raised.take();
        self.link.set_has_chores(self.context().has_chores());
        if is_outermost { Raised::default() } else { earlier }
    }

    /// Puts `earlier` before the errors that have been raised since.
    pub(crate) fn put_back(&self, mut earlier: Raised) {
        if !earlier.is_empty() {
            earlier.append(self.context().raised.take());
            self.context().raised.replace(earlier);
            self.link.set_has_chores(true);
        }
    }

    /// A script's data can make the host recurse, as a table that contains itself does.
    #[inline(always)]
    pub(crate) fn check_native_stack(&self) -> Result<()> {
        if !self.link.is_ready() && native_stack::is_exhausted() { Err(too_deep()) } else { Ok(()) }
    }

    /// Frees what a failed run has left. A collection for lack of memory cannot free what has a finalizer.
    fn clear_up(&mut self) {
        self.context().is_crowded.set(false);
        // A finalizer needs some room to start, above all one that has never run.
        let limits = *self.vm.limits();
        let memory = limits.memory.map(|limit| limit.saturating_add(limit / 8));
        _ = self.vm.set_limits(vm::Limits { memory, ..limits });
        if self.vm.attempt(0, |vm| vm.gc_collect().and_then(|()| vm.gc_collect()), |_| ()).is_err() {
            // The error of a finalizer is not this run's. A halt stays in force.
            self.vm.pop();
        }
        _ = self.vm.set_limits(limits);
    }

    /// Pops what has been caught. A panic goes on from here.
    #[cold]
    #[inline(never)]
    pub(crate) fn failure(&mut self, status: Status, traceback: Option<Vec<u8>>) -> Error {
        let record = self.take_record();
        let halt = self.vm.halted();
        if status == Status::Memory || halt.is_some() {
            let is_crowded =
                self.vm.limits().memory.is_some_and(|limit| self.vm.total_memory() > limit / 4 * 3);
            self.context().is_crowded.set(is_crowded);
        }
        let mut error = self.pop_error(match status {
            Status::Syntax => ErrorKind::Syntax,
            Status::Memory => ErrorKind::Memory,
            _ => ErrorKind::Runtime,
        });
        // The `__tostring` of the value may have been halted too.
        match halt.or(self.vm.halted()) {
            Some(Halt::Panic) => {
                self.vm.lift_halt();
                resume_unwind(self.context().panic.take().unwrap_or_else(|| Box::new("a callback panicked")))
            }
            Some(halt) => error = halted(halt),
            None => record.into_iter().for_each(|record| record.restore(&mut error)),
        }
        let traceback = traceback.map(|text| String::from_utf8_lossy(&text).into_owned());
        error.0.traceback = error.0.traceback.take().or(traceback);
        error
    }

    /// Pops any value as an error.
    pub(crate) fn pop_error(&mut self, kind: ErrorKind) -> Error {
        let slot = self.vm.top();
        let origin = match self.vm.get(slot) {
            vm::Value::Str(text) if str::from_utf8(text.as_bytes()).is_ok() => Origin::Message,
            other => match self.hold(other) {
                Value::Error(error) => {
                    self.vm.pop();
                    return *error;
                }
                value => Origin::Value(self.context().keep(value)),
            },
        };
        let mut error = Error::new(kind, self.describe(slot));
        error.0.origin = origin;
        self.vm.set_top(slot - 1);
        self.link.set_has_chores(self.context().has_chores());
        error
    }

    fn describe(&mut self, slot: usize) -> String {
        let (value, type_name) = (self.vm.get(slot), self.vm.get(slot).type_name());
        let method = self.vm.metamethod(value, Event::ToString);
        let has_method = !method.is_nil() && !matches!(value, vm::Value::Str(_));
        if has_method && self.vm.halted().is_none() {
            self.vm.push(method);
            self.vm.push(value);
            let status = self.within_limits(|stack| Ok(stack.vm.pcall(1, Results::Exactly(1), None)));
            if !matches!(status, Ok(Status::Ok)) {
                self.vm.set_top(slot);
            }
        }
        match self.vm.to_str(self.vm.peek(0)) {
            Ok(Some(text)) => String::from_utf8_lossy(text.as_bytes()).into_owned(),
            _ => format!("(error object is a {type_name} value)"),
        }
    }
}

#[cold]
fn traceback(vm: &vm::Lua) -> Vec<u8> {
    stdlib::traceback(vm, vm.running(), None, 0)
}

#[cold]
fn too_deep() -> Error {
    Error::runtime("C stack overflow")
}

#[cold]
fn halted(reason: Halt) -> Error {
    let kind = match reason {
        Halt::Instructions => ErrorKind::InstructionLimit,
        Halt::Timeout => ErrorKind::Timeout,
        Halt::Cancelled => ErrorKind::Cancelled,
        Halt::Panic => ErrorKind::Panic,
    };
    Error::new(kind, <&str>::from(reason))
}
