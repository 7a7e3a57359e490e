//! Entering and leaving functions, and the loop that drives the interpreter.
//!
//! A frame is *pending* when its link is written and `base` and `top` enclose its arguments. It is *finished*
//! when its results lie from its function's slot up to `top`, with nil there if there are none, `base` is just
//! above that slot, and the link is still in place.
//!
//! Invariant: a frame is pending when it is entered, and finished when `Exit::Returned` is given for it. A Lua function
//! whose countdown is spent is interpreted only by way of `enter_slowly`, which lowers, polls and hooks.

use super::{FrameLink, Header, HookEvent, LinkKind, Purpose, Result, Unwind};
use crate::code::OPEN;
use crate::gc::Counting;
use crate::heap::Gc;
use crate::object::{Native, Proto};
use crate::ops::Event;
use crate::state::Vm;
use crate::value::{SlotRef, Tag};

/// Why a handler or an entry gives control back to the loop.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Exit {
    /// Go on at `base` and `pc`.
    Continue,
    /// The innermost frame is finished.
    Returned,
    Unwind,
}

impl Exit {
    #[inline(always)]
    pub fn of(self, result: Result<()>) -> Exit {
        if result.is_ok() { self } else { Exit::Unwind }
    }
}

impl Vm {
    /// Interprets until a frame finishes that Rust code called, or whose function is at position `boundary`.
    #[inline(always)]
    pub fn run(&mut self, mut exit: Exit, boundary: usize) -> Result<()> {
        loop {
            while exit == Exit::Continue {
                exit = self.execute();
            }
            if exit == Exit::Unwind {
                return Err(Unwind::PENDING);
            }
            let function = self.base - 1;
            if function.return_link().kind() == LinkKind::Host {
                if Header::read(function - 1).purpose != Purpose::Inlined {
                    return Ok(());
                }
                self.return_to_operator(function - 1)?;
            } else if self.position_of(function) == boundary {
                return Ok(());
            } else {
                self.return_to_instruction();
            }
            exit = Exit::Continue;
        }
    }

    /// Pops a finished frame that an instruction called.
    #[inline(always)]
    pub fn return_to_instruction(&mut self) {
        let function = self.base - 1;
        let call = function.return_link().call();
        if call.c != OPEN {
            self.top.clear_until(function + call.c as usize);
        }
        (self.base, self.pc) = (function.minus_bytes(call.a), call + 1);
    }

    /// Pops a finished metamethod whose header is at `at`, and finishes the instruction that called it.
    #[inline(never)]
    pub(super) fn return_to_operator(&mut self, at: SlotRef) -> Result<()> {
        let header = Header::read(at);
        (self.base, self.pc, self.top) =
            (Header::caller_base(at), crate::code::Pc::at(header.saved as usize), at);
        self.finish_instruction((at + 1).get(), header.context)
    }

    /// Calls the value in `function` with the arguments up to the top. `link` lacks only a tag.
    #[inline(always)]
    pub fn start_call(&mut self, function: SlotRef, link: FrameLink) -> Exit {
        let tag = function.tag();
        if !matches!(tag, Tag::Closure | Tag::Native) {
            return self.start_call_by_metamethod(function, link);
        }
        function.set_link(FrameLink(link.0 | tag as u64));
        self.base = function + 1;
        self.enter_function()
    }

    #[inline(never)]
    fn start_call_by_metamethod(&mut self, function: SlotRef, link: FrameLink) -> Exit {
        let Ok((function, added)) = self.resolve_callable(function) else { return Exit::Unwind };
        function.set_link(FrameLink(link.0 | function.tag() as u64));
        if self.rules.runtime.call_chain_limit.is_some() {
            self.add_to_note(function, added);
        }
        self.base = function + 1;
        self.enter_function()
    }

    /// Puts `__call` metamethods before the value in `function` until a function is there. Returns the slot,
    /// which may have moved, and how many it put.
    pub fn resolve_callable(&mut self, mut function: SlotRef) -> Result<(SlotRef, usize)> {
        let mut added = 0;
        while !function.get().is_function() {
            let handler = self.metamethod(function.get(), Event::Call);
            if handler.is_nil() || !(self.rules.runtime.call_chains || handler.is_function()) {
                return Err(self.call_error(function));
            }
            if self.rules.runtime.call_chain_limit == Some(added) {
                return Err(self.runtime_error("'__call' chain too long"));
            }
            // Each link moves all the arguments, and some versions allow a million.
            self.spend(added as usize / 4)?;
            let count = self.top - function;
            self.ensure(1)?;
            function = self.top - count;
            function.shift_up(self.top);
            function.set(handler);
            self.top = self.top + 1;
            added += 1;
        }
        Ok((function, added as usize))
    }

    #[inline(always)]
    fn enter_function(&mut self) -> Exit {
        match (self.base - 1).to::<Native>() {
            Some(native) => Exit::Returned.of(self.run_native(native)),
            None => self.enter(),
        }
    }

