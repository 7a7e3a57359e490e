//! Indexing and assignment: choosing between fields, elements and the runtime, and what they ask of metatables.

use frontends::{Operand, Register};
use vm::tier::{Event, Gc, Str, Table, Tag, Types, layout};

use super::memory::Memory;
use super::value::Value;
use super::{Builder, Built};
use crate::ir::{V, Width};

/// Stands in for an absent metatable: its shape, `ShapeId::NONE`, has no events.
static NO_METATABLE: [u64; layout::TABLE_SIZE as usize / 8] = [0; _];

fn short_string(value: Value) -> Option<Gc<Str>> {
    value.constant()?.to::<Str>().filter(|name| name.is_short())
}

impl Builder<'_> {
    /// The name of the field that `key` stands for, if the profile or the object itself tells where that is.
    fn field_name(&mut self, object: Value, key: Operand) -> Option<Gc<Str>> {
        let is_told = !matches!(key, Operand::Register(_)) || self.removed(object).is_some();
        short_string(self.operand(key)).filter(|_| is_told)
    }

    /// `object[key]`, which the current instruction puts in `dst`.
    pub(super) fn index(&mut self, object: Value, key: Operand, dst: Register) -> Built<Value> {
        if self.site().is_hopeless() || !self.site().has_run {
            return self.compute_generally(dst);
        } else if self.likely(object, 0).only() == Some(Tag::CData) {
            return self.index_cdata(object, key, dst);
        }
        match self.field_name(object, key) {
            Some(name) if self.site().is_unpredictable() => self.get_field_anywhere(object, name, dst),
            Some(name) => self.get_field(object, name, dst),
            None => {
                let key = self.operand(key);
                self.get_element(object, key, dst)
            }
        }
    }

    pub(super) fn method(&mut self, dst: Register, object: Register, key: Operand) -> Built<Value> {
        if key == Operand::Register(dst + 1) {
            return self.compute_generally(dst);
        }
        // Doing the instruction again after this much would do no harm.
        let receiver = self.read(object);
        self.write(dst + 1, receiver);
        self.index(receiver, key, dst)
    }

    pub(super) fn assign(&mut self, object: Value, key: Operand, value: Operand) -> Built {
        if self.likely(object, 0).only() == Some(Tag::CData) {
            return self.assign_cdata(object, key, value);
        } else if self.site().is_hopeless() || self.likely(object, 0).only() != Some(Tag::Table) {
            return self.generally().map(drop);
        }
        let (object, value) = (self.expect(object, Tag::Table)?, self.operand(value));
        match self.field_name(object, key).filter(|_| !matches!(key, Operand::Register(_))) {
            Some(name) if self.site().is_unpredictable() => self.set_field_anywhere(object, name, value),
            Some(name) => self.set_field(object, name, value),
            None => {
                let key = self.operand(key);
                if self.site().is_unpredictable() {
                    self.set_anywhere(object, key, value)
                } else {
                    self.set_element(object, key, value)
                }
            }
        }
    }

    /// The address of the metatable of `table`, or 0.
    pub(super) fn metatable_of(&mut self, table: Value) -> V {
        if let Some(removed) = self.removed(table) {
            return self.bits(removed.metatable);
        }
        let table = self.bits(table);
        self.load(Width::Word, table, layout::TABLE_METATABLE, Memory::METATABLE)
    }

    pub(super) fn metatable_or_stand_in(&mut self, table: Value) -> V {
        let (metatable, stand_in) = (self.metatable_of(table), self.address(&raw const NO_METATABLE as u64));
        let has_none = self.equals_imm(metatable, 0);
        self.select(has_none, stand_in, metatable)
    }

    /// The metatable of `table`, if the facts tell which it is.
    pub(super) fn known_metatable(&mut self, table: Value) -> Option<Option<Gc<Table>>> {
        let metatable = self.metatable_of(table);
        if self.known(metatable) == Some(0) { Some(None) } else { self.known_object(metatable).map(Some) }
    }

    pub(super) fn has_metatable(&mut self, table: Value, expected: Option<Gc<Table>>) -> V {
        let metatable = self.metatable_of(table);
        expected.map(|expected| self.constant(expected));
        self.equals_imm(metatable, expected.map_or(0, |expected| expected.address() as i64))
    }

    /// The condition that the shape of `metatable`, which is not null, rules out `events`.
    pub(super) fn rules_out(&mut self, metatable: V, events: &[Event]) -> Built<V> {
        if let Some(metatable) = self.known_object(metatable) {
            let mut is_lacking = true;
            for &event in events {
                is_lacking &= self.handler(Some(metatable), event)?.is_nil();
            }
            return Ok(self.truth(is_lacking));
        }
        let shape = self.load(Width::Half, metatable, layout::TABLE_SHAPE, Memory::SHAPE);
        let shapes = self.load(Width::Word, self.vm_pointer, layout::VM_SHAPES, Memory::SHAPE);
        let offset = self.mul_imm(shape, layout::SHAPE_SIZE.into());
        let shape = self.add(shapes, offset);
        let present = self.load(Width::Half, shape, layout::SHAPE_EVENTS, Memory::SHAPE);
        let present = self.and_imm(present, events.iter().map(|event| i64::from(event.bit())).sum());
        Ok(self.equals_imm(present, 0))
    }

    /// A condition under which `table` has no handler for any of `events`.
    pub(super) fn lacks(&mut self, table: Value, events: &[Event]) -> Built<V> {
        let metatable = self.metatable_of(table);
        let has_none = self.equals_imm(metatable, 0);
        match self.outcome(has_none) {
            Some(false) => self.rules_out(metatable, events),
            None if self.site().access.metatable => {
                let metatable = self.metatable_or_stand_in(table);
                self.rules_out(metatable, events)
            }
            _ => Ok(has_none),
        }
    }

    pub(super) fn require_lacks(&mut self, table: Value, events: &[Event]) -> Built {
        let is_lacking = self.lacks(table, events)?;
        self.require(is_lacking)
    }

    /// `value`, guarded not to be nil. A guard on the one type in `likely` does that too.
    pub(super) fn present(&mut self, value: Value, likely: Types) -> Built<Value> {
        let value = self.speculate(value, likely.without(Tag::Nil))?;
        let is_nil = self.has_tag(value, Tag::Nil);
        self.forbid(is_nil)?;
        Ok(value)
    }
}
