//! What is being written: instructions, the fragments that they form, and constants. `target` adds the instructions.

use foldhash::HashMap;

use super::layout::Fragments;
use super::moves::Location;
use super::register_set::Register;
use crate::machine::Class;

/// The bytes of all fragments, in the order in which they were written.
#[derive(Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// Where an instruction has the distance to a constant, and which that is.
    pub references: Vec<(u32, u32)>,
}

/// The words that follow the code.
#[derive(Default)]
pub struct Pool {
    pub words: Vec<u64>,
    places: HashMap<u64, u32>,
}

impl Pool {
    pub fn place_of(&mut self, bits: u64) -> u32 {
        *self.places.entry(bits).or_insert_with(|| {
            self.words.push(bits);
            self.words.len() as u32 - 1
        })
    }
}

pub struct Assembler {
    pub code: Code,
    pub fragments: Fragments,
    pub pool: Pool,
}

impl Assembler {
    /// One whose first labels are given out already.
    pub fn new(label_count: usize) -> Assembler {
        Assembler { code: Code::default(), fragments: Fragments::new(label_count), pool: Pool::default() }
    }

    pub fn copy_word(&mut self, to: Register, from: Register) {
        self.copy(Class::Word, Location::Register(to), Location::Register(from));
    }

    pub fn set_word(&mut self, to: Register, bits: u64) {
        self.copy(Class::Word, Location::Register(to), Location::Constant(bits));
    }
}
