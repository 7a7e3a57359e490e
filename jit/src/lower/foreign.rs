//! C's memory and functions, and pairs of floats.

use smallvec::SmallVec;
use vm::cdata::Scalar;
use vm::tier::{Tag, layout};

use super::Lowerer;
use super::emit::runtime;
use super::values::Parts;
use crate::graph::{Node, Type, type_of_scalar};
use crate::machine::{Address, Binary, Class, Op, Unary, V, Width};

fn width(scalar: Scalar) -> Width {
    match scalar {
        Scalar::Bool | Scalar::Integer { size: 1, is_signed: false } => Width::Byte,
        Scalar::Integer { size: 1, .. } => Width::SignedByte,
        Scalar::Integer { size: 2, is_signed } => {
            if is_signed {
                Width::SignedQuarter
            } else {
                Width::Quarter
            }
        }
        Scalar::Integer { is_signed, .. } => {
            if is_signed {
                Width::SignedHalf
            } else {
                Width::Half
            }
        }
        Scalar::Float => Width::Single,
        Scalar::Double => Width::Float,
        Scalar::Boxed(_) | Scalar::Reference(_) => Width::Word,
    }
}

fn parts_of(scalar: Scalar, value: V) -> Parts {
    if type_of_scalar(scalar) == Type::FLOAT { Parts::float(value) } else { Parts::word(value) }
}

impl Lowerer<'_, '_> {
    /// The pointer of `node` plus its count of bytes.
    fn foreign_address(&mut self, node: Node) -> Address {
        let [pointer, offset] = self.words(node);
        self.indexed(pointer, offset, 0, 0)
    }

    pub(super) fn load_foreign(&mut self, node: Node, scalar: Scalar) -> Parts {
        let address = self.foreign_address(node);
        parts_of(scalar, self.emit(Op::Load(width(scalar), address)))
    }

    pub(super) fn store_foreign(&mut self, node: Node, scalar: Scalar) {
        let store =
            Op::Store(width(scalar), self.foreign_address(node), self.payload(self.graph[node].args[2]));
        self.emit(store);
    }

    /// The function sees the state's `errno`, and leaves its own there.
    pub(super) fn call_foreign(&mut self, node: Node, result: Option<Scalar>) -> Parts {
        let args = &self.graph[node].args;
        let errno = self.call_runtime(runtime!(lend_errno), &[]);
        let function = self.word(args[0]);
        let arguments: SmallVec<[V; 8]> = args[1..].iter().map(|&argument| self.payload(argument)).collect();
        let arguments = self.out.list(&arguments);
        let class = if result.map(type_of_scalar) == Some(Type::FLOAT) { Class::Float } else { Class::Word };
        let returned = self.emit(Op::Call(class, function, arguments));
        let code = self.load(Width::Half, errno, 0);
        self.store(Width::Half, V::VM, layout::VM_ERRNO, code);
        result.map_or(Parts::None, |scalar| parts_of(scalar, self.widen(scalar, returned)))
    }

    /// C leaves the rest of the register of a narrow result undefined.
    fn widen(&mut self, scalar: Scalar, returned: V) -> V {
        let unused = 64 - scalar.size() * 8;
        match scalar {
            Scalar::Float => self.unary(Unary::FromSingle, returned),
            Scalar::Integer { size: 4, is_signed: true } => self.unary(Unary::Extend32, returned),
            Scalar::Integer { is_signed: true, .. } => {
                let high = self.with_constant(Binary::ShiftLeft, returned, unused);
                self.with_constant(Binary::ShiftRightSigned, high, unused)
            }
            Scalar::Bool | Scalar::Integer { .. } => {
                self.with_constant(Binary::And, returned, (u64::MAX >> unused) as i64)
            }
            _ => returned,
        }
    }

    fn is_of_elements(&self, node: Node) -> bool {
        self.graph[self.graph[node].args[0]].ty == Type::ELEMENT
    }

    fn pair_address(&mut self, node: Node) -> Address {
        if self.is_of_elements(node) {
            self.element_place(self.graph[node].args[0]).payload
        } else {
            self.foreign_address(node)
        }
    }

    pub(super) fn load_pair(&mut self, node: Node) -> V {
        let address = self.pair_address(node);
        self.emit(Op::Load(Width::Vector, address))
    }

    pub(super) fn store_pair(&mut self, node: Node) {
        let args = &self.graph[node].args;
        let store = Op::Store(Width::Vector, self.pair_address(node), self.word(args[args.len() - 1]));
        self.emit(store);
        if self.is_of_elements(node) {
            let tags = Op::Store(
                Width::Quarter,
                self.element_place(args[0]).tag,
                self.int(u16::from_ne_bytes([Tag::Float as u8; 2])),
            );
            self.emit(tags);
        }
    }
}
