//! Adding nodes to a graph along its paths. An operation that can be simplified is, and one that has been done already
//! is reused. The translator makes a graph through this, and so does each pass that copies one.

mod arithmetic;
mod conditions;
mod facts;
mod memory;
mod paths;

pub use arithmetic::{whole_constant, whole_operation};
use facts::{Facts, Key, Known};
pub use paths::Path;

use crate::graph::{Args, Graph, Memory, Mobility, Node, Op, SnapshotId, Test, Type};

/// The path that was being built has ended: in a jump, a return or an exit.
pub struct Ended;
pub type Built<T = ()> = Result<T, Ended>;

pub struct Reducer {
    pub graph: Graph,
    pub path: Path,
    facts: Facts,
    /// The nodes that may leave, and have not been given an exit yet.
    unattached: Vec<Node>,
    /// A node has been added that the interpreter must not do again.
    has_written: bool,
}

impl Reducer {
    pub fn new(mut graph: Graph) -> Reducer {
        graph.add_block(false);
        Reducer {
            graph,
            path: Path::default(),
            facts: Facts::default(),
            unattached: Vec::new(),
            has_written: false,
        }
    }

    /// The first node that `attach` will give an exit to.
    pub fn first_unattached(&self) -> Option<Node> {
        self.unattached.first().copied()
    }

    /// Gives `exit` to the nodes that have just been added and may leave.
    pub fn attach(&mut self, exit: SnapshotId) {
        self.unattached.drain(..).for_each(|node| self.graph[node].exit = Some(exit));
    }

    /// Whether anything irreversible has been added since this was last asked.
    pub fn take_has_written(&mut self) -> bool {
        std::mem::take(&mut self.has_written)
    }

    /// The node, with all that checks on this path have shown of it.
    pub fn refined(&self, node: Node) -> Node {
        self.recall(Key::Narrowed(self.graph.origin(node))).unwrap_or(node)
    }

    /// An operation that has no exit.
    pub fn add(&mut self, op: Op, args: &[Node]) -> Node {
        debug_assert!(!op.signature().may_leave, "{op:?}");
        self.try_add(op, args).unwrap_or_else(|Ended| unreachable!("only a check ends a path"))
    }

    /// Any operation but a phi, a jump or a branch. One that is sure to leave ends the path.
    pub fn try_add(&mut self, op: Op, args: &[Node]) -> Built<Node> {
        let args: Args = args.iter().map(|&arg| self.refined(arg)).collect();
        match op {
            Op::Guard => self.guard(args[0], true).map(|()| args[0]),
            Op::Check(test) => self.check(test, &args),
            // A check that has been moved above the branch shows that this arm is never taken, so any end will do.
            Op::Narrow(Test::Type(tags)) if !self.graph[args[0]].ty.overlaps(tags) => {
                self.end(Op::Return, &[])
            }
            Op::Narrow(test) => Ok(self.narrow(test, &args)),
            Op::Store(location) => Ok(self.store(location, args[0], args[1])),
            _ => {
                let simpler = self.simplify_condition(op, &args);
                let simpler = simpler.or_else(|| self.simplify_arithmetic(op, &args));
                Ok(simpler
                    .or_else(|| self.simplify_access(op, &args))
                    .unwrap_or_else(|| self.reuse_or_append(op, &args)))
            }
        }
    }

    pub fn int(&mut self, n: i64) -> Node {
        self.graph.int(n)
    }

    fn key(&self, op: Op, args: &[Node]) -> Key {
        match op {
            // Any record of the table leads to the same field.
            Op::Load(crate::graph::Location::Field(_)) => {
                Key::Gives(op, [Some(self.graph.holder(args[0])), None, None])
            }
            _ => Key::Gives(op, [0, 1, 2].map(|index| args.get(index).map(|&arg| self.graph.origin(arg)))),
        }
    }

    fn recall(&self, key: Key) -> Option<Node> {
        self.facts.recall(&self.path.known, key)
    }

    fn note(&mut self, key: Key, value: Node, reads: Memory, table: Option<Node>) {
        self.facts.note(&mut self.path.known, key, value, reads, table);
    }

    /// Notes that `op` would give `value` now.
    pub fn remember(&mut self, op: Op, args: &[Node], value: Node) {
        let table = self.graph.table_touched(op, args);
        self.note(self.key(op, args), value, op.signature().reads, table);
    }

    /// What `op` would give, if that is at hand.
    pub fn available(&self, op: Op, args: &[Node]) -> Option<Node> {
        self.recall(self.key(op, args)).map(|node| self.refined(node))
    }

    fn reuse_or_append(&mut self, op: Op, args: &[Node]) -> Node {
        let signature = op.signature();
        if matches!(signature.mobility, Mobility::Fresh | Mobility::Fixed) {
            let node = self.append(op, args);
            self.learn_from(node);
            return node;
        }
        let key = self.key(op, args);
        if let Some(earlier) = self.recall(key) {
            return self.refined(earlier);
        }
        let node = self.append(op, args);
        self.note(key, node, signature.reads, self.graph.table_touched(op, args));
        node
    }

    /// Does `op` here, whatever has been done before.
    fn append(&mut self, op: Op, args: &[Node]) -> Node {
        let node = self.graph.define(op, args);
        self.graph[self.path.block].nodes.push(node);
        let signature = op.signature();
        self.unattached.extend(signature.may_leave.then_some(node));
        self.has_written |= signature.is_irreversible();
        self.forget(signature.writes, self.graph.table_touched(op, args));
        node
    }

    /// Takes it that `writes` is written here.
    fn forget(&mut self, writes: Memory, table: Option<Node>) {
        if writes == Memory::ALL {
            self.path.known.clear();
            self.path.first_since_call = Node(self.graph.nodes.len() as u32);
        } else if writes != Memory::NONE {
            self.facts.forget(&mut self.path.known, &self.graph, writes, table);
        }
    }

    pub fn type_of(&self, node: Node) -> Type {
        self.graph[self.refined(node)].ty
    }
}
