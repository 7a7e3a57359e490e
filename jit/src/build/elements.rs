//! Accesses with any other key, and `#`. The array part is reached inline, and the rest through the runtime.

use frontends::Register;
use semantics::rules::runtime::BorderSearch;
use vm::tier::runtime::Stored;
use vm::tier::{Event, HOLEY, INT_KEYS, Tag, layout};

use super::memory::{Memory, Place};
use super::value::Value;
use super::{Builder, Flow, runtime};
use crate::ir::{IntCC, V, Width};

impl Builder<'_> {
    pub(super) fn array_field(&mut self, table: V, offset: i32) -> V {
        self.load(Width::Half, table, offset, Memory::ARRAY)
    }

    pub(super) fn element_place(&mut self, table: V, key: V) -> Place {
        let array = self.load(Width::Word, table, layout::TABLE_ARRAY, Memory::ARRAY);
        let capacity = self.array_field(table, layout::TABLE_CAPACITY);
        let (payload_bytes, offset) = (self.shift_left(capacity, 3), self.shift_left(key, 3));
        let tags = self.add(array, payload_bytes);
        Place {
            bits: (self.add(array, offset), -8),
            tag: (self.add(tags, key), -1),
            memory: Memory::ELEMENTS,
        }
    }

    /// The condition that `key` can be read and overwritten directly.
    pub(super) fn is_within_bound(&mut self, table: V, key: V) -> V {
        let (index, bound) = (self.add_imm(key, -1), self.array_field(table, layout::TABLE_BOUND));
        self.compare(IntCC::UnsignedLessThan, index, bound)
    }

    pub(super) fn element(&mut self, table: V, key: V) -> Value {
        let place = self.element_place(table, key);
        self.load_value(place, None)
    }

    pub(super) fn lacks_flags(&mut self, table: V, flags: u8) -> V {
        let actual = self.load(Width::Byte, table, layout::FLAGS, Memory::ARRAY);
        let present = self.and_imm(actual, flags.into());
        self.equals_imm(present, 0)
    }

    /// Guards that `table` is a sequence with no other positive keys, and returns its length.
    pub(super) fn require_sequence(&mut self, table: V) -> Flow<V> {
        let is_regular = self.lacks_flags(table, HOLEY | INT_KEYS);
        self.require(is_regular)?;
        Ok(self.array_field(table, layout::TABLE_BOUND))
    }

    fn has_moving_limit(&self) -> bool {
        self.rules.runtime.border_search == BorderSearch::MovingLimit
    }

    /// Stores `hint` if `condition` holds, given the old one.
    fn move_hint(&mut self, table: V, hint: V, condition: impl FnOnce(&mut Self, V) -> V) {
        let old = self.load_afresh(Width::Half, table, layout::TABLE_HINT);
        let condition = condition(self, old);
        let hint = self.select(condition, hint, old);
        self.store_quietly(Width::Half, table, layout::TABLE_HINT, hint);
    }

    /// Follows the reference, whose limit rises to a `key` beyond the sequence that is within its array part.
    pub(super) fn raise_limit(&mut self, table: V, key: V) {
        if self.has_moving_limit() {
            let size = self.array_field(table, layout::TABLE_ARRAY_SIZE);
            self.move_hint(table, key, |this, old| {
                let (is_inside, is_higher) = (
                    this.compare(IntCC::UnsignedLessThanOrEqual, key, size),
                    this.compare(IntCC::UnsignedGreaterThan, key, old),
                );
                this.both(is_inside, is_higher)
            });
        }
    }

    /// `#table`, guarded to have one border. The reference's next search starts from it.
    pub(super) fn sole_border(&mut self, table: V) -> Flow<V> {
        let border = self.require_sequence(table)?;
        match self.rules.runtime.border_search {
            BorderSearch::Bisect => {}
            BorderSearch::NearHint => self.store_quietly(Width::Half, table, layout::TABLE_HINT, border),
            BorderSearch::MovingLimit => {
                let size = self.array_field(table, layout::TABLE_ARRAY_SIZE);
                let (half, below) = (self.shift_right(size, 1), self.add_imm(size, -1));
                let lower_bits = self.and(size, below);
                let is_power = self.equals_imm(lower_bits, 0);
                let is_high = self.compare(IntCC::UnsignedGreaterThan, border, half);
                self.move_hint(table, border, |this, _| this.both(is_power, is_high));
            }
        }
        Ok(border)
    }

    pub(super) fn length(&mut self, dst: Register, src: Register) -> Flow<Value> {
        let (value, access) = (self.read(src), self.site().access);
        let asks_table = self.rules.runtime.table_len_metamethod;
        let types = self.likely(value, 0);
        if self.site().is_unpredictable() || !types.is_within(&[Tag::Str, Tag::Table]) {
            return self.compute_generally(dst);
        }
        if types.has(Tag::Table) && asks_table && access.handler {
            return self.operate_by_handler(Event::Len, [value; 2], |this| this.compute_generally(dst));
        }
        if let Some(count) = self
            .removed(value)
            .filter(|table| table.metatable == Value::NIL)
            .map(|table| table.elements.len())
            && self.removed(value).is_some_and(|table| table.blueprint.array_size as usize == count)
            && self.rules.runtime.border_search != BorderSearch::NearHint
        {
            return Ok(self.vm.integer(count as i64).into());
        }
        let value = self.real(value);
        self.switch_on_tag(value, types, |this, value| {
            let object = this.bits(value);
            if value.tag() == Some(Tag::Str) {
                return Ok(this.string_length(object));
            }
            if asks_table {
                this.require_lacks(value, &[Event::Len])?;
            }
            if !access.irregular {
                let border = this.sole_border(object)?;
                return Ok(this.small_integer(border));
            }
            let border = this.call_runtime(runtime!(border), &[object]);
            this.clobber(Memory::ARRAY);
            Ok(this.small_integer(border))
        })
    }

    /// The integer that `key` is, if the profile says that keys are such and are worth looking for inline.
    fn array_key(&mut self, key: Value) -> Flow<Option<V>> {
        let (types, access) = (self.likely(key, 1), self.site().access);
        if !(access.element || access.beyond) {
            return Ok(None);
        }
        self.integer_operand(key, types)
    }

    pub(super) fn get_element(&mut self, object: Value, key: Value, dst: Register) -> Flow<Value> {
        let (access, likely) = (self.site().access, self.site().types[2]);
        if self.likely(object, 0).only() != Some(Tag::Table) {
            return self.compute_generally(dst);
        }
        let object = self.expect(object, Tag::Table)?;
        let position = key.constant().and_then(|key| usize::try_from(key.as_index()?.checked_sub(1)?).ok());
        if let Some(&value) = position.and_then(|index| self.removed(object)?.elements.get(index)) {
            return Ok(value);
        }
        let (object, key) = (self.real(object), self.real(key));
        let table = self.bits(object);
        let elsewhere = |this: &mut Self| {
            if access.calls {
                return this.compute_generally(dst);
            }
            let args = [table, this.bits(key), this.tag_word(key)];
            this.ask_runtime(runtime!(get), &args)
        };
        let Some(index) = self.array_key(key)? else { return elsewhere(self) };
        let inside = |this: &mut Self| {
            let value = this.element(table, index);
            if !likely.has(Tag::Nil) && (access.metatable || likely.only().is_some()) || access.handler {
                return this.present(value, likely);
            }
            this.require_lacks(object, &[Event::Index])?;
            Ok(value)
        };
        let is_inside = self.is_within_bound(table, index);
        if !access.beyond && !access.elsewhere {
            self.require(is_inside)?;
            return inside(self);
        }
        self.choose(is_inside, inside, |this| {
            if access.elsewhere || access.handler {
                return elsewhere(this);
            }
            this.require_sequence(table)?;
            let is_positive = this.compare_imm(IntCC::SignedGreaterThan, index, 0);
            this.require(is_positive)?;
            this.require_lacks(object, &[Event::Index])?;
            this.raise_limit(table, index);
            Ok(Value::NIL)
        })
    }

    /// Stores in a place of `table`.
    pub(super) fn store_in(&mut self, table: Value, place: Place, value: Value) {
        let (table, value) = (self.bits(table), self.real(value));
        self.store_value(place, value);
        self.barrier(table, Tag::Table, value);
    }

    /// Has the runtime do a store, and leaves unless it goes at least as well as `expected`.
    pub(super) fn store_by_runtime(&mut self, function: usize, args: &[V], expected: Stored) -> Flow {
        let outcome = self.call_runtime(function, args);
        self.clobber(if expected == Stored::InPlace {
            Memory::ARRAY | Memory::ELEMENTS
        } else {
            Memory::TABLES
        });
        let went_well = self.compare_imm(IntCC::UnsignedGreaterThanOrEqual, outcome, expected as i64);
        self.require_alone(went_well)
    }

    /// Adds `value`, which is not nil, to the sequence in `table` if `key` is the next, or else has the runtime
    /// store it.
    pub(super) fn append_element(&mut self, table: Value, key: V, value: Value, expected: Stored) -> Flow {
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
        self.cases(|this, done| {
            this.when(fits, done, |this| {
                let place = this.element_place(address, key);
                this.clobber(Memory::ARRAY | Memory::ELEMENTS);
                this.store(Width::Half, (address, layout::TABLE_BOUND), next, Memory::ARRAY);
                this.initialise(place, value, false);
                this.barrier(address, Tag::Table, value);
                Ok(())
            })?;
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

    fn set_int_anywhere(&mut self, table: V, key: V, value: Value, expected: Stored) -> Flow {
        let args = [table, key, self.bits(value), self.tag_word(value)];
        self.store_by_runtime(runtime!(set_int), &args, expected)
    }

    pub(super) fn set_element(&mut self, object: Value, key: Value, value: Value) -> Flow {
        let access = self.site().access;
        if access.handler {
            return self.set_by_handler(object, key, value);
        }
        let (object, key, value) = (self.real(object), self.real(key), self.real(value));
        let table = self.bits(object);
        let Some(index) = self.array_key(key)? else {
            let (key_tag, value_tag) = (self.tag_word(key), self.tag_word(value));
            let value_tag = self.shift_left(value_tag, 8);
            let args = [table, self.bits(key), self.bits(value), self.or(key_tag, value_tag)];
            return self.store_by_runtime(runtime!(set), &args, Stored::Reshaped);
        };
        self.require_lacks(object, &[Event::NewIndex])?;
        // Only keys that are out of order, or a suspect's, can be expected to move the fields.
        let is_orderly = !access.elsewhere && !access.irregular && self.site().strikes == 0;
        let expected = if is_orderly { Stored::InPlace } else { Stored::Reshaped };
        let (is_inside, is_nil) = (self.is_within_bound(table, index), self.has_tag(value, Tag::Nil));
        let overwrite = |this: &mut Self| {
            let place = this.element_place(table, index);
            this.store_in(object, place, value);
            Ok(())
        };
        self.cases(|this, done| {
            if this.likely(value, 2).has(Tag::Nil) {
                this.when(is_nil, done, |this| this.remove_element(table, index, is_inside))?;
            }
            this.forbid(is_nil)?;
            if !access.beyond && !access.elsewhere {
                this.require(is_inside)?;
            }
            if access.element {
                this.when(is_inside, done, overwrite)?;
            }
            if access.append {
                this.append_element(object, index, value, expected)
            } else {
                this.set_int_anywhere(table, index, value, expected)
            }
        })
    }

    fn remove_element(&mut self, table: V, key: V, is_inside: V) -> Flow {
        self.cases(|this, done| {
            this.when(is_inside, done, |this| {
                let (is_dense, bound) =
                    (this.lacks_flags(table, HOLEY), this.array_field(table, layout::TABLE_BOUND));
                let is_last = this.compare(IntCC::Equal, key, bound);
                this.cases(|this, done| {
                    this.when(is_dense, done, |this| {
                        this.cases(|this, done| {
                            this.when(is_last, done, |this| {
                                this.pop_element(table, bound);
                                Ok(())
                            })?;
                            this.set_int_anywhere(table, key, Value::NIL, Stored::InPlace)
                        })
                    })?;
                    let place = this.element_place(table, key);
                    this.store_value(place, Value::NIL);
                    Ok(())
                })
            })?;
            this.set_int_anywhere(table, key, Value::NIL, Stored::Reshaped)
        })
    }
}
