//! The stack of the running thread: its growth, its limit and its moves.
//!
//! Invariant: `SLACK` slots follow the limit. `move_stack` corrects the thread's registers, its open upvalues and
//! `last_to_close`; any other slot that is needed after a move is kept as a position.

use super::{CallFrame, Result, Status, Unwind};
use crate::heap::{BLACK, Gc, Heap};
use crate::object::Thread;
use crate::state::Vm;
use crate::stress::{self, Stress};
use crate::value::{SLOT, SlotRef, Val};

/// Slots after the limit, enough to set up a metamethod's call without asking.
pub const SLACK: usize = 6;
const MAX_SLOTS: usize = 1_000_000;
/// What a message handler may use after an overflow.
const HEADROOM: usize = 1000;
/// How far above the top the registers of a thread's frames may reach, those of inlined calls included.
const FRAME_REACH: usize = 1280;

impl Vm {
    #[inline(always)]
    pub fn save_registers(&mut self) {
        let thread = self.thread.borrow_mut();
        (thread.base, thread.top, thread.pc) = (self.base, self.top, self.pc);
    }

    #[inline(always)]
    pub(super) fn load_registers(&mut self) {
        let thread = self.thread;
        (self.base, self.top, self.pc) = (thread.base, thread.top, thread.pc);
        self.limit = thread.stack_end - SLACK;
    }

    /// The innermost frame of the running thread.
    pub fn frame(&mut self) -> CallFrame {
        self.save_registers();
        CallFrame::innermost(self.thread)
    }

    /// Where `slot` is in the running stack, in a form that outlasts moves.
    #[inline(always)]
    pub fn position_of(&self, slot: SlotRef) -> usize {
        (slot.0 as usize - self.thread.stack.0 as usize) / SLOT
    }

    #[inline(always)]
    pub fn slot_at(&self, position: usize) -> SlotRef {
        self.thread.stack + position
    }

    /// Pushes a value, even past the stack's limit, which the next call then reports.
    #[inline(always)]
    pub fn push(&mut self, value: impl Into<Val>) {
        let value = value.into();
        if self.top >= self.limit {
            self.grow_for_push();
        }
        self.top.set(value);
        self.top = self.top + 1;
    }

