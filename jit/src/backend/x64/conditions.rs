//! Conditions: tests and the jumps that follow them, and choosing between two values.
//!
//! Invariant: once a condition is prepared, testing it moves no value. So each of its jumps leaves the same assignment.

use super::assembler::{Operand, emit};
use super::layout::Flags;
use super::{Label, RCX, Register, RegisterSet, XMM15};
use crate::backend::Emitter;
use crate::backend::moves::Location;
use crate::machine::{Class, FloatRelation, Op, Relation, V, Width};

impl Emitter<'_> {
    /// Locks in registers what `condition` needs there.
    pub(in crate::backend) fn prepare_condition(&mut self, condition: V) {
        match self.graph[condition] {
            Op::Not(inner) => self.prepare_condition(inner),
            Op::Both(a, b) | Op::Either(a, b) => {
                [a, b].into_iter().for_each(|part| self.prepare_condition(part))
            }
            Op::Compare(_, a, b) | Op::FloatCompare(_, b, a) => {
                self.prepare_operand(a, self.immediate(b).is_none());
                self.prepare_operand(b, self.folded_load(a).is_some());
            }
            Op::AnyBits(a, _) => self.prepare_operand(a, false),
            other => unreachable!("{other:?} is no condition"),
        }
    }

    fn prepare_operand(&mut self, value: V, needs_register: bool) {
        if let Some((_, address)) = self.folded_load(value) {
            self.prepare_address(address);
        } else if needs_register && self.liveness.is_placed(value) {
            self.in_register(value);
        } else {
            self.anywhere(value);
        }
    }

    /// A prepared value as an operand, with its width.
    fn prepared(&mut self, value: V) -> (Width, Operand) {
        if let Some((width, address)) = self.folded_load(value) {
            return (width, Operand::Memory(self.memory(address)));
        }
        let location = self.location_of(value);
        (Width::Word, self.asm.operand(location))
    }

    /// Ends the fragment with a test of `condition`, which is prepared.
    pub(in crate::backend) fn branch(&mut self, condition: V, yes: Label, no: Label) {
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
            Op::FloatCompare(FloatRelation::Equal, ..) => {
                let relation = self.set_flags(condition);
                self.go_on_if_flags(relation, no);
                self.asm.branch(Flags::Unordered(false), yes, no);
            }
            _ => {
                let relation = self.set_flags(condition);
                self.asm.branch(Flags::Show(relation), yes, no);
            }
        }
    }

    /// Goes to `otherwise` unless `condition`, which is prepared, is as `expected`.
    fn go_on_if(&mut self, condition: V, expected: bool, otherwise: Label) {
        let next = self.asm.new_label();
        let (yes, no) = if expected { (next, otherwise) } else { (otherwise, next) };
        self.branch(condition, yes, no);
        self.asm.start(next, self.section());
    }

    pub(super) fn go_on_if_flags(&mut self, relation: Relation, otherwise: Label) {
        let next = self.asm.new_label();
        self.asm.branch(Flags::Show(relation), next, otherwise);
        self.asm.start(next, self.section());
    }

    /// Does one test, and returns what the flags show if it holds. Equal floats must also be ordered.
    fn set_flags(&mut self, test: V) -> Relation {
        match self.graph[test] {
            Op::Not(inner) => self.set_flags(inner).negated(),
            Op::Compare(relation, a, b) => self.compare(relation, a, b),
            Op::AnyBits(a, bits) => {
                match self.prepared(a) {
                    (Width::Word, word) if bits < 0 => emit!(self.asm, testq_mi(word, bits)),
                    (_, word) if let Ok(byte) = u8::try_from(bits) => emit!(self.asm, testb_mi(word, byte)),
                    (_, word) => emit!(self.asm, testl_mi(word, bits as u32)),
                }
                Relation::NotEqual
            }
            // A NaN sets the flags for below, so the test is for above, with the operands swapped.
            Op::FloatCompare(relation, a, b) => {
                let second = self.register_of(b).unwrap_or_else(|| self.in_register(b));
                let (_, first) = self.prepared(a);
                emit!(self.asm, ucomisd_a(second, first));
                match relation {
                    FloatRelation::Equal => Relation::Equal,
                    FloatRelation::Less => Relation::Above,
                    FloatRelation::LessOrEqual => Relation::AboveOrEqual,
                }
            }
            other => unreachable!("{other:?} is no single test"),
        }
    }

    fn compare(&mut self, relation: Relation, a: V, b: V) -> Relation {
        let (width, first) = self.prepared(a);
        match (width, first, self.graph[b]) {
            // What is extended with zeros is not negative, and neither is a constant that it is folded with.
            (Width::Byte, _, Op::Int(n)) => emit!(self.asm, cmpb_mi(first, n as u8)),
            (Width::Half, _, Op::Int(n)) => match i8::try_from(n) {
                Ok(small) => emit!(self.asm, cmpl_mi_sxb(first, small)),
                Err(_) => emit!(self.asm, cmpl_mi(first, n as u32)),
            },
            (_, Operand::Register(register), Op::Int(0)) => emit!(self.asm, testq_mr(register, register)),
            (.., Op::Int(n)) if let Ok(small) = i8::try_from(n) => emit!(self.asm, cmpq_mi_sxb(first, small)),
            (.., Op::Int(n)) if let Ok(medium) = i32::try_from(n) => emit!(self.asm, cmpq_mi(first, medium)),
            (_, Operand::Register(register), _) => {
                let (_, second) = self.prepared(b);
                emit!(self.asm, cmpq_rm(register, second));
            }
            (_, Operand::Memory(_), _) => {
                let second = self.register_of(b).unwrap_or_else(|| {
                    let (_, second) = self.prepared(b);
                    self.asm.load(Class::Word, RCX, second);
                    RCX
                });
                emit!(self.asm, cmpq_mr(first, second));
            }
        }
        if width == Width::Word { relation } else { relation.unsigned() }
    }

    /// Whether one state of the flags tells if `condition` holds.
    fn is_single_test(&self, condition: V) -> bool {
        match self.graph[condition] {
            Op::Not(inner) => self.is_single_test(inner),
            Op::Both(..) | Op::Either(..) | Op::FloatCompare(FloatRelation::Equal, ..) => false,
            _ => true,
        }
    }

    pub(super) fn select(&mut self, value: V, class: Class, [condition, yes, no]: [V; 3]) {
        self.prepare_condition(condition);
        let if_so = self.anywhere(yes);
        let if_not = self.anywhere(no);
        if class == Class::Word && self.is_single_test(condition) {
            let relation = self.set_flags(condition);
            let reusable = if if_so == if_not { RegisterSet::NONE } else { if_not.registers() };
            let result = self.define(value, reusable);
            self.asm.copy(class, Location::Register(result), if_not);
            let source = self.asm.operand(if_so);
            return self.move_if(relation, result, source);
        }
        // The test still needs its operands, so the result gets its register only afterwards.
        let between = Location::Register(if class == Class::Word { RCX } else { XMM15 });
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

    pub(super) fn move_if(&mut self, relation: Relation, to: Register, from: Operand) {
        match relation {
            Relation::Equal => emit!(self.asm, cmoveq_rm(to, from)),
            Relation::NotEqual => emit!(self.asm, cmovneq_rm(to, from)),
            Relation::Less => emit!(self.asm, cmovlq_rm(to, from)),
            Relation::LessOrEqual => emit!(self.asm, cmovleq_rm(to, from)),
            Relation::Greater => emit!(self.asm, cmovgq_rm(to, from)),
            Relation::GreaterOrEqual => emit!(self.asm, cmovgeq_rm(to, from)),
            Relation::Below => emit!(self.asm, cmovbq_rm(to, from)),
            Relation::BelowOrEqual => emit!(self.asm, cmovbeq_rm(to, from)),
            Relation::Above => emit!(self.asm, cmovaq_rm(to, from)),
            Relation::AboveOrEqual => emit!(self.asm, cmovaeq_rm(to, from)),
        }
    }
}
