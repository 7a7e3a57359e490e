//! Adding operations to the graph. One that has been done already is reused, and one that gives the same on
//! every turn of a loop goes before the loop.
//!
//! A load is safe only after the checks on what it reads through. Three rules keep it behind them:
//!
//! - A guard on the very values that the address is made from, or on ones in the same `Memory`, leaves a loop
//!   whenever the load can, and does so first.
//! - Where a check of such values stays in a loop, as a branch does, nothing after it leaves (`hoisting_floor`).
//! - Where a check of other values tells what a payload is, the load reads through an `Op::Checked` (`narrowing`).

use foldhash::HashMap;
use vm::tier::{ExitKind, Tag};

use super::loops::LoopId;
use super::memory::Memory;
use super::{Builder, Built};
use crate::ir::{Binary, IntCC, Op, V};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// The operation gives the fact's value.
    Gives(Op),
    /// The condition is so.
    Holds(V, bool),
    /// The integer equals the fact's value, which is a constant.
    Equals(V),
    /// The collector has not seen the object yet.
    IsNew(V),
}

struct Fact {
    value: V,
    /// Writing any of this ends it.
    memory: Memory,
    /// The loop that it was moved out of, and so holds throughout.
    hoisted_from: Option<LoopId>,
    /// The one before with the same key.
    previous: Option<usize>,
}

#[derive(Default)]
pub struct Facts {
    all: Vec<Fact>,
    latest: HashMap<Key, usize>,
    /// Those that a store can end.
    fragile: Bits,
    /// The values that have been in a `Holds` or an `Equals`. For the rest there is no need to look.
    compared: Bits,
    constants: HashMap<Op, V>,
    /// The tag of each object whose address the builder has been given.
    pub objects: HashMap<u64, Tag>,
    /// What each load reads.
    pub loads: HashMap<V, Memory>,
    /// The value as a float of each number of `Kind::Number`, by its tag and payload.
    pub float_views: HashMap<(V, V), V>,
    /// The tag that each result of `type` names.
    pub type_names: HashMap<V, V>,
}

/// A set of numbers.
#[derive(Clone, Default)]
pub struct Bits(Vec<u64>);

impl Bits {
    fn insert(&mut self, fact: usize) {
        if fact / 64 >= self.0.len() {
            self.0.resize(fact / 64 + 1, 0);
        }
        self.0[fact / 64] |= 1 << (fact % 64);
    }

    fn contains(&self, fact: usize) -> bool {
        self.0.get(fact / 64).is_some_and(|word| word >> (fact % 64) & 1 != 0)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.0[..])
    }

    pub fn intersect(&mut self, other: &Bits) {
        self.0.truncate(other.0.len());
        self.0.iter_mut().zip(&other.0).for_each(|(word, other)| *word &= other);
    }
}