    #[cold]
    #[inline(never)]
    fn grow_for_push(&mut self) {
        self.check_push();
        let needed = self.position_of(self.top) + 1;
        let slots = (needed * 2).min(self.max_slots()).max(needed + 20);
        if self.resize_stack(self.thread, slots).is_err() {
            let bytes = (needed + 20 + SLACK) * SLOT;
            let block = self.heap.block_regardless(bytes);
            self.move_stack(self.thread, SlotRef(block), bytes);
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Val {
        self.top = self.top - 1;
        self.top.get()
    }

    /// Makes room for `count` values after the top, or raises "stack overflow".
    #[inline(always)]
    pub fn ensure(&mut self, count: usize) -> Result<()> {
        self.move_stack_under_stress();
        if self.top + count > self.limit { self.grow(self.position_of(self.top) + count) } else { Ok(()) }
    }

    /// Makes room for `count` values after the top, if the limit and memory allow.
    #[inline]
    pub fn reserve(&mut self, count: usize) -> bool {
        self.move_stack_under_stress();
        if count <= self.limit - self.top {
            return true;
        }
        let needed = self.position_of(self.top).saturating_add(count);
        needed <= self.max_slots() && self.resize_stack(self.thread, self.next_size(needed)).is_ok()
    }

    /// Makes room for `count` slots from the base, unless calls that deep would be an overflow.
    #[inline]
    pub fn reserve_frame(&mut self, count: usize) -> bool {
        let needed = self.position_of(self.base) + count;
        self.base + count <= self.limit
            || (!self.thread.overflowed && matches!(self.try_grow(needed), Ok(true)))
    }

    fn max_slots(&self) -> usize {
        // A version that limits calls instead allows each of them its 250 registers.
        let slots = self.rules.runtime.call_depth_limit.map_or(MAX_SLOTS, |calls| calls * 256);
        self.governor.limits.stack.map_or(slots, |bytes| slots.min(bytes / SLOT))
    }

    fn next_size(&self, needed: usize) -> usize {
        (self.position_of(self.limit) * 2).min(self.max_slots()).max(needed)
    }

    /// Makes the stack hold `needed` slots, or raises "stack overflow".
    #[cold]
    #[inline(never)]
    pub fn grow(&mut self, needed: usize) -> Result<()> {
        if self.thread.overflowed {
            return Err(self.handler_failure());
        }
        if self.try_grow(needed)? {
            return Ok(());
        }
        self.resize_stack(self.thread, self.position_of(self.limit) + HEADROOM)?;
        self.thread.overflowed = true;
        Err(self.runtime_error("stack overflow"))
    }

    /// Makes the stack hold `needed` slots, if the limits allow.
    #[cold]
    fn try_grow(&mut self, needed: usize) -> Result<bool> {
        let allowed = self.max_slots().min(self.slots_within_call_limit(needed));
        if needed <= allowed {
            self.resize_stack(self.thread, self.next_size(needed).min(allowed))?;
        }
        Ok(needed <= allowed)
    }

    /// Calls are not counted as they are made. Instead the stack grows only to where the limit would be
    /// reached by frames like those so far, and they are counted then.
    fn slots_within_call_limit(&mut self, needed: usize) -> usize {
        let Some(limit) = self.rules.runtime.call_depth_limit.filter(|&limit| needed * 2 > limit) else {
            return usize::MAX;
        };
        let calls = self.frame().and_callers().count().max(1);
        if calls >= limit { 0 } else { needed + (limit - calls) * self.position_of(self.top) / calls }
    }

    /// The error of a message handler that itself overflows.
    pub fn handler_failure(&mut self) -> Unwind {
        match self.new_string(b"error in error handling") {
            Ok(message) => self.throw(Status::Handler, message.into()),
            Err(unwind) => unwind,
        }
    }

    /// Takes back the headroom once an overflow has been caught.
    #[cold]
    pub(super) fn end_overflow(&mut self) {
        let (used, size) = (self.position_of(self.top) + FRAME_REACH, self.position_of(self.limit));
        if used <= size - HEADROOM {
            self.thread.overflowed = false;
            _ = self.resize_stack(self.thread, (used * 2).min(size - HEADROOM));
        } else if self.position_of(self.top) < size - HEADROOM {
            self.thread.overflowed = false;
        }
    }

    /// Shrinks a stack that is mostly unused. The thread's registers are saved.
    pub fn trim_stack(&mut self, thread: Gc<Thread>) {
        let used = thread.top - thread.stack + FRAME_REACH;
        if used * 3 < thread.stack_end - thread.stack && !thread.overflowed {
            _ = self.resize_stack(thread, used * 3 / 2);
        }
    }

    /// Marks a place where the running stack may move.
    #[inline(always)]
    pub fn move_stack_under_stress(&mut self) {
        if stress::is(Stress::Move) && stress::takes_chance(self.thread.stack_bytes() * 4) {
            _ = self.resize_stack(self.thread, self.position_of(self.limit));
        }
    }

    /// Moves a stack to a block with `slots` before its limit.
    fn resize_stack(&mut self, thread: Gc<Thread>, slots: usize) -> Result<()> {
        let bytes = (slots + SLACK) * SLOT;
        let block = self.heap.block(bytes)?;
        self.move_stack(thread, SlotRef(block), bytes);
        Ok(())
    }

    fn move_stack(&mut self, mut thread: Gc<Thread>, new: SlotRef, bytes: usize) {
        self.save_registers();
        let (old, old_bytes) = (thread.stack, thread.stack_bytes());
        let kept = old_bytes.min(bytes);
        // SAFETY: both blocks have at least `kept` bytes. Zeroed slots are nil.
        unsafe {
            new.0.copy_from_nonoverlapping(old.0, kept);
            new.0.add(kept).write_bytes(0, bytes - kept);
        }
        let moved = |slot: SlotRef| new + (slot - old);
        thread.open_upvalues().for_each(|mut upvalue| upvalue.slot = moved(upvalue.slot));
        if thread.last_to_close != SlotRef::NULL {
            thread.last_to_close = moved(thread.last_to_close);
        }
        (thread.base, thread.top) = (moved(thread.base), moved(thread.top));
        (thread.stack, thread.stack_end) = (new, new.plus_bytes(bytes));
        if thread.flags & BLACK != 0 {
            Heap::mark_block(new.0, bytes);
        }
        self.heap.release(old.0, old_bytes);
        self.load_registers();
    }
}

/// About where the native stack has got to.
#[inline(always)]
pub fn stack_address() -> usize {
    let local = std::mem::MaybeUninit::<u8>::uninit();
    local.as_ptr() as usize
}
