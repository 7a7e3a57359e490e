//! The checks that make a binary chunk safe to run.
//!
//! Verified code names only registers, constants, upvalues and functions that exist, and its control flow
//! stays on whole instructions. The types of values are not checked: a program can change those anyway.

use semantics::Rules;

use crate::opcodes::{Op, OpcodeSet};
use crate::{Chunk, Constant, Count, Instruction, Operand, Proto, Register, Varargs};

/// Whether every function of the chunk is sound.
pub(crate) fn verify(chunk: &Chunk, rules: &Rules) -> bool {
    chunk.protos.iter().all(|proto| Verifier { chunk, proto, rules }.function().is_some())
}

struct Verifier<'a> {
    chunk: &'a Chunk,
    proto: &'a Proto,
    rules: &'a Rules,
}

fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

/// The first register of the values that an instruction leaves up to the top.
fn open_results(instruction: Instruction) -> Option<Register> {
    match instruction {
        Instruction::Call { func: first, results: Count::Open, .. }
        | Instruction::TailCall { func: first, .. }
        | Instruction::Vararg { dst: first, count: Count::Open, .. } => Some(first),
        _ => None,
    }
}

/// The first register of the values that an instruction takes up to the top.
fn open_arguments(instruction: Instruction) -> Option<usize> {
    match instruction {
        Instruction::Call { func: below, args: Count::Open, .. }
        | Instruction::TailCall { func: below, args: Count::Open }
        | Instruction::SetList { table: below, count: Count::Open, .. } => Some(usize::from(below) + 1),
        Instruction::Return { first, count: Count::Open } => Some(first.into()),
        _ => None,
    }
}

/// The number of registers that a count is sure to cover.
fn at_least(count: Count) -> usize {
    if let Count::Fixed(count) = count { count.into() } else { 0 }
}

