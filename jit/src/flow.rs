//! The order, the loops and the dominators of a graph's blocks. Both levels of graph use this.
//!
//! Invariant: every loop has one way in, through its header. The builder leaves to the interpreter any `goto` that
//! would make another.

use std::ops::Range;

use smallvec::SmallVec;

/// A basic block. The first is the way in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block(pub u32);

impl Block {
    pub const ENTRY: Block = Block(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Blocks = SmallVec<[Block; 2]>;

/// The index of a loop in `Flow::loops`.
pub type LoopId = usize;

pub struct Loop {
    pub header: Block,
    pub parent: Option<LoopId>,
    /// Where its blocks are in `Flow::order`.
    pub ranks: Range<usize>,
}

#[derive(Clone, Default)]
struct Facts {
    predecessors: Blocks,
    /// Its place in the order; none if it cannot be reached.
    rank: Option<u32>,
    within: Option<LoopId>,
    dominator: Block,
    /// The blocks that it dominates have these numbers, and it has the first.
    subtree: Range<u32>,
}

pub struct Flow {
    /// The blocks that can be reached. Each follows all its predecessors but those that close a loop, and the blocks of
    /// a loop are together.
    pub order: Vec<Block>,
    /// Inner loops come before those around them.
    pub loops: Vec<Loop>,
    blocks: Vec<Facts>,
}

impl Flow {
    /// Where there is a choice, a block's first successor follows it.
    pub fn new(count: usize, successors: impl Fn(Block) -> Blocks) -> Flow {
        let mut flow = Flow { order: Vec::new(), loops: Vec::new(), blocks: vec![Facts::default(); count] };
        let postorder = flow.search(&successors);
        flow.find_loops(&postorder);
        flow.schedule(&successors, &postorder);
        flow.find_dominators();
        flow
    }

    /// In the order of the blocks, once that is known.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    pub fn rank(&self, block: Block) -> usize {
        self.blocks[block.index()].rank.map_or(usize::MAX, |rank| rank as usize)
    }

    /// The innermost loop that `block` is in.
    pub fn within(&self, block: Block) -> Option<LoopId> {
        self.blocks[block.index()].within
    }

    /// The loops that `block` is in, from the innermost.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.within(block), |&id| self.loops[id].parent)
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<LoopId> {
        self.within(block).filter(|&id| self.loops[id].header == block)
    }

    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.loops[id].ranks.contains(&self.rank(block))
    }

    pub fn blocks_of(&self, id: LoopId) -> &[Block] {
        &self.order[self.loops[id].ranks.clone()]
    }

    /// The nearest other block that every path to `block` passes; for the entry, itself.
    pub fn dominator(&self, block: Block) -> Block {
        self.blocks[block.index()].dominator
    }

    /// Whether every path to `later` passes `earlier`. A block dominates itself.
    pub fn dominates(&self, earlier: Block, later: Block) -> bool {
        self.blocks[earlier.index()].subtree.contains(&self.blocks[later.index()].subtree.start)
    }

    /// Finds the predecessors, ranks the blocks in reverse postorder for now, and returns the postorder.
    fn search(&mut self, successors: impl Fn(Block) -> Blocks) -> Vec<Block> {
        let mut postorder = Vec::new();
        let mut is_seen = vec![false; self.blocks.len()];
        let mut pending = vec![(Block::ENTRY, false)];
        while let Some((block, is_done)) = pending.pop() {
            if is_done {
                postorder.push(block);
            } else if !std::mem::replace(&mut is_seen[block.index()], true) {
                pending.push((block, true));
                for successor in successors(block) {
                    self.blocks[successor.index()].predecessors.push(block);
                    pending.push((successor, false));
                }
            }
        }
        for (block, rank) in postorder.iter().rev().zip(0..) {
            self.blocks[block.index()].rank = Some(rank);
        }
        postorder
    }

    /// A loop is what reaches a backward jump without passing its target. Postorder meets inner headers first.
    fn find_loops(&mut self, postorder: &[Block]) {
        let mut pending = Vec::new();
        for &header in postorder {
            pending.extend(
                self.predecessors(header).iter().filter(|&&from| self.rank(from) >= self.rank(header)),
            );
            if pending.is_empty() {
                continue;
            }
            let id = self.loops.len();
            self.loops.push(Loop { header, parent: None, ranks: 0..0 });
            self.blocks[header.index()].within = Some(id);
            while let Some(block) = pending.pop() {
                match self.loops_around(block).last() {
                    Some(outermost) if outermost == id => {}
                    Some(inner) => {
                        self.loops[inner].parent = Some(id);
                        pending.extend(self.predecessors(self.loops[inner].header));
                    }
                    None => {
                        self.blocks[block.index()].within = Some(id);
                        pending.extend(self.predecessors(block));
                    }
                }
            }
        }
    }

