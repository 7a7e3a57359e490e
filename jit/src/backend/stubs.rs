//! The code that all units of the process share, between their convention and that of the runtime.

use std::sync::OnceLock;

use vm::tier::{SLOT, Trampoline, layout, runtime};

use super::assembler::Assembler;
use super::frame::{COUNT, RESULT};
use super::layout::{Label, Section};
use super::memory;
use super::moves::Location;
use super::register_set::{Register, RegisterSet};
use super::target::{ARGUMENTS, CALLEE, FRAME, RESULTS, SAVED_AT, SCRATCH, STACK_UNIT, VM};
use crate::platform::Mapping;

pub struct Stubs {
    enter: usize,
    /// Calls the runtime's function in `SCRATCH` with the state and the words on the stack, and keeps all other
    /// registers. The result is in `SCRATCH`, and any second one in the state.
    pub preserve: usize,
    /// Has the runtime take the exit whose site is in `SCRATCH`, of the unit that is on the stack. Likewise.
    pub exit: usize,
    /// Stands in for the native entry of a function that has none.
    pub interpret: usize,
    /// Finishes the call that has returned the outcome in `RESULT`.
    pub finish: usize,
    _mapping: Mapping,
}

/// The words that `Assembler::saving` puts on the stack: one for each register, by its number.
pub const SAVED: u32 = Register::COUNT as u32;

impl Stubs {
    /// What an exit saves is followed by a return address and the unit, and then by the slots of the frame.
    pub const FIRST_SLOT: u16 = (SAVED + 2 * STACK_UNIT) as u16;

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
            code.extend(asm.lay_out().expect("a stub is small"));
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

fn enter(asm: &mut Assembler) {
    asm.keeping_for_c(RegisterSet::KEPT_BY_C.with(FRAME).with(VM), |asm| {
        asm.copy_word(VM, ARGUMENTS[0]);
        asm.point(FRAME, ARGUMENTS[1], -(SLOT as i32));
        asm.copy_word(COUNT, ARGUMENTS[2]);
        asm.call(Location::Register(ARGUMENTS[3]));
    });
    asm.ret();
}

/// A stub that keeps `registers` while `call` calls the runtime, and returns the result in `SCRATCH`.
fn call_saving(asm: &mut Assembler, registers: RegisterSet, call: impl FnOnce(&mut Assembler)) {
    asm.saving(registers, |asm| {
        asm.copy_word(ARGUMENTS[0], VM);
        call(asm);
        asm.copy_word(SCRATCH, RESULT);
    });
    asm.ret();
}

/// Loads the word that was `index` from the top of the stack before the stub was called.
fn load_pushed(asm: &mut Assembler, to: Register, index: u32) {
    asm.load_word(to, SAVED_AT, (SAVED + STACK_UNIT + index) as i32 * 8);
}

fn preserve(asm: &mut Assembler) {
    call_saving(asm, RegisterSet::ALL - RegisterSet::KEPT_BY_C, |asm| {
        asm.copy_word(CALLEE, SCRATCH);
        (0..).zip(&ARGUMENTS[1..5]).for_each(|(index, &register)| load_pushed(asm, register, index));
        asm.call(Location::Register(CALLEE));
        asm.store_word(VM, layout::VM_SECOND_RESULT, RESULTS[1]);
    });
}

fn exit(asm: &mut Assembler) {
    call_saving(asm, RegisterSet::ALL.with(FRAME), |asm| {
        asm.copy_word(ARGUMENTS[1], FRAME);
        load_pushed(asm, ARGUMENTS[2], 0);
        asm.copy_word(ARGUMENTS[3], SCRATCH);
        asm.copy_word(ARGUMENTS[4], SAVED_AT);
        asm.call(Location::Constant(runtime::leave as *const () as u64));
    });
}

fn jump_to_runtime(asm: &mut Assembler, function: *const ()) {
    asm.copy_word(ARGUMENTS[0], VM);
    asm.jump_away(Location::Constant(function as u64));
}

fn interpret(asm: &mut Assembler) {
    asm.copy_word(ARGUMENTS[2], COUNT);
    asm.point(ARGUMENTS[1], FRAME, SLOT as i32);
    jump_to_runtime(asm, runtime::call_interpreted as *const ());
}

fn finish(asm: &mut Assembler) {
    asm.copy_word(ARGUMENTS[1], RESULT);
    jump_to_runtime(asm, runtime::finish_call as *const ());
}
