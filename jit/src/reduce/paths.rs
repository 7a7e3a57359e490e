//! Forking paths, joining them, and closing them into loops.

use super::{Built, Ended, Known, Reducer};
use crate::flow::Block;
use crate::graph::{Args, Memory, Node, Op, Range, Type, Unary};

/// The end of a block that is still open, with what is known there.
#[derive(Clone)]
pub struct Path {
    pub block: Block,
    pub(super) known: Known,
    /// Older nodes may have been made before a call, which would have spilled them.
    pub(super) first_since_call: Node,
}

impl Default for Path {
    fn default() -> Path {
        Path { block: Block::ENTRY, known: Known::default(), first_since_call: Node(0) }
    }
}

impl Path {
    pub fn bytes(&self) -> usize {
        self.known.bytes()
    }
}

impl Reducer {
    pub fn is_cold(&self) -> bool {
        self.graph[self.path.block].is_cold
    }

    /// Whether `node` has been made since the last call on this path.
    pub fn is_recent(&self, node: Node) -> bool {
        node >= self.path.first_since_call
    }

    /// Ends the path with an operation that has no successor.
    pub fn end<T>(&mut self, op: Op, args: &[Node]) -> Built<T> {
        let args: Args = args.iter().map(|&arg| self.refined(arg)).collect();
        self.append(op, &args);
        Err(Ended)
    }

    /// Branches on `condition`, whose outcome is not known. Gives the path where it holds, and goes on with the other.
    pub fn fork(&mut self, condition: Node) -> Path {
        self.append(Op::Branch, &[condition]);
        let before = self.path.clone();
        self.start_arm(condition, true);
        let taken = std::mem::replace(&mut self.path, before);
        self.start_arm(condition, false);
        taken
    }

    fn start_arm(&mut self, condition: Node, outcome: bool) {
        let block = self.graph.add_block(self.is_cold());
        self.graph.add_edge(self.path.block, block);
        self.path.block = block;
        self.assume(condition, outcome);
    }

    fn jump(&mut self, from: Block, to: Block) {
        let jump = self.graph.define(Op::Jump, &[]);
        self.graph[from].nodes.push(jump);
        self.graph.add_edge(from, to);
    }

    /// Goes on where several paths meet.
    pub fn join<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        let block = self.graph.add_block(true);
        for (index, path) in paths.enumerate() {
            self.jump(path.block, block);
            self.graph[block].is_cold &= self.graph[path.block].is_cold;
            if index == 0 {
                self.path = Path { block, ..path.clone() };
            }
            self.path.known.intersect(&path.known);
            self.path.first_since_call = self.path.first_since_call.max(path.first_since_call);
        }
    }

    /// The value that each of the paths which have just been joined supplies.
    pub fn phi(&mut self, inputs: &[Node]) -> Node {
        if inputs.iter().all(|&input| input == inputs[0]) {
            return inputs[0];
        }
        let origin = self.graph.origin(inputs[0]);
        let ty = self.graph.infer_type(Op::Phi, inputs);
        let common = self.refined(origin);
        let adds_nothing = self.graph[common].ty.is_within(ty)
            && self.graph[common].range.is_within(self.graph.infer_range(Op::Phi, inputs));
        if adds_nothing && inputs.iter().all(|&input| self.graph.origin(input) == origin) {
            return common;
        }
        if ty == Type::FLOAT
            && let Some(integers) = inputs.iter().map(|&input| self.as_whole(input)).collect::<Option<Args>>()
        {
            let integer = self.phi(&integers);
            return self.add(Op::Unary(Unary::ToFloat), &[integer]);
        }
        let graph = &mut self.graph;
        let same = graph[self.path.block].phis.iter().copied().find(|&phi| graph[phi].args[..] == *inputs);
        same.unwrap_or_else(|| {
            let phi = graph.define(Op::Phi, inputs);
            graph[self.path.block].phis.push(phi);
            phi
        })
    }

    /// Ends the block as the preheader of a loop that `writes` no more than this, and starts its header.
    pub fn open_loop(&mut self, writes: Memory) -> Block {
        let header = self.graph.add_block(self.is_cold());
        self.jump(self.path.block, header);
        self.path.block = header;
        self.forget(writes, None);
        header
    }

    /// A phi of the loop that has just been opened. The caller vouches for the values that later turns bring.
    pub fn loop_phi(&mut self, first: Node, ty: Type, range: Range) -> Node {
        let phi = self.graph.define(Op::Phi, &[first]);
        self.graph[phi].ty = ty;
        self.graph[phi].range = range;
        self.graph[self.path.block].phis.push(phi);
        phi
    }

    /// Ends the path with a jump back to `header`, with a value for each of its phis.
    pub fn close_loop<T>(&mut self, header: Block, inputs: &[Node]) -> Built<T> {
        for (index, &input) in inputs.iter().enumerate() {
            let input = self.refined(input);
            let phi = self.graph[header].phis[index];
            self.graph[phi].args.push(input);
        }
        self.jump(self.path.block, header);
        Err(Ended)
    }
}
