//! Numbers in the forms that operations want them.
//!
//! Where a version has only floats, those that are whole are held as integers for as long as that is exact.

use semantics::number::ALIGNER;
use vm::tier::{ExitKind, Tag, Types};

use super::value::Value;
use super::{Builder, Built};
use crate::ir::{Binary, FloatCC, IntCC, Unary, V, Width};

/// Integers up to two to the power of this are floats too.
pub const EXACT: u8 = f64::MANTISSA_DIGITS as u8;

pub const NUMBERS: [Tag; 2] = [Tag::Int, Tag::Float];

impl Builder<'_> {
    fn aligned_bits(&mut self, float: V) -> V {
        let aligner = self.float(ALIGNER);
        let sum = self.binary(Binary::FloatAdd, float, aligner);
        self.unary(Unary::ToBits, sum)
    }

    /// An integer of 32 bits, and the condition that it is exactly `float`.
    pub(super) fn nearest_small(&mut self, float: V) -> (V, V) {
        let aligned = self.aligned_bits(float);
        let whole = self.unary(Unary::Extend32, aligned);
        let again = self.unary(Unary::ToFloat, whole);
        let (again, original) = (self.unary(Unary::ToBits, again), self.unary(Unary::ToBits, float));
        (whole, self.compare(IntCC::Equal, again, original))
    }

    /// `float`, guarded to be an integer of 32 bits.
    pub(super) fn small_whole(&mut self, float: V, own_exit: Option<ExitKind>) -> Built<V> {
        let (whole, is_exact) = self.nearest_small(float);
        self.guard(is_exact, true, own_exit)?;
        Ok(whole)
    }

    /// A `float` that has no fraction, guarded to be below 2^51, as an integer.
    pub(super) fn rounded_to_int(&mut self, float: V) -> Built<V> {
        let (magnitude, limit) = (self.unary(Unary::FloatAbs, float), self.float((1u64 << 51) as f64));
        let is_small = self.float_compare(FloatCC::LessThan, magnitude, limit);
        self.require(is_small)?;
        let aligned = self.aligned_bits(float);
        Ok(self.add_imm(aligned, -(ALIGNER.to_bits() as i64)))
    }

    /// A float that is known to be whole: the integer, and its magnitude.
    pub(super) fn as_whole(&mut self, value: Value) -> Option<(V, u8)> {
        if let Value::Whole(n, magnitude) = value {
            return Some((n, magnitude));
        }
        let n = value.whole_constant()?;
        Some((self.int(n), (u64::BITS - n.unsigned_abs().leading_zeros()) as u8))
    }

    /// The integer that `value` is guarded to be, if its likely `types` are integers or small whole floats.
    pub(super) fn integer_operand(&mut self, value: Value, types: Types) -> Built<Option<V>> {
        if let Some((n, _)) = self.as_whole(value) {
            return Ok(Some(n));
        }
        Ok(match types.only() {
            Some(Tag::Int) => Some(self.unwrap(value, Tag::Int)?),
            Some(Tag::Float) if !types.has_fraction() => {
                let float = self.unwrap(value, Tag::Float)?;
                Some(self.small_whole(float, None)?)
            }
            _ => None,
        })
    }

    pub(super) fn viewed_as_float(&mut self, [tag, bits, float]: [V; 3]) -> Value {
        self.facts.float_views.insert((tag, bits), float);
        self.refined(Value::Dynamic { tag, bits })
    }

    pub(super) fn float_view(&self, value: Value) -> Option<V> {
        let Value::Dynamic { tag, bits } = value else { return None };
        self.facts.float_views.get(&(tag, bits)).copied()
    }

    /// A value that is known to be a number, as a float.
    pub(super) fn number_as_float(&mut self, value: Value) -> V {
        self.float_view(value).unwrap_or_else(|| match self.payload(value) {
            (Width::Float, float) => float,
            (_, n) => self.unary(Unary::ToFloat, n),
        })
    }

    /// `value`, guarded to be a number of its likely `types`, as a float.
    pub(super) fn float_operand(&mut self, value: Value, types: Types) -> Built<V> {
        if let Some(float) = self.float_view(value) {
            return Ok(float);
        }
        let value = self.speculate(value, types)?;
        let value = self.refined(value);
        let Value::Dynamic { tag, bits } = value else {
            let is_number = self.truth(value.tag().is_some_and(|tag| NUMBERS.contains(&tag)));
            return self.require(is_number).map(|()| self.number_as_float(value));
        };
        let is_float = self.equals_imm(tag, Tag::Float as i64);
        let float = self.choose(
            is_float,
            |this| Ok(this.refined(value)),
            |this| {
                this.expect(value, Tag::Int)?;
                Ok(Value::Typed(Tag::Float, this.unary(Unary::ToFloat, bits)))
            },
        )?;
        Ok(self.payload(float).1)
    }

    /// Guards that `value`, if it is an integer, is one that a float holds exactly.
    pub(super) fn require_exact_float(&mut self, value: Value) -> Built {
        if value.tag().is_some_and(|tag| tag != Tag::Int) {
            return Ok(());
        }
        let (tag, bits) = (self.tag_word(value), self.bits(value));
        let (is_other, biased) =
            (self.compare_imm(IntCC::NotEqual, tag, Tag::Int as i64), self.add_imm(bits, 1 << EXACT));
        let is_exact = self.compare_imm(IntCC::UnsignedLessThanOrEqual, biased, 2 << EXACT);
        let is_fine = self.either(is_other, is_exact);
        self.require(is_fine)
    }
}
