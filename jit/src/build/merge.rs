//! Forking the state, and joining states again.

use vm::tier::{Tag, Top};

use super::removal::Removal;
use super::slots::{Content, Slot, State};
use super::value::Value;
use super::{Builder, Built, Ended};
use crate::ir::{Block, BlockData, End, Op, V};

/// How a slot is held where paths meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Typed(Tag),
    /// As `Value::Whole`, with that magnitude.
    Whole(u8),
    /// An integer or a float, with its value as a float beside it. A sum that starts at 0 is such.
    Number,
    Dynamic,
}

impl Kind {
    fn is_number(self) -> bool {
        matches!(self, Kind::Typed(Tag::Int | Tag::Float) | Kind::Whole(_) | Kind::Number)
    }

    /// The narrowest kind that holds both.
    pub fn join(self, other: Kind) -> Kind {
        const FLOAT: Kind = Kind::Typed(Tag::Float);
        match (self, other) {
            (Kind::Whole(a), Kind::Whole(b)) => Kind::Whole(a.max(b)),
            (Kind::Whole(_), FLOAT) | (FLOAT, Kind::Whole(_)) => FLOAT,
            _ if self == other => self,
            _ if self.is_number() && other.is_number() => Kind::Number,
            _ => Kind::Dynamic,
        }
    }
}

