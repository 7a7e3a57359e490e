//! Escape analysis. A new table, closure or C data stays *removed*, a few values in the pass, until something needs its
//! address. It is then allocated with all that has been stored in it so far. An exit makes the ones that are still removed.
//!
//! That is valid since no other code can see an object whose address has gone nowhere. A closure must be made while its
//! variables are in their slots, so it is either removed for good or made where it stood.

mod accesses;
mod boxes;
mod joins;
mod objects;

use foldhash::HashMap;
use objects::{Contents, Object, Objects};
use smallvec::smallvec;
use vm::cdata::Class;
use vm::tier::View;

use super::copy::{self, Arrival, Copier, PhiTypes, Rewriter};
use crate::flow::{Block, Flow};
use crate::graph::{Args, Graph, Node, Op, Range, SnapshotId, Test, Type};
use crate::reduce::{Built, Ended};

/// With more objects than this at hand, new ones are allocated at once.
const MAX_OBJECTS: usize = 48;
/// The pass gives up once it has gone through so many parts of objects, for exits and where paths meet.
const MAX_WORK: usize = 50_000;

type Walk<'a, 'v> = Copier<'a, Escape<'v>>;

struct Escape<'v> {
    vm: &'v View<'v>,
    uses: &'v Uses,
    /// By phi: the class of its C data, if it is carried without its box.
    boxes: &'v [Option<Class>],
    /// By stand-in: the old node, and the position of its last use.
    allocations: HashMap<Node, Node>,
    last_uses: HashMap<Node, usize>,
    /// The old allocations that have to be real at the start of a loop, with its header.
    needed: Vec<(Node, Block)>,
    /// By header.
    carried: Vec<Vec<joins::Carried>>,
    /// The old allocations that are never made on some path.
    spared: Vec<Node>,
    /// By the old header of a loop, the new one.
    headers: Vec<(Block, Block)>,
    work: usize,
}

/// How the nodes of the old graph are used.
struct Uses {
    /// By node: its position in the order of the blocks.
    positions: Vec<usize>,
    /// By rank: the position of a block's start.
    starts: Vec<usize>,
    /// The position of the last use of each node, or of a proof about it.
    last: Vec<usize>,
    /// The closures that have to be made where they stand.
    is_pinned: Vec<bool>,
}

pub fn run(graph: &mut Graph, vm: &View<'_>) -> bool {
    if !graph.blocks.iter().flat_map(|block| &block.nodes).any(|&node| graph[node].op.is_allocation()) {
        return false;
    }
    let flow = graph.flow();
    let uses = Uses::of(graph, &flow);
    let boxes = boxes::classes_of_phis(graph, &flow);
    let (mut needed, mut work) = (Vec::new(), 0);
    loop {
        let count = needed.len();
        let carried = graph.blocks.iter().map(|_| Vec::new()).collect();
        let (allocations, last_uses, spared, headers) = Default::default();
        let (mut new, pass) = copy::rewrite(
            graph,
            &flow,
            Escape {
                vm,
                uses: &uses,
                boxes: &boxes,
                allocations,
                last_uses,
                needed,
                carried,
                spared,
                headers,
                work,
            },
        );
        if pass.work > MAX_WORK {
            return false;
        } else if pass.needed.len() == count {
            pass.charge_spared(graph, &flow, &mut new);
            *graph = new;
            return true;
        }
        (needed, work) = (pass.needed, pass.work);
    }
}

