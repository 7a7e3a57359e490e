//! Tables.
//!
//! Invariant: nothing here runs a metamethod or collects. A store or a step of a traversal that declines is harmless to
//! do again, since the interpreter may repeat it.

use super::{DECLINED, Pair, value};
use crate::code::Pc;
use crate::exec::Result;
use crate::heap::Gc;
use crate::object::Str;
use crate::ops::Event;
use crate::state::Vm;
use crate::table::{KeyOrigin, Table};
use crate::tier::for_native_code;
use crate::value::{SlotRef, Tag, Val};

/// Stands for the slot of a key that a table lacks, and for a table or a closure that a test must fail for.
pub static NIL_SLOT: [u64; 8] = [0; 8];

/// What became of a store. Doing it again is harmless, so native code may leave after any of these.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    /// It may not have been done, or has had native code discarded.
    Declined,
    /// The table's fields have moved, or it has new ones.
    Reshaped,
    /// The shape and the address of the fields are as before. A dictionary's entries may have been renumbered.
    InPlace,
}

impl Vm {
    #[inline(always)]
    fn store_raw(
        &mut self,
        table: Gc<Table>,
        key: Val,
        new: Val,
        store: impl FnOnce(&mut Vm) -> Result<()>,
    ) -> u64 {
        let is_raw = self.lacks(table.metatable, Event::NewIndex)
            || !(new.is_nil() || table.get(&self.shapes, key).is_nil());
        let (layout, invalidations) = ((table.shape, table.fields), self.tier.invalidations);
        (if !is_raw || table.is_frozen() || store(self).is_err() || invalidations != self.tier.invalidations {
            Stored::Declined
        } else if layout == (table.shape, table.fields) {
            Stored::InPlace
        } else {
            Stored::Reshaped
        }) as u64
    }
}

for_native_code!(
    /// `object[name]`, through tables only.
    pub fn get_field(vm: &mut Vm, bits: u64, tag: u64, name: Gc<Str>) -> Pair {
        let object = value(bits, tag);
        let own = object.to::<Table>().map(|table| table.get_field(&vm.shapes, name));
        if let Some(own) = own.filter(|own| !own.is_nil()) {
            return own.into();
        }
        let metatable = vm.metatable(object);
        let can_index = own.is_some() || vm.index_table(metatable).is_some();
        vm.inherited_field(metatable, name).filter(|_| can_index).unwrap_or(DECLINED).into()
    }

    /// The slot of `name` in a table that has a shared shape.
    pub fn find_field(vm: &mut Vm, table: Gc<Table>, name: Gc<Str>) -> *const u8 {
        vm.shapes[table.shape].find(name).map_or(NIL_SLOT.as_ptr().cast(), |index| (table.fields + index).0)
    }

    pub fn raw_get(vm: &mut Vm, table: Gc<Table>, bits: u64, tag: u64) -> Pair {
        table.get(&vm.shapes, value(bits, tag)).into()
    }

    /// `table[key]`, through tables only.
    pub fn get(vm: &mut Vm, table: Gc<Table>, bits: u64, tag: u64) -> Pair {
        let found = table.get(&vm.shapes, value(bits, tag));
        if !found.is_nil() || vm.lacks(table.metatable, Event::Index) {
            return found.into();
        }
        let name = value(bits, tag).to::<Str>().filter(|name| name.is_short());
        name.and_then(|name| vm.inherited_field(table.metatable, name)).unwrap_or(DECLINED).into()
    }

    /// `table[key] = value`.
    pub fn set(vm: &mut Vm, table: Gc<Table>, key: u64, key_tag: u64, bits: u64, tag: u64) -> u64 {
        let (key, new) = (value(key, key_tag), value(bits, tag));
        if key.is_nil() || (key.tag == Tag::Float && f64::from_bits(key.bits).is_nan()) {
            return Stored::Declined as u64;
        }
        vm.store_raw(table, key, new, |vm| table.set(vm, key, new))
    }

    /// As `set`, for an integer key.
    pub fn set_int(vm: &mut Vm, table: Gc<Table>, key: i64, bits: u64, tag: u64) -> u64 {
        let new = value(bits, tag);
        vm.store_raw(table, Val::int(key), new, |vm| table.set_int(vm, key, new))
    }

    /// As `set`, for a key that is a constant of the code.
    pub fn set_field(vm: &mut Vm, table: Gc<Table>, name: Gc<Str>, bits: u64, tag: u64) -> u64 {
        let new = value(bits, tag);
        vm.store_raw(table, name.into(), new, |vm| table.set_field(vm, name, new, KeyOrigin::Constant))
    }

    /// Makes room for one more shaped field after `count`, if memory allows.
    pub fn grow_fields(vm: &mut Vm, table: Gc<Table>, count: usize) {
        _ = table.grow_fields(vm, count);
    }

    pub fn border(vm: &mut Vm, table: Gc<Table>) -> i64 {
        table.border(vm.rules.runtime.border_search)
    }

    /// The table of the `NewTable` at `pc`, or 0.
    pub fn new_table(vm: &mut Vm, pc: Pc) -> u64 {
        vm.new_table_from(pc.blueprint()).map_or(0, Gc::address)
    }

    /// Stores the `count` values after the table in `list`.
    pub fn set_list(vm: &mut Vm, list: SlotRef, offset: u64, count: usize) -> u64 {
        let table =
            list.to::<Table>().filter(|&table| !table.has_own_shape() && offset + (count as u64) < 1 << 24);
        table.is_some_and(|table| table.set_list(vm, offset as u32, list + 1, count).is_ok()).into()
    }

    /// Puts the key and value that follow a control value in `table` in two slots from `variables`. `hint` is the
    /// slot that keeps the position. Returns 1, or 0 at the end, or 2 if the table never had the key, or has been
    /// rearranged behind what native code has loaded of it. Doing the step again is harmless.
    pub fn next(vm: &mut Vm, hint: SlotRef, variables: SlotRef, bits: u64, tag: u64) -> u64 {
        let table = Gc::<Table>::at(hint.read(0));
        let before = (table.fields, table.bound);
        let outcome = vm.step_traversal(hint, value(bits, tag), variables);
        outcome.filter(|_| before == (table.fields, table.bound)).map_or(2, u64::from)
    }
);
