//! Shorthands for nodes, and what the graph and the profile together say of a value.

use vm::tier::{Gc, Object, Tag, Types, Val};

use super::{Built, Translator};
use crate::graph::{Binary, Node, Op, Relation, Test, Type, Unary};

impl Translator<'_> {
    /// An operation that has no exit.
    pub(super) fn add(&mut self, op: Op, args: &[Node]) -> Node {
        let node = self.reducer.add(op, args);
        self.note_writes();
        node
    }

    pub(super) fn constant(&mut self, value: impl Into<Val>) -> Node {
        self.reducer.graph.constant(value)
    }

    pub(super) fn nil(&mut self) -> Node {
        self.reducer.nil()
    }

    /// An integer of the machine's.
    pub(super) fn int(&mut self, n: i64) -> Node {
        self.reducer.int(n)
    }

    /// A whole number as scripts have it, which is a float on versions without integers.
    pub(super) fn number(&mut self, n: Node) -> Node {
        if self.rules.number.integers { n } else { self.unary(Unary::ToFloat, n) }
    }

    pub(super) fn truth(&mut self, holds: bool) -> Node {
        self.reducer.truth(holds)
    }

    pub(super) fn binary(&mut self, op: Binary, a: Node, b: Node) -> Node {
        self.reducer.binary(op, a, b)
    }

    pub(super) fn with_constant(&mut self, op: Binary, a: Node, n: i64) -> Node {
        self.reducer.with_constant(op, a, n)
    }

    pub(super) fn plus(&mut self, a: Node, n: i64) -> Node {
        self.with_constant(Binary::Add, a, n)
    }

    pub(super) fn negate(&mut self, a: Node) -> Node {
        let zero = self.int(0);
        self.binary(Binary::Sub, zero, a)
    }

    pub(super) fn unary(&mut self, op: Unary, a: Node) -> Node {
        self.add(Op::Unary(op), &[a])
    }

    pub(super) fn compare(&mut self, relation: Relation, a: Node, b: Node) -> Node {
        self.add(Op::Compare(relation), &[a, b])
    }

    pub(super) fn compare_to(&mut self, relation: Relation, a: Node, n: i64) -> Node {
        let b = self.int(n);
        self.compare(relation, a, b)
    }

    pub(super) fn not(&mut self, condition: Node) -> Node {
        self.add(Op::Not, &[condition])
    }

    pub(super) fn both(&mut self, a: Node, b: Node) -> Node {
        self.add(Op::Both, &[a, b])
    }

    pub(super) fn either(&mut self, a: Node, b: Node) -> Node {
        self.add(Op::Either, &[a, b])
    }

    pub(super) fn select(&mut self, condition: Node, yes: Node, no: Node) -> Node {
        self.add(Op::Select, &[condition, yes, no])
    }

    /// `value` if `condition` holds, and otherwise nil.
    pub(super) fn or_nil(&mut self, condition: Node, value: Node) -> Node {
        let nil = self.nil();
        self.select(condition, value, nil)
    }

    pub(super) fn is(&mut self, tags: Type, value: Node) -> Node {
        self.add(Op::Is(Test::Type(tags)), &[value])
    }

    /// The condition that `value` is `constant`, which is equal only to itself.
    pub(super) fn is_same(&mut self, value: Node, constant: impl Into<Val>) -> Node {
        let constant = constant.into();
        if constant.tag() <= Tag::True {
            return self.is(Type::of(constant.tag()), value);
        }
        let constant = self.constant(constant);
        self.add(Op::Is(Test::Same), &[value, constant])
    }

    pub(super) fn outcome(&self, condition: Node) -> Option<bool> {
        self.reducer.outcome(condition)
    }

    pub(super) fn type_of(&self, value: Node) -> Type {
        self.reducer.type_of(value)
    }

    pub(super) fn tag_of(&self, value: Node) -> Option<Tag> {
        self.type_of(value).tag()
    }

    pub(super) fn may_be_nil(&self, value: Node) -> bool {
        self.type_of(value).overlaps(Type::NIL)
    }

    /// The constant that `value` is known to be.
    pub(super) fn known(&self, value: Node) -> Option<Val> {
        self.graph().value_of(self.reducer.refined(value))
    }

    pub(super) fn known_object<T: Object>(&self, value: Node) -> Option<Gc<T>> {
        self.known(value)?.to()
    }

    pub(super) fn known_int(&self, value: Node) -> Option<i64> {
        self.graph().int_of(self.reducer.refined(value))
    }

    /// The value, checked to have one of these tags.
    pub(super) fn expect(&mut self, value: Node, tags: Type) -> Built<Node> {
        self.check(Test::Type(tags), &[value])
    }

    /// The value, checked to have the one type in `types` if there is but one.
    pub(super) fn speculate(&mut self, value: Node, types: Types) -> Built<Node> {
        match types.only() {
            Some(tag) if self.tag_of(value).is_none() => self.expect(value, Type::of(tag)),
            _ => Ok(self.reducer.refined(value)),
        }
    }

    /// `value`, checked not to be nil. A check of the one type in `likely` does that too.
    pub(super) fn present(&mut self, value: Node, likely: Types) -> Built<Node> {
        let value = self.speculate(value, likely.without(Tag::Nil))?;
        self.expect(value, Type::VALUE - Type::NIL)
    }

    /// The types that `value` is likely to have, where it is operand `index` of the profile.
    pub(super) fn likely(&self, value: Node, index: usize) -> Types {
        self.likely_given(value, self.site().types[index])
    }

    /// The same for the arguments of a call. The last place of the profile is for all further ones.
    pub(super) fn likely_arguments(&self, values: &[Node]) -> Vec<Types> {
        values.iter().enumerate().map(|(index, &value)| self.likely(value, index.min(2))).collect()
    }

    pub(super) fn likely_given(&self, value: Node, seen: Types) -> Types {
        let value = self.reducer.refined(value);
        let data = &self.graph()[value];
        match (data.op, data.ty.tag()) {
            (Op::Constant(constant), _) => Types::of(constant.value()),
            (Op::Unary(Unary::ToFloat), _)
                if self.graph()[data.args[0]].range.is_within(crate::graph::Range::EXACT) =>
            {
                Types::of(Val::float(0.0))
            }
            (_, Some(Tag::CData)) if let Some(class) = self.reducer.class_of(value) => {
                Types::of_cdata(class.nature)
            }
            (_, Some(tag)) => seen.narrowed_to(tag),
            _ if data.ty == Type::NUMBER => Types::of(Val::int(0)) | Types::of(Val::float(0.5)),
            // The samples of a sum that starts at 0 are likely to miss its first turn.
            _ if seen.only() == Some(Tag::Float) && self.starts_as_integer(value) => {
                seen | Types::of(Val::int(0))
            }
            _ => (Type::VALUE - data.ty)
                .tags()
                .filter(|&tag| !data.ty.overlaps(Type::of(tag)))
                .fold(seen, Types::without),
        }
    }

    /// Whether `value` comes from a variable that has entered a loop as an integer.
    fn starts_as_integer(&self, mut value: Node) -> bool {
        let graph = self.graph();
        while let (Op::Phi | Op::Reload(..), Some(&first)) = (graph[value].op, graph[value].args.first()) {
            value = first;
        }
        graph[value].ty.is_within(Type::NUMBER) && graph[value].ty.overlaps(Type::INTEGER)
    }
}
