//! The native frame, calls, and exits.

use smallvec::SmallVec;
use vm::tier::{ExitWord, layout, runtime};

use super::assembler::{Operand, at, emit};
use super::layout::Flags;
use super::{
    ARGUMENTS, FRAME, Label, R11, RAX, RCX, RDX, RSI, RSP, Register, RegisterSet, Section, Stubs, VM, XMM0,
};
use crate::backend::moves::{self, Location, Move, Moves};
use crate::backend::{Anchors, Emitter, label_of};
use crate::flow::Block;
use crate::machine::{Class, ExitId, List, Op, Relation, V};
use crate::{Refusal, platform};

/// The native stack's floor leaves room for a frame of this many words, and more.
const MAX_SLOTS: u32 = 2048;
/// How many words of floats C may be passed in registers.
const FLOAT_ARGUMENTS: u32 = 8;

/// The fragments that depend on the size of the frame, which is known only at the end.
pub struct Linkage {
    pub(super) anchors: Anchors,
    stubs: &'static Stubs,
    prologue: Label,
    /// Those that take the frame off the stack and then go on at another.
    epilogues: Vec<(Label, Label)>,
    /// It leaves by the site whose number is in rcx.
    leave: Label,
    /// It returns what is in rcx.
    give_up: Label,
    /// C needs the stack aligned.
    makes_calls: bool,
    /// The last site that a guard leaves by, with its label. Guards in a row often share one.
    last_exit: Option<(u32, Label)>,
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
    pub(in crate::backend) fn start_frame(&mut self) {
        self.linkage.prologue = self.asm.new_label();
        self.linkage.leave = self.asm.new_label();
        self.linkage.give_up = self.asm.new_label();
        self.asm.reserve(self.linkage.prologue, Section::Hot);
    }

    pub(in crate::backend) fn finish_frame(&mut self) -> Result<(), Refusal> {
        if self.slots.count > MAX_SLOTS {
            return Err(Refusal("it has too many values in flight"));
        }
        self.asm.start(self.linkage.leave, Section::Exits);
        self.call_exit_stub();
        self.asm.jump(self.linkage.give_up);
        self.asm.start(self.linkage.give_up, Section::Exits);
        self.asm.load(Class::Word, RAX, Operand::Register(RCX));
        self.pop_frame(Section::Exits);
        self.asm.ret();

        // The return address is one word, so an odd count leaves the stack aligned.
        let bytes = (self.slots.count | u32::from(self.linkage.makes_calls)) as i32 * 8;
        let prologue = (self.linkage.prologue, label_of(Block::ENTRY), -bytes);
        let epilogues = self.linkage.epilogues.iter().map(|&(label, next)| (label, next, bytes));
        for (label, next, change) in epilogues.chain([prologue]) {
            self.asm.fill(label);
            if let Some(step) = platform::STACK_STEP {
                (1..=-change / step).for_each(|page| emit!(self.asm, testl_mr(at(RSP, -page * step), RAX)));
            }
            match i8::try_from(change) {
                Ok(0) => {}
                Ok(small) => emit!(self.asm, addq_mi_sxb(RSP, small)),
                Err(_) => emit!(self.asm, addq_mi_sxl(RSP, change)),
            }
            self.asm.jump(next);
        }
        Ok(())
    }

    fn pop_frame(&mut self, section: Section) {
        let [epilogue, next] = [(); 2].map(|()| self.asm.new_label());
        self.asm.jump(epilogue);
        self.asm.reserve(epilogue, section);
        self.linkage.epilogues.push((epilogue, next));
        self.asm.start(next, section);
    }

    pub(in crate::backend) fn return_value(&mut self, value: V) {
        let source = self.location_of(value);
        self.asm.copy(Class::Word, Location::Register(RAX), source);
        self.pop_frame(self.section());
        self.asm.ret();
    }

    fn moves_to(&mut self, targets: impl IntoIterator<Item = (Register, V)>) -> Moves {
        let planned = |(register, value)| Move {
            class: self.class_of(value),
            to: Location::Register(register),
            from: self.location_of(value),
        };
        targets.into_iter().map(planned).collect()
    }

