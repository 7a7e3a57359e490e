//! Reading with any key but a constant name, and `#`.

use frontends::Register;
use semantics::rules::runtime::BorderSearch;
use vm::tier::{Event, HOLEY, INT_KEYS, Tag, layout};

use super::lookup::UniqueKey;
use super::memory::{Memory, Place};
use super::value::Value;
use super::{Builder, Built, runtime};
use crate::ir::{IntCC, Op, V, Width};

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
    pub(super) fn require_sequence(&mut self, table: V) -> Built<V> {
        let is_regular = self.lacks_flags(table, HOLEY | INT_KEYS);
        self.require(is_regular)?;
        Ok(self.array_field(table, layout::TABLE_BOUND))
    }

    pub(super) fn has_moving_limit(&self) -> bool {
        self.rules.runtime.border_search == BorderSearch::MovingLimit
    }

    /// Stores `hint` if `condition` holds, given the old one.
    pub(super) fn move_hint(&mut self, table: V, hint: V, condition: impl FnOnce(&mut Self, V) -> V) {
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
    pub(super) fn sole_border(&mut self, table: V) -> Built<V> {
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

    pub(super) fn length(&mut self, dst: Register, src: Register) -> Built<Value> {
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

    pub(super) fn get_element(&mut self, object: Value, key: Value, dst: Register) -> Built<Value> {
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
        if self.site().is_unpredictable() {
            return self.get_anywhere(object, key, dst);
        }
        let own = self.raw_get(object, key)?;
        if access.handler {
            return self.unless_nil(own, |this| this.index_by_handler(object, key, dst));
        }
        if !likely.has(Tag::Nil) && (access.metatable || likely.only().is_some()) {
            return self.present(own, likely);
        }
        let (mut stands, is_nil) = (self.lacks(object, &[Event::Index])?, self.has_tag(own, Tag::Nil));
        if access.metatable {
            let is_present = self.not(is_nil);
            stands = self.either(is_present, stands);
        }
        self.require(stands)?;
        Ok(own)
    }

    pub(super) fn get_anywhere(&mut self, table: Value, key: Value, dst: Register) -> Built<Value> {
        if self.site().access.calls {
            return self.compute_generally(dst);
        }
        let args = [self.bits(table), self.bits(key), self.tag_word(key)];
        self.ask_runtime(runtime!(get), &args)
    }

    pub(super) fn raw_get_by_runtime(&mut self, table: Value, key: Value) -> Value {
        let args = [self.bits(table), self.bits(key), self.tag_word(key)];
        let bits = self.call_runtime(runtime!(raw_get), &args);
        Value::Dynamic { tag: self.append(Op::Second(bits)), bits }
    }

    fn raw_get(&mut self, object: Value, key: Value) -> Built<Value> {
        let (table, types, access) = (self.bits(object), self.likely(key, 1), self.site().access);
        let from_entry = |this: &mut Self, key: UniqueKey| {
            this.entry(table, key).map(|place| this.load_value(place, None))
        };
        let Some(index) = self.integer_operand(key, types)? else {
            return match self.object_key(key, types)? {
                Some(key) => from_entry(self, key),
                None => Ok(self.raw_get_by_runtime(object, key)),
            };
        };
        let is_inside = self.is_within_bound(table, index);
        if !access.beyond && !access.elsewhere && !access.zero {
            self.require(is_inside)?;
        }
        let outside = |this: &mut Self| {
            if access.zero && !access.beyond && !access.elsewhere {
                let zero = this.require_zero(index)?;
                return from_entry(this, zero);
            }
            if access.elsewhere || access.zero {
                let is_spanned = this.is_within_span(table, index);
                let by_runtime = |this: &mut Self| {
                    this.mark_cold();
                    Ok(this.raw_get_by_runtime(object, Value::Typed(Tag::Int, index)))
                };
                return this
                    .choose(is_spanned, by_runtime, |this| from_entry(this, UniqueKey(Tag::Int, index)));
            }
            this.require_sequence(table)?;
            let is_positive = this.compare_imm(IntCC::SignedGreaterThan, index, 0);
            this.require(is_positive)?;
            this.raise_limit(table, index);
            Ok(Value::NIL)
        };
        self.choose(is_inside, |this| Ok(this.element(table, index)), outside)
    }

    /// Guards that `index` is 0. Its entry is then the same in each turn of a loop.
    pub(super) fn require_zero(&mut self, index: V) -> Built<UniqueKey> {
        let is_zero = self.equals_imm(index, 0);
        self.require(is_zero)?;
        Ok(UniqueKey(Tag::Int, self.int(0)))
    }

    /// The condition that `key` belongs in the array part.
    fn is_within_span(&mut self, table: V, key: V) -> V {
        let (index, size) = (self.add_imm(key, -1), self.array_field(table, layout::TABLE_ARRAY_SIZE));
        let overflow = self.load(Width::Byte, table, layout::TABLE_OVERFLOW, Memory::ARRAY);
        let span = self.add(size, overflow);
        self.compare(IntCC::UnsignedLessThan, index, span)
    }
}