    /// Takes the block that became ready last, but none outside a loop until that is complete.
    fn schedule(&mut self, successors: impl Fn(Block) -> Blocks, postorder: &[Block]) {
        let mut awaited = vec![0; self.blocks.len()];
        for &block in postorder {
            let forward = self.predecessors(block).iter().filter(|&&from| self.rank(from) < self.rank(block));
            awaited[block.index()] = forward.count();
        }
        // The blocks that are ready, by the loop in whose body they can start. The last list is for no loop.
        let mut ready = vec![Vec::new(); self.loops.len() + 1];
        let outside = self.loops.len();
        ready[outside].push(Block::ENTRY);
        let mut current = None;
        loop {
            let Some(block) = ready[current.unwrap_or(outside)].pop() else {
                let Some(id) = current else { break };
                self.loops[id].ranks.end = self.order.len();
                current = self.loops[id].parent;
                continue;
            };
            if let Some(id) = self.loop_headed_by(block) {
                self.loops[id].ranks.start = self.order.len();
                current = Some(id);
            }
            self.order.push(block);
            for next in successors(block).into_iter().rev().filter(|&next| self.rank(next) > self.rank(block))
            {
                awaited[next.index()] -= 1;
                if awaited[next.index()] == 0 {
                    let home =
                        self.loop_headed_by(next).map_or(self.within(next), |id| self.loops[id].parent);
                    ready[home.unwrap_or(outside)].push(next);
                }
            }
        }
        for (block, rank) in self.order.iter().zip(0..) {
            self.blocks[block.index()].rank = Some(rank);
        }
        for &block in &self.order {
            let mut predecessors = std::mem::take(&mut self.blocks[block.index()].predecessors);
            predecessors.sort_unstable_by_key(|&from| self.rank(from));
            self.blocks[block.index()].predecessors = predecessors;
        }
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.rank(a) > self.rank(b) { a = self.dominator(a) } else { b = self.dominator(b) }
        }
        a
    }

    fn find_dominators(&mut self) {
        for &block in &self.order[1..] {
            let forward =
                self.predecessors(block).iter().copied().filter(|&from| self.rank(from) < self.rank(block));
            let dominator = forward.reduce(|a, b| self.common_dominator(a, b));
            self.blocks[block.index()].dominator = dominator.expect("it can be reached");
        }
        let mut sizes = vec![1; self.blocks.len()];
        for &block in self.order[1..].iter().rev() {
            sizes[self.dominator(block).index()] += sizes[block.index()];
        }
        self.blocks[0].subtree = 0..sizes[0];
        let mut next_number = vec![1; self.blocks.len()];
        for &block in &self.order[1..] {
            let dominator = self.dominator(block).index();
            let first = next_number[dominator];
            next_number[dominator] += sizes[block.index()];
            next_number[block.index()] = first + 1;
            self.blocks[block.index()].subtree = first..first + sizes[block.index()];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flow(edges: &[&[u32]]) -> Flow {
        Flow::new(edges.len(), |block| edges[block.index()].iter().map(|&next| Block(next)).collect())
    }

    #[test]
    fn the_blocks_of_a_loop_stay_together() {
        // 1 heads a loop that 2 leaves for 5, and 3 is a loop within it. Nothing leads to 6.
        let flow = flow(&[&[1], &[2], &[5, 3], &[3, 4], &[1], &[], &[5]]);
        assert_eq!(flow.order, [0, 1, 2, 3, 4, 5].map(Block));
        let loops: Vec<_> =
            flow.loops.iter().map(|each| (each.header.0, each.parent, each.ranks.clone())).collect();
        assert_eq!(loops, [(3, Some(1), 3..4), (1, None, 1..5)]);
        assert_eq!(flow.rank(Block(6)), usize::MAX);
    }

    #[test]
    fn neither_side_of_a_branch_dominates_where_they_meet() {
        let flow = flow(&[&[1, 2], &[3], &[3], &[]]);
        let dominators: Vec<_> = (0..4).filter(|&block| flow.dominates(Block(block), Block(3))).collect();
        assert_eq!(dominators, [0, 3]);
    }
}
