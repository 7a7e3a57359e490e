//! The builder's picture of the stack. A value reaches its slot only when something else may look there.

use frontends::{Operand, Register};
use vm::tier::{Registers, SLOT, Tag, Top, layout};

use super::Builder;
use super::facts::Bits;
use super::loops::LoopId;
use super::memory::{Memory, Place};
use super::removal::Removal;
use super::value::Value;
use crate::ir::{Block, ExitId, V, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Whatever memory has, whose tag may be known. Dead slots are like this too.
    Stored(Option<Tag>),
    /// A value that memory has too.
    Clean(Value),
    Dirty(Value),
}

impl Content {
    pub fn value(self) -> Option<Value> {
        match self {
            Content::Stored(_) => None,
            Content::Clean(value) | Content::Dirty(value) => Some(value),
        }
    }

    pub fn tag(self) -> Option<Tag> {
        if let Content::Stored(tag) = self { tag } else { self.value()?.tag() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub content: Content,
    /// The second word of the link or header of an inlined frame.
    pub link: Option<u64>,
}

impl Slot {
    pub const UNKNOWN: Slot = Slot { content: Content::Stored(None), link: None };
}

/// All that is known at a point of the graph.
#[derive(Clone)]
pub struct State {
    pub block: Block,
    /// The address of slot 0. A call may move the stack, and gives it anew.
    pub origin: V,
    pub slots: Vec<Slot>,
    /// The removed objects that slots refer to.
    pub removed: Vec<Removal>,
    /// Set between an instruction that gives an open count of values and the one that takes them.
    pub top: Option<Top>,
    /// The facts that hold.
    pub known: Bits,
    /// An exit from which the interpreter would get here again, since nothing has been written in between.
    pub checkpoint: Option<ExitId>,
    /// Other code has run, which may have had the unit discarded.
    pub must_recheck: bool,
    pub within: Option<LoopId>,
    /// Nothing moves out of loops that are less deep than this.
    pub hoisting_floor: usize,
    pub is_cold: bool,
}

impl Default for State {
    fn default() -> State {
        State {
            block: Block(0),
            origin: V(0),
            slots: Vec::new(),
            removed: Vec::new(),
            top: None,
            known: Bits::default(),
            checkpoint: None,
            must_recheck: false,
            within: None,
            hoisting_floor: 0,
            is_cold: false,
        }
    }
}

impl State {
    pub fn bytes(&self) -> usize {
        size_of::<State>() + size_of_val(&self.slots[..]) + self.known.bytes()
    }

    pub fn slot(&self, index: usize) -> Slot {
        self.slots.get(index).copied().unwrap_or(Slot::UNKNOWN)
    }

    pub fn slot_mut(&mut self, index: usize) -> &mut Slot {
        if index >= self.slots.len() {
            self.slots.resize(index + 1, Slot::UNKNOWN);
        }
        &mut self.slots[index]
    }
}

impl Builder<'_> {
    /// Notes that the unit uses the slots before `end`.
    pub(super) fn reach(&mut self, end: usize) {
        self.details.slots = self.details.slots.max(end);
    }

    pub(super) fn slot_address(&mut self, index: usize) -> V {
        self.add_imm(self.state.origin, (index * SLOT) as i64)
    }

    fn slot_place(&self, index: usize) -> Place {
        Place::slot(self.state.origin, index * SLOT, Memory::slot(index))
    }

    pub(super) fn get(&mut self, index: usize) -> Value {
        let content = match self.state.slot(index).content {
            Content::Stored(tag) => Content::Clean(self.load_value(self.slot_place(index), tag)),
            Content::Clean(value) => Content::Clean(self.refined(value)),
            Content::Dirty(value) => Content::Dirty(self.refined(value)),
        };
        self.state.slot_mut(index).content = content;
        content.value().expect("it is loaded")
    }

    pub(super) fn set(&mut self, index: usize, value: Value) {
        self.reach(index + 1);
        let value = self.refined(value);
        *self.state.slot_mut(index) = Slot { content: Content::Dirty(value), link: None };
    }

    /// The registers of the current frame that closures may change, or see changed, before instruction `number`.
    pub(super) fn shared(&self, number: usize) -> impl Iterator<Item = Register> + use<> {
        let (function, may_be_joined) = (self.frame.function.clone(), self.vm.has_joined_upvalues());
        function
            .captured(number)
            .iter()
            .filter(move |&register| may_be_joined || function.is_ever_assigned(register))
    }

    /// A shared register lives in memory alone.
    fn shared_place(&self, register: Register) -> Option<Place> {
        let function = &self.frame.function;
        let is_shared = function.captured(self.frame.number).contains(register)
            && (self.vm.has_joined_upvalues() || function.is_ever_assigned(register));
        let place = is_shared.then(|| self.slot_place(self.frame.slot(register)))?;
        Some(Place { memory: place.memory | self.variable_memory(function.local(register)), ..place })
    }

    pub(super) fn read(&mut self, register: Register) -> Value {
        match self.shared_place(register) {
            Some(place) => self.load_value(place, None),
            None => self.get(self.frame.slot(register)),
        }
    }

    pub(super) fn write(&mut self, register: Register, value: Value) {
        match self.shared_place(register) {
            Some(place) => self.store_value(place, value),
            None => self.set(self.frame.slot(register), value),
        }
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Register(register) => self.read(register),
            _ => self.frame.function.proto.constant(operand).expect("it is not a register").into(),
        }
    }

