//! The type and the range of a node, from those of its operands.

use vm::cdata::Scalar;
use vm::tier::{Str, Tag};

use super::routine::Answer;
use super::{Binary, Graph, Location, Node, Op, Range, Test, Type, Unary};

/// No string is longer than the address space.
const LENGTHS: Range = Range::new(0, 1 << 47);

/// The range of `a op b`.
pub fn range_of(op: Op, a: Range, b: Range) -> Range {
    let [a_low, a_high, b_low, b_high] = [a.low, a.high, b.low, b.high].map(i128::from);
    let all_ones = |n: i64| (u64::MAX >> (n | 1).leading_zeros()) as i64;
    let count = (b.low == b.high).then_some(b.low & 63);
    match (op, count) {
        (Op::Binary(Binary::Add), _) => Range::spanning([a_low + b_low, a_high + b_high]),
        (Op::Binary(Binary::Sub), _) => Range::spanning([a_low - b_high, a_high - b_low]),
        (Op::Binary(Binary::Mul), _) => {
            Range::spanning([a_low * b_low, a_low * b_high, a_high * b_low, a_high * b_high])
        }
        (Op::Binary(Binary::And), _) if a.low >= 0 || b.low >= 0 => {
            let natural = [a, b].into_iter().filter(|each| each.low >= 0);
            Range::new(0, natural.fold(i64::MAX, |high, each| high.min(each.high)))
        }
        (Op::Binary(Binary::And | Binary::Or | Binary::Xor), _) => {
            let both = a.hull(b);
            let high = all_ones(both.high.max(!both.low));
            Range::new(if both.low >= 0 { 0 } else { !high }, high)
        }
        (Op::Binary(Binary::ShiftLeft), Some(count)) => Range::spanning([a_low << count, a_high << count]),
        (Op::Binary(Binary::ShiftRightSigned), Some(count)) => Range::new(a.low >> count, a.high >> count),
        (Op::Binary(Binary::ShiftRight), Some(count)) if a.low >= 0 => {
            Range::new(a.low >> count, a.high >> count)
        }
        (Op::Binary(Binary::ShiftRight), Some(count @ 1..)) => Range::new(0, (u64::MAX >> count) as i64),
        (Op::Binary(Binary::ShiftRight | Binary::Div), _) if a.low >= 0 => Range::new(0, a.high),
        (Op::Binary(Binary::RotateLeftHalf), _) => Range::UNSIGNED_HALF,
        (Op::FloorDivide, _) if b.low == b.high && b.low > 0 => {
            Range::new(a.low.div_euclid(b.low), a.high.div_euclid(b.low))
        }
        (Op::FloorDivide | Op::Binary(Binary::ShiftRightSigned), _) => a.hull(Range::only(0)),
        (Op::Modulo, _) => Range::new(0, b.high.max(1) - 1),
        _ => Range::FULL,
    }
}

fn range_of_scalar(scalar: Scalar) -> Range {
    match scalar {
        Scalar::Bool => Range::BYTE,
        Scalar::Integer { size, is_signed: true } => {
            Range::new(-1 << (size * 8 - 1), (1 << (size * 8 - 1)) - 1)
        }
        Scalar::Integer { size, is_signed: false } => Range::new(0, (1 << (size * 8)) - 1),
        _ => Range::FULL,
    }
}

impl Graph {
    pub fn infer_type(&self, op: Op, args: &[Node]) -> Type {
        let union = |nodes: &[Node]| nodes.iter().fold(Type::NONE, |all, &node| all | self[node].ty);
        match op {
            Op::Constant(constant) => match constant.value().tag() {
                Tag::Str if constant.value().to::<Str>().is_some_and(|text| text.is_short()) => {
                    Type::SHORT_STRING
                }
                Tag::Str => Type::STRING - Type::SHORT_STRING,
                Tag::Closure => Type::KNOWN_CLOSURE,
                tag => Type::of(tag),
            },
            Op::Phi => union(args),
            Op::Select => union(&args[1..]),
            Op::Removed => self[args[0]].ty,
            Op::Check(Test::Same) | Op::Narrow(Test::Same) => self[args[1]].ty,
            Op::Check(Test::Type(tags)) | Op::Narrow(Test::Type(tags)) => tags & self[args[0]].ty,
            // What has been checked since the origin was made is in the asserted type alone.
            Op::Reload(_, known) if let Some(&origin) = args.first() => {
                let possible = self[origin].ty.tags().fold(Type::NONE, |all, tag| all | Type::of(tag));
                known & possible
            }
            Op::Load(Location::Element) if let Some(tag) = self.tag_of_all(args[0]) => Type::of(tag),
            _ => op.signature().result,
        }
    }

    /// The tag that all elements have in the span that `element` is of.
    fn tag_of_all(&self, element: Node) -> Option<Tag> {
        let span = (self[element].op == Op::ElementAt).then(|| self[element].args[0])?;
        if let Op::Check(Test::AllAre(tag)) = self[span].op { Some(tag) } else { None }
    }

    /// The range of a node, should it be an integer.
    pub fn infer_range(&self, op: Op, args: &[Node]) -> Range {
        let range = |index: usize| self[args[index]].range;
        let hull = |nodes: &[Node]| {
            let integers = nodes.iter().filter(|&&node| self[node].ty.overlaps(Type::INTEGER));
            integers.map(|&node| self[node].range).reduce(Range::hull).unwrap_or(Range::FULL)
        };
        match op {
            Op::Constant(constant) if constant.value().tag() == Tag::Int => {
                Range::only(constant.value().bits() as i64)
            }
            Op::Phi => hull(args),
            Op::Select => hull(&args[1..]),
            Op::Counter(1..) => Range::new(range(1).low, range(2).high.max(range(1).low)),
            Op::Counter(_) => Range::new(range(2).low.min(range(1).high), range(1).high),
            Op::Check(Test::Range(limits)) | Op::Narrow(Test::Range(limits)) => range(0).intersection(limits),
            Op::Check(Test::Type(_)) | Op::Narrow(Test::Type(_)) => range(0),
            Op::Reload(..) if !args.is_empty() => range(0),
            Op::Binary(_) | Op::FloorDivide | Op::Modulo => range_of(op, range(0), range(1)),
            Op::Unary(Unary::Extend32) => Range::SIGNED_HALF,
            Op::Bound => Range::new(0, i32::MAX.into()),
            Op::KeyOf => Range::new(1, i32::MAX.into()),
            Op::VarargCount => Range::UNSIGNED_HALF,
            Op::CountFrom(_) => Range::SIGNED_HALF,
            Op::Length => LENGTHS,
            Op::Byte => Range::BYTE,
            Op::LoadC(scalar) | Op::CallC(Some(scalar)) => range_of_scalar(scalar),
            Op::Runtime(routine) if let Answer::Integer(range) = routine.description().answer => range,
            _ => Range::FULL,
        }
    }
}
