//! What a host does with coroutines beyond resuming them: yielding from its own code, giving one up, and using one again.
//!
//! Invariant: a thread stops being parked only to be woken or closed, so no resume finishes a function that waits.

use crate::exec::Status;
use crate::foreign::ForeignContinuation;
use crate::{Function, Lua, Result, Thread, ThreadStatus, Unwind};

impl Lua {
    /// As `yield_values`. At the next resume `then` runs in the function's place, and is told how many values on top
    /// are from that. This works on every version.
    pub fn yield_then(&self, count: usize, then: fn(&mut Lua, usize) -> Result<usize>) -> Unwind {
        self.suspend(|vm| {
            let unwind =
                vm.yield_foreign(count, ForeignContinuation { function: 0, context: 0, height: 0 }, then);
            vm.take_continuation();
            unwind
        })
    }

    /// Has the thread yield once the running hook for a line or a count has returned, if it can yield there.
    pub fn yield_after_hook(&self) {
        self.vm().pause_after_hook();
    }

    /// The coroutines that `park` would stop, from the running one outwards, without the task's own.
    pub fn threads_within_task(&self) -> impl Iterator<Item = Thread<'_>> {
        self.vm().threads_within_task().map(Thread::new)
    }

    /// As `close_thread`, also for one that has parked and is never to be woken.
    pub fn close_abandoned_thread(&mut self) -> Result<Status> {
        let mut thread = self.thread_below(0);
        self.operate(0, |vm| {
            if thread.is_parked() {
                thread.set_parked(false);
                thread.status = ThreadStatus::Suspended;
            }
            vm.close_thread(thread)
        })
    }
}

impl<'a> Thread<'a> {
    /// Whether an error has ended it, and it has not been closed since.
    pub fn has_failed(self) -> bool {
        self.0.failure != Status::Ok
    }

    /// Has it start anew with `body`. False unless it is dead and has nothing left on its stack, as after closing.
    #[must_use]
    pub fn restart(self, lua: &'a Lua, body: Function<'a>) -> bool {
        let body = lua.accept(body);
        lua.accept(self);
        let mut thread = self.0;
        let is_empty = thread.top == thread.stack + 1 && thread.base == thread.top;
        if thread.status != ThreadStatus::Dead || self.has_failed() || !is_empty {
            return false;
        }
        thread.top.set(body);
        thread.top = thread.top + 1;
        thread.status = ThreadStatus::Suspended;
        lua.vm().touch(thread);
        true
    }
}
