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

    /// The class that `cdata` is known to have, or that the current instruction has always met, or else that of the
    /// struct whose fields it has been checked to have.
    fn likely_class(&self, cdata: Node) -> Option<Class> {
        let of_record = |op: Op| match op.test()? {
            Test::Record(record) => Some(self.layout(record)?.aggregate.as_ref()?.class),
            _ => None,
        };
        let seen = self.site().class.filter(|_| !self.site().is_megamorphic);
        let checked = || self.graph().lineage(self.reducer.refined(cdata)).find_map(of_record);
        self.reducer.class_of(cdata).or(seen).or_else(checked)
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
