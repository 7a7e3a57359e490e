//! Fields and elements.

use frontends::{Operand, Register};
use vm::cdata::{Class, Entry, Member, Nature, Scalar};
use vm::tier::{Event, Str, Tag, Val};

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
        let entry = self.likely_class(object).and_then(|class| Some((class, self.cdata_entry(class, key)?)));
        match (entry, self.known_object::<Str>(key)) {
            (Some((class, Entry::Field(member))), _) => {
                let place = self.member_place(object, class, key, member)?;
                Ok(self.load_member(member.scalar, place))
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

    pub(in crate::translate) fn assign_cdata(&mut self, object: Node, key: Operand, value: Operand) -> Built {
        if self.site().is_unpredictable() {
            return self.generally().map(drop);
        }
        let [key, value] = [key, value].map(|operand| self.operand(operand));
        let types = self.likely(value, 2);
        let entry = self.likely_class(object).and_then(|class| Some((class, self.cdata_entry(class, key)?)));
        match entry {
            Some((_, Entry::Field(member))) if !member.is_writable => self.generally().map(drop),
            Some((class, Entry::Field(member)))
                if self.encodable(member.scalar, value, types) == Some(types) =>
            {
                let [pointer, offset] = self.member_place(object, class, key, member)?;
                let bits = self.encode(member.scalar, value, types)?;
                self.add(Op::StoreC(member.scalar), &[pointer, offset, bits]);
                Ok(())
            }
            Some((class, Entry::Field(member @ Member { scalar: Scalar::Reference(inner), .. })))
                if types == vm::tier::Types::of_cdata(Nature::Other)
                    && let Some(members) = self.all_members(inner.record) =>
            {
                let place = self.member_place(object, class, key, member)?;
                self.copy_struct(place, value, inner, members)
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

    /// Copies the struct `source` member by member, so that it need not be made.
    pub(super) fn copy_struct(
        &mut self,
        [pointer, start]: Place,
        source: Node,
        class: Class,
        members: &[Member],
    ) -> Built {
        let source = self.check_struct(source, class)?;
        let source = self.pointer_in(source)?;
        // A conversion could change the bits of a union, or of a NaN.
        let unconverted = |member: &Member| match member.scalar {
            Scalar::Float | Scalar::Bool => {
                Scalar::Integer { size: member.scalar.size() as u8, is_signed: false }
            }
            exact => exact,
        };
        let load = |member: &Member| {
            let offset = self.int(member.offset.into());
            self.add(Op::LoadC(unconverted(member)), &[source, offset])
        };
        let values: Vec<_> = members.iter().map(load).collect();
        for (member, value) in members.iter().zip(values) {
            let offset = self.plus(start, member.offset.into());
            self.add(Op::StoreC(unconverted(member)), &[pointer, offset, value]);
        }
        Ok(())
    }
}

impl<'a> Translator<'a> {
    /// The members of the struct `record`, if they are scalars that make up all its bytes.
    pub(super) fn all_members(&self, record: u16) -> Option<&'a [Member]> {
        let aggregate = self.layout(record)?.aggregate.as_ref()?;
        let size: u32 = aggregate.members.iter().map(|member| member.scalar.size()).sum();
        let is_flat = !aggregate.members.iter().any(|member| matches!(member.scalar, Scalar::Reference(_)));
        (is_flat && size == aggregate.size && aggregate.variable_stride.is_none())
            .then_some(&aggregate.members)
    }
}
