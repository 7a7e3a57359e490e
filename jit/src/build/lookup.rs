//! Finding the slot of a key that no shape tells the place of: inline in a dictionary, and otherwise by the runtime.

use vm::tier::runtime::NIL_SLOT;
use vm::tier::{DICTIONARY, KEY_MULTIPLIER, MAX_SHORT, RUN_BITS, ShapeId, Str, Tag, Types, layout};

use super::memory::{Memory, Place};
use super::value::Value;
use super::{Builder, Built};
use crate::ir::{Binary, IntCC, Op, V, Width};

/// A key in the one form that it has in a table, and that is equal only to itself: an integer that is outside
/// the array part, a short string, or another object.
#[derive(Clone, Copy)]
pub struct UniqueKey(pub Tag, pub V);

impl Builder<'_> {
    /// `key`, guarded to be a short string or another object, if its likely `types` say so.
    pub(super) fn object_key(&mut self, key: Value, types: Types) -> Built<Option<UniqueKey>> {
        let Some(tag) = types.only().filter(|&tag| tag >= Tag::Str && !types.has_long_string()) else {
            return Ok(None);
        };
        let bits = self.unwrap(key, tag)?;
        if tag == Tag::Str {
            self.require_short(bits)?;
        }
        Ok(Some(UniqueKey(tag, bits)))
    }

    pub(super) fn require_short(&mut self, text: V) -> Built {
        let length = self.byte_count(text);
        let is_short = self.compare_imm(IntCC::UnsignedLessThanOrEqual, length, MAX_SHORT as i64);
        self.require(is_short)
    }

    fn scatter(&mut self, bits: V) -> V {
        let (seeded, multiplier) = (self.xor_imm(bits, self.vm.seed() as i64), self.address(KEY_MULTIPLIER));
        let (high, low) = (self.binary(Binary::MulHigh, seeded, multiplier), self.mul(seeded, multiplier));
        let middle = self.shift_right(low, 32);
        self.xor(high, middle)
    }

    fn hash(&mut self, UniqueKey(tag, bits): UniqueKey) -> V {
        if tag == Tag::Int {
            let run = self.shift_right(bits, RUN_BITS.into());
            let start = self.scatter(run);
            return self.add(start, bits);
        } else if tag != Tag::Str {
            return self.scatter(bits);
        }
        match self.known_object::<Str>(bits) {
            Some(key) => self.int(key.hash.into()),
            None => self.load(Width::Half, bits, layout::STRING_HASH, Memory::NONE),
        }
    }

    fn key_memory(&mut self, UniqueKey(tag, bits): UniqueKey) -> Memory {
        match self.known_object::<Str>(bits) {
            Some(name) => Memory::field(name),
            None if tag == Tag::Str => Memory::FIELDS,
            None => Memory::ELEMENTS,
        }
    }

    pub(super) fn is_dictionary(&mut self, table: V) -> V {
        let is_shaped = self.lacks_flags(table, DICTIONARY);
        self.not(is_shaped)
    }

    /// The entry of `key` in `table`, which is a dictionary; a slot that holds nil if it has none.
    pub(super) fn dictionary_entry(&mut self, table: V, key: UniqueKey) -> Place {
        let entries = self.load(Width::Word, table, layout::TABLE_FIELDS, Memory::SHAPE);
        let find = Op::Find { entries, hash: self.hash(key), key: key.1, tag: key.0 };
        Place::slot(self.reusable(find, Memory::SHAPE | Memory::ARRAY), 0, self.key_memory(key))
    }

    /// As `dictionary_entry`, for any table.
    pub(super) fn entry(&mut self, table: V, key: UniqueKey) -> Built<Place> {
        let (access, is_dictionary) = (self.site().access, self.is_dictionary(table));
        if access.dictionary != access.shaped {
            self.guard(is_dictionary, access.dictionary, None)?;
        }
        let address = |address: V| Ok(Value::Typed(Tag::LightUserdata, address));
        let slot = self.choose(
            is_dictionary,
            |this| address(this.dictionary_entry(table, key).bits.0),
            |this| match key {
                UniqueKey(Tag::Str, name) => {
                    address(this.call_runtime(super::runtime!(find_field), &[table, name]))
                }
                _ => address(this.address(&raw const NIL_SLOT as u64)),
            },
        )?;
        Ok(Place::slot(self.bits(slot), 0, self.key_memory(key)))
    }

    /// The condition that the entry of `key`, at `place`, has a value that may be overwritten unannounced.
    pub(super) fn can_overwrite(&mut self, table: V, key: UniqueKey, place: Place) -> V {
        let old = self.load_value(place, None);
        let is_absent = self.has_tag(old, Tag::Nil);
        let is_present = self.not(is_absent);
        if key.0 != Tag::Str {
            if !self.rules.runtime.frozen_tables {
                return is_present;
            }
            let capacity = self.load_afresh(Width::Byte, table, layout::TABLE_FIELD_CAPACITY);
            let is_open = self.compare_imm(IntCC::NotEqual, capacity, vm::tier::FROZEN.into());
            return self.both(is_present, is_open);
        }
        let (shape, is_shaped) = (self.shape_of(table), self.lacks_flags(table, DICTIONARY));
        let is_plain = self.equals_imm(shape, ShapeId::DICTIONARY.0.into());
        let is_volatile = self.load_afresh(Width::Byte, place.tag.0, layout::ENTRY_VOLATILE);
        let is_volatile = self.compare_imm(IntCC::NotEqual, is_volatile, 0);
        let is_unwatched = self.either(is_plain, is_shaped);
        let is_unwatched = self.either(is_unwatched, is_volatile);
        self.both(is_present, is_unwatched)
    }
}
