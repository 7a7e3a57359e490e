//! Narrowing: what a value becomes once a check has told its tag.
//!
//! The builder also walks paths that never run, where a payload may be paired with a tag that it cannot have: the
//! zero of a boolean, say, in a branch for tables. So a known payload is an object only if it came from one.

use vm::tier::{Gc, Object, Tag, Val};

use super::Builder;
use super::facts::Key;
use super::value::Value;
use crate::ir::{Op, Unary, V, Width};

impl Builder<'_> {
    /// Notes that the payload of `value` may turn up as a known integer.
    pub(super) fn note_object(&mut self, value: Val) {
        if value.is_object() {
            self.facts.objects.insert(value.bits(), value.tag());
        }
    }

    fn is_address_of(&self, tag: Tag, bits: u64) -> bool {
        self.facts.objects.get(&bits) == Some(&tag)
    }

    /// The object that `address` is known to point to.
    pub(super) fn known_object<T: Object>(&self, address: V) -> Option<Gc<T>> {
        let bits = self.known(address)? as u64;
        // SAFETY: `note_object` has seen a `T` there, and nothing is collected during a build.
        self.is_address_of(T::TAG, bits).then(|| unsafe { Gc::from_address(bits) })
    }

    pub(super) fn typed(&mut self, tag: Tag, payload: V) -> Value {
        match (self.known(payload), self.graph[payload]) {
            _ if tag <= Tag::True => Value::Const(tag, 0),
            (Some(bits), _) if tag >= Tag::Str && !self.is_address_of(tag, bits as u64) => {
                self.checked_here(tag, payload)
            }
            (Some(bits), _) => Value::Const(tag, bits as u64),
            (_, Op::Float(bits)) => Value::Const(tag, bits),
            _ => Value::Typed(tag, payload),
        }
    }

    /// An object of which nothing more is known, and through which nothing is read before this place.
    fn checked_here(&mut self, tag: Tag, payload: V) -> Value {
        Value::Typed(tag, self.append(Op::Checked(payload)))
    }

    /// The value, with all that the facts say of it.
    pub(super) fn refined(&mut self, value: Value) -> Value {
        match value {
            Value::Dynamic { tag: tag_word, bits } => match self.known_tag(tag_word) {
                Some(Tag::Float) => {
                    let float = self.float_view(value).unwrap_or_else(|| self.bits_as_float(bits));
                    self.typed(Tag::Float, float)
                }
                Some(tag) => match self.typed(tag, bits) {
                    Value::Typed(_, payload) if tag >= Tag::Str && self.varies_without(tag_word, payload) => {
                        self.checked_here(tag, payload)
                    }
                    narrowed => narrowed,
                },
                None => value,
            },
            Value::Typed(tag, payload) => self.typed(tag, payload),
            Value::Removed(tag, number) => {
                self.allocated(number).map_or(value, |object| Value::Typed(tag, object))
            }
            _ => value,
        }
    }

    /// Whether `tag` is made in a loop that `payload` is not, so that its check stays where a load could leave.
    fn varies_without(&self, tag: V, payload: V) -> bool {
        self.op_loops[tag.0 as usize].is_some_and(|id| !self.is_inside(self.op_loops[payload.0 as usize], id))
    }

    /// The value, whose tag is known to equal `witness`, with all that the facts say of either.
    pub(super) fn refined_by(&mut self, value: Value, witness: V) -> Value {
        match self.refined(value) {
            Value::Dynamic { bits, .. } => self.refined(Value::Dynamic { tag: witness, bits }),
            narrowed => narrowed,
        }
    }

    /// Loading a float again is faster than moving it over from an integer register.
    fn bits_as_float(&mut self, bits: V) -> V {
        match (self.graph[bits], self.facts.loads.get(&bits)) {
            (load @ Op::Load(Width::Word, address, offset), Some(&memory))
                if self.recall(Key::Gives(load)) == Some(bits) =>
            {
                self.load(Width::Float, address, offset, memory)
            }
            _ => self.unary(Unary::FromBits, bits),
        }
    }
}
