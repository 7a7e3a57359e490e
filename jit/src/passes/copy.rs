//! Copying a graph through a `Reducer`, with the changes that a pass asks for on the way.
//!
//! Unlike the translator, a copy knows what each loop writes, so what is known before a loop may last into it.

use smallvec::{SmallVec, smallvec};

use crate::flow::{Block, Flow};
use crate::graph::{Args, Graph, LoopStart, Node, Op, Range, SnapshotId, Type};
use crate::reduce::{Built, Ended, Path, Reducer};

/// The type and the range of each new phi that stands for an old one.
pub type PhiTypes = SmallVec<[(Type, Range); 2]>;

/// What a pass does differently from a plain copy. Arguments name nodes and blocks of the old graph, and results
/// those of the new one.
pub trait Rewriter: Sized {
    /// What it tracks along each path.
    type State: Clone + Default;

    fn node(copier: &mut Copier<Self>, node: Node) -> Built<Node> {
        copier.copy_node(node)
    }

    fn operand(copier: &mut Copier<Self>, node: Node) -> Node {
        copier.copy_of(node)
    }

    fn snapshot(copier: &mut Copier<Self>, exit: SnapshotId) -> SnapshotId {
        copier.copy_snapshot(exit)
    }

    /// The values that are passed for `input` to the phis that stand for `phi`.
    fn split(copier: &mut Copier<Self>, _phi: Node, input: Node) -> Args {
        smallvec![Self::operand(copier, input)]
    }

    /// The value of `phi`, given those phis.
    fn assemble(_copier: &mut Copier<Self>, _phi: Node, parts: &[Node]) -> Node {
        parts[0]
    }

    /// Those of the phi of a loop.
    fn phi_types(copier: &Copier<Self>, phi: Node) -> PhiTypes {
        smallvec![(copier.old[phi].ty, copier.old[phi].range)]
    }

    /// Goes on where several paths meet at the start of `block`.
    fn join(copier: &mut Copier<Self>, _block: Block, arrivals: &mut [Arrival<Self>]) {
        copier.reducer.join(arrivals.iter().map(|arrival| &arrival.path));
    }

    /// Comes last before a loop.
    fn prepare_loop(_copier: &mut Copier<Self>, _header: Block) -> Built {
        Ok(())
    }

    /// Comes first in a loop, and may give it more phis.
    fn start_loop(_copier: &mut Copier<Self>, _header: Block) {}

    /// Comes last in a turn, and gives a value for each of those.
    fn end_turn(_copier: &mut Copier<Self>, _header: Block) -> Args {
        Args::new()
    }
}

/// A path that waits at the start of a block.
pub struct Arrival<R: Rewriter> {
    pub path: Path,
    pub state: R::State,
    /// For each phi of the block, what `Rewriter::split` has given.
    inputs: Vec<Args>,
}

pub struct Copier<'a, R: Rewriter> {
    pub old: &'a Graph,
    pub flow: &'a Flow,
    pub reducer: Reducer,
    pub pass: R,
    pub state: R::State,
    /// The old block that is being copied.
    pub block: Block,
    copies: Vec<Option<Node>>,
    snapshots: Vec<Option<SnapshotId>>,
    arrivals: Vec<Vec<Arrival<R>>>,
    /// By the old header of a loop, the new one.
    headers: Vec<Block>,
}

pub fn rewrite<R: Rewriter>(old: &Graph, flow: &Flow, pass: R) -> (Graph, R) {
    let mut copier = Copier {
        old,
        flow,
        reducer: Reducer::new(old.successor()),
        pass,
        state: R::State::default(),
        block: Block::ENTRY,
        copies: vec![None; old.nodes.len()],
        snapshots: vec![None; old.snapshots.len()],
        arrivals: old.blocks.iter().map(|_| Vec::new()).collect(),
        headers: vec![Block::ENTRY; old.blocks.len()],
    };
    copier.arrive(Block::ENTRY, Vec::new());
    flow.order.iter().for_each(|&block| _ = copier.copy_block(block));
    (copier.reducer.graph, copier.pass)
}

