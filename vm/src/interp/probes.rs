//! Probes: the instructions that lowering puts before those that an [`Observer`](crate::Observer) watches.
//!
//! A probe has its number in `x`. It passes quickly unless its trigger holds. Operands are in `b` and `c`, or are
//! the constant where `a` has `LEFT_IS_CONSTANT` or `RIGHT_IS_CONSTANT`.
//!
//! Invariant: whatever the observer answers, the frame goes on at an instruction that it could have reached anyway.

use semantics::number::ArithOp;

use super::dispatch;
use crate::Flow;
use crate::code::{Handler, OPEN, Pc};
use crate::exec::Exit;
use crate::object::Closure;
use crate::ops::Event;
use crate::state::Vm;
use crate::table::Table;
use crate::value::{SlotRef, Tag, Val};

pub const LEFT_IS_CONSTANT: u16 = 1;
pub const RIGHT_IS_CONSTANT: u16 = 2;
/// In `a`: it is before arithmetic, whose operator is in the high byte of `a` and whose target is in `y`.
pub const IS_ARITHMETIC: u16 = 4;
/// In `a`: such a probe has retired, and fires for no two numbers.
const IS_RETIRED: u16 = 8;

/// Up to here, floats hold every integer and every sum of two.
const EXACT: u64 = 1 << 52;
const NEGATIVE_ZERO: u64 = 1 << 63;

#[inline(always)]
fn operands(pc: Pc, base: SlotRef) -> (Val, Val) {
    let read =
        |flag, register| if pc.a & flag != 0 { pc.constant() } else { base.plus_bytes(register).get() };
    (read(LEFT_IS_CONSTANT, pc.b), read(RIGHT_IS_CONSTANT, pc.c))
}

#[inline(always)]
fn fire_if(holds: bool, vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if holds { always(vm, pc, base) } else { dispatch(vm, pc + 1, base) }
}

#[inline(never)]
pub fn always(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let top = vm.top;
    vm.store_frame(pc, base);
    fire(vm, pc, top)
}

/// Shows the observer the values below the top, which is `top` again afterwards.
#[inline(always)]
fn fire(vm: &mut Vm, mut pc: Pc, top: SlotRef) -> Exit {
    let Some(observer) = vm.observer else { unreachable!("only an observer has probes") };
    let Ok(flow) = vm.show(|lua| (observer.fire)(lua, pc.x)) else { return Exit::Unwind };
    vm.pc = match flow {
        Flow::Run => pc + 1,
        Flow::Skip => vm.after_skipped(pc),
        Flow::Retire => {
            if pc.a & IS_ARITHMETIC == 0 {
                pc.set_handler(retired)
            } else {
                pc.a |= IS_RETIRED
            }
            pc
        }
    };
    vm.top = top;
    Exit::Continue
}

fn retired(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    dispatch(vm, pc + 1, base)
}

fn unusual_arithmetic<const OP: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let (op, (left, right)) = (const { ArithOp::from_repr(OP).expect("an operator") }, operands(pc, base));
    let (a, b) = (left.bits as i64, right.bits as i64);
    let is_plain = |value: Val| match value.tag {
        Tag::Int => (value.bits as i64).unsigned_abs() < EXACT,
        Tag::Float => value.bits != NEGATIVE_ZERO && op != ArithOp::Mod,
        other => other != Tag::Str,
    };
    let has_plain_result = match op {
        _ if left.tag != Tag::Int || right.tag != Tag::Int => true,
        ArithOp::Mul => a.checked_mul(b).is_some_and(|n| n.unsigned_abs() < EXACT && (n != 0 || a | b >= 0)),
        ArithOp::Mod | ArithOp::Unm => b != 0,
        ArithOp::Shl => (0..52).contains(&b) && a.unsigned_abs() < EXACT >> b,
        ArithOp::Shr => a >= 0 && b >= 0,
        _ => true,
    };
    if is_plain(left) && is_plain(right) && has_plain_result {
        return dispatch(vm, pc + 1, base);
    }
    doubtful_arithmetic(vm, pc, base)
}

#[inline(never)]
fn doubtful_arithmetic(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let (left, right) = operands(pc, base);
    let op = ArithOp::from_repr((pc.a >> 8) as u8).expect("the probe has an operator");
    match vm.judge_arithmetic(op, left, right, pc.a & IS_RETIRED != 0, base.plus_bytes(pc.y as usize)) {
        Some(distance) => dispatch(vm, pc + distance, base),
        None => always(vm, pc, base),
    }
}

pub fn arithmetic_handler(op: ArithOp) -> Handler {
    match op {
        ArithOp::Mul => unusual_arithmetic::<{ ArithOp::Mul as u8 }>,
        ArithOp::Mod | ArithOp::IDiv => unusual_arithmetic::<{ ArithOp::Mod as u8 }>,
        ArithOp::Shl => unusual_arithmetic::<{ ArithOp::Shl as u8 }>,
        ArithOp::Shr => unusual_arithmetic::<{ ArithOp::Shr as u8 }>,
        ArithOp::Unm => unusual_arithmetic::<{ ArithOp::Unm as u8 }>,
        _ => unusual_arithmetic::<{ ArithOp::Add as u8 }>,
    }
}

pub fn unusual_object<const IS_EQUALITY: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let (left, right) = operands(pc, base);
    let is_unusual = |value: Val| match value.to::<Table>() {
        Some(table) => !IS_EQUALITY || !vm.lacks(table.metatable, Event::Eq),
        None => value.tag == Tag::Userdata,
    };
    let are_alike = left.to::<Closure>().zip(right.to::<Closure>()).is_some_and(|(a, b)| a.proto == b.proto);
    fire_if(is_unusual(left) || is_unusual(right) || are_alike, vm, pc, base)
}

pub fn unusual_length(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let table = base.plus_bytes(pc.b).to::<Table>();
    let is_unusual =
        table.is_some_and(|table| !table.has_sole_border() || !vm.lacks(table.metatable, Event::Len));
    fire_if(is_unusual, vm, pc, base)
}

/// The table is in `b`, and the key in `c`.
pub fn string_key(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    fire_if(
        base.plus_bytes(pc.c).tag() == Tag::Str && base.plus_bytes(pc.b).tag() == Tag::Table,
        vm,
        pc,
        base,
    )
}

/// The function is in `b`, with `c` arguments. The observer sees no value above those.
pub fn native_call(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    #[inline(never)]
    fn fire_call(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
        let top = if pc.c == OPEN { vm.top } else { base.plus_bytes(pc.b) + 1 + pc.c.into() };
        (vm.pc, vm.base, vm.top) = (pc, base, top);
        fire(vm, pc, top)
    }
    if base.plus_bytes(pc.b).tag() == Tag::Closure {
        dispatch(vm, pc + 1, base)
    } else {
        fire_call(vm, pc, base)
    }
}

/// `k` is the position in the stack, in slots, from which it holds.
pub fn deep_frame(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    fire_if((base - vm.thread.stack) as u64 >= pc.k, vm, pc, base)
}
