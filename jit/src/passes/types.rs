//! The types of the variables that loops carry.
//!
//! The translator gives each such phi any type. This finds the least types that its operands allow, starting from none.
//! Where a loop checks a variable's tag and enters with it unknown, the check is made once, before the loop.

use smallvec::smallvec;
use vm::tier::ExitKind;

use super::copy::{self, Copier, PhiTypes, Rewriter};
use crate::flow::{Block, Flow};
use crate::graph::{Args, Graph, Node, Op, Range, Test, Type};
use crate::reduce::Built;

struct Typing {
    /// By phi: the type that its first operand is checked to have.
    expected: Vec<Option<Type>>,
}

pub fn run(graph: &mut Graph) -> bool {
    let flow = graph.flow();
    let expected = expected_types(graph, &flow);
    infer(graph, &flow, &expected);
    *graph = copy::rewrite(graph, &flow, Typing { expected }).0;
    true
}

/// The phi whose value `node` is, if it is that of one.
fn phi_behind(graph: &Graph, mut node: Node) -> Option<Node> {
    while let (Op::Reload(..), Some(&origin)) = (graph[node].op, graph[node].args.first()) {
        node = origin;
    }
    (graph[node].op == Op::Phi).then_some(node)
}

fn expected_types(graph: &Graph, flow: &Flow) -> Vec<Option<Type>> {
    // By phi: all that checks in its loop take it to be.
    let mut checked = vec![Type::NONE; graph.nodes.len()];
    let mut expected = vec![None; graph.nodes.len()];
    for (id, each) in flow.loops.iter().enumerate() {
        for node in graph.nodes_of(flow, id) {
            if let Op::Check(Test::Type(tags)) = graph[node].op
                && let Some(phi) = phi_behind(graph, graph[node].args[0]).filter(|_| tags.tag().is_some())
            {
                checked[phi.index()] = checked[phi.index()] | tags;
            }
        }
        if graph[each.header].loop_start.is_none_or(|start| start.lessons.has(ExitKind::LoopEntry)) {
            continue;
        }
        for &phi in &graph[each.header].phis {
            let tags = checked[phi.index()];
            let first = graph[phi].args[0];
            // A variable that starts as nil or as an integer on some path may well do so again.
            let is_unknown = |node: Node| {
                graph[node].op != Op::Phi
                    || graph[node].args.iter().all(|&input| !graph[input].op.is_floating())
            };
            if tags.tag().is_some()
                && tags.is_within(graph[first].ty)
                && (is_unknown(first) || is_loop_phi(graph, flow, first))
            {
                expected[phi.index()] = Some(tags);
                phi_behind(graph, first)
                    .inspect(|outer| checked[outer.index()] = checked[outer.index()] | tags);
            }
        }
    }
    expected
}

fn is_loop_phi(graph: &Graph, flow: &Flow, node: Node) -> bool {
    flow.loops.iter().any(|each| graph[each.header].phis.contains(&node))
}

/// Narrows the types in `graph`, in which a check that must fail may then have none.
fn infer(graph: &mut Graph, flow: &Flow, expected: &[Option<Type>]) {
    let nodes = flow.order.iter().flat_map(|&block| graph[block].phis.iter().chain(&graph[block].nodes));
    let follows_operands = |&node: &Node| {
        matches!(graph[node].op, Op::Phi | Op::Select | Op::Reload(..))
            || matches!(graph[node].op.test(), Some(Test::Type(_)))
    };
    let nodes: Vec<_> = nodes.copied().filter(follows_operands).collect();
    nodes.iter().for_each(|&node| graph[node].ty = Type::NONE);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &node in &nodes {
            let data = &graph[node];
            let ty = match expected[node.index()] {
                Some(tags) => tags & graph[data.args[0]].ty | graph.infer_type(Op::Phi, &data.args[1..]),
                None => graph.infer_type(data.op, &data.args),
            };
            has_changed |= std::mem::replace(&mut graph[node].ty, ty) != ty;
        }
    }
}

/// Whether `phi` is an integer or a float. It is then carried with its value as a float beside it.
fn is_mixed(copier: &Copier<Typing>, phi: Node) -> bool {
    copier.old[phi].ty == Type::NUMBER
}

impl Rewriter for Typing {
    type State = ();

    fn prepare_loop(copier: &mut Copier<Self>, header: Block) -> Built {
        let old = copier.old;
        let entry = old[header].loop_start.expect("it is a header").entry;
        for &phi in &old[header].phis {
            let Some(tags) = copier.pass.expected[phi.index()] else { continue };
            let first = copier.copy_of(old[phi].args[0]);
            copier.add(Op::Check(Test::Type(tags)), &[first], |this| {
                this.exit_like(entry, ExitKind::LoopEntry)
            })?;
        }
        Ok(())
    }

    fn split(copier: &mut Copier<Self>, phi: Node, input: Node) -> Args {
        let value = copier.copy_of(input);
        if is_mixed(copier, phi) {
            smallvec![value, copier.reducer.add(Op::AsFloat, &[value])]
        } else {
            smallvec![value]
        }
    }

    fn assemble(copier: &mut Copier<Self>, _: Node, parts: &[Node]) -> Node {
        if let &[number, float] = parts {
            copier.reducer.remember(Op::AsFloat, &[number], float);
        }
        parts[0]
    }

    fn phi_types(copier: &Copier<Self>, phi: Node) -> PhiTypes {
        // The ranges of its operands were worked out with its own taken to be full.
        let own = (copier.old[phi].ty, copier.old.infer_range(Op::Phi, &copier.old[phi].args));
        if is_mixed(copier, phi) { smallvec![own, (Type::FLOAT, Range::FULL)] } else { smallvec![own] }
    }
}