impl Builder<'_> {
    pub(super) fn kind_of(&self, value: Value) -> Kind {
        match value {
            Value::Whole(_, magnitude) => Kind::Whole(magnitude),
            _ if value.whole_constant().is_some() => Kind::Whole(32),
            _ if self.float_view(value).is_some() => Kind::Number,
            _ => value.tag().map_or(Kind::Dynamic, Kind::Typed),
        }
    }

    pub(super) fn new_block(&mut self, is_cold: bool) -> Block {
        self.graph.blocks.push(BlockData { is_cold, ..BlockData::default() });
        Block(self.graph.blocks.len() as u32 - 1)
    }

    /// Marks the current path, which has just been forked, as rarely taken.
    pub(super) fn mark_cold(&mut self) {
        let block = self.graph.block(self.state.block);
        // If the condition was known there has been no fork.
        if block.ops.is_empty() && block.phis.is_empty() && self.state.block != Block(0) {
            (block.is_cold, self.state.is_cold) = (true, true);
        }
    }

    /// Builds `body` in another state, and returns what that has become.
    pub(super) fn within_state(
        &mut self,
        state: State,
        body: impl FnOnce(&mut Self) -> Built,
    ) -> Option<State> {
        let (outer, number) = (std::mem::replace(&mut self.state, state), self.frame.number);
        let flow = body(self);
        self.frame.number = number;
        let inner = std::mem::replace(&mut self.state, outer);
        flow.ok().map(|()| inner)
    }

    /// Builds `body` for when `condition` holds, and adds the state in which it ends to `done`. The current
    /// path goes on with the condition false.
    pub(super) fn when(
        &mut self,
        condition: V,
        done: &mut Vec<State>,
        body: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        match self.outcome(condition) {
            Some(false) => return Ok(()),
            Some(true) => {
                let state = std::mem::take(&mut self.state);
                done.extend(self.within_state(state, body));
                return Err(Ended);
            }
            None => {}
        }
        // What either side does is safe only on that side, which hoisting would forget.
        if self.has_invariant_part(condition) {
            self.state.hoisting_floor = self.enclosing_loops(self.state.within).count() + 1;
        }
        let (yes, no) = (self.new_block(self.state.is_cold), self.new_block(self.state.is_cold));
        self.graph.block(self.state.block).end = End::Branch(condition, yes, no);
        let taken = State { block: yes, ..self.state.clone() };
        done.extend(self.within_state(taken, |this| {
            this.assume(condition, true, None);
            body(this)
        }));
        self.state.block = no;
        self.assume(condition, false, None);
        Ok(())
    }

    fn has_invariant_part(&self, condition: V) -> bool {
        let op = self.graph[condition];
        self.op_loops[condition.0 as usize] != self.state.within
            || matches!(op, Op::Binary(..) | Op::Not(_))
                && op.operands().any(|part| self.has_invariant_part(part))
    }

    /// Builds `body`, which may fork with `when`, and goes on where all its paths meet.
    pub(super) fn cases(&mut self, body: impl FnOnce(&mut Self, &mut Vec<State>) -> Built) -> Built {
        let mut done = Vec::new();
        if body(self, &mut done).is_ok() {
            done.push(std::mem::take(&mut self.state));
        }
        self.merge(done)
    }

    fn in_each(&mut self, states: &mut [State], mut work: impl FnMut(&mut Self, usize)) {
        for (index, state) in states.iter_mut().enumerate() {
            std::mem::swap(&mut self.state, state);
            work(self, index);
            std::mem::swap(&mut self.state, state);
        }
    }

    /// The machine values that stand for `value` in a phi of `kind`, which holds it.
    pub(super) fn phi_inputs(&mut self, value: Value, kind: Kind, inputs: &mut Vec<V>) {
        match (kind, value) {
            (Kind::Typed(tag), _) if tag <= Tag::True => {}
            (Kind::Typed(_), _) => inputs.push(self.payload(value).1),
            (Kind::Whole(_), Value::Whole(n, _)) => inputs.push(n),
            (Kind::Whole(_), _) => inputs.push(self.int(value.whole_constant().expect("the kind holds it"))),
            (Kind::Number, _) => {
                inputs.extend([self.tag_word(value), self.bits(value), self.number_as_float(value)])
            }
            (Kind::Dynamic, _) => inputs.extend([self.tag_word(value), self.bits(value)]),
        }
    }

    pub(super) fn new_phi(&mut self, is_float: bool) -> V {
        let phi = self.define(Op::Phi { is_float }, self.state.within);
        self.graph.block(self.state.block).phis.push(phi);
        phi
    }

    /// A value of `kind` that the paths into the current block supply.
    pub(super) fn phi_value(&mut self, kind: Kind) -> Value {
        match kind {
            Kind::Typed(tag) if tag <= Tag::True => Value::Const(tag, 0),
            Kind::Typed(tag) => Value::Typed(tag, self.new_phi(tag == Tag::Float)),
            Kind::Whole(magnitude) => Value::Whole(self.new_phi(false), magnitude),
            Kind::Number => {
                let parts = [false, false, true].map(|is_float| self.new_phi(is_float));
                self.viewed_as_float(parts)
            }
            Kind::Dynamic => Value::Dynamic { tag: self.new_phi(false), bits: self.new_phi(false) },
        }
    }

    /// Goes on where `states` meet.
    pub(super) fn merge(&mut self, mut states: Vec<State>) -> Built {
        if states.len() <= 1 {
            self.state = states.pop().ok_or(Ended)?;
            return Ok(());
        }
        if states.iter().any(|state| state.top != states[0].top) {
            let first = self.frame.base;
            self.in_each(&mut states, |this, _| {
                let Some(Top::At(_)) = this.state.top else { return };
                this.flush_top(first);
            });
        }
        self.reconcile_removed(&mut states);
        let count = states.iter().map(|state| state.slots.len()).max().unwrap_or(0);
        (0..count).for_each(|index| self.reconcile_slot(&mut states, index));

        let mut inputs = vec![Vec::new(); states.len()];
        let mut kinds = Vec::new();
        for index in 0..count {
            let values: Option<Vec<_>> =
                states.iter().map(|state| state.slot(index).content.value()).collect();
            if let Some(values) = values.filter(|values| values.iter().any(|&value| value != values[0])) {
                let kind = values
                    .iter()
                    .map(|&value| self.kind_of(value))
                    .reduce(Kind::join)
                    .expect("there are states");
                self.in_each(&mut states, |this, path| {
                    this.phi_inputs(values[path], kind, &mut inputs[path])
                });
                kinds.push((index, kind));
            }
        }
        self.state = self.common_state(&states, count);
        for (index, kind) in kinds {
            let phi = self.phi_value(kind);
            if let Content::Clean(value) | Content::Dirty(value) = &mut self.state.slots[index].content {
                *value = phi;
            }
        }
        if states.iter().any(|state| state.origin != states[0].origin) {
            self.state.origin = self.new_phi(false);
            states.iter().zip(&mut inputs).for_each(|(state, inputs)| inputs.push(state.origin));
        }
        for (state, inputs) in states.iter().zip(inputs) {
            self.graph.block(state.block).end = End::Jump(self.state.block, inputs);
        }
        Ok(())
    }

    /// Allocates the removed objects that are not the same, in the same slots, on all paths.
    fn reconcile_removed(&mut self, states: &mut [State]) {
        let mut objects: Vec<_> =
            states.iter().flat_map(|state| &state.removed).map(Removal::value).collect();
        objects.sort_unstable_by_key(|object| object.removal_number());
        objects.dedup();
        for object in objects {
            let view = |state: &State| {
                let holds = |&(_, slot): &(usize, &Slot)| slot.content.value() == Some(object);
                let slots: Vec<_> =
                    state.slots.iter().enumerate().filter(holds).map(|(index, _)| index).collect();
                (slots, state.removed.iter().find(|removal| removal.value() == object).cloned())
            };
            if states.iter().any(|state| view(state) != view(&states[0])) {
                self.in_each(states, |this, _| {
                    if !view(&this.state).0.is_empty() {
                        this.real(object);
                    }
                    this.state.removed.retain(|removal| removal.value() != object);
                });
            }
        }
    }

    /// Has a slot either loaded on all paths, or stored on all.
    fn reconcile_slot(&mut self, states: &mut [State], index: usize) {
        let contents = || states.iter().map(|state| state.slot(index).content);
        let is_dirty = contents().any(|content| matches!(content, Content::Dirty(_)));
        if !is_dirty || contents().all(|content| content.value().is_some()) {
            return;
        }
        let tag = states[0].slot(index).content.tag();
        // A number that one path has just computed is likely to be needed again.
        let loads =
            matches!(tag, Some(Tag::Int | Tag::Float)) && contents().all(|content| content.tag() == tag);
        self.in_each(states, |this, _| if loads { _ = this.get(index) } else { this.flush(index) });
    }

    /// What holds in all `states`, in a new block. A slot that needs a phi has its first value for now.
    fn common_state(&mut self, states: &[State], count: usize) -> State {
        let mut common = states[0].clone();
        common.slots.resize(count, Slot::UNKNOWN);
        for state in &states[1..] {
            common.known.intersect(&state.known);
            common.checkpoint = common.checkpoint.filter(|_| state.checkpoint == common.checkpoint);
            common.must_recheck |= state.must_recheck;
            common.hoisting_floor = common.hoisting_floor.max(state.hoisting_floor);
            common.is_cold &= state.is_cold;
            for (index, slot) in common.slots.iter_mut().enumerate() {
                slot.content = match (slot.content, state.slot(index).content) {
                    (Content::Clean(value), Content::Clean(_)) => Content::Clean(value),
                    (a, b) if a.value().is_some() && b.value().is_some() => {
                        Content::Dirty(a.value().expect("it has one"))
                    }
                    _ => Content::Stored(None),
                };
            }
        }
        for (index, slot) in
            common.slots.iter_mut().enumerate().filter(|(_, slot)| slot.content.value().is_none())
        {
            let tag = states[0].slot(index).content.tag();
            slot.content = Content::Stored(
                tag.filter(|_| states.iter().all(|state| state.slot(index).content.tag() == tag)),
            );
        }
        common.within = self.current_loop();
        common.block = self.new_block(common.is_cold);
        common
    }
}
