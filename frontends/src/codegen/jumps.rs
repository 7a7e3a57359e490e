//! Jumps whose target is not known yet, and conditions.

use super::expr::{Expr, Value};
use super::{Family, Generator};
use crate::Constant;
use crate::opcodes::Op;
use crate::syntax::Fault;

/// A list of jump instructions, each aimed at the next; the last is aimed at itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Jumps {
    pub first: u32,
    last: u32,
}

impl Jumps {
    pub const NONE: Self = Self::single(u32::MAX);

    pub const fn single(pc: u32) -> Self {
        Self { first: pc, last: pc }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.first == u32::MAX
    }

    #[inline]
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::NONE)
    }
}

/// The truth of a value that is known when compiling.
pub(super) fn known_truth(value: Value) -> Option<bool> {
    match value {
        Value::Literal(Constant::Nil | Constant::Bool(false)) => Some(false),
        Value::Literal(_) | Value::Constant(_) => Some(true),
        _ => None,
    }
}

impl<F: Family> Generator<'_, F> {
    /// Emits an instruction with the operands of a jump, as a list of one.
    pub(super) fn emit_branch(&mut self, op: Op, a: u32) -> Jumps {
        let to_itself = F::JUMP.holding(F::JUMP.max / 2 - 1);
        Jumps::single(self.emit_word(self.set.word(op) | F::A.holding(a) | to_itself))
    }

    /// Emits a jump, which those that were about to arrive here join.
    pub(super) fn emit_jump(&mut self) -> Jumps {
        let arriving = self.f.arriving.take();
        let mut jumps = self.emit_branch(Op::Jmp, 0);
        self.append(&mut jumps, arriving);
        jumps
    }

    /// Notes that the next instruction may be reached by a jump.
    #[inline]
    pub(super) fn mark_target(&mut self) -> u32 {
        *self.f.last_target.insert(self.pc())
    }

    #[inline]
    pub(super) fn target_of(&self, pc: u32) -> u32 {
        (pc + 1).wrapping_add_signed(F::JUMP.get_signed(self.f.proto.code[pc as usize]))
    }

    pub(super) fn set_target(&mut self, pc: u32, target: u32) {
        let offset = i64::from(target) - i64::from(pc) - 1;
        // The classic family leaves the largest offset unused.
        match F::JUMP.biased(offset).filter(|&field| field < F::JUMP.max || !F::DEFERS_JUMPS) {
            Some(field) => F::JUMP.set(self.word(pc), field),
            None => self.too_long(),
        }
    }

    pub(super) fn too_long(&mut self) {
        self.fail(Fault::Syntax("control structure too long".into()));
    }

    #[inline]
    pub(super) fn append(&mut self, list: &mut Jumps, more: Jumps) {
        if list.is_empty() {
            *list = more;
        } else if !more.is_empty() {
            self.set_target(list.last, more.first);
            list.last = more.last;
        }
    }

    /// Calls `visit` with each jump of a list. It may aim that jump elsewhere.
    #[inline]
    pub(super) fn each_jump(&mut self, list: Jumps, mut visit: impl FnMut(&mut Self, u32)) {
        let mut pc = list.first;
        // After a fault the links cannot be trusted.
        while !list.is_empty() && self.fault.is_none() {
            let next = self.target_of(pc);
            visit(self, pc);
            if pc == list.last {
                break;
            }
            pc = next;
        }
    }

    /// The `TestSet` that decides on a jump, if one does.
    fn test_set_of(&mut self, jump: u32) -> Option<&mut u32> {
        let before = jump.checked_sub(1)?;
        (self.op_at(before) == Op::TestSet).then(|| self.word(before))
    }

    /// Whether some jump of the list has no tested value to bring along.
    pub(super) fn lacks_value(&mut self, list: Jumps) -> bool {
        let mut lacks = false;
        self.each_jump(list, |g, jump| lacks |= g.test_set_of(jump).is_none());
        lacks
    }

    /// Makes a jump bring the value that it tests to `dst`, or nowhere. False if it has no such value.
    pub(super) fn route_value(&mut self, jump: u32, dst: Option<u32>) -> bool {
        let test = self.set.word(Op::Test);
        let Some(word) = self.test_set_of(jump) else { return false };
        let src = F::B.get(*word);
        match dst {
            Some(dst) if dst != src => F::A.set(word, dst),
            _ => *word = test | F::A.holding(src) | F::TEST_SENSE.holding(F::TEST_SENSE.get(*word)),
        }
        true
    }

    /// Aims the jumps that can bring a value to `dst` at one target, and the rest at another.
    pub(super) fn aim_values(&mut self, list: Jumps, dst: Option<u32>, with_value: u32, without: u32) {
        self.each_jump(list, |g, jump| {
            let target = if g.route_value(jump, dst) { with_value } else { without };
            g.set_target(jump, target);
        });
    }

    pub(super) fn aim(&mut self, list: Jumps, target: u32) {
        if F::DEFERS_JUMPS && target == self.pc() {
            self.land(list);
        } else {
            self.aim_values(list, None, target, target);
        }
    }

    /// Aims a list at the next instruction.
    #[inline]
    pub(super) fn land(&mut self, list: Jumps) {
        let here = self.mark_target();
        if list.is_empty() {
        } else if F::DEFERS_JUMPS {
            let mut arriving = self.f.arriving;
            self.append(&mut arriving, list);
            self.f.arriving = arriving;
        } else {
            self.aim_values(list, None, here, here);
        }
    }

    pub(super) fn land_arriving(&mut self) {
        let (arriving, here) = (self.f.arriving.take(), self.pc());
        self.aim_values(arriving, None, here, here);
    }

    /// Reverses the comparison that decides on `jump`.
    pub(super) fn negate(&mut self, jump: Jumps) {
        *self.word(jump.first - 1) ^= F::COMPARE_SENSE.holding(1);
    }

    /// Makes `e` jump away if its truth is `truth`, and go on to the next instruction otherwise.
    pub(super) fn leave_if(&mut self, e: &mut Expr, truth: bool) {
        self.read(e);
        let jump = match e.value {
            Value::Test(jump) => {
                if !truth {
                    self.negate(jump);
                }
                jump
            }
            value if known_truth(value) == Some(!truth) => Jumps::NONE,
            _ => {
                let (test, sense) = self.test_of(e, truth);
                self.emit_word(test | F::TEST_SENSE.holding(sense.into()));
                self.emit_jump()
            }
        };
        let (leaving, staying) =
            if truth { (&mut e.when_true, &mut e.when_false) } else { (&mut e.when_false, &mut e.when_true) };
        self.append(leaving, jump);
        self.land(staying.take());
    }

    /// The instruction that tests whether the truth of `e` is `truth`, and the sense that it needs.
    fn test_of(&mut self, e: &mut Expr, truth: bool) -> (u32, bool) {
        if let Value::Computed(pc) = e.value
            && self.op_at(pc) == Op::Not
        {
            let operand = F::B.get(*self.word(pc));
            self.f.proto.code.pop();
            self.f.lines.pop();
            return (self.abc(Op::Test, operand, 0, 0), !truth);
        }
        let src = self.load_for_test(e);
        (self.abc(Op::TestSet, F::A.max, src, 0), truth)
    }

    /// Compiles a condition, and returns the jumps that it takes when false.
    pub(super) fn condition(&mut self, mut e: Expr) -> Jumps {
        if e.value == Value::Literal(Constant::Nil) {
            e.value = Value::Literal(Constant::Bool(false));
        }
        self.leave_if(&mut e, false);
        e.when_false
    }
}
