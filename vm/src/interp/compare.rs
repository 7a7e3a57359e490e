//! Comparisons and tests. Each jumps when its outcome is `JUMPS_ON`, which a comparison also has in `a`.
//!
//! Invariant: `JUMPS_ON` and a comparison's `a` agree, since slow paths and resumed metamethods see only `a`. An
//! integer constant gets a handler here only if a float holds it exactly.

use frontends::Comparison;

use super::{CONSTANT, FLOAT, FLOAT_REGISTER, INT, Kind, Operand, REGISTER, dispatch, slowly};
use crate::code::{Handler, Pc};
use crate::exec::Exit;
use crate::heap::Gc;
use crate::object::Str;
use crate::state::Vm;
use crate::value::{SlotRef, Tag, Val};

pub(super) const EQ: u8 = Comparison::Eq as u8;
pub(super) const LT: u8 = Comparison::Lt as u8;
pub(super) const LE: u8 = Comparison::Le as u8;

#[inline(always)]
fn branch(vm: &mut Vm, pc: Pc, base: SlotRef, jumps: bool) -> Exit {
    if jumps {
        // Without this the choice may become a conditional move, which the next dispatch would wait for.
        std::hint::black_box(());
        return dispatch(vm, pc.target(), base);
    }
    dispatch(vm, pc + 1, base)
}

/// Where a comparison goes, given its outcome.
pub fn next_after(pc: Pc, outcome: bool) -> Pc {
    if outcome == (pc.a != 0) { pc.target() } else { pc + 1 }
}

#[inline(always)]
fn holds<const OP: u8, T: PartialOrd>(a: T, b: T) -> bool {
    match OP {
        EQ => a == b,
        LT => a < b,
        _ => a <= b,
    }
}

/// `b OP c`, where they are likely to be numbers.
#[cfg_attr(switch, inline(always))]
pub(super) fn numbers<const OP: u8, const LEFT: u8, const RIGHT: u8, const JUMPS_ON: bool>(
    vm: &mut Vm,
    pc: Pc,
    base: SlotRef,
) -> Exit {
    let (left, right) = (Operand::<LEFT>::at(pc, base, pc.b), Operand::<RIGHT>::at(pc, base, pc.c));
    if let (Some(a), Some(b)) = (left.int(), right.int()) {
        return branch(vm, pc, base, holds::<OP, _>(a, b) == JUMPS_ON);
    }
    // An integer in the instruction is small enough to be a float too.
    let a = if LEFT == INT { left.number() } else { left.float() };
    let b = if RIGHT == INT { right.number() } else { right.float() };
    if let (Some(a), Some(b)) = (a, b) {
        return branch(vm, pc, base, holds::<OP, _>(a, b) == JUMPS_ON);
    }
    if OP == EQ && !matches!(left.get().tag, Tag::Int | Tag::Float | Tag::CData) {
        return branch(vm, pc, base, !JUMPS_ON);
    }
    compare_slow::<OP, LEFT, RIGHT>(vm, pc, base)
}

#[inline(never)]
fn compare_slow<const OP: u8, const LEFT: u8, const RIGHT: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let (left, right) = (Operand::<LEFT>::at(pc, base, pc.b), Operand::<RIGHT>::at(pc, base, pc.c));
    let op = [Comparison::Eq, Comparison::Lt, Comparison::Le][OP as usize];
    slowly(vm, pc, base, |vm| Ok(next_after(pc, vm.compare(op, left.get(), right.get())?)))
}

/// `R[b] == R[c]`.
#[cfg_attr(switch, inline(always))]
pub(super) fn equal<const JUMPS_ON: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    match base.plus_bytes(pc.b).get().quick_equals(base.plus_bytes(pc.c).get()) {
        Some(outcome) => branch(vm, pc, base, outcome == JUMPS_ON),
        None => compare_slow::<EQ, REGISTER, REGISTER>(vm, pc, base),
    }
}

/// `R[b] == c`, where either may be C data.
fn equal_or_cdata<const RIGHT: u8, const JUMPS_ON: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let (left, right) = (base.plus_bytes(pc.b).get(), Operand::<RIGHT>::at(pc, base, pc.c).get());
    match left.quick_equals(right).filter(|_| left.tag != Tag::CData && right.tag != Tag::CData) {
        Some(outcome) => branch(vm, pc, base, outcome == JUMPS_ON),
        None => compare_slow::<EQ, REGISTER, RIGHT>(vm, pc, base),
    }
}

/// `R[b] == constant`, for a short string.
#[cfg_attr(switch, inline(always))]
pub(super) fn is_string<const JUMPS_ON: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let value = base.plus_bytes(pc.b).get();
    branch(vm, pc, base, ((value.bits == pc.k) & (value.tag == Tag::Str)) == JUMPS_ON)
}