    pub(super) fn replace_everywhere(&mut self, old: Value, new: Value) {
        for slot in &mut self.state.slots {
            if let Content::Clean(value) | Content::Dirty(value) = &mut slot.content
                && *value == old
            {
                *value = new;
            }
        }
    }

    /// Has memory hold the slot's value.
    pub(super) fn flush(&mut self, index: usize) {
        let Slot { content: Content::Dirty(value), link } = self.state.slot(index) else { return };
        let (value, place) = (self.real(value), self.slot_place(index));
        self.clobber(place.memory);
        if let Some(link) = link {
            let (bits, link) = (self.bits(value), self.address(link));
            self.store(Width::Word, place.bits, bits, place.memory);
            self.store_quietly(Width::Word, place.tag.0, place.tag.1, link);
        } else {
            self.initialise(place, value, false);
        }
        self.state.slots[index].content = Content::Clean(value);
    }

    pub(super) fn flush_from(&mut self, first: usize) {
        (first..self.state.slots.len()).for_each(|index| self.flush(index));
    }

    /// The value that the runtime has just put in a slot that is not in use.
    pub(super) fn take_scratch(&mut self, index: usize) -> Value {
        let place = self.slot_place(index);
        let tag = self.load_afresh(Width::Byte, place.tag.0, place.tag.1);
        Value::Dynamic { tag, bits: self.load_afresh(Width::Word, place.bits.0, place.bits.1) }
    }

    /// Has memory hold the values of an open count, and the top.
    pub(super) fn flush_top(&mut self, first: usize) {
        if let Some(Top::At(top)) = self.state.top {
            self.flush_from(first);
            self.state.checkpoint = None;
            let top = self.slot_address(top.into());
            self.store_quietly(Width::Word, self.vm_pointer, layout::VM_TOP, top);
            self.state.top = Some(Top::Kept);
        }
    }

    /// The runtime has written the slots from `first` on.
    pub(super) fn overwritten_from(&mut self, first: usize) {
        self.state.slots.truncate(first);
        self.clobber(Memory::SLOTS);
    }

    /// Stops keeping in registers what memory has, since a call would only spill it.
    pub(super) fn unload_all(&mut self) {
        for slot in &mut self.state.slots {
            if let Content::Clean(value @ (Value::Typed(..) | Value::Dynamic { .. })) = slot.content {
                slot.content = Content::Stored(value.tag());
            }
        }
    }

    /// Moves to the start of instruction `number`, dropping what no longer matters there.
    pub(super) fn arrive_at(&mut self, number: usize) {
        self.frame.number = number;
        let (base, live) = (self.frame.base, self.frame.function.live(number));
        if self.state.top.is_none() {
            self.drop_dead(live);
        }
        for index in self.shared(number).map(|register| base + register as usize) {
            if self.state.slot(index) != Slot::UNKNOWN {
                self.flush(index);
                self.forget(Memory::slot(index));
                self.state.slots[index] = Slot::UNKNOWN;
            }
        }
        self.drop_unreached_objects();
    }

    fn drop_dead(&mut self, live: Registers) {
        let base = self.frame.base;
        self.state.slots.truncate(base + live.end());
        for (register, slot) in self.state.slots.iter_mut().skip(base).enumerate() {
            if !live.contains(register as Register) {
                *slot = Slot::UNKNOWN;
            }
        }
    }
}
