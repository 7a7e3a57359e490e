//! Dropping the nodes that have no effect and that nothing needs. Allocations are left to `escape`, which tells the collector.

use crate::graph::{Graph, Mobility, Node, SnapshotId};

pub fn run(graph: &mut Graph) {
    let mut is_needed = vec![false; graph.nodes.len()];
    let mut is_taken = vec![false; graph.snapshots.len()];
    let mut need_exit = |exit: SnapshotId, pending: &mut Vec<Node>| {
        if !std::mem::replace(&mut is_taken[exit.0 as usize], true) {
            pending.extend(graph[exit].slots.iter().map(|slot| slot.value));
        }
    };
    let mut pending = Vec::new();
    for block in &graph.blocks {
        pending.extend(block.nodes.iter().filter(|&&node| {
            let signature = graph[node].op.signature();
            signature.mobility == Mobility::Fixed || signature.may_leave || graph[node].op.is_allocation()
        }));
        block.loop_start.inspect(|start| need_exit(start.entry, &mut pending));
    }
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_needed[node.index()], true) {
            pending.extend(&graph[node].args);
            graph[node].exit.inspect(|&exit| need_exit(exit, &mut pending));
        }
    }
    for block in &mut graph.blocks {
        block.phis.retain(|phi| is_needed[phi.index()]);
        block.nodes.retain(|node| is_needed[node.index()]);
    }
}
