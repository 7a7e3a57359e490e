//! Which operations can be part of another's instruction: a shift by a constant, and a product of integers.
//!
//! Floats are never fused, since that would round them differently from the interpreter.

use super::encoder::Shift;
use crate::machine::{Binary, Graph, Op, V};

pub fn shift_of(op: Binary) -> Option<Shift> {
    match op {
        Binary::ShiftLeft => Some(Shift::Left),
        Binary::ShiftRight => Some(Shift::Right),
        Binary::ShiftRightSigned => Some(Shift::RightSigned),
        _ => None,
    }
}

/// Offers `fold` the operands that `user` could work out itself, until it takes one.
pub fn visit_foldable(graph: &Graph, user: Op, fold: &mut impl FnMut(V) -> bool) {
    use Binary::*;
    let Op::Binary(op @ (Add | Sub | And | Or | Xor), a, b) = user else { return };
    let is_constant = |value: V| matches!(graph[value], Op::Int(_));
    let fits = |operand: V| match graph[operand] {
        Op::Binary(Mul, ..) => matches!(op, Add | Sub),
        Op::Binary(inner, _, count) => shift_of(inner).is_some() && is_constant(count),
        _ => false,
    };
    // A constant is better held by the instruction.
    _ = fits(b) && fold(b) || op.is_commutative() && !is_constant(b) && fits(a) && fold(a);
}
