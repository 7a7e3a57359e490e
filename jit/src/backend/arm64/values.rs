//! The instructions that compute.
//!
//! Invariant: a result may get the register of an operand, so only an instruction that has read them all writes it.

use super::conditions::condition_of_floats;
use super::encoder::{self, Condition, Double, Single};
use super::folding::shift_of;
use super::{FLOAT_SCRATCH, Register, SCRATCH, SECOND_FLOAT_SCRATCH, SECOND_SCRATCH, ZERO};
use crate::backend::Emitter;
use crate::backend::moves::Location;
use crate::machine::{Binary, Class, FloatRelation, Op, Unary, V};

pub fn scratches(class: Class) -> [Register; 2] {
    if class == Class::Word { [SCRATCH, SECOND_SCRATCH] } else { [FLOAT_SCRATCH, SECOND_FLOAT_SCRATCH] }
}

fn instruction_of(op: Binary) -> Double {
    match op {
        Binary::Add => Double::ADD,
        Binary::Sub => Double::SUB,
        Binary::Mul => Double::MUL,
        Binary::MulHigh => Double::UMULH,
        Binary::Div => Double::UDIV,
        Binary::And => Double::AND,
        Binary::Or => Double::ORR,
        Binary::Xor => Double::EOR,
        Binary::ShiftLeft => Double::LSL,
        Binary::ShiftRight => Double::LSR,
        Binary::ShiftRightSigned => Double::ASR,
        // Given the negated count.
        Binary::RotateLeft => Double::ROR,
        Binary::RotateLeftHalf => Double::ROR_HALF,
        Binary::FloatAdd => Double::FADD,
        Binary::FloatSub => Double::FSUB,
        Binary::FloatMul => Double::FMUL,
        Binary::FloatDiv => Double::FDIV,
        Binary::FloatMin | Binary::FloatMax => {
            unreachable!("the processor's own treat NaNs and zeros otherwise")
        }
    }
}

