//! The translator's picture of the stack. A value reaches its slot only when something else may look there.

use frontends::{Operand, Register};
use smallvec::SmallVec;
use vm::tier::{Registers, Top};

use super::Translator;
use crate::analysis::Variable;
use crate::graph::{Location, Node, Op, SnapshotId, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// Only memory has it. It is of this type, and may be known to be a node. Dead slots are like this too.
    Stored(Type, Option<Node>),
    /// A value that memory has too.
    Clean(Node),
    Dirty(Node),
}

impl Content {
    pub fn value(self) -> Option<Node> {
        if let Content::Clean(value) | Content::Dirty(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub content: Content,
    /// The second word of the link or header of an inlined frame.
    pub link: Option<u64>,
}

impl Slot {
    pub const UNKNOWN: Slot = Slot { content: Content::Stored(Type::VALUE, None), link: None };
}

/// What is known of the frames at a point of the graph.
#[derive(Clone, Default)]
pub struct State {
    pub slots: Vec<Slot>,
    /// Set between an instruction that gives an open count of values and the one that takes them.
    pub top: Option<Top>,
    /// The closures that have been made on the way here, and whose variables are still in their slots.
    pub open_closures: SmallVec<[Node; 2]>,
    /// An exit from which the interpreter would get here again, since nothing has been written in between.
    pub checkpoint: Option<SnapshotId>,
    /// Other code has run, which may have had the unit discarded.
    pub must_recheck: bool,
}

impl State {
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

impl Translator<'_> {
    /// Notes that the unit uses the slots before `end`.
    pub(super) fn reach(&mut self, end: usize) {
        self.assumptions.slots = self.assumptions.slots.max(end);
    }

    pub(super) fn slot_address(&mut self, index: usize) -> Node {
        self.add(Op::SlotAddress(index as u16), &[])
    }

    pub(super) fn load_slot(&mut self, location: Location) -> Node {
        let frame = self.reducer.graph.floating(Op::Frame);
        self.add(Op::Load(location), &[frame])
    }

    pub(super) fn store_slot(&mut self, location: Location, value: Node) {
        let frame = self.reducer.graph.floating(Op::Frame);
        self.add(Op::Store(location), &[frame, value]);
    }

    pub(super) fn get(&mut self, index: usize) -> Node {
        let content = match self.state.slot(index).content {
            Content::Stored(Type::VALUE, None) => {
                Content::Clean(self.load_slot(Location::Slot(index as u16)))
            }
            Content::Stored(known, origin) => {
                Content::Clean(self.add(Op::Reload(index as u16, known), origin.as_slice()))
            }
            Content::Clean(value) => Content::Clean(self.reducer.refined(value)),
            Content::Dirty(value) => Content::Dirty(self.reducer.refined(value)),
        };
        self.state.slot_mut(index).content = content;
        content.value().expect("it is loaded")
    }

    pub(super) fn get_all(&mut self, first: usize, count: usize) -> Vec<Node> {
        (first..first + count).map(|slot| self.get(slot)).collect()
    }

    pub(super) fn set(&mut self, index: usize, value: Node) {
        self.reach(index + 1);
        *self.state.slot_mut(index) =
            Slot { content: Content::Dirty(self.reducer.refined(value)), link: None };
    }

    pub(super) fn set_linked(&mut self, index: usize, value: Node, link: u64) {
        self.set(index, value);
        self.state.slots[index].link = Some(link);
    }

    /// Whether closures may change `variable`, or see it changed.
    pub(super) fn is_mutable(&self, variable: Variable) -> bool {
        !variable.is_constant || self.vm.has_joined_upvalues()
    }

    /// What tells `variable` from others.
    pub(super) fn identity_of(&self, variable: Variable) -> Option<u16> {
        (!self.vm.has_joined_upvalues()).then_some(variable.identity as u16)
    }

    /// The registers of the current frame that hold such variables before instruction `number`.
    pub(super) fn shared(&self, number: usize) -> Registers {
        let captured = self.frame.function.captured(number);
        if self.vm.has_joined_upvalues() {
            captured
        } else {
            captured.without(captured.without(self.frame.function.assigned()))
        }
    }

    /// A shared register lives in memory alone.
    fn shared_location(&self, register: Register) -> Option<Location> {
        self.shared(self.frame.number).contains(register).then(|| {
            Location::Shared(
                self.frame.slot(register) as u16,
                self.identity_of(self.frame.function.local(register)),
            )
        })
    }

    pub(super) fn read(&mut self, register: Register) -> Node {
        match self.shared_location(register) {
            Some(location) => self.load_slot(location),
            None => self.get(self.frame.slot(register)),
        }
    }

    pub(super) fn write(&mut self, register: Register, value: Node) {
        match self.shared_location(register) {
            Some(location) => self.store_slot(location, value),
            None => self.set(self.frame.slot(register), value),
        }
    }

    pub(super) fn operand(&mut self, operand: Operand) -> Node {
        match operand {
            Operand::Register(register) => self.read(register),
            _ => self.constant(self.frame.function.proto.constant(operand).expect("it is not a register")),
        }
    }

    /// Has memory hold the slot's value.
    pub(super) fn flush(&mut self, index: usize) {
        let Slot { content: Content::Dirty(value), link } = self.state.slot(index) else { return };
        match link {
            Some(link) => _ = self.add(Op::StoreLink(index as u16, link), &[value]),
            None => self.store_slot(Location::Slot(index as u16), value),
        }
        self.state.slots[index].content = Content::Clean(value);
    }

    pub(super) fn flush_from(&mut self, first: usize) {
        (first..self.state.slots.len()).for_each(|index| self.flush(index));
    }

    /// Has memory hold the values of an open count, and the top.
    pub(super) fn flush_top(&mut self, first: usize) {
        if let Some(Top::At(top)) = self.state.top {
            self.flush_from(first);
            let none = self.int(0);
            self.add(Op::SetTop(top), &[none]);
            self.state.top = Some(Top::Kept);
        }
    }

    /// The runtime has written the slots from `first` on.
    pub(super) fn overwritten_from(&mut self, first: usize) {
        self.state.slots.truncate(first);
    }

    /// Stops keeping at hand what memory has, since a call would only spill it. What checks have shown stays known.
    pub(super) fn unload_all(&mut self) {
        for slot in &mut self.state.slots {
            let (Content::Clean(value) | Content::Dirty(value)) = &mut slot.content else { continue };
            *value = self.reducer.refined(*value);
            let data = &self.reducer.graph[*value];
            if let Content::Clean(value) = slot.content
                && !data.op.is_floating()
            {
                slot.content = Content::Stored(data.ty, Some(value));
            }
        }
    }

    /// Moves to the start of instruction `number`, dropping what no longer matters there.
    pub(super) fn arrive_at(&mut self, number: usize) {
        self.frame.number = number;
        if self.state.top.is_none() {
            self.drop_dead(self.frame.function.live(number));
        }
        for index in self
            .shared(number)
            .iter()
            .map(|register| self.frame.base + register as usize)
            .collect::<SmallVec<[_; 8]>>()
        {
            if self.state.slot(index) != Slot::UNKNOWN {
                self.flush(index);
                self.state.slots[index] = Slot::UNKNOWN;
            }
        }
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
