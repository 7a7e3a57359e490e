//! The native stack: frames, pushed words and saved registers. Nothing is kept below the stack pointer.

use super::assembler::{Operand, at, emit, slot};
use super::{RAX, RBX, RCX, RSP, Register, RegisterSet};
use crate::backend::assembler::Assembler;
use crate::backend::frame::Frame;
use crate::backend::moves::Location;
use crate::backend::stubs::SAVED;
use crate::platform;

/// The stack pointer moves by a multiple of so many words.
pub const STACK_UNIT: u32 = 1;
/// It points at the registers that `saving` has saved.
pub const SAVED_AT: Register = RBX;

/// The return address is one word, so an odd count leaves the stack aligned.
fn bytes_of(frame: Frame) -> i32 {
    (frame.slots | u32::from(frame.makes_calls)) as i32 * 8
}

impl Assembler {
    fn move_stack_pointer(&mut self, bytes: i32) {
        match i8::try_from(bytes) {
            Ok(0) => {}
            Ok(small) => emit!(self, addq_mi_sxb(RSP, small)),
            Err(_) => emit!(self, addq_mi_sxl(RSP, bytes)),
        }
    }

    pub fn open_frame(&mut self, frame: Frame) {
        let bytes = bytes_of(frame);
        if let Some(step) = platform::STACK_STEP {
            (1..=bytes / step).for_each(|page| emit!(self, testl_mr(at(RSP, -page * step), RAX)));
        }
        self.move_stack_pointer(-bytes);
    }

    pub fn close_frame(&mut self, frame: Frame) {
        self.move_stack_pointer(bytes_of(frame));
    }

    /// Puts `words` on the stack with the first on top, and says by how many words that has grown.
    pub fn push_words(&mut self, words: &[Location]) -> u32 {
        for (word, pushed) in words.iter().rev().zip(0..) {
            let source = self.operand(word.below(pushed));
            emit!(self, pushq_m(source));
        }
        words.len() as u32
    }

    pub fn drop_words(&mut self, count: u32) {
        self.move_stack_pointer(count as i32 * 8);
    }

    /// A call that needs nothing of the frame.
    pub fn call_stub(&mut self, address: usize) {
        self.call(Location::Constant(address as u64));
    }

    /// The body of a function that C calls, which may change `registers` and make calls.
    pub fn keeping_for_c(&mut self, registers: RegisterSet, body: impl FnOnce(&mut Assembler)) {
        // One more word aligns the stack.
        let kept: Vec<_> = registers.iter().chain([RCX]).collect();
        kept.iter().for_each(|&register| emit!(self, pushq_o(register)));
        body(self);
        kept.iter().rev().for_each(|&register| emit!(self, popq_o(register)));
    }

    /// Has `body` run on an aligned stack, between saving and restoring `registers`.
    pub fn saving(&mut self, registers: RegisterSet, body: impl FnOnce(&mut Assembler)) {
        let registers = registers.with(SAVED_AT);
        let place = |register: Register| slot(register.0.into());
        self.move_stack_pointer(-(SAVED as i32) * 8);
        registers.iter().for_each(|each| self.store(each.class(), place(each), each));
        self.copy_word(SAVED_AT, RSP);
        emit!(self, andq_mi_sxb(RSP, -16));
        body(self);
        self.copy_word(RSP, SAVED_AT);
        registers.iter().for_each(|each| self.load(each.class(), each, Operand::Memory(place(each))));
        self.drop_words(SAVED);
    }
}