impl Builder<'_> {
    /// An operation that is in no block yet.
    pub(super) fn define(&mut self, op: Op, within: Option<LoopId>) -> V {
        self.graph.ops.push(op);
        self.op_loops.push(within);
        V(self.graph.ops.len() as u32 - 1)
    }

    /// A constant or a parameter.
    pub(super) fn floating(&mut self, op: Op) -> V {
        self.facts.constants.get(&op).copied().unwrap_or_else(|| {
            let value = self.define(op, None);
            self.facts.constants.insert(op, value);
            value
        })
    }

    /// Does `op` here, whatever has been done before.
    pub(super) fn append(&mut self, op: Op) -> V {
        let value = self.define(op, self.state.within);
        self.graph.block(self.state.block).ops.push(value);
        value
    }

    pub(super) fn recall(&self, key: Key) -> Option<V> {
        let holds = |&index: &usize| {
            let hoisted_from = self.facts.all[index].hoisted_from;
            self.state.known.contains(index)
                || hoisted_from.is_some_and(|from| self.is_inside(self.state.within, from))
        };
        let latest = self.facts.latest.get(&key).copied();
        std::iter::successors(latest, |&index| self.facts.all[index].previous)
            .find(holds)
            .map(|index| self.facts.all[index].value)
    }

    pub(super) fn note(&mut self, key: Key, value: V, memory: Memory, hoisted_from: Option<LoopId>) {
        let index = self.facts.all.len();
        let previous = self.facts.latest.insert(key, index);
        self.facts.all.push(Fact { value, memory, hoisted_from, previous });
        if memory != Memory::NONE && memory != Memory::REGISTERS {
            self.facts.fragile.insert(index);
        }
        self.state.known.insert(index);
    }

    /// Ends the facts that depend on `memory`.
    pub(super) fn forget(&mut self, memory: Memory) {
        let is_call = memory.overlaps(Memory::REGISTERS);
        for (word, first) in self.state.known.0.iter_mut().zip((0..).step_by(64)) {
            let mut rest =
                if is_call { *word } else { *word & self.facts.fragile.0.get(first / 64).unwrap_or(&0) };
            while rest != 0 {
                let bit = rest.trailing_zeros() as usize;
                rest &= rest - 1;
                if self.facts.all[first + bit].memory.overlaps(memory) {
                    *word &= !(1 << bit);
                }
            }
        }
    }

    /// The outermost loop around here that an operation on `operands` and `memory` can be moved out of.
    fn hoisting_target(&self, op: Op, memory: Memory) -> Option<LoopId> {
        let can_leave = |&id: &LoopId| {
            let this = &self.loops[id];
            let is_invariant =
                op.operands().all(|operand| !self.is_inside(self.op_loops[operand.0 as usize], id));
            this.depth >= self.state.hoisting_floor && !this.assumed_writes.overlaps(memory) && is_invariant
        };
        self.enclosing_loops(self.state.within).take_while(can_leave).last()
    }

    fn append_before(&mut self, target: LoopId, op: Op) -> V {
        let value = self.define(op, self.loops[target].parent);
        self.graph.block(self.loops[target].preheader).ops.push(value);
        value
    }

    /// An operation whose value depends only on its operands and `memory`.
    pub(super) fn reusable(&mut self, op: Op, memory: Memory) -> V {
        if let Some(value) = self.recall(Key::Gives(op)) {
            return value;
        }
        let memory = memory | Memory::REGISTERS;
        let target = self.hoisting_target(op, memory);
        let value = match target {
            Some(target) => self.append_before(target, op),
            None => self.append(op),
        };
        self.note(Key::Gives(op), value, memory, target);
        value
    }

    /// The integer that `value` is known to be.
    pub(super) fn known(&self, value: V) -> Option<i64> {
        match self.graph[value] {
            Op::Int(n) => Some(n),
            _ if !self.facts.compared.contains(value.0 as usize) => None,
            _ => self.recall(Key::Equals(value)).and_then(|constant| self.known(constant)),
        }
    }

    /// What `condition` is known to be.
    pub(super) fn outcome(&self, condition: V) -> Option<bool> {
        match self.graph[condition] {
            Op::Int(n) => Some(n != 0),
            Op::Not(inner) => self.outcome(inner).map(|outcome| !outcome),
            _ if !self.facts.compared.contains(condition.0 as usize) => None,
            _ => [true, false]
                .into_iter()
                .find(|&outcome| self.recall(Key::Holds(condition, outcome)).is_some()),
        }
    }

    /// Takes it that `condition` is `outcome` from here on.
    pub(super) fn assume(&mut self, condition: V, outcome: bool, hoisted_from: Option<LoopId>) {
        self.facts.compared.insert(condition.0 as usize);
        self.note(Key::Holds(condition, outcome), condition, Memory::NONE, hoisted_from);
        match (self.graph[condition], outcome) {
            (Op::Compare(IntCC::Equal, value, constant), true)
            | (Op::Compare(IntCC::NotEqual, value, constant), false)
                if matches!(self.graph[constant], Op::Int(_)) =>
            {
                self.facts.compared.insert(value.0 as usize);
                self.note(Key::Equals(value), constant, Memory::NONE, hoisted_from);
            }
            (Op::Not(inner), _) => self.assume(inner, !outcome, hoisted_from),
            (Op::Binary(Binary::And, a, b), true) | (Op::Binary(Binary::Or, a, b), false) => {
                [a, b].into_iter().for_each(|part| self.assume(part, outcome, hoisted_from));
            }
            _ => {}
        }
    }

    /// Leaves for the interpreter unless `condition` holds.
    pub(super) fn require(&mut self, condition: V) -> Built {
        self.guard(condition, true, None)
    }

    pub(super) fn forbid(&mut self, condition: V) -> Built {
        self.guard(condition, false, None)
    }

    /// A guard with an exit of its own: one that may fail for a reason that no profile shows, so that the exit
    /// must tell which guard it was. The current instruction has changed nothing yet.
    pub(super) fn require_alone(&mut self, condition: V) -> Built {
        self.guard(condition, true, Some(ExitKind::Guard))
    }

    /// A guard that stays where it is. No fact comes of it, since what relied on one could move above it.
    pub(super) fn require_in_place(&mut self, condition: V, kind: ExitKind) {
        if self.outcome(condition) != Some(true) {
            let exit = self.new_exit(kind);
            self.append(Op::Guard(condition, true, exit));
        }
    }

    pub(super) fn guard(&mut self, condition: V, expected: bool, own_exit: Option<ExitKind>) -> Built {
        match (self.outcome(condition), self.graph[condition]) {
            (Some(outcome), _) if outcome == expected => return Ok(()),
            (Some(_), _) => return self.leave(own_exit),
            (_, Op::Not(inner)) => return self.guard(inner, !expected, own_exit),
            (_, Op::Binary(joint @ (Binary::And | Binary::Or), a, b))
                if (joint == Binary::And) == expected =>
            {
                return self.guard(a, expected, own_exit).and_then(|()| self.guard(b, expected, own_exit));
            }
            _ => {}
        }
        let target = self.hoisting_target(Op::Propagate(condition), Memory::REGISTERS);
        if let Some(target) = target {
            self.blame(self.loops[target].exit, (self.frame.function.proto, self.frame.number));
            self.append_before(target, Op::Guard(condition, expected, self.loops[target].exit));
        } else {
            let exit = self.exit_for_guard(own_exit);
            self.append(Op::Guard(condition, expected, exit));
        }
        self.assume(condition, expected, target);
        Ok(())
    }
}
