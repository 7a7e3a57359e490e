//! Making a state, and owning it.
//!
//! Invariant: a state never moves. So its box is not handed out: safe code can move even an unsized value out of
//! one, into an `Rc`.

use std::ops::{Deref, DerefMut};

use semantics::Rules;

use super::Lua;
use crate::state::Vm;

/// The owner of a state. Dropping it closes the state.
pub struct OwnedLua(Box<Lua>);

impl Lua {
    /// A state with no libraries.
    ///
    /// # Panics
    /// If there is no memory even for that.
    #[allow(clippy::new_ret_no_self, reason = "a state exists only behind its owner")]
    pub fn new(rules: Rules) -> OwnedLua {
        Lua::try_new(rules).expect("not enough memory for a Lua state")
    }

    /// As `new`. None if there is no memory.
    pub fn try_new(rules: Rules) -> Option<OwnedLua> {
        let vm = Box::into_raw(Vm::new(rules)?);
        // SAFETY: `Lua` has the layout of `Vm`.
        Some(OwnedLua(unsafe { Box::from_raw(Lua::at(vm)) }))
    }
}

impl OwnedLua {
    /// Keeps the state for as long as the process runs.
    pub fn leak(self) -> &'static mut Lua {
        Box::leak(self.0)
    }

    /// The reverse of `leak`.
    ///
    /// # Safety
    /// The state has been leaked, and nothing else uses it from now on.
    pub unsafe fn from_leaked(lua: *mut Lua) -> OwnedLua {
        // SAFETY: the caller's promise.
        OwnedLua(unsafe { Box::from_raw(lua) })
    }
}

impl Deref for OwnedLua {
    type Target = Lua;
    #[inline(always)]
    fn deref(&self) -> &Lua {
        &self.0
    }
}

impl DerefMut for OwnedLua {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Lua {
        &mut self.0
    }
}