impl Uses {
    fn of(graph: &Graph, flow: &Flow) -> Uses {
        let (mut positions, mut starts) = (vec![0; graph.nodes.len()], vec![0]);
        for (rank, &block) in flow.order.iter().enumerate() {
            (graph[block].nodes.iter().zip(starts[rank]..))
                .for_each(|(node, at)| positions[node.index()] = at);
            starts.push(starts[rank] + graph[block].nodes.len());
        }
        let count = graph.nodes.len();
        let mut uses = Uses { positions, starts, last: vec![0; count], is_pinned: vec![false; count] };
        for (rank, &block) in flow.order.iter().enumerate() {
            let data = &graph[block];
            for &phi in &data.phis {
                for (&input, &from) in graph[phi].args.iter().zip(&data.predecessors) {
                    uses.note(graph, input, uses.starts[flow.rank(from) + 1] - 1, true);
                }
            }
            for &node in &data.nodes {
                for &arg in &graph[node].args {
                    uses.note(graph, arg, uses.positions[node.index()], graph[node].op != Op::Environment);
                }
            }
            let exits = data.nodes.iter().zip(uses.starts[rank]..);
            let exits = exits.filter_map(|(&node, position)| Some((graph[node].exit?, position)));
            for (exit, position) in exits.chain(data.loop_start.map(|start| (start.entry, uses.starts[rank])))
            {
                let snapshot = &graph[exit];
                for slot in &snapshot.slots {
                    uses.note(graph, slot.value, position, !snapshot.open_closures.contains(&slot.value));
                }
            }
        }
        uses
    }

    fn note(&mut self, graph: &Graph, node: Node, position: usize, pins: bool) {
        for used in [node, graph.holder(node)] {
            self.last[used.index()] = position.max(self.last[used.index()]);
        }
        self.is_pinned[node.index()] |= pins;
    }
}

impl Escape<'_> {
    fn use_until(&mut self, stand_in: Node, position: usize) {
        self.last_uses.entry(stand_in).and_modify(|last| *last = position.max(*last)).or_insert(position);
    }

    /// `object` is no longer of use on some path.
    fn note_end(&mut self, stand_in: Node, object: &Object) {
        self.spared.extend(matches!(object, Object::Removed(_)).then_some(self.allocations[&stand_in]));
    }

    /// A script may wait in a loop for the collector to run, so that still hears of the allocations which are gone.
    fn charge_spared(&self, old: &Graph, flow: &Flow, new: &mut Graph) {
        let homes = old.homes();
        for &(old_header, header) in &self.headers {
            if self
                .spared
                .iter()
                .any(|node| flow.within(homes[node.index()]) == flow.loop_headed_by(old_header))
            {
                let charge = new.define(Op::ChargeRemoved, &[]);
                new[header].nodes.insert(0, charge);
            }
        }
    }
}

impl Walk<'_, '_> {
    /// The removed object that the old `node` is, or leads into.
    fn removed_behind(&self, node: Node) -> Option<Node> {
        self.existing_copy(self.old.holder(node)).filter(|&copy| self.state.contents(copy).is_some())
    }

    fn remove(&mut self, node: Node) -> Node {
        let op = self.old[node].op;
        let parts: Args = self.old[node].args.iter().map(|&arg| Escape::operand(self, arg)).collect();
        self.stand_in_for(node, op, parts)
    }

    fn stand_in_for(&mut self, node: Node, op: Op, parts: Args) -> Node {
        let stand_in = self.reducer.graph.define(op, &parts);
        self.state.0.push((stand_in, Object::Removed(Contents { op, parts, members: Default::default() })));
        self.pass.allocations.insert(stand_in, node);
        stand_in
    }

    /// The proof that the old `node` gave while its object was removed, for `object` as it is now.
    fn prove_again(&mut self, node: Node, object: Node) -> Node {
        let data = &self.old[node];
        match data.ty {
            Type::RECORD => {
                let shape = self.shape_at_allocation(object);
                self.reducer.add(Op::Fields(Some(shape)), &[object])
            }
            Type::ELEMENT => {
                debug_assert_eq!(data.op.test(), Some(Test::InBounds));
                let args = [self.reducer.add(Op::Array, &[object]), self.copy_of(data.args[1])];
                self.reducer.add(Op::ElementAt, &args)
            }
            _ => self.reducer.add(data.op, &[object]),
        }
    }

    fn shape_at_allocation(&self, table: Node) -> vm::tier::ShapeId {
        match self.reducer.graph[table].op {
            Op::NewTable(blueprint, _) => blueprint.shape,
            _ => self.shape_at_allocation(self.reducer.graph[table].args[0]),
        }
    }
}

