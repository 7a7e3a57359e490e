//! Storing under any key but a constant name.

use vm::tier::runtime::Stored;
use vm::tier::{Event, ExitKind, HOLEY, Tag, layout};

use super::lookup::UniqueKey;
use super::memory::{Memory, Place};
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::ir::{IntCC, V, Width};

impl Builder<'_> {
    /// Stores in a place of `table`.
    pub(super) fn store_in(&mut self, table: Value, place: Place, value: Value) {
        let (table, value) = (self.bits(table), self.real(value));
        self.store_value(place, value);
        self.barrier(table, Tag::Table, value);
    }

    /// Has the runtime do a store, and leaves unless it goes at least as well as `expected`.
    pub(super) fn store_by_runtime(&mut self, function: usize, args: &[V], expected: Stored) -> Built {
        let outcome = self.call_runtime(function, args);
        self.clobber(if expected == Stored::InPlace {
            Memory::ARRAY | Memory::ELEMENTS
        } else {
            Memory::TABLES
        });
        let went_well = self.compare_imm(IntCC::UnsignedGreaterThanOrEqual, outcome, expected as i64);
        // If the fields have only moved, it is enough to expect that next time.
        self.guard(
            went_well,
            true,
            Some(if expected == Stored::InPlace { ExitKind::Pinned } else { ExitKind::Guard }),
        )
    }

    /// Adds `value`, which is not nil, to the sequence in `table` if `key` is the next, or else has the runtime
    /// store it.
    pub(super) fn append_element(&mut self, table: Value, key: V, value: Value, expected: Stored) -> Built {
        let (address, value) = (self.bits(table), self.real(value));
        let (bound, size) = (
            self.array_field(address, layout::TABLE_BOUND),
            self.array_field(address, layout::TABLE_ARRAY_SIZE),
        );
        let next = self.add_imm(bound, 1);
        let conditions = [
            self.compare(IntCC::Equal, key, next),
            self.compare(IntCC::UnsignedLessThan, bound, size),
            self.lacks_flags(address, HOLEY),
        ];
        let fits = self.all(&conditions);
        let append = |this: &mut Self| {
            let place = this.element_place(address, key);
            this.clobber(Memory::ARRAY | Memory::ELEMENTS);
            this.store(Width::Half, (address, layout::TABLE_BOUND), next, Memory::ARRAY);
            this.initialise(place, value, false);
            this.barrier(address, Tag::Table, value);
        };
        self.either_way(fits, append, |this| {
            this.mark_cold();
            this.set_int_anywhere(address, key, value, expected)
        })
    }

    /// Takes the last element off the sequence in `table`, which has `length` elements and is not empty.
    pub(super) fn pop_element(&mut self, table: V, length: V) {
        if self.has_moving_limit() {
            let size = self.array_field(table, layout::TABLE_ARRAY_SIZE);
            let is_inside = self.compare(IntCC::UnsignedLessThan, length, size);
            let reached = self.select(is_inside, length, size);
            self.move_hint(table, reached, |this, old| {
                this.compare(IntCC::UnsignedGreaterThan, reached, old)
            });
        }
        let shorter = self.add_imm(length, -1);
        self.clobber(Memory::ARRAY);
        self.store(Width::Half, (table, layout::TABLE_BOUND), shorter, Memory::ARRAY);
    }

    fn set_int_anywhere(&mut self, table: V, key: V, value: Value, expected: Stored) -> Built {
        let args = [table, key, self.bits(value), self.tag_word(value)];
        self.store_by_runtime(runtime!(set_int), &args, expected)
    }

    /// Stores in the entry of `key` at `place` if that has a value, and leaves other cases to `otherwise`.
    pub(super) fn overwrite_entry(
        &mut self,
        table: Value,
        key: UniqueKey,
        place: Place,
        value: Value,
        otherwise: impl FnOnce(&mut Self) -> Built,
    ) -> Built {
        let address = self.bits(table);
        let can_overwrite = self.can_overwrite(address, key, place);
        let overwrite = |this: &mut Self| {
            this.store_in(table, place, value);
            if key.0 == Tag::Int || key.0 == Tag::Str && this.rules.runtime.strings_have_fixed_hashes {
                this.note_removal(address, value);
            }
        };
        self.either_way(can_overwrite, overwrite, otherwise)
    }

    pub(super) fn set_element(&mut self, object: Value, key: Value, value: Value) -> Built {
        if self.site().access.handler {
            return self.set_by_handler(object, key, value);
        }
        let (object, key, value) = (self.real(object), self.real(key), self.real(value));
        let (table, types) = (self.bits(object), self.likely(key, 1));
        if let Some(index) = self.integer_operand(key, types)? {
            return self.set_by_integer(object, index, value);
        }
        let by_runtime = |this: &mut Self| this.set_anywhere(object, key, value);
        let Some(key) = self.object_key(key, types)? else { return by_runtime(self) };
        let place = self.entry(table, key)?;
        self.overwrite_entry(object, key, place, value, by_runtime)
    }

    pub(super) fn set_anywhere(&mut self, table: Value, key: Value, value: Value) -> Built {
        let (key_tag, value_tag) = (self.tag_word(key), self.tag_word(value));
        let value_tag = self.shift_left(value_tag, 8);
        let args = [self.bits(table), self.bits(key), self.bits(value), self.or(key_tag, value_tag)];
        self.store_by_runtime(runtime!(set), &args, Stored::Reshaped)
    }

    fn set_by_integer(&mut self, object: Value, index: V, value: Value) -> Built {
        let (table, access) = (self.bits(object), self.site().access);
        self.require_lacks(object, &[Event::NewIndex])?;
        // Only keys that are out of order, or a suspect's, can be expected to move the fields.
        let is_orderly =
            !access.elsewhere && access.beyond == access.append && self.site().failed_guards == 0;
        let expected = if is_orderly { Stored::InPlace } else { Stored::Reshaped };
        let (is_inside, is_nil) = (self.is_within_bound(table, index), self.has_tag(value, Tag::Nil));
        if !self.likely(value, 2).has(Tag::Nil) {
            self.forbid(is_nil)?;
        }
        if !access.beyond && !access.elsewhere && !access.zero {
            self.require(is_inside)?;
        }
        let by_runtime = |this: &mut Self| this.set_int_anywhere(table, index, value, expected);
        self.cases(|this, done| {
            this.when(is_inside, done, |this| this.overwrite_element(object, index, value, is_nil))?;
            if access.append && this.outcome(is_nil) == Some(false) {
                return this.append_element(object, index, value, expected);
            }
            if access.zero && !access.beyond && !access.elsewhere {
                let zero = this.require_zero(index)?;
                let place = this.entry(table, zero)?;
                return this.overwrite_entry(object, zero, place, value, |this| {
                    let never = this.truth(false);
                    this.require(never)
                });
            }
            if !access.elsewhere {
                return by_runtime(this);
            }
            // A key that belongs in the array part has no entry with a value.
            let key = UniqueKey(Tag::Int, index);
            let place = this.entry(table, key)?;
            this.overwrite_entry(object, key, place, value, by_runtime)
        })
    }

    /// Stores under a `key` that is within the bound.
    fn overwrite_element(&mut self, object: Value, key: V, value: Value, is_nil: V) -> Built {
        let table = self.bits(object);
        let is_dense = self.lacks_flags(table, HOLEY);
        let shortens_sequence = self.both(is_nil, is_dense);
        self.cases(|this, done| {
            this.when(shortens_sequence, done, |this| {
                let bound = this.array_field(table, layout::TABLE_BOUND);
                let is_last = this.compare(IntCC::Equal, key, bound);
                this.either_way(
                    is_last,
                    |this| this.pop_element(table, bound),
                    |this| this.set_int_anywhere(table, key, Value::NIL, Stored::InPlace),
                )
            })?;
            let place = this.element_place(table, key);
            this.store_in(object, place, value);
            Ok(())
        })
    }
}
