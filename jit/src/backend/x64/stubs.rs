//! The code that all units of the process share, between their convention and that of C.

use std::sync::OnceLock;

use vm::tier::{SLOT, Trampoline, layout, runtime};

use super::assembler::{Operand, at, emit, slot};
use super::{
    ARGUMENTS, Assembler, FRAME, Label, R8, RAX, RBX, RCX, RDI, RDX, RSI, RSP, Register, RegisterSet,
    Section, VM, XMM0,
};
use crate::backend::memory;
use crate::machine::Class;
use crate::platform::Mapping;

pub struct Stubs {
    enter: usize,
    /// Calls the runtime's function in rcx with the state and the words on the stack, and keeps all other registers.
    /// The result is in rcx, and any second one in the state.
    pub(super) preserve: usize,
    /// Has the runtime take the exit whose site is in rcx, of the unit that is on the stack. Likewise.
    pub(super) exit: usize,
    /// Stands in for the native entry of a function that has none.
    pub(super) interpret: usize,
    /// Finishes the call that has returned the outcome in rax.
    pub(super) finish: usize,
    _mapping: Mapping,
}

/// The words that `save` puts on the stack: one for each register, by its number.
const SAVED: u32 = Register::COUNT as u32;

impl Stubs {
    /// What an exit saves is followed by the return address and the unit, and then by the slots of the frame.
    pub const FIRST_SLOT: u16 = SAVED as u16 + 2;

    /// They are made before they are stored, so that a child of `fork` never waits for a thread that was making them.
    pub fn get() -> Option<&'static Stubs> {
        static STUBS: OnceLock<Stubs> = OnceLock::new();
        STUBS.get().or_else(|| Stubs::new().map(|made| STUBS.get_or_init(|| made)))
    }

    fn new() -> Option<Stubs> {
        let mut code = Vec::new();
        let offsets = [enter, preserve, exit, interpret, finish].map(|write| {
            let mut asm = Assembler::new(1);
            asm.start(Label(0), Section::Hot);
            write(&mut asm);
            let start = code.len();
            code.extend(asm.lay_out());
            start
        });
        let mapping = memory::map_alone(&code).ok()?;
        let [enter, preserve, exit, interpret, finish] = offsets.map(|offset| mapping.address() + offset);
        Some(Stubs { enter, preserve, exit, interpret, finish, _mapping: mapping })
    }

    pub fn trampoline(&self) -> Trampoline {
        // SAFETY: `enter` has that signature, and the stubs are in a static.
        unsafe { std::mem::transmute::<usize, Trampoline>(self.enter) }
    }
}

fn copy(asm: &mut Assembler, to: Register, from: Register) {
    asm.load(Class::Word, to, Operand::Register(from));
}

fn enter(asm: &mut Assembler) {
    let kept: Vec<_> = RegisterSet::KEPT_BY_C.with(FRAME).with(VM).iter().collect();
    // One more word aligns the stack.
    kept.iter().chain([&RCX]).for_each(|&register| emit!(asm, pushq_o(register)));
    copy(asm, VM, RDI);
    emit!(asm, leaq_rm(FRAME, at(RSI, -(SLOT as i32))));
    copy(asm, RSI, RDX);
    emit!(asm, callq_m(RCX));
    kept.iter().chain([&RCX]).rev().for_each(|&register| emit!(asm, popq_o(register)));
    asm.ret();
}

/// Has `call` run on an aligned stack, with rbx at the saved `registers`. What it leaves in rax ends up in rcx.
fn saving(asm: &mut Assembler, registers: RegisterSet, call: impl FnOnce(&mut Assembler)) {
    let class = |register: Register| if register.0 < XMM0.0 { Class::Word } else { Class::Float };
    let registers = registers.with(RBX);
    emit!(asm, subq_mi_sxl(RSP, SAVED as i32 * 8));
    registers.iter().for_each(|register| asm.store(class(register), slot(register.0.into()), register));
    copy(asm, RBX, RSP);
    emit!(asm, andq_mi_sxb(RSP, -16));
    copy(asm, RDI, VM);
    call(asm);
    copy(asm, RCX, RAX);
    copy(asm, RSP, RBX);
    registers
        .iter()
        .for_each(|register| asm.load(class(register), register, Operand::Memory(slot(register.0.into()))));
    emit!(asm, addq_mi_sxl(RSP, SAVED as i32 * 8));
    asm.ret();
}

/// The word that was `index` from the top of the stack before the stub was called.
fn pushed(index: u32) -> Operand {
    Operand::Memory(at(RBX, (SAVED + 1 + index) as i32 * 8))
}

fn preserve(asm: &mut Assembler) {
    saving(asm, RegisterSet::ALL - RegisterSet::KEPT_BY_C, |asm| {
        copy(asm, RAX, RCX);
        (0..)
            .zip(&ARGUMENTS[1..5])
            .for_each(|(index, &register)| asm.load(Class::Word, register, pushed(index)));
        emit!(asm, callq_m(RAX));
        asm.store(Class::Word, at(VM, layout::VM_SECOND_RESULT), RDX);
    });
}

fn exit(asm: &mut Assembler) {
    saving(asm, RegisterSet::ALL.with(FRAME), |asm| {
        copy(asm, RSI, FRAME);
        asm.load(Class::Word, RDX, pushed(0));
        copy(asm, R8, RBX);
        let leave = asm.constant(runtime::leave as *const () as u64);
        emit!(asm, callq_m(leave));
    });
}

fn jump_to_runtime(asm: &mut Assembler, function: *const ()) {
    copy(asm, RDI, VM);
    let function = asm.constant(function as u64);
    emit!(asm, jmpq_m(function));
    asm.stop();
}

fn interpret(asm: &mut Assembler) {
    copy(asm, RDX, RSI);
    emit!(asm, leaq_rm(RSI, at(FRAME, SLOT as i32)));
    jump_to_runtime(asm, runtime::call_interpreted as *const ());
}

fn finish(asm: &mut Assembler) {
    copy(asm, RSI, RAX);
    jump_to_runtime(asm, runtime::finish_call as *const ());
}
