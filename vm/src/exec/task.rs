//! Tasks: coroutines that the host drives, and that can wait for it.
//!
//! A native function *parks* its task. Unlike a yield, that crosses `pcall` on every version, and the coroutines
//! between it and the task. Each of those stays as it is, with a native function innermost, and waking the task
//! runs these functions again from the outside in. Those that had resumed a coroutine thereby wake it.
//!
//! Invariant: a task parks only if no thread from the running one out to the task has a call counted in `barriers`. A
//! function that parks leaves its frame fit to be run again from its start.

use super::{Result, Resumed, Start, Unwind, Unwinding};
use crate::heap::Gc;
use crate::object::{Native, Thread};
use crate::state::Vm;

#[derive(Default)]
pub struct Tasks {
    /// The coroutine that the host is driving, if it may park. It is running or waits for one that is, so it lives.
    driven: Option<Gc<Thread>>,
    /// The running native function has parked, and is being run again.
    is_waking: bool,
}

impl Tasks {
    /// Whether the running function is being run again. Only the first call says so.
    pub fn take_waking(&mut self) -> bool {
        std::mem::take(&mut self.is_waking)
    }
}

impl Vm {
    /// Whether all that is between the running function and its task can go on without its Rust frames.
    pub fn can_park(&self) -> bool {
        let threads = std::iter::successors(Some(self.thread), |thread| thread.resumer);
        threads.take_while(|thread| thread.barriers == 0).any(|thread| Some(thread) == self.tasks.driven)
    }

    /// The threads from the running one out to the task, without that.
    pub fn threads_within_task(&self) -> impl Iterator<Item = Gc<Thread>> + use<> {
        let task = self.tasks.driven;
        let threads = std::iter::successors(Some(self.thread), |thread| thread.resumer);
        threads.take_while(move |&thread| Some(thread) != task)
    }

    pub fn park(&mut self) -> Unwind {
        if self.can_park() {
            return self.unwind(Unwinding::Park);
        }
        let reason =
            if self.tasks.driven.is_some() { "across a C-call boundary" } else { "outside an async call" };
        self.error_at_level(1, format!("attempt to await {reason}").as_bytes())
    }

    /// Resumes `thread` for the host. If it is a task, it may park, and is woken if it has.
    pub fn drive(&mut self, thread: Gc<Thread>, args: usize, is_task: bool) -> Resumed {
        let outer = self.tasks.driven;
        if is_task {
            self.tasks = Tasks { driven: Some(thread), is_waking: thread.is_parked() };
        }
        self.thread.barriers += 1;
        let resumed = self.resume(thread, args);
        self.thread.barriers -= 1;
        self.tasks = Tasks { driven: outer, is_waking: false };
        resumed
    }

    /// Goes on with `thread` if it is the one that its resumer had been waiting for.
    pub(super) fn try_wake(&mut self, thread: Gc<Thread>) -> Option<Resumed> {
        let is_awaited = self.tasks.take_waking() && thread.is_parked();
        is_awaited.then(|| self.switch_and_run(thread, Start::Wake))
    }

    /// Runs the innermost function of the running thread again, until its frame is finished.
    #[cold]
    pub(super) fn run_parked_function(&mut self) -> Result<()> {
        self.thread.set_parked(false);
        let native = (self.base - 1).to::<Native>().expect("only a native function parks");
        self.tasks.is_waking = true;
        let count = self.call_out(native.body);
        self.tasks.is_waking = false;
        self.finish_native(count?)
    }
}
