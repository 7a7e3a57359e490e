//! Driving a task whose functions wait for futures.
//!
//! Such a function leaves its future with the state, and parks the task. The task's [`Driver`] takes the future and
//! polls it. Then it wakes the task, and the function runs again and takes the reply. Nothing stays with the state
//! between two steps, so any number of tasks can wait at once. When each takes a step is up to the host.
//!
//! A future that must see its caller's frames is polled by the function instead, which gets it back at each step.

use std::cell::{Cell, Ref, RefCell};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use crate::{Lua, Resumed, Unwind};

/// What passes between a function and its driver. It is an extension of the state.
struct Handover<W: Future> {
    wait: Cell<Option<W>>,
    reply: Cell<Option<W::Output>>,
}

impl<W: Future> Default for Handover<W> {
    fn default() -> Self {
        Handover { wait: Cell::new(None), reply: Cell::new(None) }
    }
}

#[derive(Default)]
enum Progress<W: Future> {
    #[default]
    Idle,
    Waiting(W),
    Replied(W::Output),
}

/// Drives one task, whose functions wait for futures of type `W`.
pub struct Driver<W: Future>(RefCell<Progress<W>>);

impl<W: Future> Default for Driver<W> {
    fn default() -> Self {
        Driver(RefCell::default())
    }
}

impl<W: Future + Unpin + 'static> Driver<W> {
    /// Has the running function wait for a future: return this as an error. It is a real one if the task cannot park.
    pub fn wait_for(lua: &Lua, wait: W) -> Unwind {
        if lua.can_park() {
            lua.extension::<Handover<W>>().wait.set(Some(wait));
        }
        lua.park()
    }

    /// What the future has given, if the running function has waited and is being run again.
    #[inline]
    pub fn take_reply(lua: &Lua) -> Option<W::Output> {
        if lua.take_waking() { lua.extension::<Handover<W>>().reply.take() } else { None }
    }

    /// The future itself, if the running function has waited and is being run again before that has given a reply.
    #[inline]
    pub fn take_wait(lua: &Lua) -> Option<W> {
        if lua.take_waking() { lua.extension::<Handover<W>>().wait.take() } else { None }
    }

    /// As `step`, for a function that [takes its future back](Driver::take_wait) to poll it.
    pub fn step_to_poll(&self, lua: &mut Lua, args: usize) -> Resumed {
        if let Progress::Waiting(wait) = self.0.take() {
            lua.extension::<Handover<W>>().wait.set(Some(wait));
        }
        self.step(lua, args)
    }

    /// Runs the task's coroutine, which is below the `args` on top, as far as it goes. One that has waited gets its reply.
    pub fn step(&self, lua: &mut Lua, args: usize) -> Resumed {
        if let Progress::Replied(reply) = self.0.take() {
            lua.extension::<Handover<W>>().reply.set(Some(reply));
        }
        let resumed = lua.drive(args, true);
        let handover = lua.extension::<Handover<W>>();
        // A task that fails to wake leaves its reply behind.
        drop(handover.reply.take());
        // A function may also park with no future, if the host knows when to wake it.
        if let Some(wait) = handover.wait.take() {
            self.0.replace(Progress::Waiting(wait));
        }
        resumed
    }

    /// The future that the task waits for.
    pub fn wait(&self) -> Option<Ref<'_, W>> {
        Ref::filter_map(self.0.borrow(), |progress| match progress {
            Progress::Waiting(wait) => Some(wait),
            _ => None,
        })
        .ok()
    }

    /// Polls that future, and keeps its reply for the next step. With no future it is ready.
    pub fn poll(&self, context: &mut Context<'_>) -> Poll<()> {
        let reply = match &mut *self.0.borrow_mut() {
            Progress::Waiting(wait) => ready!(Pin::new(wait).poll(context)),
            _ => return Poll::Ready(()),
        };
        self.reply(reply);
        Poll::Ready(())
    }

    /// Drops the future, and has the next step give `reply`.
    pub fn reply(&self, reply: W::Output) {
        self.0.replace(Progress::Replied(reply));
    }

    /// Drops the future or its reply, for a task that is to take no more steps.
    pub fn cancel(&self) {
        self.0.take();
    }
}
