//! Moves between registers, constants and upvalues.
//!
//! Invariant: none of these can fail, allocate or poll, so none stores its frame. Only a store in an upvalue needs the
//! write barrier.

use super::{dispatch, produce, stored};
use crate::code::Pc;
use crate::exec::Exit;
use crate::state::Vm;
use crate::value::{SlotRef, Val};

/// `R[a] = R[b]`.
#[cfg_attr(switch, inline(always))]
pub fn copy(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    produce(vm, pc, base, base.plus_bytes(pc.b).get())
}

/// `R[a] = constant`.
#[cfg_attr(switch, inline(always))]
pub fn load(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    produce(vm, pc, base, pc.constant())
}

/// `R[a] = constant`, then jump.
#[cfg_attr(switch, inline(always))]
pub fn load_and_jump(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    base.plus_bytes(pc.a).set(pc.constant());
    dispatch(vm, pc.target(), base)
}

/// `R[a..b] = nil`.
#[cfg_attr(switch, inline(always))]
pub fn load_nil(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    base.plus_bytes(pc.a).clear_until(base.plus_bytes(pc.b));
    dispatch(vm, pc + 1, base)
}

/// `R[a] = not R[b]`.
#[cfg_attr(switch, inline(always))]
pub fn not(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    produce(vm, pc, base, Val::bool(!base.plus_bytes(pc.b).get().is_truthy()))
}

/// `R[a] = U[b]`.
#[cfg_attr(switch, inline(always))]
pub fn get_upvalue(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    produce(vm, pc, base, base.closure().upvalue(pc.b).slot.get())
}

/// `U[b] = R[a]`.
#[cfg_attr(switch, inline(always))]
pub fn set_upvalue(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let (upvalue, value) = (base.closure().upvalue(pc.b), base.plus_bytes(pc.a).get());
    upvalue.slot.set(value);
    stored(vm, pc + 1, base, upvalue, value)
}
