//! Async functions, and the calls that drive them.
//!
//! An async function leaves its future with the state and parks the task. The [`AsyncCall`] takes that future,
//! polls it with the executor's own waker, and wakes the task with the outcome.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use vm::{Alarm, Allowance, Resumed};

use crate::callback::error_of_panic;
use crate::limits::Sleepers;
use crate::stack::Stack;
use crate::{Error, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Result, Thread, ThreadStatus};

pub(crate) type Awaited = Pin<Box<dyn Future<Output = Result<MultiValue>>>>;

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
            if stack.vm.take_waking() {
                let outcome = stack.context().outcome.take();
                return stack
                    .guard(|stack| outcome.unwrap_or_else(|| Ok(MultiValue::new()))?.push_all(stack));
            }
            if stack.vm.can_park() {
                stack.guard(|stack| {
                    let (arguments, lua) = (A::read_all(stack, 1)?, stack.lua.clone());
                    let future = stack.lend(|lua| function(lua.clone(), arguments));
                    stack
                        .context()
                        .awaited
                        .set(Some(Box::pin(async move { future.await?.into_lua_multi(&lua) })));
                    Ok(())
                })?;
            }
            Err(stack.vm.park())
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
    next: Step,
    allowance: Option<Allowance>,
    /// These two wake it when it is to be halted.
    alarm: Option<Alarm>,
    sleepers: Arc<Sleepers>,
}

enum Step {
    Resume(MultiValue),
    Await(Awaited),
}

impl<R> AsyncCall<R> {
    pub(crate) fn new(thread: Result<Thread>, arguments: impl IntoLuaMulti, on_yield: OnYield) -> Self {
        let task = thread.and_then(|thread| {
            let lua = Lua::of(thread.0.link());
            let next = Step::Resume(arguments.into_lua_multi(&lua)?);
            let sleepers =
                lua.enter(|stack| Ok(stack.context().sleepers.get_or_init(Arc::default).clone()))?;
            Ok(Task { lua, thread, on_yield, next, allowance: None, alarm: None, sleepers })
        });
        AsyncCall { task: Some(task), results: PhantomData }
    }

    pub(crate) fn of_function(function: Result<Function>, arguments: impl IntoLuaMulti) -> Self {
        let thread = function.and_then(|function| Lua::of(function.0.link()).create_thread(function));
        AsyncCall::new(thread, arguments, OnYield::GoOn)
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
        Poll::Ready(R::from_lua_multi(results?, &task.lua))
    }
}

impl Task {
    /// Goes on as far as it can. The futures are polled within the run too, since they may call Lua.
    fn run(&mut self, stack: &mut Stack, context: &mut Context<'_>) -> Poll<Result<MultiValue>> {
        let is_outermost = stack.vm.continue_run(self.allowance);
        self.sleepers.lock().insert(self.thread.0.address(), context.waker().clone());
        let outcome = catch_unwind(AssertUnwindSafe(|| self.advance(stack, context)));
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
            let arguments = match &mut self.next {
                // One that another call has parked is not this one's to wake.
                Step::Resume(_) if stack.lend(|_| self.thread.status()) == ThreadStatus::Normal => {
                    return Poll::Ready(Err(Error::runtime("cannot resume non-suspended coroutine")));
                }
                Step::Resume(arguments) => std::mem::take(arguments),
                Step::Await(future) => {
                    let outcome = ready!(poll_future(stack, future, context));
                    stack.lend(|_| self.next = Step::Resume(MultiValue::new()));
                    stack.context().outcome.set(Some(outcome));
                    MultiValue::new()
                }
            };
            match self.thread.drive(stack, arguments, Some(self.on_yield))? {
                Resumed::Parked => {
                    let future = stack.context().awaited.take();
                    self.next = Step::Await(future.expect("a function that parks leaves a future"));
                    stack.vm.set_top(base);
                }
                Resumed::Yielded(_) if self.on_yield == OnYield::GoOn => {
                    context.waker().wake_by_ref();
                    return Poll::Pending;
                }
                _ => return Poll::Ready(MultiValue::read_all(stack, base + 2)),
            }
        }
    }
}

fn poll_future(
    stack: &mut Stack,
    future: &mut Awaited,
    context: &mut Context<'_>,
) -> Poll<Result<MultiValue>> {
    if !stack.context().panics_are_errors.get() {
        return stack.lend(|_| future.as_mut().poll(context));
    }
    let polled = stack.lend(|_| catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(context))));
    polled.unwrap_or_else(|panic| Poll::Ready(Err(error_of_panic(&*panic))))
}

impl Drop for Task {
    fn drop(&mut self) {
        let waker = self.sleepers.lock().remove(&self.thread.0.address());
        drop(waker);
    }
}
