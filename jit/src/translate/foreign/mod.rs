//! C data, as far as the library has described its types to the VM.

mod calls;
mod members;
mod objects;
mod operators;
mod scalars;
mod wide;

use std::ops::RangeInclusive;

use vm::cdata::{Class, Layout};
pub use wide::are_wide;

use super::{Built, Translator};
use crate::graph::{Node, Op, Test, Type};

impl<'a> Translator<'a> {
    fn layout(&self, id: u16) -> Option<&'a Layout> {
        self.vm.layouts().of(id)
    }

    /// The class that `cdata` is known to have, or one that fits what it has been checked for, or else the only one
    /// that the current instruction has met.
    fn likely_class(&self, cdata: Node) -> Option<Class> {
        let seen = &self.site().classes;
        let fitting = |op: Op| match op.test()? {
            Test::Record(record) => seen
                .iter()
                .copied()
                .find(|class| class.record == record)
                .or_else(|| self.layout(record)?.aggregate.as_ref().map(|aggregate| aggregate.class)),
            Test::Elements(element) => seen.iter().copied().find(|class| class.element == element),
            _ => None,
        };
        let checked = || self.graph().lineage(self.reducer.refined(cdata)).find_map(fitting);
        let only = || if let [only] = seen[..] { Some(only) } else { None };
        self.reducer.class_of(cdata).or_else(checked).or_else(only)
    }

    /// What `body` gives once `cdata` has a likely class, for each of the few that the current instruction has met.
    pub(super) fn switch_on_class(
        &mut self,
        cdata: Node,
        is_by_name: bool,
        mut body: impl FnMut(&mut Self) -> Built<Node>,
    ) -> Built<Node> {
        let site = self.site();
        if site.classes.is_empty()
            || site.is_megamorphic
            || site.is_unpredictable()
            || self.likely_class(cdata).is_some()
        {
            return body(self);
        }
        let cdata = self.expect(cdata, Type::CDATA)?;
        let has_members_of = |this: &mut Self, class: &Class| {
            let is_record = is_by_name || class.element == 0;
            let test = if is_record { Test::Record(class.record) } else { Test::Elements(class.element) };
            this.add(Op::Is(test), &[cdata])
        };
        self.switch(&site.classes, has_members_of, |this, _| body(this))
    }

    /// `value`, checked to be C data that passes `test`.
    fn check_cdata(&mut self, test: Test, value: Node) -> Built<Node> {
        let cdata = self.expect(value, Type::CDATA)?;
        self.check(test, &[cdata])
    }

    fn payload(&mut self, cdata: Node) -> Node {
        self.add(Op::Payload, &[cdata])
    }

    /// The payload of `value`, which is checked to be C data of one of these natures.
    fn payload_of_nature(&mut self, value: Node, natures: RangeInclusive<u8>) -> Built<Node> {
        let cdata = self.check_cdata(Test::Nature(*natures.start(), *natures.end()), value)?;
        Ok(self.payload(cdata))
    }

    /// The payload of `cdata`, checked not to be null.
    fn pointer_in(&mut self, cdata: Node) -> Built<Node> {
        let address = self.payload(cdata);
        self.check(Test::NonNull, &[address])
    }

    /// The condition that `cdata` is of one of these types.
    fn is_of_any(&mut self, cdata: Node, ctypes: impl Iterator<Item = u16>) -> Node {
        ctypes.fold(self.truth(false), |any, ctype| {
            let is_this = self.add(Op::Is(Test::CType(ctype)), &[cdata]);
            self.either(any, is_this)
        })
    }
}
