//! Coroutines.

use vm::host::Anchor;
use vm::{Resumed, Status};

use crate::stack::{Entrance, Stack};
use crate::task::{Driver, Purpose, Turn};
use crate::{AsyncCall, AsyncThread, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, Result};

/// Where a coroutine stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadStatus {
    /// It has not started, or it has yielded.
    Resumable,
    /// It is the one that is running.
    Running,
    /// It waits for a coroutine that it has resumed, or for a future.
    Normal,
    /// It has returned, or has been closed.
    Finished,
    /// An error has ended it, and it has not been closed since.
    Error,
}

impl ThreadStatus {
    /// Lua's own name for [`Resumable`](ThreadStatus::Resumable).
    #[allow(non_upper_case_globals, reason = "it stands for a variant")]
    pub const Suspended: ThreadStatus = ThreadStatus::Resumable;
}

/// A handle to a coroutine.
///
/// ```
/// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V51);
/// let sums = lua.create_thread(lua.load("function(n) while true do n = n + coroutine.yield(n) end end").eval()?)?;
/// assert_eq!(sums.resume::<i32>(1)?, 1);
/// assert_eq!(sums.resume::<i32>(10)?, 11);
/// # Ok::<(), moonphase::Error>(())
/// ```
#[derive(Clone)]
pub struct Thread(pub(crate) Anchor);

impl Lua {
    /// A coroutine that will run `body`.
    pub fn create_thread(&self, body: Function) -> Result<Thread> {
        self.enter(|stack| {
            stack.push_anchor(&body.0)?;
            stack.allocate(|vm| {
                let vm::Value::Function(body) = vm.peek(0) else { unreachable!("a handle keeps its type") };
                vm.thread(body).map(|thread| vm.push(thread))
            })?;
            Ok(Thread(stack.pop_anchor()))
        })
    }

    /// The coroutine that is running, or the main thread.
    pub fn current_thread(&self) -> Thread {
        self.look(|stack| Thread(Anchor::new(stack.vm, stack.vm.running())))
    }
}

