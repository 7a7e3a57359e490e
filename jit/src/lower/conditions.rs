//! Tests, and the proofs that they give.

use vm::cdata::Class;
use vm::tier::{DICTIONARY, Gc, MAX_SHORT, Proto, Tag, layout, runtime};

use super::Lowerer;
use super::values::{Array, Parts};
use crate::graph::{self, Node, Range, Test, Type};
use crate::machine::{Binary, ExitId, Op, Relation, Unary, V, Width};

impl Lowerer<'_, '_> {
    pub(super) fn guard(&mut self, condition: V, exit: ExitId) {
        self.emit(Op::Guard(condition, exit));
    }

    /// Takes the exit of `node` unless `condition` holds.
    pub(super) fn require(&mut self, condition: V, node: Node) {
        let exit = self.exit_of(node);
        self.guard(condition, exit);
    }

    /// Whether the word of `node` is 0 if it is nil, and otherwise a table.
    fn is_nullable(&self, node: Node) -> bool {
        self.graph[self.graph.origin(node)].op == graph::Op::Metatable
    }

    /// The condition that `value` has one of the tags of `wanted`.
    pub(super) fn has_type(&mut self, value: Node, wanted: Type) -> V {
        let possible = self.graph[value].ty;
        let [yes, no] = [possible & wanted, possible - wanted].map(Type::tag_bits);
        if yes == 0 || no == 0 {
            return self.truth(no == 0);
        } else if self.is_nullable(value) {
            let table = self.word(value);
            return self.compare_to(
                if wanted.overlaps(Type::NIL) { Relation::Equal } else { Relation::NotEqual },
                table,
                0,
            );
        }
        let tag = self.tag(value);
        let (lowest, highest) = (yes.trailing_zeros(), yes.ilog2());
        if yes.is_power_of_two() {
            self.equals(tag, lowest)
        } else if no.is_power_of_two() {
            self.compare_to(Relation::NotEqual, tag, no.ilog2())
        } else if highest < no.trailing_zeros() {
            self.compare_to(Relation::BelowOrEqual, tag, highest)
        } else if lowest > no.ilog2() {
            self.compare_to(Relation::AboveOrEqual, tag, lowest)
        } else if (lowest..highest).all(|bit| no >> bit & 1 == 0) {
            self.is_in_range(tag, Range::new(lowest.into(), highest.into()), Range::FULL)
        } else {
            let set = self.int(yes);
            let shifted = self.binary(Binary::ShiftRight, set, tag);
            self.emit(Op::AnyBits(shifted, 1))
        }
    }

    /// The condition that `n`, which is in the range `known`, is in `range`.
    pub(super) fn is_in_range(&mut self, n: V, range: Range, known: Range) -> V {
        if range.low == range.high {
            self.equals(n, range.low)
        } else if range.low <= known.low {
            self.compare_to(Relation::LessOrEqual, n, range.high)
        } else if range.high >= known.high {
            self.compare_to(Relation::GreaterOrEqual, n, range.low)
        } else if range == Range::SIGNED_HALF {
            let low_half = self.unary(Unary::Extend32, n);
            self.compare(Relation::Equal, low_half, n)
        } else {
            let rank = self.plus(n, range.low.wrapping_neg());
            self.compare_to(Relation::BelowOrEqual, rank, range.high.wrapping_sub(range.low))
        }
    }

    fn is_same(&mut self, value: Node, constant: Node) -> V {
        let payloads = [self.word(value), self.word(constant)];
        let has_payload = self.compare(Relation::Equal, payloads[0], payloads[1]);
        if self.graph[value].ty.tag().is_some() || self.is_nullable(value) {
            return has_payload;
        }
        let tag = self.graph[constant].ty.tag().expect("it is a constant");
        let has_tag = self.has_type(value, Type::of(tag));
        self.both(has_payload, has_tag)
    }

    /// The address of `value` if it has `tag`, and otherwise that of zeros, which can be read as any object's first words.
    pub(super) fn object_or_blank(&mut self, value: Node, tag: Tag) -> V {
        let blank = self.address(&raw const runtime::NIL_SLOT as u64);
        self.object_or(value, tag, blank)
    }

    fn object_or(&mut self, value: Node, tag: Tag, otherwise: V) -> V {
        let (ty, object) = (self.graph[value].ty, self.word(value));
        if ty.tag().is_some() {
            return if ty.tag() == Some(tag) { object } else { otherwise };
        }
        let has_tag = self.has_type(value, Type::of(tag));
        self.select(has_tag, object, otherwise)
    }

    /// A metatable or nil, as a table holds that.
    pub(super) fn table_or_null(&mut self, value: Node) -> V {
        if self.is_nullable(value) {
            return self.word(value);
        }
        let null = self.int(0);
        self.object_or(value, Tag::Table, null)
    }

    fn has_code(&mut self, closure: V, proto: Gc<Proto>) -> V {
        let actual = self.load(Width::Word, closure, layout::CLOSURE_PROTO);
        let expected = self.function(proto);
        self.compare(Relation::Equal, actual, expected)
    }

