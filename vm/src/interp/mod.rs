//! The interpreter: one small function for each instruction.
//!
//! In optimised builds a handler ends by jumping to the next one, with the state in three machine registers;
//! elsewhere it returns to the loop in `Vm::run`, or in `switch`. Rust does not promise that jump, and a local whose address is
//! taken loses it. So a handler does only its common case, and jumps for the rest to a function that ends in
//! `slowly`, which returns to the loop. So does every poll, which bounds the depth should a jump be lost.
//!
//! Invariant: when a handler starts, `pc` is one of the lowered instructions of the function below `base`, and all of
//! that function's registers are within the stack.

pub mod arith;
pub mod calls;
pub mod compare;
pub mod fields;
pub mod general;
pub mod index;
pub mod loops;
pub mod moves;
pub mod objects;
pub mod probes;
#[cfg(switch)]
pub mod switch;
pub mod taint;

use crate::code::Pc;
use crate::exec::{Exit, Result};
use crate::gc::needs_barrier;
use crate::heap::{Gc, Heap, Object};
use crate::state::Vm;
use crate::table::Table;
use crate::value::{SlotRef, Tag, Val};

/// Goes on at `pc`.
#[inline(always)]
fn dispatch(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if cfg!(feature = "checked") {
        check_frame(vm, pc, base);
    }
    if cfg!(tail_calls) {
        return (pc.handler)(vm, pc, base);
    }
    (vm.pc, vm.base) = (pc, base);
    Exit::Continue
}

/// What every handler assumes.
#[inline(never)]
fn check_frame(vm: &Vm, pc: Pc, base: SlotRef) {
    assert!(vm.thread.stack < base && base < vm.thread.stack_end, "a frame is outside its stack");
    let proto = base.closure().proto;
    assert!(base.plus_bytes(proto.frame_bytes) <= vm.thread.stack_end, "a frame's registers pass its stack");
    assert!(proto.lowered().contains(pc), "an instruction is outside its function");
    for value in
        base.until(base.plus_bytes(proto.param_bytes)).map(SlotRef::get).filter(|value| value.is_object())
    {
        Heap::check_object(vm, value.bits);
    }
}

/// Runs `work` with the frame's state stored, so that it may raise errors and call Lua. It says where to go on.
/// Such work can take as long as its strings are, so a halt does not wait for the next poll.
#[inline(always)]
fn slowly(vm: &mut Vm, pc: Pc, base: SlotRef, work: impl FnOnce(&mut Vm) -> Result<Pc>) -> Exit {
    vm.store_frame(pc, base);
    match vm.check_halt().and_then(|()| work(vm)) {
        Ok(next) => {
            vm.pc = next;
            Exit::Continue
        }
        Err(_) => Exit::Unwind,
    }
}

/// As `slowly`, for work whose result goes in register `a`.
#[inline(always)]
fn compute_slowly(vm: &mut Vm, pc: Pc, base: SlotRef, work: impl FnOnce(&mut Vm) -> Result<Val>) -> Exit {
    slowly(vm, pc, base, |vm| {
        let value = work(vm)?;
        vm.base.plus_bytes(pc.a).set(value);
        Ok(pc + 1)
    })
}

/// Puts `value` in register `a`, and goes on.
#[inline(always)]
fn produce(vm: &mut Vm, pc: Pc, base: SlotRef, value: impl Into<Val>) -> Exit {
    base.plus_bytes(pc.a).set(value);
    dispatch(vm, pc + 1, base)
}

/// Goes on at `next`, after the barrier for having stored `value` in `object`.
#[inline(always)]
fn stored<T: Object>(vm: &mut Vm, next: Pc, base: SlotRef, object: Gc<T>, value: Val) -> Exit {
    #[cold]
    #[inline(never)]
    fn record<T: Object>(vm: &mut Vm, next: Pc, base: SlotRef, object: Gc<T>, value: Val) -> Exit {
        vm.record_store(object.into(), value);
        dispatch(vm, next, base)
    }
    if needs_barrier(object, value) {
        record(vm, next, base, object, value)
    } else {
        dispatch(vm, next, base)
    }
}