impl Thread {
    pub(crate) fn in_state<'a>(&self, vm: &'a vm::Lua) -> vm::Thread<'a> {
        let Some(vm::Value::Thread(thread)) = self.0.get(vm) else { unreachable!("a handle keeps its type") };
        thread
    }

    /// Runs it until it yields or returns, and gives those values.
    pub fn resume<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.0.enter(|stack| {
            let first = stack.vm.top() + 2;
            self.drive(stack, arguments, None)?;
            R::read_results(stack, first)
        })
    }

    /// As [`resume`](Thread::resume), letting it call [async functions](Lua::create_async_function).
    pub fn resume_async<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::new(self.clone(), arguments, Purpose::Resume)
    }

    /// It as a future of what it returns, or as a stream of all that it yields and returns. It may call
    /// [async functions](Lua::create_async_function).
    pub fn into_async<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> Result<AsyncThread<R>> {
        if self.0.enter(|stack| Ok(self.status_in(stack.vm)))? != ThreadStatus::Resumable {
            return Err(Error::runtime("cannot resume non-suspended coroutine"));
        }
        AsyncThread::new(self, arguments)
    }

    /// Pushes the coroutine, and above it what comes of resuming it. With `task` it may park.
    pub(crate) fn drive(
        &self,
        stack: &mut Stack,
        arguments: impl IntoLuaMulti,
        mut task: Option<(&Driver, Purpose, &mut Turn)>,
    ) -> Result<Resumed> {
        stack.push_anchor(&self.0)?;
        let count = arguments.push_all(stack)?;
        let stands_for_call = matches!(task, Some((_, Purpose::Call, _)));
        stack.pass_on_hook(self.in_state(stack.vm));
        let link = self.0.link();
        stack.within_limits(|stack| {
            let resume = |vm: &mut vm::Lua| {
                let Some((driver, _, turn)) = &mut task else { return Ok(vm.drive(count, false)) };
                turn.exchange(link, vm.extension());
                let resumed = driver.step_to_poll(vm, count);
                turn.exchange(link, vm.extension());
                Ok(resumed)
            };
            let resumed = stack.run(count, resume)?;
            let Resumed::Failed(mut status) = resumed else { return Ok(resumed) };
            let Turn { raised, traceback, .. } =
                task.map(|(.., turn)| std::mem::take(turn)).unwrap_or_default();
            stack.put_back(raised);
            // A halt passes the message handler by, and leaves the frames as they are.
            let traceback = traceback.filter(|_| stack.vm.halted().is_none());
            let traceback = (status != Status::Memory).then(|| {
                traceback.unwrap_or_else(|| stdlib::traceback(stack.vm, self.in_state(stack.vm), None, 0))
            });
            // What stands for a plain call closes its variables as one would.
            if stands_for_call && self.in_state(stack.vm).status(stack.vm) == vm::ThreadStatus::Dead {
                status = self.close_on(stack)?.unwrap_or(status);
            }
            Err(stack.failure(status, traceback))
        })
    }

    /// Leaves on top the error that the coroutine ends with, if it does.
    fn close_on(&self, stack: &mut Stack) -> Result<Option<Status>> {
        stack.push_anchor(&self.0)?;
        let status = stack.run(1, vm::Lua::close_thread)?;
        if status == Status::Ok {
            stack.vm.pop();
        }
        Ok(Some(status).filter(|&status| status != Status::Ok))
    }

    /// Ends a coroutine that is suspended or dead, as `coroutine.close` does. It gives the error of one that failed.
    pub fn close(&self) -> Result<()> {
        self.0.enter(|stack| {
            if self.in_state(stack.vm) == stack.vm.running() {
                return Err(Error::misuse("cannot close a running coroutine"));
            }
            stack.within_limits(|stack| {
                self.close_on(stack)?.map_or(Ok(()), |status| Err(stack.failure(status, None)))
            })
        })
    }

    /// [Closes](Thread::close) it, and then has it start anew with `body`. If closing gives an error, it stays closed.
    pub fn reset(&self, body: Function) -> Result<()> {
        let _locked = self.0.link().lock();
        self.close()?;
        self.0.enter(|stack| {
            let is_restarted = self.in_state(stack.vm).restart(stack.vm, body.in_state(stack)?);
            is_restarted.then_some(()).ok_or_else(|| Error::misuse("the coroutine is in use"))
        })
    }

    pub(crate) fn status_in(&self, vm: &vm::Lua) -> ThreadStatus {
        let thread = self.in_state(vm);
        match thread.status(vm) {
            vm::ThreadStatus::Suspended => ThreadStatus::Resumable,
            vm::ThreadStatus::Running => ThreadStatus::Running,
            vm::ThreadStatus::Normal => ThreadStatus::Normal,
            vm::ThreadStatus::Dead if thread.has_failed() => ThreadStatus::Error,
            vm::ThreadStatus::Dead => ThreadStatus::Finished,
        }
    }

    /// Where it stands.
    #[track_caller]
    pub fn status(&self) -> ThreadStatus {
        self.0.look(|stack| self.status_in(stack.vm))
    }

    /// Whether it is [`ThreadStatus::Resumable`].
    pub fn is_resumable(&self) -> bool {
        self.status() == ThreadStatus::Resumable
    }

    /// Whether it is [`ThreadStatus::Running`].
    pub fn is_running(&self) -> bool {
        self.status() == ThreadStatus::Running
    }

    /// Whether it is [`ThreadStatus::Finished`].
    pub fn is_finished(&self) -> bool {
        self.status() == ThreadStatus::Finished
    }

    /// Whether it is [`ThreadStatus::Error`].
    pub fn is_error(&self) -> bool {
        self.status() == ThreadStatus::Error
    }
}
