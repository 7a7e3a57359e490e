//! Calls that wait for promises. JavaScript's event loop is their executor.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use foldhash::HashMap;
use futures_channel::oneshot;
use moonphase::{AsyncCall, Function, MultiValue, Result, Value};

use crate::operands::act_on;
use crate::state::act;
use crate::{callbacks, host};

type Reply = Result<MultiValue>;

#[derive(Default)]
pub struct Tasks {
    /// Under the ids that JavaScript has given them.
    calls: RefCell<HashMap<u32, Pin<Box<AsyncCall<MultiValue>>>>>,
    waits: RefCell<HashMap<u32, oneshot::Sender<Reply>>>,
    last_wait: Cell<u32>,
}

impl Tasks {
    /// The id under which JavaScript is to settle a wait, and where its reply comes.
    pub fn expect_reply(&self) -> (u32, oneshot::Receiver<Reply>) {
        self.last_wait.update(|last| last.wrapping_add(1));
        let (sender, receiver) = oneshot::channel();
        self.waits.borrow_mut().insert(self.last_wait.get(), sender);
        (self.last_wait.get(), receiver)
    }
}

struct TaskWaker(u32);

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        host::wake(self.0);
    }
}

/// Makes a task of a function and its arguments. It runs at the first `poll`.
#[unsafe(no_mangle)]
extern "C" fn moonphase_spawn(state: u32, count: usize, task: u32) {
    act_on(state, count, |state, (function, arguments): (Function, MultiValue)| {
        let call = Box::pin(function.call_async(arguments));
        state.tasks.calls.borrow_mut().insert(task, call);
        Ok(())
    });
}

/// Gives `true` and the task's results once it has ended, and before that nothing.
#[unsafe(no_mangle)]
extern "C" fn moonphase_poll(state: u32, task: u32) {
    act(state, |state| {
        let Some(mut call) = state.tasks.calls.borrow_mut().remove(&task) else {
            return Ok(MultiValue::default());
        };
        let waker = Waker::from(Arc::new(TaskWaker(task)));
        match call.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(results) => Ok([Value::Boolean(true)].into_iter().chain(results?).collect()),
            Poll::Pending => {
                state.tasks.calls.borrow_mut().insert(task, call);
                Ok(MultiValue::default())
            }
        }
    });
}

/// Ends a wait. `status` is as that of a function which need not wait.
#[unsafe(no_mangle)]
extern "C" fn moonphase_settle(state: u32, wait: u32, status: i32) {
    act(state, |state| {
        let reply = callbacks::reply(&state.lua, status);
        let sender = state.tasks.waits.borrow_mut().remove(&wait);
        // Its task may have run out of time.
        let _ = sender.map(|sender| sender.send(reply));
        Ok(())
    });
}
