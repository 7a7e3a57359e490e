//! Coroutines.

use vm::host::Anchor;
use vm::{Resumed, Status};

use crate::stack::Stack;
use crate::task::{Driver, Failing, OnYield};
use crate::{AsyncCall, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, ThreadStatus};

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
    fn in_state<'a>(&self, vm: &'a vm::Lua) -> vm::Thread<'a> {
        let Some(vm::Value::Thread(thread)) = self.0.get(vm) else { unreachable!("a handle keeps its type") };
        thread
    }

    /// Runs it until it yields or returns, and gives those values.
    pub fn resume<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        Lua::of(self.0.link()).enter(|stack| {
            let first = stack.vm.top() + 2;
            self.drive(stack, arguments, None)?;
            R::read_results(stack, first)
        })
    }

    /// As [`resume`](Thread::resume), letting it call [async functions](Lua::create_async_function).
    pub fn resume_async<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::new(Ok(self.clone()), arguments, OnYield::Finish)
    }

    /// Pushes the coroutine, and above it what comes of resuming it. With `task` it may park.
    pub(crate) fn drive(
        &self,
        stack: &mut Stack,
        arguments: impl IntoLuaMulti,
        mut task: Option<(&Driver, OnYield, &mut Failing)>,
    ) -> Result<Resumed> {
        stack.push_anchor(&self.0)?;
        let count = arguments.push_all(stack)?;
        let stands_for_call = matches!(task, Some((_, OnYield::GoOn, _)));
        let link = self.0.link();
        stack.within_limits(|stack| {
            let resume = |vm: &mut vm::Lua| {
                let Some((driver, _, failing)) = &mut task else { return Ok(vm.drive(count, false)) };
                failing.exchange(link, vm.extension());
                let resumed = driver.step(vm, count);
                failing.exchange(link, vm.extension());
                Ok(resumed)
            };
            let resumed = stack.run(count, resume)?;
            let Resumed::Failed(mut status) = resumed else { return Ok(resumed) };
            let Failing { raised, traceback } =
                task.map(|(.., failing)| std::mem::take(failing)).unwrap_or_default();
            stack.put_back(raised);
            // A halt passes the message handler by, and leaves the frames as they are.
            let traceback = traceback.filter(|_| stack.vm.halted().is_none());
            let traceback = (status != Status::Memory).then(|| {
                traceback.unwrap_or_else(|| stdlib::traceback(stack.vm, self.in_state(stack.vm), None, 0))
            });
            // What stands for a plain call closes its variables as one would.
            if stands_for_call && self.in_state(stack.vm).status(stack.vm) == ThreadStatus::Dead {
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
        Lua::of(self.0.link()).enter(|stack| {
            if self.in_state(stack.vm) == stack.vm.running() {
                return Err(crate::Error::misuse("cannot close a running coroutine"));
            }
            stack.within_limits(|stack| {
                self.close_on(stack)?.map_or(Ok(()), |status| Err(stack.failure(status, None)))
            })
        })
    }

    /// As `coroutine.status` tells it. One that waits for a future is `Normal`.
    #[track_caller]
    pub fn status(&self) -> ThreadStatus {
        Lua::of(self.0.link()).look(|stack| self.in_state(stack.vm).status(stack.vm))
    }
}
