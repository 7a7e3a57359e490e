//! What works from the release's own instruction: rare forms, and finishing one that a yield interrupted.

use frontends::{Count, Instruction, Operand};

use super::compare::next_after;
use super::slowly;
use crate::code::Pc;
use crate::exec::{Exit, Result};
use crate::state::Vm;
use crate::value::{SlotRef, Val};

/// Executes an instruction that is too rare to have a handler of its own.
#[inline(never)]
pub fn rare(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    slowly(vm, pc, base, Vm::execute_rare)
}

/// Sets aside the extra arguments where that needs more stack, or a table.
#[inline(never)]
pub fn vararg_prepare(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let top = vm.top;
    slowly(vm, pc, base, |vm| {
        vm.top = top;
        vm.prepare_varargs().map(|()| pc + 1)
    })
}

impl Vm {
    /// The release's instruction that the running Lua function is executing.
    pub fn instruction(&self) -> Instruction {
        let proto = self.base.closure().proto;
        proto.decode(proto.origin(self.pc))
    }

    pub fn operand(&self, operand: Operand) -> Val {
        match operand {
            Operand::Register(register) => (self.base + register.into()).get(),
            _ => self.base.closure().proto.constant(operand).expect("it is not a register"),
        }
    }

    fn execute_rare(&mut self) -> Result<Pc> {
        let pc = self.pc;
        match self.instruction() {
            Instruction::Method { dst, object, key } => {
                let (object, key) = (self.operand(Operand::Register(object)), self.operand(key));
                (self.base + dst.into() + 1).set(object);
                let method = self.index(object, key)?;
                (self.base + dst.into()).set(method);
            }
            Instruction::Arith { op, dst, lhs, rhs, .. } => {
                let result = self.arith(op, self.operand(lhs), self.operand(rhs))?;
                (self.base + dst.into()).set(result);
            }
            Instruction::Compare { op, lhs, rhs, .. } => {
                return Ok(next_after(pc, self.compare(op, self.operand(lhs), self.operand(rhs))?));
            }
            Instruction::Vararg { dst, count, table } => {
                let wanted = if let Count::Fixed(count) = count { Some(count.into()) } else { None };
                self.copy_varargs(
                    dst.into(),
                    wanted,
                    table.map(|table| self.operand(Operand::Register(table))),
                )?;
            }
            Instruction::ToBeClosed { register } => self.mark_to_be_closed(self.base + register.into())?,
            Instruction::CheckUndefined { src, name } if !self.operand(Operand::Register(src)).is_nil() => {
                let name = name.and_then(|name| self.operand(Operand::Constant(name)).to());
                let name = name.map_or(&b"?"[..], crate::heap::Gc::bytes);
                return Err(self.runtime_error([b"global '", name, b"' already defined"].concat()));
            }
            _ => {}
        }
        Ok(pc + 1)
    }

    /// Finishes the current instruction with the `result` of its metamethod, and moves on. The top is where it
    /// was when that was called, and `context` is what the operator passed.
    pub fn finish_instruction(&mut self, result: Val, context: u16) -> Result<()> {
        let pc = self.pc;
        self.pc = match self.instruction() {
            Instruction::Compare { .. } => next_after(pc, result.is_truthy() != (context != 0)),
            Instruction::Concat { .. } => {
                self.top = self.top - 1;
                (self.top - 1).set(result);
                self.finish_concat(self.top - self.base.plus_bytes(pc.b))?
            }
            // They go on to whatever else is to be closed.
            Instruction::Close { .. } | Instruction::Return { .. } | Instruction::Jump { .. } => pc,
            Instruction::SetIndex { .. }
            | Instruction::SetUpvalueIndex { .. }
            | Instruction::SetGlobal { .. } => self.base.closure().proto.lowered().after(pc),
            Instruction::Method { dst, .. } | Instruction::Arith { dst, .. } => {
                (self.base + dst.into()).set(result);
                pc + 1
            }
            _ => {
                self.base.plus_bytes(pc.a).set(result);
                pc + 1
            }
        };
        Ok(())
    }
}
