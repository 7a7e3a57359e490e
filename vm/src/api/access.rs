//! Handing the stack back and forth between the VM and the code outside it.
//!
//! A call that fails or yields leaves its frames on the stack, for a message handler or the next resume. Its caller
//! is to pass the error on, but nothing in Rust makes it. So those frames are *hidden* until the VM has the error
//! back: the caller sees an empty stack that cannot grow, and a use of it panics.
//!
//! Invariant: outside code reaches the VM's calls only through [`Lua::operate`], and the VM runs outside code only
//! through [`Vm::call_out`] and its siblings. Whenever the VM runs, nothing is hidden and the phase is `Normal`.

use super::Lua;
use crate::exec::{BODY, Result, Unwind, Unwinding};
use crate::state::Vm;
use crate::value::{SlotRef, Tag};

/// A header has 24 bits for the size of the frame below it.
const MAX_FRAME: usize = (1 << 24) - 1;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum Phase {
    Normal,
    /// The running native function has asked to yield or to park, and may call nothing more.
    Suspending,
    /// The frames of a call that has failed or yielded are hidden.
    Failed,
    /// A panic or `Lua::close` has cut calls short that the VM cannot finish. The frames stay hidden for good.
    Poisoned,
}

/// The part of the stack that code outside the VM can reach.
#[derive(Clone, Copy)]
struct Window {
    base: SlotRef,
    top: SlotRef,
    limit: SlotRef,
}

/// What the code outside the VM may do with the stack.
pub(crate) struct Access {
    phase: Phase,
    /// The real window while it is hidden. The stack cannot move meanwhile.
    hidden: Window,
    /// In the phase `Failed`: how many of the caller's values lie below the hidden frames.
    kept: usize,
}

impl Access {
    pub(crate) const fn new() -> Access {
        let hidden = Window { base: SlotRef::NULL, top: SlotRef::NULL, limit: SlotRef::NULL };
        Access { phase: Phase::Normal, hidden, kept: 0 }
    }

    /// Whether no error or yield waits to be passed on, so that the collector may see the stack.
    #[inline(always)]
    pub(crate) fn is_normal(&self) -> bool {
        self.phase == Phase::Normal
    }
}

/// Poisons the state if a panic leaves frames behind. It is forgotten on every other way out.
struct PanicGuard<'a> {
    vm: &'a mut Vm,
    depth: u32,
}

impl Drop for PanicGuard<'_> {
    #[cold]
    #[inline(never)]
    fn drop(&mut self) {
        if self.vm.depth != self.depth {
            self.vm.hide(Phase::Poisoned);
        }
    }
}

/// Puts the window back, also after a panic.
struct WindowGuard<'a> {
    vm: &'a mut Vm,
    window: Window,
}

impl Drop for WindowGuard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.vm.set_window(self.window);
    }
}

impl Lua {
    /// Has the VM do `work`, which may run Lua code and starts with the `used` values on top.
    #[inline(always)]
    pub(super) fn operate<T>(&mut self, used: usize, work: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        let kept = self.top().wrapping_sub(used);
        let depth = self.vm().depth;
        let outcome = self.operate_catching(used, work);
        // An error leaves the count of nested calls as it was where the error arose.
        if outcome.is_err() && self.vm().depth != depth {
            self.vm().hide_failed_frames(kept);
        }
        outcome
    }

    /// As `operate`, for work that catches its own errors.
    #[inline(always)]
    pub(super) fn operate_catching<T>(&mut self, used: usize, work: impl FnOnce(&mut Vm) -> T) -> T {
        if used > self.top() || !self.vm().access.is_normal() || self.is_in_lua_frame() {
            self.check_unusual_operation(used);
        }
        let guard = PanicGuard { depth: self.vm().depth, vm: self.vm() };
        let outcome = work(guard.vm);
        std::mem::forget(guard);
        outcome
    }

