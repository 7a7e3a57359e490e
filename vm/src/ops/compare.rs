//! `==`, `<` and `<=`.
//!
//! Invariant: the outcome is the truth of the metamethod's result, negated only if the call's context is not 0. That is
//! all that `finish_instruction` knows after a yield.

use frontends::Comparison;

use super::Event;
use crate::exec::Result;
use crate::locale::Locale;
use crate::object::Str;
use crate::state::Vm;
use crate::value::{Tag, Val};

impl Val {
    /// `self < other`, or `<=`, when both are numbers or both are strings.
    #[inline(always)]
    pub fn primitive_less(self, other: Val, or_equal: bool, locale: &Locale) -> Option<bool> {
        if let (Some(a), Some(b)) = (self.as_number(), other.as_number()) {
            return Some(if or_equal { a.le(b) } else { a.lt(b) });
        }
        let order = locale.compare(self.to::<Str>()?.bytes(), other.to::<Str>()?.bytes());
        Some(if or_equal { order.is_le() } else { order.is_lt() })
    }
}

impl Vm {
    #[inline]
    pub fn compare(&mut self, op: Comparison, a: Val, b: Val) -> Result<bool> {
        if op == Comparison::Eq {
            return self.equals(a, b);
        }
        match a.primitive_less(b, op == Comparison::Le, &self.locale) {
            Some(outcome) => Ok(outcome),
            None => self.order_by_metamethod(op, a, b),
        }
    }

    #[inline]
    fn equals(&mut self, a: Val, b: Val) -> Result<bool> {
        if a.tag == Tag::CData || b.tag == Tag::CData {
            return self.equals_cdata(a, b);
        } else if a.tag != b.tag || a.bits == b.bits || !matches!(a.tag, Tag::Table | Tag::Userdata) {
            return Ok(a.raw_equals(b));
        }
        let handler = self.comparison_handler(a, b, Event::Eq, self.rules.runtime.eq_needs_same_handler);
        Ok(!handler.is_nil() && self.call_metamethod(handler, [a, b], 0)?.is_truthy())
    }

    #[cold]
    fn equals_cdata(&mut self, a: Val, b: Val) -> Result<bool> {
        let handler = self.metamethod(if a.tag == Tag::CData { a } else { b }, Event::Eq);
        match a.cdata_equals(b) {
            None if !handler.is_nil() => Ok(self.call_metamethod(handler, [a, b], 0)?.is_truthy()),
            known => Ok(known.unwrap_or(a.raw_equals(b))),
        }
    }

    #[inline(always)]
    fn comparison_handler(&self, a: Val, b: Val, event: Event, must_agree: bool) -> Val {
        if !must_agree || a.tag == Tag::CData || b.tag == Tag::CData {
            return self.either_metamethod(a, b, event);
        }
        let handler = self.metamethod(a, event);
        let agrees =
            a.tag.basic_type() == b.tag.basic_type() && handler.raw_equals(self.metamethod(b, event));
        if agrees { handler } else { Val::NIL }
    }

    fn order_by_metamethod(&mut self, op: Comparison, a: Val, b: Val) -> Result<bool> {
        let rules = &self.rules.runtime;
        let event = Event::of_comparison(op);
        let handler = self.comparison_handler(a, b, event, rules.order_needs_same_handler);
        if !handler.is_nil() {
            return Ok(self.call_metamethod(handler, [a, b], 0)?.is_truthy());
        }
        if op == Comparison::Le && (rules.le_falls_back_to_lt || rules.compat_le_falls_back_to_lt) {
            let handler = self.comparison_handler(b, a, Event::Lt, rules.order_needs_same_handler);
            if !handler.is_nil() {
                const NEGATED: u16 = 1;
                return Ok(!self.call_metamethod(handler, [b, a], NEGATED)?.is_truthy());
            }
        }
        Err(self.order_error(a, b))
    }
}
