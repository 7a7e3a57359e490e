//! From the Lua-level graph to the machine-level one. This is the only part that knows how objects are laid out.
//!
//! Each node becomes all the parts that a user might want of it, where it stands. The back end drops the unused ones.

mod allocation;
mod calls;
mod conditions;
mod emit;
mod entries;
mod exits;
mod foreign;
mod frames;
mod history;
mod numbers;
mod operation;
mod tables;
mod values;

use values::Parts;
use vm::tier::{Details, Gc, Proto, Unit, View};

use crate::flow::Block;
use crate::graph::{Graph, Node, Op, Test, Type};
use crate::machine::{self, End, ExitId};

struct Lowerer<'a, 'v> {
    graph: &'a Graph,
    vm: &'a mut View<'v>,
    unit: &'a Unit,
    details: Details,
    /// Its first blocks are those of `graph`.
    out: machine::Graph,
    block: Block,
    /// By node.
    parts: Vec<Parts>,
    is_read_as_float: Vec<bool>,
    /// By snapshot.
    exits: Vec<Option<ExitId>>,
    makes_calls: bool,
}

/// The machine's form of `graph`, and `details` with all that this refers to.
pub fn lower(graph: &Graph, vm: &mut View<'_>, unit: &Unit, details: Details) -> (machine::Graph, Details) {
    let flow = graph.flow();
    let mut lowerer = Lowerer {
        graph,
        vm,
        unit,
        details,
        out: machine::Graph::default(),
        block: Block::ENTRY,
        parts: vec![Parts::None; graph.nodes.len()],
        is_read_as_float: vec![false; graph.nodes.len()],
        exits: vec![None; graph.snapshots.len()],
        makes_calls: false,
    };
    let blank =
        |block: &crate::graph::BlockData| machine::BlockData { is_cold: block.is_cold, ..Default::default() };
    lowerer.out.blocks = graph.blocks.iter().map(blank).collect();
    flow.order.iter().flat_map(|&block| &graph[block].nodes).for_each(|&node| lowerer.survey(node));
    flow.order.iter().for_each(|&block| lowerer.lower_block(block));
    lowerer.finish()
}

impl Lowerer<'_, '_> {
    /// Notes what earlier nodes need to know of `node`.
    fn survey(&mut self, node: Node) {
        let data = &self.graph[node];
        match data.op {
            Op::Enter => {}
            Op::TailCall | Op::TailCallFrom(_) => self.makes_calls = true,
            Op::AsFloat | Op::Check(Test::Type(_)) | Op::Narrow(Test::Type(_)) if data.ty == Type::FLOAT => {
                self.is_read_as_float[self.graph.origin(data.args[0]).index()] = true;
            }
            op => self.makes_calls |= op.signature().is_call(),
        }
    }

    fn lower_block(&mut self, block: Block) {
        let data = &self.graph[block];
        self.block = block;
        for &phi in &data.phis {
            self.parts[phi.index()] = self.phi(phi);
        }
        for &node in &data.nodes {
            match self.graph[node].op {
                Op::Jump => self.jump(block, data.successors[0]),
                Op::Branch => {
                    let condition = self.word(self.graph[node].args[0]);
                    self.end(End::Branch(condition, data.successors[0], data.successors[1]));
                }
                _ => self.parts[node.index()] = self.operation(node),
            }
        }
    }

    fn jump(&mut self, from: Block, to: Block) {
        let graph = self.graph;
        let index =
            graph[to].predecessors.iter().position(|&block| block == from).expect("there is such an edge");
        let mut inputs = smallvec::SmallVec::<[_; 16]>::new();
        for &phi in &graph[to].phis {
            inputs.extend(self.columns(graph[phi].args[index], graph[phi].ty).into_iter().flatten());
        }
        let inputs = self.out.list(&inputs);
        self.end(End::Jump(to, inputs));
    }

    /// The address of a function, which the unit then dies with.
    fn function(&mut self, proto: Gc<Proto>) -> machine::V {
        self.details.objects.push(proto.chunk.into());
        self.address(proto.address())
    }

    fn finish(mut self) -> (machine::Graph, Details) {
        let details = &mut self.details;
        details.objects.sort_unstable_by_key(|object| object.bits());
        details.objects.dedup_by_key(|object| object.bits());
        details.objects.shrink_to_fit();
        details.shapes.sort_unstable();
        details.shapes.dedup();
        details.exits.shrink_to_fit();
        details.shapes.iter().for_each(|&shape| self.vm.keep_shape(shape));
        (self.out, self.details)
    }
}
