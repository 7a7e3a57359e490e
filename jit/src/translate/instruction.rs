//! What each instruction becomes.

use frontends::{Count, Instruction, Operand, Register};
use vm::tier::{Tag, Val};

use super::{Built, Translator};
use crate::graph::{Node, Op, Routine, Type};

impl Translator<'_> {
    pub(super) fn instruction(&mut self, instruction: Instruction) -> Built {
        // The exit of a suspect is its own, so that a failure shows who is to blame.
        let is_suspect = self.site().failed_guards > 0;
        self.state.checkpoint.take_if(|_| is_suspect);
        self.count_call(self.site().seen.iter().map(|seen| seen.object))?;
        self.specialise(instruction)?;
        self.state.checkpoint.take_if(|_| is_suspect);
        Ok(())
    }

    fn specialise(&mut self, instruction: Instruction) -> Built {
        use Instruction::*;
        let (dst, value) = match instruction {
            Load { dst, value } => (dst, self.operand(value)),
            LoadBool { dst, value, skip } => {
                let value = self.constant(Val::bool(value));
                self.write(dst, value);
                return if skip { self.go_to(self.frame.number + 2) } else { Ok(()) };
            }
            LoadNil { first, last } => {
                let nil = self.nil();
                (first..=last).for_each(|register| self.write(register, nil));
                return Ok(());
            }
            GetUpvalue { dst, upvalue } => (dst, self.get_upvalue(upvalue)?),
            SetUpvalue { upvalue, src } => return self.set_upvalue(upvalue, src),
            GetGlobal { dst, name } => {
                let environment = self.environment();
                (dst, self.index(environment, Operand::Constant(name), dst)?)
            }
            GetUpvalueIndex { dst, upvalue, key } => {
                let object = self.get_upvalue(upvalue)?;
                (dst, self.index(object, key, dst)?)
            }
            GetIndex { dst, table, key } => {
                let object = self.read(table);
                (dst, self.index(object, key, dst)?)
            }
            Method { dst, object, key } => (dst, self.method(dst, object, key)?),
            SetGlobal { name, src } => {
                let environment = self.environment();
                return self.assign(environment, Operand::Constant(name), Operand::Register(src));
            }
            SetUpvalueIndex { upvalue, key, value } => {
                let object = self.get_upvalue(upvalue)?;
                return self.assign(object, key, value);
            }
            SetIndex { table, key, value } => {
                let object = self.read(table);
                return self.assign(object, key, value);
            }
            NewTable { dst, .. } => (dst, self.new_table(dst)?),
            SetList { table, count, offset } => return self.set_list(table, count, offset),
            Arith { op, dst, lhs, rhs, adds_negation } => {
                (dst, self.arith(op, dst, [lhs, rhs], adds_negation)?)
            }
            Unary { op, dst, src } => (dst, self.arith(op, dst, [Operand::Register(src); 2], false)?),
            Not { dst, src } => {
                let value = self.read(src);
                let is_false = self.is(Type::FALSY, value);
                (dst, self.add(Op::Boolean, &[is_false]))
            }
            Len { dst, src } => (dst, self.length(dst, src)?),
            Concat { dst, first, last } => (dst, self.concat(dst, first, last)?),
            Closure { dst, child } => return self.closure(dst, child),
            Close { from } => return self.close(from),
            Jump { target, close } => {
                close.map(|from| self.close(from)).transpose()?;
                return self.go_to(target as usize);
            }
            Compare { op, lhs, rhs, expect } => return self.comparison(op, [lhs, rhs], expect),
            Test { src, expect } => return self.test(src, None, expect),
            TestSet { dst, src, expect } => return self.test(src, Some(dst), expect),
            Call { func, args, results } => return self.call(func, args, results),
            TailCall { func, args } => return self.tail_call(func, args),
            Return { first, count } => return self.leave_function(first, count),
            ForPrepare { base, end } => return self.for_prepare(base, end as usize),
            ForLoop { base, body } => return self.for_loop(base, body as usize),
            IterPrepare { base, call } => return self.iter_prepare(base, call as usize),
            IterCall { base, results } => return self.iter_call(base, results),
            IterLoop { base, body } => return self.iter_loop(base, body as usize),
            Vararg { dst, count, table: None } => return self.vararg(dst, count),
            VarargIndex { dst, key } => (dst, self.vararg_index(dst, key)?),
            Vararg { count, .. } => return self.generally_with_results(count),
            ToBeClosed { .. } | CheckUndefined { .. } => return self.generally().map(drop),
            VarargPrepare | Extra => return Ok(()),
        };
        self.write(dst, value);
        Ok(())
    }

    fn leave_function(&mut self, first: Register, count: Count) -> Built {
        self.speculate_count(self.frame.slot(first), count)?;
        self.close(0)?;
        match self.frame.wanted {
            Some(wanted) => self.return_inlined(first, count, wanted),
            None => self.return_from_unit(first, count),
        }
    }

    fn concat(&mut self, dst: Register, first: Register, last: Register) -> Built<Node> {
        if self.site().is_unpredictable()
            || !self.site().types[0].is_within(&[Tag::Str, Tag::Int, Tag::Float])
        {
            return self.compute_generally(dst);
        }
        (first..=last).for_each(|register| self.flush(self.frame.slot(register)));
        let args = [self.slot_address(self.frame.slot(first)), self.int(i64::from(last - first) + 1)];
        self.ask(Routine::Join, &args)
    }

    /// Closes what may be open from register `from` up.
    pub(super) fn close(&mut self, from: Register) -> Built {
        let function = self.frame.function.clone();
        let number = self.frame.number;
        self.forget_closures_from(self.frame.slot(from));
        // A false value is not marked, and most that might be are the fourth value of a generic loop.
        for register in function.to_close(number).iter().filter(|&register| register >= from) {
            let value = self.read(register);
            let is_marked = self.is(Type::TRUTHY, value);
            if self.outcome(is_marked).unwrap_or(self.site().is_unpredictable()) {
                return self.generally().map(drop);
            }
            self.forbid(is_marked)?;
        }
        if function.captured(number).end() > from.into() {
            self.add(Op::Close(self.frame.slot(from) as u16), &[]);
        }
        Ok(())
    }
}
