//! The native stack: frames, pushed words and saved registers.
//!
//! Invariant: the stack pointer is a multiple of 16, and nothing is kept below it. A frame that makes no calls leaves
//! its return address in `LINK`.

use super::encoder::{self, Access};
use super::{FRAME_RECORD, LINK, Register, RegisterSet, STACK_POINTER};
use crate::backend::assembler::Assembler;
use crate::backend::frame::Frame;
use crate::backend::moves::Location;
use crate::backend::stubs::SAVED;
use crate::machine::Class;

/// The stack pointer moves by a multiple of so many words.
pub const STACK_UNIT: u32 = 2;
/// It points at the registers that `saving` has saved.
pub const SAVED_AT: Register = STACK_POINTER;

fn bytes_for(words: u32) -> i64 {
    i64::from(words.next_multiple_of(STACK_UNIT)) * 8
}

impl Assembler {
    fn reserve_words(&mut self, count: u32) {
        self.add(STACK_POINTER, STACK_POINTER, -bytes_for(count));
    }

    pub fn drop_words(&mut self, count: u32) {
        self.add(STACK_POINTER, STACK_POINTER, bytes_for(count));
    }

    fn push_link(&mut self) {
        self.put(Access::LDR.store().moving(LINK, STACK_POINTER, -bytes_for(1)).expect("it is near"));
    }

    fn pop_link(&mut self) {
        self.put(Access::LDR.moving(LINK, STACK_POINTER, bytes_for(1)).expect("it is near"));
    }

    pub fn open_frame(&mut self, frame: Frame) {
        if frame.makes_calls {
            self.push_link();
        }
        self.reserve_words(frame.slots);
    }

    pub fn close_frame(&mut self, frame: Frame) {
        self.drop_words(frame.slots);
        if frame.makes_calls {
            self.pop_link();
        }
    }

    /// Puts `words` on the stack with the first on top, and says by how many words that has grown.
    pub fn push_words(&mut self, words: &[Location]) -> u32 {
        let pushed = (words.len() as u32).next_multiple_of(STACK_UNIT);
        self.reserve_words(pushed);
        for (word, index) in words.iter().zip(0..) {
            let class = if let Location::Register(register) = word { register.class() } else { Class::Word };
            self.copy(class, Location::Slot(index), word.below(pushed));
        }
        pushed
    }

    /// A call that needs nothing of the frame.
    pub fn call_stub(&mut self, address: usize) {
        self.push_link();
        self.call(Location::Constant(address as u64));
        self.pop_link();
    }

    /// Loads or stores `registers`, two at a time where it can. Each has the slot of its number less `first`.
    fn transfer(&mut self, registers: RegisterSet, first: u8, is_load: bool) {
        let mut registers = registers.iter().peekable();
        while let Some(register) = registers.next() {
            let index = register.0 - first;
            let (held, slot) = (Location::Register(register), Location::Slot(index.into()));
            match registers.next_if_eq(&Register(register.0 + 1)) {
                Some(next) => {
                    let is_float = register.class() == Class::Float;
                    self.put(encoder::pair([register, next], is_float, is_load, STACK_POINTER, index.into()));
                }
                None if is_load => self.copy(register.class(), held, slot),
                None => self.copy(register.class(), slot, held),
            }
        }
    }

    /// The body of a function that C calls, which may change `registers` and make calls.
    pub fn keeping_for_c(&mut self, registers: RegisterSet, body: impl FnOnce(&mut Assembler)) {
        let registers = registers.with(FRAME_RECORD).with(LINK);
        let first = registers.0.trailing_zeros();
        let words = registers.0.ilog2() + 1 - first;
        self.reserve_words(words);
        self.transfer(registers, first as u8, false);
        self.add(FRAME_RECORD, STACK_POINTER, i64::from(FRAME_RECORD.0 - first as u8) * 8);
        body(self);
        self.transfer(registers, first as u8, true);
        self.drop_words(words);
    }

    /// Has `body` run between saving and restoring `registers`.
    pub fn saving(&mut self, registers: RegisterSet, body: impl FnOnce(&mut Assembler)) {
        self.reserve_words(SAVED);
        self.transfer(registers.with(LINK), 0, false);
        body(self);
        self.transfer(registers.with(LINK), 0, true);
        self.drop_words(SAVED);
    }
}