    /// Has what outlives the call `value` be in registers that are `kept`, or in slots. The `sources` of its arguments
    /// still hold those.
    fn make_way_for_call(&mut self, value: V, sources: impl Iterator<Item = Location>, kept: RegisterSet) {
        self.linkage.makes_calls = true;
        self.locked = sources.fold(RegisterSet::NONE, |all, source| all | source.registers());
        self.release_dead(self.graph[value]);
        self.vacate(RegisterSet::ALL - kept, kept);
    }

    pub(super) fn call(&mut self, value: V, class: Class, function: V, args: List) {
        let graph = self.graph;
        let of_class =
            |class: Class| graph[args].iter().copied().filter(move |&arg| graph[arg].class() == class);
        let words = ARGUMENTS.into_iter().zip(of_class(Class::Word));
        let floats = (XMM0.0..).map(Register).zip(of_class(Class::Float));
        let target = self.liveness.is_placed(function).then_some((R11, function));
        let mut moves = self.moves_to(words.chain(floats).chain(target));
        let mut on_stack = self.locations_of(of_class(Class::Word).skip(ARGUMENTS.len()));
        // One more keeps the stack aligned.
        on_stack.extend((on_stack.len() % 2 == 1).then_some(Location::Register(VM)));
        let sources = moves.iter().map(|each| each.from).chain(on_stack.iter().copied());
        self.make_way_for_call(value, sources, RegisterSet::KEPT_BY_C);

        let bytes = self.push_all(&on_stack);
        moves.iter_mut().for_each(|each| each.from = each.from.below(on_stack.len() as u32));
        moves::shuffle(&mut self.asm, moves, RAX);
        if graph[args].first() != Some(&V::VM) {
            // The function may be variadic, whatever a script has declared.
            self.asm.set(RAX, FLOAT_ARGUMENTS.into());
        }
        let target = target.map_or_else(|| self.location_of(function), |_| Location::Register(R11));
        let target = self.asm.operand(target);
        emit!(self.asm, callq_m(target));
        self.move_stack_pointer(bytes);
        self.hold(if class == Class::Word { RAX } else { XMM0 }, value, false);
    }

    pub(super) fn second_result(&mut self, value: V, call: V) {
        if let Op::Call(..) = self.graph[call] {
            return self.hold(RDX, value, false);
        }
        let result = self.define(value, RegisterSet::NONE);
        emit!(self.asm, movq_rm(result, at(VM, layout::VM_SECOND_RESULT)));
    }

    fn locations_of(&mut self, values: impl Iterator<Item = V>) -> SmallVec<[Location; 4]> {
        values.map(|value| self.location_of(value)).collect()
    }

    /// Pushes `words`, the last one first, and says how many bytes that is.
    fn push_all(&mut self, words: &[Location]) -> i8 {
        for (word, pushed) in words.iter().rev().zip(0..) {
            let source = self.asm.operand(word.below(pushed));
            emit!(self.asm, pushq_m(source));
        }
        words.len() as i8 * 8
    }

    fn move_stack_pointer(&mut self, bytes: i8) {
        if bytes != 0 {
            emit!(self.asm, addq_mi_sxb(RSP, bytes));
        }
    }

    /// The result is in rcx.
    pub(super) fn call_preserving(&mut self, function: V, args: List) {
        let graph = self.graph;
        let args = self.locations_of(graph[args].iter().copied());
        let bytes = self.push_all(&args);
        let function = self.location_of(function);
        let function = self.asm.operand(function);
        self.asm.load(Class::Word, RCX, function);
        self.call_stub(self.linkage.stubs.preserve);
        self.move_stack_pointer(bytes);
    }

    fn call_stub(&mut self, address: usize) {
        let address = self.asm.constant(address as u64);
        emit!(self.asm, callq_m(address));
    }

    /// Writes `rarely` out of line, for when `condition` holds. It moves no value, and ends its fragment: it is given
    /// the label to go on at.
    pub(super) fn out_of_line(&mut self, condition: V, rarely: impl FnOnce(&mut Self, Label)) {
        let [aside, next] = [(); 2].map(|()| self.asm.new_label());
        self.prepare_condition(condition);
        self.branch(condition, aside, next);
        self.asm.start(aside, Section::Exits);
        rarely(self, next);
        self.asm.start(next, self.section());
    }

