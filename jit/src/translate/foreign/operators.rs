//! Operators on pointers, and those that a metatype gives a struct.

use frontends::Comparison;
use semantics::number::ArithOp;
use vm::cdata::{Class, Nature};
use vm::tier::{Event, Tag, Types, Val};

use crate::graph::{Binary, Node, Op, Range, Relation, Test, Type};
use crate::translate::{Built, Translator};

impl Translator<'_> {
    /// A pointer or an array plus or minus a count, or minus another, if the profile says that it is that.
    pub(in crate::translate) fn move_pointer(
        &mut self,
        op: ArithOp,
        [pointer, count]: [Node; 2],
        types: [Types; 2],
    ) -> Built<Option<Node>> {
        let is_step = matches!(op, ArithOp::Add | ArithOp::Sub) && types[0].only() == Some(Tag::CData);
        let step =
            self.likely_class(pointer).filter(|_| is_step).and_then(|class| self.layout(class.element)?.step);
        let Some((class, stride)) = step else { return Ok(None) };
        if op == ArithOp::Sub && stride > 0 && types[1] == Types::of_cdata(Nature::Address) {
            return self.distance([count, pointer], class.element, stride).map(Some);
        }
        let Some(count) = self.count_operand(count, types[1])? else { return Ok(None) };
        let pointer = self.check_cdata(Test::Elements(class.element), pointer)?;
        let start = self.payload(pointer);
        let distance = self.with_constant(Binary::Mul, count, stride.into());
        let address =
            self.binary(if op == ArithOp::Add { Binary::Add } else { Binary::Sub }, start, distance);
        Ok(Some(self.add(Op::NewCData(class), &[address])))
    }

    /// How many elements there are from one pointer to another.
    fn distance(&mut self, [from, to]: [Node; 2], element: u16, stride: u32) -> Built<Node> {
        let mut address =
            |pointer| self.check_cdata(Test::Elements(element), pointer).map(|pointer| self.payload(pointer));
        let [start, end] = [address(from)?, address(to)?];
        let bytes = self.binary(Binary::Sub, end, start);
        let bytes = self.check(Test::Range(Range::magnitude(48)), &[bytes])?;
        let stride_node = self.int(stride.into());
        let count = if stride == 1 { bytes } else { self.truncated_quotient(bytes, stride_node, false)? };
        Ok(self.number(count))
    }

    /// The condition that two addresses are equal, or that an address is nil, if the profile says that they are such.
    pub(in crate::translate) fn cdata_equality(
        &mut self,
        values: [Node; 2],
        types: [Types; 2],
    ) -> Built<Option<Node>> {
        let is_address = |types: Types| types.without(Tag::Nil) == Types::of_cdata(Nature::Address);
        if !types.iter().all(|&types| is_address(types) || types.only() == Some(Tag::Nil)) {
            return Ok(None);
        }
        let mut address = |side: usize| {
            self.switch_on_tag(values[side], types[side], |this, value| match this.tag_of(value) {
                Some(Tag::Nil) => Ok(this.int(0)),
                _ => this.payload_of_nature(value, Nature::Address as u8..=Nature::Address as u8),
            })
        };
        let addresses = [address(0)?, address(1)?];
        Ok(Some(self.add(Op::Compare(Relation::Equal), &addresses)))
    }

    /// The condition for `<` or `<=`, if the profile says that it is of two pointers to one type.
    pub(in crate::translate) fn pointer_order(
        &mut self,
        op: Comparison,
        values: [Node; 2],
        types: [Types; 2],
    ) -> Built<Option<Node>> {
        let are_addresses = types == [Types::of_cdata(Nature::Address); 2] && self.site().failed_guards == 0;
        let Some(class) = self.likely_class(values[0]).filter(|class| are_addresses && class.element != 0)
        else {
            return Ok(None);
        };
        let mut address = |pointer| {
            let pointer = self.check_cdata(Test::Elements(class.element), pointer)?;
            self.payload_of_nature(pointer, Nature::Address as u8..=Nature::Address as u8)
        };
        let addresses = [address(values[0])?, address(values[1])?];
        let relation = if op == Comparison::Lt { Relation::Below } else { Relation::BelowOrEqual };
        Ok(Some(self.add(Op::Compare(relation), &addresses)))
    }

    /// The function that the metatype of `class` has for `event`. It checks that `object` is such a struct, or a pointer to one.
    pub(super) fn metatype_handler(
        &mut self,
        object: Node,
        class: Class,
        event: Event,
    ) -> Built<Option<Val>> {
        let metatype = self.layout(class.record).and_then(|layout| layout.metatype);
        let handler = self.handler(metatype, event)?;
        if handler.is_function() {
            self.check_cdata(Test::Record(class.record), object)?;
        }
        Ok(handler.is_function().then_some(handler))
    }

    /// `value`, checked to be a struct like those of `class`, and no pointer.
    pub(super) fn check_struct(&mut self, value: Node, class: Class) -> Built<Node> {
        let record = self.check_cdata(Test::Record(class.record), value)?;
        self.check(Test::Nature(Nature::Other as u8, Nature::Other as u8), &[record])
    }

    /// As `metatype_handler`, for an event that C gives a meaning of its own on pointers.
    pub(super) fn struct_handler(&mut self, object: Node, class: Class, event: Event) -> Built<Option<Val>> {
        let handler =
            if class.nature == Nature::Other { self.metatype_handler(object, class, event)? } else { None };
        handler.map(|handler| self.check_struct(object, class).map(|_| handler)).transpose()
    }

    /// The result of an operator whose first operand is likely to be a struct, or a number with a struct after it.
    /// None if it is neither.
    pub(in crate::translate) fn operate_by_metatype(
        &mut self,
        event: Event,
        values: [Node; 2],
        types: [Types; 2],
        generally: &impl Fn(&mut Self) -> Built<Node>,
    ) -> Built<Option<Node>> {
        let owner = match types.map(|types| types.only()) {
            [Some(Tag::CData), _] => values[0],
            [Some(Tag::Float), Some(Tag::CData)] if self.vm.type_metatable(Tag::Float).is_none() => {
                self.expect(values[0], Type::FLOAT)?;
                values[1]
            }
            _ => return Ok(None),
        };
        let operate = |this: &mut Self| {
            let handler = this.likely_class(owner).map(|class| this.struct_handler(owner, class, event));
            match handler.transpose()?.flatten() {
                Some(handler) => this.call_handler(handler, &values),
                None => generally(this),
            }
        };
        self.switch_on_class(owner, false, operate).map(Some)
    }

    /// Whether the first operand of `==` is likely to be a struct whose metatype decides that.
    pub(in crate::translate) fn has_equality_handler(&mut self, value: Node, types: Types) -> Built<bool> {
        let class = self.likely_class(value).or(self.site().classes.first().copied());
        let metatype = class.and_then(|class| self.layout(class.record)?.metatype);
        Ok(types == Types::of_cdata(Nature::Other) && self.handler(metatype, Event::Eq)?.is_function())
    }
}
