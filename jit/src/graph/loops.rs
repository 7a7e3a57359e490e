//! What passes ask of loops.

use vm::tier::Lessons;

use super::{Graph, Memory, Node, Op, SnapshotId};
use crate::flow::{Block, Flow, LoopId};

/// What the header of a loop knows of it.
#[derive(Clone, Copy)]
pub struct LoopStart {
    /// The exit for checks that are made just before the loop.
    pub entry: SnapshotId,
    /// The kinds of guesses about it that have failed.
    pub lessons: Lessons,
}

/// A loop whose counter goes from `first` to `last` at most.
#[derive(Clone, Copy)]
pub struct CountedLoop {
    pub start: LoopStart,
    pub preheader: Block,
    pub header: Block,
    /// The one block that jumps back.
    pub latch: Block,
    pub counter: Node,
    pub first: Node,
    pub last: Node,
    pub step: i32,
    /// Only its counter ends it, or a check that fails.
    pub runs_to_end: bool,
}

impl Graph {
    /// All that the loop `id` writes.
    pub fn writes_of(&self, flow: &Flow, id: LoopId) -> Memory {
        self.nodes_of(flow, id).fold(Memory::NONE, |all, node| all | self[node].op.signature().writes)
    }

    /// The nodes of the loop `id`, apart from its phis.
    pub fn nodes_of(&self, flow: &Flow, id: LoopId) -> impl Iterator<Item = Node> {
        flow.blocks_of(id).iter().flat_map(|&block| self[block].nodes.iter().copied())
    }

    pub fn counted_loop(&self, flow: &Flow, id: LoopId) -> Option<CountedLoop> {
        let header = flow.loops[id].header;
        let &[preheader, latch] = &self[header].predecessors[..] else { return None };
        let (counter, step) = self[header].nodes.iter().find_map(|&node| match self[node].op {
            Op::Counter(step) if self[header].phis.contains(&self[node].args[0]) => Some((node, step)),
            _ => None,
        })?;
        let successors = flow.blocks_of(id).iter().flat_map(|&block| &self[block].successors);
        let runs_to_end = successors.filter(|&&next| !flow.contains(id, next)).count() == 1;
        let [_, first, last] = self.operands_of(Op::Counter(step), counter)?;
        Some(CountedLoop {
            start: self[header].loop_start?,
            preheader,
            header,
            latch,
            counter,
            first,
            last,
            step,
            runs_to_end,
        })
    }
}
