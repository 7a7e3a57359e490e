//! The probes that track taint. Those for reads and for stores go before their instruction, and those that label a
//! register after it.
//!
//! Invariant: a probe changes no value, leaves the top alone and never polls, so it may stand between any two
//! instructions. An open upvalue has the same taint as its register, so closing it needs no probe.

use super::{IN_ENVIRONMENT, IN_REGISTER, dispatch, indexed, indexed_table};
use crate::code::{Handler, OPEN, Pc};
use crate::exec::{Exit, LinkKind, Result};
use crate::heap::Gc;
use crate::object::{Closure, Native, Str};
use crate::ops::{Event, Intrinsic};
use crate::state::Vm;
use crate::table::Table;
use crate::taint::{HAS_TAINT, Taint};
use crate::value::{SLOT, SlotRef, Val};

/// Where the taint of a stored value is.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Origin {
    /// Nowhere: the value is a constant.
    Constant,
    /// It is that of the running code.
    Code,
    /// In `R[a]`.
    Register,
}

const CONSTANT: u8 = Origin::Constant as u8;
const CODE: u8 = Origin::Code as u8;
const REGISTER: u8 = Origin::Register as u8;

/// In `y`: the key is the constant, and not `R[c]`.
pub const KEY_IS_CONSTANT: u32 = 1;

#[inline(always)]
fn key(pc: Pc, base: SlotRef) -> Val {
    if pc.y == KEY_IS_CONSTANT { pc.constant() } else { base.plus_bytes(pc.c).get() }
}

/// Does `work`, which may look at the frames, and goes on.
#[inline(always)]
fn noting(vm: &mut Vm, pc: Pc, base: SlotRef, work: impl FnOnce(&mut Vm) -> Result<()>) -> Exit {
    (vm.pc, vm.base) = (pc, base);
    if work(vm).is_err() {
        vm.store_frame(pc, base);
        return Exit::Unwind;
    }
    dispatch(vm, pc + 1, base)
}

/// Starts a function. The registers below `R[b]` take the caller's taint, and then the code takes the function's.
pub fn enter(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let taint = vm.taint;
    base.until(base.plus_bytes(pc.b)).for_each(|slot| slot.set_taint(taint));
    vm.taint = base.closure().taint().or(taint);
    dispatch(vm, pc + 1, base)
}

/// Before a return: the code takes the taint of the Lua function that it goes back to.
pub fn leave(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let function = base.callee_slot();
    let link = function.link();
    if link.kind() == LinkKind::Interpreted {
        vm.taint = function.minus_bytes(link.call().a).closure().taint().or(vm.taint);
    }
    dispatch(vm, pc + 1, base)
}

/// `R[a]` takes the code's taint.
pub fn label(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    base.plus_bytes(pc.a).set_taint(vm.taint);
    dispatch(vm, pc + 1, base)
}

/// The same, for a register that may have an upvalue.
pub fn label_captured(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    vm.label_variable(base.plus_bytes(pc.a));
    dispatch(vm, pc + 1, base)
}

/// The code takes the taint of `R[b]`.
pub fn read_register(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if base.plus_bytes(pc.b).taint().is_clean() || !vm.taint.is_clean() {
        return dispatch(vm, pc + 1, base);
    }
    read_tainted_register(vm, pc, base)
}

#[inline(never)]
fn read_tainted_register(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    (vm.pc, vm.base) = (pc, base);
    vm.absorb_register(pc.b);
    dispatch(vm, pc + 1, base)
}

/// Before a `test_set` that copies `R[b]` to `R[a]` if its truth is `c`.
pub fn copy_if(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if u16::from(base.plus_bytes(pc.b).get().is_truthy()) == pc.c {
        if vm.taint.is_clean() && !base.plus_bytes(pc.b).taint().is_clean() {
            (vm.pc, vm.base) = (pc, base);
            vm.absorb_register(pc.b);
        }
        vm.label_variable(base.plus_bytes(pc.a));
    }
    dispatch(vm, pc + 1, base)
}

/// The code takes the taint of `U[b]`.
pub fn read_upvalue(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if !vm.taint.is_clean() || base.closure().upvalue(pc.b).taint().is_clean() {
        return dispatch(vm, pc + 1, base);
    }
    read_tainted_upvalue(vm, pc, base)
}

#[inline(never)]
fn read_tainted_upvalue(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    (vm.pc, vm.base) = (pc, base);
    vm.absorb_upvalue(pc.b);
    dispatch(vm, pc + 1, base)
}

#[inline(always)]
fn taint_from<const ORIGIN: u8>(vm: &Vm, pc: Pc, base: SlotRef) -> Taint {
    match ORIGIN {
        CONSTANT => Taint::CLEAN,
        CODE => vm.taint,
        _ => base.plus_bytes(pc.a).taint(),
    }
}

/// `U[b]` takes the taint of the value. A closed upvalue's slot has the same spare bytes as a register.
fn write_upvalue<const ORIGIN: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let upvalue = base.closure().upvalue(pc.b);
    upvalue.set_taint(taint_from::<ORIGIN>(vm, pc, base));
    upvalue.slot.set_taint(upvalue.taint());
    dispatch(vm, pc + 1, base)
}

pub fn write_upvalue_handler(origin: Origin) -> Handler {
    if origin == Origin::Code { write_upvalue::<CODE> } else { write_upvalue::<REGISTER> }
}

/// The new closure in `R[a]` takes the code's taint, and its open upvalues that of their registers.
pub fn label_closure(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if let Some(closure) = base.plus_bytes(pc.a).to::<Closure>() {
        closure.set_taint(vm.taint);
        for upvalue in closure.upvalues().iter().filter(|upvalue| upvalue.is_open()) {
            upvalue.set_taint(upvalue.slot.taint());
        }
    }
    dispatch(vm, pc + 1, base)
}

