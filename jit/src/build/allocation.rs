//! New tables: filling them while they are removed, and allocating them.

use frontends::{Count, Register};
use vm::tier::{Blueprint, Gc, MAX_FIELDS, NOTED_FIELDS, SLOT, Str, Tag, class_of, layout};

use super::facts::Key;
use super::memory::{Memory, Place};
use super::removal::Body;
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::ir::{IntCC, V, Width};

/// None of its values is itself removed.
#[derive(Clone, Debug, PartialEq)]
pub struct Removed {
    pub blueprint: Blueprint,
    pub metatable: Value,
    pub fields: Vec<Value>,
    /// Where the order of fields is followed, how many have been stored in. Any of those that is nil was born so.
    pub initialised: usize,
    /// None of them is nil.
    pub elements: Vec<Value>,
}

impl Builder<'_> {
    pub(super) fn new_table(&mut self, dst: Register) -> Built<Value> {
        let pc = self.frame.function.proto.lowered().pc_of(self.frame.number);
        let blueprint = pc.blueprint();
        if self.site().is_unpredictable() {
            return self.compute_generally(dst);
        }
        if blueprint.inline_array() != blueprint.array_size {
            let pc = self.address(pc.address() as u64);
            let table = self.call_runtime(runtime!(new_table), &[pc]);
            self.require_made(table)?;
            return Ok(Value::Typed(Tag::Table, table));
        }
        self.details.shapes.push(blueprint.shape);
        let fields = vec![Value::NIL; blueprint.field_count.into()];
        let table =
            Removed { blueprint, metatable: Value::NIL, fields, initialised: 0, elements: Vec::new() };
        Ok(self.remove(Tag::Table, Body::Table(table)))
    }

    /// The contents of `value`, if it is a table that is still removed.
    pub(super) fn removed(&self, value: Value) -> Option<&Removed> {
        if let Body::Table(table) = self.body(value.removal_number()?) { Some(table) } else { None }
    }

    /// Has `change` store `value` in `object`, if that is removed even once `value` is real.
    pub(super) fn change_removed(
        &mut self,
        object: Value,
        value: Value,
        change: impl FnOnce(&mut Removed, Value),
    ) -> bool {
        let (Some(number), value) = (object.removal_number(), self.real(value)) else { return false };
        let Body::Table(table) = self.body_mut(number) else { return false };
        change(table, value);
        true
    }

    /// Stores a field in a removed table that has no `__newindex`. False if that takes a real table.
    pub(super) fn set_removed_field(&mut self, object: Value, name: Gc<Str>, value: Value) -> bool {
        let Some(&Removed { blueprint, initialised, .. }) = self.removed(object) else { return false };
        let known = self.vm.shapes()[blueprint.shape].find(name);
        let index = known.unwrap_or(blueprint.field_count.into());
        let is_first_value = self.rules.runtime.strings_have_fixed_hashes && index == initialised;
        if self.rules.runtime.strings_have_fixed_hashes {
            let old = self.removed(object).and_then(|table| table.fields.get(index).copied());
            let is_noted = match is_first_value {
                true => index < NOTED_FIELDS || !self.may_be_nil(value),
                false => !self.may_be_nil(value) && old.is_some_and(|old| !self.may_be_nil(old)),
            };
            if !is_noted {
                return false;
            }
        }
        let initialised = initialised + usize::from(is_first_value);
        if known.is_some() {
            return self.change_removed(object, value, |table, value| {
                table.fields[index] = value;
                table.initialised = initialised;
            });
        }
        if blueprint.array_size > 0 || usize::from(blueprint.field_count) == MAX_FIELDS {
            return false;
        }
        let (shape, field_count) = (self.shape_with(blueprint.shape, name), blueprint.field_count + 1);
        let field_capacity = blueprint.field_capacity.max(field_count);
        self.change_removed(object, value, |table, value| {
            table.blueprint = Blueprint { shape, field_count, field_capacity, ..blueprint };
            table.fields.push(value);
            table.initialised = initialised;
        })
    }

    pub(super) fn set_list(&mut self, table: Register, count: Count, offset: u32) -> Built {
        let list = self.frame.slot(table);
        if self.site().is_unpredictable() {
            self.generally()?;
        } else {
            self.speculate_count(list + 1, count)?;
            if !self.extend_removed(list, count, offset)? {
                self.flush_from(list);
                let args =
                    [self.slot_address(list), self.int(offset.into()), self.count_word(list + 1, count)];
                let is_done = self.call_runtime(runtime!(set_list), &args);
                self.clobber(Memory::TABLES);
                self.require_made(is_done)?;
            }
        }
        self.state.top = None;
        Ok(())
    }

    /// Adds the values after the slot `list` to the table there, if it can stay removed.
    fn extend_removed(&mut self, list: usize, count: Count, offset: u32) -> Built<bool> {
        let (object, Some(count)) = (self.get(list), self.static_count(list + 1, count)) else {
            return Ok(false);
        };
        let values: Vec<_> = (list + 1..=list + count).map(|slot| self.get(slot)).collect();
        let values: Vec<_> = values.into_iter().map(|value| self.real(value)).collect();
        let fits = |table: &Removed| {
            table.elements.len() == offset as usize
                && offset as usize + count <= table.blueprint.array_size as usize
        };
        if !self.removed(object).is_some_and(fits)
            || values.iter().any(|&value| self.likely(value, 0).has(Tag::Nil))
        {
            return Ok(false);
        }
        for &value in &values {
            let is_nil = self.has_tag(value, Tag::Nil);
            self.forbid(is_nil)?;
        }
        Ok(self.change_removed(object, Value::NIL, |table, _| table.elements.extend(values)))
    }

    /// A cell of the heap, in which stores need no barrier until the next poll.
    pub(super) fn allocate(&mut self, size: usize) -> V {
        self.note_heavy_work();
        let (class, size) = class_of(size);
        let (vm, run) = (self.vm_pointer, layout::VM_RUNS + class as i32 * layout::RUN_SIZE);
        let cursor = self.load_afresh(Width::Word, vm, run + layout::RUN_CURSOR);
        let limit = self.load_afresh(Width::Word, vm, run + layout::RUN_LIMIT);
        let (is_spent, class) = (self.compare(IntCC::Equal, cursor, limit), self.int(class as i64));
        self.call_rarely(is_spent, runtime!(refill), &[class]);
        let cell = self.load_afresh(Width::Word, vm, run + layout::RUN_CURSOR);
        let next = self.add_imm(cell, size as i64);
        self.store_quietly(Width::Word, vm, run + layout::RUN_CURSOR, next);
        self.note(Key::IsNew(cell), cell, Memory::COLOUR, None);
        cell
    }

    /// Stores the narrow `fields` of a new object that make up the word at the offset of the first.
    fn initialise_word(&mut self, object: V, fields: &[(Width, i32, u32, Memory)]) {
        let mut word = 0;
        for &(width, offset, value, memory) in fields {
            word |= u64::from(value) << (offset % 8 * 8);
            let value = self.int(value.into());
            self.remember(width, (object, offset), value, memory);
        }
        let word = self.address(word);
        self.store_quietly(Width::Word, object, fields[0].1, word);
    }

    pub(super) fn allocate_table(&mut self, contents: &Removed) -> V {
        use Width::{Byte, Half, Word};
        use layout::*;
        let blueprint = contents.blueprint;
        let table = self.allocate(TABLE_SIZE as usize + blueprint.tail_bytes());
        let (size, bound, hint) =
            (blueprint.array_size, contents.elements.len() as u32, self.vm.first_hint(blueprint));
        let (shape, array) = (Memory::SHAPE, Memory::ARRAY);
        self.initialise_word(
            table,
            &[
                (Byte, FLAGS, 0, array),
                (Byte, TABLE_FIELD_CAPACITY, blueprint.field_capacity.into(), shape),
                (Byte, TABLE_HASH_BITS, blueprint.hash_bits.into(), array),
                (Byte, TABLE_OVERFLOW, 0, array),
                (Half, TABLE_SHAPE, blueprint.shape.0, shape),
            ],
        );
        self.initialise_word(
            table,
            &[(Half, TABLE_BOUND, bound, array), (Half, TABLE_ARRAY_SIZE, size, array)],
        );
        self.initialise_word(table, &[(Half, TABLE_CAPACITY, size, array), (Half, TABLE_HINT, hint, array)]);

        let metatable = self.bits(contents.metatable);
        let fields = self.add_imm(table, TABLE_SIZE.into());
        let elements = self.add_imm(fields, i64::from(blueprint.field_capacity) * SLOT as i64);
        self.store(Word, (table, TABLE_METATABLE), metatable, Memory::METATABLE);
        self.store(Word, (table, TABLE_FIELDS), fields, shape);
        self.store(Word, (table, TABLE_ARRAY), elements, array);
        for (index, &value) in contents.fields.iter().enumerate() {
            let name = self.vm.shapes()[blueprint.shape].keys[index];
            self.initialise(Place::slot(fields, index * SLOT, Memory::field(name)), value, false);
            if index < contents.initialised.min(NOTED_FIELDS) {
                let is_last = self.truth(index + 1 == blueprint.field_capacity.into());
                self.note_first_value(table, index, value, is_last);
            }
        }
        for (&value, key) in contents.elements.iter().zip(1..) {
            let key = self.int(key);
            let place = self.element_place(table, key);
            self.initialise(place, value, false);
        }
        table
    }
}
