//! `next`: the array part in ascending order, then the fields as inserted.

use super::{DICTIONARY, ENTRY, Key, Shapes, Table};
use crate::heap::Gc;
use crate::state::Vm;
use crate::value::{SLOT, SlotRef, Tag, Val};

/// Where a traversal goes on: an index in the array, or with `FIELDS` set one among the fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Position(pub u32);

impl Position {
    pub const START: Position = Position(0);
    pub const FIELDS: u32 = 1 << 31;
}

impl Gc<Table> {
    /// How many fields there are, removed ones included.
    #[inline(always)]
    pub fn field_count(self, shapes: &Shapes) -> usize {
        if self.is(DICTIONARY) { self.dictionary().used() } else { shapes[self.shape].keys.len() }
    }

    #[inline]
    pub(super) fn live_field_count(self, shapes: &Shapes) -> usize {
        let stride = if self.is(DICTIONARY) { ENTRY } else { SLOT };
        (0..self.field_count(shapes)).filter(|i| self.fields.plus_bytes(i * stride).tag() != Tag::Nil).count()
    }

    /// The key and the slot of a field.
    #[inline(always)]
    pub fn field_at(self, shapes: &Shapes, index: usize) -> (Val, SlotRef) {
        if self.is(DICTIONARY) {
            let entry = self.dictionary().entry(index);
            (entry.key(), entry)
        } else {
            (shapes[self.shape].keys[index].into(), self.fields + index)
        }
    }

    /// The first key and value at or after `position`, and the position after them.
    #[inline(always)]
    pub fn next_from(self, vm: &Vm, position: Position) -> Option<(Position, Val, Val)> {
        let mut index = position.0 as usize;
        while index < self.extent() {
            let value = self.element(index);
            index += 1;
            if !value.is_nil() {
                return Some((Position(index as u32), vm.integer(index as i64), value));
            }
        }
        let first = position.0.saturating_sub(Position::FIELDS) as usize;
        (first..self.field_count(&vm.shapes)).find_map(|index| {
            let (key, slot) = self.field_at(&vm.shapes, index);
            let key = if key.tag == Tag::Int { vm.integer(key.bits as i64) } else { key };
            (slot.tag() != Tag::Nil).then(|| (Position(Position::FIELDS + index as u32 + 1), key, slot.get()))
        })
    }

    /// As `position_after`. If `hint` is right after the field of `key`, that spares looking the key up.
    #[inline(always)]
    pub fn position_from_hint(self, vm: &Vm, hint: Position, key: Val) -> Option<Position> {
        if key.is_nil() {
            return Some(Position::START);
        }
        let index = hint.0.wrapping_sub(Position::FIELDS + 1) as usize;
        let known = (index < self.field_count(&vm.shapes)).then(|| self.field_at(&vm.shapes, index).0);
        if known.is_some_and(|known| known.bits == key.bits && known.tag == key.tag) {
            return Some(hint);
        }
        self.position_after(vm, key)
    }

    /// The position after `key`, or the start for nil. None if the table never had the key.
    #[inline(never)]
    pub fn position_after(self, vm: &Vm, key: Val) -> Option<Position> {
        if key.is_nil() {
            return Some(Position::START);
        }
        // A whole float is stored as the integer, where that is another value, and `next` does not convert.
        if vm.rules.number.integers && key.tag == Tag::Float && key.as_index().is_some() {
            return None;
        }
        let key = Key::new(key)?;
        if let Some(key) = key.as_array_key().filter(|&key| key <= self.span()) {
            return Some(Position(key));
        }
        let index = if self.is(DICTIONARY) {
            let dictionary = self.dictionary();
            self.offset_of(dictionary.find(key).or_else(|| dictionary.find_released(key))?) / ENTRY
        } else {
            vm.shapes[self.shape].find(key.as_short()?)?
        };
        Some(Position(Position::FIELDS + index as u32 + 1))
    }
}
