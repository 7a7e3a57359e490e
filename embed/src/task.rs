//! Async functions, and the calls that drive them.
//!
//! An [`AsyncCall`] steps the VM's driver with the executor's own waker. It adds what a call from the host needs:
//! one allowance of instructions and time, and Rust errors and panics that pass through Lua code.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use vm::host::Link;
use vm::{Alarm, Allowance, Resumed, native_stack};

use crate::callback::error_of_panic;
use crate::convert::Account;
use crate::limits::Sleepers;
use crate::raised::Raised;
use crate::stack::{Stack, too_deep};
use crate::{
    Error, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Result, Thread, ThreadStatus, closing,
};

/// The future of an async function.
pub(crate) struct Awaited {
    future: Pin<Box<dyn Future<Output = Result<MultiValue>>>>,
    /// The bytes that were copied for its arguments.
    copied: usize,
    panics_are_errors: bool,
}

pub(crate) type Driver = vm::host::Driver<Awaited>;

impl Future for Awaited {
    type Output = Result<MultiValue>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if !self.panics_are_errors {
            return self.future.as_mut().poll(context);
        }
        catch_unwind(AssertUnwindSafe(|| self.future.as_mut().poll(context)))
            .unwrap_or_else(|panic| Poll::Ready(Err(error_of_panic(panic))))
    }
}

impl Lua {
    /// A Lua function of an async closure. To a script it is a plain call, also within `pcall` and coroutines.
    ///
    /// It can be called only under [`Function::call_async`] and its kin, and not from a callback of a library
    /// function such as `table.sort`.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> moonphase::Result<()> {
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V51);
    /// let nap = lua.create_async_function(|_, millis: u64| async move {
    ///     tokio::time::sleep(Duration::from_millis(millis)).await;
    ///     Ok("rested")
    /// })?;
    /// lua.globals().set("nap", nap)?;
    /// assert_eq!(lua.load("select(2, pcall(nap, 5))").eval_async::<String>().await?, "rested");
    /// # Ok(()) }
    /// ```
    pub fn create_async_function<A, R, F>(&self, function: impl Fn(Lua, A) -> F + 'static) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + 'static,
    {
        self.create_native(move |stack| {
            if let Some(outcome) = Driver::take_reply(stack.vm) {
                return stack.guard(|stack| outcome?.push_all(stack));
            }
            // It fails, and the closure is not to be called in vain.
            if !stack.vm.can_park() {
                return Err(stack.vm.park());
            }
            let awaited = stack.guard(|stack| {
                let account = stack.open_account(0);
                let arguments = A::read_all(stack, 1)?;
                account.iter().for_each(Account::stop_counting);
                let lua = stack.lua.clone();
                let future = stack.lend(|lua| function(lua.clone(), arguments));
                Ok(Awaited {
                    future: Box::pin(async move { future.await?.into_lua_multi(&lua) }),
                    copied: account.map_or(0, |account| account.bytes()),
                    panics_are_errors: stack.context().panics_are_errors.get(),
                })
            })?;
            Err(Driver::wait_for(stack.vm, awaited))
        })
    }
}

/// What a yield of the task's own coroutine means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnYield {
    GoOn,
    Finish,
}

/// A call of Lua code that may wait for async functions. It works on any executor, and is not `Send`.
///
/// It has one allowance of instructions and of time from its first poll to its end, and the time includes waiting.
/// Dropping it abandons the script where it waits, without closing its to-be-closed variables.
#[must_use = "a future does nothing unless it is awaited"]
pub struct AsyncCall<R> {
    task: Option<Result<Task>>,
    results: PhantomData<fn() -> R>,
}

struct Task {
    lua: Lua,
    thread: Thread,
    on_yield: OnYield,
    /// Those of its first step.
    arguments: MultiValue,
    driver: Driver,
    allowance: Option<Allowance>,
    failing: Failing,
    /// These two wake it when it is to be halted.
    alarm: Option<Alarm>,
    sleepers: Arc<Sleepers>,
}

/// What a task keeps of errors while it waits, since one of them may be on its way out.
#[derive(Default)]
pub(crate) struct Failing {
    pub raised: Raised,
    pub traceback: Option<Vec<u8>>,
}

