//! Single tests, and the jumps and moves that depend on them.

use super::assembler::{Operand, emit};
use super::{RCX, Register, RegisterSet, Test};
use crate::backend::Emitter;
use crate::backend::layout::Label;
use crate::backend::moves::Location;
use crate::machine::{Class, FloatRelation, Op, Relation, V, Width};

impl Emitter<'_> {
    /// Locks in registers what `test` needs there.
    pub(in crate::backend) fn prepare_test(&mut self, test: V) {
        match self.graph[test] {
            Op::Compare(_, a, b) | Op::FloatCompare(_, b, a) => {
                self.prepare_operand(a, self.immediate(b).is_none());
                self.prepare_operand(b, self.folded_load(a).is_some());
            }
            Op::AnyBits(a, _) => self.prepare_operand(a, false),
            other => unreachable!("{other:?} is no single test"),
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

    /// Ends the fragment with `test`, which is prepared.
    pub(in crate::backend) fn branch_on_test(&mut self, test: V, yes: Label, no: Label) {
        let flags = Test::Flags(self.set_flags(test));
        if let Op::FloatCompare(FloatRelation::Equal, ..) = self.graph[test] {
            self.go_on_if_test(flags, no);
            return self.asm.branch(Test::Unordered(false), yes, no);
        }
        self.asm.branch(flags, yes, no);
    }

    /// Does one test, and returns what the flags show if it holds. Equal floats must also be ordered.
    fn set_flags(&mut self, test: V) -> Relation {
        match self.graph[test] {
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

    pub(in crate::backend) fn can_select_by_flags(&self, class: Class, test: V) -> bool {
        class == Class::Word && !matches!(self.graph[test], Op::FloatCompare(FloatRelation::Equal, ..))
    }

    /// `test` is prepared. The first choice is for when it is as `expected`.
    pub(in crate::backend) fn select_by_flags(
        &mut self,
        value: V,
        test: V,
        expected: bool,
        choices: [Location; 2],
    ) {
        let [if_so, if_not] = choices;
        let relation = self.set_flags(test);
        let reusable = if if_so == if_not { RegisterSet::NONE } else { if_not.registers() };
        let result = self.define(value, reusable);
        self.asm.copy(Class::Word, Location::Register(result), if_not);
        let source = self.asm.operand(if_so);
        self.move_if(if expected { relation } else { relation.negated() }, result, source);
    }

    fn move_if(&mut self, relation: Relation, to: Register, from: Operand) {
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
