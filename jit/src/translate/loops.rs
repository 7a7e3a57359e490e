//! The headers and back edges of loops.

use vm::tier::ExitKind;

use super::for_loops::Counter;
use super::slots::Content;
use super::{Built, Translator};
use crate::analysis::NaturalLoop;
use crate::flow::Block;
use crate::graph::{Args, LoopStart, Memory, Op, Range, Type};

/// A loop whose header has been translated.
#[derive(Clone)]
pub struct OpenLoop {
    header: Block,
    /// The slots that change from turn to turn, in the order of their phis. That of a counter comes before them.
    carried: Vec<usize>,
    pub counter: Option<Counter>,
}

impl Translator<'_> {
    /// Ends the current block as the preheader of `natural`, and starts its header.
    pub(super) fn open_loop(&mut self, natural: &NaturalLoop) -> Built<OpenLoop> {
        self.recheck()?;
        let number = self.frame.number;
        let live = self.frame.function.live(number).without(self.shared(number));
        let changing = live.iter().filter(|&register| natural.writes.contains(register));
        let changing: Vec<_> = changing.map(|register| self.frame.slot(register)).collect();
        let counter = natural.counter.map(|latch| self.start_counter(latch)).transpose()?.flatten();
        let copy = natural.copy_of_index.map(|(copy, index)| (self.frame.slot(copy), self.frame.slot(index)));
        let copy = copy.filter(|(copy, index)| changing.contains(copy) && changing.contains(index));
        let is_derived = |slot: usize| {
            copy.is_some_and(|(copy, _)| slot == copy)
                || counter.is_some_and(|counter| self.is_counted(counter, slot))
        };
        let carried: Vec<_> = changing.iter().copied().filter(|&slot| !is_derived(slot)).collect();

        for slot in (0..self.state.slots.len()).filter(|slot| !changing.contains(slot)) {
            self.flush_unless_new(slot);
        }
        let firsts: Args = carried.iter().map(|&slot| self.get(slot)).collect();
        let entry = self.new_exit(ExitKind::Hoisted);
        self.unload_all();
        let header = self.reducer.open_loop(Memory::ALL);
        self.state.checkpoint = None;
        let counter = counter.map(|counter| self.run_counter(counter));
        for (&slot, first) in carried.iter().zip(firsts) {
            let phi = self.reducer.loop_phi(first, Type::VALUE, Range::FULL);
            self.set(slot, phi);
        }
        if let Some((copy, index)) = copy {
            *self.state.slot_mut(copy) = self.state.slot(index);
        }
        self.attempt(Op::Poll, &[], Some(ExitKind::Poll))?;
        self.reducer.graph[header].loop_start = Some(LoopStart { entry, lessons: self.site().lessons });
        Ok(OpenLoop { header, carried, counter })
    }

    /// A value that the loop does not change is better in memory than in each of its exits. But a new object that is
    /// there has to be made.
    fn flush_unless_new(&mut self, slot: usize) {
        let is_new = |node| self.graph()[self.graph().origin(node)].op.is_allocation();
        if !matches!(self.state.slot(slot).content, Content::Dirty(value) if is_new(value)) {
            self.flush(slot);
        }
    }

    /// Ends the path with a jump back to the header, which is the current instruction.
    pub(super) fn close_loop<T>(&mut self, open: &OpenLoop) -> Built<T> {
        self.recheck()?;
        let mut inputs: Args = open.counter.map(|counter| self.next_count(counter)).into_iter().collect();
        inputs.extend(open.carried.iter().map(|&slot| self.get(slot)));
        self.reducer.close_loop(open.header, &inputs)
    }
}
