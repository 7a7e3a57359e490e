//! Which operations are needed, and where each value is in use.
//!
//! A *position* counts operations along the order of the blocks. A block has one for its phis and one for its end.

use std::ops::Range;

use super::target::visit_foldable;
use crate::flow::{Block, Flow};
use crate::machine::{End, Graph, Op, V};

pub type Position = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Unneeded,
    /// It is done where it stands, and its value has a register or a slot.
    Placed,
    /// It is done by each operation that uses it: a constant, a condition, or what becomes part of its one user.
    Inline,
}

/// Why an operation needs a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Operand,
    /// Only to hand it on, to an exit or a phi. A slot does as well as a register.
    Transfer,
}

/// Folding more than this into one condition could need more registers than there are.
const MAX_FOLDED: u32 = 2;

pub struct Liveness<'a> {
    graph: &'a Graph,
    roles: Vec<Role>,
    /// By block: the positions of its phis and of its end.
    positions: Vec<Range<Position>>,
    /// By block, without its phis.
    live_in: Vec<Vec<V>>,
    /// By value: the first and the last position at which it may be live.
    spans: Vec<Range<Position>>,
    /// The positions in blocks that are not cold where each value is an operand, from `first_use[value]` on.
    uses: Vec<Position>,
    first_use: Vec<u32>,
    /// By value: a phi that it is passed to.
    pub destinations: Vec<Option<V>>,
}