    /// Starts the pending frame of a Lua function.
    #[inline(always)]
    pub fn enter(&mut self) -> Exit {
        let entry = self.base.closure().proto.native_entry;
        if entry != 0
            && !self.wants_poll()
            && let Some(exit) = self.run_native_code(entry, self.base, self.top - self.base)
        {
            return exit;
        }
        self.enter_choosing(true)
    }

    /// As `enter`, for a frame that native code has handed back.
    #[inline(never)]
    pub fn enter_interpreted(&mut self) -> Exit {
        self.enter_choosing(false)
    }

    #[inline(always)]
    fn enter_choosing(&mut self, may_be_native: bool) -> Exit {
        let mut proto = self.base.closure().proto;
        if self.base.plus_bytes(proto.frame_bytes) > self.limit
            && self.grow_for_pending(proto.frame_bytes as usize / 16).is_err()
        {
            return Exit::Unwind;
        }
        self.top.clear_until(self.base.plus_bytes(proto.param_bytes));
        proto.countdown -= 1;
        if proto.countdown < 0 {
            return self.enter_slowly(proto, may_be_native);
        }
        self.pc = proto.start;
        Exit::Continue
    }

    /// The way into a function that is not lowered yet, is due a poll, has native code, or may be hooked.
    #[inline(never)]
    fn enter_slowly(&mut self, mut proto: Gc<Proto>, may_be_native: bool) -> Exit {
        let is_first_call = proto.code.is_none();
        if is_first_call && self.lower(proto).is_err() {
            let caller = self.frame().caller();
            (self.base, self.pc) = (caller.base(), caller.pc);
            return Exit::Unwind;
        }
        self.pc = proto.start;
        self.top = self.top.max(self.base.plus_bytes(proto.param_bytes));
        proto.countdown = 0;
        let call_limit = self.governor.limits.call_depth;
        if self.poll_if_wanted().is_err() || call_limit.is_some_and(|limit| self.count_call(limit).is_err()) {
            return Exit::Unwind;
        }
        match self.hooked_threads {
            0 if call_limit.is_none() => self.enter_counted(proto, is_first_call, may_be_native),
            _ if self.hooked => Exit::Continue.of(self.enter_hooked(proto)),
            _ => Exit::Continue,
        }
    }

    /// Has the next call of each function take the slow way in.
    pub fn slow_down_calls(&mut self) {
        self.suspend_native_code();
        for &Counting(mut proto) in std::mem::take(&mut self.gc.counting).all() {
            proto.countdown = 0;
            proto.is_counting = false;
        }
    }

    /// An overflow is the caller's error, so the pending frame is left while the stack grows.
    #[cold]
    #[inline(never)]
    fn grow_for_pending(&mut self, slots: usize) -> Result<()> {
        let (base, caller) = (self.position_of(self.base), self.frame().caller());
        (self.base, self.pc) = (caller.base(), caller.pc);
        self.grow(base + slots)?;
        self.base = self.slot_at(base);
        Ok(())
    }

    /// Runs the pending frame of a native function until it is finished.
    #[inline(always)]
    pub fn run_native(&mut self, native: Gc<Native>) -> Result<()> {
        if self.top >= self.limit {
            self.grow_for_pending(self.top - self.base + 1)?;
        }
        if self.hooked {
            self.call_hook()?;
        }
        let count = self.call_out(native.body)?;
        self.finish_native(count)
    }

    /// Finishes the frame of a native function, whose `count` results are on top.
    #[inline(always)]
    pub(super) fn finish_native(&mut self, count: usize) -> Result<()> {
        let count = count.min(self.top - self.base);
        self.poll_if_wanted()?;
        if self.hooked {
            self.return_hook(self.top - count, count)?;
        }
        let function = self.base - 1;
        if count == 1 {
            function.set((self.top - 1).get());
        } else {
            function.set_nil();
            function.copy_down(self.top - count, count);
        }
        self.top = function + count;
        Ok(())
    }

    /// Reuses the frame whose link is in `target` for the Lua function in `source` and its `args`.
    #[inline(always)]
    pub fn replace_frame(&mut self, target: SlotRef, source: SlotRef, args: usize) {
        self.count_tail_call(target);
        target.write(0, source.read::<u64>(0));
        (target + 1).copy_down(source + 1, args);
    }

    #[inline(always)]
    pub fn count_tail_call(&mut self, slot: SlotRef) {
        let link = slot.link();
        if link.tail_calls() == u8::MAX {
            self.carry_tail_calls(slot);
        } else {
            slot.set_link(FrameLink(link.0 + FrameLink::ONE_TAIL_CALL));
        }
    }

    #[cold]
    #[inline(never)]
    fn carry_tail_calls(&mut self, slot: SlotRef) {
        if self.rules.runtime.lost_tail_calls {
            self.add_to_note(slot, u8::MAX.into());
        }
        slot.set_link(FrameLink(slot.link().0 - FrameLink::ONE_TAIL_CALL * u64::from(u8::MAX - 1)));
    }

    pub(super) fn call_event(&mut self) -> HookEvent {
        let is_tail = self.frame().link().tail_calls() > 0 && !self.rules.runtime.lost_tail_calls;
        if is_tail { HookEvent::TailCall } else { HookEvent::Call }
    }
}
