//! The rules that every graph keeps, whichever pass has made it.

use std::collections::BTreeSet;

use vm::tier::Tag;

use super::{Binary, Graph, Location, Memory, Node, NodeData, Op, Range, Test, Type};
use crate::flow::{Block, Flow};

/// The node that breaks a rule, and the rule.
#[derive(Debug, PartialEq, Eq)]
pub struct Violation(pub Node, pub &'static str);

type Verdict = Result<(), Violation>;

fn ensure(holds: bool, node: Node, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(Violation(node, rule)) }
}

struct Verifier<'a> {
    graph: &'a Graph,
    flow: Flow,
    /// By node: its block, and its place there. Phis have place 0.
    places: Vec<Option<(Block, usize)>>,
}

pub fn verify(graph: &Graph) -> Verdict {
    let mut verifier = Verifier { graph, flow: graph.flow(), places: vec![None; graph.nodes.len()] };
    for &block in &verifier.flow.order {
        let phis = graph[block].phis.iter().map(|&phi| (phi, 0));
        for (node, place) in phis.chain(graph[block].nodes.iter().copied().zip(1..)) {
            let earlier = verifier.places[node.index()].replace((block, place));
            ensure(earlier.is_none(), node, "a node has one place")?;
        }
    }
    verifier.flow.order.iter().try_for_each(|&block| verifier.block(block))?;
    verifier.proofs_are_fresh()
}

