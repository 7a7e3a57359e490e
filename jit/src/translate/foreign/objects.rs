//! New C data, and the functions of `ffi`.

use vm::Intrinsic;
use vm::cdata::{Aggregate, Class, Layout, Nature, Scalar};
use vm::tier::{Event, Tag, Types, Val};

use crate::graph::{Node, Op, Routine, Test, Type};
use crate::translate::{Built, Translator};

/// Larger objects are left to the runtime.
pub const MAX_SIZE: u32 = 128;

impl Translator<'_> {
    /// The result of `ffi.cast`, `new`, `sizeof` or `istype` for a constant type; none if it takes the runtime.
    pub(in crate::translate) fn ffi_function(
        &mut self,
        function: Intrinsic,
        args: &[Node],
        types: &[Types],
    ) -> Built<Option<Node>> {
        if let (Intrinsic::SizeOf, &[value]) = (function, args)
            && let Some(class) = self.reducer.class_of(value).filter(|class| class.ctype != Class::OF_TYPES)
        {
            return Ok(self.layout(class.ctype).and_then(|layout| self.size_in(layout)));
        }
        let ctype = args.first().and_then(|&ctype| self.known(ctype));
        let Some(layout) = ctype.and_then(|ctype| self.vm.layouts().named_by(ctype)) else { return Ok(None) };
        match (function, &args[1..], layout.boxed) {
            (Intrinsic::New, values, _) => self.construct(layout, values, &types[1..]),
            (Intrinsic::SizeOf, ..) => Ok(self.size_in(layout)),
            (Intrinsic::IsType, &[value], _) => self.is_instance(layout, value).map(Some),
            (Intrinsic::Cast, &[value], Some((class, scalar))) => self.cast(class, scalar, value, types[1]),
            _ => Ok(None),
        }
    }

    fn size_in(&mut self, layout: &Layout) -> Option<Node> {
        layout.size.map(|size| self.constant(Val::float(size.into())))
    }

    fn cast(&mut self, class: Class, scalar: Scalar, value: Node, types: Types) -> Built<Option<Node>> {
        let is_pointer = class.nature == Nature::Address;
        if !types.is_within(if is_pointer {
            &[Tag::Float, Tag::CData, Tag::Str, Tag::Nil]
        } else {
            &[Tag::Float, Tag::CData]
        }) {
            return Ok(None);
        }
        let payload = self.switch_on_tag(value, types, |this, value| match this.tag_of(value) {
            Some(Tag::Nil) => Ok(this.int(0)),
            Some(Tag::Float) => this.truncate(value),
            Some(Tag::Str) => this.ask(Routine::CText, &[value]),
            _ if is_pointer && types.has_nature(Nature::Other) => {
                let has_no_record = this.add(Op::Is(Test::Record(0)), &[value]);
                let has_record = this.not(has_no_record);
                let is_wide =
                    this.add(Op::Is(Test::Nature(*Nature::WIDE.start(), *Nature::WIDE.end())), &[value]);
                let has_address = this.either(has_record, is_wide);
                this.require(has_address).map(|()| this.payload(value))
            }
            _ => this.payload_of_nature(value, Nature::WIDE),
        })?;
        let payload = self.reducer.as_stored(scalar, payload);
        Ok(Some(self.add(Op::NewCData(class), &[payload])))
    }

    fn is_instance(&mut self, layout: &Layout, value: Node) -> Built<Node> {
        let of_cdata = |this: &mut Self| {
            let cdata = this.expect(value, Type::CDATA)?;
            let [is_instance, is_other] = [true, false].map(|answer| {
                this.is_of_any(
                    cdata,
                    layout.instances.iter().filter(|known| known.1 == answer).map(|known| known.0),
                )
            });
            let is_known = this.either(is_instance, is_other);
            this.require(is_known).map(|()| this.add(Op::Boolean, &[is_instance]))
        };
        if self.likely(value, 1).only() == Some(Tag::CData) {
            return of_cdata(self);
        }
        let is_cdata = self.is(Type::CDATA, value);
        self.choose(is_cdata, of_cdata, |this| Ok(this.constant(Val::bool(false))))
    }

    /// New C data from these initializers; none if it takes the runtime.
    pub(super) fn construct(
        &mut self,
        layout: &Layout,
        values: &[Node],
        types: &[Types],
    ) -> Built<Option<Node>> {
        let (None, Some((class, scalar)), ..=1) = (&layout.aggregate, layout.boxed, values.len()) else {
            return layout
                .aggregate
                .as_ref()
                .map_or(Ok(None), |aggregate| self.construct_aggregate(aggregate, values, types));
        };
        let Some(bits) = self.encode_all([scalar].into_iter(), values, types)? else {
            return Ok(None);
        };
        let payload = bits.first().copied().unwrap_or_else(|| self.int(0));
        let payload = self.reducer.as_stored(scalar, payload);
        Ok(Some(self.add(Op::NewCData(class), &[payload])))
    }

    fn construct_aggregate(
        &mut self,
        aggregate: &Aggregate,
        values: &[Node],
        types: &[Types],
    ) -> Built<Option<Node>> {
        let is_small = (1..=MAX_SIZE).contains(&aggregate.size) && aggregate.variable_stride.is_none();
        let is_listed = values.len() <= aggregate.members.len() && !(values.len() == 1 && aggregate.repeats);
        let metatype = self.layout(aggregate.plain).and_then(|plain| plain.metatype);
        if !is_small || !is_listed || !self.handler(metatype, Event::Gc)?.is_nil() {
            return Ok(None);
        }
        // A lone initializer that is C data may be a whole to copy.
        if values.len() == 1 && types[0].has(Tag::CData) && !types[0].has_c_integer() {
            return self.construct_copy(aggregate, values[0], types[0]);
        }
        let scalars = aggregate.members.iter().map(|member| member.scalar);
        let Some(bits) = self.encode_all(scalars, values, types)? else { return Ok(None) };
        let cdata = self.add(Op::NewStruct(aggregate.class, aggregate.size), &[]);
        for (member, bits) in aggregate.members.iter().zip(bits) {
            let place = [self.add(Op::Storage, &[cdata]), self.int(member.offset.into())];
            self.add(Op::StoreC(member.scalar), &[place[0], place[1], bits]);
        }
        Ok(Some(cdata))
    }

    fn construct_copy(&mut self, aggregate: &Aggregate, source: Node, types: Types) -> Built<Option<Node>> {
        let class = aggregate.class;
        let is_alike = match self.reducer.class_of(source) {
            Some(known) => known.record == class.record && known.nature == Nature::Other,
            None => types == Types::of_cdata(Nature::Other) && self.site().failed_guards == 0,
        };
        let Some(members) = self.pieces_of(class.record).filter(|_| is_alike) else { return Ok(None) };
        let source = self.check_struct(source, class)?;
        let copy = self.add(Op::NewStruct(class, aggregate.size), &[]);
        let place = [self.add(Op::Storage, &[copy]), self.int(0)];
        self.copy_struct(place, source, class, &members).map(|()| Some(copy))
    }

    /// The bits of each of `values` as one of `scalars`; none if any is unlikely to be fit for that.
    pub(super) fn encode_all(
        &mut self,
        scalars: impl Iterator<Item = Scalar>,
        values: &[Node],
        types: &[Types],
    ) -> Built<Option<Vec<Node>>> {
        let plan = |((scalar, &value), &types)| Some((scalar, value, self.encodable(scalar, value, types)?));
        let Some(plans) = scalars.zip(values).zip(types).map(plan).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        plans
            .into_iter()
            .map(|(scalar, value, types)| self.encode(scalar, value, types))
            .collect::<Built<_>>()
            .map(Some)
    }
}
