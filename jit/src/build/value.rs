//! Lua values as the builder knows them.

use vm::tier::{Gc, Table, Tag, Types, Val, small_whole};

use super::{Builder, Built};
use crate::ir::{IntCC, Op, Unary, V, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Const(Tag, u64),
    /// A float's payload is a machine float. Nil and the booleans are always `Const`.
    Typed(Tag, V),
    /// A float that is held as an integer, whose magnitude is at most two to the power of the number.
    Whole(V, u8),
    Dynamic {
        tag: V,
        bits: V,
    },
    /// A table or C data that has not been allocated, by its number.
    Removed(Tag, u32),
}

impl Value {
    pub const NIL: Value = Value::Const(Tag::Nil, 0);

    pub fn bool(value: bool) -> Value {
        Value::Const(if value { Tag::True } else { Tag::False }, 0)
    }

    pub fn tag(self) -> Option<Tag> {
        match self {
            Value::Const(tag, _) | Value::Typed(tag, _) | Value::Removed(tag, _) => Some(tag),
            Value::Whole(..) => Some(Tag::Float),
            Value::Dynamic { .. } => None,
        }
    }

    pub fn removal_number(self) -> Option<u32> {
        if let Value::Removed(_, number) = self { Some(number) } else { None }
    }

    pub fn constant(self) -> Option<Val> {
        if let Value::Const(tag, bits) = self { Some(constant_of(tag, bits)) } else { None }
    }

    pub fn constant_table(self) -> Option<Gc<Table>> {
        self.constant()?.to()
    }

    /// The integer that a constant float equals, if that is small and it is not minus zero.
    pub fn whole_constant(self) -> Option<i64> {
        let Value::Const(Tag::Float, bits) = self else { return None };
        small_whole(f64::from_bits(bits)).filter(|&n| (n as f64).to_bits() == bits)
    }
}

/// What `Value::Const(tag, bits)` stands for.
pub(super) fn constant_of(tag: Tag, bits: u64) -> Val {
    // SAFETY: an object's constant is made of a value that the state has, and nothing is collected during a build.
    unsafe { Val::from_parts(tag, bits) }
}

/// A constant of the function's chunk, or one that is no object.
impl From<Val> for Value {
    fn from(value: Val) -> Value {
        Value::Const(value.tag(), if value.tag() <= Tag::True { 0 } else { value.bits() })
    }
}

impl Builder<'_> {
    /// Any constant. The unit is discarded if it dies.
    pub(super) fn constant(&mut self, value: impl Into<Val>) -> Value {
        let value = value.into();
        self.note_object(value);
        if value.is_object() && !self.details.objects.iter().any(|known| known.bits() == value.bits()) {
            self.details.objects.push(value);
        }
        value.into()
    }

    /// A whole number that fits 32 bits, as the version holds it.
    pub(super) fn small_integer(&mut self, n: V) -> Value {
        if self.rules.number.integers { self.typed(Tag::Int, n) } else { self.whole(n, 32) }
    }

    pub(super) fn whole(&mut self, n: V, magnitude: u8) -> Value {
        self.known(n).map_or(Value::Whole(n, magnitude), |n| Val::float(n as f64).into())
    }

    pub(super) fn boolean(&mut self, condition: V) -> Value {
        let (yes, no) = (self.int(Tag::True as i64), self.int(Tag::False as i64));
        let (tag, bits) = (self.select(condition, yes, no), self.int(0));
        self.refined(Value::Dynamic { tag, bits })
    }

    pub(super) fn known_tag(&self, tag: V) -> Option<Tag> {
        Tag::from_repr(self.known(tag)? as u8)
    }

    pub(super) fn tag_word(&mut self, value: Value) -> V {
        match value {
            Value::Dynamic { tag, .. } => tag,
            _ => self.int(value.tag().expect("it is not dynamic") as i64),
        }
    }

    /// The payload, in the kind of register that it is in.
    pub(super) fn payload(&mut self, value: Value) -> (Width, V) {
        match self.real(value) {
            Value::Const(Tag::Float, bits) => (Width::Float, self.floating(Op::Float(bits))),
            Value::Const(tag, bits) => {
                self.note_object(constant_of(tag, bits));
                (Width::Word, self.address(bits))
            }
            Value::Typed(Tag::Float, float) => (Width::Float, float),
            Value::Whole(n, _) => (Width::Float, self.unary(Unary::ToFloat, n)),
            Value::Typed(_, bits) | Value::Dynamic { bits, .. } => (Width::Word, bits),
            Value::Removed(..) => unreachable!("it has been made real"),
        }
    }

    /// The payload, as an integer.
    pub(super) fn bits(&mut self, value: Value) -> V {
        match self.payload(value) {
            (Width::Float, float) => self.unary(Unary::ToBits, float),
            (_, bits) => bits,
        }
    }

    pub(super) fn has_tag(&mut self, value: Value, tag: Tag) -> V {
        let actual = self.tag_word(value);
        self.equals_imm(actual, tag as i64)
    }

    pub(super) fn is_truthy(&mut self, value: Value) -> V {
        let tag = self.tag_word(value);
        if let Op::Select(condition, yes, no) = self.graph[tag]
            && (self.known_tag(yes), self.known_tag(no)) == (Some(Tag::True), Some(Tag::False))
        {
            return condition;
        }
        self.compare_imm(IntCC::UnsignedGreaterThan, tag, Tag::False as i64)
    }

    /// The value, guarded to have `tag`.
    pub(super) fn expect(&mut self, value: Value, tag: Tag) -> Built<Value> {
        let holds = self.has_tag(value, tag);
        self.require(holds)?;
        let refined = self.refined(value);
        self.replace_everywhere(value, refined);
        Ok(refined)
    }

    /// The payload of a value that is guarded to have `tag`.
    pub(super) fn unwrap(&mut self, value: Value, tag: Tag) -> Built<V> {
        let value = self.expect(value, tag)?;
        Ok(self.payload(value).1)
    }

    /// The condition that `value`, whose tag is known to be that of `object`, is that object.
    pub(super) fn is_object(&mut self, value: Value, object: Val) -> V {
        self.constant(object);
        let bits = self.bits(value);
        self.equals_imm(bits, object.bits() as i64)
    }

    /// The types that `value` is likely to have, where it is operand `index` of the profile.
    pub(super) fn likely(&self, value: Value, index: usize) -> Types {
        let seen = self.site().types[index];
        match value {
            Value::Const(tag, bits) => Types::of(constant_of(tag, bits)),
            Value::Whole(..) => Types::of(Val::float(0.0)),
            _ if let Some((class, _)) = self.removed_cdata(value) => Types::of_cdata(class.nature),
            _ if self.float_view(value).is_some() => Types::of(Val::int(0)) | Types::of(Val::float(0.5)),
            _ => value.tag().map_or(seen, |tag| seen.narrowed_to(tag)),
        }
    }

    /// The value, guarded to have the one type in `types` if there is but one.
    pub(super) fn speculate(&mut self, value: Value, types: Types) -> Built<Value> {
        match types.only() {
            Some(tag) if value.tag().is_none() => self.expect(value, tag),
            _ => Ok(value),
        }
    }
}
