//! Making tables, strings and closures, measuring them, and closing scopes.
//!
//! Invariant: a new object is in its register before the poll that follows it, and a closure has all its upvalues by
//! then.

use super::{compute_slowly, dispatch, produce, slowly};
use crate::code::{Instr, OPEN, Pc};
use crate::exec::{Exit, Result};
use crate::heap::Gc;
use crate::object::{Closure, Proto, Str};
use crate::ops::Event;
use crate::state::Vm;
use crate::table::{Blueprint, ShapeId, Table};
use crate::value::{SlotRef, Val};

/// Puts a new object in register `a`. This is where the interpreter collects.
#[inline(always)]
fn made(vm: &mut Vm, pc: Pc, base: SlotRef, object: Result<Val>) -> Exit {
    match object {
        Ok(object) if !vm.wants_poll() => produce(vm, pc, base, object),
        _ => made_slow(vm, pc, base, object),
    }
}

#[cold]
#[inline(never)]
fn made_slow(vm: &mut Vm, pc: Pc, base: SlotRef, object: Result<Val>) -> Exit {
    slowly(vm, pc, base, |vm| {
        base.plus_bytes(pc.a).set(object?);
        if vm.rules.runtime.objects_start_as_temporaries {
            vm.top = base.plus_bytes(pc.a) + 1;
        }
        vm.poll()?;
        Ok(pc + 1)
    })
}

pub fn with_blueprint(instr: Instr, blueprint: Blueprint) -> Instr {
    let Blueprint { shape, field_count, field_capacity, hash_bits, array_size } = blueprint;
    Instr {
        b: field_count.into(),
        c: field_capacity.into(),
        d: hash_bits.into(),
        k: array_size.into(),
        x: shape.0,
        ..instr
    }
}

impl Pc {
    /// The blueprint of a `new_table` instruction.
    #[inline(always)]
    pub fn blueprint(self) -> Blueprint {
        let (field_count, field_capacity, hash_bits) = (self.b as u8, self.c as u8, self.d as u8);
        Blueprint {
            shape: ShapeId(self.x),
            field_count,
            field_capacity,
            hash_bits,
            array_size: self.k as u32,
        }
    }
}

/// `R[a] = {}`.
pub fn new_table(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let table = vm.new_table_from(pc.blueprint());
    made(vm, pc, base, table.map(Val::from))
}

/// `R[a][x + i] = R[a + i]`, for `b` values.
pub fn set_list(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let top = vm.top;
    slowly(vm, pc, base, |vm| vm.store_list(top).map(|()| pc + 1))
}

/// `R[a] =` a closure of the function at `k`.
pub fn closure(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let closure = vm.make_closure(Gc::at(pc.k), base, base.closure());
    made(vm, pc, base, closure.map(Val::from))
}

impl Vm {
    /// Executes the running `set_list` instruction.
    #[inline(always)]
    pub fn store_list(&mut self, open_top: SlotRef) -> Result<()> {
        let (pc, list) = (self.pc, self.base.plus_bytes(self.pc.a));
        let count = if pc.b == OPEN { open_top - (list + 1) } else { pc.b.into() };
        let Some(table) = list.to::<Table>() else { return Err(self.index_error(list.get(), false)) };
        table.set_list(self, pc.x, list + 1, count)
    }

    /// A closure of `proto` made by the frame at `base`, which runs `parent`.
    #[inline(never)]
    pub fn make_closure(
        &mut self,
        mut proto: Gc<Proto>,
        base: SlotRef,
        parent: Gc<Closure>,
    ) -> Result<Gc<Closure>> {
        let captures = &proto.compiled().upvalues;
        if let Some((last, _)) = proto.last_closure {
            let variable = |capture: &frontends::Upvalue| match capture.in_stack {
                true => base + capture.index.into(),
                false => parent.upvalue(capture.index.into()).slot,
            };
            if captures
                .iter()
                .zip(last.upvalues())
                .all(|(capture, upvalue)| variable(capture) == upvalue.slot)
            {
                return Ok(last);
            }
        }
        let closure = self.new_closure(proto, parent.environment)?;
        for (capture, upvalue) in captures.iter().zip(closure.upvalues()) {
            *upvalue = match capture.in_stack {
                true => self.capture(base + capture.index.into())?,
                false => parent.upvalue(capture.index.into()),
            };
        }
        if self.rules.runtime.closure_cache {
            let replaced = proto.last_closure.replace((closure, self.gc.epoch));
            if replaced.is_none_or(|(_, epoch)| epoch != self.gc.epoch) {
                self.gc.young_caches.push(proto);
            }
        }
        Ok(closure)
    }

    /// Joins the `count` values on top for the running `concat` instruction, and says where to go on.
    #[inline(always)]
    pub fn finish_concat(&mut self, count: usize) -> Result<Pc> {
        let pc = self.pc;
        self.concat(count)?;
        let (result, first) = (self.base.plus_bytes(pc.a), self.base.plus_bytes(pc.b));
        result.set(first.get());
        self.top = first.max(result + 1);
        self.poll_if_wanted()?;
        Ok(pc + 1)
    }
}

/// `R[a] = R[b] .. ...`, of `c` values.
pub fn concat(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    slowly(vm, pc, base, |vm| {
        vm.top = base.plus_bytes(pc.b) + pc.c.into();
        vm.finish_concat(pc.c.into())
    })
}

/// `R[a] = #R[b]`.
#[cfg_attr(switch, inline(always))]
pub fn length(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let value = base.plus_bytes(pc.b);
    let length = match value.to::<Table>() {
        Some(table) if vm.lacks(table.metatable, Event::Len) => {
            table.sole_border(vm.rules.runtime.border_search)
        }
        _ => value.to::<Str>().map(|string| string.len as i64),
    };
    match length {
        Some(length) => produce(vm, pc, base, vm.integer(length)),
        None => length_slow(vm, pc, base),
    }
}

#[inline(never)]
fn length_slow(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    compute_slowly(vm, pc, base, |vm| vm.length(base.plus_bytes(pc.b).get()))
}

/// Closes everything from `R[a]` up.
pub fn close(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    if vm.needs_closing(base.plus_bytes(pc.a)) {
        close_slow(vm, pc, base)
    } else {
        dispatch(vm, pc + 1, base)
    }
}

#[inline(never)]
fn close_slow(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    slowly(vm, pc, base, |vm| vm.close_scope(base.plus_bytes(pc.a)).map(|()| pc + 1))
}

/// Makes `R[a]` a to-be-closed variable.
pub fn to_be_closed(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    slowly(vm, pc, base, |vm| vm.mark_to_be_closed(base.plus_bytes(pc.a)).map(|()| pc + 1))
}
