//! Pointers and 64-bit integers in phis. Such a phi becomes two: the payload, and the box or else nil.
//!
//! A box is left out only if the phi is all that will refer to it, so making it later gives it no second identity.

use smallvec::smallvec;
use vm::cdata::Class;
use vm::tier::{ExitKind, Val};

use super::Walk;
use crate::flow::{Block, Flow};
use crate::graph::{Args, Graph, Node, Op, Test, Type};
use crate::reduce::Built;

/// By phi: the class of all that it is given, if some of that is new. What enters a loop can be checked for it.
pub fn classes_of_phis(graph: &Graph, flow: &Flow) -> Vec<Option<Class>> {
    let inputs = |phi: Node, block: Block| {
        let checked = usize::from(graph[block].loop_start.is_some());
        graph[phi].args[checked..].iter().map(|&input| graph.origin(input))
    };
    let class_of = |classes: &[Option<Class>], node: Node| match graph[node].op {
        Op::NewCData(class) => Some(class),
        _ => classes[node.index()],
    };
    let may_check =
        |&block: &Block| graph[block].loop_start.is_none_or(|start| !start.lessons.has(ExitKind::LoopEntry));
    let blocks = flow.order.iter().copied().filter(may_check);
    let phis: Vec<_> =
        blocks.flat_map(|block| graph[block].phis.iter().map(move |&phi| (phi, block))).collect();

    let mut classes = vec![None; graph.nodes.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &(phi, block) in &phis {
            if classes[phi.index()].is_none() {
                classes[phi.index()] = inputs(phi, block).find_map(|input| class_of(&classes, input));
                has_changed |= classes[phi.index()].is_some();
            }
        }
    }
    has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &(phi, block) in &phis {
            let Some(class) = classes[phi.index()] else { continue };
            let may_start_so = graph[graph[phi].args[0]].ty.overlaps(Type::CDATA);
            if !may_start_so || inputs(phi, block).any(|input| class_of(&classes, input) != Some(class)) {
                (classes[phi.index()], has_changed) = (None, true);
            }
        }
    }
    classes
}

impl Walk<'_, '_> {
    /// Checks the class of what such phis of the loop at `header` start with.
    pub(super) fn check_boxes(&mut self, header: Block) -> Built {
        let old = self.old;
        let entry = old[header].loop_start.expect("it is a header").entry;
        for &phi in &old[header].phis {
            let Some(class) = self.pass.boxes[phi.index()] else { continue };
            let first = self.copy_of(old[phi].args[0]);
            let first = self.real(first);
            for test in [Test::Type(Type::CDATA), Test::CType(class.ctype)] {
                self.add(Op::Check(test), &[first], |this| this.exit_like(entry, ExitKind::LoopEntry))?;
            }
        }
        Ok(())
    }

    /// The payload and the box that `phi` is given for the old `input`.
    pub(super) fn unbox(&mut self, phi: Node, input: Node) -> Args {
        let value = self.copy_of(input);
        let parts = self.state.contents(value).map(|contents| contents.parts.clone());
        match parts.filter(|_| self.goes_only_to(phi, value)).as_deref() {
            Some(&[payload]) => smallvec![payload, self.reducer.graph.constant(Val::NIL)],
            Some(parts) => parts.into(),
            None => {
                let made = self.real(value);
                smallvec![self.reducer.add(Op::Payload, &[made]), made]
            }
        }
    }

    /// Whether nothing but `phi` refers to the removed `value` after the jump that ends the current block.
    fn goes_only_to(&self, phi: Node, value: Node) -> bool {
        let target = self.old[self.block].successors[0];
        let edge = self.old[target].predecessors.iter().position(|&from| from == self.block);
        let receives = |&&other: &&Node| {
            edge.is_some_and(|edge| self.existing_copy(self.old[other].args[edge]) == Some(value))
        };
        // What is removed before a loop, and goes to one of its phis, has been allocated by now.
        let is_last_use = self.flow.dominates(target, self.block)
            || self.pass.last_uses[&value] < self.pass.uses.starts[self.flow.rank(target)];
        let is_held =
            self.state.0.iter().any(|&(outer, _)| outer != value && self.state.ways(outer, value) > 0);
        is_last_use && !is_held && self.old[target].phis.iter().filter(receives).eq([&phi])
    }
}
