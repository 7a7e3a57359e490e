//! Giving values registers, and slots of the native frame when those run out.
//!
//! Invariant: on the current path each live value is in the register that `Assignment` says, or else in its slot. A
//! value has one slot for all its life.

use super::Emitter;
use super::liveness::Position;
use super::moves::Location;
use super::register_set::{Register, RegisterSet};
use crate::machine::{Class, Op, V};

/// What the registers hold, at one place on one path.
#[derive(Clone)]
pub struct Assignment {
    holders: [Option<V>; Register::COUNT],
    pub taken: RegisterSet,
    /// Those whose values are in their slots too.
    pub stored: RegisterSet,
}

impl Default for Assignment {
    fn default() -> Assignment {
        Assignment { holders: [None; _], taken: RegisterSet::NONE, stored: RegisterSet::NONE }
    }
}

impl Assignment {
    pub fn holder(&self, register: Register) -> Option<V> {
        self.holders[register.index()]
    }

    pub fn entries(&self) -> impl Iterator<Item = (Register, V)> {
        self.taken.iter().filter_map(|register| Some((register, self.holder(register)?)))
    }

    pub fn find(&self, value: V) -> Option<Register> {
        self.taken.iter().find(|&register| self.holder(register) == Some(value))
    }

    /// Whether the slot of `value`, which is live, has it.
    pub fn has_stored(&self, value: V) -> bool {
        self.find(value).is_none_or(|register| self.stored.contains(register))
    }

    pub fn hold(&mut self, register: Register, value: V, is_stored: bool) {
        self.holders[register.index()] = Some(value);
        self.taken = self.taken.with(register);
        self.stored = if is_stored { self.stored.with(register) } else { self.stored.without(register) };
    }

    pub fn free(&mut self, register: Register) {
        self.holders[register.index()] = None;
        self.taken = self.taken.without(register);
    }
}

/// The words of the native frame. Values of one class whose spans do not overlap may share some. A vector starts at
/// an even one.
pub struct Slots {
    by_value: Vec<Option<u32>>,
    /// Each with its class, and the last position at which it is in use.
    given: Vec<(u32, Class, Position)>,
    pub count: u32,
}

impl Slots {
    pub fn new(value_count: usize) -> Slots {
        Slots { by_value: vec![None; value_count], given: Vec::new(), count: 0 }
    }
}

