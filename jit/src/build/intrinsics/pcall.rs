//! `pcall` of a function that calls nothing but what is inlined. Such code cannot fail without leaving, and the
//! exit then does the protecting.

use frontends::Count;
use vm::tier::{Closure, LinkKind, Tag, View};

use crate::build::metamethods::HOST_LINK;
use crate::build::value::Value;
use crate::build::{Builder, Built, BuiltFrame, Role, runtime};

impl Builder<'_> {
    /// False if it has to be a call after all.
    pub(super) fn inline_pcall(&mut self, function: usize, args: Count, wanted: Count) -> Built<bool> {
        let mut callees = self.site().seen.iter().filter(|seen| seen.is_protected);
        let (Some(seen), None, Some(count @ 1..)) =
            (callees.next(), callees.next(), self.static_count(function + 1, args))
        else {
            return Ok(false);
        };
        let is_inlined =
            |&closure: &_| self.is_worth_inlining(closure) && self.has_room_to_inline(function + count + 2);
        let Some(sample) =
            seen.object.to::<Closure>().filter(is_inlined).filter(|_| !self.site().is_unpredictable())
        else {
            return Ok(false);
        };
        let callee = self.get(function + 1);
        let callee = self.expect(callee, Tag::Closure)?;
        let is_usual = self.is_like(callee, seen);
        self.require(is_usual)?;

        let mut values: Vec<_> = (function..=function + count).map(|slot| self.get(slot)).collect();
        let pcall = values.remove(0);
        let (header, home) = (function + 2, function + 3);
        let [saved, rest] = View::pcall_header().words(1);
        self.put_results(home, &values, Count::Fixed(count as u16));
        self.set_linked(function, pcall, self.link(LinkKind::Interpreted, Tag::Native));
        self.set(function + 1, Value::bool(true));
        self.set_linked(header, Value::Const(Tag::Nil, saved), rest);
        let inner =
            if let Count::Fixed(count) = wanted { Count::Fixed(count.saturating_sub(1)) } else { wanted };
        let frame = BuiltFrame {
            home,
            link: HOST_LINK,
            wanted: Some(inner),
            role: Role::Protected,
            ..self.frame.clone()
        };
        self.gather_returns(|this| this.enter_inlined(frame, sample, count - 1))?;

        if let Some(count) = self.static_count(home, inner) {
            let results: Vec<_> = [Value::bool(true)]
                .into_iter()
                .chain((home..home + count).map(|slot| self.get(slot)))
                .collect();
            self.put_results(function, &results, wanted);
        } else {
            self.set(header, Value::bool(true));
            self.flush_from(header);
            let args = [self.slot_address(function), self.slot_address(header)];
            self.call_runtime(runtime!(move_values), &args);
            self.overwritten_from(function);
        }
        Ok(true)
    }
}
