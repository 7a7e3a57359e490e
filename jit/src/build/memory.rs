//! Loads and stores, and which of them may touch the same place.

use vm::tier::{BLACK, Gc, Str, Tag, layout};

use super::facts::Key;
use super::value::Value;
use super::{Builder, runtime};
use crate::analysis::Variable;
use crate::ir::{Args, IntCC, Op, V, Width};

/// A set of kinds of places. Two accesses can touch the same place only if their kinds overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory(u128);

impl Memory {
    /// What never changes.
    pub const NONE: Memory = Memory(0);
    pub const ALL: Memory = Memory(u128::MAX);
    pub const SLOTS: Memory = Memory((1 << 48) - 1);
    pub const FIELDS: Memory = Memory(Memory::SLOTS.0 << 48);
    pub const VARIABLES: Memory = Memory(((1 << 24) - 1) << 96);
    /// A table's shape, and where its fields are.
    pub const SHAPE: Memory = Memory(1 << 120);
    pub const METATABLE: Memory = Memory(1 << 121);
    /// A table's flags, and the place and sizes of its array.
    pub const ARRAY: Memory = Memory(1 << 122);
    pub const ELEMENTS: Memory = Memory(1 << 123);
    /// Where an upvalue's variable is.
    pub const CELL: Memory = Memory(1 << 124);
    /// What only a call changes. Values that are cheap to compute again are not kept across one either.
    pub const REGISTERS: Memory = Memory(1 << 125);
    /// Whether the collector has scanned an object.
    pub const COLOUR: Memory = Memory(1 << 126);
    /// What storing under any key may change.
    pub const TABLES: Memory =
        Memory(Memory::FIELDS.0 | Memory::SHAPE.0 | Memory::ARRAY.0 | Memory::ELEMENTS.0);

    pub fn slot(index: usize) -> Memory {
        Memory(1 << (index % 48))
    }

    pub fn field(name: Gc<Str>) -> Memory {
        // Unlike the string's own hash, this is the same in every run.
        Memory(
            1 << (48
                + name.bytes().iter().fold(0usize, |sum, &byte| (sum * 31 + usize::from(byte)) & 0xffff)
                    % 48),
        )
    }

    pub fn overlaps(self, other: Memory) -> bool {
        self.0 & other.0 != 0
    }
}

impl std::ops::BitOr for Memory {
    type Output = Memory;
    fn bitor(self, other: Memory) -> Memory {
        Memory(self.0 | other.0)
    }
}

/// Where a value's payload and tag are.
#[derive(Clone, Copy)]
pub struct Place {
    pub bits: (V, i32),
    pub tag: (V, i32),
    pub memory: Memory,
}

impl Place {
    pub fn slot(address: V, offset: usize, memory: Memory) -> Place {
        Place { bits: (address, offset as i32), tag: (address, offset as i32 + layout::TAG), memory }
    }
}

