//! Removed objects where paths meet, and in loops.

use super::objects::{Contents, Object};
use super::{Escape, Walk};
use crate::flow::Block;
use crate::graph::{Args, Location, Node, Op, Range, Test, Type};
use crate::passes::copy::Arrival;

/// An object that is removed at the start of a loop, with the parts that the loop carries in phis.
pub struct Carried {
    stand_in: Node,
    at_start: Contents,
    parts: Vec<usize>,
}

impl<'v> Walk<'_, 'v> {
    /// Forgets the objects that nothing from `position` on can reach.
    pub(super) fn drop_unused(&mut self, position: usize) {
        self.pass.work += self.state.0.len().pow(2) / 16;
        let is_used = |stand_in: Node| self.pass.last_uses[&stand_in] >= position;
        let is_reached = |inner: Node| {
            self.state.0.iter().any(|&(outer, _)| is_used(outer) && self.state.ways(outer, inner) > 0)
        };
        let unused: Vec<_> =
            self.state.0.iter().map(|known| known.0).filter(|&stand_in| !is_reached(stand_in)).collect();
        for (stand_in, object) in self.state.0.extract_if(.., |known| unused.contains(&known.0)) {
            self.pass.note_end(stand_in, &object);
        }
    }

    pub(super) fn join_objects(&mut self, block: Block, arrivals: &mut [Arrival<Escape<'v>>]) {
        let start = self.pass.uses.starts[self.flow.rank(block)];
        arrivals.iter_mut().for_each(|arrival| self.on(arrival, |this| this.drop_unused(start)));
        let is_common =
            |&stand_in: &Node| arrivals.iter().all(|arrival| arrival.state.get(stand_in).is_some());
        let common: Vec<_> = arrivals[0].state.0.iter().map(|known| known.0).filter(is_common).collect();
        // Allocating one object allocates those in it, which may set the paths at odds over others.
        while common.iter().filter(|&&stand_in| self.reconcile(stand_in, arrivals)).count() > 0 {}

        self.reducer.join(arrivals.iter().map(|arrival| &arrival.path));
        self.state.0.clear();
        for stand_in in common {
            let object = match arrivals[0].state.contents(stand_in).cloned() {
                Some(mut contents) => {
                    for (index, part) in contents.parts.iter_mut().enumerate() {
                        let inputs = arrivals.iter().filter_map(|arrival| arrival.state.contents(stand_in));
                        *part =
                            self.reducer.phi(&inputs.map(|contents| contents.parts[index]).collect::<Args>());
                    }
                    Object::Removed(contents)
                }
                None => {
                    let inputs: Args = arrivals
                        .iter_mut()
                        .map(|arrival| self.on(arrival, |this| this.real(stand_in)))
                        .collect();
                    Object::Allocated(self.reducer.phi(&inputs))
                }
            };
            self.state.0.push((stand_in, object));
        }
    }

    /// Has the object allocated on all paths, or removed on all with parts that phis can hold. False if that was so.
    fn reconcile(&mut self, stand_in: Node, arrivals: &mut [Arrival<Escape<'v>>]) -> bool {
        let all: Vec<_> = arrivals.iter().map(|arrival| arrival.state.contents(stand_in).cloned()).collect();
        let Some(first) = all.iter().flatten().next() else { return false };
        let mut has_changed = false;
        let are_alike =
            all.iter().all(|contents| contents.as_ref().is_some_and(|contents| contents.is_like(first)));
        let differs =
            |index: usize| all.iter().flatten().any(|contents| contents.parts[index] != first.parts[index]);
        for arrival in arrivals {
            self.on(arrival, |this| {
                let before = this.state.0.clone();
                if !are_alike {
                    this.real(stand_in);
                }
                for index in (0..first.parts.len()).filter(|&index| are_alike && differs(index)) {
                    this.allocate_part(stand_in, index);
                }
                has_changed |= before != this.state.0;
            });
        }
        has_changed
    }

    fn allocate_part(&mut self, stand_in: Node, index: usize) {
        let part = self.state.contents_mut(stand_in).parts[index];
        let part = self.real(part);
        self.state.contents_mut(stand_in).parts[index] = self.reducer.refined(part);
    }

    /// Allocates the objects that the loop at `header` needs for real, and notes what it stores in the others.
    pub(super) fn prepare_objects(&mut self, header: Block) {
        let old = self.old;
        let id = self.flow.loop_headed_by(header).expect("it is a header");
        self.drop_unused(self.pass.uses.starts[self.flow.rank(header)]);
        let mut stored = Vec::new();
        let flow = self.flow;
        let phis = flow.blocks_of(id).iter().flat_map(|&block| old[block].phis.iter().copied());
        for node in phis.chain(old.nodes_of(flow, id)) {
            for (index, &arg) in old[node].args.iter().enumerate() {
                let Some(object) = self.removed_behind(arg) else { continue };
                let test = old[node].op.any_test();
                match (old[node].op, index) {
                    (Op::Store(Location::Field(field)), 0) => {
                        stored.extend(field.index.map(|index| (object, 1 + usize::from(index))))
                    }
                    (Op::Store(Location::Element) | Op::StoreC(_), 0) => stored.push((object, usize::MAX)),
                    (_, 0) if test == Some(Test::InBounds) && old.value_of(old[node].args[1]).is_none() => {
                        _ = self.real(object)
                    }
                    (
                        Op::Load(_)
                        | Op::LoadC(_)
                        | Op::Metatable
                        | Op::Array
                        | Op::Bound
                        | Op::HasFlags(_)
                        | Op::Barrier,
                        0,
                    ) => {}
                    (
                        Op::MayInsert(_)
                        | Op::NoteStore(_)
                        | Op::NoteBorder
                        | Op::Storage
                        | Op::Payload
                        | Op::Environment,
                        0,
                    ) => {}
                    (_, 0) if test.is_some() => {}
                    _ => _ = self.real(object),
                }
            }
        }
        let stand_ins: Vec<_> = self.state.0.iter().map(|known| known.0).collect();
        for &stand_in in &stand_ins {
            if self.pass.needed.contains(&(self.pass.allocations[&stand_in], header)) {
                self.real(stand_in);
            }
        }
        let mut carried = Vec::new();
        for stand_in in stand_ins {
            let Some(contents) = self.state.contents(stand_in) else { continue };
            let first_element =
                contents.table().map_or(0, |(blueprint, _)| 1 + usize::from(blueprint.field_count));
            let is_stored = |&part: &usize| {
                stored.contains(&(stand_in, if part < first_element { part } else { usize::MAX }))
            };
            let parts: Vec<_> = (0..contents.parts.len()).filter(is_stored).collect();
            parts.iter().for_each(|&part| self.allocate_part(stand_in, part));
            carried.push((stand_in, parts));
        }
        let last = self.pass.uses.starts[self.flow.loops[id].ranks.end];
        self.pass.carried[header.index()] = (carried.into_iter())
            .filter_map(|(stand_in, parts)| {
                Some(Carried { stand_in, at_start: self.state.contents(stand_in)?.clone(), parts })
            })
            .collect();
        self.state.0.iter().for_each(|known| self.pass.use_until(known.0, last));
    }

    pub(super) fn add_phis(&mut self, header: Block) {
        let mut carried = std::mem::take(&mut self.pass.carried[header.index()]);
        // One that has entered a phi since then has been allocated.
        carried.retain(|each| self.state.contents(each.stand_in).is_some());
        for Carried { stand_in, at_start, parts } in &mut carried {
            for &index in parts.iter() {
                let ty = at_start
                    .members
                    .get(index)
                    .map_or(Type::VALUE, |member| crate::graph::type_of_scalar(member.0));
                at_start.parts[index] = self.reducer.loop_phi(at_start.parts[index], ty, Range::FULL);
            }
            *self.state.contents_mut(*stand_in) = at_start.clone();
        }
        self.pass.carried[header.index()] = carried;
    }

    /// The values for those phis. An object that is no longer as the loop expects has the pass start again.
    pub(super) fn finish_turn(&mut self, header: Block) -> Args {
        let carried = std::mem::take(&mut self.pass.carried[header.index()]);
        let mut inputs = Args::new();
        for Carried { stand_in, at_start, parts } in &carried {
            let now = self
                .state
                .contents(*stand_in)
                .filter(|now| now.is_like(at_start))
                .unwrap_or(at_start)
                .parts
                .clone();
            inputs.extend(parts.iter().map(|&index| self.real(now[index])));
        }
        for Carried { stand_in, at_start, parts } in &carried {
            let is_kept = |now: &Contents| {
                (0..now.parts.len())
                    .all(|index| parts.contains(&index) || now.parts[index] == at_start.parts[index])
            };
            if !self.state.contents(*stand_in).is_some_and(|now| now.is_like(at_start) && is_kept(now)) {
                self.pass.needed.push((self.pass.allocations[stand_in], header));
            }
        }
        self.state.0.iter().for_each(|(stand_in, object)| self.pass.note_end(*stand_in, object));
        self.pass.carried[header.index()] = carried;
        inputs
    }
}
