//! Doing two turns of a simple loop over arrays of floats at once.
//!
//! Each element gets the same operations in the same order, so the results are exact; sums across turns are left alone.
//! The new loop comes first, and leaves at least one turn to the old one. It is valid if no turn reads what the one
//! before it has stored, so all keys in Lua's arrays must be the same, and C's arrays are checked to be far enough apart.

use foldhash::HashMap;
use vm::cdata::Scalar;

use crate::flow::{Block, Flow, LoopId};
use crate::graph::{Args, Binary, CountedLoop, Graph, Location, Node, Op, Range, Relation, Type};

const DOUBLE: Scalar = Scalar::Double;

pub fn run(graph: &mut Graph) -> bool {
    let flow = graph.flow();
    let homes = graph.homes();
    let bodies: Vec<_> = (0..flow.loops.len()).filter_map(|id| Body::of(graph, &flow, &homes, id)).collect();
    bodies.iter().for_each(|body| body.add_paired_loop(graph));
    !bodies.is_empty()
}

/// A loop that can be done so.
struct Body {
    counted: CountedLoop,
    /// Those that make up a turn.
    nodes: Vec<Node>,
    /// Its loads and stores of C's memory.
    foreign: Vec<Node>,
}

impl Body {
    fn of(graph: &Graph, flow: &Flow, homes: &[Block], id: LoopId) -> Option<Body> {
        let counted = graph
            .counted_loop(flow, id)
            .filter(|counted| counted.step == 1 && flow.blocks_of(id).len() == 2)?;
        let is_invariant = |node: Node| !flow.contains(id, homes[node.index()]);
        let is_step = |node: Node| stride(graph, node, counted.counter, &is_invariant);
        let is_float = |node: Node| graph[node].ty == Type::FLOAT;
        let mut body = Body { counted, nodes: Vec::new(), foreign: Vec::new() };
        let mut key = None;
        for node in graph.nodes_of(flow, id) {
            let args = &graph[node].args;
            let fits = match graph[node].op {
                Op::Counter(_) | Op::Compare(_) | Op::Branch | Op::Jump => continue,
                Op::Binary(Binary::FloatAdd | Binary::FloatSub | Binary::FloatMul | Binary::FloatDiv) => true,
                Op::Binary(_) => is_step(node).is_some(),
                Op::ElementAt => {
                    is_invariant(args[0])
                        && is_step(args[1]) == Some(1)
                        && *key.get_or_insert(args[1]) == args[1]
                }
                Op::Load(Location::Element) => is_float(node) && !is_invariant(args[0]),
                Op::Store(Location::Element) => is_float(args[1]) && !is_invariant(args[0]),
                Op::LoadC(DOUBLE) | Op::StoreC(DOUBLE) => {
                    body.foreign.push(node);
                    is_invariant(args[0]) && is_step(args[1]) == Some(8)
                }
                _ => false,
            };
            body.nodes.push(fits.then_some(node)?);
        }
        let stores = body.nodes.iter().any(|&node| matches!(graph[node].op, Op::Store(_) | Op::StoreC(_)));
        (stores && graph[counted.header].phis.len() == 1 && body.foreign.len() <= 4).then_some(body)
    }

    fn add_paired_loop(&self, graph: &mut Graph) {
        let CountedLoop { preheader, header, first, last, .. } = self.counted;
        let [check, paired, done] = [(); 3].map(|()| graph.add_block(false));
        let are_apart = self.are_apart(graph);
        let mut pairs = HashMap::default();
        for &node in &self.nodes {
            for arg in graph[node].args.clone() {
                if graph[arg].ty == Type::FLOAT && !self.nodes.contains(&arg) {
                    pairs.insert(arg, graph.insert_at_end(preheader, Op::Splat, &[arg], None));
                }
            }
        }
        let before_last = insert_sum(graph, preheader, last, -1);
        let limit = graph.insert_at_end(preheader, Op::Select, &[are_apart, before_last, first], None);

        let count = graph.define(Op::Phi, &[first]);
        graph[count].range = Range::FULL;
        graph[check].phis.push(count);
        let has_more = graph.define(Op::Compare(Relation::Less), &[count, limit]);
        graph[check].nodes = vec![has_more, graph.define(Op::Branch, &[has_more])];
        for block in [paired, done] {
            graph[block].nodes = vec![graph.define(Op::Jump, &[])];
        }
        pairs.insert(self.counted.counter, count);
        self.nodes.iter().for_each(|&node| add_paired(graph, paired, node, &mut pairs));
        let next = insert_sum(graph, paired, count, 2);
        graph[count].args.push(next);

        graph[preheader].successors.clear();
        for (from, to) in [(preheader, check), (check, paired), (check, done), (paired, check)] {
            graph.add_edge(from, to);
        }
        graph[done].successors.push(header);
        graph[header].predecessors[0] = done;
        let phi = graph[header].phis[0];
        graph[phi].args[0] = count;
    }

