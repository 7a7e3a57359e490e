//! What this crate keeps with each state.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashMap;

use crate::debug::HookFn;
use crate::limits::Sleepers;
use crate::task::Awaited;
use crate::{Error, MultiValue, Result, Table, Value};

#[derive(Default)]
pub(crate) struct Context {
    pub panics_are_errors: Cell<bool>,
    /// A run has failed close to the memory limit.
    pub is_crowded: Cell<bool>,
    /// The panic that is on its way through Lua code.
    pub panic: Cell<Option<Box<dyn Any + Send>>>,
    /// The last error that a callback raised. If it reaches the host, it gets back what Lua could not carry.
    pub raised: Cell<Option<Error>>,
    pub metatables: RefCell<HashMap<TypeId, Table>>,
    pub hook: RefCell<Option<HookFn>>,
    /// The future for which a task has just parked, and what the one that is being woken gave.
    pub awaited: Cell<Option<Awaited>>,
    pub outcome: Cell<Option<Result<MultiValue>>>,
    pub sleepers: OnceLock<Arc<Sleepers>>,
    /// How deeply conversions of tables to Rust are nested, and how many bytes they may still copy.
    pub copying: Cell<(usize, usize)>,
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
        self.is_crowded.get() || !self.kept.borrow().is_empty()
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
