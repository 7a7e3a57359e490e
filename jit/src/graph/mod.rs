//! The Lua-level graph: checks, loads, allocations and calls, in SSA form.
//!
//! A check gives its operand back narrowed, or gives a proof, and an operation that touches memory takes only that. So
//! no pass can move a load above its check without breaking a rule that `verify` knows.

mod infer;
mod loops;
mod memory;
mod op;
mod print;
mod routine;
mod signature;
mod snapshot;
mod types;
mod verify;
#[cfg(test)]
mod verify_tests;

pub use infer::range_of;
pub use loops::{CountedLoop, LoopStart};
pub use memory::Memory;
pub use op::{Binary, Field, FloatRelation, Location, Math, Op, Relation, ShapeSet, Test, Unary};
pub use print::Printer;
pub use routine::{Answer, Routine};
pub use signature::{Mobility, type_of_scalar};
use smallvec::SmallVec;
pub use snapshot::{Pending, Snapshot, SnapshotId};
pub use types::{Range, Type};
pub use verify::{Violation, verify};
use vm::tier::{Closure, Gc, Object, Proto, ShapeId, Tag, Val};

use crate::flow::{Block, Blocks, Flow};

/// An operation, and the value that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub u32);

impl Node {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Args = SmallVec<[Node; 4]>;
pub type Shapes = SmallVec<[ShapeId; 4]>;

#[derive(Clone)]
pub struct NodeData {
    pub op: Op,
    pub args: Args,
    pub ty: Type,
    /// It says nothing unless the value is an integer.
    pub range: Range,
    pub exit: Option<SnapshotId>,
}

#[derive(Default)]
pub struct BlockData {
    /// In the order of the operands of its phis. A loop's header has its preheader first.
    pub predecessors: Blocks,
    /// For a branch, where it goes if the condition holds, and if not. Neither has another predecessor.
    pub successors: Blocks,
    pub phis: Vec<Node>,
    /// The last one ends the block.
    pub nodes: Vec<Node>,
    pub is_cold: bool,
    pub loop_start: Option<LoopStart>,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<NodeData>,
    pub blocks: Vec<BlockData>,
    pub snapshots: Vec<Snapshot>,
    pub shape_sets: Vec<Shapes>,
    floating: foldhash::HashMap<Op, Node>,
}

macro_rules! indices {
    ($($index:ty => $field:ident: $output:ty,)*) => {$(
        impl std::ops::Index<$index> for Graph {
            type Output = $output;

            fn index(&self, index: $index) -> &$output {
                &self.$field[index.0 as usize]
            }
        }

        impl std::ops::IndexMut<$index> for Graph {
            fn index_mut(&mut self, index: $index) -> &mut $output {
                &mut self.$field[index.0 as usize]
            }
        }
    )*};
}

indices! {
    Node => nodes: NodeData,
    Block => blocks: BlockData,
    ShapeSet => shape_sets: Shapes,
}

impl Graph {
    /// A node that is in no block yet.
    pub fn define(&mut self, op: Op, args: &[Node]) -> Node {
        let ty = self.infer_type(op, args);
        let range = if ty.overlaps(Type::INTEGER) { self.infer_range(op, args) } else { Range::FULL };
        self.nodes.push(NodeData { op, args: Args::from_slice(args), ty, range, exit: None });
        Node(self.nodes.len() as u32 - 1)
    }

    /// The one node of an operation that has no operands and is in no block.
    pub fn floating(&mut self, op: Op) -> Node {
        self.floating.get(&op).copied().unwrap_or_else(|| {
            let node = self.define(op, &[]);
            self.floating.insert(op, node);
            node
        })
    }

    pub fn constant(&mut self, value: impl Into<Val>) -> Node {
        self.floating(Op::Constant(value.into().into()))
    }

    pub fn int(&mut self, n: i64) -> Node {
        self.constant(Val::int(n))
    }