    pub(super) fn call_lua(&mut self, value: V, entry: V, function: i32, count: V) {
        let moves = self.moves_to([(RAX, entry), (RSI, count)]);
        self.make_way_for_call(value, moves.iter().map(|each| each.from), RegisterSet::NONE);
        moves::shuffle(&mut self.asm, moves, RCX);
        let interpret = self.asm.constant(self.linkage.stubs.interpret as u64);
        emit!(self.asm, testq_mr(RAX, RAX));
        self.move_if(Relation::Equal, RAX, Operand::Memory(interpret));
        emit!(self.asm, leaq_rm(FRAME, at(FRAME, function)));
        emit!(self.asm, callq_m(RAX));

        let [unfinished, done] = [(); 2].map(|()| self.asm.new_label());
        self.branch_on_outcome(RAX, done, unfinished);
        self.asm.start(unfinished, Section::Exits);
        self.call_stub(self.linkage.stubs.finish);
        self.asm.load(Class::Word, RCX, Operand::Register(RAX));
        self.branch_on_outcome(RAX, done, self.linkage.give_up);
        self.asm.start(done, self.section());
        emit!(self.asm, leaq_rm(FRAME, at(RAX, -function)));
    }

    fn branch_on_outcome(&mut self, result: Register, if_slot: Label, if_outcome: Label) {
        emit!(self.asm, cmpq_mi_sxb(result, runtime::LAST_OUTCOME as i8));
        self.asm.branch(Flags::Show(Relation::Above), if_slot, if_outcome);
    }

    pub(super) fn propagate(&mut self, result: V) {
        let result = self.in_register(result);
        let [aside, next] = [(); 2].map(|()| self.asm.new_label());
        self.branch_on_outcome(result, next, aside);
        self.asm.start(aside, Section::Exits);
        self.asm.load(Class::Word, RCX, Operand::Register(result));
        self.asm.jump(self.linkage.give_up);
        self.asm.start(next, self.section());
    }

    pub(in crate::backend) fn tail_call(&mut self, entry: V, count: V) {
        let moves = self.moves_to([(RAX, entry), (RSI, count)]);
        moves::shuffle(&mut self.asm, moves, RCX);
        self.pop_frame(self.section());
        emit!(self.asm, jmpq_m(RAX));
        self.asm.stop();
    }

    /// Records where the words of `exit` are now, and returns the number of that record.
    fn new_site(&mut self, exit: ExitId, may_resume: bool) -> u32 {
        for &word in self.graph.words_of(exit) {
            let word = match self.location_of(word) {
                Location::Register(register) => ExitWord::Saved(register.index() as u16),
                Location::Slot(index) => ExitWord::Saved(Stubs::FIRST_SLOT + index as u16),
                Location::Constant(bits) => self.sites.constant(bits),
            };
            self.sites.add_word(word);
        }
        self.sites.finish(exit.0, may_resume)
    }

    fn leave_by(&mut self, site: u32) {
        self.asm.set(RCX, site.into());
        self.asm.jump(self.linkage.leave);
    }

    pub(in crate::backend) fn take_exit(&mut self, exit: ExitId) {
        let site = self.new_site(exit, false);
        self.leave_by(site);
    }

    pub(super) fn guard(&mut self, condition: V, exit: ExitId) {
        self.prepare_condition(condition);
        let site = self.new_site(exit, false);
        let shared = self.linkage.last_exit.filter(|&(last, _)| last == site);
        let label = shared.map_or_else(|| self.asm.new_label(), |(_, label)| label);
        let next = self.asm.new_label();
        self.branch(condition, next, label);
        if shared.is_none() {
            self.asm.start(label, Section::Exits);
            self.leave_by(site);
            self.linkage.last_exit = Some((site, label));
        }
        self.asm.start(next, self.section());
    }

    /// The site is in rcx, and so is the outcome.
    fn call_exit_stub(&mut self) {
        let unit = self.asm.constant(self.linkage.anchors.unit as u64);
        emit!(self.asm, pushq_m(unit));
        self.call_stub(self.linkage.stubs.exit);
        emit!(self.asm, addq_mi_sxb(RSP, 8));
    }

    pub(super) fn poll(&mut self, exit: ExitId, back: Label) {
        let site = self.new_site(exit, true);
        self.asm.set(RCX, site.into());
        self.call_exit_stub();
        emit!(self.asm, testq_mr(RCX, RCX));
        self.asm.branch(Flags::Show(Relation::Equal), back, self.linkage.give_up);
    }
}
