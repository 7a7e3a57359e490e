//! Where values are at the start of a block, and the moves that put them there on each way in.
//!
//! The moves for a forward jump are written only when all paths to its target are known, into a fragment that has kept
//! its place after the jump's block.

use std::ops::Range;

use super::layout::Label;
use super::liveness::Position;
use super::moves::{self, Location, Move, Moves};
use super::register_set::{Register, RegisterSet};
use super::registers::Assignment;
use super::{Emitter, label_of};
use crate::flow::{Block, LoopId};
use crate::machine::{Class, Op, V};

/// The registers that a loop leaves free at its header, for the values that live for part of a turn.
const SPARE_REGISTERS: usize = 3;
/// A loop with this many to spare is taken to evict nothing.
const AMPLE_REGISTERS: usize = 5;

#[derive(Clone)]
pub struct Arrival {
    from: Block,
    assignment: Assignment,
    /// The fragment for the moves, if it comes by a jump.
    moves: Option<Label>,
}

impl Emitter<'_> {
    pub(super) fn positions_of_loop(&self, id: LoopId) -> Range<Position> {
        let blocks = self.flow.blocks_of(id);
        self.liveness.positions(blocks[0]).start..self.liveness.positions(blocks[blocks.len() - 1]).end + 1
    }

    /// Notes a branch to `target`, which has no other predecessor.
    pub(super) fn fall_into(&mut self, target: Block) {
        let arrival = Arrival { from: self.block, assignment: self.assignment.clone(), moves: None };
        self.arrivals[target.index()].push(arrival);
    }

    pub(super) fn jump_to(&mut self, target: Block) {
        let mut arrival = Arrival { from: self.block, assignment: self.assignment.clone(), moves: None };
        if self.flow.rank(target) <= self.flow.rank(self.block) {
            let wanted = self.arrivals[target.index()][0].assignment.clone();
            return self.move_and_jump(&arrival, target, &wanted);
        }
        let moves = self.asm.new_label();
        self.asm.jump(moves);
        self.asm.reserve(moves, self.section());
        arrival.moves = Some(moves);
        self.arrivals[target.index()].push(arrival);
    }

    /// Settles the assignment that the current block starts with.
    pub(super) fn join_arrivals(&mut self) {
        let block = self.block;
        let arrivals = std::mem::take(&mut self.arrivals[block.index()]);
        let Some(usual) = arrivals.iter().max_by_key(|arrival| !self.graph[arrival.from].is_cold) else {
            return;
        };
        let live_in = self.liveness.live_in(block);
        let mut wanted = Assignment::default();
        for (register, value) in
            usual.assignment.entries().filter(|(_, value)| live_in.binary_search(value).is_ok())
        {
            wanted.hold(register, value, arrivals.iter().all(|arrival| arrival.assignment.has_stored(value)));
        }
        match self.flow.loop_headed_by(block) {
            Some(id) => self.arrange_for_loop(id, usual, &mut wanted),
            None => self.place_phis(usual, &mut wanted, RegisterSet::ALL),
        }
        for arrival in &arrivals {
            if let Some(moves) = arrival.moves {
                self.asm.fill(moves);
                self.move_and_jump(arrival, block, &wanted);
            }
        }
        wanted.entries().for_each(|(register, value)| self.last_registers[value.index()] = Some(register));
        if self.flow.loop_headed_by(block).is_some() {
            self.arrivals[block.index()].push(Arrival {
                from: block,
                assignment: wanted.clone(),
                moves: None,
            });
        }
        self.assignment = wanted;
    }

    /// Gives each phi a free register, if there is one: one of `best` if it can, and there the one that it comes in.
    fn place_phis(&self, usual: &Arrival, wanted: &mut Assignment, best: RegisterSet) {
        let transfers = || self.liveness.transfers(self.graph[usual.from].end);
        let mut homeless = Vec::new();
        for (phi, input) in transfers() {
            match usual.assignment.find(input).filter(|&register| (best - wanted.taken).contains(register)) {
                Some(register) => wanted.hold(register, phi, false),
                None => homeless.push(phi),
            }
        }
        for phi in homeless {
            let free = RegisterSet::of(self.class_of(phi)) - wanted.taken;
            let hinted =
                self.last_registers[phi.index()].filter(|&register| (free & best).contains(register));
            if let Some(register) = hinted.or((free & best).first()).or(free.first()) {
                wanted.hold(register, phi, false);
            }
        }
    }

    /// The registers that keep their values through the calls that a turn usually makes.
    fn registers_kept_by(&self, id: LoopId) -> RegisterSet {
        let blocks = self.flow.blocks_of(id).iter().filter(|&&block| !self.graph[block].is_cold);
        let ops = blocks.flat_map(|&block| &self.graph[block].ops);
        ops.fold(RegisterSet::ALL, |kept, &value| match self.graph[value] {
            Op::LuaCall { .. } => RegisterSet::NONE,
            Op::Call(..) => kept & RegisterSet::KEPT_BY_C,
            _ => kept,
        })
    }

    /// Gives the registers to the phis, and then to the values that a turn uses most.
    fn arrange_for_loop(&self, id: LoopId, usual: &Arrival, wanted: &mut Assignment) {
        let body = self.positions_of_loop(id);
        let kept = self.registers_kept_by(id);
        let mut invariants: Vec<_> = self.liveness.live_in(self.block).to_vec();
        let use_count = |value: V| self.liveness.uses_within(value, body.clone()).len();
        invariants.sort_by_cached_key(|&value| std::cmp::Reverse(use_count(value)));

        let entering = std::mem::take(wanted);
        let mut displaced = Vec::new();
        for bank in [RegisterSet::of(Class::Word), RegisterSet::of(Class::Float)] {
            let is_of_bank = |&value: &V| (RegisterSet::of(self.class_of(value)) - bank).is_empty();
            let phis = self.liveness.transfers(self.graph[usual.from].end).map(|(phi, _)| phi);
            let unclaimed = bank.len().saturating_sub(phis.filter(is_of_bank).count());
            let candidates = invariants.iter().copied().filter(is_of_bank);
            let is_ample =
                (bank - kept).is_empty() && candidates.clone().count() + AMPLE_REGISTERS <= unclaimed;
            let room = unclaimed.saturating_sub(SPARE_REGISTERS.max((bank - kept).len()));
            let is_wanted = |&value: &V| use_count(value) > 0 || is_ample && entering.find(value).is_some();
            for value in candidates.filter(is_wanted).take(room) {
                // What is stored before the loop costs nothing to evict in it.
                let is_stored = !is_ample || entering.has_stored(value);
                match entering.find(value).filter(|&register| kept.contains(register)) {
                    Some(register) => wanted.hold(register, value, is_stored),
                    None => displaced.push((value, is_stored)),
                }
            }
        }
        self.place_phis(usual, wanted, if kept.is_empty() { RegisterSet::ALL } else { kept });
        for (value, is_stored) in displaced {
            if let Some(register) = ((RegisterSet::of(self.class_of(value)) & kept) - wanted.taken).first() {
                wanted.hold(register, value, is_stored);
            }
        }
    }

    fn location_in(&mut self, assignment: &Assignment, value: V) -> Location {
        if !self.liveness.is_placed(value) {
            return self.location_of(value);
        }
        assignment.find(value).map_or_else(|| Location::Slot(self.slot_of(value)), Location::Register)
    }

    fn move_and_jump(&mut self, arrival: &Arrival, target: Block, wanted: &Assignment) {
        let mut moves = Moves::new();
        let had = &arrival.assignment;
        for (register, value) in wanted.entries() {
            if had.holder(register) != Some(value) && !self.graph[target].phis.contains(&value) {
                let from = self.location_in(had, value);
                moves.push(Move { class: self.class_of(value), to: Location::Register(register), from });
            }
        }
        for (register, value) in had.entries().filter(|&(register, _)| !had.stored.contains(register)) {
            if self.liveness.live_in(target).binary_search(&value).is_ok() && wanted.has_stored(value) {
                let to = Location::Slot(self.slot_of(value));
                moves.push(Move { class: self.class_of(value), to, from: Location::Register(register) });
            }
        }
        for (phi, input) in self.liveness.transfers(self.graph[arrival.from].end) {
            let to = self.location_in(wanted, phi);
            let from = self.location_in(had, input);
            moves.push(Move { class: self.class_of(phi), to, from });
        }
        moves::shuffle(&mut self.asm, moves, Register::scratch(Class::Word));
        self.asm.jump(label_of(target));
    }
}
