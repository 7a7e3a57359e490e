//! Carrying whole floats through loops as integers, on versions that have only floats.
//!
//! It takes each such phi to be whole and small, follows the ranges through the loop, and gives way where they
//! outgrow that: first to a wider range that each turn checks, and then to a float.

use smallvec::smallvec;
use vm::tier::{ExitKind, Lessons};

use super::copy::{self, Copier, PhiTypes, Rewriter};
use crate::flow::{Block, Flow};
use crate::graph::{Args, Binary, Graph, Node, Op, Range, Test, Type, Unary};
use crate::reduce::{Built, whole_constant, whole_operation};

const SMALL: Range = Range::magnitude(32);
const WIDE: Range = Range::magnitude(50);

/// How a loop holds a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holding {
    Float,
    /// An integer that stays in this range, which is within `SMALL`.
    Small(Range),
    /// One that each turn checks to be within `WIDE`.
    Wide,
}

struct Narrowing {
    /// By phi.
    holdings: Vec<Holding>,
    /// By node: the range of a float that is whole.
    ranges: Vec<Option<Range>>,
}

pub fn run(graph: &mut Graph) -> bool {
    let flow = graph.flow();
    let mut pass = Narrowing {
        holdings: vec![Holding::Float; graph.nodes.len()],
        ranges: vec![None; graph.nodes.len()],
    };
    let wants_integer = wanted_as_integers(graph, &flow);
    let mut candidates = Vec::new();
    for each in &flow.loops {
        let lessons = graph[each.header].loop_start.expect("it is a header").lessons;
        let floats = graph[each.header].phis.iter().filter(|&&phi| graph[phi].ty == Type::FLOAT);
        candidates.extend(floats.filter(|phi| wants_integer[phi.index()]).map(|&phi| (phi, lessons)));
    }
    candidates
        .iter()
        .for_each(|(phi, _)| pass.holdings[phi.index()] = Holding::Small(Range::new(0, SMALL.high)));
    while !candidates.is_empty() && pass.give_way(graph, &flow, &candidates) {
        candidates.retain(|(phi, _)| pass.holdings[phi.index()] != Holding::Float);
    }
    if !candidates.is_empty() {
        *graph = copy::rewrite(graph, &flow, pass).0;
    }
    !candidates.is_empty()
}

/// By node: whether it is converted to an integer or divided as one, or leads to something that is.
fn wanted_as_integers(graph: &Graph, flow: &Flow) -> Vec<bool> {
    let nodes = flow.order.iter().flat_map(|&block| &graph[block].nodes);
    let users = nodes.filter(|&&node| {
        matches!(graph[node].op, Op::ToInteger { .. } | Op::FlooredModulo | Op::Unary(Unary::Truncate))
    });
    let mut pending: Vec<_> = users.map(|&node| graph[node].args[0]).collect();
    let mut is_wanted = vec![false; graph.nodes.len()];
    while let Some(node) = pending.pop() {
        let leads_on = matches!(
            graph[node].op,
            Op::Phi | Op::Reload(..) | Op::Select | Op::Binary(_) | Op::Unary(Unary::Floor)
        );
        if !std::mem::replace(&mut is_wanted[node.index()], true) && leads_on {
            pending.extend(graph[node].args.iter().filter(|&&arg| graph[arg].ty == Type::FLOAT));
        }
    }
    is_wanted
}

impl Narrowing {
    /// Follows the ranges once. Says whether that has changed how any of the candidates is held.
    fn give_way(&mut self, graph: &Graph, flow: &Flow, candidates: &[(Node, Lessons)]) -> bool {
        for &block in &flow.order {
            let is_header = flow.loop_headed_by(block).is_some();
            for &node in graph[block]
                .phis
                .iter()
                .chain(&graph[block].nodes)
                .filter(|&&node| graph[node].ty == Type::FLOAT)
            {
                self.ranges[node.index()] = match self.holdings[node.index()] {
                    Holding::Small(range) => Some(range),
                    Holding::Wide => Some(WIDE),
                    Holding::Float if is_header && graph[node].op == Op::Phi => None,
                    Holding::Float => self.follow(graph, node),
                };
            }
        }
        let mut has_changed = false;
        for &(phi, lessons) in candidates {
            // A first value of which nothing is known is checked before the loop.
            let first = graph[phi].args[0];
            let may_check = !lessons.has(ExitKind::LoopEntry) && graph.value_of(first).is_none();
            let first = self.range(graph, first).or(may_check.then_some(Range::SIGNED_HALF));
            let needed =
                first.zip(self.hull(graph, &graph[phi].args[1..])).map(|(first, later)| first.hull(later));
            let holding = match (self.holdings[phi.index()], needed) {
                (Holding::Small(range), Some(needed)) if needed.is_within(range) => continue,
                (Holding::Small(_), Some(needed)) if needed.is_within(SMALL) => Holding::Small(SMALL),
                (Holding::Wide, Some(_)) => continue,
                (_, Some(_)) if !lessons.has(ExitKind::Range) => Holding::Wide,
                _ => Holding::Float,
            };
            self.holdings[phi.index()] = holding;
            has_changed = true;
        }
        has_changed
    }

