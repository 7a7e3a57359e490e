//! Fields, metatables and arrays.

use vm::tier::runtime::Stored;
use vm::tier::{HOLEY, ShapeId, Table, Tag, layout, runtime};

use super::Lowerer;
use super::emit::runtime;
use super::values::{Array, Parts, Place, slot_offset};
use crate::graph::{Field, Location, Node, Type};
use crate::machine::{Address, Binary, Op, Relation, V, Width};

impl Lowerer<'_, '_> {
    /// Where a load or a store at `location` goes, given its proof.
    pub(super) fn place(&mut self, location: Location, proof: Node) -> Place {
        let offset = match location {
            Location::Slot(index) | Location::Shared(index, _) => return Place::in_frame(index),
            Location::Element => return self.element_place(proof),
            Location::Field(field) => self.field_offset(field, proof),
            _ => 0,
        };
        let base = self.word(proof);
        Place::slot(self.at(base, offset))
    }

    /// That of a field of the table which `holder` is, or leads into.
    pub(super) fn field_offset(&self, field: Field, holder: Node) -> i32 {
        if let Some(index) = field.index {
            return slot_offset(index);
        }
        let table =
            self.graph.object_of::<Table>(self.graph.holder(holder)).expect("a watched table is a constant");
        table.offset_of(
            table.field(self.vm.shapes(), field.name).expect("the assumptions say that it is there"),
        ) as i32
    }

    pub(super) fn metatable(&mut self, object: Node) -> Parts {
        let is_table = self.graph[object].ty == Type::TABLE;
        let address = self.word(object);
        let metatable = self.load(
            Width::Word,
            address,
            if is_table { layout::TABLE_METATABLE } else { layout::USERDATA_METATABLE },
        );
        let is_present = self.is_nonzero(metatable);
        let [table, nil] = [Tag::Table, Tag::Nil].map(|tag| self.int(tag as u8));
        Parts::dynamic(self.select(is_present, table, nil), metatable)
    }

    /// The shape of a metatable. Nil has one with no events, which no table has.
    fn shape_of_metatable(&mut self, metatable: Node) -> (V, V) {
        const _: () = assert!(ShapeId::NONE.0 == 0);
        let table = self.object_or_blank(metatable, Tag::Table);
        (table, self.load(Width::Half, table, layout::TABLE_SHAPE))
    }

    pub(super) fn lacks(&mut self, metatable: Node, events: u32) -> V {
        let (_, id) = self.shape_of_metatable(metatable);
        let shapes = self.load(Width::Word, V::VM, layout::VM_SHAPES);
        let offset = self.with_constant(Binary::Mul, id, layout::SHAPE_SIZE);
        let address = self.indexed(shapes, offset, 0, layout::SHAPE_EVENTS);
        let present = self.emit(Op::Load(Width::Half, address));
        let has_any = self.emit(Op::AnyBits(present, events as i32));
        self.not(has_any)
    }

    pub(super) fn inherits(&mut self, node: Node, shape: ShapeId) -> V {
        let args = &self.graph[node].args;
        self.details.shapes.push(shape);
        let offset = self.vm.shapes()[shape].index_offset;
        let (table, actual) = self.shape_of_metatable(args[0]);
        let has_shape = self.equals(actual, shape.0);
        let own_fields = self.load(Width::Word, table, layout::TABLE_FIELDS);
        let blank = self.address((&raw const runtime::NIL_SLOT as u64).wrapping_sub(offset.into()));
        let fields = self.select(has_shape, own_fields, blank);

        let index = self.load(Width::Word, fields, offset as i32);
        let tag = self.load(Width::Byte, fields, offset as i32 + layout::TAG);
        let holder = self.word(args[1]);
        let is_holder = self.compare(Relation::Equal, index, holder);
        let is_table = self.equals(tag, Tag::Table as u8);
        self.both(is_holder, is_table)
    }

    /// Returns the table's fields as they are afterwards.
    pub(super) fn add_field(&mut self, node: Node, field: Field, shape: ShapeId) -> V {
        let value = self.graph[node].args[2];
        let index = field.index.expect("a shared shape tells it");
        let [table] = self.words(node);
        let span = self.span_of(table);
        let has_no_elements = self.equals(span, 0);
        self.require(has_no_elements, node);
        self.require_pending_field(node, index);

        let is_full = |this: &mut Self| {
            let capacity = this.load(Width::Byte, table, layout::TABLE_FIELD_CAPACITY);
            this.compare_to(Relation::BelowOrEqual, capacity, index)
        };
        let must_grow = is_full(self);
        self.unless_rare(
            must_grow,
            |_| {},
            |this| {
                let count = this.int(index);
                this.call_runtime(runtime!(grow_fields), &[table, count]);
                let is_still_full = is_full(this);
                let has_grown = this.not(is_still_full);
                this.require(has_grown, node);
            },
        );
        self.note_added_field(table, index, value);
        self.details.shapes.push(shape);
        self.store_constant(Width::Half, table, layout::TABLE_SHAPE, shape.0);
        let fields = self.load(Width::Word, table, layout::TABLE_FIELDS);
        self.store_value(Place::slot(self.at(fields, slot_offset(index))), value);
        fields
    }