    /// The condition that nothing in C's memory is stored just before or after where something else is in the same turn.
    fn are_apart(&self, graph: &mut Graph) -> Node {
        let preheader = self.counted.preheader;
        let addresses: Vec<_> =
            self.foreign.iter().map(|&access| self.first_address(graph, access)).collect();
        let [zero, reach] = [0, 30].map(|n| graph.int(n));
        let mut holds = graph.floating(Op::Truth(true));
        for (&access, &stored) in self.foreign.iter().zip(&addresses) {
            for &other in addresses
                .iter()
                .filter(|&&other| other != stored && graph[access].op == Op::StoreC(DOUBLE))
                .collect::<Vec<_>>()
            {
                let distance =
                    graph.insert_at_end(preheader, Op::Binary(Binary::Sub), &[stored, other], None);
                let biased = insert_sum(graph, preheader, distance, 15);
                let is_same =
                    graph.insert_at_end(preheader, Op::Compare(Relation::Equal), &[distance, zero], None);
                let is_far =
                    graph.insert_at_end(preheader, Op::Compare(Relation::Above), &[biased, reach], None);
                let is_safe = graph.insert_at_end(preheader, Op::Either, &[is_same, is_far], None);
                // Each is made a number, so that no condition has more operands than there are registers.
                let chosen = graph.insert_at_end(preheader, Op::Select, &[holds, reach, zero], None);
                let chosen = graph.insert_at_end(preheader, Op::Select, &[is_safe, chosen, zero], None);
                holds =
                    graph.insert_at_end(preheader, Op::Compare(Relation::NotEqual), &[chosen, zero], None);
            }
        }
        holds
    }

    /// Where `access` loads or stores in the first turn.
    fn first_address(&self, graph: &mut Graph, access: Node) -> Node {
        let base = graph.insert_at_end(self.counted.preheader, Op::AddressOf, &[graph[access].args[0]], None);
        let offset = self.in_first_turn(graph, graph[access].args[1]);
        graph.insert_at_end(self.counted.preheader, Op::Binary(Binary::Add), &[base, offset], None)
    }

    fn in_first_turn(&self, graph: &mut Graph, node: Node) -> Node {
        if !self.nodes.contains(&node) {
            return if node == self.counted.counter { self.counted.first } else { node };
        }
        let args: Args =
            graph[node].args.clone().into_iter().map(|arg| self.in_first_turn(graph, arg)).collect();
        graph.insert_at_end(self.counted.preheader, graph[node].op, &args, None)
    }
}

/// How much the integer `node` grows in each turn.
fn stride(graph: &Graph, node: Node, counter: Node, is_invariant: &dyn Fn(Node) -> bool) -> Option<i64> {
    let of = |node| stride(graph, node, counter, is_invariant);
    match (graph[node].op, &graph[node].args[..]) {
        _ if node == counter => Some(1),
        _ if is_invariant(node) => Some(0),
        (Op::Binary(Binary::Add), &[a, b]) if is_invariant(a) || is_invariant(b) => {
            of(a)?.checked_add(of(b)?)
        }
        (Op::Binary(Binary::ShiftLeft), &[a, b]) if graph.int_of(b) == Some(3) => of(a)?.checked_mul(8),
        _ => None,
    }
}

fn insert_sum(graph: &mut Graph, block: Block, node: Node, n: i64) -> Node {
    let n = graph.int(n);
    graph.insert_at_end(block, Op::Binary(Binary::Add), &[node, n], None)
}

/// Adds to `block` what `node` does in two turns.
fn add_paired(graph: &mut Graph, block: Block, node: Node, pairs: &mut HashMap<Node, Node>) {
    let args: Args = graph[node].args.iter().map(|arg| *pairs.get(arg).unwrap_or(arg)).collect();
    let (op, args) = match graph[node].op {
        Op::Binary(op) if graph[node].ty == Type::FLOAT => (Op::Lanes(op), &args[..]),
        Op::Load(_) | Op::LoadC(_) => (Op::LoadPair, &args[..]),
        Op::Store(_) => (Op::StorePair, &args[..2]),
        Op::StoreC(_) => (Op::StorePair, &args[..]),
        op => (op, &args[..]),
    };
    pairs.insert(node, graph.insert_at_end(block, op, args, None));
}
