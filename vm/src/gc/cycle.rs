//! The start and the end of a collection.
//!
//! Invariant: the heap is swept last. By then each list that holds objects without keeping them alive has dropped the
//! unmarked ones, and the open upvalues of dead threads are closed.

use super::GcMode;
use crate::foreign::ExternalString;
use crate::heap::{Gc, Heap};
use crate::host::Link;
use crate::object::Thread;
use crate::state::Vm;

impl Vm {
    /// Starts a major collection, giving up any that is under way.
    pub(super) fn start_major(&mut self) {
        self.heap.clear_marks();
        self.gc.grey.clear();
        self.gc.remainders.clear();
        self.gc.remembered.clear();
        self.gc.has_forgotten = false;
        self.gc.weak = Default::default();
        self.gc.is_marking = true;
        self.gc.cycle = self.gc.cycle.wrapping_add(1);
        self.gc.sweeps_shapes |= self.shapes.is_sweep_due() || self.placements.is_sweep_due();
        if self.gc.sweeps_shapes {
            self.shapes.clear_marks();
            self.placements.clear_marks();
            // A cache may hand its shape to a table that has been scanned, and then forget it.
            self.mark_cached_shapes();
        }
        self.link.iter().for_each(Link::expose_all_anchors);
        self.mark_roots();
    }

    /// Marks the shapes that inline caches, profiles and native code hold.
    fn mark_cached_shapes(&mut self) {
        self.mark_compiled_shapes();
        for proto in self.gc.chunks.all().iter().flat_map(|chunk| chunk.protos()) {
            proto.code.iter().flat_map(|code| code.cached_shapes()).for_each(|id| self.shapes.mark(id));
        }
    }

    /// Ends the major collection that is under way, or does a whole minor one.
    pub(super) fn finish_collection(&mut self) {
        let major = self.gc.is_marking;
        self.mark_roots();
        self.scan(self.thread.into());
        while let Some(object) = self.gc.remembered.pop() {
            if Heap::is_marked(object.bits) {
                self.scan(object);
            }
        }
        self.converge();
        if !major && self.gc.pace.mode == GcMode::Incremental {
            self.postpone_finalizers();
        }
        self.mark_variables_of_dead_threads(major);
        self.clear_weak_values_before_resurrection();
        self.resurrect_finalizable(major);
        self.converge();
        self.clear_weak_keys();
        self.clear_weak_values_after_resurrection();
        self.sweep(major);
        self.gc.is_marking = false;
        self.gc.epoch += 1;
    }

    /// A closure may outlive the thread that holds its variable, which may have changed since it was scanned.
    fn mark_variables_of_dead_threads(&mut self, major: bool) {
        let may_linger = major && self.rules.runtime.variables_of_dead_threads_linger;
        let mut shared = Vec::new();
        for thread in self.gc.threads.unmarked(major) {
            let lingers = may_linger && thread.start_lingering();
            shared.extend(
                thread.open_upvalues().filter(|upvalue| lingers || Heap::is_marked(upvalue.address())),
            );
        }
        shared.iter().for_each(|upvalue| self.gc.mark(upvalue.slot.get()));
        self.converge();
    }

    fn forget_dead_closures(&mut self, major: bool) {
        let chunks = if major && self.rules.runtime.closure_cache { self.gc.chunks.all() } else { &[] };
        for mut proto in self.gc.young_caches.drain(..).chain(chunks.iter().flat_map(|chunk| chunk.protos()))
        {
            proto.last_closure.take_if(|(closure, _)| !Heap::is_marked(closure.address()));
        }
    }

    fn sweep(&mut self, major: bool) {
        self.sweep_taint(major);
        self.forget_dead_closures(major);
        self.spread_liveness_of_functions(major);
        if major {
            self.sweep_native_code();
            if std::mem::take(&mut self.gc.sweeps_shapes) {
                // A cache may since have taken the shape of a table that died before it was scanned.
                self.mark_cached_shapes();
                self.shapes.sweep();
                self.placements.sweep_shared(&mut self.heap);
            }
            self.shapes.keys().for_each(|key| self.gc.mark(key.into()));
        }
        self.gc.threads.sweep(major, |thread| {
            self.hooked_threads -= usize::from(thread.hook().is_some());
            self.gc.has_disturbed |= thread.open_upvalues().any(|upvalue| Heap::is_marked(upvalue.address()));
            bury(thread);
        });
        self.gc.userdata.sweep(major, Gc::destroy);
        self.gc.external_strings.sweep(major, ExternalString::release);
        self.sweep_functions(major);
        self.gc.counting.sweep(major, drop);
        self.gc.chunks.sweep(major, |chunk| {
            self.heap.refund(chunk.bytes);
            self.heap.code_bytes -= chunk.code_bytes;
            chunk.destroy();
        });
        if major {
            self.gc.shared_names.sweep(&mut self.heap);
        }
        self.long_strings.sweep(major);
        self.placements.sweep_owned(&mut self.heap, major);
        self.strings.sweep(major);
        self.heap.sweep(major);
    }
}

fn bury(mut thread: Gc<Thread>) {
    while let Some(upvalue) = thread.open {
        thread.open = upvalue.next_open();
        upvalue.close(upvalue.slot.get());
    }
    thread.destroy();
}