impl Builder<'_> {
    pub(super) fn variable_memory(&self, variable: Variable) -> Memory {
        if self.vm.has_joined_upvalues() {
            Memory::VARIABLES
        } else {
            Memory(1 << (96 + variable.identity % 24))
        }
    }

    pub(super) fn load(&mut self, width: Width, address: V, offset: i32, memory: Memory) -> V {
        let value = self.reusable(Op::Load(width, address, offset), memory);
        self.facts.loads.entry(value).or_insert(memory);
        value
    }

    /// A load of something that changes behind the builder's back.
    pub(super) fn load_afresh(&mut self, width: Width, address: V, offset: i32) -> V {
        self.append(Op::Load(width, address, offset))
    }

    /// Notes that `memory` is written here.
    pub(super) fn clobber(&mut self, memory: Memory) {
        self.forget(memory);
        self.state.checkpoint = None;
        let mut within = self.state.within;
        while let Some(id) = within {
            self.loops[id].writes = self.loops[id].writes | memory;
            within = self.loops[id].parent;
        }
    }

    /// Notes what a load would give now.
    pub(super) fn remember(&mut self, width: Width, (address, offset): (V, i32), value: V, memory: Memory) {
        self.note(Key::Gives(Op::Load(width, address, offset)), value, memory | Memory::REGISTERS, None);
    }

    /// A store that no fact depends on, and that the interpreter may safely find done.
    pub(super) fn store_quietly(&mut self, width: Width, address: V, offset: i32, value: V) {
        self.append(Op::Store(width, address, offset, value));
    }

    /// A store to memory that the caller has clobbered, or that is new.
    pub(super) fn store(&mut self, width: Width, (address, offset): (V, i32), value: V, memory: Memory) {
        self.store_quietly(width, address, offset, value);
        self.remember(width, (address, offset), value, memory);
    }

    pub(super) fn load_value(&mut self, place: Place, known_tag: Option<Tag>) -> Value {
        let tag = match known_tag {
            Some(tag) => self.int(tag as i64),
            None => self.load(Width::Byte, place.tag.0, place.tag.1, place.memory),
        };
        let known_tag = self.known_tag(tag);
        if let Some(tag) = known_tag.filter(|&tag| tag <= Tag::True) {
            return Value::Const(tag, 0);
        }
        let width = if known_tag == Some(Tag::Float) { Width::Float } else { Width::Word };
        let bits = self.load(width, place.bits.0, place.bits.1, place.memory);
        match known_tag {
            Some(tag) => self.typed(tag, bits),
            None => Value::Dynamic { tag, bits },
        }
    }

    /// Stores in a place that the caller has clobbered, or that is new. `has_tag` if its tag is right already.
    pub(super) fn initialise(&mut self, place: Place, value: Value, has_tag: bool) {
        let value = self.real(value);
        if value.tag().is_none_or(|tag| tag > Tag::True) {
            let (width, bits) = self.payload(value);
            self.store(width, place.bits, bits, place.memory);
        }
        let tag = self.tag_word(value);
        if !has_tag {
            self.store_quietly(Width::Byte, place.tag.0, place.tag.1, tag);
        }
        self.remember(Width::Byte, place.tag, tag, place.memory);
    }

    pub(super) fn store_value(&mut self, place: Place, value: Value) {
        let value = self.real(value);
        let old_tag = self.recall(Key::Gives(Op::Load(Width::Byte, place.tag.0, place.tag.1)));
        let has_tag = value.tag().is_some() && old_tag.and_then(|tag| self.known_tag(tag)) == value.tag();
        self.clobber(place.memory);
        self.initialise(place, value, has_tag);
    }

    /// The collector's barrier for having stored `value` in `object`.
    pub(super) fn barrier(&mut self, object: V, object_tag: Tag, value: Value) {
        let value = self.real(value);
        if value.tag().is_some_and(|tag| tag < Tag::Str) || self.recall(Key::IsNew(object)).is_some() {
            return;
        }
        let flags = self.load_afresh(Width::Byte, object, layout::FLAGS);
        let (mut black, tag) = (self.and_imm(flags, BLACK.into()), self.tag_word(value));
        if value.tag().is_none() {
            // The tags of objects are those with bit 3 set.
            let is_object = self.shift_right(tag, 3);
            black = self.and(black, is_object);
        }
        let args = [object, self.int(object_tag as i64), self.bits(value), tag];
        let when = self.compare_imm(IntCC::NotEqual, black, 0);
        self.call_rarely(when, runtime!(barrier), &args);
    }

    /// Calls a function of the runtime.
    pub(super) fn call_runtime(&mut self, function: usize, args: &[V]) -> V {
        if !self.state.is_cold {
            self.note_heavy_work();
        }
        self.append(Op::Call(function, Args::new(args)))
    }

    pub(super) fn call_rarely(&mut self, when: V, function: usize, args: &[V]) {
        match self.outcome(when) {
            Some(false) => {}
            Some(true) => _ = self.call_runtime(function, args),
            None => _ = self.append(Op::RareCall { when, function, args: Args::new(args) }),
        }
    }
}
