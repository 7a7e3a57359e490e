//! Conditions: the jumps between their tests, and choosing between two values.
//!
//! Invariant: once a condition is prepared, testing it moves no value. So each of its jumps leaves the same assignment.

use super::Emitter;
use super::layout::{Label, Section};
use super::moves::Location;
use super::register_set::Register;
use super::target::Test;
use crate::machine::{Class, Op, V};

impl Emitter<'_> {
    /// Locks in registers what `condition` needs there.
    pub(super) fn prepare_condition(&mut self, condition: V) {
        match self.graph[condition] {
            Op::Not(inner) => self.prepare_condition(inner),
            Op::Both(a, b) | Op::Either(a, b) => {
                [a, b].into_iter().for_each(|part| self.prepare_condition(part))
            }
            _ => self.prepare_test(condition),
        }
    }

    /// Ends the fragment with a test of `condition`, which is prepared.
    pub(super) fn branch(&mut self, condition: V, yes: Label, no: Label) {
        match self.graph[condition] {
            Op::Not(inner) => self.branch(inner, no, yes),
            Op::Both(first, second) => {
                self.go_on_if(first, true, no);
                self.branch(second, yes, no);
            }
            Op::Either(first, second) => {
                self.go_on_if(first, false, yes);
                self.branch(second, yes, no);
            }
            _ => self.branch_on_test(condition, yes, no),
        }
    }

    /// Goes to `otherwise` unless `condition`, which is prepared, is as `expected`.
    fn go_on_if(&mut self, condition: V, expected: bool, otherwise: Label) {
        let next = self.asm.new_label();
        let (yes, no) = if expected { (next, otherwise) } else { (otherwise, next) };
        self.branch(condition, yes, no);
        self.asm.start(next, self.section());
    }

    pub(super) fn go_on_if_test(&mut self, test: Test, otherwise: Label) {
        let next = self.asm.new_label();
        self.asm.branch(test, next, otherwise);
        self.asm.start(next, self.section());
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

    /// The one test that `condition` makes, if it makes only one, and what that gives when the condition holds.
    fn single_test(&self, condition: V) -> Option<(V, bool)> {
        match self.graph[condition] {
            Op::Not(inner) => self.single_test(inner).map(|(test, expected)| (test, !expected)),
            Op::Both(..) | Op::Either(..) => None,
            _ => Some((condition, true)),
        }
    }

    pub(super) fn select(&mut self, value: V, class: Class, [condition, yes, no]: [V; 3]) {
        self.prepare_condition(condition);
        let if_so = self.anywhere(yes);
        let if_not = self.anywhere(no);
        if let Some((test, expected)) = self.single_test(condition)
            && self.can_select_by_flags(class, test)
        {
            return self.select_by_flags(value, test, expected, [if_so, if_not]);
        }
        // The test still needs its operands, so the result gets its register only afterwards.
        let between = Location::Register(Register::scratch(class));
        let [other, done] = [(); 2].map(|()| self.asm.new_label());
        self.go_on_if(condition, true, other);
        self.asm.copy(class, between, if_so);
        self.asm.jump(done);
        self.asm.start(other, self.section());
        self.asm.copy(class, between, if_not);
        self.asm.jump(done);
        self.asm.start(done, self.section());
        let result = self.define(value, self.locked);
        self.asm.copy(class, Location::Register(result), between);
    }
}
