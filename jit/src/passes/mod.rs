//! The passes over a graph, in their order. Each leaves a graph that `verify` accepts.

mod bounds;
mod copy;
mod escape;
mod hoisting;
mod polls;
mod ranges;
mod redundancy;
mod sweep;
mod types;
mod vectors;

use vm::tier::View;

use crate::graph::Graph;

/// Improves `graph`, and tells `observe` of each pass that changes it.
pub fn optimise(mut graph: Graph, vm: &View<'_>, mut observe: impl FnMut(&str, &Graph)) -> Graph {
    let mut run = |name: &str, graph: &mut Graph, pass: &dyn Fn(&mut Graph) -> bool| {
        let has_changed = pass(graph);
        if has_changed {
            sweep::run(graph);
            observe(name, graph);
        }
        has_changed
    };
    run("translation", &mut graph, &|_| true);
    run("escape", &mut graph, &|graph| escape::run(graph, vm));
    if graph.blocks.iter().any(|block| block.loop_start.is_some()) {
        run("types", &mut graph, &types::run);
        run("ranges", &mut graph, &|graph| !vm.rules().number.integers && ranges::run(graph));
        if run("hoisting", &mut graph, &hoisting::run) | run("bounds", &mut graph, &bounds::run) {
            run("redundancy", &mut graph, &redundancy::run);
        }
        run("polls", &mut graph, &|graph| !vm.is_watched() && polls::run(graph));
        run("vectors", &mut graph, &vectors::run);
    }
    graph
}
