//! Moving what gives the same in every turn to before its loop.
//!
//! A load goes only after the check whose proof it takes, so it is safe there. A check that goes may fail where the
//! loop would never have made it. That teaches the loop to keep its checks.

use vm::tier::ExitKind;

use crate::flow::{Block, Flow, LoopId};
use crate::graph::{Graph, Memory, Mobility, Node, Op};

pub fn run(graph: &mut Graph) -> bool {
    let flow = graph.flow();
    let mut homes = graph.homes();
    (0..flow.loops.len()).filter(|&id| hoist(graph, &flow, &mut homes, id)).count() > 0
}

/// Inner loops have had their turn, and what has stayed in one cannot leave this one either.
fn hoist(graph: &mut Graph, flow: &Flow, homes: &mut [Block], id: LoopId) -> bool {
    let header = flow.loops[id].header;
    let writes = graph.writes_of(flow, id);
    if writes == Memory::ALL {
        // Each call would spill what was kept.
        return false;
    }
    let start = graph[header].loop_start.expect("it is a header");
    let preheader = graph[header].predecessors[0];
    let latches = graph[header].predecessors[1..].to_vec();
    let count_before = graph[preheader].nodes.len();
    let mut has_met_invariant_branch = false;
    for &block in flow.blocks_of(id).iter().filter(|&&block| flow.within(block) == Some(id)) {
        let is_invariant = |homes: &[Block], node: Node| !flow.contains(id, homes[node.index()]);
        // What such a branch keeps from running is likely to fail.
        let is_shielded =
            has_met_invariant_branch && !latches.iter().all(|&latch| flow.dominates(block, latch));
        let may_move_checks = !start.lessons.has(ExitKind::Hoisted) && !is_shielded;
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        nodes.retain(|&node| {
            let signature = graph[node].op.signature();
            let moves = signature.mobility == Mobility::Free
                && !signature.reads.overlaps(writes)
                && (may_move_checks || !signature.may_leave)
                && !graph[block].is_cold
                && graph[node].args.iter().all(|&arg| is_invariant(homes, arg));
            if moves {
                homes[node.index()] = preheader;
                graph.move_to_end(preheader, node, start.entry);
            }
            !moves
        });
        let end = &graph[*nodes.last().expect("the block is ended")];
        has_met_invariant_branch |=
            end.op == Op::Branch && has_invariant_part(graph, end.args[0], &|node| is_invariant(homes, node));
        graph[block].nodes = nodes;
    }
    graph[preheader].nodes.len() > count_before
}

fn has_invariant_part(graph: &Graph, condition: Node, is_invariant: &dyn Fn(Node) -> bool) -> bool {
    let is_joint = matches!(graph[condition].op, Op::Not | Op::Both | Op::Either);
    is_invariant(condition)
        || is_joint && graph[condition].args.iter().any(|&part| has_invariant_part(graph, part, is_invariant))
}
