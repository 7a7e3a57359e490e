//! Freeing the parts of a live chunk that are of no more use.
//!
//! A function is *live* if a closure of it has been reached, or if its parent is live and so may make one. Any other
//! can never run again, and is reduced to an outline. That is what becomes of the main function of most chunks, with the
//! data that it has built. A live function that has been called only once gives up its lowered code, and is lowered
//! again if it is ever called again.
//!
//! Invariant: a function with a closure that can be reached, and every function within it, has its bytecode. One that
//! is on a stack, or has a profile, also keeps its lowered code.

use std::sync::Arc;

use foldhash::HashSet;

use crate::code::Pc;
use crate::heap::{Gc, Heap};
use crate::object::{Chunk, Proto};
use crate::state::Vm;

/// The long names of chunks. A source that is loaded many times is then held once.
#[derive(Default)]
pub struct SharedNames(HashSet<Arc<[u8]>>);

impl SharedNames {
    fn share(&mut self, heap: &mut Heap, name: &[u8]) -> Arc<[u8]> {
        self.0.get(name).cloned().unwrap_or_else(|| {
            let name = Arc::<[u8]>::from(name);
            heap.charge(name.len());
            self.0.insert(name.clone());
            name
        })
    }

    pub(super) fn sweep(&mut self, heap: &mut Heap) {
        self.0.extract_if(|name| Arc::strong_count(name) == 1).for_each(|name| heap.refund(name.len()));
    }
}

impl Vm {
    /// Ends the marking of functions: the children of a live one are live. A debugger or an observer keeps them all.
    pub(super) fn spread_liveness_of_functions(&mut self, major: bool) {
        let keeps_all = self.debugging.debugger.is_some() || self.observer.is_some();
        for chunk in self.gc.chunks.marked(major) {
            // Children come before their parents.
            for mut proto in chunk.protos().rev().filter(|proto| !proto.is_outline()) {
                // Only a major collection sees to the native code that may have been made from a profile.
                if keeps_all || !major && proto.is_profiled() {
                    proto.reached_in = self.gc.cycle;
                }
                if self.is_live(proto) {
                    proto
                        .compiled()
                        .children
                        .iter()
                        .for_each(|&child| chunk.proto(child).reached_in = self.gc.cycle);
                }
            }
        }
    }

    /// It holds from the end of marking.
    pub(crate) fn is_live(&self, proto: Gc<Proto>) -> bool {
        proto.reached_in == self.gc.cycle
    }

    /// It follows the sweep of native code.
    pub(super) fn sweep_functions(&mut self, major: bool) {
        let may_flush = self.debugging.debugger.is_none() && self.observer.is_none();
        for mut chunk in self.gc.chunks.marked(major).collect::<Vec<_>>() {
            let mut freed = 0;
            for mut proto in chunk.protos().filter(|proto| !proto.is_outline()) {
                if !self.is_live(proto) {
                    self.drop_lowered_code(proto);
                    proto.analysis = None;
                    let compiled = &mut chunk.compiled.protos[proto.index as usize];
                    freed += compiled.heap_size();
                    compiled.reduce_to_outline();
                } else if may_flush && self.is_idle(proto) {
                    self.drop_lowered_code(proto);
                    proto.was_flushed = true;
                }
            }
            if freed > 0 {
                self.shrink_chunk(chunk, freed);
            }
        }
    }

    fn is_idle(&self, proto: Gc<Proto>) -> bool {
        proto.code.is_some()
            && !proto.was_flushed
            && !proto.is_profiled()
            && proto.countdown == self.countdown_after_first_call()
            && proto.on_stack_in != self.gc.epoch as u32
    }

    fn drop_lowered_code(&mut self, mut proto: Gc<Proto>) {
        let Some(code) = proto.code.take() else { return };
        proto.chunk.code_bytes -= code.bytes;
        self.heap.code_bytes -= code.bytes;
        proto.start = Pc::NULL;
        proto.countdown = 0;
    }

    /// Functions that took `freed` bytes have gone. Their strings go too if that is worth a pass over the chunk.
    fn shrink_chunk(&mut self, mut chunk: Gc<Chunk>, freed: usize) {
        if freed >= chunk.bytes / 16 {
            let protos = &chunk.borrow().compiled.protos;
            let has_upvalues = protos.iter().any(|proto| !proto.is_outline() && !proto.upvalues.is_empty());
            if !has_upvalues {
                // Outlines are needed only to find variables.
                let count = protos.iter().rposition(|proto| !proto.is_outline()).map_or(0, |last| last + 1);
                chunk.compiled.protos.truncate(count);
            }
            let former_ids = chunk.compiled.compact(|name| self.gc.shared_names.share(&mut self.heap, name));
            chunk.strings =
                former_ids.iter().map(|id| chunk.strings.get(id.0 as usize).copied().flatten()).collect();
        }
        let bytes = chunk.measure();
        self.heap.refund(std::mem::replace(&mut chunk.bytes, bytes));
        self.heap.charge(bytes);
    }
}
