//! Yields from a hook written in C or in Rust.
//!
//! The hook only asks for one. When the hooks of the step have run, the thread calls a function that yields, so it
//! is suspended as any other is. That function is hidden from the debug interface, and its end runs the step.
//!
//! Invariant: the hooks of a step run once, even if the thread pauses before it: `Pause::Over` has the resumed step
//! skip them.

use super::{Header, Purpose, Result, Unwinding};
use crate::code::Pc;
use crate::state::Vm;
use crate::value::SlotRef;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pause {
    #[default]
    No,
    Wanted,
    /// The thread has been resumed, and the hooks of its next step have run already.
    Over,
}

impl Vm {
    /// Has the thread yield once the running hook has returned, or fails as a yield would.
    pub fn yield_from_hook(&mut self) -> Result<()> {
        if let Some(refusal) = self.refusal_of_pause() {
            return Err(self.runtime_error(refusal));
        }
        self.extras().hook.pause = Pause::Wanted;
        Ok(())
    }

    /// As `yield_from_hook`, but does nothing where that would fail, or where no hook is running.
    pub fn pause_after_hook(&mut self) {
        if self.frame().is_hooked() && self.thread.barriers > 0 && self.refusal_of_pause().is_none() {
            self.extras().hook.pause = Pause::Wanted;
        }
    }

    fn refusal_of_pause(&mut self) -> Option<&'static str> {
        // The hook itself is a barrier.
        self.thread.barriers -= 1;
        let refusal = self.yield_refusal();
        self.thread.barriers += 1;
        refusal
    }

    #[inline(always)]
    pub(super) fn take_pause(&mut self, pause: Pause) -> bool {
        let state = self.thread.extras.as_mut().map(|extras| &mut extras.hook);
        state.filter(|state| state.pause == pause).map(|state| state.pause = Pause::No).is_some()
    }

    #[cold]
    pub(super) fn pause(&mut self) -> Result<()> {
        if self.yield_refusal().is_some() {
            return Ok(());
        }
        let yields = |lua: &mut crate::Lua| Err(lua.vm().unwind(Unwinding::Yield(0)));
        let function = self.new_native(yields, None, std::iter::empty())?;
        // No hook is to hear of that call.
        self.extras().hook.running_for = Some(self.position_of(self.base));
        let at = self.place_call(function.into(), []);
        self.call_with_header(at, self.plain_header(Purpose::Paused)).map(drop)
    }

    /// Goes back to the step before which the thread paused. `at` is the header of the call that yielded.
    #[cold]
    pub(super) fn end_pause(&mut self, at: SlotRef) {
        (self.top, self.pc) = (at, Pc::at(Header::read(at).saved as usize));
        let state = &mut self.extras().hook;
        (state.running_for, state.pause) = (None, if self.hooked { Pause::Over } else { Pause::No });
    }
}
