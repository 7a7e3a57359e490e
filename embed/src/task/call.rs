//! The futures and the stream that a host awaits.

use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_core::Stream;

use super::{Purpose, Task, closing};
use crate::stack::Entrance;
use crate::{FromLuaMulti, Function, IntoLuaMulti, Result, Thread, ThreadStatus};

/// A call of Lua code that may wait for async functions. It works on any executor, and is `Send` with the feature `send`.
///
/// It has one allowance of instructions and of time from its first poll to its end, and the time includes waiting.
/// Dropping it ends the script where it waits, and closes its to-be-closed variables, which cannot wait in turn.
#[must_use = "a future does nothing unless it is awaited"]
pub struct AsyncCall<R> {
    /// None once it has ended.
    task: Option<Result<Task>>,
    results: PhantomData<fn() -> R>,
}

/// A coroutine as a future of what it returns, or as a stream of all that it yields and returns.
///
/// As a future it has one allowance of instructions and of time, and as a stream one for each item. If it is dropped
/// while it waits for an async function, the coroutine is closed.
#[must_use = "a future does nothing unless it is awaited"]
pub struct AsyncThread<R>(AsyncCall<R>);

impl<R> AsyncCall<R> {
    fn of_task(task: Result<Task>) -> Self {
        AsyncCall { task: Some(task), results: PhantomData }
    }

    pub(crate) fn new(thread: Thread, arguments: impl IntoLuaMulti, purpose: Purpose) -> Self {
        AsyncCall::of_task(Task::new(thread, arguments, purpose))
    }

    pub(crate) fn of_function(function: Result<Function>, arguments: impl IntoLuaMulti) -> Self {
        AsyncCall::of_task(function.and_then(|function| {
            let lua = function.0.lua();
            let (body, arguments) = closing::call_of(&lua, function, arguments.into_lua_multi(&lua)?)?;
            Task::new(lua.create_thread(body)?, arguments, Purpose::Call)
        }))
    }
}

impl<R: FromLuaMulti> Future for AsyncCall<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        let mut task = self.task.take().expect("the call has not ended")?;
        let outcome = task.poll(context);
        if outcome.is_pending() {
            self.task = Some(Ok(task));
        }
        outcome
    }
}

impl<R> Drop for AsyncCall<R> {
    fn drop(&mut self) {
        if let Some(Ok(task)) = self.task.take() {
            task.abandon();
        }
    }
}

impl<R> AsyncThread<R> {
    pub(crate) fn new(thread: Thread, arguments: impl IntoLuaMulti) -> Result<Self> {
        Task::new(thread, arguments, Purpose::Finish).map(|task| AsyncThread(AsyncCall::of_task(Ok(task))))
    }

    /// Its task, which is to be run for `purpose` from now on.
    fn task(&mut self, purpose: Purpose) -> Option<&mut Task> {
        let task = self.0.task.as_mut()?.as_mut().ok()?;
        task.purpose = purpose;
        Some(task)
    }
}

impl<R: FromLuaMulti> Future for AsyncThread<R> {
    type Output = Result<R>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<R>> {
        self.task(Purpose::Finish);
        Pin::new(&mut self.0).poll(context)
    }
}

impl<R: FromLuaMulti> Stream for AsyncThread<R> {
    type Item = Result<R>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<R>>> {
        let Some(task) = self.task(Purpose::Resume) else { return Poll::Ready(None) };
        let item = std::task::ready!(task.poll(context));
        task.allowance = None;
        task.alarm = None;
        let status = task.thread.0.enter(|stack| Ok(task.thread.status_in(stack.vm)));
        if !matches!(status, Ok(ThreadStatus::Resumable)) {
            self.0.task = None;
        }
        Poll::Ready(Some(item))
    }
}
