//! The machine's values that stand for a node, and Lua's values in memory.

use vm::tier::{BLACK, SLOT, Tag, Val, layout};

use super::Lowerer;
use super::emit::runtime;
use crate::graph::{self, Node, Type};
use crate::machine::{Address, Binary, Class, Op, Unary, V, Width};

/// A Lua value. It has a tag only if its type does not tell that, and its payload in either form or in both.
#[derive(Clone, Copy, Default)]
pub struct Value {
    pub tag: Option<V>,
    pub word: Option<V>,
    pub float: Option<V>,
}

/// The array of a table, which has its payloads and its tags apart.
#[derive(Clone, Copy)]
pub struct Array {
    pub payloads: V,
    pub tags: V,
    pub bound: V,
}

#[derive(Clone, Copy)]
pub enum Parts {
    None,
    /// Also for what is no Lua value, and fits one register.
    Value(Value),
    Array(Array),
    /// With its first and last keys, in either order.
    Span(Array, [V; 2]),
    /// With its key.
    Element(Array, V),
    /// A string's bytes, and an index.
    Byte(V, V),
}

impl Parts {
    pub fn word(word: V) -> Parts {
        Parts::Value(Value { word: Some(word), ..Value::default() })
    }

    pub fn float(float: V) -> Parts {
        Parts::Value(Value { float: Some(float), ..Value::default() })
    }

    pub fn dynamic(tag: V, word: V) -> Parts {
        Parts::Value(Value { tag: Some(tag), word: Some(word), float: None })
    }
}

/// Where a value's payload and tag are.
#[derive(Clone, Copy)]
pub struct Place {
    pub payload: Address,
    pub tag: Address,
}

impl Place {
    pub fn slot(address: Address) -> Place {
        Place { payload: address, tag: address.plus(layout::TAG) }
    }

    /// A slot of the unit's frames.
    pub fn in_frame(index: u16) -> Place {
        Place::slot(Address::new(V::FRAME, slot_offset(index)))
    }
}

pub fn slot_offset(index: impl Into<i32>) -> i32 {
    index.into() * SLOT as i32
}

impl Lowerer<'_, '_> {
    pub(super) fn value(&mut self, node: Node) -> Value {
        if let Parts::None = self.parts[node.index()] {
            self.parts[node.index()] = self.floating(node);
        }
        let Parts::Value(value) = self.parts[node.index()] else {
            unreachable!("the verifier knows it for a value")
        };
        value
    }

    fn floating(&mut self, node: Node) -> Parts {
        Parts::word(match self.graph[node].op {
            graph::Op::Constant(constant) if constant.value().tag() == Tag::Float => {
                return Parts::float(self.emit(Op::Float(constant.value().bits())));
            }
            graph::Op::Constant(constant) => {
                let value = self.keep(constant.value());
                self.address(value.bits())
            }
            graph::Op::Truth(holds) => self.truth(holds),
            graph::Op::Instruction((proto, number)) => {
                self.address(proto.lowered().pc_of(number as usize).address() as u64)
            }
            op => unreachable!("{op:?} is used before it is made"),
        })
    }

    /// Has the unit die with `value`, which its code or its exits name.
    pub(super) fn keep(&mut self, value: Val) -> Val {
        self.details.objects.extend(value.is_object().then_some(value));
        value
    }

    /// The payload as a word; for what is no Lua value, its one part.
    pub(super) fn word(&mut self, node: Node) -> V {
        match self.value(node) {
            Value { word: Some(word), .. } => word,
            Value { float: Some(float), .. } => match self.out[float] {
                Op::Float(bits) => self.address(bits),
                _ => self.unary(Unary::ToBits, float),
            },
            _ => self.int(0),
        }
    }

    pub(super) fn words<const N: usize>(&mut self, node: Node) -> [V; N] {
        std::array::from_fn(|index| self.word(self.graph[node].args[index]))
    }

    pub(super) fn float(&mut self, node: Node) -> V {
        self.value(node).float.unwrap_or_else(|| {
            let word = self.word(node);
            self.unary(Unary::FromBits, word)
        })
    }

    /// The payload in the form that its type calls for.
    pub(super) fn payload(&mut self, node: Node) -> V {
        if self.graph[node].ty == Type::FLOAT { self.float(node) } else { self.word(node) }
    }

    pub(super) fn tag(&mut self, node: Node) -> V {
        match self.graph[node].ty.tag() {
            Some(tag) => self.int(tag as u8),
            None => self.value(node).tag.expect("its type does not tell"),
        }
    }

