//! Accesses whose key is a constant short string, in `k`. Each caches the field's offset in `c`, and in `x` the
//! shape for which that holds.
//!
//! Invariant: a cached shape alone vouches for the offset, so `ShapeId::DICTIONARY` is never cached. A store to a table
//! with its own shape is cached only once the field is volatile, and so no longer watched.

use super::{IN_ENVIRONMENT, IN_REGISTER, IN_UPVALUE, TableSource};
use super::{compute_slowly, indexed, indexed_table, produce, slowly, stored, stored_value};
use crate::code::{Handler, Pc};
use crate::exec::Exit;
use crate::heap::Gc;
use crate::object::Str;
use crate::ops::Event;
use crate::state::Vm;
use crate::table::{DICTIONARY, KeyOrigin, NO_OFFSET, PLACES_AT_ONCE, ShapeId, Table};
use crate::value::{SLOT, SlotRef, Tag, Val};

impl Pc {
    #[inline(always)]
    fn name(self) -> Gc<Str> {
        Gc::at(self.k)
    }

    #[inline(always)]
    fn cached_field(self, table: Gc<Table>) -> SlotRef {
        table.fields.plus_bytes(self.c)
    }

    /// Remembers the offset of `slot`, and returns the shape for which it holds, or none.
    #[inline(always)]
    fn cache_offset(mut self, table: Gc<Table>, slot: SlotRef) -> u32 {
        let offset = table.offset_of(slot);
        self.c = offset as u16;
        if table.shape == ShapeId::DICTIONARY || offset > u16::MAX.into() {
            ShapeId::NONE.0
        } else {
            table.shape.0
        }
    }
}

/// `R[a] = b[k]`. `y` is a shape that lacks the key.
#[cfg_attr(switch, inline(always))]
pub(super) fn get<const SOURCE: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let Some(table) = indexed_table::<SOURCE>(pc, base) else { return get_slow::<SOURCE>(vm, pc, base) };
    if table.shape.0 == pc.x {
        let value = pc.cached_field(table).get();
        if !value.is_nil() || table.metatable.is_none() {
            return produce(vm, pc, base, value);
        }
    } else if table.shape.0 != pc.y {
        return get_uncached::<SOURCE>(vm, pc, base, table);
    } else if table.metatable.is_none() {
        return produce(vm, pc, base, Val::NIL);
    }
    get_inherited::<SOURCE>(vm, pc, base, table)
}

#[inline(never)]
fn get_uncached<const SOURCE: u8>(vm: &mut Vm, mut pc: Pc, base: SlotRef, table: Gc<Table>) -> Exit {
    if SOURCE != IN_REGISTER && table.shape == ShapeId::DICTIONARY && table == vm.globals() {
        return get_slow::<SOURCE>(vm, pc, base);
    }
    match table.field(&vm.shapes, pc.name()) {
        Some(slot) => {
            pc.x = pc.cache_offset(table, slot);
            if slot.tag() != Tag::Nil {
                return produce(vm, pc, base, slot.get());
            }
        }
        None if !table.is(DICTIONARY) => pc.y = table.shape.0,
        None => {}
    }
    get_inherited::<SOURCE>(vm, pc, base, table)
}

#[inline(never)]
fn get_inherited<const SOURCE: u8>(vm: &mut Vm, pc: Pc, base: SlotRef, table: Gc<Table>) -> Exit {
    match vm.inherited_field(table.metatable, pc.name()) {
        Some(value) => produce(vm, pc, base, value),
        None => get_slow::<SOURCE>(vm, pc, base),
    }
}

#[inline(never)]
fn get_slow<const SOURCE: u8>(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    compute_slowly(vm, pc, base, |vm| {
        // The globals lose their shape when removed entries are dropped.
        if vm.globals().shape == ShapeId::DICTIONARY {
            vm.globals().take_own_shape(vm)?;
        }
        vm.index(indexed::<SOURCE>(pc, base), pc.constant())
    })
}

/// `R[a + 1] = R[b]; R[a] = R[b][k]`. `x` is a shape that lacks the key, and `y` the shape of the table that had
/// it last, which is the object or its `__index`.
#[cfg_attr(switch, inline(always))]
pub fn method(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let object = base.plus_bytes(pc.b).get();
    (base.plus_bytes(pc.a) + 1).set(object);
    let holder = match object.to::<Table>() {
        Some(table) if table.shape.0 == pc.x => vm.index_table(table.metatable),
        Some(table) => Some(table),
        None if object.tag == Tag::Str => vm.index_table(vm.type_metatables[Tag::Str.basic_type()]),
        None => None,
    };
    if let Some(holder) = holder.filter(|holder| holder.shape.0 == pc.y) {
        let value = pc.cached_field(holder).get();
        if !value.is_nil() {
            return produce(vm, pc, base, value);
        }
    }
    method_uncached(vm, pc, base, object)
}

#[inline(never)]
fn method_uncached(vm: &mut Vm, mut pc: Pc, base: SlotRef, object: Val) -> Exit {
    let mut holder = object.to::<Table>().or_else(|| vm.index_table(vm.metatable(object)));
    // Longer chains, and loops, are left to the general path.
    for depth in 0..8 {
        let Some(table) = holder else { break };
        match table.field(&vm.shapes, pc.name()) {
            Some(slot) if slot.tag() != Tag::Nil => {
                pc.y = pc.cache_offset(table, slot);
                return produce(vm, pc, base, slot.get());
            }
            None if depth == 0 && !table.is(DICTIONARY) => pc.x = table.shape.0,
            _ => {}
        }
        holder = vm.index_table(table.metatable);
    }
    method_slow(vm, pc, base, object)
}