impl Failing {
    /// Changes places with what the state has, before and after each of the task's turns.
    pub fn exchange(&mut self, link: &Link, context: &crate::context::Context) {
        std::mem::swap(&mut self.raised, &mut context.raised.borrow_mut());
        self.traceback = context.task_traceback.replace(self.traceback.take());
        link.set_has_chores(context.has_chores());
    }
}

impl<R> AsyncCall<R> {
    pub(crate) fn new(thread: Result<Thread>, arguments: impl IntoLuaMulti, on_yield: OnYield) -> Self {
        let task = thread.and_then(|thread| {
            let lua = Lua::of(thread.0.link());
            let arguments = arguments.into_lua_multi(&lua)?;
            let sleepers =
                lua.enter(|stack| Ok(stack.context().sleepers.get_or_init(Arc::default).clone()))?;
            Ok(Task {
                lua,
                thread,
                on_yield,
                arguments,
                driver: Driver::default(),
                allowance: None,
                failing: Failing::default(),
                alarm: None,
                sleepers,
            })
        });
        AsyncCall { task: Some(task), results: PhantomData }
    }

    pub(crate) fn of_function(function: Result<Function>, arguments: impl IntoLuaMulti) -> Self {
        let start = function.and_then(|function| {
            let lua = Lua::of(function.0.link());
            let (body, arguments) = closing::call_of(&lua, function, arguments.into_lua_multi(&lua)?)?;
            Ok((lua.create_thread(body)?, arguments))
        });
        match start {
            Ok((thread, arguments)) => AsyncCall::new(Ok(thread), arguments, OnYield::GoOn),
            Err(error) => AsyncCall { task: Some(Err(error)), results: PhantomData },
        }
    }
}

impl<R: FromLuaMulti> Future for AsyncCall<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        let mut task = self.task.take().expect("the call has not ended")?;
        let Poll::Ready(results) = task.lua.clone().enter(|stack| Ok(task.run(stack, context)))? else {
            self.task = Some(Ok(task));
            return Poll::Pending;
        };
        Poll::Ready(task.lua.as_one_conversion(|| R::from_lua_multi(results?, &task.lua)))
    }
}

impl Task {
    /// Goes on as far as it can. The futures are polled within the run too, since they may call Lua.
    fn run(&mut self, stack: &mut Stack, context: &mut Context<'_>) -> Poll<Result<MultiValue>> {
        let is_outermost = stack.vm.continue_run(self.allowance);
        self.sleepers.lock().insert(self.thread.0.address(), context.waker().clone());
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
        loop {
            stack.run(0, |_| Ok(()))?;
            let copied = self.driver.wait().map(|awaited| awaited.copied);
            match copied {
                Some(copied) => ready!(self.poll_awaited(stack, copied, context)),
                // One that another call has parked is not this one's to wake.
                None if stack.lend(|_| self.thread.status()) == ThreadStatus::Normal => {
                    return Poll::Ready(Err(Error::runtime("cannot resume non-suspended coroutine")));
                }
                None => {}
            }
            let arguments = std::mem::take(&mut self.arguments);
            match self.thread.drive(
                stack,
                arguments,
                Some((&self.driver, self.on_yield, &mut self.failing)),
            )? {
                Resumed::Parked => stack.vm.set_top(base),
                Resumed::Yielded(_) if self.on_yield == OnYield::GoOn => {
                    context.waker().wake_by_ref();
                    return Poll::Pending;
                }
                _ => return Poll::Ready(MultiValue::read_all(stack, base + 2)),
            }
        }
    }

    /// A future may wait for another call of Lua code, so polls nest on the native stack as calls do.
    fn poll_awaited(&self, stack: &mut Stack, copied: usize, context: &mut Context<'_>) -> Poll<()> {
        let account = stack.open_account(copied);
        account.iter().for_each(Account::stop_counting);
        let polled = stack.vm.nest(|vm| self.lua.link.lend(vm, || self.driver.poll(context)));
        polled.unwrap_or_else(|| {
            stack.lend(|_| self.driver.reply(Err(too_deep())));
            Poll::Ready(())
        })
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        let waker = self.sleepers.lock().remove(&self.thread.0.address());
        drop(waker);
    }
}
