//! Arm's procedure call standard for ARM64: the registers and the stack of one call, and the code that loads them.

mod classes;

use std::arch::naked_asm;
use std::mem::offset_of;

pub use classes::Classes;
use classes::MAX_MEMBERS;
use smallvec::SmallVec;

use crate::registers::{FLOATS, INTEGERS};
use crate::types::{Id, Types};

/// An argument that is aligned to this starts at an even register or word. No more alignment is given.
const PAIR: usize = 16;

/// The same registers hold the arguments, and then the result.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Registers {
    floats: [[u8; 16]; FLOATS],
    integers: [u64; INTEGERS],
    result_address: u64,
}

/// The arguments of a call.
#[derive(Default)]
pub struct Frame {
    registers: Registers,
    integer_count: usize,
    float_count: usize,
    stack: SmallVec<[u64; 16]>,
    /// Those that are passed by their addresses.
    copies: Vec<Vec<u64>>,
}

impl Frame {
    pub fn add_result_address(&mut self, address: u64) {
        self.registers.result_address = address;
    }

    /// Adds the next argument, of type `id`. If not all of it fits in registers, no later one takes any of that kind.
    pub fn add(&mut self, words: &[u64], classes: Classes, types: &Types, id: Id) {
        let plain = types[id].plain;
        // The alignment that only a typedef or the struct as a whole asks for does not count here.
        let is_paired = types.body(id).map_or(types.alignment(plain), |body| body.member_alignment) >= PAIR;
        match classes {
            Classes::Words => self.add_words(words, is_paired),
            Classes::Memory => {
                let address = self.copy(words, types.alignment(plain));
                self.add_words(&[address], false);
            }
            Classes::Members { count, size } => {
                let first = self.float_count;
                self.float_count += count;
                let Some(registers) = self.registers.floats.get_mut(first..first + count) else {
                    return self.push(words, is_paired);
                };
                let mut bytes = words.iter().flat_map(|word| word.to_le_bytes());
                for register in registers {
                    register[..size].fill_with(|| bytes.next().expect("the value has its members"));
                }
            }
        }
    }

    fn add_words(&mut self, words: &[u64], is_paired: bool) {
        let first = self.integer_count.next_multiple_of(if is_paired && words.len() == 2 { 2 } else { 1 });
        self.integer_count = first + words.len();
        match self.registers.integers.get_mut(first..self.integer_count) {
            Some(registers) => registers.copy_from_slice(words),
            None => self.push(words, is_paired),
        }
    }

    fn push(&mut self, words: &[u64], is_paired: bool) {
        self.stack.extend((is_paired && self.stack.len() % 2 == 1).then_some(0));
        self.stack.extend_from_slice(words);
    }

    /// The address of a copy of `words`, which the function may change.
    fn copy(&mut self, words: &[u64], alignment: usize) -> u64 {
        let mut storage = vec![0; words.len() + alignment / 8];
        let start = storage.as_ptr().align_offset(alignment);
        storage[start..][..words.len()].copy_from_slice(words);
        let address = storage[start..].as_mut_ptr().expose_provenance();
        self.copies.push(storage);
        address as u64
    }

    /// # Safety
    /// `code` is a function that takes these arguments.
    pub unsafe fn call(&self, code: *mut u8) -> Registers {
        let mut registers = self.registers;
        // SAFETY: the caller's promise, and the stack has as many words as are given.
        unsafe { enter(&mut registers, self.stack.as_ptr(), self.stack.len(), code) };
        registers
    }
}

impl Registers {
    /// The words of a result of these classes.
    pub fn words(&self, classes: Classes) -> [u64; 2 * MAX_MEMBERS] {
        let Classes::Members { size, .. } = classes else { return self.integers };
        let mut bytes = self.floats.iter().flat_map(|register| &register[..size]).copied();
        [(); _].map(|()| u64::from_le_bytes([(); _].map(|()| bytes.next().unwrap_or(0))))
    }
}

/// Copies `count` words to the top of the stack, loads the registers, calls `code`, and stores those of its result.
#[unsafe(naked)]
unsafe extern "C" fn enter(registers: &mut Registers, stack: *const u64, count: usize, code: *mut u8) {
    naked_asm!(
        ".cfi_startproc",
        "stp x29, x30, [sp, #-32]!",
        ".cfi_def_cfa_offset 32",
        ".cfi_offset x29, -32",
        ".cfi_offset x30, -24",
        "mov x29, sp",
        ".cfi_def_cfa_register x29",
        "str x0, [x29, #16]",
        "sub x9, x29, x2, lsl #3",
        "and sp, x9, #-16",
        // From the last word down, so that no guard page is skipped.
        "b 3f",
        "2:",
        "ldr x9, [x1, x2, lsl #3]",
        "str x9, [sp, x2, lsl #3]",
        "3:",
        "subs x2, x2, #1",
        "b.hs 2b",
        "mov x9, x3",
        "ldp q0, q1, [x0]",
        "ldp q2, q3, [x0, #32]",
        "ldp q4, q5, [x0, #64]",
        "ldp q6, q7, [x0, #96]",
        "ldr x8, [x0, #{result_address}]",
        "ldp x6, x7, [x0, #{integers} + 48]",
        "ldp x4, x5, [x0, #{integers} + 32]",
        "ldp x2, x3, [x0, #{integers} + 16]",
        "ldp x0, x1, [x0, #{integers}]",
        "blr x9",
        "ldr x9, [x29, #16]",
        "stp q0, q1, [x9]",
        "stp q2, q3, [x9, #32]",
        "stp x0, x1, [x9, #{integers}]",
        "mov sp, x29",
        "ldp x29, x30, [sp], #32",
        ".cfi_def_cfa sp, 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
        integers = const offset_of!(Registers, integers),
        result_address = const offset_of!(Registers, result_address),
    )
}
