//! The safe interface for libraries and hosts.
//!
//! Invariant: no use of it corrupts memory. Allocation never collects. Only methods that take `&mut Lua` may collect
//! or run Lua code, and handles borrow the `Lua`, so the borrow checker makes callers keep values on the stack across
//! those. What the borrow checker cannot see is checked as it happens, and panics: a handle of another state
//! (`ownership`), and a use of the stack after an error that has not been passed on (`access`).

mod access;
mod bytecode;
mod callbacks;
mod calls;
mod cdata;
mod collector;
mod coroutines;
mod debug;
mod debugger;
mod extensions;
mod handles;
mod limits;
mod load;
mod objects;
mod observer;
mod operators;
mod owned;
mod ownership;
mod stack;
mod string_buffer;
mod taint;
mod value;
mod writer;

use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

pub(crate) use access::Access;
pub use bytecode::Bytecode;
pub use debug::{Frame, FunctionInfo, FunctionKind};
pub use debugger::{Debugger, Notifier, Reach, Stop};
pub(crate) use extensions::Extensions;
pub use handles::{CData, Elements, Function, Str, Table, Thread, Userdata};
pub use observer::{Flow, Observer, Probe, Trigger, Verdict};
pub use owned::OwnedLua;
use semantics::Rules;
pub use string_buffer::StringBuffer;
pub use value::Value;
pub use writer::Writer;

use crate::exec::Status;
use crate::state::{POLL_INTERRUPT, Vm, WarningHandler};
use crate::value::Val;

/// A Lua state, seen from its innermost native function or from the host. An [`OwnedLua`] holds it.
#[repr(C)]
pub struct Lua {
    vm: UnsafeCell<Vm>,
    /// Pages and native code hold the state's address. This makes the type unsized, so that it cannot be moved.
    unmovable: [()],
}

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
    #[inline(always)]
    fn at(vm: *mut Vm) -> *mut Lua {
        std::ptr::slice_from_raw_parts_mut(vm.cast::<()>(), 0) as *mut Lua
    }

    #[inline(always)]
    pub(crate) fn of(vm: &mut Vm) -> &mut Lua {
        // SAFETY: `Lua` has the layout of `Vm`.
        unsafe { &mut *Lua::at(vm) }
    }

    #[inline(always)]
    #[allow(clippy::mut_from_ref, reason = "see the safety comment")]
    pub(crate) fn vm(&self) -> &mut Vm {
        // SAFETY: a state is not `Sync`, and each method holds this only while it runs.
        unsafe { &mut *self.vm.get() }
    }

    /// Closes the main thread's pending variables and runs all finalizers. The frames that were active are
    /// gone, so a native function that calls this must end the process: its return panics.
    pub fn close(&mut self) {
        self.dropping_frames(|vm| {
            vm.unwinding = None;
            vm.switch_to_main();
            vm.set_hook(vm.thread, None);
            if vm.reset_thread(Status::Ok, Val::NIL, 0) != Status::Ok {
                vm.pop();
            }
            vm.finalize_all();
        });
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

    /// Emits a piece of a warning, which `more` pieces may follow.
    pub fn warn(&self, piece: &[u8], more: bool) -> crate::Result<()> {
        // The handler may use the state, even to set another. So it is taken out, and the `Vm` is not borrowed meanwhile.
        let Some(mut handler) = self.vm().warning_handler.take() else { return Ok(()) };
        let outcome = handler(piece, more);
        self.vm().warning_handler.get_or_insert(handler);
        outcome
    }

    /// Sets what `warn` calls.
    pub fn set_warning_handler(&self, handler: WarningHandler) {
        let replaced = self.vm().warning_handler.replace(handler);
        drop(replaced);
    }
}

impl Drop for Lua {
    fn drop(&mut self) {
        self.begin_run();
        self.close();
    }
}
