//! Values that depend on which of several paths is taken.

use vm::tier::Types;

use super::merge::Kind;
use super::slots::Slot;
use super::value::Value;
use super::{Builder, Built};
use crate::ir::V;

impl Builder<'_> {
    /// What `body` gives for the first of `options` that meets its `condition`. It leaves if none does.
    pub(super) fn switch<T>(
        &mut self,
        options: &[T],
        mut condition: impl FnMut(&mut Self, &T) -> V,
        mut body: impl FnMut(&mut Self, &T) -> Built<Value>,
    ) -> Built<Value> {
        let Some((last, others)) = options.split_last() else { return self.leave(None) };
        let last_resort =
            |this: &mut Self, condition: V, body: &mut dyn FnMut(&mut Self, &T) -> Built<Value>| {
                this.require(condition)?;
                body(this, last)
            };
        if others.is_empty() {
            let holds = condition(self, last);
            return last_resort(self, holds, &mut body);
        }
        let mut ends = Vec::new();
        _ = (|| {
            for option in others {
                let holds = condition(self, option);
                self.branch_off(holds, &mut ends, |this| body(this, option))?;
            }
            let holds = condition(self, last);
            let value = last_resort(self, holds, &mut body)?;
            ends.push((std::mem::take(&mut self.state), value));
            Built::Ok(())
        })();
        self.merge_values(ends)
    }

    /// What `yes` gives if `condition` holds, and otherwise what `no` gives.
    pub(super) fn choose(
        &mut self,
        condition: V,
        yes: impl FnOnce(&mut Self) -> Built<Value>,
        no: impl FnOnce(&mut Self) -> Built<Value>,
    ) -> Built<Value> {
        let mut ends = Vec::new();
        if let Ok(value) = self.branch_off(condition, &mut ends, yes).and_then(|()| no(self)) {
            ends.push((std::mem::take(&mut self.state), value));
        }
        self.merge_values(ends)
    }

    /// As `choose`, with no value and nothing that can fail in `yes`.
    pub(super) fn either_way(
        &mut self,
        condition: V,
        yes: impl FnOnce(&mut Self),
        no: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        self.cases(|this, done| {
            this.when(condition, done, |this| {
                yes(this);
                Ok(())
            })?;
            no(this)
        })
    }

    /// What `body` gives for `value`, once that is known to have one of its likely `types`.
    pub(super) fn switch_on_tag(
        &mut self,
        value: Value,
        types: Types,
        mut body: impl FnMut(&mut Self, Value) -> Built<Value>,
    ) -> Built<Value> {
        let tags: Vec<_> = types.tags().collect();
        self.switch(
            &tags,
            |this, &tag| this.has_tag(value, tag),
            |this, _| {
                let value = this.refined(value);
                body(this, value)
            },
        )
    }

    fn branch_off(
        &mut self,
        condition: V,
        ends: &mut Vec<(super::slots::State, Value)>,
        body: impl FnOnce(&mut Self) -> Built<Value>,
    ) -> Built {
        let (mut done, mut value) = (Vec::new(), Value::NIL);
        let flow = self.when(condition, &mut done, |this| body(this).map(|result| value = result));
        ends.extend(done.pop().map(|state| (state, value)));
        flow
    }

    /// Goes on where the paths meet, with the value that each has brought.
    fn merge_values(&mut self, mut ends: Vec<(super::slots::State, Value)>) -> Built<Value> {
        if let [(_, value)] = ends[..] {
            self.state = ends.remove(0).0;
            return Ok(value);
        }
        // A slot that is in use on none of the paths carries it, and never reaches memory.
        let carrier = ends.iter().map(|(state, _)| state.slots.len()).max().unwrap_or(0);
        for (state, value) in &mut ends {
            std::mem::swap(&mut self.state, state);
            *self.state.slot_mut(carrier) =
                Slot { content: super::slots::Content::Clean(self.refined(*value)), link: None };
            std::mem::swap(&mut self.state, state);
        }
        self.merge(ends.into_iter().map(|(state, _)| state).collect())?;
        let value = self.get(carrier);
        self.state.slots.truncate(carrier);
        Ok(value)
    }

    /// `yes` if `condition` holds, and otherwise `no`, with no branch.
    pub(super) fn select_value(&mut self, condition: V, yes: Value, no: Value) -> Value {
        let (kind, mut inputs) = (self.kind_of(yes).join(self.kind_of(no)), [Vec::new(), Vec::new()]);
        self.phi_inputs(yes, kind, &mut inputs[0]);
        self.phi_inputs(no, kind, &mut inputs[1]);
        let parts: Vec<_> =
            inputs[0].iter().zip(&inputs[1]).map(|(&yes, &no)| self.select(condition, yes, no)).collect();
        match (kind, &parts[..]) {
            (Kind::Whole(magnitude), &[n]) => self.whole(n, magnitude),
            (Kind::Typed(tag), &[payload]) => self.typed(tag, payload),
            (_, &[tag, bits, float]) => self.viewed_as_float([tag, bits, float]),
            (_, &[tag, bits]) => self.refined(Value::Dynamic { tag, bits }),
            _ => yes,
        }
    }
}