    /// A hook or a debugger has no frame of its own.
    #[inline(always)]
    pub(super) fn is_in_lua_frame(&self) -> bool {
        (self.vm().base - 1).tag() == Tag::Closure
    }

    #[cold]
    #[inline(never)]
    fn check_unusual_operation(&self, used: usize) {
        let vm = self.vm();
        if !vm.access.is_normal() {
            vm.refuse_access();
        }
        self.assert_has(used);
        // A store through an upvalue would otherwise overwrite a header or a link.
        assert!(
            !vm.needs_closing(vm.top - used),
            "a hook calls over a variable of the function that it is in"
        );
    }

    /// Runs `suspend`, which asks for a yield or a park. That then goes on whatever the running function returns.
    #[inline(always)]
    pub(super) fn suspend(&self, suspend: impl FnOnce(&mut Vm) -> Unwind) -> Unwind {
        let vm = self.vm();
        vm.check_not_sealed();
        let unwind = suspend(vm);
        if vm.is_suspending() {
            vm.access.phase = Phase::Suspending;
        }
        unwind
    }

    /// Runs `close`, which drops all frames. If there were any, nothing can return to them, so the state is poisoned.
    pub(super) fn dropping_frames(&mut self, close: impl FnOnce(&mut Vm)) {
        let vm = self.vm();
        let was_poisoned = vm.access.phase == Phase::Poisoned;
        vm.reveal();
        let has_frames = vm.thread != vm.main_thread || vm.base != vm.slot_at(BODY);
        // No depth is this large, so any panic poisons the state.
        let guard = PanicGuard { vm, depth: u32::MAX };
        close(guard.vm);
        if !was_poisoned && !has_frames {
            std::mem::forget(guard);
        }
    }
}

impl Vm {
    #[inline(always)]
    fn window(&self) -> Window {
        Window { base: self.base, top: self.top, limit: self.limit }
    }

    #[inline(always)]
    fn set_window(&mut self, window: Window) {
        self.base = window.base;
        self.top = window.top;
        self.limit = window.limit;
    }

    /// That of a host which has no values. A null limit *seals* it: each push takes the slow way, which refuses.
    fn empty_window(&self) -> Window {
        Window { base: self.slot_at(BODY), top: self.slot_at(BODY), limit: SlotRef::NULL }
    }

    fn is_hidden(&self) -> bool {
        matches!(self.access.phase, Phase::Failed | Phase::Poisoned)
    }

    fn hide(&mut self, phase: Phase) {
        if !self.is_hidden() {
            self.access.hidden = self.window();
            self.set_window(self.empty_window());
        }
        self.access.phase = phase;
    }

    #[cold]
    #[inline(never)]
    fn hide_failed_frames(&mut self, kept: usize) {
        self.access.kept = kept;
        self.hide(Phase::Failed);
    }

    fn reveal(&mut self) {
        if self.is_hidden() {
            self.set_window(self.access.hidden);
        }
        self.access.phase = Phase::Normal;
    }

    #[cold]
    #[inline(never)]
    fn refuse_access(&self) -> ! {
        match self.access.phase {
            Phase::Normal => panic!("this callback may not grow the stack"),
            Phase::Suspending | Phase::Failed => panic!("an error or a yield has not been passed on"),
            Phase::Poisoned => panic!("a panic or a close has left the state unusable"),
        }
    }

    #[cold]
    fn poison(&mut self, reason: &str) -> ! {
        self.hide(Phase::Poisoned);
        panic!("{reason}")
    }

    /// Panics if the stack may not move.
    #[inline(always)]
    pub(super) fn check_not_sealed(&self) {
        if self.limit == SlotRef::NULL {
            self.refuse_access();
        }
    }

    /// Panics unless the stack may grow for one more push.
    pub(crate) fn check_push(&self) {
        self.check_not_sealed();
        assert!(self.top - self.base < MAX_FRAME, "a frame has too many values");
    }

