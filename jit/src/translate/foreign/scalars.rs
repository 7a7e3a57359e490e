//! Conversions between Lua's values and C's scalars. A scalar is an integer, or a float for either of C's.

use vm::cdata::{Class, Nature, Scalar};
use vm::tier::{Tag, Types, Val};

use super::wide::integer_nature;
use crate::backend::TRUNCATES_NAN_TO_ZERO;
use crate::graph::{FloatRelation, Node, Op, Range, Relation, Routine, Test, Type, Unary};
use crate::translate::{Built, Translator};

const BOOLEANS: [Tag; 2] = [Tag::False, Tag::True];

impl Translator<'_> {
    /// The value that scripts see for `bits`. Those of a reference are its address.
    pub(super) fn decode(&mut self, scalar: Scalar, bits: Node) -> Node {
        match scalar {
            Scalar::Float | Scalar::Double => bits,
            Scalar::Integer { .. } => self.number(bits),
            Scalar::Boxed(class) | Scalar::Reference(class) => self.add(Op::NewCData(class), &[bits]),
            Scalar::Bool => {
                let is_true = self.compare_to(Relation::NotEqual, bits, 0);
                self.add(Op::Boolean, &[is_true])
            }
        }
    }

    /// Those of the likely `types` of `value` that `encode` can make a `scalar` of; none if there are none.
    pub(super) fn encodable(&self, scalar: Scalar, value: Node, types: Types) -> Option<Types> {
        let tags: &[Tag] = match scalar {
            Scalar::Bool => &BOOLEANS,
            Scalar::Float | Scalar::Double => &[Tag::Float],
            Scalar::Boxed(Class { nature: Nature::Address, ctype, .. }) => match self.layout(ctype) {
                Some(layout) if layout.accepts_text => &[Tag::Nil, Tag::CData, Tag::Str],
                Some(layout) if !layout.accepted.is_empty() => &[Tag::Nil, Tag::CData],
                _ => &[Tag::Nil],
            },
            Scalar::Integer { .. } | Scalar::Boxed(_) if types.has_c_integer() => &[Tag::Float, Tag::CData],
            Scalar::Integer { .. } | Scalar::Boxed(_) => &[Tag::Float],
            Scalar::Reference(_) => &[],
        };
        let types = self.likely_given(value, types);
        let fitting = types.tags().filter(|tag| !tags.contains(tag)).fold(types, Types::without);
        fitting.tags().next().map(|_| fitting)
    }

    /// The bits for `value`, which is checked to have one of the `encodable` types.
    pub(super) fn encode(&mut self, scalar: Scalar, value: Node, types: Types) -> Built<Node> {
        if scalar == Scalar::Bool {
            let boolean = self.expect(value, Type::BOOLEAN)?;
            let is_true = self.is(Type::TRUTHY, boolean);
            let [one, zero] = [1, 0].map(|n| self.int(n));
            return Ok(self.select(is_true, one, zero));
        }
        self.switch_on_tag(value, types, |this, value| match (scalar, this.tag_of(value)) {
            (Scalar::Float | Scalar::Double, _) => Ok(value),
            (_, Some(Tag::Nil)) => Ok(this.int(0)),
            (_, Some(Tag::Float)) if types.has_fraction() => {
                // As `vm::cdata::to_integer`, a NaN gives 0. It is usual in code that divides pixels or samples.
                let is_number = this.add(Op::FloatCompare(FloatRelation::Equal), &[value, value]);
                let zero = this.constant(Val::float(0.0));
                let number = this.select(is_number, value, zero);
                this.truncate(number)
            }
            (_, Some(Tag::Float)) => this.truncate(value),
            (_, Some(Tag::Str)) => this.ask(Routine::CText, &[value]),
            (Scalar::Boxed(Class { nature: Nature::Address, ctype, .. }), _) => {
                let accepted =
                    this.layout(ctype).into_iter().flat_map(|layout| layout.accepted.iter().copied());
                let is_accepted = this.is_of_any(value, accepted);
                this.require(is_accepted)?;
                Ok(this.payload(value))
            }
            _ => this.payload_of_nature(value, Nature::INTEGER),
        })
    }

    /// `float` without its fraction, checked to fit a signed integer.
    pub(super) fn truncate(&mut self, float: Node) -> Built<Node> {
        if TRUNCATES_NAN_TO_ZERO {
            let is_number = self.add(Op::FloatCompare(FloatRelation::Equal), &[float, float]);
            self.require(is_number)?;
        }
        let whole = self.unary(Unary::Truncate, float);
        self.check(Test::Range(Range::new(i64::MIN + 1, i64::MAX)), &[whole])
    }

    /// An index or a count: a number or a 64-bit integer, if its likely `types` are those.
    pub(super) fn count_operand(&mut self, value: Node, types: Types) -> Built<Option<Node>> {
        let scalar = Scalar::Boxed(Class::INT64);
        let fitting = self.encodable(scalar, value, types).filter(|fitting| fitting.tags().eq(types.tags()));
        fitting.map(|types| self.encode(scalar, value, types)).transpose()
    }

    /// `tonumber`, for an integer that is signed or below 2^63.
    pub(in crate::translate) fn cdata_to_number(&mut self, value: Node, types: Types) -> Built<Node> {
        let payload = if integer_nature(types) == Some(Nature::Signed) {
            self.wide_operand(value, types)?
        } else {
            let payload = self.payload_of_nature(value, Nature::INTEGER)?;
            self.check(Test::Range(Range::NATURAL), &[payload])?
        };
        Ok(self.unary(Unary::ToFloat, payload))
    }
}