impl<'a> Liveness<'a> {
    pub fn new(graph: &'a Graph, flow: &Flow) -> Liveness<'a> {
        let mut liveness = Liveness {
            graph,
            roles: vec![Role::Unneeded; graph.ops.len()],
            positions: vec![0..0; graph.blocks.len()],
            live_in: vec![Vec::new(); graph.blocks.len()],
            spans: vec![0..0; graph.ops.len()],
            uses: Vec::new(),
            first_use: Vec::new(),
            destinations: vec![None; graph.ops.len()],
        };
        let counts = liveness.mark_needed(flow);
        liveness.fold_operands(flow, &counts);
        liveness.trace_uses(flow);
        liveness
    }

    pub fn role(&self, value: V) -> Role {
        self.roles[value.index()]
    }

    pub fn is_placed(&self, value: V) -> bool {
        self.role(value) == Role::Placed
    }

    pub fn positions(&self, block: Block) -> Range<Position> {
        self.positions[block.index()].clone()
    }

    pub fn live_in(&self, block: Block) -> &[V] {
        &self.live_in[block.index()]
    }

    pub fn span(&self, value: V) -> Range<Position> {
        self.spans[value.index()].clone()
    }

    /// Where `value` is an operand on a path that is not cold, within `range`.
    pub fn uses_within(&self, value: V, range: Range<Position>) -> &[Position] {
        let all =
            &self.uses[self.first_use[value.index()] as usize..self.first_use[value.index() + 1] as usize];
        &all[all.partition_point(|&at| at < range.start)..all.partition_point(|&at| at < range.end)]
    }

    /// The operations of `block` that are done where they stand.
    pub fn placed_ops(&self, block: Block) -> impl Iterator<Item = V> {
        self.graph[block].ops.iter().copied().filter(|&value| self.is_placed(value))
    }

    /// The phis that a jump passes values to, with those values.
    pub fn transfers(&self, end: End) -> impl Iterator<Item = (V, V)> {
        let (phis, values): (&[V], &[V]) = match end {
            End::Jump(target, values) => (&self.graph[target].phis, &self.graph[values]),
            _ => (&[], &[]),
        };
        phis.iter().copied().zip(values.iter().copied()).filter(|&(phi, _)| self.is_placed(phi))
    }

    /// Visits the placed values that `value` stands for.
    fn visit_value(&self, value: V, why: Use, visit: &mut impl FnMut(V, Use)) {
        match self.role(value) {
            Role::Placed => visit(value, why),
            _ => self.graph.visit_operands(self.graph[value], &mut |part| self.visit_value(part, why, visit)),
        }
    }

    /// Visits the placed values that `op` needs.
    pub fn visit_uses(&self, op: Op, visit: &mut impl FnMut(V, Use)) {
        self.graph.visit_operands(op, &mut |operand| self.visit_value(operand, Use::Operand, visit));
        if let Some(exit) = op.exit() {
            self.graph.words_of(exit).iter().for_each(|&word| self.visit_value(word, Use::Transfer, visit));
        }
    }

    pub fn visit_uses_at_end(&self, end: End, visit: &mut impl FnMut(V, Use)) {
        visit_end_operands(self.graph, end, &mut |value, why| self.visit_value(value, why, visit));
        self.transfers(end).for_each(|(_, value)| self.visit_value(value, Use::Transfer, visit));
    }

    /// Marks what has an effect or feeds one, and returns how many operations use each value.
    fn mark_needed(&mut self, flow: &Flow) -> Vec<u32> {
        let graph = self.graph;
        let mut pending = Vec::new();
        let mut phi_places = vec![(Block::ENTRY, 0); graph.ops.len()];
        for &block in &flow.order {
            for (index, phi) in graph[block].phis.iter().enumerate() {
                phi_places[phi.index()] = (block, index as u32);
            }
            pending.extend(graph[block].ops.iter().filter(|&&value| graph[value].has_effect()));
            visit_end_operands(graph, graph[block].end, &mut |value, _| pending.push(value));
        }
        let mut counts = vec![0; graph.ops.len()];
        while let Some(value) = pending.pop() {
            let op = graph[value];
            counts[value.index()] += 1;
            // Each use of a condition is one of its operands too.
            if counts[value.index()] > 1 && !op.is_condition() {
                continue;
            }
            self.roles[value.index()] = if op.is_floating() { Role::Inline } else { Role::Placed };
            graph.visit_operands(op, &mut |operand| pending.push(operand));
            pending.extend(op.exit().map_or(&[][..], |exit| graph.words_of(exit)));
            if let Op::Phi(_) = op {
                let (block, index) = phi_places[value.index()];
                for &from in flow.predecessors(block) {
                    let End::Jump(_, values) = graph[from].end else {
                        unreachable!("only jumps lead to phis")
                    };
                    let input = graph[values][index as usize];
                    self.destinations[input.index()] = Some(value);
                    pending.push(input);
                }
            }
        }
        counts
    }

    /// Makes an operation part of its one user, where the processor has an instruction for both. That is valid where
    /// they are in one block and nothing between writes.
    fn fold_operands(&mut self, flow: &Flow, counts: &[u32]) {
        let graph = self.graph;
        // The operations that no write has followed have the present number.
        let mut stretches = vec![0; graph.ops.len()];
        let mut stretch = 0;
        for &block in &flow.order {
            stretch += 1;
            let fold_into = |roles: &mut [Role], stretches: &[u32], stretch: u32, user: Op| {
                let mut room = MAX_FOLDED;
                visit_foldable(graph, user, &mut |operand| {
                    let folds =
                        room > 0 && counts[operand.index()] == 1 && stretches[operand.index()] == stretch;
                    if folds {
                        roles[operand.index()] = Role::Inline;
                        room -= 1;
                    }
                    folds
                });
            };
            for &value in graph[block].ops.iter().filter(|value| counts[value.index()] > 0) {
                fold_into(&mut self.roles, &stretches, stretch, graph[value]);
                stretches[value.index()] = stretch;
                stretch += u32::from(graph[value].may_write());
            }
            if let End::Branch(condition, ..) = graph[block].end {
                fold_into(&mut self.roles, &stretches, stretch, graph[condition]);
            }
        }
    }

    fn trace_uses(&mut self, flow: &Flow) {
        let graph = self.graph;
        let mut homes = vec![Block::ENTRY; graph.ops.len()];
        let mut spans = std::mem::take(&mut self.spans);
        let mut hot_uses = Vec::new();
        let mut remote_uses = Vec::new();
        let mut now = 0;
        for &block in &flow.order {
            let start = now;
            for &phi in &graph[block].phis {
                homes[phi.index()] = block;
                spans[phi.index()] = now..now;
            }
            let mut note = |homes: &[Block], spans: &mut [Range<Position>], now, value: V, why| {
                spans[value.index()].end = now;
                if why == Use::Operand && !graph[block].is_cold {
                    hot_uses.push((value, now));
                }
                if homes[value.index()] != block {
                    remote_uses.push((value, block));
                }
            };
            for value in self.placed_ops(block) {
                now += 1;
                self.visit_uses(graph[value], &mut |used, why| note(&homes, &mut spans, now, used, why));
                homes[value.index()] = block;
                spans[value.index()] = now..now;
            }
            now += 1;
            self.visit_uses_at_end(graph[block].end, &mut |used, why| {
                note(&homes, &mut spans, now, used, why)
            });
            self.positions[block.index()] = start..now;
            now += 1;
        }
        self.spans = spans;
        (self.first_use, self.uses) = group_by_value(graph.ops.len(), &hot_uses);
        self.spread_to_definitions(flow, &homes, &remote_uses);
    }

    /// A value is live on each path from its block to one that uses it.
    fn spread_to_definitions(&mut self, flow: &Flow, homes: &[Block], remote_uses: &[(V, Block)]) {
        let (firsts, users) = group_by_value(homes.len(), remote_uses);
        let mut pending = Vec::new();
        for (range, value) in firsts.windows(2).zip((0..).map(V)) {
            pending.extend_from_slice(&users[range[0] as usize..range[1] as usize]);
            while let Some(block) = pending.pop() {
                let live_in = &mut self.live_in[block.index()];
                if block == homes[value.index()] || live_in.last() == Some(&value) {
                    continue;
                }
                live_in.push(value);
                for &from in flow.predecessors(block) {
                    let end = &mut self.spans[value.index()].end;
                    *end = self.positions[from.index()].end.max(*end);
                    pending.push(from);
                }
            }
        }
    }
}

/// Visits what `end` needs, other than for phis.
fn visit_end_operands(graph: &Graph, end: End, visit: &mut impl FnMut(V, Use)) {
    match end {
        End::Branch(value, ..) | End::Return(value) => visit(value, Use::Operand),
        End::TailCall(entry, count) => {
            [entry, count].into_iter().for_each(|value| visit(value, Use::Operand))
        }
        End::Exit(exit) => graph.words_of(exit).iter().for_each(|&word| visit(word, Use::Transfer)),
        End::Jump(..) | End::Open => {}
    }
}

/// The items sorted by their values, each value's in their order, and where each value's start.
fn group_by_value<T: Copy + Default>(value_count: usize, items: &[(V, T)]) -> (Vec<u32>, Vec<T>) {
    let mut firsts = vec![0; value_count + 2];
    items.iter().for_each(|(value, _)| firsts[value.index() + 2] += 1);
    (2..firsts.len()).for_each(|index| firsts[index] += firsts[index - 1]);
    let mut grouped = vec![T::default(); items.len()];
    for &(value, item) in items {
        let next = &mut firsts[value.index() + 1];
        grouped[*next as usize] = item;
        *next += 1;
    }
    firsts.pop();
    (firsts, grouped)
}
