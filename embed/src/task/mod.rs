//! Async calls: coroutines whose functions may wait for futures.
//!
//! A [`Task`] steps the VM's driver with the executor's own waker. It adds what a call from the host needs: one
//! allowance of instructions and time, Rust errors and panics that pass through Lua code, and an orderly end.

mod call;
mod closing;
mod function;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};

pub use call::{AsyncCall, AsyncThread};
use function::Awaited;
pub(crate) use function::Exchange;
use vm::host::Link;
use vm::{Alarm, Allowance, Resumed, native_stack};

use crate::callback::release;
use crate::error::Raised;
use crate::limits::Sleepers;
use crate::stack::{Entrance, Stack};
use crate::{Error, FromLuaMulti, IntoLuaMulti, MultiValue, Result, Thread, ThreadStatus};

pub(crate) type Driver = vm::host::Driver<Awaited>;

/// What a task's coroutine is run for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It stands for a plain call, and is the task's own. A yield gives other tasks a turn.
    Call,
    /// It is the user's, and runs until it returns. A yield gives other tasks a turn.
    Finish,
    /// It is the user's, and runs until it yields.
    Resume,
}

struct Task {
    thread: Thread,
    purpose: Purpose,
    /// Those of its first step.
    arguments: MultiValue,
    driver: Driver,
    allowance: Option<Allowance>,
    turn: Turn,
    /// These two wake it when it is to be halted.
    alarm: Option<Alarm>,
    sleepers: Arc<Sleepers>,
    /// Its key among the sleepers. Several tasks may be for one thread.
    number: usize,
}

/// What the state has of a task during its turns. It keeps errors while it waits, since one may be on its way out.
#[derive(Default)]
pub(crate) struct Turn {
    pub raised: Raised,
    pub traceback: Option<Vec<u8>>,
    pub waker: Option<Waker>,
}

impl Turn {
    /// Changes places with what the state has, before and after each of the task's turns.
    pub fn exchange(&mut self, link: &Link, context: &crate::context::Context) {
        std::mem::swap(&mut self.raised, &mut context.raised.borrow_mut());
        self.traceback = context.task_traceback.replace(self.traceback.take());
        self.waker = context.waker.replace(self.waker.take());
        link.set_has_chores(context.has_chores());
    }
}

impl Task {
    fn new(thread: Thread, arguments: impl IntoLuaMulti, purpose: Purpose) -> Result<Task> {
        static TASKS: AtomicUsize = AtomicUsize::new(0);
        let arguments = arguments.into_lua_multi(&thread.0.lua())?;
        let sleepers =
            thread.0.enter(|stack| Ok(stack.context().sleepers.get_or_init(Arc::default).clone()))?;
        Ok(Task {
            thread,
            purpose,
            arguments,
            driver: Driver::default(),
            allowance: None,
            turn: Turn::default(),
            alarm: None,
            sleepers,
            number: TASKS.fetch_add(1, Ordering::Relaxed),
        })
    }

    /// Goes on as far as it can, and converts what the coroutine has then yielded or returned.
    fn poll<R: FromLuaMulti>(&mut self, context: &mut Context<'_>) -> Poll<Result<R>> {
        let lua = self.thread.0.lua();
        lua.enter(|stack| Ok(self.run(stack, context)))?.map(|values| lua.unpack_multi(values?))
    }

    fn run(&mut self, stack: &mut Stack, context: &mut Context<'_>) -> Poll<Result<MultiValue>> {
        let is_outermost = stack.vm.continue_run(self.allowance);
        self.sleepers.lock().insert(self.number, context.waker().clone());
        let outcome =
            catch_unwind(AssertUnwindSafe(|| native_stack::with_room(|| self.advance(stack, context))));
        if is_outermost {
            self.allowance = Some(stack.vm.allowance_left());
            stack.vm.end_run();
        }
        let outcome = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if outcome.is_pending()
            && let Some(deadline) = self.allowance.and_then(|allowance| allowance.deadline())
        {
            let waker = context.waker().clone();
            self.alarm = Some(Alarm::set(deadline, || waker.wake())?);
        }
        outcome
    }

    fn advance(&mut self, stack: &mut Stack, context: &mut Context<'_>) -> Poll<Result<MultiValue>> {
        let base = stack.vm.top();
        stack.run(0, |_| Ok(()))?;
        // One that another call has parked is not this one's to wake.
        if self.driver.wait().is_none() && self.thread.status_in(stack.vm) == ThreadStatus::Normal {
            return Poll::Ready(Err(Error::runtime("cannot resume non-suspended coroutine")));
        }
        self.turn.waker = Some(context.waker().clone());
        let arguments = std::mem::take(&mut self.arguments);
        match self.thread.drive(stack, arguments, Some((&self.driver, self.purpose, &mut self.turn)))? {
            Resumed::Parked => Poll::Pending,
            Resumed::Yielded(_) if self.purpose != Purpose::Resume => {
                context.waker().wake_by_ref();
                Poll::Pending
            }
            _ => Poll::Ready(MultiValue::read_all(stack, base + 2)),
        }
    }

    /// Ends a task that nobody waits for any more: drops its future, and closes the coroutines that cannot go on.
    /// There is nobody to tell of an error or a panic in that.
    fn abandon(self) {
        let _locked = self.thread.0.link().lock();
        let waiters = self.driver.wait().map(|awaited| awaited.waiters.clone());
        self.driver.cancel();
        if waiters.is_none() && self.purpose != Purpose::Call {
            return;
        }
        let close = |stack: &mut Stack| {
            for thread in waiters.iter().flatten().chain([&self.thread]) {
                stack.push_anchor(&thread.0)?;
                stack.run(1, vm::Lua::close_abandoned_thread)?;
            }
            Ok(())
        };
        release(catch_unwind(AssertUnwindSafe(|| self.thread.0.enter(|stack| stack.within_limits(close)))));
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        let waker = self.sleepers.lock().remove(&self.number);
        drop(waker);
    }
}