    pub fn add_block(&mut self, is_cold: bool) -> Block {
        self.blocks.push(BlockData { is_cold, ..BlockData::default() });
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn add_edge(&mut self, from: Block, to: Block) {
        self[from].successors.push(to);
        self[to].predecessors.push(from);
    }

    /// Puts a new node last in `block`, before the one that ends it.
    pub fn insert_at_end(&mut self, block: Block, op: Op, args: &[Node], exit: Option<SnapshotId>) -> Node {
        let node = self.define(op, args);
        self[node].exit = exit;
        let nodes = &mut self[block].nodes;
        nodes.insert(nodes.len() - 1, node);
        node
    }

    /// Puts `node`, which has been taken out of a loop, last in the preheader. If it may leave, it then leaves by `entry`.
    pub fn move_to_end(&mut self, preheader: Block, node: Node, entry: SnapshotId) {
        let nodes = &mut self[preheader].nodes;
        nodes.insert(nodes.len() - 1, node);
        if let Some(exit) = self[node].exit {
            self[exit].blamed.clone().into_iter().for_each(|site| self[entry].blame(site));
            self[node].exit = Some(entry);
        }
    }

    /// By node: its block. Floating nodes have the first.
    pub fn homes(&self) -> Vec<Block> {
        let mut homes = vec![Block::ENTRY; self.nodes.len()];
        for (data, block) in self.blocks.iter().zip(0..) {
            data.phis.iter().chain(&data.nodes).for_each(|node| homes[node.index()] = Block(block));
        }
        homes
    }

    /// An empty graph for a copy of this one.
    pub fn successor(&self) -> Graph {
        Graph {
            nodes: Vec::with_capacity(self.nodes.len()),
            shape_sets: self.shape_sets.clone(),
            ..Graph::default()
        }
    }

    pub fn shape_set(&mut self, shapes: &[ShapeId]) -> ShapeSet {
        let known = self.shape_sets.iter().position(|known| known[..] == *shapes);
        ShapeSet(known.unwrap_or_else(|| {
            self.shape_sets.push(Shapes::from_slice(shapes));
            self.shape_sets.len() - 1
        }) as u32)
    }

    pub fn flow(&self) -> Flow {
        Flow::new(self.blocks.len(), |block| self[block].successors.clone())
    }

    pub fn value_of(&self, node: Node) -> Option<Val> {
        if let Op::Constant(constant) = self[node].op { Some(constant.value()) } else { None }
    }

    pub fn object_of<T: Object>(&self, node: Node) -> Option<Gc<T>> {
        self.value_of(node)?.to()
    }

    pub fn int_of(&self, node: Node) -> Option<i64> {
        self.value_of(node).filter(|value| value.tag() == Tag::Int).map(|value| value.bits() as i64)
    }

    pub fn float_of(&self, node: Node) -> Option<f64> {
        self.value_of(node)
            .filter(|value| value.tag() == Tag::Float)
            .map(|value| f64::from_bits(value.bits()))
    }

    /// The operands of `node`, if it is of `op`.
    pub fn operands_of<const N: usize>(&self, op: Op, node: Node) -> Option<[Node; N]> {
        self[node].args[..].try_into().ok().filter(|_| self[node].op == op)
    }

    /// The node that `node` is a narrowed form of, or itself.
    pub fn origin(&self, mut node: Node) -> Node {
        while self[node].op.test().is_some_and(Test::narrows) {
            node = self[node].args[0];
        }
        node
    }

    /// The operations of `node`, and of the nodes that it is a narrowed form of.
    pub fn lineage(&self, node: Node) -> impl Iterator<Item = Op> {
        let wider =
            |&node: &Node| self[node].op.test().filter(|test| test.narrows()).map(|_| self[node].args[0]);
        std::iter::successors(Some(node), wider).map(|node| self[node].op)
    }

    /// The function that `closure` is known to be of.
    pub fn code_of(&self, closure: Node) -> Option<Gc<Proto>> {
        self.lineage(closure).find_map(|op| match op {
            Op::Constant(constant) => constant.value().to::<Closure>().map(|closure| closure.proto),
            Op::NewClosure(proto, _) | Op::Check(Test::Code(proto)) | Op::Narrow(Test::Code(proto)) => {
                Some(proto)
            }
            _ => None,
        })
    }

    /// The object that a proof leads into, or else the origin of `node`.
    pub fn holder(&self, node: Node) -> Node {
        let data = &self[node];
        if data.ty.overlaps(Type::PERISHABLE | Type::POINTER) {
            self.holder(data.args[0])
        } else {
            self.origin(node)
        }
    }

    /// Whether two holders may be one object. A new object is no value that was there before it.
    pub fn may_alias(&self, a: Node, b: Node) -> bool {
        let is_constant = |node: Node| self[node].op.is_floating();
        let differs = |new: Node, other: Node| {
            self[new].op.has_new_identity()
                && (other < new || is_constant(other) || self[other].op.has_new_identity())
        };
        a == b || !(differs(a, b) || differs(b, a) || is_constant(a) && is_constant(b))
    }

    /// The table that an operation reads or writes, if it touches no other.
    pub fn table_touched(&self, op: Op, args: &[Node]) -> Option<Node> {
        let test = op.any_test();
        let is_of_one_table = matches!(test, Some(Test::Shapes(_) | Test::InBounds))
            || matches!(op, Op::Load(location) | Op::Store(location) if matches!(location, Location::Field(_) | Location::Element))
            || matches!(
                op,
                Op::Fields(_)
                    | Op::AddField(..)
                    | Op::Metatable
                    | Op::SetMetatable
                    | Op::Array
                    | Op::FillList(..)
            )
            || matches!(op, Op::HasFlags(_) | Op::Append { .. } | Op::Pop);
        is_of_one_table.then(|| self.holder(args[0]))
    }
}
