//! What ends with a scope: open upvalues and to-be-closed variables.
//!
//! Invariant: a thread's open upvalues are listed from the highest slot down, with at most one for a slot. `to_close`
//! ascends, `last_to_close` is its last slot, and a variable leaves it before its `__close` is called.

use super::{Header, Purpose, Result, Status, Unwind};
use crate::heap::Gc;
use crate::object::Upvalue;
use crate::ops::Event;
use crate::state::Vm;
use crate::taint::Label;
use crate::value::{SlotRef, Val};

impl Vm {
    /// The upvalue for a slot of the running stack.
    #[inline(always)]
    pub fn capture(&mut self, slot: SlotRef) -> Result<Gc<Upvalue>> {
        let (mut above, mut next) = (None, self.thread.open);
        while let Some(upvalue) = next.filter(|upvalue| upvalue.slot >= slot) {
            if upvalue.slot == slot {
                return Ok(upvalue);
            }
            (above, next) = (next, upvalue.next_open());
        }
        let storage = Val { bits: next.map_or(0, Gc::address), ..Val::NIL };
        let upvalue = self.heap.allocate(Upvalue { flags: 0, label: Label::UNSET, slot, storage }, 0)?;
        match above {
            Some(mut above) => above.storage.bits = upvalue.address(),
            None => {
                self.thread.open = Some(upvalue);
                self.thread.track(self);
            }
        }
        Ok(upvalue)
    }

    /// Whether anything at or above `level` is to be closed.
    #[inline(always)]
    pub fn needs_closing(&self, level: SlotRef) -> bool {
        self.thread.open.is_some_and(|upvalue| upvalue.slot >= level) || self.thread.last_to_close >= level
    }

    #[inline(always)]
    pub fn close_upvalues(&mut self, level: SlotRef) {
        while let Some(upvalue) = self.thread.open.filter(|upvalue| upvalue.slot >= level) {
            self.thread.open = upvalue.next_open();
            let value = upvalue.slot.get();
            upvalue.close(value);
            self.barrier(upvalue, value);
        }
    }

    /// Makes `slot` of the running function a to-be-closed variable.
    #[inline]
    pub fn mark_to_be_closed(&mut self, slot: SlotRef) -> Result<()> {
        if !slot.get().is_truthy() {
            return Ok(());
        }
        if self.metamethod(slot.get(), Event::Close).is_nil() || slot <= self.thread.last_to_close {
            return Err(self.non_closable_error(slot));
        }
        self.extras().to_close.push(self.position_of(slot));
        self.thread.last_to_close = slot;
        Ok(())
    }

    #[cold]
    fn non_closable_error(&mut self, slot: SlotRef) -> Unwind {
        let frame = self.frame();
        let unnamed: &[u8] = if frame.proto().is_some() { b"?" } else { b"(C temporary)" };
        let name = frame.local_name(slot - self.base + 1).unwrap_or(unnamed);
        self.runtime_error([b"variable '", name, b"' got a non-closable value"].concat())
    }

    #[inline]
    pub fn take_to_be_closed(&mut self, level: usize) -> Option<SlotRef> {
        let slot = self.thread.last_to_close;
        (slot >= self.slot_at(level)).then(|| {
            let to_close = &mut self.extras().to_close;
            to_close.pop();
            self.thread.last_to_close = to_close.last().map_or(SlotRef::NULL, |&next| self.slot_at(next));
            slot
        })
    }

    /// Closes everything from `level` up as a scope ends. The `__close` calls go above the top.
    #[inline]
    pub fn close_scope(&mut self, level: SlotRef) -> Result<()> {
        self.close_upvalues(level);
        let level = self.position_of(level);
        while let Some(slot) = self.take_to_be_closed(level) {
            let (value, handler) = (slot.get(), self.metamethod(slot.get(), Event::Close));
            if self.rules.runtime.close_passes_nil_error {
                self.call_metamethod(handler, [value, Val::NIL], 0)?;
            } else {
                self.call_metamethod(handler, [value], 0)?;
            }
        }
        Ok(())
    }

    /// Closes everything from position `level` up, where all frames are gone. Returns `error`, which it keeps
    /// alive meanwhile.
    pub(super) fn close_with_error(
        &mut self,
        level: usize,
        status: Status,
        mut error: Val,
        yieldable: bool,
    ) -> Result<Val> {
        self.close_upvalues(self.slot_at(level));
        while let Some(slot) = self.take_to_be_closed(level) {
            if self.governor.halt.is_some() {
                continue;
            }
            let value = slot.get();
            self.top = slot + 1;
            [error, Val::NIL, self.metamethod(value, Event::Close), value]
                .into_iter()
                .for_each(|v| self.push(v));
            let passes_error = status != Status::Ok || self.rules.runtime.close_passes_nil_error;
            if passes_error {
                self.push(error);
            }
            let header = match yieldable {
                true => Header::new(Purpose::Recovering, level as u64, status as u16, 0),
                false => self.plain_header(Purpose::Plain),
            };
            let at = self.top - 3 - usize::from(passes_error);
            error = (self.call_barring(at, header, yieldable)? - 1).get();
        }
        Ok(error)
    }
}