impl Emitter<'_> {
    pub(super) fn class_of(&self, value: V) -> Class {
        self.graph[value].class()
    }

    pub(super) fn slot_of(&mut self, value: V) -> u32 {
        let span = self.liveness.span(value);
        let class = self.class_of(value);
        let Slots { by_value, given, count } = &mut self.slots;
        *by_value[value.index()].get_or_insert_with(|| {
            if let Some(idle) = given.iter_mut().find(|slot| slot.1 == class && slot.2 < span.start) {
                idle.2 = span.end;
                return idle.0;
            }
            let words = if class == Class::Vector { 2 } else { 1 };
            let slot = count.next_multiple_of(words);
            *count = slot + words;
            given.push((slot, class, span.end));
            slot
        })
    }

    pub(super) fn register_of(&self, value: V) -> Option<Register> {
        match self.graph[value] {
            Op::Pinned => Some(Register::pinned(value)),
            _ => {
                self.last_registers[value.index()].filter(|&last| self.assignment.holder(last) == Some(value))
            }
        }
    }

    /// Where `value` is now. It is neither a condition nor folded.
    pub(super) fn location_of(&mut self, value: V) -> Location {
        match self.graph[value] {
            Op::Int(n) => Location::Constant(n as u64),
            Op::Float(bits) => Location::Constant(bits),
            _ => self
                .register_of(value)
                .map_or_else(|| Location::Slot(self.slot_of(value)), Location::Register),
        }
    }

    pub(super) fn hold(&mut self, register: Register, value: V, is_stored: bool) {
        self.assignment.hold(register, value, is_stored);
        self.last_registers[value.index()] = Some(register);
    }

    pub(super) fn lock(&mut self, register: Register) -> Register {
        self.locked = self.locked.with(register);
        register
    }

    pub(super) fn dies_here(&self, value: V) -> bool {
        self.last_uses[value.index()] <= self.now
    }

    /// Frees the registers of what `op` needs for the last time. They stay locked.
    pub(super) fn release_dead(&mut self, op: Op) {
        self.liveness.visit_uses(op, &mut |used, _| self.release_if_unused(used));
    }

    pub(super) fn release_if_unused(&mut self, value: V) {
        if let Some(register) = self.register_of(value).filter(|_| self.dies_here(value)) {
            self.assignment.free(register);
        }
    }

    pub(super) fn free_registers(&self, class: Class) -> RegisterSet {
        RegisterSet::of(class) - self.assignment.taken - self.locked
    }

    /// How far off the next use of `value` is, with all uses in the innermost loop nearer than any other.
    fn distance_to_use(&self, value: V) -> u64 {
        const AFTER_LOOP: u64 = 1 << 32;
        let next = |range| self.liveness.uses_within(value, range).first().map(|&at| u64::from(at));
        let in_loop = self.flow.within(self.block).and_then(|id| {
            let body = self.positions_of_loop(id);
            next(self.now..body.end).or_else(|| Some(u64::from(body.end) + next(body)?))
        });
        in_loop.or_else(|| Some(AFTER_LOOP + next(self.now..Position::MAX)?)).unwrap_or(u64::MAX)
    }

    /// Has the value in `register`, if any, be in its slot alone.
    pub(super) fn evict(&mut self, register: Register) {
        let Some(value) = self.assignment.holder(register) else { return };
        if !self.assignment.stored.contains(register) {
            let slot = self.slot_of(value);
            self.asm.copy(self.class_of(value), Location::Slot(slot), Location::Register(register));
        }
        self.assignment.free(register);
    }

    /// Empties the registers in `needed`, into free ones among `refuges` as far as those go.
    pub(super) fn vacate(&mut self, needed: RegisterSet, refuges: RegisterSet) {
        for register in (needed & self.assignment.taken).iter() {
            let value = self.assignment.holder(register).expect("it is taken");
            let class = self.class_of(value);
            let Some(refuge) = ((self.free_registers(class) & refuges) - needed).first() else {
                self.evict(register);
                continue;
            };
            self.asm.copy(class, Location::Register(refuge), Location::Register(register));
            self.hold(refuge, value, self.assignment.stored.contains(register));
            self.assignment.free(register);
        }
    }

    /// The register that would spare a move when `value` goes to a phi, or back to where it was.
    fn preference(&self, value: V) -> Option<Register> {
        const LONGEST_CHAIN: usize = 3;
        let chain = std::iter::successors(Some(value), |&from| self.liveness.destinations[from.index()]);
        chain.take(1 + LONGEST_CHAIN).find_map(|each| self.last_registers[each.index()])
    }

    /// A free register for `value`, which it locks. It may be one of `reusable` even if that is locked, and is the
    /// first of those unless a phi prefers another.
    fn choose_register(&mut self, value: V, reusable: RegisterSet) -> Register {
        let all = RegisterSet::of(self.class_of(value));
        let reusable = (reusable & all) - self.assignment.taken;
        let free = self.free_registers(self.class_of(value));
        let preferred = self.preference(value).filter(|&register| (free | reusable).contains(register));
        let chosen = preferred.or(reusable.first()).or(free.first()).unwrap_or_else(|| {
            let holders =
                self.assignment.entries().filter(|&(register, _)| (all - self.locked).contains(register));
            let (victim, _) = holders
                .max_by_key(|&(_, holder)| self.distance_to_use(holder))
                .expect("no operation needs all the registers");
            self.evict(victim);
            victim
        });
        if let Some(phi) = self.liveness.destinations[value.index()] {
            self.last_registers[phi.index()].get_or_insert(chosen);
        }
        self.lock(chosen)
    }

    /// The register for the result of the current operation, once that has locked its operands. It may be one of
    /// `reusable` whose value dies here.
    pub(super) fn define(&mut self, value: V, reusable: RegisterSet) -> Register {
        self.release_dead(self.graph[value]);
        let register = self.choose_register(value, reusable);
        self.hold(register, value, false);
        register
    }

    /// A locked register with `value`. A constant goes in the scratch register of its class.
    pub(super) fn in_register(&mut self, value: V) -> Register {
        let class = self.class_of(value);
        let source = self.location_of(value);
        let register = match source {
            Location::Register(register) => return self.lock(register),
            Location::Constant(_) => Register::scratch(class),
            Location::Slot(_) => {
                let register = self.choose_register(value, RegisterSet::NONE);
                self.hold(register, value, true);
                register
            }
        };
        self.asm.copy(class, Location::Register(register), source);
        register
    }

    /// Where `value` will stay during the current operation. It leaves its slot only if that costs no other value.
    pub(super) fn anywhere(&mut self, value: V) -> Location {
        let has_room = !self.dies_here(value) && self.free_registers(self.class_of(value)).len() > 1;
        match self.location_of(value) {
            Location::Register(register) => Location::Register(self.lock(register)),
            Location::Slot(_) if has_room => Location::Register(self.in_register(value)),
            other => other,
        }
    }
}
