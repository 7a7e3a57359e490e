//! The native frame, and the ways out of it.
//!
//! A native Lua function gets the state in `VM`, the address of its function's slot in `FRAME` and its count of
//! arguments in `COUNT`. It returns in `RESULT`, and keeps no register but `VM` and the stack pointer.

use super::layout::{Label, Section};
use super::moves::{self, Location};
use super::register_set::Register;
use super::stubs::Stubs;
use super::target::{self, SCRATCH};
use super::{Anchors, Emitter, label_of};
use crate::Refusal;
use crate::flow::Block;
use crate::machine::{Class, V};

pub const COUNT: Register = target::ARGUMENTS[1];
pub const RESULT: Register = target::RESULTS[0];
/// Where a caller has the address of the code.
pub const ENTRY: Register = target::LUA_CALLEE;

/// The native stack's floor leaves room for a frame of this many words, and more.
const MAX_SLOTS: u32 = 2048;

/// What a frame has to hold.
#[derive(Clone, Copy)]
pub struct Frame {
    pub slots: u32,
    /// It calls more than stubs, which take the stack as they find it.
    pub makes_calls: bool,
}

/// The fragments that depend on the size of the frame, which is known only at the end.
pub struct Linkage {
    pub anchors: Anchors,
    pub stubs: &'static Stubs,
    prologue: Label,
    /// Those that take the frame off the stack and then go on at another.
    epilogues: Vec<(Label, Label)>,
    /// It leaves by the site whose number is in `SCRATCH`.
    pub leave: Label,
    /// It returns what is in `SCRATCH`.
    pub give_up: Label,
    pub makes_calls: bool,
    /// The last site that a guard leaves by, with its label. Guards in a row often share one.
    pub last_exit: Option<(u32, Label)>,
}

impl Linkage {
    pub fn new(anchors: Anchors, stubs: &'static Stubs) -> Linkage {
        let none = Label(0);
        Linkage {
            anchors,
            stubs,
            prologue: none,
            epilogues: Vec::new(),
            leave: none,
            give_up: none,
            makes_calls: false,
            last_exit: None,
        }
    }
}

impl Emitter<'_> {
    pub(super) fn start_frame(&mut self) {
        self.linkage.prologue = self.asm.new_label();
        self.linkage.leave = self.asm.new_label();
        self.linkage.give_up = self.asm.new_label();
        self.asm.reserve(self.linkage.prologue, Section::Hot);
    }

    pub(super) fn finish_frame(&mut self) -> Result<(), Refusal> {
        if self.slots.count > MAX_SLOTS {
            return Err(Refusal("it has too many values in flight"));
        }
        self.asm.start(self.linkage.leave, Section::Exits);
        self.call_exit_stub();
        self.asm.jump(self.linkage.give_up);
        self.asm.start(self.linkage.give_up, Section::Exits);
        self.asm.copy_word(RESULT, SCRATCH);
        self.pop_frame(Section::Exits);
        self.asm.ret();

        let frame = Frame { slots: self.slots.count, makes_calls: self.linkage.makes_calls };
        for &(epilogue, next) in &self.linkage.epilogues {
            self.asm.fill(epilogue);
            self.asm.close_frame(frame);
            self.asm.jump(next);
        }
        self.asm.fill(self.linkage.prologue);
        self.asm.open_frame(frame);
        self.asm.jump(label_of(Block::ENTRY));
        Ok(())
    }

    fn pop_frame(&mut self, section: Section) {
        let [epilogue, next] = [(); 2].map(|()| self.asm.new_label());
        self.asm.jump(epilogue);
        self.asm.reserve(epilogue, section);
        self.linkage.epilogues.push((epilogue, next));
        self.asm.start(next, section);
    }

    pub(super) fn return_value(&mut self, value: V) {
        let source = self.location_of(value);
        self.asm.copy(Class::Word, Location::Register(RESULT), source);
        self.pop_frame(self.section());
        self.asm.ret();
    }

    pub(super) fn tail_call(&mut self, entry: V, count: V) {
        let moves = self.moves_for_lua_call(entry, count);
        moves::shuffle(&mut self.asm, moves, SCRATCH);
        self.pop_frame(self.section());
        self.asm.jump_away(Location::Register(ENTRY));
    }
}
