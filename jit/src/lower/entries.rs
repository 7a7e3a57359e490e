//! Finding the slot of a key that no shape tells the place of.

use vm::tier::{DICTIONARY, FROZEN, KEY_MULTIPLIER, RUN_BITS, ShapeId, Str, Tag, layout, runtime};

use super::Lowerer;
use super::emit::runtime;
use crate::graph::Node;
use crate::machine::{Binary, Op, Relation, V, Width};

impl Lowerer<'_, '_> {
    fn tag_of_key(&self, key: Node) -> Tag {
        self.graph[key].ty.tag().expect("a key is checked before it is looked for")
    }

    fn scatter(&mut self, bits: V) -> V {
        let seeded = self.with_constant(Binary::Xor, bits, self.vm.seed() as i64);
        let [high, low] =
            [Binary::MulHigh, Binary::Mul].map(|op| self.with_constant(op, seeded, KEY_MULTIPLIER as i64));
        let middle = self.with_constant(Binary::ShiftRight, low, 32);
        self.binary(Binary::Xor, high, middle)
    }

    fn hash(&mut self, key: Node) -> V {
        let bits = self.word(key);
        match self.tag_of_key(key) {
            Tag::Str if let Some(name) = self.graph.object_of::<Str>(key) => self.int(name.hash),
            Tag::Str => self.load(Width::Half, bits, layout::STRING_HASH),
            Tag::Int => {
                let run = self.with_constant(Binary::ShiftRight, bits, RUN_BITS);
                let start = self.scatter(run);
                self.binary(Binary::Add, start, bits)
            }
            _ => self.scatter(bits),
        }
    }

    /// The entry of `key` among the `entries` of a dictionary; a slot that holds nil if it has none.
    pub(super) fn find(&mut self, entries: V, key: Node) -> V {
        let find =
            Op::Find { entries, hash: self.hash(key), key: self.word(key), tag: self.tag_of_key(key) as u8 };
        self.emit(find)
    }

    pub(super) fn find_anywhere(&mut self, table: V, key: Node) -> V {
        let is_dictionary = self.has_flags(table, DICTIONARY);
        let dictionary = self.fork(is_dictionary, false);
        let in_dictionary = self.within(dictionary, |this| {
            let entries = this.load(Width::Word, table, layout::TABLE_FIELDS);
            [this.find(entries, key)]
        });
        let in_record = if self.tag_of_key(key) == Tag::Str {
            let name = self.word(key);
            self.call_runtime(runtime!(find_field), &[table, name])
        } else {
            self.address(&raw const runtime::NIL_SLOT as u64)
        };
        let [entry] = self.join([in_record], in_dictionary);
        entry
    }

    /// The condition that an entry has a value that may be overwritten unannounced.
    pub(super) fn is_overwritable(&mut self, node: Node) -> V {
        let [entry, table] = self.words(node);
        let old_tag = self.load(Width::Byte, entry, layout::TAG);
        let is_present = self.compare_to(Relation::NotEqual, old_tag, Tag::Nil as u8);
        let is_open = if self.tag_of_key(self.graph[node].args[2]) == Tag::Str {
            self.is_unwatched(entry, table)
        } else if self.vm.rules().runtime.frozen_tables {
            let capacity = self.load(Width::Byte, table, layout::TABLE_FIELD_CAPACITY);
            self.compare_to(Relation::NotEqual, capacity, FROZEN)
        } else {
            return is_present;
        };
        self.both(is_present, is_open)
    }

    fn is_unwatched(&mut self, entry: V, table: V) -> V {
        let shape = self.load(Width::Half, table, layout::TABLE_SHAPE);
        let is_plain = self.equals(shape, ShapeId::DICTIONARY.0);
        let is_dictionary = self.has_flags(table, DICTIONARY);
        let is_record = self.not(is_dictionary);
        let mark = self.load(Width::Byte, entry, layout::ENTRY_VOLATILE);
        let is_volatile = self.is_nonzero(mark);
        let has_no_shape_of_its_own = self.either(is_plain, is_record);
        self.either(has_no_shape_of_its_own, is_volatile)
    }
}