    fn range(&self, graph: &Graph, node: Node) -> Option<Range> {
        graph.float_of(node).map_or(self.ranges[node.index()], |float| whole_constant(float).map(Range::only))
    }

    fn hull(&self, graph: &Graph, nodes: &[Node]) -> Option<Range> {
        nodes.iter().map(|&node| self.range(graph, node)).reduce(|a, b| Some(a?.hull(b?)))?
    }

    fn follow(&self, graph: &Graph, node: Node) -> Option<Range> {
        match (graph[node].op, &graph[node].args[..]) {
            (Op::Unary(Unary::ToFloat), &[integer]) => {
                Some(graph[integer].range).filter(|range| range.is_within(Range::EXACT))
            }
            (Op::Phi | Op::Reload(..), inputs) | (Op::Select, [_, inputs @ ..]) => self.hull(graph, inputs),
            (Op::Unary(Unary::Floor), &[float]) => {
                match graph.operands_of(Op::Binary(Binary::FloatDiv), float) {
                    Some([a, b]) => self
                        .range(graph, a)
                        .filter(|_| self.range(graph, b).is_some_and(|b| b.low > 0))
                        .map(|a| a.hull(Range::only(0))),
                    None => self.range(graph, float),
                }
            }
            (op, &[a, b]) => {
                whole_operation(op, self.range(graph, a)?, self.range(graph, b)?).map(|(_, range)| range)
            }
            _ => None,
        }
    }
}

impl Rewriter for Narrowing {
    type State = ();

    fn prepare_loop(copier: &mut Copier<Self>, header: Block) -> Built {
        let old = copier.old;
        let entry = old[header].loop_start.expect("it is a header").entry;
        for &phi in &old[header].phis {
            let first = old[phi].args[0];
            if copier.pass.holdings[phi.index()] != Holding::Float && copier.pass.range(old, first).is_none()
            {
                let exit = copier.exit_like(entry, ExitKind::LoopEntry);
                let float = copier.copy_of(first);
                let whole = copier.add(Op::ToInteger { keeps_sign: true }, &[float], |_| exit)?;
                let small = copier.add(Op::Check(Test::Range(Range::SIGNED_HALF)), &[whole], |_| exit)?;
                copier.reducer.remember(Op::Unary(Unary::Truncate), &[float], small);
            }
        }
        Ok(())
    }

    fn node(copier: &mut Copier<Self>, node: Node) -> Built<Node> {
        let old = copier.old;
        let copy = copier.copy_node(node)?;
        // A turn starts with its poll.
        for &phi in old[copier.block].phis.iter().filter(|_| old[node].op == Op::Poll) {
            let float = copier.copy_of(phi);
            if let Some(whole) =
                copier.reducer.as_whole(float).filter(|_| copier.pass.holdings[phi.index()] == Holding::Wide)
            {
                let turn = old[node].exit.expect("a poll has an exit");
                copier.add(Op::Check(Test::Range(WIDE)), &[whole], |this| {
                    this.exit_like(turn, ExitKind::Range)
                })?;
            }
        }
        Ok(copy)
    }

    fn split(copier: &mut Copier<Self>, phi: Node, input: Node) -> Args {
        let value = copier.copy_of(input);
        match copier.pass.holdings[phi.index()] {
            Holding::Float => smallvec![value],
            _ => smallvec![copier.reducer.add(Op::Unary(Unary::Truncate), &[value])],
        }
    }

    fn assemble(copier: &mut Copier<Self>, phi: Node, parts: &[Node]) -> Node {
        match copier.pass.holdings[phi.index()] {
            Holding::Float => parts[0],
            _ => copier.reducer.add(Op::Unary(Unary::ToFloat), parts),
        }
    }

    fn phi_types(copier: &Copier<Self>, phi: Node) -> PhiTypes {
        smallvec![match copier.pass.holdings[phi.index()] {
            Holding::Float => (copier.old[phi].ty, copier.old[phi].range),
            Holding::Small(range) => (Type::INTEGER, range),
            Holding::Wide => (Type::INTEGER, Range::EXACT),
        }]
    }
}
