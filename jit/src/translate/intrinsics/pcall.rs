//! `pcall` of a function that calls nothing but what is inlined. Such code cannot fail without leaving, and the
//! exit then does the protecting.

use frontends::Count;
use vm::tier::{Closure, LinkKind, Tag, Val, View};

use crate::translate::metamethods::HOST_LINK;
use crate::translate::{Built, Frame, Role, Translator};

impl Translator<'_> {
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
        let is_usual = self.is_like(callee, seen);
        self.require(is_usual)?;

        let values = self.get_all(function, 1 + count);
        let success = self.constant(Val::bool(true));
        let [header, home] = [function + 2, function + 3];
        self.put_results(home, &values[1..], Count::Fixed(count as u16));
        self.set_linked(function, values[0], self.link(LinkKind::Interpreted, Tag::Native));
        self.set(function + 1, success);
        self.set_header(header, View::pcall_header(), 1);
        let inner =
            if let Count::Fixed(count) = wanted { Count::Fixed(count.saturating_sub(1)) } else { wanted };
        let frame =
            Frame { home, link: HOST_LINK, wanted: Some(inner), role: Role::Protected, ..self.frame.clone() };
        self.gather_returns(|this| this.enter_inlined(frame, sample, count - 1))?;

        self.set(header, success);
        match self.static_count(home, inner) {
            Some(count) => {
                let results = self.get_all(header, 1 + count);
                self.put_results(function, &results, wanted);
            }
            None => self.move_values(function, header),
        }
        Ok(true)
    }
}