    /// The parts of `operand`, once it is known to be of the type `ty`.
    pub(super) fn narrowed(&mut self, operand: Node, ty: Type) -> Parts {
        if ty == Type::FLOAT { Parts::float(self.float(operand)) } else { Parts::Value(self.value(operand)) }
    }

    /// The tag and the payload of `node`, as far as a value of the type `ty` needs them.
    pub(super) fn columns(&mut self, node: Node, ty: Type) -> [Option<V>; 2] {
        let tag = ty.tag().is_none().then(|| self.tag(node));
        [tag, ty.has_payload().then(|| if ty == Type::FLOAT { self.float(node) } else { self.word(node) })]
    }

    fn of_columns([tag, payload]: [Option<V>; 2], ty: Type) -> Parts {
        let (word, float) = if ty == Type::FLOAT { (None, payload) } else { (payload, None) };
        Parts::Value(Value { tag, word, float })
    }

    pub(super) fn phi(&mut self, phi: Node) -> Parts {
        let ty = self.graph[phi].ty;
        let tag = ty.tag().is_none().then(|| self.new_phi(Class::Word));
        let payload = ty
            .has_payload()
            .then(|| self.new_phi(if ty == Type::FLOAT { Class::Float } else { Class::Word }));
        Self::of_columns([tag, payload], ty)
    }

    pub(super) fn choice(&mut self, node: Node) -> Parts {
        let graph = self.graph;
        let (ty, args) = (graph[node].ty, &graph[node].args);
        let condition = self.word(args[0]);
        let [yes, no] = [args[1], args[2]].map(|side| self.columns(side, ty));
        let tag = yes[0].zip(no[0]).map(|(yes, no)| self.select(condition, yes, no));
        let payload = match graph[args[2]].ty.has_payload() {
            true => yes[1].zip(no[1]).map(|(yes, no)| self.select(condition, yes, no)),
            false => yes[1],
        };
        Self::of_columns([tag, payload], ty)
    }

    /// The value of `node`, which is at `place`.
    pub(super) fn load_value(&mut self, node: Node, place: Place) -> Parts {
        let ty = self.graph[node].ty;
        let has_float = ty == Type::FLOAT || self.is_read_as_float[node.index()];
        Parts::Value(Value {
            tag: ty.tag().is_none().then(|| self.emit(Op::Load(Width::Byte, place.tag))),
            word: (ty.has_payload() && ty != Type::FLOAT)
                .then(|| self.emit(Op::Load(Width::Word, place.payload))),
            float: has_float.then(|| self.emit(Op::Load(Width::Float, place.payload))),
        })
    }

    pub(super) fn store_payload(&mut self, address: Address, value: Node) {
        let ty = self.graph[value].ty;
        if ty.has_payload() {
            let payload = self.payload(value);
            self.emit(Op::Store(
                if ty == Type::FLOAT { Width::Float } else { Width::Word },
                address,
                payload,
            ));
        }
    }

    pub(super) fn store_value(&mut self, place: Place, value: Node) {
        self.store_payload(place.payload, value);
        let tag = self.tag(value);
        self.emit(Op::Store(Width::Byte, place.tag, tag));
    }

    /// Stores `values` in the slots from `first` on.
    pub(super) fn store_values(&mut self, first: Address, values: &[Node]) {
        for (&value, index) in values.iter().zip(0..) {
            self.store_value(Place::slot(first.plus(slot_offset(index))), value);
        }
    }

    /// The collector's barrier for having stored `value` in `object`.
    pub(super) fn barrier(&mut self, object: Node, value: Node) {
        let ty = self.graph[value].ty;
        if !ty.overlaps(Type::OBJECT) {
            return;
        }
        let args = [self.word(object), self.tag(object), self.word(value), self.tag(value)];
        let mut flags = self.load(Width::Byte, args[0], layout::FLAGS);
        if !ty.is_within(Type::OBJECT) {
            // The tags of objects are those with bit 3 set, and one test is easier to predict than two.
            const _: () = assert!(BLACK == 1);
            let is_object = self.with_constant(Binary::ShiftRight, args[3], 3);
            flags = self.binary(Binary::And, is_object, flags);
        }
        let is_needed = self.emit(Op::AnyBits(flags, BLACK.into()));
        self.call_rarely(is_needed, runtime!(barrier), &args);
    }
}
