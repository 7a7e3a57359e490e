//! Accesses whose key is in register `c`, or is a constant other than a short string.
//!
//! Invariant: the fast path of a store takes only a value other than nil, for a table that lacks `__newindex`. A key of
//! kind `INT` may stand for a float, so a metamethod gets it through `Operand::key`.

use super::{
    CONSTANT, FLOAT_REGISTER, IN_ENVIRONMENT, IN_REGISTER, IN_UPVALUE, INT, Kind, Operand, REGISTER,
    TableSource,
};
use super::{compute_slowly, indexed, indexed_table, produce, slowly, stored, stored_value};
use crate::code::{Handler, Pc};
use crate::exec::Exit;
use crate::ops::Event;
use crate::state::Vm;
use crate::value::{SlotRef, Val};

impl<const KIND: u8> Operand<KIND> {
    /// The key as an integer, if it is one in the form that the version usually has.
    #[inline(always)]
    fn index(self) -> Option<i64> {
        if KIND == FLOAT_REGISTER { self.float().and_then(crate::value::small_whole) } else { self.int() }
    }

    #[inline(always)]
    fn key(self, vm: &Vm) -> Val {
        if KIND == INT { vm.integer(self.0.k as i64) } else { self.get() }
    }
}

/// `R[a] = b[c]`.
#[cfg_attr(switch, inline(always))]
pub(super) fn get<const SOURCE: u8, const KEY: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if let Some(table) = indexed_table::<SOURCE>(pc, base)
        && let Some(index) =
            Operand::<KEY>::at(pc, base, pc.c).index().and_then(|key| table.direct_index(key))
    {
        let value = table.element(index);
        if !value.is_nil() || table.metatable.is_none() {
            return produce(vm, pc, base, value);
        }
    }
    get_any::<SOURCE, KEY>(vm, pc, base)
}

#[inline(never)]
fn get_any<const SOURCE: u8, const KEY: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if let Some(table) = indexed_table::<SOURCE>(pc, base) {
        let value = table.get(&vm.shapes, Operand::<KEY>::at(pc, base, pc.c).get());
        // Finding a long key takes as long as it is, and the slow path notices a halt.
        if (!value.is_nil() || vm.lacks(table.metatable, Event::Index)) && !vm.is_halting() {
            return produce(vm, pc, base, value);
        }
    }
    get_slow::<SOURCE, KEY>(vm, pc, base)
}

#[inline(never)]
fn get_slow<const SOURCE: u8, const KEY: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let key = Operand::<KEY>::at(pc, base, pc.c).key(vm);
    compute_slowly(vm, pc, base, |vm| vm.index(indexed::<SOURCE>(pc, base), key))
}

/// `b[c] = value`.
#[cfg_attr(switch, inline(always))]
pub(super) fn set<const SOURCE: u8, const KEY: u8, const IS_CONSTANT: bool>(
    vm: &mut Vm,
    pc: Pc,
    base: SlotRef,
) -> Exit {
    let (value, next) = stored_value::<IS_CONSTANT>(pc, base);
    if let Some(table) = indexed_table::<SOURCE>(pc, base)
        && let Some(key) = Operand::<KEY>::at(pc, base, pc.c).index()
        && !value.is_nil()
        && vm.lacks(table.metatable, Event::NewIndex)
        && table.try_set_element(key, value)
    {
        return stored(vm, next, base, table, value);
    }
    set_slow::<SOURCE, KEY, IS_CONSTANT>(vm, pc, base)
}

#[inline(never)]
fn set_slow<const SOURCE: u8, const KEY: u8, const IS_CONSTANT: bool>(
    vm: &mut Vm,
    pc: Pc,
    base: SlotRef,
) -> Exit {
    let (key, (value, next)) =
        (Operand::<KEY>::at(pc, base, pc.c).key(vm), stored_value::<IS_CONSTANT>(pc, base));
    slowly(vm, pc, base, |vm| vm.assign(indexed::<SOURCE>(pc, base), key, value).map(|()| next))
}

macro_rules! by_source_and_key {
    ($handler:ident, $source:expr, $key:expr $(, $more:expr)?) => {
        match ($source as u8, $key as u8) {
            (IN_REGISTER, REGISTER) => $handler::<IN_REGISTER, REGISTER $(, $more)?>,
            (IN_REGISTER, FLOAT_REGISTER) => $handler::<IN_REGISTER, FLOAT_REGISTER $(, $more)?>,
            (IN_REGISTER, INT) => $handler::<IN_REGISTER, INT $(, $more)?>,
            (IN_REGISTER, _) => $handler::<IN_REGISTER, CONSTANT $(, $more)?>,
            (IN_UPVALUE, REGISTER) => $handler::<IN_UPVALUE, REGISTER $(, $more)?>,
            (IN_UPVALUE, FLOAT_REGISTER) => $handler::<IN_UPVALUE, FLOAT_REGISTER $(, $more)?>,
            (IN_UPVALUE, INT) => $handler::<IN_UPVALUE, INT $(, $more)?>,
            (IN_UPVALUE, _) => $handler::<IN_UPVALUE, CONSTANT $(, $more)?>,
            _ => $handler::<IN_ENVIRONMENT, CONSTANT $(, $more)?>,
        }
    };
}

pub fn get_handler(source: TableSource, key: Kind) -> Handler {
    by_source_and_key!(get, source, key)
}

pub fn set_handler(source: TableSource, key: Kind, is_constant: bool) -> Handler {
    if is_constant {
        by_source_and_key!(set, source, key, true)
    } else {
        by_source_and_key!(set, source, key, false)
    }
}
