//! Lowering an observer's probes.
//!
//! Invariant: a probe has room for one constant, so one on two constants always fires, as does a trigger that has no
//! handler for its instruction. A probe may fire too often, but never too seldom.

use frontends::{Comparison, Instruction, Operand};
use semantics::number::ArithOp;

use super::{Lowering, count_or_open, offset};
use crate::Trigger;
use crate::code::{Handler, Instr};
use crate::interp::probes;

impl Lowering<'_> {
    /// The probe that goes before `instruction`.
    #[cold]
    pub(super) fn probe(&self, trigger: Trigger, instruction: Instruction) -> Instr {
        use Instruction::*;
        use Operand::Register;
        match (trigger, instruction) {
            (Trigger::DeepFrame(slots), _) => Instr { k: slots.into(), ..Instr::new(probes::deep_frame, 0) },
            (Trigger::Unusual, Arith { op, dst, lhs, rhs, .. }) => self.arithmetic_probe(op, dst, lhs, rhs),
            (Trigger::Unusual, Unary { op, dst, src }) => {
                self.arithmetic_probe(op, dst, Register(src), Register(src))
            }
            (Trigger::Unusual, Compare { op: Comparison::Eq, lhs, rhs, .. }) => {
                self.probe_on(probes::unusual_object::<true>, lhs, rhs)
            }
            (Trigger::Unusual, Compare { lhs, rhs, .. }) => {
                self.probe_on(probes::unusual_object::<false>, lhs, rhs)
            }
            (Trigger::Unusual, Len { src, .. }) => Instr::new(probes::unusual_length, 0).b(src),
            (Trigger::Unusual, GetIndex { table, key: key @ Register(_), .. }) => {
                self.probe_on(probes::string_key, Register(table), key)
            }
            (Trigger::Unusual, Call { func, args, .. } | TailCall { func, args }) => {
                Instr { c: count_or_open(args), ..Instr::new(probes::native_call, 0).b(func) }
            }
            _ => Instr::new(probes::always, 0),
        }
    }

    fn arithmetic_probe(&self, op: ArithOp, dst: frontends::Register, lhs: Operand, rhs: Operand) -> Instr {
        let probe = self.probe_on(probes::arithmetic_handler(op), lhs, rhs);
        Instr { a: probe.a | probes::IS_ARITHMETIC | (op as u16) << 8, y: offset(dst).into(), ..probe }
    }

    fn probe_on(&self, handler: Handler, lhs: Operand, rhs: Operand) -> Instr {
        let a = match (self.proto.constant(lhs), self.proto.constant(rhs)) {
            (None, None) => 0,
            (Some(_), None) => probes::LEFT_IS_CONSTANT,
            (None, Some(_)) => probes::RIGHT_IS_CONSTANT,
            (Some(_), Some(_)) => return Instr::new(probes::always, 0),
        };
        Instr { a, ..self.binary(lhs, rhs, |_, _| Some(handler)) }
    }
}
