//! Moves that take place all at once: each reads what was there before any.

use smallvec::SmallVec;

use super::assembler::Assembler;
use super::register_set::{Register, RegisterSet};
use crate::machine::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Register),
    /// A word of the native frame.
    Slot(u32),
    Constant(u64),
}

impl Location {
    /// What it is called once so many words have been pushed below the frame.
    pub fn below(self, pushed: u32) -> Location {
        if let Location::Slot(index) = self { Location::Slot(index + pushed) } else { self }
    }

    pub fn registers(self) -> RegisterSet {
        if let Location::Register(register) = self {
            RegisterSet::NONE.with(register)
        } else {
            RegisterSet::NONE
        }
    }
}

#[derive(Clone, Copy)]
pub struct Move {
    pub class: Class,
    pub to: Location,
    pub from: Location,
}

pub type Moves = SmallVec<[Move; 16]>;

/// Does `moves`, of which no two have one target. `spare` is a register for words that is no target.
pub fn shuffle(asm: &mut Assembler, mut moves: Moves, spare: Register) {
    moves.retain(|each| each.to != each.from);
    let is_constant = |each: &Move| matches!(each.from, Location::Constant(_));
    // Constants come last, since they may need the registers that break a cycle.
    let constants: Moves = moves.iter().copied().filter(is_constant).collect();
    moves.retain(|each| !is_constant(each));
    while let Some(&first) = moves.first() {
        let is_read = |place: Location| moves.iter().any(|each| each.from == place);
        if let Some(ready) = moves.iter().position(|each| !is_read(each.to)) {
            let Move { class, to, from } = moves.swap_remove(ready);
            asm.copy(class, to, from);
            continue;
        }
        // Only cycles are left. One value steps aside, and its cycle then unwinds before any other is broken.
        let aside = Location::Register(if first.class == Class::Word {
            spare
        } else {
            Register::scratch(first.class)
        });
        asm.copy(first.class, aside, first.from);
        moves[0].from = aside;
    }
    constants.into_iter().for_each(|Move { class, to, from }| asm.copy(class, to, from));
}
