//! What works from the release's own instruction: rare forms, those that native code has no fast path
//! for, and finishing one that a yield interrupted.
//!
//! Invariant: `finish_instruction` does what the handler would have done after its metamethod, from only the frame and
//! the context. An instruction that it does not name has its result in register `a`.

use frontends::{Count, Instruction, Operand, Register};
use semantics::number::ArithOp;

use super::compare::next_after;
use super::slowly;
use crate::code::Pc;
use crate::exec::{Exit, Result};
use crate::state::Vm;
use crate::value::{SlotRef, Val};

/// Executes an instruction that is too rare to have a handler of its own.
#[inline(never)]
pub fn rare(vm: &mut Vm, pc: Pc, base: SlotRef) -> Exit {
    let top = vm.top;
    slowly(vm, pc, base, |vm| {
        let is_test = matches!(vm.instruction(), Instruction::Compare { .. });
        let outcome = vm.execute_generally(top)?;
        Ok(if is_test { next_after(pc, outcome) } else { pc + 1 })
    })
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
    #[inline(always)]
    pub fn instruction(&mut self) -> Instruction {
        let proto = self.base.closure().proto;
        proto.recall(self, proto.origin(self.pc)).0
    }

    pub fn operand(&self, operand: Operand) -> Val {
        match operand {
            Operand::Register(register) => (self.base + register.into()).get(),
            _ => self.base.closure().proto.constant(operand).expect("it is not a register"),
        }
    }

    fn register(&self, register: Register) -> SlotRef {
        self.base + register.into()
    }

    /// Executes the current instruction, which is no move, jump or call, on any values. Returns the outcome of a
    /// comparison, or whether a numeric loop goes straight into its body. `open_top` ends an open count.
    pub fn execute_generally(&mut self, open_top: SlotRef) -> Result<bool> {
        use Instruction::*;
        let closure = self.base.closure();
        let get = |vm: &Vm, register: Register| vm.register(register).get();
        let (upvalue, environment) =
            (|index: u8| closure.upvalue(index.into()).slot.get(), closure.environment.into());
        let (dst, result) = match self.instruction() {
            GetGlobal { dst, name } => (dst, self.index(environment, self.operand(Operand::Constant(name)))?),
            GetUpvalueIndex { dst, upvalue: index, key } => {
                (dst, self.index(upvalue(index), self.operand(key))?)
            }
            GetIndex { dst, table, key } => (dst, self.index(get(self, table), self.operand(key))?),
            Method { dst, object, key } => {
                let (object, key) = (get(self, object), self.operand(key));
                self.register(dst + 1).set(object);
                (dst, self.index(object, key)?)
            }
            Arith { op, dst, lhs, rhs, adds_negation } => {
                let (a, b) = (self.operand(lhs), self.operand(rhs));
                let adds_zero = adds_negation && b.bits == 0 && a.as_number().is_some();
                (dst, self.arith(if adds_zero { ArithOp::Add } else { op }, a, b)?)
            }
            Unary { op, dst, src } => (dst, self.arith(op, get(self, src), get(self, src))?),
            Len { dst, src } => (dst, self.length(get(self, src))?),
            VarargIndex { dst, key } => (dst, Vm::index_varargs(self.base, get(self, key))),
            Compare { op, lhs, rhs, .. } => return self.compare(op, self.operand(lhs), self.operand(rhs)),
            ForPrepare { base, .. } => return self.prepare_numeric_loop(self.register(base)),
            NewTable { dst, .. } => (dst, self.new_table_from(self.pc.blueprint())?.into()),
            Closure { dst, .. } => (
                dst,
                self.make_closure(crate::heap::Gc::at(self.pc.k), self.base, self.base.closure())?.into(),
            ),
            statement => return self.execute_statement(statement, open_top).map(|()| false),
        };
        self.register(dst).set(result);
        Ok(false)
    }

    fn execute_statement(&mut self, instruction: Instruction, open_top: SlotRef) -> Result<()> {
        use Instruction::*;
        let closure = self.base.closure();
        match instruction {
            SetGlobal { name, src } => self.assign(
                closure.environment.into(),
                self.operand(Operand::Constant(name)),
                self.register(src).get(),
            ),
            SetUpvalueIndex { upvalue, key, value } => self.assign(
                closure.upvalue(upvalue.into()).slot.get(),
                self.operand(key),
                self.operand(value),
            ),
            SetIndex { table, key, value } => {
                self.assign(self.register(table).get(), self.operand(key), self.operand(value))
            }
            SetList { .. } => self.store_list(open_top),
            Concat { first, last, .. } => {
                self.top = self.register(last) + 1;
                self.finish_concat(usize::from(last - first) + 1).map(drop)
            }
            Vararg { dst, count, table } => {
                let wanted = if let Count::Fixed(count) = count { Some(count.into()) } else { None };
                self.copy_varargs(dst.into(), wanted, table.map(|table| self.register(table).get()))
            }
            IterPrepare { base, .. } => {
                self.mark_to_be_closed(self.arrange_generic_loop(self.register(base)))
            }
            Return { count, .. } => {
                if count == Count::Open {
                    self.top = open_top;
                }
                self.close_scope(self.base)
            }
            CheckUndefined { src, name } if !self.register(src).get().is_nil() => {
                let name = name.and_then(|name| self.operand(Operand::Constant(name)).to());
                let name = name.map_or(&b"?"[..], crate::heap::Gc::bytes);
                Err(self.runtime_error([b"global '", name, b"' already defined"].concat()))
            }
            _ => Ok(()),
        }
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
