//! Sparing short loops their polls. Whatever is around one polls soon enough.

use vm::tier::ExitKind;

use crate::graph::{Binary, Graph, Node, Op, Range, Test};

/// So many turns take some milliseconds.
const FEW_TURNS: Range = Range::magnitude(22);

pub fn run(graph: &mut Graph) -> bool {
    let flow = graph.flow();
    let mut has_changed = false;
    for id in 0..flow.loops.len() {
        let Some(counted) = graph.counted_loop(&flow, id) else { continue };
        let blocks = flow.blocks_of(id).iter().filter(|&&block| !graph[block].is_cold);
        let is_light = blocks.flat_map(|&block| &graph[block].nodes).all(|&node| is_light(graph, node))
            && !graph.writes_of(&flow, id).overlaps(crate::graph::Memory::STACK)
            && flow.loops.iter().all(|other| other.parent != Some(id));
        if is_light && !counted.start.lessons.has(ExitKind::Long) {
            let distance = graph.insert_at_end(
                counted.preheader,
                Op::Binary(Binary::Sub),
                &[counted.last, counted.first],
                None,
            );
            if !graph[distance].range.is_within(FEW_TURNS) {
                let exit = graph.derive_snapshot(counted.start.entry, ExitKind::Long);
                graph.insert_at_end(
                    counted.preheader,
                    Op::Check(Test::Range(FEW_TURNS)),
                    &[distance],
                    Some(exit),
                );
            }
            let mut nodes = std::mem::take(&mut graph[counted.header].nodes);
            nodes.retain(|&node| graph[node].op != Op::Poll);
            graph[counted.header].nodes = nodes;
            has_changed = true;
        }
    }
    has_changed
}

/// Whether it takes a short time and no memory.
fn is_light(graph: &Graph, node: Node) -> bool {
    let op = graph[node].op;
    !op.is_allocation()
        && !matches!(op, Op::Runtime(_) | Op::CallC(..) | Op::FillList(..) | Op::ChargeRemoved)
}
