//! What this crate keeps with each state.
//!
//! Invariant: with the feature `send` all of it may go to another thread. What is the user's is `MaybeSend`, and no
//! clone of an `Rc` or a `Held` is kept beyond the state's lock.

use std::any::{Any, TypeId};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use std::task::Waker;

use foldhash::HashMap;
use vm::host::AnyHeld;

use crate::convert::Copies;
use crate::error::Raised;
use crate::hooks::Hooks;
use crate::limits::Sleepers;
use crate::registry::Keys;
use crate::task::Exchange;
use crate::{Function, Table, Value, WeakLua};

#[derive(Default)]
pub(crate) struct Context {
    pub owner: RefCell<WeakLua>,
    /// Those that are open.
    pub libraries: Cell<stdlib::Options>,
    pub app_data: RefCell<HashMap<TypeId, AnyHeld>>,
    pub keys: RefCell<Keys>,
    pub panics_are_errors: Cell<bool>,
    /// A run has failed close to the memory limit.
    pub is_crowded: Cell<bool>,
    /// The panic that is on its way through Lua code.
    pub panic: Cell<Option<Box<dyn Any + Send>>>,
    /// What callbacks have raised since the innermost run began.
    pub raised: RefCell<Raised>,
    /// The numbers of those errors whose values are no strings, and the last number.
    pub error_objects: OnceCell<Table>,
    pub error_count: Cell<i64>,
    pub metatables: RefCell<HashMap<TypeId, Table>>,
    pub hooks: Hooks,
    /// That of the innermost task that is taking a turn.
    pub waker: RefCell<Option<Waker>>,
    pub exchange: Cell<Exchange>,
    pub sleepers: OnceLock<Arc<Sleepers>>,
    /// The body of a task that closes variables, with its message handler, and what that has last seen.
    pub closing_call: OnceCell<(Function, Function)>,
    pub task_traceback: Cell<Option<Vec<u8>>>,
    pub copies: Rc<Copies>,
    /// The values of errors, by the addresses of their tickets.
    kept: RefCell<HashMap<usize, (Weak<Ticket>, Value)>>,
    has_void_tickets: OnceLock<Arc<AtomicBool>>,
}

/// Stands for a value in an error, which unlike a handle may go to another thread.
pub(crate) struct Ticket(Arc<AtomicBool>);

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

impl Context {
    /// Keeps `value` while the ticket lives.
    pub fn keep(&self, value: Value) -> Arc<Ticket> {
        let ticket = Arc::new(Ticket(self.has_void_tickets.get_or_init(Arc::default).clone()));
        self.kept.borrow_mut().insert(Arc::as_ptr(&ticket).addr(), (Arc::downgrade(&ticket), value));
        ticket
    }

    pub fn redeem(&self, ticket: &Arc<Ticket>) -> Option<Value> {
        self.kept.borrow().get(&Arc::as_ptr(ticket).addr()).map(|kept| kept.1.clone())
    }

    /// Whether there is, or may come to be, something to free before a run.
    pub fn has_chores(&self) -> bool {
        self.is_crowded.get() || !self.kept.borrow().is_empty() || !self.raised.borrow().is_empty()
    }

    /// Lets go of the values whose errors are gone.
    #[inline]
    pub fn release_values(&self) {
        if self.has_void_tickets.get().is_some_and(|flag| flag.load(Relaxed) && flag.swap(false, Relaxed)) {
            self.kept.borrow_mut().retain(|_, kept| kept.0.strong_count() > 0);
        }
    }
}

impl Drop for Context {
    /// What `io.write` has buffered must not wait for the end of the process, which may never flush it.
    fn drop(&mut self) {
        _ = stdlib::sys::File::stdout().flush();
    }
}
