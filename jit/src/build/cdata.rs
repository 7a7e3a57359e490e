//! C data: fields, elements, casts and pointer arithmetic.
//!
//! C may reach the same memory by any type, so no load of it is reused.

use std::ops::RangeInclusive;

use frontends::{Operand, Register};
use semantics::number::ArithOp;
use vm::cdata::{CData, Class, Entry, Member, Nature, Scalar};
use vm::tier::{Str, Tag, Types, layout};

use super::memory::Memory;
use super::removal::Body;
use super::value::Value;
use super::wide::{are_wide, integer_nature};
use super::{Builder, Built, runtime};
use crate::ir::{IntCC, Unary, V, Width};

impl Builder<'_> {
    /// The class and the payload of `value`, if it is C data that is still removed.
    pub(super) fn removed_cdata(&self, value: Value) -> Option<(Class, V)> {
        if let Body::CData(class, payload) = *self.body(value.removal_number()?) {
            Some((class, payload))
        } else {
            None
        }
    }

    /// The same, also for a constant.
    fn known_cdata(&mut self, value: Value) -> Option<(Class, V)> {
        match value.constant().and_then(|value| value.to::<CData>()) {
            Some(cdata) => Some((cdata.class(), self.address(cdata.payload))),
            None => self.removed_cdata(value),
        }
    }

    /// The part of the class of `object` that starts at bit `shift`. The flags in the same word are of no concern.
    fn class_part(&mut self, object: Value, shift: u32, mask: i64) -> V {
        if let Some((class, _)) = self.known_cdata(object) {
            return self.int((class.header() >> shift) as i64 & mask);
        }
        let object = self.bits(object);
        let header = self.load(Width::Word, object, 0, Memory::REGISTERS);
        let part = self.shift_right(header, shift.into());
        self.and_imm(part, mask)
    }

    fn has_type(&mut self, object: Value, shift: u32, id: u16) -> V {
        let actual = self.class_part(object, shift, u16::MAX.into());
        self.equals_imm(actual, id.into())
    }

    fn require_type(&mut self, object: Value, shift: u32, id: u16) -> Built {
        let is_expected = self.has_type(object, shift, id);
        self.require(is_expected)
    }

    fn cdata_payload(&mut self, object: Value) -> V {
        if let Some((_, payload)) = self.known_cdata(object) {
            return payload;
        }
        let object = self.bits(object);
        self.load(Width::Word, object, layout::CDATA_PAYLOAD, Memory::REGISTERS)
    }

    pub(super) fn new_cdata(&mut self, class: Class, payload: V) -> Value {
        self.remove(Tag::CData, Body::CData(class, payload))
    }

    pub(super) fn allocate_cdata(&mut self, class: Class, payload: V) -> V {
        let (object, header) = (self.allocate(layout::CDATA_SIZE as usize), self.address(class.header()));
        self.store(Width::Word, (object, 0), header, Memory::REGISTERS);
        self.store(Width::Word, (object, layout::CDATA_PAYLOAD), payload, Memory::REGISTERS);
        object
    }

    fn nature(&mut self, value: Value) -> Built<V> {
        let object = self.expect(value, Tag::CData)?;
        Ok(self.class_part(object, Class::NATURE_SHIFT, u8::MAX.into()))
    }

    /// Guards that `value` is C data of one of these natures, and gives its payload.
    pub(super) fn payload_of_nature(&mut self, value: Value, natures: RangeInclusive<u8>) -> Built<V> {
        let (object, nature) = (self.expect(value, Tag::CData)?, self.nature(value)?);
        let rank = self.add_imm(nature, -i64::from(*natures.start()));
        let is_expected = self.compare_imm(IntCC::UnsignedLessThan, rank, natures.len() as i64);
        self.require(is_expected)?;
        Ok(self.cdata_payload(object))
    }

    pub(super) fn cast_cdata(&mut self, class: Class, value: Value, types: Types) -> Built<Value> {
        let payload = match types.only() {
            Some(Tag::Float) => self.bit_operand(value, types)?,
            _ => self.payload_of_nature(value, Nature::WIDE)?,
        };
        Ok(self.new_cdata(class, payload))
    }

    /// A pointer or an array plus or minus a whole number, if the profile says that it is that.
    pub(super) fn move_pointer(
        &mut self,
        op: ArithOp,
        [pointer, count]: [Value; 2],
        types: [Types; 2],
    ) -> Built<Option<Value>> {
        let is_step = matches!(op, ArithOp::Add | ArithOp::Sub) && types[0].only() == Some(Tag::CData);
        let element = self.site().ctype.filter(|_| is_step && !self.site().is_megamorphic);
        let Some((class, stride)) = element.and_then(|element| self.vm.layouts().step(element)) else {
            return Ok(None);
        };
        let Some(count) = self.integer_operand(count, types[1])? else { return Ok(None) };
        let pointer = self.expect(pointer, Tag::CData)?;
        self.require_type(pointer, Class::ELEMENT_SHIFT, class.element)?;
        let stride = self.int(if op == ArithOp::Add { stride.into() } else { -i64::from(stride) });
        let (address, distance) = (self.cdata_payload(pointer), self.mul(count, stride));
        let address = self.add(address, distance);
        Ok(Some(self.new_cdata(class, address)))
    }

    /// The condition that two addresses or two integers are equal, or that an address is nil.
    pub(super) fn cdata_equality(&mut self, [a, b]: [Value; 2], types: [Types; 2]) -> Built<Option<V>> {
        if types[0].only() != Some(Tag::CData) {
            return Ok(None);
        } else if b == Value::NIL {
            let address = self.payload_of_nature(a, Nature::Address as u8..=Nature::Address as u8)?;
            return Ok(Some(self.equals_imm(address, 0)));
        } else if types[1].only() != Some(Tag::CData) {
            return Ok(None);
        }
        let (x, y) = (self.payload_of_nature(a, Nature::WIDE)?, self.payload_of_nature(b, Nature::WIDE)?);
        let natures = [self.nature(a)?, self.nature(b)?];
        let are_addresses = natures.map(|nature| self.equals_imm(nature, Nature::Address as i64));
        let are_integers = are_addresses.map(|is_address| self.not(is_address));
        let (are_addresses, are_integers) = (self.all(&are_addresses), self.all(&are_integers));
        let are_alike = self.either(are_addresses, are_integers);
        self.require(are_alike)?;
        Ok(Some(self.compare(IntCC::Equal, x, y)))
    }

    /// `tonumber`, for an integer that is signed or below 2^63.
    pub(super) fn cdata_to_number(&mut self, value: Value, types: Types) -> Built<Value> {
        let payload = if integer_nature(types) == Some(Nature::Signed) {
            self.wide_operand(value, types)?
        } else {
            let payload = self.payload_of_nature(value, Nature::INTEGER)?;
            let has_top_bit = self.compare_imm(IntCC::SignedLessThan, payload, 0);
            self.forbid(has_top_bit).map(|()| payload)?
        };
        Ok(Value::Typed(Tag::Float, self.unary(Unary::ToFloat, payload)))
    }

    /// What the profile says that `key` means for the object.
    fn cdata_entry(&mut self, key: Value) -> Option<Entry> {
        let ctype = self.site().ctype.filter(|_| !self.site().is_megamorphic)?;
        match key.constant().and_then(|key| key.to::<Str>()) {
            Some(name) => self.vm.layouts().entry(ctype, name),
            None if self.likely(key, 1).only() == Some(Tag::Float) && !self.likely(key, 1).has_fraction() => {
                self.vm.layouts().element(ctype).map(Entry::Field)
            }
            None => None,
        }
    }

    /// Guards that the object is of the type in the profile, and gives the address of its member.
    fn member_address(&mut self, object: Value, key: Value, member: Member) -> Built<V> {
        let index = self.integer_operand(key, self.likely(key, 1))?;
        let shift = if index.is_some() { Class::ELEMENT_SHIFT } else { Class::RECORD_SHIFT };
        self.require_type(object, shift, self.site().ctype.unwrap_or(0))?;
        let (base, offset) = (self.cdata_payload(object), self.int(member.offset.into()));
        let is_null = self.equals_imm(base, 0);
        self.forbid(is_null)?;
        let offset = index.map_or(offset, |index| self.mul(index, offset));
        Ok(self.add(base, offset))
    }

    pub(super) fn index_cdata(&mut self, object: Value, key: Operand, dst: Register) -> Built<Value> {
        let key = self.operand(key);
        let entry = self.cdata_entry(key);
        if self.site().is_unpredictable() || entry.is_none() && !self.site().is_megamorphic {
            return self.compute_generally(dst);
        }
        let object = self.expect(object, Tag::CData)?;
        match (entry, key.constant().and_then(|key| key.to::<Str>())) {
            (Some(Entry::Method(methods)), Some(name)) => {
                self.require_type(object, Class::RECORD_SHIFT, self.site().ctype.unwrap_or(0))?;
                let method = self.constant_field(methods, name)?.0;
                let is_absent = self.has_tag(method, Tag::Nil);
                self.forbid(is_absent).map(|()| method)
            }
            (Some(Entry::Field(member)), _) => {
                let address = self.member_address(object, key, member)?;
                Ok(self.load_scalar(member.scalar, address))
            }
            _ => {
                let args = [self.bits(object), self.bits(key), self.tag_word(key)];
                self.ask_runtime(runtime!(cdata_index), &args)
            }
        }
    }

    fn load_scalar(&mut self, scalar: Scalar, address: V) -> Value {
        let bits = match scalar {
            Scalar::Reference(class) => return self.new_cdata(class, address),
            _ => self.load_afresh(width(scalar), address, 0),
        };
        match scalar {
            Scalar::Boxed(class) => self.new_cdata(class, bits),
            Scalar::Float | Scalar::Double => Value::Typed(Tag::Float, bits),
            Scalar::Integer { is_signed: false, .. } => self.small_integer(bits),
            Scalar::Integer { size: 4, .. } => {
                let extended = self.unary(Unary::Extend32, bits);
                self.small_integer(extended)
            }
            Scalar::Integer { size, .. } => {
                let sign = self.int(1 << (size * 8 - 1));
                let flipped = self.xor(bits, sign);
                let extended = self.sub(flipped, sign);
                self.small_integer(extended)
            }
            _ => {
                let is_true = self.compare_imm(IntCC::NotEqual, bits, 0);
                self.boolean(is_true)
            }
        }
    }

    pub(super) fn assign_cdata(&mut self, object: Value, key: Operand, value: Operand) -> Built {
        let (key, value) = (self.operand(key), self.operand(value));
        let member = if let Some(Entry::Field(member)) = self.cdata_entry(key) { Some(member) } else { None };
        if self.site().is_unpredictable() || member.is_none() && !self.site().is_megamorphic {
            return self.generally().map(drop);
        }
        let object = self.expect(object, Tag::CData)?;
        let inline = member.filter(|member| member.is_writable);
        if let Some((member, bits)) =
            inline.zip(inline.map(|member| self.encode(member.scalar, value)).transpose()?.flatten())
        {
            let address = self.member_address(object, key, member)?;
            self.clobber(Memory::NONE);
            self.store_quietly(width(member.scalar), address, 0, bits);
            return Ok(());
        }
        let (key_tag, value_tag) = (self.tag_word(key), self.tag_word(value));
        let value_tag = self.shift_left(value_tag, 8);
        let args = [self.bits(object), self.bits(key), self.bits(value), self.or(key_tag, value_tag)];
        let is_done = self.call_runtime(runtime!(cdata_assign), &args);
        self.clobber(Memory::NONE);
        self.require_made(is_done)
    }

    /// The bits to store for `value`, if its likely type makes that plain.
    fn encode(&mut self, scalar: Scalar, value: Value) -> Built<Option<V>> {
        let types = self.likely(value, 2);
        Ok(Some(match (scalar, types.only()) {
            (Scalar::Float | Scalar::Double, Some(Tag::Float)) => self.unwrap(value, Tag::Float)?,
            (Scalar::Integer { .. }, Some(Tag::Float)) if let Some((whole, _)) = self.as_whole(value) => {
                whole
            }
            (Scalar::Integer { .. }, Some(Tag::Float)) if !types.has_fraction() => {
                self.bit_operand(value, types)?
            }
            (Scalar::Boxed(Class { nature: Nature::Signed | Nature::Unsigned, .. }), Some(Tag::Float))
                if !types.has_fraction() =>
            {
                self.bit_operand(value, types)?
            }
            (
                Scalar::Integer { .. }
                | Scalar::Boxed(Class { nature: Nature::Signed | Nature::Unsigned, .. }),
                _,
            ) if are_wide(&[types]) => self.wide_operand(value, types)?,
            (Scalar::Boxed(Class { nature: Nature::Address, .. }), Some(Tag::Nil)) => {
                self.expect(value, Tag::Nil)?;
                self.int(0)
            }
            (Scalar::Boxed(Class { record: record @ 1.., .. }), Some(Tag::CData)) => {
                // The struct itself will do, or a pointer to it, or an array of them.
                let object = self.expect(value, Tag::CData)?;
                let [is_record, has_them] = [Class::RECORD_SHIFT, Class::ELEMENT_SHIFT]
                    .map(|shift| self.has_type(object, shift, record));
                let is_accepted = self.either(is_record, has_them);
                self.require(is_accepted)?;
                self.cdata_payload(object)
            }
            _ => return Ok(None),
        }))
    }
}

fn width(scalar: Scalar) -> Width {
    match scalar {
        Scalar::Bool | Scalar::Integer { size: 1, .. } => Width::Byte,
        Scalar::Integer { size: 2, .. } => Width::Quarter,
        Scalar::Integer { .. } => Width::Half,
        Scalar::Float => Width::Single,
        Scalar::Double => Width::Float,
        _ => Width::Word,
    }
}
