//! Refusing the handles of other states.
//!
//! Invariant: every handle that a method combines with a state, or with another handle, passes through here first.
//! An object's page records the state that owns it, so the check is one load.

use super::{Lua, Value};
use crate::heap::Gc;
use crate::state::Vm;
use crate::value::Val;

#[cold]
#[inline(never)]
fn refuse() -> ! {
    panic!("a handle of one Lua state has been given to another")
}

impl Vm {
    /// `object`, which must be this state's.
    #[inline(always)]
    pub(crate) fn own<T>(&self, object: Gc<T>) -> Gc<T> {
        if !std::ptr::eq(object.owner(), self) {
            refuse();
        }
        object
    }

    /// `value` as the VM holds it. It must be this state's, or no object.
    #[inline(always)]
    pub fn accept<'a>(&self, value: impl Into<Value<'a>>) -> Val {
        let raw = value.into().raw();
        if raw.is_object() {
            self.own(Gc::<u8>::at(raw.bits));
        }
        raw
    }
}

/// The state of `object`, for a method of a handle that is not given the `Lua`.
#[inline(always)]
pub(super) fn state_of<'a, T>(object: Gc<T>) -> &'a mut Vm {
    // SAFETY: the handle borrows its state. As in `Lua::vm`, each public method holds this only while it runs.
    unsafe { &mut *object.owner() }
}

impl Lua {
    /// The state, which must own `object`.
    #[inline(always)]
    #[allow(clippy::mut_from_ref, reason = "as `Lua::vm`")]
    pub(super) fn vm_of<T>(&self, object: Gc<T>) -> &mut Vm {
        self.vm().own(object);
        self.vm()
    }

    /// As `Vm::accept`. The conversion is the caller's code, so it runs before the state is borrowed.
    #[inline(always)]
    pub(crate) fn accept<'a>(&self, value: impl Into<Value<'a>>) -> Val {
        let value = value.into();
        self.vm().accept(value)
    }
}