impl Vm {
    /// Executes one or more instructions, from the stored `pc` on.
    #[inline(always)]
    pub fn execute(&mut self) -> Exit {
        cfg_if::cfg_if! {
            if #[cfg(switch)] { switch::run(self) } else { (self.pc.handler)(self, self.pc, self.base) }
        }
    }

    /// Stores the state of a Lua frame that is executing `pc`, with all its registers below the top.
    #[inline(always)]
    pub fn store_frame(&mut self, pc: Pc, base: SlotRef) {
        (self.pc, self.base, self.top) = (pc, base, base.plus_bytes(base.closure().proto.frame_bytes));
    }
}

/// Where an operand is. Handlers take it as a constant parameter, as `Kind::X as u8`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    Register,
    /// A register, on a version without integers.
    FloatRegister,
    /// This and the following are in the instruction.
    Int,
    Float,
    Constant,
}

const REGISTER: u8 = Kind::Register as u8;
const FLOAT_REGISTER: u8 = Kind::FloatRegister as u8;
const INT: u8 = Kind::Int as u8;
const FLOAT: u8 = Kind::Float as u8;
const CONSTANT: u8 = Kind::Constant as u8;

/// An operand of kind `KIND`, read only as far as it is needed.
#[derive(Clone, Copy)]
struct Operand<const KIND: u8>(Pc, SlotRef);

impl<const KIND: u8> Operand<KIND> {
    #[inline(always)]
    fn at(pc: Pc, base: SlotRef, register: u16) -> Self {
        Operand(pc, base.plus_bytes(register))
    }

    #[inline(always)]
    fn get(self) -> Val {
        match KIND {
            INT => Val::int(self.0.k as i64),
            FLOAT => Val { bits: self.0.k, tag: Tag::Float },
            CONSTANT => self.0.constant(),
            _ => self.1.get(),
        }
    }

    #[inline(always)]
    fn int(self) -> Option<i64> {
        match KIND {
            INT => Some(self.0.k as i64),
            REGISTER => (self.1.tag() == Tag::Int).then(|| self.1.read(0)),
            _ => None,
        }
    }

    #[inline(always)]
    fn float(self) -> Option<f64> {
        match KIND {
            FLOAT => Some(f64::from_bits(self.0.k)),
            REGISTER | FLOAT_REGISTER => (self.1.tag() == Tag::Float).then(|| self.1.read(0)),
            _ => None,
        }
    }

    /// Any number, as a float.
    #[inline(always)]
    fn number(self) -> Option<f64> {
        self.float().or_else(|| self.int().map(|n| n as f64))
    }
}

/// Where the table of an access is, given the instruction's `b`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum TableSource {
    Register,
    Upvalue,
    /// The running function's environment.
    Environment,
}

const IN_REGISTER: u8 = TableSource::Register as u8;
const IN_UPVALUE: u8 = TableSource::Upvalue as u8;
const IN_ENVIRONMENT: u8 = TableSource::Environment as u8;

/// The value that an instruction indexes.
#[inline(always)]
fn indexed<const SOURCE: u8>(pc: Pc, base: SlotRef) -> Val {
    match SOURCE {
        IN_REGISTER => base.plus_bytes(pc.b).get(),
        IN_UPVALUE => base.closure().upvalue(pc.b).slot.get(),
        _ => base.closure().environment.into(),
    }
}

#[inline(always)]
fn indexed_table<const SOURCE: u8>(pc: Pc, base: SlotRef) -> Option<Gc<Table>> {
    indexed::<SOURCE>(pc, base).to()
}

/// The value that a store takes from register `a` or from the next instruction, and where to go on.
#[inline(always)]
fn stored_value<const IS_CONSTANT: bool>(pc: Pc, base: SlotRef) -> (Val, Pc) {
    if IS_CONSTANT { ((pc + 1).constant(), pc + 2) } else { (base.plus_bytes(pc.a).get(), pc + 1) }
}