#[inline(never)]
fn method_slow(vm: &mut Vm, pc: Pc, base: SlotRef, object: Val) -> Exit {
    compute_slowly(vm, pc, base, |vm| vm.index(object, pc.constant()))
}

/// `b[k] = value`. A table of shape `y` lacks the key, and gets shape `x` by adding it. Where strings are `IN_ORDER`,
/// the table hears of nil.
#[cfg_attr(switch, inline(always))]
pub(super) fn set<const SOURCE: u8, const IS_CONSTANT: bool, const IN_ORDER: bool>(
    vm: &mut Vm,
    pc: Pc,
    base: SlotRef,
) -> Exit {
    if let Some(mut table) = indexed_table::<SOURCE>(pc, base) {
        let (slot, (value, next)) = (pc.cached_field(table), stored_value::<IS_CONSTANT>(pc, base));
        if table.shape.0 == pc.x {
            let was_nil = slot.tag() == Tag::Nil;
            if (!was_nil || vm.lacks(table.metatable, Event::NewIndex))
                && (!IN_ORDER || table.try_note_store(pc.c as usize / SLOT, was_nil, value.is_nil()))
            {
                slot.set(value);
                return stored(vm, next, base, table, value);
            }
        } else if table.shape.0 == pc.y
            && (pc.c as usize) < table.field_capacity as usize * SLOT
            && !table.has_integer_keys()
            && vm.lacks(table.metatable, Event::NewIndex)
            && (!IN_ORDER
                || !table.is(PLACES_AT_ONCE)
                    && (!value.is_nil() || table.try_note_born_nil(pc.c as usize / SLOT)))
        {
            table.shape = ShapeId(pc.x);
            slot.set(value);
            return stored(vm, next, base, table, value);
        }
    }
    set_uncached::<SOURCE, IS_CONSTANT>(vm, pc, base)
}

#[inline(never)]
fn set_uncached<const SOURCE: u8, const IS_CONSTANT: bool>(vm: &mut Vm, mut pc: Pc, base: SlotRef) -> Exit {
    let (value, next) = stored_value::<IS_CONSTANT>(pc, base);
    if let Some(mut table) = indexed_table::<SOURCE>(pc, base).filter(|table| !table.has_own_shape())
        && let Some(slot) = table.field(&vm.shapes, pc.name()).filter(|slot| slot.tag() != Tag::Nil)
    {
        (pc.x, pc.y) = (pc.cache_offset(table, slot), ShapeId::NONE.0);
        if value.is_nil() {
            table.flags |= PLACES_AT_ONCE;
        }
        slot.set(value);
        return stored(vm, next, base, table, value);
    }
    set_slow::<SOURCE, IS_CONSTANT>(vm, pc, base)
}

#[inline(never)]
fn set_slow<const SOURCE: u8, const IS_CONSTANT: bool>(vm: &mut Vm, mut pc: Pc, base: SlotRef) -> Exit {
    let (object, (value, next)) = (indexed::<SOURCE>(pc, base), stored_value::<IS_CONSTANT>(pc, base));
    slowly(vm, pc, base, |vm| {
        let Some(table) = object.to::<Table>().filter(|table| vm.lacks(table.metatable, Event::NewIndex))
        else {
            vm.assign(object, pc.constant(), value)?;
            return Ok(next);
        };
        let before = table.shape;
        vm.retrying(|vm| table.set_field(vm, pc.name(), value, KeyOrigin::Constant))?;
        // The first overwrite of a field in a table with its own shape must not be cached: it is watched.
        let slot =
            table.field(&vm.shapes, pc.name()).filter(|slot| !table.is(DICTIONARY) || slot.is_volatile());
        if let Some(slot) = slot {
            let was_added = before != table.shape && !table.is(DICTIONARY);
            (pc.x, pc.y) = (pc.cache_offset(table, slot), if was_added { before.0 } else { ShapeId::NONE.0 });
        }
        Ok(next)
    })
}

impl Vm {
    /// The `__index` of a metatable, if that is a table and the metatable's shape says where it is.
    #[inline(always)]
    pub fn index_table(&self, metatable: Option<Gc<Table>>) -> Option<Gc<Table>> {
        let metatable = metatable?;
        let offset = self.shapes[metatable.shape].index_offset;
        if offset == NO_OFFSET { None } else { metatable.fields.plus_bytes(offset as usize).to() }
    }

    /// What a table that lacks the field `name` gets through `metatable`, if a short chain of tables says.
    #[inline(always)]
    pub fn inherited_field(&self, mut metatable: Option<Gc<Table>>, name: Gc<Str>) -> Option<Val> {
        for _ in 0..8 {
            if self.lacks(metatable, Event::Index) {
                return Some(Val::NIL);
            }
            let holder = self.index_table(metatable)?;
            let value = holder.get_field(&self.shapes, name);
            if !value.is_nil() {
                return Some(value);
            }
            metatable = holder.metatable;
        }
        None
    }
}

pub fn get_handler(source: TableSource) -> Handler {
    [get::<IN_REGISTER>, get::<IN_UPVALUE>, get::<IN_ENVIRONMENT>][source as usize]
}

pub fn set_handler(source: TableSource, is_constant: bool, is_in_order: bool) -> Handler {
    fn by_source<const C: bool, const O: bool>(source: TableSource) -> Handler {
        [set::<IN_REGISTER, C, O>, set::<IN_UPVALUE, C, O>, set::<IN_ENVIRONMENT, C, O>][source as usize]
    }
    match (is_constant, is_in_order) {
        (false, false) => by_source::<false, false>(source),
        (false, true) => by_source::<false, true>(source),
        (true, false) => by_source::<true, false>(source),
        (true, true) => by_source::<true, true>(source),
    }
}
