//! Async functions.
//!
//! The future is polled within the function's own frame, so it sees its caller and its coroutine. When it is not ready,
//! the function leaves it with the task's driver and parks, or keeps it on the stack and yields.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use vm::host::{Anchor, Link};

use super::Driver;
use crate::callback::{release, tampered};
use crate::convert::Account;
use crate::stack::{Entrance, Stack};
use crate::{Error, FromLuaMulti, Function, IntoLuaMulti, Lua, MaybeSend, MultiValue, Result, Thread};

#[cfg(feature = "send")]
type Boxed = Pin<Box<dyn Future<Output = Result<MultiValue>> + Send>>;
#[cfg(not(feature = "send"))]
type Boxed = Pin<Box<dyn Future<Output = Result<MultiValue>>>>;

/// The future of an async function.
pub(crate) struct Awaited {
    future: Boxed,
    /// The bytes that were copied for its arguments.
    copied: usize,
    /// The coroutines that wait for it within its task, innermost first.
    pub(super) waiters: Vec<Thread>,
}

impl Future for Awaited {
    type Output = Result<MultiValue>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.future.as_mut().poll(context)
    }
}

/// What passes between an async function and [`Lua::yield_with`] in its future.
#[derive(Default)]
pub(crate) enum Exchange {
    /// No such future is being polled.
    #[default]
    Closed,
    Open,
    Yielding(MultiValue),
    Resumed(MultiValue),
}

/// What the function does after a poll.
enum Next {
    Return(usize),
    Park(Awaited),
    Yield(usize),
}

/// What a function that has yielded has in its first slot.
type Suspended = Rc<Cell<Option<Awaited>>>;

impl Lua {
    /// A Lua function of an async closure. To a script it is a plain call, also within `pcall` and coroutines.
    ///
    /// It can wait only under [`Function::call_async`] and its kin, and not in a callback of a library function such as
    /// `table.sort`. A future that is ready at once works anywhere.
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
    pub fn create_async_function<A, R, F>(
        &self,
        function: impl Fn(Lua, A) -> F + MaybeSend + 'static,
    ) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.create_native(move |stack| {
            let start = |stack: &mut Stack| {
                let account = stack.open_account(0);
                let arguments = A::read_all(stack, 1)?;
                account.iter().for_each(Account::stop_counting);
                let lua = Lua::of(stack.link);
                let future = stack.lend(|lua| function(lua.clone(), arguments));
                Ok(Awaited {
                    future: Box::pin(async move { future.await?.into_lua_multi(&lua) }),
                    copied: account.map_or(0, |account| account.bytes()),
                    waiters: Vec::new(),
                })
            };
            let awaited = Driver::take_wait(stack.vm).map_or_else(|| stack.guard(start), Ok)?;
            awaited.go_on(stack, Exchange::Open)
        })
    }

    /// Within an [async function](Lua::create_async_function), does what `coroutine.yield` would. This needs no
    /// executor: a plain resume will do.
    ///
    /// ```
    /// # let lua = moonphase::Lua::new(moonphase::LuaVersion::V51);
    /// let ask = lua.create_async_function(|lua, question: String| async move {
    ///     lua.yield_with::<i32>(question).await.map(|answer| 2 * answer)
    /// })?;
    /// let thread = lua.create_thread(ask)?;
    /// assert_eq!(thread.resume::<String>("how many?")?, "how many?");
    /// assert_eq!(thread.resume::<i32>(21)?, 42);
    /// # Ok::<(), moonphase::Error>(())
    /// ```
    pub async fn yield_with<R: FromLuaMulti>(&self, values: impl IntoLuaMulti) -> Result<R> {
        let mut values = Some(values.into_lua_multi(self)?);
        let mut step = |stack: &mut Stack| {
            let exchange = &stack.context().exchange;
            let (next, outcome) = match exchange.take() {
                Exchange::Closed => return Err(Error::misuse("only an async function can yield")),
                Exchange::Open if let Some(values) = values.take() => {
                    (Exchange::Yielding(values), Poll::Pending)
                }
                Exchange::Resumed(given) if values.is_none() => (Exchange::Open, Poll::Ready(given)),
                // It is the turn of another part of the same future.
                other => (other, Poll::Pending),
            };
            exchange.set(next);
            Ok(outcome)
        };
        let given = poll_fn(|_| self.enter(&mut step)?.map(Ok::<_, Error>)).await?;
        self.unpack_multi(given)
    }
}

impl Awaited {
    /// Polls it, and ends the running function's turn.
    fn go_on(self, stack: &mut Stack, exchange: Exchange) -> vm::Result<usize> {
        let outer = stack.context().exchange.replace(exchange);
        let next = stack.guard(|stack| self.poll_in(stack));
        stack.context().exchange.set(outer);
        match next? {
            Next::Return(count) => Ok(count),
            Next::Yield(count) => Err(stack.vm.yield_then(count, resume)),
            Next::Park(awaited) if stack.vm.can_park() => Err(Driver::wait_for(stack.vm, awaited)),
            Next::Park(awaited) => {
                stack.lend(|_| release(awaited));
                Err(stack.vm.park())
            }
        }
    }

    fn poll_in(mut self, stack: &mut Stack) -> Result<Next> {
        let can_park = stack.vm.can_park();
        let waker = stack.context().waker.borrow().clone().filter(|_| can_park);
        let mut context = Context::from_waker(waker.as_ref().unwrap_or(Waker::noop()));
        let account = stack.open_account(self.copied);
        account.iter().for_each(Account::stop_counting);
        if let Poll::Ready(results) = stack.lend(|_| Pin::new(&mut self).poll(&mut context)) {
            return results?.push_all(stack).map(Next::Return);
        }
        if let Exchange::Yielding(values) = stack.context().exchange.replace(Exchange::Open) {
            let suspended: Suspended = Rc::new(Cell::new(Some(self)));
            stack.vm.set_top(0);
            stack.allocate(|vm| vm.userdata(suspended.clone(), 0).map(|userdata| vm.push(userdata)))?;
            return values.push_all(stack).map(Next::Yield);
        }
        if can_park {
            let waiters = stack.vm.threads_within_task();
            self.waiters = waiters.map(|thread| Thread(Anchor::new(stack.vm, thread))).collect();
        }
        Ok(Next::Park(self))
    }
}

/// Goes on with a function that has yielded. The `count` values on top are from the resume.
fn resume(vm: &mut vm::Lua, count: usize) -> vm::Result<usize> {
    let vm::Value::Userdata(suspended) = vm.get(1) else { return Err(tampered(vm)) };
    let Some(awaited) = suspended.downcast::<Suspended>().and_then(|cell| cell.take()) else {
        return Err(tampered(vm));
    };
    let lua = Lua::of(&Link::of(vm));
    let stack = &mut Stack::new(vm, &lua);
    let given = (0..count).rev().map(|depth| stack.hold(stack.vm.peek(depth))).collect();
    awaited.go_on(stack, Exchange::Resumed(given))
}