impl Verifier<'_> {
    fn block(&self, block: Block) -> Verdict {
        let data = &self.graph[block];
        for &phi in &data.phis {
            let inputs = &self.graph[phi].args;
            ensure(
                inputs.len() == data.predecessors.len(),
                phi,
                "a phi has an operand for each predecessor",
            )?;
            ensure(self.graph[phi].ty.is_within(Type::VALUE), phi, "a phi holds a value, and no proof")?;
            for (&input, &from) in inputs.iter().zip(&data.predecessors) {
                self.is_at_hand(phi, input, (from, usize::MAX))?;
                ensure(
                    self.graph[input].ty.is_within(self.graph[phi].ty),
                    phi,
                    "a phi's type covers its operands",
                )?;
            }
        }
        let last = *data.nodes.last().expect("every block that can be reached is ended");
        let successors = match self.graph[last].op {
            Op::Jump => 1,
            Op::Branch => 2,
            _ => 0,
        };
        ensure(data.successors.len() == successors, last, "a block has the successors that its end names")?;
        if let Some(start) = data.loop_start.filter(|_| self.flow.loop_headed_by(block).is_some()) {
            let before = (data.predecessors[0], usize::MAX);
            self.graph[start.entry]
                .slots
                .iter()
                .try_for_each(|slot| self.is_at_hand(last, slot.value, before))?;
        }
        data.nodes.iter().zip(1..).try_for_each(|(&node, place)| self.node(node, (block, place)))
    }

    fn is_at_hand(&self, user: Node, operand: Node, (block, place): (Block, usize)) -> Verdict {
        let data = &self.graph[operand];
        if data.op.is_floating() {
            // The allocation that a removed object names is not made.
            return data
                .args
                .iter()
                .skip(usize::from(data.op == Op::Removed))
                .try_for_each(|&part| self.is_at_hand(user, part, (block, place)));
        }
        let comes_first = |(home, at): (Block, usize)| {
            if home == block { at < place } else { self.flow.dominates(home, block) }
        };
        ensure(
            self.places[operand.index()].is_some_and(comes_first),
            user,
            "an operand is made before it is used",
        )
    }

    fn node(&self, node: Node, place: (Block, usize)) -> Verdict {
        let graph = self.graph;
        let data = &graph[node];
        let signature = data.op.signature();
        for (index, &operand) in data.args.iter().enumerate() {
            self.is_at_hand(node, operand, place)?;
            let wanted =
                signature.operands.get(index).or(signature.operands.last()).copied().unwrap_or(Type::NONE);
            let given = graph[operand].ty;
            ensure(
                given != Type::NONE && given.is_within(wanted),
                node,
                "an operand has the type that is wanted",
            )?;
        }
        ensure(data.exit.is_some() == signature.may_leave, node, "what may leave has an exit")?;
        for slot in data.exit.iter().flat_map(|&exit| &graph[exit].slots) {
            self.is_at_hand(node, slot.value, place)?;
            ensure(graph[slot.value].ty.is_within(Type::VALUE), node, "a slot holds a value")?;
        }
        ensure(
            graph.infer_type(data.op, &data.args).is_within(data.ty),
            node,
            "a type follows from the operands",
        )?;
        ensure(
            data.ty != Type::NONE || signature.result == Type::NONE,
            node,
            "a check that must fail ends its path",
        )?;
        self.particular_rules(node, place.0)
    }

    fn particular_rules(&self, node: Node, block: Block) -> Verdict {
        let graph = self.graph;
        let args = &graph[node].args;
        match graph[node].op {
            Op::Narrow(test) => {
                ensure(self.is_implied(block, test, args), node, "a branch has made the test")
            }
            Op::FloorDivide | Op::Modulo => {
                ensure(graph[args[1]].range.low > 0, node, "the divisor is positive")
            }
            Op::Binary(Binary::Div) => {
                ensure(!graph[args[1]].range.contains(0), node, "the divisor is not zero")
            }
            Op::Character => ensure(graph[args[0]].range.is_within(Range::BYTE), node, "the code is a byte"),
            Op::Fields(Some(shape)) => {
                let has_shape =
                    |op: Op, _: usize| matches!(op, Op::NewTable(blueprint, _) if blueprint.shape == shape);
                ensure(self.is_made_by(args[0], &has_shape), node, "the table is new")
            }
            Op::ElementAt if graph[args[0]].ty == Type::ARRAY => {
                let has_key = |op: Op, parts: usize| match (op, graph.int_of(args[1])) {
                    (Op::NewTable(blueprint, _), Some(key @ 1..)) => {
                        usize::from(blueprint.field_count) + (key as usize) < parts
                    }
                    _ => false,
                };
                ensure(
                    self.is_made_by(graph.holder(args[0]), &has_key),
                    node,
                    "the table is new, and has the key",
                )
            }
            Op::Storage => ensure(
                self.is_made_by(args[0], &|op, _| matches!(op, Op::NewStruct(..))),
                node,
                "the struct is new",
            ),
            Op::Fields(None) => ensure(graph.value_of(args[0]).is_some(), node, "the table is a constant"),
            Op::AddField(..) | Op::Append { .. } => {
                ensure(graph.holder(args[1]) == graph.origin(args[0]), node, "the proof is of the same table")
            }
            _ => Ok(()),
        }
    }

    /// Whether on every path `object` is made by an operation that fits, given its count of operands.
    fn is_made_by(&self, object: Node, fits: &dyn Fn(Op, usize) -> bool) -> bool {
        let data = &self.graph[self.graph.origin(object)];
        match data.op {
            Op::Phi => data.args.iter().all(|&input| input < object && self.is_made_by(input, fits)),
            op => fits(op, data.args.len()),
        }
    }

    /// Whether the one way into `block` is a branch that shows `test` to hold.
    fn is_implied(&self, block: Block, test: Test, args: &[Node]) -> bool {
        let &[from] = &self.graph[block].predecessors[..] else { return false };
        let end = &self.graph[*self.graph[from].nodes.last().expect("it is ended")];
        end.op == Op::Branch && self.implies(end.args[0], self.graph[from].successors[0] == block, test, args)
    }

    fn implies(&self, condition: Node, outcome: bool, test: Test, args: &[Node]) -> bool {
        let graph = self.graph;
        let parts = &graph[condition].args;
        let is_about_them = || parts.iter().zip(args).all(|(&a, &b)| graph.origin(a) == graph.origin(b));
        match (graph[condition].op, outcome) {
            (Op::Is(made), true) => made == test && is_about_them(),
            (Op::Is(Test::Type(tags)), false) => test == Test::Type(Type::VALUE - tags) && is_about_them(),
            (Op::Not, _) => self.implies(parts[0], !outcome, test, args),
            (Op::Both, true) | (Op::Either, false) => {
                parts.iter().any(|&part| self.implies(part, outcome, test, args))
            }
            _ => false,
        }
    }

    /// No path from a proof to its use writes what the proof has read.
    fn proofs_are_fresh(&self) -> Verdict {
        let graph = self.graph;
        let mut at_ends: Vec<Vec<Node>> = vec![Vec::new(); graph.blocks.len()];
        for &block in &self.flow.order {
            let mut earlier = self
                .flow
                .predecessors(block)
                .iter()
                .filter(|&&from| self.flow.rank(from) < self.flow.rank(block));
            let mut fresh = earlier.next().map_or_else(Vec::new, |first| at_ends[first.index()].clone());
            earlier.for_each(|from| fresh.retain(|proof| at_ends[from.index()].contains(proof)));
            if let Some(id) = self.flow.loop_headed_by(block) {
                let writes = graph.writes_of(&self.flow, id);
                let is_ended = |proof| graph.nodes_of(&self.flow, id).any(|node| self.ends(node, proof));
                fresh.retain(|&proof| !(self.perishes_with(proof).overlaps(writes) && is_ended(proof)));
            }
            for &node in &graph[block].nodes {
                let data = &graph[node];
                let mut proofs =
                    data.args.iter().filter(|&&operand| graph[operand].ty.overlaps(Type::PERISHABLE));
                ensure(
                    proofs.all(|proof| fresh.contains(proof)),
                    node,
                    "a proof is used before it perishes",
                )?;
                fresh.retain(|&proof| !self.ends(node, proof));
                fresh.extend(data.ty.overlaps(Type::PERISHABLE).then_some(node));
            }
            at_ends[block.index()] = fresh;
        }
        Ok(())
    }

    fn ends(&self, node: Node, proof: Node) -> bool {
        let graph = self.graph;
        let NodeData { op, ref args, .. } = graph[node];
        let keeps_tags = match (graph[proof].op, op) {
            (Op::Check(Test::AllAre(tag)), Op::Store(Location::Element)) => {
                graph[args[1]].ty == Type::of(tag)
            }
            (Op::Check(Test::AllAre(tag)), Op::StorePair) => tag == Tag::Float,
            _ => false,
        };
        let is_apart = || {
            graph.table_touched(op, args).is_some_and(|table| {
                let holders = self.sources(graph.holder(proof));
                self.sources(table).iter().all(|&a| holders.iter().all(|&b| !graph.may_alias(a, b)))
            })
        };
        self.perishes_with(proof).overlaps(op.signature().writes) && !keeps_tags && !is_apart()
    }

    /// The values that `node` is one of. A new table is a phi once each path allocates it for itself.
    fn sources(&self, node: Node) -> Vec<Node> {
        let (mut sources, mut pending) = (Vec::new(), BTreeSet::from([node]));
        while let Some(node) = pending.pop_last() {
            let data = &self.graph[node];
            if data.op == Op::Phi && data.args.iter().all(|&input| input < node) {
                pending.extend(data.args.iter().map(|&input| self.graph.origin(input)));
            } else {
                sources.push(node);
            }
        }
        sources
    }

    fn perishes_with(&self, proof: Node) -> Memory {
        match self.graph[proof].op {
            Op::AddField(..) => Memory::SHAPE,
            // Notes and the values of other entries are of no concern between the test and the store.
            op if op.test() == Some(Test::Overwritable) => Memory::STRUCTURE,
            op => op.signature().reads,
        }
    }
}
