//! Keeping a table's `History`, from which the order of its keys follows.

use vm::tier::{History, NOTED_FIELDS, PLACES_AT_ONCE, Tag, layout};

use super::memory::Place;
use super::value::Value;
use super::{Builder, Built};
use crate::ir::{IntCC, V, Width};

impl Builder<'_> {
    pub(super) fn may_be_nil(&mut self, value: Value) -> bool {
        let is_nil = self.has_tag(value, Tag::Nil);
        self.outcome(is_nil) != Some(false)
    }

    /// Sets `bits` in a field of `table` if `condition` holds. No fact depends on those bits.
    fn set_bits_if(&mut self, condition: V, table: V, (width, offset): (Width, i32), bits: u32) {
        if self.outcome(condition) == Some(false) {
            return;
        }
        let old = self.load_afresh(width, table, offset);
        let (bits, none) = (self.int(bits.into()), self.int(0));
        let added = self.select(condition, bits, none);
        let new = self.or(old, added);
        self.store_quietly(width, table, offset, new);
    }

    /// Goes with storing `value` in a field that has been initialised.
    pub(super) fn note_removal(&mut self, table: V, value: Value) {
        let is_nil = self.has_tag(value, Tag::Nil);
        self.set_bits_if(is_nil, table, (Width::Byte, layout::FLAGS), PLACES_AT_ONCE.into());
    }

    /// Goes with `value` being the first of the field `index`, which is noted unless the value cannot be nil. As in the
    /// interpreter, nil counts as a removal if the field `is_last` that there is room for.
    pub(super) fn note_first_value(&mut self, table: V, index: usize, value: Value, is_last: V) {
        let is_nil = self.has_tag(value, Tag::Nil);
        let has_successors = self.not(is_last);
        let is_removed = self.both(is_nil, is_last);
        let is_born_nil = self.both(is_nil, has_successors);
        self.set_bits_if(is_removed, table, (Width::Byte, layout::FLAGS), PLACES_AT_ONCE.into());
        self.set_bits_if(is_born_nil, table, (Width::Half, layout::TABLE_HINT), History::bit(index));
    }

    /// The condition that a new key of `table` cannot be left pending.
    fn places_at_once(&mut self, table: V) -> V {
        let flags = self.load_afresh(Width::Byte, table, layout::FLAGS);
        let flag = self.and_imm(flags, PLACES_AT_ONCE.into());
        self.compare_imm(IntCC::NotEqual, flag, 0)
    }

    /// Guards that `value` can become the new field `index` of `table` with no more than a note.
    pub(super) fn require_pending_field(&mut self, table: V, index: usize, value: Value) -> Built {
        let mut needs_runtime = self.places_at_once(table);
        if index >= NOTED_FIELDS {
            let is_nil = self.has_tag(value, Tag::Nil);
            needs_runtime = self.either(needs_runtime, is_nil);
        }
        self.forbid(needs_runtime)
    }

    /// Stores in the field `index` of `table`, which is at `place`, or has `by_runtime` do it where the reference
    /// may be inserting the key.
    pub(super) fn store_in_field(
        &mut self,
        table: Value,
        (index, place): (usize, Place),
        value: Value,
        by_runtime: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        if !self.rules.runtime.strings_have_fixed_hashes {
            self.store_in(table, place, value);
            return Ok(());
        }
        let address = self.bits(table);
        let store = |this: &mut Self| {
            this.store_in(table, place, value);
            this.note_removal(address, value);
        };
        let may_insert = self.may_insert(address, index, place, value);
        if self.site().access.irregular {
            let is_plain = self.not(may_insert);
            return self.either_way(is_plain, store, by_runtime);
        }
        self.forbid(may_insert)?;
        store(self);
        Ok(())
    }

    fn may_insert(&mut self, table: V, index: usize, place: Place, value: Value) -> V {
        let old = self.load_value(place, None);
        let was_nil = self.has_tag(old, Tag::Nil);
        if self.outcome(was_nil) == Some(false) {
            return self.truth(false);
        }
        let history = self.load_afresh(Width::Half, table, layout::TABLE_HINT);
        let bit = self.and_imm(history, History::bit(index).into());
        let mut is_special = self.compare_imm(IntCC::NotEqual, bit, 0);
        if self.may_be_nil(value) {
            let has_removal = self.places_at_once(table);
            let (is_nil, is_first_value) = (self.has_tag(value, Tag::Nil), self.not(has_removal));
            let is_born_nil = self.both(is_nil, is_first_value);
            is_special = self.either(is_special, is_born_nil);
        }
        self.both(was_nil, is_special)
    }
}