impl<R: Rewriter> Copier<'_, R> {
    /// What stands for the old `node`.
    pub fn copy_of(&mut self, node: Node) -> Node {
        self.copies[node.index()].unwrap_or_else(|| {
            let data = &self.old[node];
            let args: Args = data.args.iter().map(|&arg| self.copy_of(arg)).collect();
            let graph = &mut self.reducer.graph;
            // Only a floating node, or the allocation that a removed object names, has not been met in a block.
            let copy = if args.is_empty() && data.op.is_floating() {
                graph.floating(data.op)
            } else {
                graph.define(data.op, &args)
            };
            *self.copies[node.index()].insert(copy)
        })
    }

    /// The same, if the copy has come to it.
    pub fn existing_copy(&self, node: Node) -> Option<Node> {
        self.copies[node.index()]
    }

    pub fn copy_snapshot(&mut self, exit: SnapshotId) -> SnapshotId {
        self.snapshots[exit.0 as usize].unwrap_or_else(|| {
            let mut snapshot = self.old[exit].clone();
            snapshot.slots.iter_mut().for_each(|slot| slot.value = self.copy_of(slot.value));
            snapshot.open_closures.clear();
            *self.snapshots[exit.0 as usize].insert(self.reducer.graph.add_snapshot(snapshot))
        })
    }

    /// Adds an operation that may leave by what `exit` gives.
    pub fn add(&mut self, op: Op, args: &[Node], exit: impl FnOnce(&mut Self) -> SnapshotId) -> Built<Node> {
        let result = match op {
            Op::Exit | Op::Return | Op::ReturnFrom(_) | Op::TailCall | Op::TailCallFrom(_) => {
                self.reducer.end(op, args)
            }
            _ => self.reducer.try_add(op, args),
        };
        if self.reducer.first_unattached().is_some() {
            let exit = exit(self);
            self.reducer.attach(exit);
        }
        result
    }

    /// Adds an operation in place of the old `node`, with its exit.
    pub fn replace(&mut self, node: Node, op: Op, args: &[Node]) -> Built<Node> {
        self.add(op, args, |this| {
            R::snapshot(this, this.old[node].exit.expect("only what could leave still can"))
        })
    }

    pub fn copy_node(&mut self, node: Node) -> Built<Node> {
        let data = &self.old[node];
        // The reducer works out afresh whether a store keeps the tag.
        let count = if let Op::Store(_) = data.op { 2 } else { data.args.len() };
        let args: Args = data.args[..count].iter().map(|&arg| R::operand(self, arg)).collect();
        self.replace(node, data.op, &args)
    }

    /// Does `work` on a path that waits.
    pub fn on<T>(&mut self, arrival: &mut Arrival<R>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.exchange(arrival);
        let result = work(self);
        self.exchange(arrival);
        result
    }

    fn exchange(&mut self, arrival: &mut Arrival<R>) {
        std::mem::swap(&mut self.reducer.path, &mut arrival.path);
        std::mem::swap(&mut self.state, &mut arrival.state);
    }

    fn arrive(&mut self, block: Block, inputs: Vec<Args>) {
        let mut arrival = Arrival { path: Path::default(), state: R::State::default(), inputs };
        self.exchange(&mut arrival);
        self.arrivals[block.index()].push(arrival);
    }

    fn copy_block(&mut self, block: Block) -> Built {
        let old = self.old;
        let mut arrivals = std::mem::take(&mut self.arrivals[block.index()]);
        self.block = block;
        match &mut arrivals[..] {
            [] => return Err(Ended),
            [only] => self.exchange(only),
            several => R::join(self, block, several),
        }
        if self.flow.loop_headed_by(block).is_some() {
            self.open_loop(block)?;
        } else {
            for (index, &phi) in old[block].phis.iter().enumerate() {
                let column = |part: usize| {
                    arrivals.iter().map(|arrival| arrival.inputs[index][part]).collect::<Args>()
                };
                let parts: Args = (0..arrivals[0].inputs[index].len())
                    .map(|part| self.reducer.phi(&column(part)))
                    .collect();
                self.copies[phi.index()] = Some(R::assemble(self, phi, &parts));
            }
        }
        for &node in &old[block].nodes {
            match old[node].op {
                Op::Jump => self.jump(old[block].successors[0])?,
                Op::Branch => self.branch(old[node].args[0], &old[block].successors),
                _ => self.copies[node.index()] = Some(R::node(self, node)?),
            }
        }
        Ok(())
    }

    fn branch(&mut self, condition: Node, targets: &[Block]) {
        let condition = R::operand(self, condition);
        if let Some(outcome) = self.reducer.outcome(condition) {
            return self.arrive(targets[usize::from(!outcome)], Vec::new());
        }
        let taken =
            Arrival { path: self.reducer.fork(condition), state: self.state.clone(), inputs: Vec::new() };
        for (block, &target) in [taken.path.block, self.reducer.path.block].into_iter().zip(targets) {
            self.reducer.graph[block].is_cold |= self.old[target].is_cold;
        }
        self.arrivals[targets[0].index()].push(taken);
        self.arrive(targets[1], Vec::new());
    }

    /// What is passed to each of `phis` on the way from `from`.
    fn inputs(&mut self, phis: &[Node], from: Block, to: Block) -> Vec<Args> {
        let index =
            self.old[to].predecessors.iter().position(|&block| block == from).expect("there is such an edge");
        let parts = |&phi: &Node| R::split(self, phi, self.old[phi].args[index]);
        let mut inputs: Vec<Args> = phis.iter().map(parts).collect();
        inputs.iter_mut().flatten().for_each(|input| *input = self.reducer.refined(*input));
        inputs
    }

    fn jump(&mut self, target: Block) -> Built {
        let is_header = self.flow.loop_headed_by(target).is_some();
        if is_header && self.flow.dominates(target, self.block) {
            let mut inputs: Args =
                self.inputs(&self.changing_phis(target), self.block, target).into_iter().flatten().collect();
            inputs.extend(R::end_turn(self, target));
            return self.reducer.close_loop(self.headers[target.index()], &inputs);
        }
        let inputs =
            if is_header { Vec::new() } else { self.inputs(&self.old[target].phis, self.block, target) };
        self.arrive(target, inputs);
        Ok(())
    }

    /// The phis of a loop that some turn gives another value.
    fn changing_phis(&self, header: Block) -> Vec<Node> {
        let changes =
            |&phi: &Node| self.old[phi].args[1..].iter().any(|&input| self.old.origin(input) != phi);
        self.old[header].phis.iter().copied().filter(changes).collect()
    }

    fn open_loop(&mut self, header: Block) -> Built {
        let old = self.old;
        let start = old[header].loop_start.expect("the translator has marked each loop");
        let changing = self.changing_phis(header);
        for &phi in old[header].phis.iter().filter(|phi| !changing.contains(phi)) {
            self.copies[phi.index()] = Some(R::operand(self, old[phi].args[0]));
        }
        R::prepare_loop(self, header)?;
        // The type of such a phi may rest on a check that has just been added.
        for &phi in old[header].phis.iter().filter(|phi| !changing.contains(phi)) {
            self.copies[phi.index()] = self.copies[phi.index()].map(|first| self.reducer.refined(first));
        }
        let firsts = self.inputs(&changing, old[header].predecessors[0], header);
        let entry = R::snapshot(self, start.entry);
        let id = self.flow.loop_headed_by(header).expect("it is a header");
        let new_header = self.reducer.open_loop(old.writes_of(self.flow, id));
        self.reducer.graph[new_header].loop_start = Some(LoopStart { entry, ..start });
        self.headers[header.index()] = new_header;
        for (phi, firsts) in changing.into_iter().zip(firsts) {
            let parts = firsts.into_iter().zip(R::phi_types(self, phi));
            let parts: Args =
                parts.map(|(first, (ty, range))| self.reducer.loop_phi(first, ty, range)).collect();
            self.copies[phi.index()] = Some(R::assemble(self, phi, &parts));
        }
        R::start_loop(self, header);
        Ok(())
    }

    /// An exit to the same place as the old `exit`, which teaches a lesson of this kind.
    pub fn exit_like(&mut self, exit: SnapshotId, kind: vm::tier::ExitKind) -> SnapshotId {
        let exit = R::snapshot(self, exit);
        self.reducer.graph.derive_snapshot(exit, kind)
    }
}