/// `R[b] == constant`, for nil or a boolean.
#[cfg_attr(switch, inline(always))]
pub(super) fn has_tag<const JUMPS_ON: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    branch(vm, pc, base, (base.plus_bytes(pc.b).tag() == pc.constant().tag) == JUMPS_ON)
}

/// The truth of `R[b]`.
#[cfg_attr(switch, inline(always))]
pub(super) fn test<const JUMPS_ON: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    branch(vm, pc, base, base.plus_bytes(pc.b).get().is_truthy() == JUMPS_ON)
}

/// As `test`, with `R[a] = R[b]` when it jumps.
#[cfg_attr(switch, inline(always))]
pub(super) fn test_set<const JUMPS_ON: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let value = base.plus_bytes(pc.b).get();
    if value.is_truthy() != JUMPS_ON {
        return dispatch(vm, pc + 1, base);
    }
    base.plus_bytes(pc.a).set(value);
    dispatch(vm, pc.target(), base)
}

pub fn test_handler(jumps_on: bool) -> Handler {
    if jumps_on { test::<true> } else { test::<false> }
}

pub fn test_set_handler(jumps_on: bool) -> Handler {
    if jumps_on { test_set::<true> } else { test_set::<false> }
}

/// None for operands that ordinary code does not compare. In an equality, a constant is on the right.
pub fn handler(
    op: Comparison,
    left: Kind,
    right: Kind,
    constant: Option<Val>,
    jumps_on: bool,
    has_cdata: bool,
) -> Option<Handler> {
    if has_cdata && op == Comparison::Eq && matches!(left, Kind::Register | Kind::FloatRegister) {
        match (constant.map(Val::as_number), jumps_on) {
            (None, true) => return Some(equal_or_cdata::<REGISTER, true>),
            (None, false) => return Some(equal_or_cdata::<REGISTER, false>),
            (Some(None), true) => return Some(equal_or_cdata::<CONSTANT, true>),
            (Some(None), false) => return Some(equal_or_cdata::<CONSTANT, false>),
            (Some(Some(_)), _) => {}
        }
    }
    if constant
        .is_some_and(|n| n.tag == Tag::Int && (n.bits as i64).unsigned_abs() > 1 << f64::MANTISSA_DIGITS)
    {
        return None;
    }
    if jumps_on {
        by_operator::<true>(op, left, right, constant)
    } else {
        by_operator::<false>(op, left, right, constant)
    }
}

fn by_operator<const JUMPS_ON: bool>(
    op: Comparison,
    left: Kind,
    right: Kind,
    constant: Option<Val>,
) -> Option<Handler> {
    match (op, constant) {
        (Comparison::Lt, _) => by_kinds::<LT, JUMPS_ON>(left, right),
        (Comparison::Le, _) => by_kinds::<LE, JUMPS_ON>(left, right),
        _ if !matches!(left, Kind::Register | Kind::FloatRegister) => None,
        (_, None) => Some(equal::<JUMPS_ON>),
        (_, Some(Val { tag: Tag::Nil | Tag::False | Tag::True, .. })) => Some(has_tag::<JUMPS_ON>),
        (_, Some(constant)) if constant.to::<Str>().is_some_and(Gc::is_short) => Some(is_string::<JUMPS_ON>),
        _ => by_kinds::<EQ, JUMPS_ON>(left, right),
    }
}

fn by_kinds<const OP: u8, const JUMPS_ON: bool>(left: Kind, right: Kind) -> Option<Handler> {
    Some(match (left as u8, right as u8) {
        (REGISTER, REGISTER) => numbers::<OP, REGISTER, REGISTER, JUMPS_ON>,
        (REGISTER, INT) => numbers::<OP, REGISTER, INT, JUMPS_ON>,
        (INT, REGISTER) => numbers::<OP, INT, REGISTER, JUMPS_ON>,
        (REGISTER | FLOAT_REGISTER, FLOAT) => numbers::<OP, REGISTER, FLOAT, JUMPS_ON>,
        (FLOAT, REGISTER | FLOAT_REGISTER) => numbers::<OP, FLOAT, REGISTER, JUMPS_ON>,
        (FLOAT_REGISTER, FLOAT_REGISTER) => numbers::<OP, FLOAT_REGISTER, FLOAT_REGISTER, JUMPS_ON>,
        (REGISTER | FLOAT_REGISTER, CONSTANT) => compare_slow::<OP, REGISTER, CONSTANT>,
        (CONSTANT, REGISTER | FLOAT_REGISTER) => compare_slow::<OP, CONSTANT, REGISTER>,
        _ => return None,
    })
}