    /// How many keys belong in the array part.
    pub(super) fn span_of(&mut self, table: V) -> V {
        let size = self.load(Width::Half, table, layout::TABLE_ARRAY_SIZE);
        let overflow = self.load(Width::Byte, table, layout::TABLE_OVERFLOW);
        self.binary(Binary::Add, size, overflow)
    }

    pub(super) fn load_array(&mut self, table: V) -> Array {
        let bound = self.load(Width::Half, table, layout::TABLE_BOUND);
        let payloads = self.load(Width::Word, table, layout::TABLE_ARRAY);
        let capacity = self.load(Width::Half, table, layout::TABLE_CAPACITY);
        let tags =
            self.emit(Op::AddressOf(Address { base: payloads, index: Some((capacity, 3)), offset: 0 }));
        Array { payloads, tags, bound }
    }

    pub(super) fn array(&self, proof: Node) -> Array {
        match self.parts[proof.index()] {
            Parts::Array(array) | Parts::Span(array, _) => array,
            _ => unreachable!("the verifier knows it for an array"),
        }
    }

    pub(super) fn place_of_key(&mut self, array: Array, key: V) -> Place {
        Place { payload: self.indexed(array.payloads, key, 3, -8), tag: self.indexed(array.tags, key, 0, -1) }
    }

    pub(super) fn element(&self, proof: Node) -> (Array, V) {
        let Parts::Element(array, key) = self.parts[proof.index()] else {
            unreachable!("the verifier knows it for an element")
        };
        (array, key)
    }

    pub(super) fn element_place(&mut self, proof: Node) -> Place {
        let (array, key) = self.element(proof);
        self.place_of_key(array, key)
    }

    /// Leaves unless all elements in the span of `node` have `tag`.
    ///
    /// It reads eight tags at a time, from the end. The last read may start among the payloads, which come just before
    /// the tags, and what is before the span is shifted out of it.
    pub(super) fn scan_tags(&mut self, node: Node, tag: Tag) {
        let Parts::Span(array, [a, b]) = self.parts[self.graph[node].args[0].index()] else {
            unreachable!("it is a span")
        };
        let rises = self.compare(Relation::Less, a, b);
        let (first, last) = (self.select(rises, a, b), self.select(rises, b, a));
        let pattern = self.int(i64::from_ne_bytes([tag as u8; 8]));
        let whole_words_end = self.plus(first, 7);
        self.repeat(last, |this, end| {
            let address = this.indexed(array.tags, end, 0, -8);
            let tags = this.emit(Op::Load(Width::Word, address));
            let differences = this.binary(Binary::Xor, tags, pattern);
            let differs = this.is_nonzero(differences);
            this.unless_rare(
                differs,
                |_| {},
                |this| {
                    let excess = this.binary(Binary::Sub, whole_words_end, end);
                    let is_partial = this.compare_to(Relation::Greater, excess, 0);
                    this.require(is_partial, node);
                    let excess_bits = this.with_constant(Binary::ShiftLeft, excess, 3);
                    let within_span = this.binary(Binary::ShiftRight, differences, excess_bits);
                    let are_alike = this.equals(within_span, 0);
                    this.require(are_alike, node);
                },
            );
            let next = this.plus(end, -8);
            (next, this.compare(Relation::GreaterOrEqual, next, first))
        });
    }

    pub(super) fn append(&mut self, node: Node, may_reshape: bool) {
        let args = &self.graph[node].args;
        let (table, array, key, value) =
            (self.word(args[0]), self.array(args[1]), self.word(args[2]), args[3]);
        let next = self.plus(array.bound, 1);
        let size = self.load(Width::Half, table, layout::TABLE_ARRAY_SIZE);
        let is_full = self.compare(Relation::AboveOrEqual, array.bound, size);
        let has_holes = self.has_flags(table, HOLEY);
        let mut needs_runtime = self.either(is_full, has_holes);
        if self.out[key] != self.out[next] {
            let is_elsewhere = self.compare(Relation::NotEqual, key, next);
            needs_runtime = self.either(is_elsewhere, needs_runtime);
        }
        let in_place = |this: &mut Self| {
            this.store(Width::Half, table, layout::TABLE_BOUND, key);
            let place = this.place_of_key(array, key);
            this.store_value(place, value);
            this.barrier(args[0], value);
        };
        self.unless_rare(needs_runtime, in_place, |this| {
            let words = [table, key, this.word(value), this.tag(value)];
            let outcome = this.call_runtime(runtime!(set_int), &words);
            let expected = if may_reshape { Stored::Reshaped } else { Stored::InPlace };
            let went_well = this.compare_to(Relation::AboveOrEqual, outcome, expected as u8);
            this.require(went_well, node);
        });
    }

    pub(super) fn pop(&mut self, table: V, length: V) {
        self.note_pop(table, length);
        let shorter = self.plus(length, -1);
        self.store(Width::Half, table, layout::TABLE_BOUND, shorter);
    }

    /// The table is real after all, so the runtime stores the values.
    pub(super) fn fill_list(&mut self, node: Node, offset: u32, slot: u16) {
        let values = &self.graph[node].args;
        self.store_values(Place::in_frame(slot).payload, values);
        let args = [self.slot_address(slot), self.int(offset), self.int(values.len() as i64 - 1)];
        let outcome = self.call_runtime(runtime!(set_list), &args);
        let is_done = self.is_nonzero(outcome);
        self.require(is_done, node);
    }
}
