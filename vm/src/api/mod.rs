//! The safe interface for libraries and hosts.
//!
//! Allocation never collects. Only methods that take `&mut Lua` may collect or run Lua code, and handles borrow
//! the `Lua`, so the borrow checker makes callers keep values on the stack across those. A handle belongs to the
//! state that it came from.

mod calls;
mod cdata;
mod collector;
mod debug;
mod debugger;
mod handles;
mod limits;
mod load;
mod objects;
mod observer;
mod operators;
mod order;
mod stack;
mod value;

use std::any::TypeId;
use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub use debug::{Frame, FunctionInfo, FunctionKind};
pub use debugger::{Bell, Debugger, Reach, Stop};
pub use handles::{CData, Elements, Function, Str, Table, Thread, Userdata};
pub use observer::{Flow, Observer, Probe, Trigger};
pub use order::{Criterion, Order};
use semantics::Rules;
pub use value::Value;

use crate::exec::Status;
use crate::state::{POLL_INTERRUPT, Vm};
use crate::value::Val;

/// A Lua state, seen from its innermost native function or from the host. Dropping it closes it.
#[repr(transparent)]
pub struct Lua(UnsafeCell<Vm>);

/// Raises "interrupted!" in a state at its next poll. Any thread may use it, and so may a signal handler.
#[derive(Clone)]
pub struct Interrupter(Arc<AtomicU8>);

impl Interrupter {
    /// Asks for the error.
    pub fn interrupt(&self) {
        self.0.fetch_or(POLL_INTERRUPT, Relaxed);
    }
}

impl Lua {
    /// A state with no libraries.
    ///
    /// # Panics
    /// If there is no memory even for that.
    pub fn new(rules: Rules) -> Box<Lua> {
        Lua::try_new(rules).expect("not enough memory for a Lua state")
    }

    /// As `new`. None if there is no memory.
    pub fn try_new(rules: Rules) -> Option<Box<Lua>> {
        // SAFETY: `Lua` has the layout of `Vm`.
        Vm::new(rules).map(|vm| unsafe { Box::from_raw(Box::into_raw(vm).cast()) })
    }

    #[inline(always)]
    pub(crate) fn of(vm: &mut Vm) -> &mut Lua {
        // SAFETY: `Lua` has the layout of `Vm`.
        unsafe { &mut *std::ptr::from_mut(vm).cast() }
    }

    #[inline(always)]
    #[allow(clippy::mut_from_ref, reason = "see the safety comment")]
    pub(crate) fn vm(&self) -> &mut Vm {
        // SAFETY: a state is not `Sync`, and each method holds this only while it runs.
        unsafe { &mut *self.0.get() }
    }

    /// Closes the main thread's pending variables and runs all finalizers. The frames that were active are
    /// gone, so a native function that calls this must end the process rather than return.
    pub fn close(&mut self) {
        let vm = self.vm();
        vm.switch_to_main();
        vm.set_hook(vm.thread, None);
        if vm.reset_thread(Status::Ok, Val::NIL, 0) != Status::Ok {
            vm.pop();
        }
        vm.finalize_all();
    }

    /// The rules of the state's version.
    #[inline]
    pub fn rules(&self) -> &Rules {
        &self.vm().rules
    }

    /// A way to interrupt the state from outside.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.vm().heap.poll.clone())
    }

    /// The state's one value of type `T`, made when first asked for.
    #[inline]
    pub fn extension<T: Default + 'static>(&self) -> &T {
        match self.vm().extensions.iter().find(|(id, _)| *id == TypeId::of::<T>()) {
            // SAFETY: each extension is stored beside the id of its type.
            Some((_, known)) => unsafe { &*std::ptr::from_ref(&**known).cast() },
            None => self.add_extension(),
        }
    }

    #[cold]
    #[inline(never)]
    fn add_extension<T: Default + 'static>(&self) -> &T {
        let new = Box::new(T::default());
        self.vm().extensions.push((TypeId::of::<T>(), new));
        self.extension()
    }

    /// Emits a piece of a warning, which `more` pieces may follow.
    pub fn warn(&self, piece: &[u8], more: bool) {
        self.vm().warn(piece, more);
    }

    /// Sets what `warn` calls.
    pub fn set_warning_handler(&self, handler: crate::state::WarningHandler) {
        self.vm().warning_handler = Some(handler);
    }
}

impl Drop for Lua {
    fn drop(&mut self) {
        self.begin_run();
        self.close();
    }
}
