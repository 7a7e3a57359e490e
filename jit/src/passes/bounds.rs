//! Checking the keys and the tags of an array once for all turns of a loop with a counter.
//!
//! A key that goes up or down with the counter is within the bound in every turn if it is in the first and the last. If
//! the loop checks each element to be one kind of number, and stores no other kind in any array, one scan does for all.

use vm::tier::{ExitKind, Tag};

use crate::flow::{Block, Flow, LoopId};
use crate::graph::{Binary, CountedLoop, Graph, Location, Memory, Node, Op, SnapshotId, Test, Type};

/// A loop with more checks than this keeps the rest, and so does a key with more terms.
const MAX_CHECKS: usize = 64;
const MAX_TERMS: usize = 6;

pub fn run(graph: &mut Graph) -> bool {
    let flow = graph.flow();
    let homes = graph.homes();
    let mut has_changed = false;
    for id in 0..flow.loops.len() {
        let Some(counted) = graph.counted_loop(&flow, id).filter(|counted| counted.step.abs() == 1) else {
            continue;
        };
        if !counted.start.lessons.has(ExitKind::Bounds) && !graph.writes_of(&flow, id).overlaps(Memory::ARRAY)
        {
            has_changed |= Bounds { flow: &flow, homes: &homes, id, counted }.check_once(graph);
        }
    }
    has_changed
}

struct Bounds<'a> {
    flow: &'a Flow,
    homes: &'a [Block],
    id: LoopId,
    counted: CountedLoop,
}

impl Bounds<'_> {
    fn is_invariant(&self, node: Node) -> bool {
        // A node that is newer than the list has been put before another loop, or before this one.
        self.homes.get(node.index()).is_some_and(|&home| !self.flow.contains(self.id, home))
    }

    /// Whether `key` is the counter, plus or taken from values that the loop does not change.
    fn follows_counter(&self, graph: &Graph, key: Node, terms: usize) -> bool {
        match (graph[key].op, &graph[key].args[..]) {
            (Op::Binary(Binary::Add | Binary::Sub), &[a, b]) if terms < MAX_TERMS => {
                self.is_invariant(a) && self.follows_counter(graph, b, terms + 1)
                    || self.is_invariant(b) && self.follows_counter(graph, a, terms + 1)
            }
            _ => key == self.counted.counter,
        }
    }

    /// The value of such a key in the turn where the counter is `count`.
    fn key_at(&self, graph: &mut Graph, key: Node, count: Node) -> Node {
        if key == self.counted.counter {
            return count;
        } else if self.is_invariant(key) {
            return key;
        }
        let args = [graph[key].args[0], graph[key].args[1]].map(|arg| self.key_at(graph, arg, count));
        graph.insert_at_end(self.counted.preheader, graph[key].op, &args, None)
    }

    fn check_once(&self, graph: &mut Graph) -> bool {
        let blocks = self
            .flow
            .blocks_of(self.id)
            .iter()
            .filter(|&&block| self.flow.dominates(block, self.counted.latch));
        let in_every_turn: Vec<_> = blocks.flat_map(|&block| graph[block].nodes.iter().copied()).collect();
        let is_candidate = |&&node: &&Node| {
            let args = graph.operands_of(Op::Check(Test::InBounds), node);
            args.is_some_and(|[array, key]| self.is_invariant(array) && self.follows_counter(graph, key, 1))
        };
        let candidates: Vec<_> =
            in_every_turn.iter().filter(is_candidate).take(MAX_CHECKS).copied().collect();
        if candidates.is_empty() {
            return false;
        }
        let exit = graph.derive_snapshot(self.counted.start.entry, ExitKind::Bounds);
        for check in candidates {
            let [array, key] =
                graph.operands_of(Op::Check(Test::InBounds), check).expect("it is a candidate");
            let [first, last] =
                [self.counted.first, self.counted.last].map(|count| self.key_at(graph, key, count));
            let mut span = self.add_check(graph, Test::Covers, &[array, first, last], exit);
            if let Some(tag) = self.tag_of_all(graph, check, &in_every_turn) {
                span = self.add_check(graph, Test::AllAre(tag), &[span], exit);
            }
            graph[check].op = Op::ElementAt;
            graph[check].args[0] = span;
            graph[check].exit = None;
        }
        true
    }

    fn add_check(&self, graph: &mut Graph, test: Test, args: &[Node], exit: SnapshotId) -> Node {
        graph.insert_at_end(self.counted.preheader, Op::Check(test), args, Some(exit))
    }

    /// The tag of the number that each turn checks `element` to hold, if a scan can do that instead.
    fn tag_of_all(&self, graph: &Graph, element: Node, in_every_turn: &[Node]) -> Option<Tag> {
        let tags = in_every_turn.iter().find_map(|&node| match graph[node].op {
            Op::Check(Test::Type(tags)) => {
                (graph.operands_of(Op::Load(Location::Element), graph[node].args[0]) == Some([element]))
                    .then_some(tags)
            }
            _ => None,
        })?;
        let keeps_tags = |node: Node| match graph[node].op {
            Op::Store(Location::Element) => graph[graph[node].args[1]].ty == tags,
            op => !op.signature().writes.overlaps(Memory::ELEMENTS),
        };
        // A loop that may end early could take less time than the scan.
        let is_valid = self.counted.runs_to_end
            && tags.is_within(Type::NUMBER)
            && graph.nodes_of(self.flow, self.id).all(keeps_tags);
        tags.tag().filter(|_| is_valid)
    }
}
