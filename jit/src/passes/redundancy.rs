//! Removing checks, loads and arithmetic that earlier ones make needless, and the paths that can never be taken.
//!
//! That is what any copy of a graph does, so this pass is a copy with no changes of its own.

use super::copy::{self, Rewriter};
use crate::graph::Graph;

struct Redundancy;

impl Rewriter for Redundancy {
    type State = ();
}

pub fn run(graph: &mut Graph) -> bool {
    *graph = copy::rewrite(graph, &graph.flow(), Redundancy).0;
    true
}
