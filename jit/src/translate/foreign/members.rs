//! Fields and elements.

use frontends::{Operand, Register};
use vm::cdata::{BitField, Class, Entry, Member, Nature, Scalar};
use vm::tier::{Event, Str, Tag, Types, Val};

use super::objects::MAX_SIZE;
use crate::graph::{Binary, Node, Op, Routine, Test, Type};
use crate::translate::{Built, Translator};

/// A place in C's memory: a pointer, and a count of bytes.
type Place = [Node; 2];

impl Translator<'_> {
    /// What `key` means for C data of `class`.
    fn cdata_entry(&self, class: Class, key: Node) -> Option<Entry> {
        match self.known_object::<Str>(key) {
            Some(name) => self.layout(class.record)?.entry(name),
            None if !self.likely(key, 1).is_within(&[Tag::Float, Tag::CData]) => None,
            None if class.nature == Nature::Other => Some(Entry::Handled),
            None => self.layout(class.element)?.element.map(Entry::Field),
        }
    }

    /// The place of `member`, in an `object` that is checked to be like those of `class`.
    fn member_place(&mut self, object: Node, class: Class, key: Node, member: Member) -> Built<Place> {
        if self.tag_of(key) == Some(Tag::Str) {
            let record = self.check_cdata(Test::Record(class.record), object)?;
            return Ok([self.pointer_in(record)?, self.int(member.offset.into())]);
        }
        let array = self.check_cdata(Test::Elements(class.element), object)?;
        let pointer = self.pointer_in(array)?;
        let Some(index) = self.count_operand(key, self.likely(key, 1))? else { return self.leave(None) };
        Ok([pointer, self.with_constant(Binary::Mul, index, member.offset.into())])
    }

    /// The function that the metatype has for a `key` that leads to no member. It checks that `object` is such a struct.
    fn member_handler(&mut self, object: Node, class: Class, key: Node, event: Event) -> Built<Option<Val>> {
        if self.tag_of(key) == Some(Tag::Str) {
            return self.metatype_handler(object, class, event);
        }
        self.expect(key, Type::VALUE - Type::STRING)?;
        self.struct_handler(object, class, event)
    }

    pub(in crate::translate) fn index_cdata(
        &mut self,
        object: Node,
        key: Operand,
        dst: Register,
    ) -> Built<Node> {
        if self.site().is_unpredictable() {
            return self.compute_generally(dst);
        }
        let key = self.operand(key);
        self.switch_on_class(object, self.tag_of(key) == Some(Tag::Str), |this| {
            this.index_by_class(object, key, dst)
        })
    }

    fn index_by_class(&mut self, object: Node, key: Node, dst: Register) -> Built<Node> {
        let entry = self.likely_class(object).and_then(|class| Some((class, self.cdata_entry(class, key)?)));
        match (entry, self.known_object::<Str>(key)) {
            (Some((class, Entry::Field(member))), _) => {
                let place = self.member_place(object, class, key, member)?;
                Ok(self.load_member(member.scalar, place))
            }
            (Some((class, Entry::Bits(field))), _) => {
                let place = self.member_place(object, class, key, field.unit)?;
                Ok(self.load_bits(field, place))
            }
            (Some((class, Entry::Method(methods))), Some(name)) => {
                self.check_cdata(Test::Record(class.record), object)?;
                let (method, _) = self.constant_field(methods, name);
                self.expect(method, Type::VALUE - Type::NIL)
            }
            (Some((class, _)), _)
                if let Some(handler) = self.member_handler(object, class, key, Event::Index)? =>
            {
                self.call_handler(handler, &[object, key])
            }
            _ if self.site().is_megamorphic => {
                let object = self.expect(object, Type::CDATA)?;
                self.ask(Routine::IndexCData, &[object, key])
            }
            _ => self.compute_generally(dst),
        }
    }

    fn load_member(&mut self, scalar: Scalar, place @ [pointer, offset]: Place) -> Node {
        let bits = if let Scalar::Reference(_) = scalar {
            let start = self.add(Op::AddressOf, &[pointer]);
            self.binary(Binary::Add, start, offset)
        } else {
            self.add(Op::LoadC(scalar), &place)
        };
        self.decode(scalar, bits)
    }

    fn load_bits(&mut self, field: BitField, place: Place) -> Node {
        let unit = self.add(Op::LoadC(field.unit.scalar), &place);
        let [first, count] = [field.first, field.count].map(i64::from);
        let bits = self.with_constant(Binary::ShiftRight, unit, first);
        let mut bits = self.with_constant(Binary::And, bits, (1 << count) - 1);
        if field.is_signed {
            let flipped = self.with_constant(Binary::Xor, bits, 1 << (count - 1));
            bits = self.plus(flipped, -1 << (count - 1));
        }
        match field.class {
            Some(class) => self.add(Op::NewCData(class), &[bits]),
            None => self.number(bits),
        }
    }

    fn store_bits(&mut self, field: BitField, place @ [pointer, offset]: Place, bits: Node) {
        let mask = ((1 << field.count) - 1) << field.first;
        let old = self.add(Op::LoadC(field.unit.scalar), &place);
        let others = self.with_constant(Binary::And, old, !mask);
        let shifted = self.with_constant(Binary::ShiftLeft, bits, field.first.into());
        let own = self.with_constant(Binary::And, shifted, mask);
        let new = self.binary(Binary::Or, others, own);
        self.add(Op::StoreC(field.unit.scalar), &[pointer, offset, new]);
    }

    pub(in crate::translate) fn assign_cdata(&mut self, object: Node, key: Operand, value: Operand) -> Built {
        if self.site().is_unpredictable() {
            return self.generally().map(drop);
        }
        let [key, value] = [key, value].map(|operand| self.operand(operand));
        let assign = |this: &mut Self| this.assign_by_class(object, key, value).map(|()| this.nil());
        self.switch_on_class(object, self.tag_of(key) == Some(Tag::Str), assign).map(drop)
    }

    fn assign_by_class(&mut self, object: Node, key: Node, value: Node) -> Built {
        let types = self.likely(value, 2);
        let entry = self.likely_class(object).and_then(|class| Some((class, self.cdata_entry(class, key)?)));
        match entry {
            Some((_, Entry::Field(member))) if !member.is_writable => self.generally().map(drop),
            Some((class, Entry::Field(member)))
                if let Some(types) = self.storable(member.scalar, value, types) =>
            {
                let [pointer, offset] = self.member_place(object, class, key, member)?;
                let bits = self.encode(member.scalar, value, types)?;
                self.add(Op::StoreC(member.scalar), &[pointer, offset, bits]);
                Ok(())
            }
            Some((class, Entry::Bits(field @ BitField { unit, .. })))
                if unit.is_writable && self.encodable(unit.scalar, value, types) == Some(types) =>
            {
                let place = self.member_place(object, class, key, unit)?;
                self.encode(unit.scalar, value, types).map(|bits| self.store_bits(field, place, bits))
            }
            Some((class, Entry::Field(member @ Member { scalar: Scalar::Reference(inner), .. })))
                if (types == Types::of_cdata(Nature::Other)
                    || self.site().classes.len() > 1 && types.has_nature(Nature::Other))
                    && let Some(members) = self.pieces_of(inner.record) =>
            {
                let place = self.member_place(object, class, key, member)?;
                self.copy_struct(place, value, inner, &members)
            }
            Some((class, Entry::Method(_) | Entry::Handled))
                if let Some(handler) = self.member_handler(object, class, key, Event::NewIndex)? =>
            {
                self.call_handler(handler, &[object, key, value]).map(drop)
            }
            _ if self.site().is_megamorphic => {
                let object = self.expect(object, Type::CDATA)?;
                self.ask(Routine::AssignCData, &[object, key, value]).map(drop)
            }
            _ => self.generally().map(drop),
        }
    }

    /// The `encodable` types, if the others have not been meant for such a scalar.
    fn storable(&self, scalar: Scalar, value: Node, types: Types) -> Option<Types> {
        self.encodable(scalar, value, types)
            .filter(|&fitting| fitting == types || self.site().classes.len() > 1)
    }

    /// Copies the struct `source` member by member, so that it need not be made.
    pub(super) fn copy_struct(
        &mut self,
        [pointer, start]: Place,
        source: Node,
        class: Class,
        pieces: &[(Scalar, u32)],
    ) -> Built {
        let source = self.check_struct(source, class)?;
        let source = self.pointer_in(source)?;
        let load = |&(scalar, offset): &(Scalar, u32)| {
            let offset = self.int(offset.into());
            self.add(Op::LoadC(scalar), &[source, offset])
        };
        let values: Vec<_> = pieces.iter().map(load).collect();
        for (&(scalar, offset), value) in pieces.iter().zip(values) {
            let offset = self.plus(start, offset.into());
            self.add(Op::StoreC(scalar), &[pointer, offset, value]);
        }
        Ok(())
    }

    /// Scalars that make up all bytes of the small struct `record`, with their offsets: its members as far as those go.
    pub(super) fn pieces_of(&self, record: u16) -> Option<Vec<(Scalar, u32)>> {
        let aggregate = self.layout(record)?.aggregate.as_ref();
        let aggregate =
            aggregate.filter(|known| known.size <= MAX_SIZE && known.variable_stride.is_none())?;
        let unsigned = |size: u32| Scalar::Integer { size: size as u8, is_signed: false };
        let (mut pieces, mut offset) = (Vec::new(), 0);
        while offset < aggregate.size {
            let next = aggregate.members.iter().find(|member| member.offset >= offset);
            let gap = next.map_or(aggregate.size, |member| member.offset) - offset;
            let scalar = match (gap, next.map(|member| member.scalar)) {
                // A conversion could change the bits of a union, or of a NaN.
                (0, Some(scalar @ (Scalar::Float | Scalar::Bool))) => unsigned(scalar.size()),
                (0, Some(scalar)) => scalar,
                (8.., _) => Scalar::Double,
                _ => unsigned(1 << gap.ilog2()),
            };
            pieces.push((scalar, offset));
            offset += scalar.size();
        }
        Some(pieces)
    }
}
