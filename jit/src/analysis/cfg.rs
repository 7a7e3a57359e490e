//! Basic blocks and natural loops.

use std::ops::Range;

use frontends::{Instruction, Register};
use semantics::rules::runtime::NumericLoop;
use vm::tier::{Registers, flow};

use super::Function;

pub struct BasicBlock {
    pub numbers: Range<usize>,
    /// The innermost loop that it is in.
    pub within: Option<usize>,
}

pub struct NaturalLoop {
    pub header: usize,
    pub writes: Registers,
    /// The variable of a numeric `for`, and the index that it equals whenever the loop is at its header.
    pub copy_of_index: Option<(Register, Register)>,
    /// The `ForLoop` that ends every turn.
    pub counter: Option<usize>,
}

/// Blocks come in reverse postorder from the entry, so that an edge to the same block
/// or an earlier one either closes a loop or is irregular.
pub struct Cfg {
    pub blocks: Vec<BasicBlock>,
    /// Outer loops first.
    pub loops: Vec<NaturalLoop>,
    region: Range<usize>,
    /// By instruction, from the region's start: the block that it starts.
    starts: Vec<Option<usize>>,
    /// The edges that close loops.
    back_edges: Vec<(usize, usize)>,
}

impl Cfg {
    pub fn new(function: &Function, region: Range<usize>, entry: usize) -> Cfg {
        let mut cfg = Cfg {
            blocks: Vec::new(),
            loops: Vec::new(),
            starts: vec![None; region.len()],
            region,
            back_edges: Vec::new(),
        };
        cfg.find_blocks(function, entry);
        cfg.find_loops(function);
        cfg
    }

    /// The block that starts at instruction `number`; none outside the region.
    pub fn block_at(&self, number: usize) -> Option<usize> {
        *self.starts.get(number.checked_sub(self.region.start)?)?
    }

    pub fn is_back_edge(&self, from: usize, to: usize) -> bool {
        self.back_edges.contains(&(from, to))
    }

    /// The loop that a block is the header of.
    pub fn loop_headed_by(&self, block: usize) -> Option<usize> {
        self.blocks[block].within.filter(|&index| self.loops[index].header == block)
    }

    fn find_blocks(&mut self, function: &Function, entry: usize) {
        let (region, mut is_leader) = (self.region.clone(), vec![false; function.code.len() + 2]);
        for number in region.clone().filter(|&number| !function.successors(number).eq([number + 1])) {
            function.successors(number).chain([number + 1]).for_each(|next| is_leader[next] = true);
        }
        is_leader[entry] = true;
        // A branch whose only target is the next instruction still ends its block.
        for number in region.clone() {
            is_leader[number + 1] |= flow::branch(number, function.code[number], &function.rules).0.is_some();
        }
        let numbers = |start: usize| {
            start..(start + 1..region.end).find(|&number| is_leader[number]).unwrap_or(region.end)
        };
        let mut is_seen = vec![false; region.end];
        let mut stack = vec![(entry, false)];
        while let Some((start, is_done)) = stack.pop() {
            if is_done {
                self.blocks.push(BasicBlock { numbers: numbers(start), within: None });
            } else if !std::mem::replace(&mut is_seen[start], true) {
                stack.push((start, true));
                let mut next: Vec<_> =
                    function.successors(numbers(start).end - 1).filter(|n| region.contains(n)).collect();
                next.sort_unstable();
                stack.extend(next.into_iter().map(|number| (number, false)));
            }
        }
        self.blocks.reverse();
        for (index, block) in self.blocks.iter().enumerate() {
            self.starts[block.numbers.start - region.start] = Some(index);
        }
    }

    fn find_loops(&mut self, function: &Function) {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            let successors =
                function.successors(block.numbers.end - 1).filter_map(|number| self.block_at(number));
            successors.for_each(|successor| predecessors[successor].push(index));
        }
        for header in 0..self.blocks.len() {
            let mut body = Vec::new();
            for &latch in predecessors[header].iter().filter(|&&latch| latch >= header) {
                if let Some(blocks) = reaching(&predecessors, header, latch) {
                    self.back_edges.push((latch, header));
                    body.extend(blocks);
                }
            }
            if !body.is_empty() {
                self.loops.push(self.describe_loop(function, header, &body));
                body.iter().for_each(|&block| self.blocks[block].within = Some(self.loops.len() - 1));
            }
        }
    }

    fn describe_loop(&self, function: &Function, header: usize, body: &[usize]) -> NaturalLoop {
        let (rules, start) = (&function.rules, self.blocks[header].numbers.start);
        let (mut writes, mut steps, mut closing_loop) = (Registers::default(), Registers::default(), None);
        for number in body.iter().flat_map(|&block| self.blocks[block].numbers.clone()) {
            let instruction = function.code[number];
            let Instruction::ForLoop { base, body } = instruction else {
                writes = writes | flow::effects(function.proto, instruction, rules).writes;
                continue;
            };
            let changed: &[u8] = match rules.numeric_loop {
                NumericLoop::Compared => &[0, 3],
                NumericLoop::Counted => &[0, 1, 3],
                NumericLoop::CountedInPlace => &[0, 2],
            };
            steps = changed.iter().fold(steps, |set, offset| set | Registers::one(base + offset));
            if body as usize == start && rules.numeric_loop != NumericLoop::CountedInPlace {
                closing_loop = Some((base + 3, base));
            }
        }
        let is_faithful =
            |&(copy, _): &(Register, Register)| !writes.contains(copy) && !function.is_ever_assigned(copy);
        NaturalLoop {
            header,
            writes: writes | steps,
            copy_of_index: closing_loop.filter(is_faithful),
            counter: self.counter(function, header),
        }
    }

    fn counter(&self, function: &Function, header: usize) -> Option<usize> {
        let mut latches = self.back_edges.iter().filter(|edge| edge.1 == header).map(|edge| edge.0);
        let (Some(latch), None) = (latches.next(), latches.next()) else { return None };
        let last = self.blocks[latch].numbers.end - 1;
        let start = self.blocks[header].numbers.start;
        matches!(function.code[last], Instruction::ForLoop { body, .. } if body as usize == start)
            .then_some(last)
    }
}

/// The blocks from which `latch` is reached without passing `header`, and the header. None if the loop can be
/// entered elsewhere, as after a `goto` or a resume.
fn reaching(predecessors: &[Vec<usize>], header: usize, latch: usize) -> Option<Vec<usize>> {
    let mut is_inside = vec![false; predecessors.len()];
    is_inside[header] = true;
    let (mut blocks, mut pending) = (vec![header], vec![latch]);
    while let Some(block) = pending.pop() {
        if block < header {
            return None;
        }
        if !std::mem::replace(&mut is_inside[block], true) {
            blocks.push(block);
            pending.extend(&predecessors[block]);
        }
    }
    Some(blocks)
}