    pub(super) fn has_flags(&mut self, object: V, flags: u8) -> V {
        let actual = self.load(Width::Byte, object, layout::FLAGS);
        self.emit(Op::AnyBits(actual, flags.into()))
    }

    /// The part of the class of C data that starts at the bit `shift`.
    fn class_part(&mut self, width: Width, cdata: V, shift: u32) -> V {
        self.load(width, cdata, shift as i32 / 8)
    }

    /// The condition that the test of `node` holds.
    pub(super) fn test(&mut self, test: Test, node: Node) -> V {
        let graph = self.graph;
        let args = &graph[node].args;
        match test {
            Test::Type(tags) => return self.has_type(args[0], tags),
            Test::Same => return self.is_same(args[0], args[1]),
            Test::Code(proto) => {
                let closure = self.object_or_blank(args[0], Tag::Closure);
                return self.has_code(closure, proto);
            }
            Test::InBounds => return self.is_in_bounds(self.array(args[0]), args[1]),
            Test::Covers => {
                let [first, last] = [args[1], args[2]].map(|key| self.is_in_bounds(self.array(args[0]), key));
                return self.both(first, last);
            }
            Test::Overwritable => return self.is_overwritable(node),
            _ => {}
        }
        let subject = self.word(args[0]);
        match test {
            Test::Short => {
                let length = self.load(Width::Word, subject, layout::STRING_LEN);
                self.compare_to(Relation::BelowOrEqual, length, MAX_SHORT as i64)
            }
            Test::Range(range) => self.is_in_range(subject, range, graph[args[0]].range),
            Test::Shapes(set) => {
                self.details.shapes.extend(&graph[set]);
                let actual = self.load(Width::Half, subject, layout::TABLE_SHAPE);
                let first = self.equals(actual, graph[set][0].0);
                graph[set][1..].iter().fold(first, |any, shape| {
                    let is_this = self.equals(actual, shape.0);
                    self.either(any, is_this)
                })
            }
            Test::Dictionary => self.has_flags(subject, DICTIONARY),
            Test::InString => {
                let index = self.word(args[1]);
                let length = self.length(args[0]);
                self.compare(Relation::Below, index, length)
            }
            Test::Nature(first, last) => {
                let nature = self.class_part(Width::Byte, subject, Class::NATURE_SHIFT);
                self.is_in_range(nature, Range::new(first.into(), last.into()), Range::BYTE)
            }
            Test::CType(id) | Test::Record(id) | Test::Elements(id) => {
                let shift = match test {
                    Test::CType(_) => Class::CTYPE_SHIFT,
                    Test::Record(_) => Class::RECORD_SHIFT,
                    _ => Class::ELEMENT_SHIFT,
                };
                let actual = self.class_part(Width::Quarter, subject, shift);
                self.equals(actual, id)
            }
            Test::NonNull => self.is_nonzero(subject),
            _ => unreachable!("{test:?} is only ever checked"),
        }
    }

    fn is_in_bounds(&mut self, array: Array, key: Node) -> V {
        let is_positive = self.graph[key].range.low > 0;
        let key = self.word(key);
        if is_positive {
            return self.compare(Relation::BelowOrEqual, key, array.bound);
        }
        let index = self.plus(key, -1);
        self.compare(Relation::Below, index, array.bound)
    }

    /// Leaves unless the test of `node` holds.
    pub(super) fn check(&mut self, test: Test, node: Node) {
        let subject = self.graph[node].args[0];
        let holds = match test {
            Test::AllAre(tag) => return self.scan_tags(node, tag),
            Test::Code(proto) => {
                if self.graph[subject].ty.tag().is_none() {
                    let is_closure = self.has_type(subject, Type::CLOSURE);
                    self.require(is_closure, node);
                }
                let closure = self.word(subject);
                self.has_code(closure, proto)
            }
            _ => self.test(test, node),
        };
        self.require(holds, node);
    }

    /// What `node` gives, now that its test holds.
    pub(super) fn proof(&mut self, test: Test, node: Node) -> Parts {
        let graph = self.graph;
        let args = &graph[node].args;
        match test {
            Test::Same => Parts::Value(self.value(args[1])),
            Test::Shapes(_) | Test::Dictionary => {
                let table = self.word(args[0]);
                Parts::word(self.load(Width::Word, table, layout::TABLE_FIELDS))
            }
            Test::InBounds => Parts::Element(self.array(args[0]), self.word(args[1])),
            Test::Covers => Parts::Span(self.array(args[0]), [self.word(args[1]), self.word(args[2])]),
            Test::AllAre(_) => self.parts[args[0].index()],
            Test::InString => {
                let [text, index] = self.words(node);
                Parts::Byte(self.load(Width::Word, text, layout::STRING_DATA), index)
            }
            _ => self.narrowed(args[0], graph[node].ty),
        }
    }

    pub(super) fn length(&mut self, text: Node) -> V {
        if let Some(text) = self.graph.object_of::<vm::tier::Str>(text) {
            return self.int(text.len as i64);
        }
        let text = self.word(text);
        self.load(Width::Word, text, layout::STRING_LEN)
    }
}
