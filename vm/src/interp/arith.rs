//! Arithmetic and bitwise operators.
//!
//! Invariant: a fast path takes its result from `number::arith`, as `Vm::arith` does, and leaves every error to that.
//! The slow path of a binary operator reads it from `x`, which may differ from `OP`.

use semantics::number::{self, ArithOp, Number};

use super::{FLOAT, FLOAT_REGISTER, INT, Kind, Operand, REGISTER, compute_slowly, dispatch, produce};
use crate::code::{Handler, Pc};
use crate::exec::Exit;
use crate::state::Vm;
use crate::value::SlotRef;

const fn operator(op: u8) -> ArithOp {
    ArithOp::from_repr(op).expect("an operator")
}

/// `R[a] = b OP c`. For metamethods the operator is `x`.
#[cfg_attr(switch, inline(always))]
pub(super) fn binary<const OP: u8, const LEFT: u8, const RIGHT: u8>(
    vm: &mut Vm,
    pc: Pc,
    base: SlotRef,
) -> Exit {
    let op = const { operator(OP) };
    let (left, right) = (Operand::<LEFT>::at(pc, base, pc.b), Operand::<RIGHT>::at(pc, base, pc.c));
    if let (Some(a), Some(b)) = (left.int(), right.int()) {
        if let Ok(result) = number::arith(op, Number::Int(a), Number::Int(b), &vm.rules.number) {
            return produce(vm, pc, base, result);
        }
    } else if OP < ArithOp::BAnd as u8
        && let (Some(a), Some(b)) = (left.number(), right.number())
        && let Ok(result) = number::arith(op, Number::Float(a), Number::Float(b), &vm.rules.number)
    {
        base.plus_bytes(pc.a).set_float(result.to_float());
        return dispatch(vm, pc + 1, base);
    }
    binary_slow::<LEFT, RIGHT>(vm, pc, base)
}

#[cold]
#[inline(never)]
fn binary_slow<const LEFT: u8, const RIGHT: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let (left, right) = (Operand::<LEFT>::at(pc, base, pc.b), Operand::<RIGHT>::at(pc, base, pc.c));
    compute_slowly(vm, pc, base, |vm| vm.arith(operator(pc.x as u8), left.get(), right.get()))
}

/// `R[a] = OP R[b]`.
#[cfg_attr(switch, inline(always))]
pub(super) fn unary<const OP: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let op = const { operator(OP) };
    if let Some(n) = base.plus_bytes(pc.b).get().as_number()
        && let Ok(result) = number::arith(op, n, n, &vm.rules.number)
    {
        return produce(vm, pc, base, result);
    }
    unary_slow(vm, pc, base, op)
}

#[cold]
#[inline(never)]
fn unary_slow(vm: &mut Vm, pc: Pc, base: SlotRef, op: ArithOp) -> Exit {
    let operand = base.plus_bytes(pc.b).get();
    compute_slowly(vm, pc, base, |vm| vm.arith(op, operand, operand))
}

pub fn unary_handler(op: ArithOp) -> Handler {
    if op == ArithOp::Unm { unary::<{ ArithOp::Unm as u8 }> } else { unary::<{ ArithOp::BNot as u8 }> }
}

/// None unless the operands are registers, or a register and a number.
pub fn handler(op: ArithOp, left: Kind, right: Kind) -> Option<Handler> {
    macro_rules! by_operator {
        ($($name:ident)*) => {
            match op {
                $(ArithOp::$name => by_kinds::<{ ArithOp::$name as u8 }>(left, right),)*
                ArithOp::Unm | ArithOp::BNot => None,
            }
        };
    }
    by_operator!(Add Sub Mul Mod Pow Div IDiv BAnd BOr BXor Shl Shr)
}

fn by_kinds<const OP: u8>(left: Kind, right: Kind) -> Option<Handler> {
    Some(match (left as u8, right as u8) {
        (REGISTER, REGISTER) => binary::<OP, REGISTER, REGISTER>,
        (REGISTER, INT) => binary::<OP, REGISTER, INT>,
        (INT, REGISTER) => binary::<OP, INT, REGISTER>,
        (REGISTER | FLOAT_REGISTER, FLOAT) => binary::<OP, REGISTER, FLOAT>,
        (FLOAT, REGISTER | FLOAT_REGISTER) => binary::<OP, FLOAT, REGISTER>,
        (FLOAT_REGISTER, FLOAT_REGISTER) => binary::<OP, FLOAT_REGISTER, FLOAT_REGISTER>,
        _ => return None,
    })
}