/// The code takes the taint of `b[key]`. A name is a constant short string, and most are tainted in no table.
fn read_field<const SOURCE: u8, const IS_NAME: bool>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let is_plain = |table: Gc<Table>| !table.is(HAS_TAINT) && table.metatable.is_none();
    if !vm.taint.is_clean()
        || IS_NAME && Gc::<Str>::at(pc.k).flags & HAS_TAINT == 0
        || indexed_table::<SOURCE>(pc, base).is_some_and(is_plain)
    {
        return dispatch(vm, pc + 1, base);
    }
    read_doubtful_field::<SOURCE>(vm, pc, base)
}

#[inline(never)]
fn read_doubtful_field<const SOURCE: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let object = indexed::<SOURCE>(pc, base);
    if !vm.has_clean_chain(object.to().or_else(|| vm.index_table(vm.metatable(object)))) {
        (vm.pc, vm.base) = (pc, base);
        vm.note_index(object, key(pc, base));
    }
    dispatch(vm, pc + 1, base)
}

pub fn read_field_handler(is_global: bool, is_name: bool) -> Handler {
    match (is_global, is_name) {
        (true, true) => read_field::<IN_ENVIRONMENT, true>,
        (true, false) => read_field::<IN_ENVIRONMENT, false>,
        (false, true) => read_field::<IN_REGISTER, true>,
        (false, false) => read_field::<IN_REGISTER, false>,
    }
}

/// `b[key]` takes the taint of the value.
fn write_field<const SOURCE: u8, const ORIGIN: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let taint = taint_from::<ORIGIN>(vm, pc, base);
    if let Some(table) = indexed_table::<SOURCE>(pc, base)
        && taint.is_clean()
        && !table.is(HAS_TAINT)
        && vm.lacks(table.metatable, Event::NewIndex)
    {
        return dispatch(vm, pc + 1, base);
    }
    write_doubtful_field::<SOURCE>(vm, pc, base, taint)
}

#[inline(never)]
fn write_doubtful_field<const SOURCE: u8>(vm: &mut Vm, pc: Pc, base: SlotRef, taint: Taint) -> Exit {
    let (object, key) = (indexed::<SOURCE>(pc, base), key(pc, base));
    noting(vm, pc, base, |vm| match object.to::<Table>() {
        Some(table) if vm.lacks(table.metatable, Event::NewIndex) => vm.note_write(table, key, taint),
        _ => vm.note_assignment(object, key, taint),
    })
}

pub fn write_field_handler(is_global: bool, origin: Origin) -> Handler {
    fn by_origin<const SOURCE: u8>(origin: Origin) -> Handler {
        [write_field::<SOURCE, CONSTANT>, write_field::<SOURCE, CODE>, write_field::<SOURCE, REGISTER>]
            [origin as usize]
    }
    if is_global { by_origin::<IN_ENVIRONMENT>(origin) } else { by_origin::<IN_REGISTER>(origin) }
}

/// Before a `set_list` with the same operands: the elements take the code's taint.
pub fn write_list(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let list = base.plus_bytes(pc.a);
    let count = if pc.b == OPEN { vm.top - (list + 1) } else { pc.b.into() };
    let (first, last) = (i64::from(pc.x) + 1, i64::from(pc.x) + count as i64);
    noting(vm, pc, base, |vm| list.to().map_or(Ok(()), |table| vm.note_writes(table, first, last)))
}

/// Starts a turn of the generic loop at `R[b]`, whose key is in `R[a]`. `iter_call` does not call `next` or the step of
/// `ipairs`, so this reads the field for them.
pub fn start_turn(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let state = base.plus_bytes(pc.b);
    if vm.taint.is_clean()
        && let Some(table) = (state + 1).to::<Table>().filter(|table| table.is(HAS_TAINT))
        && let Some(Intrinsic::Next | Intrinsic::IPairsStep) =
            state.to::<Native>().and_then(|step| step.intrinsic)
    {
        (vm.pc, vm.base) = (pc, base);
        vm.note_read(table, base.plus_bytes(pc.a).get());
    }
    dispatch(vm, pc + 1, base)
}

impl Vm {
    #[inline(always)]
    fn label_variable(&mut self, slot: SlotRef) {
        slot.set_taint(self.taint);
        let upvalue = self.thread.open_upvalues().find(|upvalue| upvalue.slot <= slot);
        if let Some(upvalue) = upvalue.filter(|upvalue| upvalue.slot == slot) {
            upvalue.set_taint(self.taint);
        }
    }

    /// Whether it is plain that nothing is tainted in `holder`, nor in the tables that it inherits from.
    #[inline(always)]
    fn has_clean_chain(&self, mut holder: Option<Gc<Table>>) -> bool {
        for _ in 0..8 {
            match holder {
                Some(table) if table.is(HAS_TAINT) => break,
                Some(table) if self.lacks(table.metatable, Event::Index) => return true,
                Some(table) => holder = self.index_table(table.metatable),
                None => break,
            }
        }
        false
    }

    #[cold]
    #[inline(never)]
    fn absorb_register(&mut self, offset: u16) {
        self.absorb(self.base.plus_bytes(offset).taint().into(), |vm| {
            vm.frame().local_name(usize::from(offset) / SLOT + 1).unwrap_or(b"?").to_vec()
        });
    }

    #[cold]
    #[inline(never)]
    fn absorb_upvalue(&mut self, index: u16) {
        let closure = self.base.closure();
        let name = closure.proto.compiled().upvalues[usize::from(index)].name;
        self.absorb(closure.upvalue(index).taint().into(), |_| {
            name.map_or(&b"?"[..], |name| closure.proto.chunk.text(name)).to_vec()
        });
    }
}