impl Emitter<'_> {
    /// A register that has `value` during the current operation: its own, or else `spare`.
    pub(super) fn operand(&mut self, value: V, spare: Register) -> Register {
        let source = self.anywhere(value);
        self.asm.fetch(source, spare)
    }

    /// The same for two values of one class, for an instruction that can read `ZERO`.
    fn operands(&mut self, class: Class, values: [V; 2]) -> [Register; 2] {
        [0, 1].map(|index| {
            let source = self.anywhere(values[index]);
            self.asm.fetch_or_zero(source, scratches(class)[index])
        })
    }

    pub(in crate::backend) fn binary(&mut self, value: V, op: Binary, a: V, b: V) {
        let is_folded =
            |operand: V| matches!(self.graph[operand], Op::Binary(..)) && !self.liveness.is_placed(operand);
        match self.graph[b] {
            _ if is_folded(b) => self.binary_with_folded(value, op, a, b),
            _ if is_folded(a) => self.binary_with_folded(value, op, b, a),
            Op::Int(n) => self.binary_with_constant(value, op, a, n),
            _ => self.binary_of_registers(value, op, a, b),
        }
    }

    fn binary_of_registers(&mut self, value: V, op: Binary, a: V, b: V) {
        let [first, second] = self.operands(op.class(), [a, b]);
        let result = self.define(value, self.locked);
        match op {
            Binary::RotateLeft | Binary::RotateLeftHalf => {
                self.asm.put(Double::SUB.of(SECOND_SCRATCH, ZERO, second));
                self.asm.put(instruction_of(op).of(result, first, SECOND_SCRATCH));
            }
            Binary::FloatMin | Binary::FloatMax => {
                let (less, greater) = if op == Binary::FloatMin { (first, second) } else { (second, first) };
                self.asm.put(encoder::compare_floats(less, Some(greater)));
                self.asm.put(condition_of_floats(FloatRelation::Less).select_float(result, first, second));
            }
            _ => self.asm.put(instruction_of(op).of(result, first, second)),
        }
    }

    fn binary_with_constant(&mut self, value: V, op: Binary, a: V, n: i64) {
        let first = self.operand(a, SCRATCH);
        let result = self.define(value, self.locked);
        let count = n as u32;
        let with_immediate = match op {
            Binary::Add => return self.asm.add(result, first, n),
            Binary::Sub => return self.asm.add(result, first, n.wrapping_neg()),
            Binary::And | Binary::Or | Binary::Xor => instruction_of(op).with_mask(result, first, n as u64),
            Binary::RotateLeft | Binary::RotateLeftHalf => {
                Some(encoder::rotate_right(result, first, count.wrapping_neg(), op == Binary::RotateLeftHalf))
            }
            _ => shift_of(op).map(|shift| encoder::shift_immediate(shift, result, first, count)),
        };
        let instruction = with_immediate.unwrap_or_else(|| {
            self.asm.set_word(SECOND_SCRATCH, n as u64);
            instruction_of(op).of(result, first, SECOND_SCRATCH)
        });
        self.asm.put(instruction);
    }

    /// `folded` is what `visit_foldable` has offered.
    fn binary_with_folded(&mut self, value: V, op: Binary, a: V, folded: V) {
        let Op::Binary(inner, b, c) = self.graph[folded] else { unreachable!("only those are folded") };
        if let (Some(shift), Op::Int(count)) = (shift_of(inner), self.graph[c]) {
            let [first, second] = self.operands(Class::Word, [a, b]);
            let result = self.define(value, self.locked);
            return self.asm.put(instruction_of(op).shifting(shift, count as u32).of(result, first, second));
        }
        // A product's first factor is no constant, so two scratch registers are enough.
        let factor = self.in_register(b);
        let [sum, other] = self.operands(Class::Word, [a, c]);
        let result = self.define(value, self.locked);
        self.asm.put(encoder::multiply_add(result, [sum, factor, other], op == Binary::Sub));
    }

    pub(in crate::backend) fn lanes(&mut self, value: V, op: Binary, a: V, b: V) {
        let [first, second] = [a, b].map(|operand| self.in_register(operand));
        let result = self.define(value, self.locked);
        let instruction = match op {
            Binary::Add => Double::ADD_LANES,
            Binary::Sub => Double::SUB_LANES,
            Binary::And => Double::AND_LANES,
            Binary::Or => Double::ORR_LANES,
            Binary::Xor => Double::EOR_LANES,
            Binary::FloatAdd => Double::FADD_LANES,
            Binary::FloatSub => Double::FSUB_LANES,
            Binary::FloatMul => Double::FMUL_LANES,
            Binary::FloatDiv => Double::FDIV_LANES,
            other => unreachable!("{other:?} has no form for vectors"),
        };
        self.asm.put(instruction.of(result, first, second));
    }

    pub(in crate::backend) fn unary(&mut self, value: V, op: Unary, a: V) {
        let takes_word = matches!(op, Unary::ToFloat | Unary::FromBits | Unary::Extend32 | Unary::SwapBytes);
        let source = self.anywhere(a);
        if matches!(op, Unary::FromBits | Unary::ToBits) && !matches!(source, Location::Register(_)) {
            let result = self.define(value, self.locked);
            return self.asm.copy(self.class_of(value), Location::Register(result), source);
        }
        let source = self.asm.fetch(source, if takes_word { SCRATCH } else { FLOAT_SCRATCH });
        let result = self.define(value, self.locked);
        let instruction = match op {
            Unary::ToFloat => Single::SCVTF,
            Unary::Truncate => Single::FCVTZS,
            Unary::FromBits => Single::FMOV_FROM_WORD,
            Unary::ToBits => Single::FMOV_TO_WORD,
            Unary::Extend32 => Single::SXTW,
            Unary::SwapBytes => Single::REV,
            Unary::FloatNegate => Single::FNEG,
            Unary::FloatAbs => Single::FABS,
            Unary::Sqrt => Single::FSQRT,
            Unary::Floor => Single::FRINTM,
            Unary::Ceil => Single::FRINTP,
            Unary::ToSingle | Unary::RoundToSingle => Single::FCVT_TO_SINGLE,
            Unary::FromSingle => Single::FCVT_FROM_SINGLE,
            Unary::Splat => Single::DUP,
        };
        self.asm.put(instruction.of(result, source));
        match op {
            Unary::RoundToSingle => self.asm.put(Single::FCVT_FROM_SINGLE.of(result, result)),
            // A float that is too large has given the greatest integer, which no float is. One more is the least.
            Unary::Truncate => {
                self.asm.compare(result, Location::Constant(-1i64 as u64));
                self.asm.put(Condition::VS.increment(result));
            }
            _ => {}
        }
    }
}