impl Rewriter for Escape<'_> {
    type State = Objects;

    fn node(copier: &mut Copier<Self>, node: Node) -> Built<Node> {
        if copier.pass.work > MAX_WORK {
            return Err(Ended);
        }
        let data = &copier.old[node];
        let is_pinned = matches!(data.op, Op::NewClosure(..)) && copier.pass.uses.is_pinned[node.index()];
        if data.op.is_allocation() && copier.state.0.len() >= MAX_OBJECTS {
            copier.drop_unused(copier.pass.uses.positions[node.index()]);
        }
        let object = data.args.first().and_then(|&first| copier.removed_behind(first));
        let copy = if data.op.is_allocation() && !is_pinned && copier.state.0.len() < MAX_OBJECTS {
            copier.remove(node)
        } else if let Some(result) = object.and_then(|object| copier.access(node, object)) {
            result?
        } else {
            copier.copy_node(node)?
        };
        if copier.state.get(copy).is_some() {
            copier.pass.use_until(copy, copier.pass.uses.last[node.index()]);
        }
        Ok(copy)
    }

    fn operand(copier: &mut Copier<Self>, node: Node) -> Node {
        let copy = copier.copy_of(node);
        let value = copier.real(copy);
        let is_proof = copier.old[node].ty.overlaps(Type::PERISHABLE | Type::POINTER);
        if is_proof && value != copy { copier.prove_again(node, value) } else { value }
    }

    fn snapshot(copier: &mut Copier<Self>, exit: SnapshotId) -> SnapshotId {
        let old = &copier.old[exit];
        let is_object = |slot: &crate::graph::Pending| {
            copier.existing_copy(slot.value).is_some_and(|copy| copier.state.get(copy).is_some())
        };
        if !old.slots.iter().any(is_object) {
            return copier.copy_snapshot(exit);
        }
        copier.pass.work += old.slots.len();
        let mut snapshot = old.clone();
        let mut made = Vec::new();
        for slot in &mut snapshot.slots {
            let copy = copier.copy_of(slot.value);
            slot.value = copier.for_exit(copy, &mut made);
        }
        copier.reducer.graph.add_snapshot(snapshot)
    }

    fn split(copier: &mut Copier<Self>, phi: Node, input: Node) -> Args {
        match copier.pass.boxes[phi.index()] {
            Some(_) => copier.unbox(phi, input),
            None => smallvec![Self::operand(copier, input)],
        }
    }

    fn assemble(copier: &mut Copier<Self>, phi: Node, parts: &[Node]) -> Node {
        let Some(class) = copier.pass.boxes[phi.index()] else { return parts[0] };
        let stand_in = copier.stand_in_for(phi, Op::Rebox(class), parts.into());
        copier.pass.use_until(stand_in, copier.pass.uses.last[phi.index()]);
        stand_in
    }

    fn phi_types(copier: &Copier<Self>, phi: Node) -> PhiTypes {
        match copier.pass.boxes[phi.index()] {
            Some(_) => smallvec![(Type::INTEGER, Range::FULL), (Type::CDATA | Type::NIL, Range::FULL)],
            None => smallvec![(copier.old[phi].ty, copier.old[phi].range)],
        }
    }

    fn join(copier: &mut Copier<Self>, block: Block, arrivals: &mut [Arrival<Self>]) {
        copier.join_objects(block, arrivals);
    }

    fn prepare_loop(copier: &mut Copier<Self>, header: Block) -> Built {
        copier.prepare_objects(header);
        copier.check_boxes(header)
    }

    fn start_loop(copier: &mut Copier<Self>, header: Block) {
        copier.pass.headers.push((header, copier.reducer.path.block));
        copier.add_phis(header);
    }

    fn end_turn(copier: &mut Copier<Self>, header: Block) -> Args {
        copier.finish_turn(header)
    }
}
