//! Which loads can be operands of other instructions.

use crate::machine::{Binary, Graph, Op, V, Width};

/// Offers `fold` the loads that `user` could take straight from memory, at most one for each instruction.
pub fn visit_foldable(graph: &Graph, user: Op, fold: &mut impl FnMut(V) -> bool) {
    let width = |value: V| if let Op::Load(width, _) = graph[value] { Some(width) } else { None };
    // The other operand may need the scratch register, which a constant address would take.
    let is_full = |value: V| match graph[value] {
        Op::Load(Width::Word | Width::Float, address) => !matches!(graph[address.base], Op::Int(_)),
        _ => false,
    };
    let holds = |width: Option<Width>, n: i64| match width {
        Some(Width::Byte) => u8::try_from(n).is_ok(),
        Some(Width::Half) => u32::try_from(n).is_ok(),
        _ => false,
    };
    match user {
        Op::Guard(condition, _)
        | Op::Poll(condition, _)
        | Op::RareCall(condition, ..)
        | Op::Select(_, condition, ..)
        | Op::Not(condition) => visit_foldable(graph, graph[condition], fold),
        Op::Both(a, b) | Op::Either(a, b) => {
            [a, b].into_iter().for_each(|part| visit_foldable(graph, graph[part], fold))
        }
        Op::AnyBits(a, bits) => _ = holds(width(a), bits.into()) && fold(a),
        Op::Compare(_, a, b) => {
            let is_narrow = matches!(graph[b], Op::Int(n) if holds(width(a), n));
            _ = (is_narrow || is_full(a)) && fold(a) || is_full(b) && fold(b);
        }
        Op::Binary(op, _, b)
            if op.is_commutative() || op == Binary::Sub || width(b) == Some(Width::Float) =>
        {
            _ = is_full(b) && fold(b);
        }
        _ => {}
    }
}
