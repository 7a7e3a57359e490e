//! What a table notes of its past, from which its borders and the order of its keys follow as in the reference.

use semantics::rules::runtime::BorderSearch;
use vm::tier::{History, NOTED_FIELDS, PLACES_AT_ONCE, SLOT, layout};

use super::Lowerer;
use crate::graph::{Field, Node, Type};
use crate::machine::{Binary, Op, Relation, V, Width};

impl Lowerer<'_, '_> {
    fn follows_order(&self) -> bool {
        self.vm.rules().runtime.strings_have_fixed_hashes
    }

    /// The condition that `value` is nil, if it may be.
    fn nil_test(&mut self, value: Node) -> Option<V> {
        self.graph[value].ty.overlaps(Type::NIL).then(|| self.has_type(value, Type::NIL))
    }

    fn set_bits_if(&mut self, condition: V, table: V, (width, offset): (Width, i32), bits: u32) {
        let old = self.load(width, table, offset);
        let with_bits = self.with_constant(Binary::Or, old, bits);
        let new = self.select(condition, with_bits, old);
        self.store(width, table, offset, new);
    }

    fn note_removal_if(&mut self, condition: V, table: V) {
        self.set_bits_if(condition, table, (Width::Byte, layout::FLAGS), PLACES_AT_ONCE.into());
    }

    fn note_born_nil_if(&mut self, condition: V, table: V, index: u8) {
        self.set_bits_if(condition, table, (Width::Half, layout::TABLE_HINT), History::bit(index.into()));
    }

    /// Goes with storing `value` under a key that the table has.
    pub(super) fn note_store(&mut self, table: V, value: Node) {
        if let Some(is_nil) = self.nil_test(value) {
            self.note_removal_if(is_nil, table);
        }
    }

    /// Goes with `value` being the first of a field. As in the interpreter, nil counts as a removal if that `is_last` of
    /// those that there is room for.
    pub(super) fn note_first_value(&mut self, table: V, index: u8, value: Node, is_last: bool) {
        match self.nil_test(value) {
            Some(is_nil) if is_last => self.note_removal_if(is_nil, table),
            Some(is_nil) => self.note_born_nil_if(is_nil, table, index),
            None => {}
        }
    }

    /// The same, where only the table knows how much room there is.
    pub(super) fn note_added_field(&mut self, table: V, index: u8, value: Node) {
        let is_noted = self.follows_order() && usize::from(index) < NOTED_FIELDS;
        let Some(is_nil) = self.nil_test(value).filter(|_| is_noted) else { return };
        self.unless_rare(
            is_nil,
            |_| {},
            |this| {
                let capacity = this.load(Width::Byte, table, layout::TABLE_FIELD_CAPACITY);
                let is_last = this.equals(capacity, index + 1);
                let has_successors = this.not(is_last);
                this.note_removal_if(is_last, table);
                this.note_born_nil_if(has_successors, table, index);
            },
        );
    }

    /// Leaves unless the value of `node` can become the new field `index` with no more than a note.
    pub(super) fn require_pending_field(&mut self, node: Node, index: u8) {
        if !self.follows_order() {
            return;
        }
        let [table] = self.words(node);
        let mut needs_runtime = self.has_flags(table, PLACES_AT_ONCE);
        if let Some(is_nil) =
            self.nil_test(self.graph[node].args[2]).filter(|_| usize::from(index) >= NOTED_FIELDS)
        {
            needs_runtime = self.either(needs_runtime, is_nil);
        }
        let can_wait = self.not(needs_runtime);
        self.require(can_wait, node);
    }

    pub(super) fn may_insert(&mut self, node: Node, field: Field) -> V {
        let args = &self.graph[node].args;
        let table = self.word(args[0]);
        let index = self.field_offset(field, args[0]) as usize / SLOT;
        let was_nil = self.has_type(args[1], Type::NIL);
        let history = self.load(Width::Half, table, layout::TABLE_HINT);
        let mut is_special = self.emit(Op::AnyBits(history, History::bit(index) as i32));
        if let Some(is_nil) = self.nil_test(args[2]) {
            let has_removal = self.has_flags(table, PLACES_AT_ONCE);
            let is_first_value = self.not(has_removal);
            let is_born_nil = self.both(is_nil, is_first_value);
            is_special = self.either(is_special, is_born_nil);
        }
        self.both(was_nil, is_special)
    }

    /// The reference's next search for a border starts from `border`.
    pub(super) fn note_border(&mut self, table: V, border: V) {
        if self.vm.rules().runtime.border_search == BorderSearch::NearHint {
            return self.store(Width::Half, table, layout::TABLE_HINT, border);
        }
        let size = self.load(Width::Half, table, layout::TABLE_ARRAY_SIZE);
        let below = self.plus(size, -1);
        let lower_bits = self.binary(Binary::And, below, size);
        let is_power = self.equals(lower_bits, 0);
        let half = self.with_constant(Binary::ShiftRight, size, 1);
        let is_high = self.compare(Relation::Above, border, half);
        let moves = self.both(is_power, is_high);
        self.move_hint_if(moves, table, border);
    }

    fn move_hint_if(&mut self, condition: V, table: V, hint: V) {
        let moves = self.fork(condition, false);
        let (moved, ()) = self.within(moves, |this| this.store(Width::Half, table, layout::TABLE_HINT, hint));
        self.join([], (moved, []));
    }

    /// The reference's limit rises to a `key` that is within its array part.
    pub(super) fn note_miss(&mut self, table: V, key: V) {
        let [size, limit] = [layout::TABLE_ARRAY_SIZE, layout::TABLE_HINT]
            .map(|offset| self.load(Width::Half, table, offset));
        let is_higher = self.compare(Relation::Above, key, limit);
        let is_inside = self.compare(Relation::BelowOrEqual, key, size);
        let rises = self.both(is_higher, is_inside);
        self.move_hint_if(rises, table, key);
    }

    /// Taking off the element `last` reads it first.
    pub(super) fn note_pop(&mut self, table: V, last: V) {
        if self.vm.rules().runtime.border_search == BorderSearch::MovingLimit {
            let [size, limit] = [layout::TABLE_ARRAY_SIZE, layout::TABLE_HINT]
                .map(|offset| self.load(Width::Half, table, offset));
            let is_inside = self.compare(Relation::Below, last, size);
            let reached = self.select(is_inside, last, size);
            let is_higher = self.compare(Relation::Above, reached, limit);
            self.move_hint_if(is_higher, table, reached);
        }
    }
}
