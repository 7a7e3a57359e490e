//! Finalizers: `__gc` runs once for each marking, newest first.
//!
//! Invariant: an object with `FINALIZABLE` is in just one of the list of those that have finalizers and the queue of
//! those that are due.

use semantics::rules::runtime::FinalizerError;

use super::{Collector, flags_of};
use crate::exec::{Purpose, Result, Results, Status, Unwind};
use crate::heap::{FINALIZABLE, FINALIZED, Gc};
use crate::object::{Closure, Proto, Str};
use crate::ops::Event;
use crate::state::Vm;
use crate::value::{Tag, Val};

pub(super) fn is_foreign(value: Val) -> bool {
    matches!(value.tag, Tag::Userdata | Tag::CData)
}

impl Collector {
    pub fn register_finalizer(&mut self, object: Val) {
        if *flags_of(object) & FINALIZABLE == 0 {
            *flags_of(object) |= FINALIZABLE;
            self.finalizable.push(object);
        }
    }
}

impl Vm {
    /// In incremental mode, scripts take a finalizer as the sign that older garbage is gone too. So a minor
    /// collection leaves the finalizers written in Lua to a major one, and asks for that.
    pub(super) fn postpone_finalizers(&mut self) {
        let unreached = self.gc.finalizable.unmarked(false);
        let watched: Vec<_> =
            unreached.filter(|&object| self.metamethod(object, Event::Gc).tag == Tag::Closure).collect();
        self.gc.pace.finalizers_wait |= !watched.is_empty();
        watched.into_iter().for_each(|object| self.gc.mark(object));
        self.converge();
    }

    /// Queues the unreachable objects that have finalizers, and keeps them alive for those.
    pub(super) fn resurrect_finalizable(&mut self, major: bool) {
        let mut queue = std::mem::take(&mut self.gc.to_finalize);
        let mut finalizable = std::mem::take(&mut self.gc.finalizable);
        let waiting = queue.len();
        let has_finalizer = |&object: &Val| {
            !self.rules.runtime.finalizers_only_on_userdata || !self.metamethod(object, Event::Gc).is_nil()
        };
        queue.extend(finalizable.unmarked(major).rev().filter(has_finalizer));
        finalizable.sweep(major, drop);
        let marked_before = (major && queue.len() > waiting).then(|| self.heap.marked_bytes());
        // One at a time, they need no long list of gray objects.
        for &object in queue.range(waiting..) {
            if is_foreign(object) {
                *flags_of(object) |= FINALIZED;
            }
            self.gc.mark(object);
            self.propagate(usize::MAX);
        }
        self.gc.pace.resurrected = marked_before.map_or(0, |before| self.heap.marked_bytes() - before);
        self.gc.to_finalize = queue;
        self.gc.finalizable = finalizable;
    }

    #[inline]
    pub fn run_finalizers(&mut self) -> Result<()> {
        // With the stack overflowed they could only fail, so they wait.
        while !self.gc.in_finalizer
            && !self.gc.is_quiet
            && !self.thread.overflowed
            && self.governor.halt.is_none()
            && let Some(object) = self.gc.to_finalize.pop_front()
        {
            self.finalize(object)?;
        }
        Ok(())
    }

    /// Runs the finalizers of all objects, reachable or not, as the state closes.
    pub fn finalize_all(&mut self) {
        self.gc.pace.is_stopped = true;
        if !std::mem::replace(&mut self.gc.is_closing, true) {
            let all = std::mem::take(&mut self.gc.finalizable);
            self.gc.to_finalize.extend(all.items.into_iter().rev());
        }
        while let Some(object) = self.gc.to_finalize.pop_front() {
            if self.finalize(object).is_err() {
                self.unwinding = None;
            }
        }
    }

    fn finalize(&mut self, object: Val) -> Result<()> {
        *flags_of(object) &= !FINALIZABLE;
        let finalizer = self.metamethod(object, Event::Gc);
        let handling = self.rules.runtime.finalizer_error;
        if finalizer.is_nil() || (handling == FinalizerError::Wrapped && !finalizer.is_function()) {
            return Ok(());
        }
        let proto = finalizer.to::<Closure>().map(|closure| closure.proto);
        // A halted state that closes still has its files closed.
        if self.governor.halt.is_some() && finalizer.tag != Tag::Native {
            return Ok(());
        }
        let (pc, taint) = (self.pc, self.taint);
        self.push(finalizer);
        self.push(object);
        let was_in_finalizer = std::mem::replace(&mut self.gc.in_finalizer, true);
        let status = self.protected_call(1, Results::Exactly(0), None, Purpose::Finalizer);
        (self.gc.in_finalizer, self.pc, self.taint) = (was_in_finalizer, pc, taint);
        if status == Status::Ok {
            return Ok(());
        }
        let error = self.pop();
        if status == Status::Halted {
            proto.inspect(|&proto| self.abandon_finalizer(proto));
            return Err(Unwind::PENDING);
        }
        let text = error.to::<Str>().map(Gc::bytes);
        match handling {
            FinalizerError::Wrapped if status == Status::Runtime => {
                let message = [b"error in __gc metamethod (", text.unwrap_or(b"no message"), b")"].concat();
                let message = self.new_string(&message)?;
                Err(self.throw(Status::Finalizer, message.into()))
            }
            FinalizerError::Warning => {
                let text = text.unwrap_or(b"error object is not a string");
                [b"error in ", &b"__gc"[..], b" (", text]
                    .into_iter()
                    .try_for_each(|piece| self.warn(piece, true))?;
                self.warn(b")", false)
            }
            FinalizerError::Printed => {
                self.print_lost_error("finalizer", error);
                Ok(())
            }
            _ => Err(self.throw(status, error)),
        }
    }

    /// A finalizer has been halted. The other objects that have it lose it, or they would halt the runs to come.
    fn abandon_finalizer(&mut self, proto: Gc<Proto>) {
        let (mut registered, mut queued) =
            (std::mem::take(&mut self.gc.finalizable), std::mem::take(&mut self.gc.to_finalize));
        let keeps = |&object: &Val| {
            let keeps =
                self.metamethod(object, Event::Gc).to::<Closure>().is_none_or(|own| own.proto != proto);
            if !keeps {
                *flags_of(object) &= !FINALIZABLE;
            }
            keeps
        };
        registered.items.retain(keeps);
        queued.retain(keeps);
        (self.gc.finalizable.items, self.gc.to_finalize) = (registered.items, queued);
    }
}
