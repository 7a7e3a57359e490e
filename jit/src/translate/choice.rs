//! Values that depend on which of several paths is taken.

use vm::tier::Types;

use super::merge::Arrival;
use super::{Built, Translator};
use crate::graph::{Args, Node, Type};

/// The paths that are to meet, and the value of each.
#[derive(Default)]
struct Ends(Vec<Arrival>, Args);

impl Translator<'_> {
    /// What `body` gives for the first of `options` that meets its `condition`. It leaves if none does.
    pub(super) fn switch<T>(
        &mut self,
        options: &[T],
        mut condition: impl FnMut(&mut Self, &T) -> Node,
        mut body: impl FnMut(&mut Self, &T) -> Built<Node>,
    ) -> Built<Node> {
        let Some((last, others)) = options.split_last() else { return self.leave(None) };
        self.gather(|this, ends| {
            for option in others {
                let holds = condition(this, option);
                this.branch_off(holds, ends, |this| body(this, option))?;
            }
            let holds = condition(this, last);
            this.require(holds)?;
            body(this, last)
        })
    }

    /// As `switch`, with no value.
    pub(super) fn switch_to<T>(
        &mut self,
        options: &[T],
        condition: impl FnMut(&mut Self, &T) -> Node,
        mut body: impl FnMut(&mut Self, &T) -> Built,
    ) -> Built {
        self.switch(options, condition, |this, option| body(this, option).map(|()| this.nil())).map(drop)
    }

    /// What `yes` gives if `condition` holds, and otherwise what `no` gives.
    pub(super) fn choose(
        &mut self,
        condition: Node,
        yes: impl FnOnce(&mut Self) -> Built<Node>,
        no: impl FnOnce(&mut Self) -> Built<Node>,
    ) -> Built<Node> {
        self.gather(|this, ends| this.branch_off(condition, ends, yes).and_then(|()| no(this)))
    }

    /// As `choose`, with no value.
    pub(super) fn either_way(
        &mut self,
        condition: Node,
        yes: impl FnOnce(&mut Self) -> Built,
        no: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        self.cases(|this, done| this.when(condition, done, yes).and_then(|()| no(this)))
    }

    /// What `body` gives for `value`, once that is known to have one of its likely `types`.
    pub(super) fn switch_on_tag(
        &mut self,
        value: Node,
        types: Types,
        mut body: impl FnMut(&mut Self, Node) -> Built<Node>,
    ) -> Built<Node> {
        let tags: Vec<_> = types.tags().map(Type::of).collect();
        self.switch(
            &tags,
            |this, &tag| this.is(tag, value),
            |this, _| body(this, this.reducer.refined(value)),
        )
    }

    fn gather(&mut self, body: impl FnOnce(&mut Self, &mut Ends) -> Built<Node>) -> Built<Node> {
        let mut ends = Ends::default();
        match body(self, &mut ends) {
            Ok(value) if ends.0.is_empty() => return Ok(value),
            Ok(value) => {
                ends.0.push(self.suspend());
                ends.1.push(value);
            }
            Err(_) => {}
        }
        self.merge_values(ends.0, ends.1)
    }

    fn branch_off(
        &mut self,
        condition: Node,
        ends: &mut Ends,
        body: impl FnOnce(&mut Self) -> Built<Node>,
    ) -> Built {
        self.when(condition, &mut ends.0, |this| body(this).map(|value| ends.1.push(value)))
    }
}
