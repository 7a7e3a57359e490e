//! A new table or C data stays *removed*, a few values in the builder, until something needs its address.

use vm::cdata::Class;
use vm::tier::Tag;

use super::Builder;
use super::allocation::Removed;
use super::value::Value;
use crate::ir::V;

/// An object that was removed when it was made. Its number stands for its identity.
#[derive(Clone, Debug, PartialEq)]
pub struct Removal {
    tag: Tag,
    number: u32,
    body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Table(Removed),
    /// With its payload.
    CData(Class, V),
    Allocated(V),
}

impl Removal {
    pub fn value(&self) -> Value {
        Value::Removed(self.tag, self.number)
    }
}

impl Builder<'_> {
    pub(super) fn remove(&mut self, tag: Tag, body: Body) -> Value {
        self.removal_count += 1;
        self.state.removed.push(Removal { tag, number: self.removal_count, body });
        Value::Removed(tag, self.removal_count)
    }

    pub(super) fn body(&self, number: u32) -> &Body {
        &self.state.removed.iter().find(|removal| removal.number == number).expect("a slot refers to it").body
    }

    pub(super) fn body_mut(&mut self, number: u32) -> &mut Body {
        let removal = self.state.removed.iter_mut().find(|removal| removal.number == number);
        &mut removal.expect("a slot refers to it").body
    }

    pub(super) fn allocated(&self, number: u32) -> Option<V> {
        if let Body::Allocated(object) = *self.body(number) { Some(object) } else { None }
    }

    /// The value, allocated if it was removed.
    pub(super) fn real(&mut self, value: Value) -> Value {
        let Value::Removed(tag, number) = value else { return value };
        let object = match self.body(number).clone() {
            Body::Allocated(object) => object,
            Body::Table(contents) => self.allocate_table(&contents),
            Body::CData(class, payload) => self.allocate_cdata(class, payload),
        };
        *self.body_mut(number) = Body::Allocated(object);
        self.replace_everywhere(value, Value::Typed(tag, object));
        Value::Typed(tag, object)
    }

    pub(super) fn allocate_all_removed(&mut self) {
        for value in self.state.removed.iter().map(Removal::value).collect::<Vec<_>>() {
            self.real(value);
        }
    }

    /// Forgets the objects that no slot refers to.
    pub(super) fn drop_unreached_objects(&mut self) {
        let slots = &self.state.slots;
        let is_reached = |value| slots.iter().any(|slot| slot.content.value() == Some(value));
        for removal in self.state.removed.extract_if(.., |removal| !is_reached(removal.value())) {
            if let (Body::Table(_) | Body::CData(..), Some(within)) = (removal.body, self.state.within) {
                self.loops[within].removes_objects = true;
            }
        }
    }
}
