//! Forking the state, and joining states again.

use vm::tier::Top;

use super::slots::{Content, Slot, State};
use super::{Built, Ended, Translator};
use crate::graph::{Args, Node, Op, Type};
use crate::reduce::Path;

/// A path that has been set aside, with its state.
#[derive(Clone, Default)]
pub struct Arrival {
    state: State,
    path: Path,
}

impl Arrival {
    pub fn bytes(&self) -> usize {
        size_of::<Arrival>() + size_of_val(&self.state.slots[..]) + self.path.bytes()
    }
}

impl Translator<'_> {
    /// Sets the current path aside.
    pub(super) fn suspend(&mut self) -> Arrival {
        let mut arrival = Arrival::default();
        self.exchange(&mut arrival);
        arrival
    }

    fn exchange(&mut self, other: &mut Arrival) {
        std::mem::swap(&mut self.state, &mut other.state);
        std::mem::swap(&mut self.reducer.path, &mut other.path);
    }

    /// Marks the current path, which has just been forked, as rarely taken.
    pub(super) fn mark_cold(&mut self) {
        let graph = &self.reducer.graph;
        let block = &graph[self.reducer.path.block];
        // If the condition was known there has been no fork.
        if block.predecessors.len() == 1
            && block.nodes.iter().all(|&node| matches!(graph[node].op, Op::Narrow(_)))
        {
            self.reducer.graph[self.reducer.path.block].is_cold = true;
        }
    }

    /// Translates `body` for when `condition` holds, and adds the path on which it ends to `done`. The current path
    /// goes on with the condition false.
    pub(super) fn when(
        &mut self,
        condition: Node,
        done: &mut Vec<Arrival>,
        body: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        let outcome = self.outcome(condition);
        let mut other = match outcome {
            Some(false) => return Ok(()),
            Some(true) => self.suspend(),
            None => Arrival { path: self.reducer.fork(condition), state: self.state.clone() },
        };
        let number = self.frame.number;
        self.exchange(&mut other);
        let flow = body(self);
        self.exchange(&mut other);
        self.frame.number = number;
        done.extend(flow.is_ok().then_some(other));
        if outcome.is_none() { Ok(()) } else { Err(Ended) }
    }

    /// As `when`, for a `body` that ends all its paths.
    pub(super) fn divert(&mut self, condition: Node, body: impl FnOnce(&mut Self) -> Built) -> Built {
        self.when(condition, &mut Vec::new(), body)
    }

    /// Translates `body`, which may fork with `when`, and goes on where all its paths meet.
    pub(super) fn cases(&mut self, body: impl FnOnce(&mut Self, &mut Vec<Arrival>) -> Built) -> Built {
        let mut done = Vec::new();
        if body(self, &mut done).is_ok() {
            done.push(self.suspend());
        }
        self.merge(done)
    }

    fn in_each(&mut self, arrivals: &mut [Arrival], mut work: impl FnMut(&mut Self, usize)) {
        for (index, arrival) in arrivals.iter_mut().enumerate() {
            self.exchange(arrival);
            work(self, index);
            self.exchange(arrival);
        }
    }

    /// Goes on where paths meet, with the value that each has brought.
    pub(super) fn merge_values(&mut self, mut arrivals: Vec<Arrival>, mut values: Args) -> Built<Node> {
        self.in_each(&mut arrivals, |this, index| values[index] = this.reducer.refined(values[index]));
        self.merge(arrivals)?;
        Ok(self.reducer.phi(&values))
    }

    /// Goes on where paths meet.
    pub(super) fn merge(&mut self, mut arrivals: Vec<Arrival>) -> Built {
        if arrivals.len() <= 1 {
            self.exchange(&mut arrivals.pop().ok_or(Ended)?);
            return Ok(());
        }
        if arrivals.iter().any(|arrival| arrival.state.top != arrivals[0].state.top) {
            self.in_each(&mut arrivals, |this, _| {
                if let Some(Top::At(_)) = this.state.top {
                    this.flush_top(this.frame.base);
                }
            });
        }
        let count = arrivals.iter().map(|arrival| arrival.state.slots.len()).max().unwrap_or(0);
        let is_disputed = |&index: &usize| {
            arrivals.iter().any(|each| each.state.slot(index) != arrivals[0].state.slot(index))
        };
        let disputed: Vec<_> = (0..count).filter(is_disputed).collect();
        disputed.iter().for_each(|&index| self.reconcile_slot(&mut arrivals, index));

        self.reducer.join(arrivals.iter().map(|arrival| &arrival.path));
        let contents: Vec<_> = disputed.iter().map(|&index| self.common_content(&arrivals, index)).collect();
        self.state = std::mem::take(&mut arrivals[0].state);
        for (index, content) in disputed.into_iter().zip(contents) {
            self.state.slot_mut(index).content = content;
        }
        for other in arrivals[1..].iter().map(|arrival| &arrival.state) {
            self.state.checkpoint.take_if(|&mut exit| other.checkpoint != Some(exit));
            self.state.must_recheck |= other.must_recheck;
            self.state.open_closures.retain(|closure| other.open_closures.contains(closure));
        }
        Ok(())
    }

    fn type_of_content(&self, content: Content) -> Type {
        match content {
            Content::Stored(known, _) => known,
            Content::Clean(value) | Content::Dirty(value) => self.graph()[value].ty,
        }
    }

    /// Has a slot either at hand on all paths, or stored on all.
    fn reconcile_slot(&mut self, arrivals: &mut [Arrival], index: usize) {
        let contents = || arrivals.iter().map(|arrival| arrival.state.slot(index).content);
        let is_dirty = contents().any(|content| matches!(content, Content::Dirty(_)));
        // A number that one path has just computed is likely to be needed again. A variable that a loop carries gets its
        // type later, and only by way of phis.
        let is_worth_loading = |content: Content| match content {
            Content::Stored(known, origin) => {
                known.is_within(Type::NUMBER)
                    || origin.is_some_and(|node| self.graph()[self.source_of(node)].op == Op::Phi)
            }
            _ => true,
        };
        // Until the check after a call, the debug library may have given the slot another type.
        let are_trusted = arrivals.iter().all(|arrival| !arrival.state.must_recheck);
        let loads = contents().all(|content| content.value().is_some())
            || is_dirty && are_trusted && contents().all(is_worth_loading);
        self.in_each(arrivals, |this, _| if loads { _ = this.get(index) } else { this.flush(index) });
    }

    /// What a slot holds in the block where `arrivals` have met.
    fn common_content(&mut self, arrivals: &[Arrival], index: usize) -> Content {
        let contents =
            || arrivals.iter().map(|arrival| arrival.state.slot(index)).map(|Slot { content, .. }| content);
        if let Some(values) = contents().map(Content::value).collect::<Option<Args>>() {
            let is_clean = contents().all(|content| matches!(content, Content::Clean(_)));
            return if is_clean { Content::Clean } else { Content::Dirty }(self.reducer.phi(&values));
        }
        let known = contents().fold(Type::NONE, |all, content| all | self.type_of_content(content));
        let mut sources = contents().map(|content| match content {
            Content::Stored(_, origin) => origin.map(|node| self.source_of(node)),
            Content::Clean(value) | Content::Dirty(value) => Some(self.source_of(value)),
        });
        let first = sources.next().flatten();
        Content::Stored(known, first.filter(|_| sources.all(|source| source == first)))
    }

    /// The first node that stood for the same value as `node`.
    fn source_of(&self, node: Node) -> Node {
        let origin = self.graph().origin(node);
        match (self.graph()[origin].op, self.graph()[origin].args.first()) {
            (Op::Reload(..), Some(&earlier)) => self.source_of(earlier),
            _ => origin,
        }
    }
}
