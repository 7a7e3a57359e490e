//! `next`: the array part in ascending order, and then the other keys, by their nodes (`order`) or as inserted.

use std::ops::Range;

use super::order::hash;
use super::order::placement::Holder;
use super::{DICTIONARY, ENTRY, Key, Shapes, Table};
use crate::exec::Result;
use crate::heap::Gc;
use crate::state::Vm;
use crate::value::{SLOT, SlotRef, Tag, Val};

/// An array is taken to be draining once so many traversals have passed so many nils at its start.
const DRAINING_SCANS: u32 = 16;
const DRAINING_NILS: usize = 256;

/// Where a traversal goes on: an index in the array, or with `FIELDS` set that of a field or of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Position(pub u32);

impl Position {
    pub const START: Position = Position(0);
    pub const FIELDS: u32 = 1 << 31;

    #[inline(always)]
    fn after_field(index: usize) -> Position {
        Position(Position::FIELDS + index as u32 + 1)
    }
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

    /// Whether any field holds `object`.
    pub fn has_field_with(self, shapes: &Shapes, object: Val) -> bool {
        let stride = if self.is(DICTIONARY) { ENTRY } else { SLOT };
        let mut slots = (0..self.field_count(shapes)).map(|index| self.fields.plus_bytes(index * stride));
        slots.any(|slot| slot.read::<u64>(0) == object.bits && slot.tag() == object.tag)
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

    /// The index of one of the table's fields.
    #[inline(always)]
    pub fn index_of(self, slot: SlotRef) -> usize {
        if self.is(DICTIONARY) { self.offset_of(slot) / ENTRY } else { self.offset_of(slot) / SLOT }
    }

    /// Works out the order of the keys. Positions hold from then until the next insertion.
    #[inline(always)]
    pub fn prepare_traversal(self, vm: &mut Vm) -> Result<()> {
        if self.is_order_unknown(vm) { self.catch_up(vm) } else { Ok(()) }
    }

    /// Every key and value of a table that has been prepared, or else in the order of insertion.
    #[inline]
    pub fn entries(self, vm: &Vm) -> impl Iterator<Item = (Val, Val)> {
        let mut step = self.stepper(vm);
        std::iter::from_fn(move || step(vm))
    }

    /// What gives each of `entries` in turn, and does not hold on to the state.
    #[inline]
    pub fn stepper(self, vm: &Vm) -> impl FnMut(&Vm) -> Option<(Val, Val)> + use<> {
        let is_prepared = !self.is_order_unknown(vm);
        let mut position = Position::START;
        move |vm| {
            let (after, key, value) =
                if is_prepared { self.next_from(vm, position) } else { self.next_as_inserted(vm, position) }?;
            position = after;
            Some((key, value))
        }
    }

    /// The first key and value at or after `position`, and the position after them.
    #[inline(always)]
    pub fn next_from(self, vm: &Vm, position: Position) -> Option<(Position, Val, Val)> {
        if let Some(seed) = vm.shuffle_seed {
            return self.next_shuffled(vm, seed, position);
        }
        let Some(placement) = self.placement(vm) else { return self.next_as_inserted(vm, position) };
        if let Some(found) = self.next_element(vm, position, self.extent().min(self.size as usize)) {
            return Some(found);
        }
        self.next_field(vm, position, placement.node_count(), |node| {
            Some(self.held_by(&vm.shapes, placement.holder_at(node)?))
        })
    }

    #[inline(always)]
    fn next_as_inserted(self, vm: &Vm, position: Position) -> Option<(Position, Val, Val)> {
        if let Some(found) = self.next_element(vm, position, self.extent()) {
            return Some(found);
        }
        self.next_field(vm, position, self.field_count(&vm.shapes), |index| {
            Some(self.held_by(&vm.shapes, Holder::Field(index as u32)))
        })
    }

    #[inline(always)]
    fn next_element(self, vm: &Vm, position: Position, end: usize) -> Option<(Position, Val, Val)> {
        let mut index = position.0 as usize;
        if index < end && self.element(index).is_nil() {
            index = self.pass_holes(index, end);
        }
        (index < end).then(|| (Position(index as u32 + 1), vm.integer(index as i64 + 1), self.element(index)))
    }

    /// The index of the first element from `start` on that is not nil, or else `end` or more.
    #[inline(never)]
    fn pass_holes(self, start: usize, end: usize) -> usize {
        let from = start.max(self.skipped()).min(end);
        let holes = self.element_tags()[from..end].iter().take_while(|&&tag| tag == Tag::Nil).count();
        let found = from + holes;
        let is_long_scan = start == 0 && found >= DRAINING_NILS && self.size > 0;
        if is_long_scan && (self.skips_start() || self.count_long_scan() >= DRAINING_SCANS) {
            self.skip(found);
        }
        found
    }

    /// The count is in the payload of the first element, which is nil. What was there before only makes it start at 0.
    fn count_long_scan(self) -> u32 {
        const COUNTING: u64 = 0xc0c0_c0c0 << 32;
        let count = u32::try_from(self.element(0).bits ^ COUNTING).map_or(1, |count| count.saturating_add(1));
        self.put_element(0, Val { bits: COUNTING | u64::from(count), tag: Tag::Nil });
        count
    }

    /// A removed key at this node, or in this field if there is no placement, may be getting a value again.
    #[inline(always)]
    pub(super) fn note_value_at(self, place: usize) {
        if self.is(DICTIONARY) {
            self.dictionary().lower_first(place);
        }
    }

    /// `at` gives what is at each of the `count` places after the array.
    #[inline(always)]
    fn next_field(
        self,
        vm: &Vm,
        position: Position,
        count: usize,
        at: impl Fn(usize) -> Option<(Val, Val)>,
    ) -> Option<(Position, Val, Val)> {
        let is_start = position.0 < Position::FIELDS;
        let knows_first = is_start && self.is(DICTIONARY) && !self.has_own_shape();
        let start = if knows_first {
            self.dictionary().first()
        } else {
            position.0.saturating_sub(Position::FIELDS) as usize
        };
        let found = vm.first_living(start..count, at);
        if knows_first {
            self.dictionary()
                .set_first(found.map_or(count, |(after, ..)| (after.0 - Position::FIELDS - 1) as usize));
        }
        found
    }

    /// Whether `position` is the one after the integer key that equals it.
    #[inline(always)]
    pub fn is_in_array_order(self, vm: &Vm, position: Position) -> bool {
        (1..=self.size).contains(&position.0) && vm.shuffle_seed.is_none()
    }

    /// What follows `key`, as `next_from` has it. None where `position_after` is. If `hint` is the position after the
    /// field of `key`, that spares looking the key up.
    #[inline(always)]
    pub fn next_after(self, vm: &mut Vm, hint: Position, key: Val) -> Option<Option<(Position, Val, Val)>> {
        match self.next_by_hint(vm, hint, key) {
            None => self.next_after_key(vm, key),
            found => found,
        }
    }

    #[inline(never)]
    fn next_after_key(self, vm: &mut Vm, key: Val) -> Option<Option<(Position, Val, Val)>> {
        let position = if key.is_nil() {
            self.prepare_traversal(vm).ok().map(|()| Position::START)
        } else {
            self.position_after(vm, key)
        };
        Some(self.next_from(vm, position?))
    }

    /// Declines unless the hint is right, and the keys are fields whose order is known. Each kind of table has a loop
    /// of its own.
    #[inline(always)]
    fn next_by_hint(self, vm: &Vm, hint: Position, key: Val) -> Option<Option<(Position, Val, Val)>> {
        let place = hint.0.checked_sub(Position::FIELDS + 1).filter(|_| vm.shuffle_seed.is_none())? as usize;
        if self.is(DICTIONARY) {
            let dictionary = self.dictionary();
            let field = |index| (dictionary.entry(index).key(), dictionary.entry(index).get());
            self.walk_fields(vm, (place, key), dictionary.used(), field)
        } else {
            let keys = &vm.shapes[self.shape].keys[..];
            let field = |index: usize| (keys[index].into(), (self.fields + index).get());
            self.walk_fields(vm, (place, key), keys.len(), field)
        }
    }

    #[inline(always)]
    fn walk_fields(
        self,
        vm: &Vm,
        last: (usize, Val),
        count: usize,
        field: impl Fn(usize) -> (Val, Val),
    ) -> Option<Option<(Position, Val, Val)>> {
        let Some(placement) = self.placement(vm) else {
            return if self.is_order_unknown(vm) {
                None
            } else {
                vm.walk(last, count, |index| Some(field(index)))
            };
        };
        if self.overflow != 0 || self.is(DICTIONARY) && placement.known_fields() < count {
            return None;
        }
        vm.walk(last, placement.node_count(), |node| match placement.holder_at(node)? {
            Holder::Field(index) => Some(field(index as usize)),
            Holder::Overflow(_) => None,
        })
    }

    /// The position after `key`, or the start for nil. None if the table does not have the key, not even as a removed
    /// one, or cannot be prepared.
    #[inline(never)]
    pub fn position_after(self, vm: &mut Vm, key: Val) -> Option<Position> {
        self.prepare_traversal(vm).ok()?;
        if key.is_nil() {
            return Some(Position::START);
        }
        // A whole float is stored as the integer, where that is another value, and `next` does not convert.
        if vm.rules.number.integers && key.tag == Tag::Float && key.as_index().is_some() {
            return None;
        }
        let key = Key::new(key)?;
        let element = key.as_array_key().filter(|&key| key <= self.span());
        let field = || self.removed_or_live_field(vm, key);
        if let Some(seed) = vm.shuffle_seed {
            let index =
                element.map(|key| key as usize - 1).or_else(|| Some(self.span() as usize + field()?))?;
            return Some(self.shuffled_position_after(vm, seed, index));
        }
        let Some(placement) = self.placement(vm) else {
            return element.map(Position).or_else(|| field().map(Position::after_field));
        };
        let holder = match element {
            Some(key) if key <= self.size => return Some(Position(key)),
            Some(key) => Some(Holder::Overflow(key - self.size - 1)),
            None => field().map(|index| Holder::Field(index as u32)),
        };
        let node = holder.and_then(|holder| placement.node_of(holder)).or_else(|| {
            // The table forgets a removed key that is at home.
            let count = Some(placement.node_count()).filter(|&count| count > 0 && vm.is_repeatable(key))?;
            Some(hash::home(key.value, count, vm.rules.runtime.number_hash))
                .filter(|&node| placement.is_vacated(node))
        });
        node.map(Position::after_field)
    }

    fn removed_or_live_field(self, vm: &Vm, key: Key) -> Option<usize> {
        if !self.is(DICTIONARY) {
            return vm.shapes[self.shape].find(key.as_short()?);
        }
        let dictionary = self.dictionary();
        dictionary.find(key).or_else(|| dictionary.find_released(key)).map(|entry| self.index_of(entry))
    }
}

impl Vm {
    /// The first of `places` that has a value.
    #[inline(always)]
    fn first_living(
        &self,
        places: Range<usize>,
        at: impl Fn(usize) -> Option<(Val, Val)>,
    ) -> Option<(Position, Val, Val)> {
        for place in places {
            if let Some((key, value)) = at(place)
                && !value.is_nil()
            {
                return Some((Position::after_field(place), self.key_as_value(key), value));
            }
        }
        None
    }

    /// Goes on from `place`, which is one of `count`. None if `key` is not there.
    #[inline(always)]
    fn walk(
        &self,
        (place, key): (usize, Val),
        count: usize,
        at: impl Fn(usize) -> Option<(Val, Val)>,
    ) -> Option<Option<(Position, Val, Val)>> {
        if place >= count {
            return None;
        }
        let known = self.key_as_value(at(place)?.0);
        if known.bits != key.bits || known.tag != key.tag {
            return None;
        }
        Some(self.first_living(place + 1..count, at))
    }

    /// A key as the version has it, which may have no integers.
    #[inline(always)]
    pub(super) fn key_as_value(&self, key: Val) -> Val {
        if key.tag == Tag::Int { self.integer(key.bits as i64) } else { key }
    }
}
