//! Calls of C, of the runtime and of Lua functions.

use smallvec::SmallVec;
use vm::tier::{layout, runtime};

use super::Emitter;
use super::frame::{COUNT, ENTRY, RESULT};
use super::layout::{Label, Section};
use super::moves::{self, Location, Move, Moves};
use super::register_set::{Register, RegisterSet};
use super::target::{ARGUMENTS, CALL_SPARE, CALLEE, FIRST_FLOAT, FRAME, RESULTS, SCRATCH, VM};
use crate::machine::{Class, List, Op, Relation, V};

impl Emitter<'_> {
    fn moves_to(&mut self, targets: impl IntoIterator<Item = (Register, V)>) -> Moves {
        let planned = |(register, value)| Move {
            class: self.class_of(value),
            to: Location::Register(register),
            from: self.location_of(value),
        };
        targets.into_iter().map(planned).collect()
    }

    fn locations_of(&mut self, values: impl Iterator<Item = V>) -> SmallVec<[Location; 4]> {
        values.map(|value| self.location_of(value)).collect()
    }

    /// Has what outlives the call `value` be in registers that are `kept`, or in slots. The `sources` of its arguments
    /// still hold those.
    fn make_way_for_call(&mut self, value: V, sources: impl Iterator<Item = Location>, kept: RegisterSet) {
        self.linkage.makes_calls = true;
        self.locked = sources.fold(RegisterSet::NONE, |all, source| all | source.registers());
        self.release_dead(self.graph[value]);
        self.vacate(RegisterSet::ALL - kept, kept);
    }

    /// An argument on the stack takes a whole word. Apple's convention for ARM64 packs them, so no `Signature` has any
    /// there.
    pub(super) fn call(&mut self, value: V, class: Class, function: V, args: List) {
        let graph = self.graph;
        let of_class =
            |class: Class| graph[args].iter().copied().filter(move |&arg| graph[arg].class() == class);
        let words = ARGUMENTS.into_iter().zip(of_class(Class::Word));
        let floats = (FIRST_FLOAT.0..).map(Register).zip(of_class(Class::Float));
        let callee = self.liveness.is_placed(function).then_some((CALLEE, function));
        let mut moves = self.moves_to(words.chain(floats).chain(callee));
        let mut on_stack = self.locations_of(of_class(Class::Word).skip(ARGUMENTS.len()));
        // One more keeps the stack aligned.
        on_stack.extend((on_stack.len() % 2 == 1).then_some(Location::Register(VM)));
        let sources = moves.iter().map(|each| each.from).chain(on_stack.iter().copied());
        self.make_way_for_call(value, sources, RegisterSet::KEPT_BY_C);

        let pushed = self.asm.push_words(&on_stack);
        moves.iter_mut().for_each(|each| each.from = each.from.below(pushed));
        moves::shuffle(&mut self.asm, moves, CALL_SPARE);
        if graph[args].first() != Some(&V::VM) {
            // The function may be variadic, whatever a script has declared.
            self.asm.prepare_variadic_call();
        }
        let callee = callee.map_or_else(|| self.location_of(function), |_| Location::Register(CALLEE));
        self.asm.call(callee);
        self.asm.drop_words(pushed);
        self.hold(if class == Class::Word { RESULT } else { FIRST_FLOAT }, value, false);
    }

    pub(super) fn second_result(&mut self, value: V, call: V) {
        if let Op::Call(..) = self.graph[call] {
            return self.hold(RESULTS[1], value, false);
        }
        let result = self.define(value, RegisterSet::NONE);
        self.asm.load_word(result, VM, layout::VM_SECOND_RESULT);
    }

    /// The result is in `SCRATCH`.
    pub(super) fn call_preserving(&mut self, function: V, args: List) {
        let graph = self.graph;
        let args = self.locations_of(graph[args].iter().copied());
        let pushed = self.asm.push_words(&args);
        let function = self.location_of(function);
        self.asm.copy(Class::Word, Location::Register(SCRATCH), function.below(pushed));
        self.asm.call_stub(self.linkage.stubs.preserve);
        self.asm.drop_words(pushed);
    }

    pub(super) fn moves_for_lua_call(&mut self, entry: V, count: V) -> Moves {
        self.moves_to([(ENTRY, entry), (COUNT, count)])
    }

    pub(super) fn call_lua(&mut self, value: V, entry: V, function: i32, count: V) {
        let moves = self.moves_for_lua_call(entry, count);
        self.make_way_for_call(value, moves.iter().map(|each| each.from), RegisterSet::NONE);
        moves::shuffle(&mut self.asm, moves, SCRATCH);
        self.asm.replace_zero(ENTRY, self.linkage.stubs.interpret as u64);
        self.asm.point(FRAME, FRAME, function);
        self.asm.call(Location::Register(ENTRY));

        let [unfinished, done] = [(); 2].map(|()| self.asm.new_label());
        self.branch_on_outcome(RESULT, done, unfinished);
        self.asm.start(unfinished, Section::Exits);
        self.asm.call(Location::Constant(self.linkage.stubs.finish as u64));
        self.asm.copy_word(SCRATCH, RESULT);
        self.branch_on_outcome(RESULT, done, self.linkage.give_up);
        self.asm.start(done, self.section());
        self.asm.point(FRAME, RESULT, -function);
    }

    fn branch_on_outcome(&mut self, result: Register, if_slot: Label, if_outcome: Label) {
        let is_slot = self.asm.test_small(Relation::Above, result, runtime::LAST_OUTCOME as i8);
        self.asm.branch(is_slot, if_slot, if_outcome);
    }

    pub(super) fn propagate(&mut self, result: V) {
        let result = self.in_register(result);
        let [aside, next] = [(); 2].map(|()| self.asm.new_label());
        self.branch_on_outcome(result, next, aside);
        self.asm.start(aside, Section::Exits);
        self.asm.copy_word(SCRATCH, result);
        self.asm.jump(self.linkage.give_up);
        self.asm.start(next, self.section());
    }
}
