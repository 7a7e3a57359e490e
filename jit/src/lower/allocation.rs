//! New objects, and the strings of one byte.

use vm::cdata::Class;
use vm::tier::{Blueprint, Gc, NOTED_FIELDS, Proto, class_of, layout};

use super::Lowerer;
use super::emit::runtime;
use super::values::{Array, slot_offset};
use crate::graph::Node;
use crate::machine::{Op, Relation, V, Width};

impl Lowerer<'_, '_> {
    /// A cell of the heap, in which stores need no barrier until the next poll.
    fn allocate(&mut self, size: usize) -> V {
        let (class, size) = class_of(size);
        let run = layout::VM_RUNS + class as i32 * layout::RUN_SIZE;
        let [cursor, limit] =
            [layout::RUN_CURSOR, layout::RUN_LIMIT].map(|offset| self.load(Width::Word, V::VM, run + offset));
        let is_spent = self.compare(Relation::Equal, cursor, limit);
        let class = self.int(class as i64);
        self.call_rarely(is_spent, runtime!(refill), &[class]);
        let cell = self.load(Width::Word, V::VM, run + layout::RUN_CURSOR);
        let next = self.plus(cell, size as i64);
        self.store(Width::Word, V::VM, run + layout::RUN_CURSOR, next);
        cell
    }

    /// Stores at once the narrow `fields` of a new object that make up the word at the offset of the first.
    fn initialise_word(&mut self, object: V, fields: &[(i32, u32)]) {
        let word =
            fields.iter().fold(0, |word, &(offset, value)| word | u64::from(value) << (offset % 8 * 8));
        self.store_constant(Width::Word, object, fields[0].0, word as i64);
    }

    pub(super) fn new_table(&mut self, node: Node, blueprint: Blueprint, initialised: u8) -> V {
        use layout::*;
        let args = &self.graph[node].args;
        let (field_values, elements) = args[1..].split_at(blueprint.field_count.into());
        self.details.shapes.push(blueprint.shape);
        let table = self.allocate(TABLE_SIZE as usize + blueprint.tail_bytes());
        let size = blueprint.array_size;
        let head = [
            (FLAGS, 0),
            (TABLE_FIELD_CAPACITY, blueprint.field_capacity.into()),
            (TABLE_HASH_BITS, blueprint.hash_bits.into()),
            (TABLE_OVERFLOW, 0),
            (TABLE_SHAPE, blueprint.shape.0),
        ];
        self.initialise_word(table, &head);
        self.initialise_word(table, &[(TABLE_BOUND, elements.len() as u32), (TABLE_ARRAY_SIZE, size)]);
        self.initialise_word(table, &[(TABLE_CAPACITY, size), (TABLE_HINT, self.vm.first_hint(blueprint))]);

        let metatable = self.table_or_null(args[0]);
        self.store(Width::Word, table, TABLE_METATABLE, metatable);
        let fields = self.plus(table, TABLE_SIZE);
        self.store(Width::Word, table, TABLE_FIELDS, fields);
        let payloads = self.plus(fields, slot_offset(blueprint.field_capacity));
        self.store(Width::Word, table, TABLE_ARRAY, payloads);

        self.store_values(self.at(fields, 0), field_values);
        for (&value, index) in field_values.iter().zip(0..initialised.min(NOTED_FIELDS as u8)) {
            self.note_first_value(table, index, value, index + 1 == blueprint.field_capacity);
        }
        let array =
            Array { payloads, tags: self.plus(payloads, size * 8), bound: self.int(elements.len() as i64) };
        for (&value, key) in elements.iter().zip(1..) {
            let key = self.int(key);
            let place = self.place_of_key(array, key);
            self.store_value(place, value);
        }
        table
    }

    pub(super) fn new_cdata(&mut self, class: Class, payload: V) -> V {
        let cdata = self.allocate(layout::CDATA_SIZE as usize);
        self.store_constant(Width::Word, cdata, 0, class.header() as i64);
        self.store(Width::Word, cdata, layout::CDATA_PAYLOAD, payload);
        cdata
    }

    /// Its bytes are a cell of their own, and so are aligned for any type that `Layouts` describes.
    pub(super) fn new_struct(&mut self, class: Class, size: u32) -> V {
        let block = self.allocate(size as usize);
        (0..size as i32).step_by(8).for_each(|offset| self.store_constant(Width::Word, block, offset, 0));
        let cdata = self.allocate(layout::OWNER_SIZE as usize);
        self.store_constant(Width::Word, cdata, 0, class.owner_header() as i64);
        self.store(Width::Word, cdata, layout::CDATA_PAYLOAD, block);
        self.store(Width::Word, cdata, layout::OWNER_BLOCK, block);
        self.initialise_word(cdata, &[(layout::OWNER_PADDING, 0), (layout::OWNER_BYTES, size)]);
        cdata
    }

    pub(super) fn new_closure(&mut self, node: Node, proto: Gc<Proto>, base: u16) -> V {
        let args = [self.function(proto), self.slot_address(base), self.word(self.graph[node].args[0])];
        let closure = self.call_runtime(runtime!(closure), &args);
        let is_made = self.is_nonzero(closure);
        self.require(is_made, node);
        closure
    }

    pub(super) fn character(&mut self, node: Node) -> V {
        let [code] = self.words(node);
        let characters = self.vm.characters();
        let characters = self.address(characters);
        let address = self.indexed(characters, code, 3, 0);
        let known = self.emit(Op::Load(Width::Word, address));
        let is_new = self.equals(known, 0);
        let new = self.fork(is_new, true);
        let made = self.within(new, |this| {
            let text = this.call_runtime(runtime!(make_character), &[code]);
            let is_made = this.is_nonzero(text);
            this.require(is_made, node);
            [text]
        });
        let [text] = self.join([known], made);
        text
    }
}