    /// Runs code outside the VM in the innermost frame. An error or a yield that it has failed to pass on goes on.
    #[inline(always)]
    pub(crate) fn call_out<T>(&mut self, body: impl FnOnce(&mut Lua) -> Result<T>) -> Result<T> {
        let outcome = body(Lua::of(self));
        if self.access.is_normal() {
            return outcome;
        }
        self.take_over_unwind();
        Err(Unwind::PENDING)
    }

    /// Has the VM go on with an error or a yield that a method of `Lua` has given.
    #[inline(always)]
    pub fn take_over_unwind(&mut self) {
        if self.access.phase == Phase::Suspending {
            self.access.phase = Phase::Normal;
            // The function may have dropped values since it asked.
            let height = Lua::of(self).top();
            if let Some(Unwinding::Yield(count)) = &mut self.unwinding {
                *count = height.min(*count);
            }
        } else {
            self.reveal_failed_frames();
        }
    }

    #[cold]
    #[inline(never)]
    fn reveal_failed_frames(&mut self) {
        if self.access.phase == Phase::Poisoned {
            self.refuse_access();
        }
        self.reveal();
    }

    /// As `call_out`, where no yield may cross, and an error must find the frame's first `floor` slots in place.
    #[inline(always)]
    pub(super) fn call_out_above<T>(
        &mut self,
        floor: usize,
        body: impl FnOnce(&mut Lua) -> Result<T>,
    ) -> Result<T> {
        let outcome = body(Lua::of(self));
        if outcome.is_ok() && self.access.is_normal() {
            return outcome;
        }
        self.take_over_error(floor);
        Err(Unwind::PENDING)
    }

    #[cold]
    #[inline(never)]
    fn take_over_error(&mut self, floor: usize) {
        let has_frames = self.access.phase == Phase::Failed;
        self.take_over_unwind();
        if self.is_suspending() {
            self.poison("no yield may cross this call");
        } else if !has_frames {
            self.refill_to(floor);
        } else if self.access.kept < floor {
            self.poison("a call has used values that were not its own");
        }
    }

    fn refill_to(&mut self, height: usize) {
        let lua = Lua::of(self);
        lua.set_top(height.max(lua.top()));
    }

    /// As `call_out`, for a hook or a debugger. The frame is not theirs, so it has all its slots afterwards.
    #[inline]
    pub(crate) fn call_out_in_frame(&mut self, body: impl FnOnce(&mut Lua) -> Result<()>) -> Result<()> {
        let height = Lua::of(self).top();
        self.call_out_above(height, body)?;
        self.refill_to(height);
        Ok(())
    }

    /// As `call_out_in_frame`, where the VM has no way to pass an error on.
    pub(crate) fn call_out_infallibly(&mut self, body: impl FnOnce(&mut Lua)) {
        let body = |lua: &mut Lua| {
            body(lua);
            Ok(())
        };
        if self.call_out_in_frame(body).is_err() {
            self.poison("an error has not been passed on");
        }
    }

    /// Lets code outside the VM look at the state in the middle of an operation. The stack does not move, and has its
    /// top back afterwards.
    #[inline(always)]
    pub(crate) fn show<T>(&mut self, look: impl FnOnce(&Lua) -> T) -> T {
        self.show_window(Window { limit: SlotRef::NULL, ..self.window() }, look)
    }

    /// As `show`, where the innermost frame may be half made. No frame of the running thread is seen.
    pub(crate) fn show_without_frames<T>(&mut self, look: impl FnOnce(&Lua) -> T) -> T {
        let seen = self.show_window(self.empty_window(), look);
        self.save_registers();
        seen
    }

    #[inline(always)]
    fn show_window<T>(&mut self, shown: Window, look: impl FnOnce(&Lua) -> T) -> T {
        let guard = WindowGuard { window: self.window(), vm: self };
        guard.vm.set_window(shown);
        look(Lua::of(guard.vm))
    }
}