impl Verifier<'_> {
    fn function(&self) -> Option<()> {
        let proto = self.proto;
        let has_vararg_local = match proto.varargs {
            Varargs::None => false,
            Varargs::Plain => self.rules.syntax.named_varargs,
            Varargs::ArgNil | Varargs::ArgTable | Varargs::Table => true,
        };
        self.registers(proto.params, has_vararg_local.into())?;
        require(proto.upvalues.len() <= u8::MAX.into() && proto.lines.describes(proto.code.len()))?;
        self.locals()?;
        let prepares =
            proto.varargs != Varargs::None && OpcodeSet::of(self.chunk.version).has(Op::VarargPrep);
        require(prepares == (self.at(0)? == Instruction::VarargPrepare))?;
        let (mut pc, mut open) = (0, None);
        while pc < proto.code.len() {
            let (instruction, length) = self.chunk.try_decode(proto, pc)?;
            match (open, open_arguments(instruction)) {
                (Some(results), Some(arguments)) => require(arguments <= usize::from(results))?,
                (results, arguments) => require(results.is_none() && arguments.is_none())?,
            }
            self.operands(instruction)?;
            self.flow(instruction, pc)?;
            (pc, open) = (pc + length, open_results(instruction));
            require(pc < proto.code.len() || matches!(instruction, Instruction::Return { .. }))?;
        }
        Some(())
    }

    /// The debug library reaches registers by the number of live locals, so those must fit in the frame.
    fn locals(&self) -> Option<()> {
        let live = self.proto.locals.iter().filter(|local| local.start < local.end);
        let mut changes: Vec<_> = live.flat_map(|local| [(local.start, 1), (local.end, -1)]).collect();
        changes.sort_unstable();
        let most = i32::from(self.proto.frame_size);
        changes
            .iter()
            .try_fold(0, |count, (_, change)| Some(count + change).filter(|&count| count <= most))?;
        Some(())
    }

    fn at(&self, pc: usize) -> Option<Instruction> {
        Some(self.chunk.try_decode(self.proto, pc)?.0)
    }

    fn registers(&self, first: Register, count: usize) -> Option<()> {
        require(usize::from(first) + count <= self.proto.frame_size.into())
    }

    fn all(&self, registers: &[Register], operands: &[Operand]) -> Option<()> {
        registers.iter().try_for_each(|&register| self.registers(register, 1))?;
        operands.iter().try_for_each(|operand| match *operand {
            Operand::Register(register) => self.registers(register, 1),
            Operand::Constant(index) => require((index as usize) < self.proto.constants.len()),
            Operand::Int(_) | Operand::Float(_) => Some(()),
        })
    }

    fn upvalue(&self, index: u8) -> Option<()> {
        require(usize::from(index) < self.proto.upvalues.len())
    }

    fn name(&self, index: u32) -> Option<()> {
        require(matches!(self.proto.constants.get(index as usize)?, Constant::Str(_)))
    }

    fn operands(&self, instruction: Instruction) -> Option<()> {
        use Instruction as I;
        let (proto, syntax) = (self.proto, &self.rules.syntax);
        match instruction {
            I::Load { dst, value } => self.all(&[dst], &[value]),
            I::LoadBool { dst: register, .. }
            | I::NewTable { dst: register, .. }
            | I::ToBeClosed { register }
            | I::Test { src: register, .. }
            | I::CheckUndefined { src: register, name: None } => self.registers(register, 1),
            I::LoadNil { first, last } => require(first <= last).and(self.registers(last, 1)),
            I::GetUpvalue { dst: register, upvalue } | I::SetUpvalue { upvalue, src: register } => {
                self.upvalue(upvalue).and(self.registers(register, 1))
            }
            I::GetGlobal { dst: register, name }
            | I::SetGlobal { name, src: register }
            | I::CheckUndefined { src: register, name: Some(name) } => {
                self.name(name).and(self.registers(register, 1))
            }
            I::GetUpvalueIndex { dst, upvalue, key } => self.upvalue(upvalue).and(self.all(&[dst], &[key])),
            I::SetUpvalueIndex { upvalue, key, value } => {
                self.upvalue(upvalue).and(self.all(&[], &[key, value]))
            }
            I::GetIndex { dst, table, key } => self.all(&[dst, table], &[key]),
            I::SetIndex { table, key, value } => self.all(&[table], &[key, value]),
            I::Method { dst, object, key } => self.registers(dst, 2).and(self.all(&[object], &[key])),
            I::Arith { dst, lhs, rhs, .. } => self.all(&[dst], &[lhs, rhs]),
            I::Unary { dst, src, .. }
            | I::Not { dst, src }
            | I::Len { dst, src }
            | I::TestSet { dst, src, .. } => self.all(&[dst, src], &[]),
            I::Concat { dst, first, last } => require(first < last).and(self.all(&[dst, last], &[])),
            I::Close { from } => self.registers(from, 0),
            I::Jump { close, .. } => self.registers(close.unwrap_or(0), 0),
            I::Compare { lhs, rhs, .. } => self.all(&[], &[lhs, rhs]),
            I::Call { func, args, results } => {
                self.registers(func, at_least(results).max(1 + at_least(args)))
            }
            I::TailCall { func: first, args: count } | I::SetList { table: first, count, .. } => {
                self.registers(first, 1 + at_least(count))
            }
            I::Return { first, count } => self.registers(first, at_least(count)),
            I::ForPrepare { base, .. } | I::ForLoop { base, .. } => {
                self.registers(base, syntax.numeric_loop_locals.len() + 1)
            }
            I::IterPrepare { base, .. } | I::IterLoop { base, .. } => {
                self.registers(base, syntax.generic_loop_locals.len() + 3)
            }
            I::IterCall { base, results } => require(results > 0)
                .and(self.registers(base, syntax.generic_loop_locals.len() + usize::from(results))),
            I::Closure { dst, child } => {
                let child = &self.chunk.protos[*proto.children.get(child as usize)? as usize];
                child.upvalues.iter().try_for_each(|upvalue| match upvalue.in_stack {
                    true => self.registers(upvalue.index, 1),
                    false => self.upvalue(upvalue.index),
                })?;
                self.registers(dst, 1)
            }
            I::Vararg { dst, count, table } => {
                require(match proto.varargs {
                    Varargs::None | Varargs::ArgTable => false,
                    Varargs::Plain | Varargs::ArgNil => table.is_none(),
                    Varargs::Table => table == Some(proto.params),
                })?;
                self.registers(dst, at_least(count).max(1))
            }
            I::VarargIndex { dst, key } => {
                require(proto.varargs == Varargs::Plain).and(self.all(&[dst, key], &[]))
            }
            I::VarargPrepare => Some(()),
            I::Extra => None,
        }
    }

    /// Checks that control may arrive at `pc` from afar, and returns what is there.
    fn entry(&self, pc: usize) -> Option<Instruction> {
        use Instruction as I;
        let instruction = self.at(pc)?;
        // The jump of a test and the end of a generic loop count as part of what precedes them. A loop made
        // of them alone would never be counted, so no count hook could stop it.
        let previous = pc.checked_sub(1).and_then(|previous| self.at(previous));
        require(!matches!(previous, Some(I::Compare { .. } | I::Test { .. } | I::TestSet { .. })))?;
        require(!matches!(instruction, I::Extra | I::VarargPrepare | I::IterLoop { .. }))?;
        open_arguments(instruction).is_none().then_some(instruction)
    }

    fn flow(&self, instruction: Instruction, pc: usize) -> Option<()> {
        use Instruction as I;
        require(match instruction {
            I::Jump { target, .. } | I::ForLoop { body: target, .. } | I::IterLoop { body: target, .. } => {
                self.entry(target as usize).is_some()
            }
            I::LoadBool { skip: true, .. } => self.entry(pc + 2).is_some(),
            I::Compare { .. } | I::Test { .. } | I::TestSet { .. } => {
                matches!(self.at(pc + 1)?, I::Jump { .. }) && self.entry(pc + 2).is_some()
            }
            I::ForPrepare { base, end } => {
                matches!(self.at(end as usize)?, I::ForLoop { base: other, .. } if other == base)
            }
            I::IterPrepare { base, call } => {
                matches!(self.at(call as usize)?, I::IterCall { base: other, .. } if other == base)
            }
            I::IterCall { base, .. } => {
                matches!(self.at(pc + 1)?, I::IterLoop { base: other, .. } if other == base)
            }
            I::TailCall { .. } => matches!(self.at(pc + 1)?, I::Return { .. }),
            I::VarargPrepare => pc == 0,
            _ => true,
        })
    }
}
