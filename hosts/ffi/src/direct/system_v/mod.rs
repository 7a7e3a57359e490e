//! The System V convention of x86-64: the registers and the stack of one call, and the code that loads them.

mod classes;

use std::arch::naked_asm;
use std::mem::offset_of;

use classes::Class;
pub use classes::Classes;
use smallvec::SmallVec;

use crate::registers::{FLOATS, INTEGERS};
use crate::types::{Id, Types};

/// The stack is aligned to at least this at a call.
const STACK_ALIGNMENT: usize = 16;

#[derive(Default)]
#[repr(C)]
struct Registers {
    integers: [u64; INTEGERS],
    floats: [[u64; 2]; FLOATS],
    /// A variadic function is told this.
    float_count: usize,
}

/// The arguments of a call.
#[derive(Default)]
pub struct Frame {
    registers: Registers,
    integer_count: usize,
    stack: SmallVec<[u64; 16]>,
    stack_alignment: usize,
}

/// The registers in which a result may be.
#[derive(Default)]
#[repr(C)]
pub struct Returned {
    integers: [u64; 2],
    floats: [u64; 2],
    /// The rest of the first of those.
    upper: u64,
}

impl Frame {
    /// It comes before the arguments.
    pub fn add_result_address(&mut self, address: u64) {
        self.add_words(&[address], [Class::Integer, Class::None], 1);
    }

    /// Adds the next argument, of type `id`.
    pub fn add(&mut self, words: &[u64], classes: Classes, types: &Types, id: Id) {
        // The alignment that only a typedef asks for does not count here.
        self.add_words(words, classes.0, types.alignment(types[id].plain));
    }

    /// They go in registers only if all of them fit there.
    fn add_words(&mut self, words: &[u64], classes: [Class; 2], alignment: usize) {
        let needs = |wanted| classes.iter().filter(|&&class| class == wanted).count();
        let fits = classes.iter().all(|&class| class <= Class::Integer)
            && self.integer_count + needs(Class::Integer) <= INTEGERS
            && self.registers.float_count + needs(Class::Float) <= FLOATS;
        if !fits {
            self.stack_alignment = self.stack_alignment.max(alignment);
            self.stack.resize(self.stack.len().next_multiple_of(alignment.div_ceil(8)), 0);
            return self.stack.extend_from_slice(words);
        }
        for (&word, class) in words.iter().zip(classes) {
            let Registers { integers, floats, float_count } = &mut self.registers;
            match class {
                Class::Integer => {
                    integers[self.integer_count] = word;
                    self.integer_count += 1;
                }
                Class::Float => {
                    floats[*float_count][0] = word;
                    *float_count += 1;
                }
                Class::Upper => floats[*float_count - 1][1] = word,
                _ => {}
            }
        }
    }

    /// # Safety
    /// `code` is a function that takes these arguments, and returns nothing on the x87 stack.
    pub unsafe fn call(&self, code: *mut u8) -> Returned {
        let mut returned = Returned::default();
        let mask = !(self.stack_alignment.max(STACK_ALIGNMENT) - 1);
        // SAFETY: the caller's promise, and the stack has as many words as are given.
        unsafe { enter(&self.registers, self.stack.as_ptr(), self.stack.len(), mask, code, &mut returned) };
        returned
    }
}

impl Returned {
    /// The words of a result of these classes.
    pub fn words(&self, classes: Classes) -> [u64; 2] {
        let mut integers = self.integers.into_iter();
        let mut floats = self.floats.into_iter();
        classes.0.map(|class| match class {
            Class::Integer => integers.next().unwrap_or(0),
            Class::Float => floats.next().unwrap_or(0),
            Class::Upper => self.upper,
            _ => 0,
        })
    }
}

/// Copies `count` words to the top of the stack, which `mask` aligns, loads the registers, and calls `code`.
#[unsafe(naked)]
unsafe extern "sysv64" fn enter(
    registers: &Registers,
    stack: *const u64,
    count: usize,
    mask: usize,
    code: *mut u8,
    returned: &mut Returned,
) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push r9",
        "lea rax, [rdx * 8]",
        "sub rsp, rax",
        "and rsp, rcx",
        // From the last word down, so that no guard page is skipped.
        "jmp 3f",
        "2:",
        "mov rax, [rsi + rdx * 8]",
        "mov [rsp + rdx * 8], rax",
        "3:",
        "sub rdx, 1",
        "jae 2b",
        "mov r11, r8",
        "mov rax, [rdi + {float_count}]",
        "movups xmm0, [rdi + {floats}]",
        "movups xmm1, [rdi + {floats} + 16]",
        "movups xmm2, [rdi + {floats} + 32]",
        "movups xmm3, [rdi + {floats} + 48]",
        "movups xmm4, [rdi + {floats} + 64]",
        "movups xmm5, [rdi + {floats} + 80]",
        "movups xmm6, [rdi + {floats} + 96]",
        "movups xmm7, [rdi + {floats} + 112]",
        "mov r9, [rdi + 40]",
        "mov r8, [rdi + 32]",
        "mov rcx, [rdi + 24]",
        "mov rdx, [rdi + 16]",
        "mov rsi, [rdi + 8]",
        "mov rdi, [rdi]",
        "call r11",
        "mov rcx, [rbp - 8]",
        "mov [rcx], rax",
        "mov [rcx + 8], rdx",
        "movq [rcx + 16], xmm0",
        "movq [rcx + 24], xmm1",
        "movhps [rcx + 32], xmm0",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
        floats = const offset_of!(Registers, floats),
        float_count = const offset_of!(Registers, float_count),
    )
}
