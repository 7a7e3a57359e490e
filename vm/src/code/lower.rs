//! From a release's instructions to the interpreter's, at a function's first call.
//!
//! Invariant: each lowered instruction has a note of the release's instruction that it stands for, in the same order.
//! Every jump back is an instruction of its own, never fused with a test, so that it counts towards a poll.

mod probe;
mod taint;

use frontends::{Comparison, Count, Instruction, Operand, Register};
use semantics::Rules;
use semantics::number::ArithOp;
use semantics::rules::runtime::NumericLoop;

use super::flow::{Registers, branch, captures, liveness};
use super::{Code, Handler, Instr, Note, OPEN, costs};
use crate::Probe;
use crate::exec::{Result, Unwind};
use crate::heap::Gc;
use crate::interp::{
    Kind, TableSource, arith, calls, compare, fields, general, index, loops, moves, objects,
};
use crate::object::{Proto, Str};
use crate::state::Vm;
use crate::value::{SLOT, Tag, Val};

/// Longer functions, and those that run once, clear all their registers on entry rather than being analysed.
const MAX_ANALYSED: usize = 5000;
/// Interpreting this many instructions costs about as much as entering native code.
const INSTRUCTIONS_PER_NATIVE_ENTRY: usize = 12;

fn offset(register: Register) -> u16 {
    u16::from(register) * SLOT as u16
}

fn count_or_open(count: Count) -> u16 {
    if let Count::Fixed(count) = count { count } else { OPEN }
}

impl Instr {
    fn new(handler: Handler, a: Register) -> Instr {
        Instr {
            handler,
            #[cfg(switch)]
            case: crate::interp::switch::case_of(handler),
            a: offset(a),
            b: 0,
            c: 0,
            d: 0,
            k: 0,
            x: 0,
            y: 0,
        }
    }

    fn b(self, register: Register) -> Instr {
        Instr { b: offset(register), ..self }
    }

    fn with(self, constant: Val) -> Instr {
        Instr { k: constant.bits, d: constant.tag as u16, ..self }
    }
}

struct Lowering<'a> {
    vm: &'a mut Vm,
    rules: Rules,
    proto: Gc<Proto>,
    source: &'a [Instruction],
    is_target: Vec<bool>,
    /// What each instruction pays; empty unless the state counts them.
    costs: Vec<u32>,
    /// What the state's observer watches, last first.
    probes: Vec<Probe>,
    /// Only if the state tracks taint.
    taint: Option<Box<taint::Plan>>,
    /// Leaving the function may have something to close.
    closes: bool,
    /// It is the main function of its chunk, and has no loop.
    runs_once: bool,
    code: Code,
    /// The instruction being lowered, and whether anything stands for it yet.
    number: usize,
    has_emitted: bool,
    /// Jumps to fix: the index of each, and the number of its target.
    jumps: Vec<(usize, usize)>,
}

impl Vm {
    pub fn lower(&mut self, mut proto: Gc<Proto>) -> Result<()> {
        let length = proto.compiled().code.len();
        self.heap.admit(Code::bytes_for(length) + length * size_of::<Instruction>())?;
        self.governor.has_lowered = true;
        if length >= Note::MAX_ORIGIN {
            return Err(Unwind::OUT_OF_MEMORY);
        }
        let mut source = Vec::new();
        let mut code = Code::default();
        let reserved = source.try_reserve_exact(length).and(code.instrs.try_reserve(length + length / 8 + 2));
        reserved.and(code.notes.try_reserve(length + length / 8 + 2)).map_err(|_| Unwind::OUT_OF_MEMORY)?;
        proto.chunk.compiled.decode_all(proto.compiled(), &mut source);

        let (mut is_target, mut closes) = (vec![false; length + 2], false);
        let mut runs_once = proto.index == proto.chunk.compiled.main;
        for (number, &instruction) in source.iter().enumerate() {
            if let (Some(target), _) = branch(number, instruction, &self.rules.runtime) {
                is_target[target] = true;
                runs_once &= target > number;
            }
            closes |= match instruction {
                Instruction::Closure { child, .. } => captures(proto.child(child)) != Registers::default(),
                other => matches!(other, Instruction::ToBeClosed { .. } | Instruction::IterPrepare { .. }),
            };
        }
        let (rules, source, jumps) = (self.rules, &source[..], Vec::new());
        let costs = if self.governor.is_metered { costs(source, &rules.runtime) } else { Vec::new() };
        let probes = self.choose_probes(proto);
        let lowering = Lowering {
            vm: self,
            rules,
            proto,
            source,
            is_target,
            costs,
            probes,
            taint: None,
            closes,
            runs_once,
            code,
            number: 0,
            has_emitted: true,
            jumps,
        };
        let mut code = lowering.run();
        code.instrs.shrink_to_fit();
        let bytes = Code::bytes_for(code.instrs.len());
        proto.start = code.pc(0);
        proto.code = Some(Box::new(code));
        proto.add_code_bytes(self, bytes);
        if self.debugging.debugger.is_some() {
            self.place_stops(proto);
        }
        Ok(())
    }
}

impl Lowering<'_> {
    /// Too little follows the current instruction to be worth native code of its own.
    fn returns_soon(&self) -> bool {
        let mut number = self.number + 1;
        for _ in 0..INSTRUCTIONS_PER_NATIVE_ENTRY {
            let Some(&instruction) = self.source.get(number) else { return true };
            match branch(number, instruction, &self.rules.runtime) {
                (None, false) => return true,
                (Some(target), _) if target <= number => return false,
                (Some(target), false) => number = target,
                (_, true) => number += 1,
            }
        }
        false
    }

    fn run(mut self) -> Code {
        self.prologue();
        let tracks_taint = self.vm.tracker.is_some();
        if tracks_taint {
            self.start_tracking();
        }
        let mut starts = Vec::with_capacity(self.source.len() + 2);
        while let Some(&instruction) = self.source.get(self.number) {
            starts.resize(self.number + 1, self.code.instrs.len() as u32);
            if let Some(&cost @ 1..) = self.costs.get(self.number) {
                self.has_emitted = true;
                self.emit(Instr { k: cost.into(), ..Instr::new(loops::pay, 0) });
            }
            while let Some(probe) = self.probes.pop_if(|probe| probe.instruction <= self.number) {
                self.has_emitted = true;
                self.emit(Instr { x: probe.number, ..self.probe(probe.trigger, instruction) });
            }
            if tracks_taint {
                self.track_before(instruction);
            }
            self.has_emitted = false;
            self.instruction(instruction);
            if tracks_taint {
                self.track_after(instruction);
            }
            self.number += 1;
        }
        starts.resize(self.source.len() + 2, self.code.instrs.len() as u32);
        for (index, target) in std::mem::take(&mut self.jumps) {
            self.aim(index, starts[target]);
        }
        self.code
    }

    /// Has the lowered instruction at `index` jump to the one at `target`.
    #[inline(always)]
    fn aim(&mut self, index: usize, target: u32) {
        self.code.instrs[index].get_mut().x =
            target.wrapping_sub(index as u32).wrapping_mul(size_of::<Instr>() as u32);
    }

    /// What the release's call does before instruction 0.
    fn prologue(&mut self) {
        let compiled = self.proto.compiled();
        if self.proto.is_vararg() && self.source[0] != Instruction::VarargPrepare {
            self.vararg_prepare();
        }
        if self.rules.runtime.registers_start_nil {
            let has_arg =
                matches!(compiled.varargs, frontends::Varargs::ArgNil | frontends::Varargs::ArgTable);
            let first = compiled.params + u8::from(has_arg);
            let end = match self.runs_once || self.source.len() > MAX_ANALYSED {
                true => compiled.frame_size.into(),
                false => liveness(self.proto, self.source, &self.rules.runtime)[0].end(),
            };
            if end > first.into() {
                self.emit(Instr::new(moves::load_nil, first).b(end as Register));
            }
        }
    }

    fn vararg_prepare(&mut self) {
        let makes_table =
            matches!(self.proto.compiled().varargs, frontends::Varargs::ArgTable | frontends::Varargs::Table);
        self.emit(Instr::new(if makes_table { general::vararg_prepare } else { calls::vararg_prepare }, 0));
    }

    #[inline(always)]
    fn emit(&mut self, instr: Instr) {
        let is_auxiliary = std::mem::replace(&mut self.has_emitted, true);
        self.code.notes.push(Note::new(self.number, is_auxiliary));
        self.code.instrs.push(instr.into());
    }

    #[inline(always)]
    fn emit_cached(&mut self, instr: Instr) {
        self.emit(instr);
        self.code.notes.last_mut().expect("just emitted").0 |= Note::CACHED;
    }

    fn emit_jump(&mut self, instr: Instr, target: usize) {
        self.jumps.push((self.code.instrs.len(), target));
        self.emit(Instr { y: self.vm.first_loop_countdown(), ..instr });
    }

    fn instruction(&mut self, instruction: Instruction) {
        use Instruction::*;
        let runtime = self.rules.runtime;
        let (control, variables) = (runtime.generic_loop.control(), runtime.generic_loop.variables());
        let instr = match instruction {
            Load { dst, value: Operand::Register(src) } => Instr::new(moves::copy, dst).b(src),
            Load { dst, value } => Instr::new(moves::load, dst).with(self.constant(value)),
            LoadBool { dst, value, skip: false } => Instr::new(moves::load, dst).with(Val::bool(value)),
            LoadBool { dst, value, skip: true } => {
                return self.emit_jump(
                    Instr::new(moves::load_and_jump, dst).with(Val::bool(value)),
                    self.number + 2,
                );
            }
            LoadNil { first, last } if first == last => Instr::new(moves::load, first).with(Val::NIL),
            LoadNil { first, last } => {
                Instr { b: offset(last) + SLOT as u16, ..Instr::new(moves::load_nil, first) }
            }
            GetUpvalue { dst, upvalue } => Instr { b: upvalue.into(), ..Instr::new(moves::get_upvalue, dst) },
            SetUpvalue { upvalue, src } => Instr { b: upvalue.into(), ..Instr::new(moves::set_upvalue, src) },
            GetGlobal { dst, name } => {
                return self.get(dst, TableSource::Environment, 0, Operand::Constant(name));
            }
            GetUpvalueIndex { dst, upvalue, key } => {
                return self.get(dst, TableSource::Upvalue, upvalue.into(), key);
            }
            GetIndex { dst, table, key } => return self.get(dst, TableSource::Register, offset(table), key),
            SetGlobal { name, src } => {
                return self.set(
                    TableSource::Environment,
                    0,
                    Operand::Constant(name),
                    Operand::Register(src),
                );
            }
            SetUpvalueIndex { upvalue, key, value } => {
                return self.set(TableSource::Upvalue, upvalue.into(), key, value);
            }
            SetIndex { table, key, value } => {
                return self.set(TableSource::Register, offset(table), key, value);
            }
            NewTable { dst, .. } => {
                let blueprint = self.vm.blueprint(self.proto, self.source, self.number, self.runs_once);
                return self
                    .emit_cached(objects::with_blueprint(Instr::new(objects::new_table, dst), blueprint));
            }
            Method { dst, object, key } => match self.field_name(key) {
                Some(name) => return self.emit_cached(Instr::new(fields::method, dst).b(object).with(name)),
                None => Instr::new(general::rare, 0),
            },
            Arith { op, dst, lhs, rhs, adds_negation } => self.arith(op, dst, lhs, rhs, adds_negation),
            Unary { op, dst, src } => Instr::new(arith::unary_handler(op), dst).b(src),
            Not { dst, src } => Instr::new(moves::not, dst).b(src),
            Len { dst, src } => Instr::new(objects::length, dst).b(src),
            Concat { dst, first, last } => {
                Instr { c: u16::from(last - first) + 1, ..Instr::new(objects::concat, dst).b(first) }
            }
            Close { from } => Instr::new(objects::close, from),
            Jump { target, close } => {
                close.inspect(|&from| self.emit(Instr::new(objects::close, from)));
                let handler = if target as usize <= self.number { loops::jump_back } else { loops::jump };
                return self.emit_jump(Instr::new(handler, 0), target as usize);
            }
            Compare { op, lhs, rhs, expect } => {
                return self.conditional(expect, |this, on| this.compare(op, lhs, rhs, on));
            }
            Test { src, expect } => {
                return self.conditional(expect, |_, on| Instr::new(compare::test_handler(on), 0).b(src));
            }
            TestSet { dst, src, expect } => return self.test_set(dst, src, expect),
            Call { func, args, results } => {
                let call = Instr::new(calls::call_handler(args == Count::Open), func);
                let k = u64::from(results != Count::Open && !self.returns_soon());
                Instr { b: count_or_open(args), c: count_or_open(results), k, ..call }
            }
            TailCall { func, args } => {
                Instr { b: count_or_open(args), c: OPEN, ..Instr::new(calls::tail_call, func) }
            }
            Return { first, count } => {
                let handler = calls::return_handler(count, self.closes, self.proto.is_vararg());
                Instr { b: count_or_open(count), ..Instr::new(handler, first) }
            }
            ForPrepare { base, end } => {
                let skips_loop = runtime.numeric_loop != NumericLoop::Compared;
                let prepare = Instr::new(loops::for_prepare_handler(runtime.numeric_loop), base);
                return self.emit_jump(prepare, end as usize + usize::from(skips_loop));
            }
            ForLoop { base, body } => {
                let handler = loops::for_loop_handler(runtime.numeric_loop, self.rules.number.integers);
                return self.emit_jump(Instr::new(handler, base), body as usize);
            }
            IterPrepare { base, call } => {
                return self.emit_jump(Instr::new(loops::iter_prepare, base), call as usize);
            }
            IterCall { base, results } => Instr {
                c: results,
                d: offset(base + control),
                ..Instr::new(loops::iter_call, base + variables).b(base)
            },
            IterLoop { base, body } => {
                return self.emit_jump(
                    Instr::new(loops::iter_loop, base + variables).b(base + control),
                    body as usize,
                );
            }
            SetList { table, count, offset } => {
                Instr { b: count_or_open(count), x: offset, ..Instr::new(objects::set_list, table) }
            }
            Closure { dst, child } => {
                Instr { k: self.proto.child(child).address(), ..Instr::new(objects::closure, dst) }
            }
            Vararg { dst, count, table: None } => {
                Instr { b: count_or_open(count), ..Instr::new(calls::vararg, dst) }
            }
            VarargPrepare => return self.vararg_prepare(),
            VarargIndex { dst, key } => Instr::new(calls::vararg_index, dst).b(key),
            ToBeClosed { register } => Instr::new(objects::to_be_closed, register),
            Vararg { .. } | CheckUndefined { .. } => Instr::new(general::rare, 0),
            Extra => return,
        };
        self.emit(instr);
    }

    #[inline(always)]
    fn constant(&self, operand: Operand) -> Val {
        self.proto.constant(operand).expect("the operand is not a register")
    }

    #[inline(always)]
    fn field_name(&self, key: Operand) -> Option<Val> {
        self.proto.constant(key).filter(|key| key.to::<Str>().is_some_and(Gc::is_short))
    }

    /// The kind of an operand, its register, and its constant.
    #[inline(always)]
    fn operand(&self, operand: Operand) -> (Kind, u16, Option<Val>) {
        let Some(constant) = self.proto.constant(operand) else {
            let Operand::Register(register) = operand else { unreachable!("it is not a constant") };
            return (
                if self.rules.number.integers { Kind::Register } else { Kind::FloatRegister },
                offset(register),
                None,
            );
        };
        let kind = match constant.tag {
            Tag::Int => Kind::Int,
            Tag::Float => Kind::Float,
            _ => Kind::Constant,
        };
        (kind, 0, Some(constant))
    }

    /// As `operand`. A whole float is an integer where Lua code cannot tell.
    fn key(&self, key: Operand) -> (Kind, u16, Val) {
        let (kind, register, constant) = self.operand(key);
        match constant.and_then(Val::as_index).filter(|&n| n != 0 && !self.rules.number.integers) {
            Some(n) => (Kind::Int, 0, Val::int(n)),
            None => (kind, register, constant.unwrap_or(Val::NIL)),
        }
    }

    fn get(&mut self, dst: Register, source: TableSource, b: u16, key: Operand) {
        if let Some(name) = self.field_name(key) {
            return self.emit_cached(Instr { b, ..Instr::new(fields::get_handler(source), dst).with(name) });
        }
        let (kind, c, constant) = self.key(key);
        self.emit(Instr { b, c, ..Instr::new(index::get_handler(source, kind), dst).with(constant) });
    }

    /// A constant value goes in the next instruction, which the store skips.
    fn set(&mut self, source: TableSource, b: u16, key: Operand, value: Operand) {
        let (_, a, value) = self.operand(value);
        if let Some(name) = self.field_name(key) {
            self.emit_cached(Instr {
                a,
                b,
                ..Instr::new(fields::set_handler(source, value.is_some(), self.vm.orders_strings()), 0)
                    .with(name)
            });
        } else {
            let (kind, c, constant) = self.key(key);
            self.emit(Instr {
                a,
                b,
                c,
                ..Instr::new(index::set_handler(source, kind, value.is_some()), 0).with(constant)
            });
        }
        value.inspect(|&value| self.emit(Instr::new(general::rare, 0).with(value)));
    }

    /// An instruction on two operands, of which at most one is a constant, if `pick` has a handler for them.
    #[inline(always)]
    fn binary(&self, lhs: Operand, rhs: Operand, pick: impl FnOnce(Kind, Kind) -> Option<Handler>) -> Instr {
        let ((left, b, left_constant), (right, c, right_constant)) = (self.operand(lhs), self.operand(rhs));
        let instr = Instr::new(pick(left, right).unwrap_or(general::rare), 0);
        Instr { b, c, ..instr.with(left_constant.or(right_constant).unwrap_or(Val::NIL)) }
    }

    fn arith(&self, op: ArithOp, dst: Register, lhs: Operand, rhs: Operand, adds_negation: bool) -> Instr {
        let adds_zero = adds_negation && self.proto.constant(rhs).is_some_and(|zero| zero.bits == 0);
        let on_numbers = if adds_zero { ArithOp::Add } else { op };
        let instr = self.binary(lhs, rhs, |left, right| arith::handler(on_numbers, left, right));
        Instr { a: offset(dst), x: op as u32, ..instr }
    }

    fn compare(&self, op: Comparison, lhs: Operand, rhs: Operand, jumps_on: bool) -> Instr {
        let swaps = op == Comparison::Eq && self.proto.constant(lhs).is_some();
        let (lhs, rhs) = if swaps { (rhs, lhs) } else { (lhs, rhs) };
        let constant = self.proto.constant(rhs).or(self.proto.constant(lhs));
        let instr = self.binary(lhs, rhs, |left, right| {
            compare::handler(op, left, right, constant, jumps_on, self.rules.runtime.cdata)
        });
        Instr { a: jumps_on.into(), ..instr }
    }

    /// The target of the jump after the current instruction, if the two can be one. A jump back must count.
    fn fusable_target(&self) -> Option<usize> {
        let Instruction::Jump { target, close: None } = self.source[self.number + 1] else { return None };
        (target as usize > self.number + 1 && !self.is_target[self.number + 1]).then_some(target as usize)
    }

    /// A test that `make` builds, given the outcome on which it jumps.
    fn conditional(&mut self, expect: bool, make: impl FnOnce(&Self, bool) -> Instr) {
        match self.fusable_target() {
            Some(target) => {
                self.emit_jump(make(self, expect), target);
                self.number += 1;
            }
            None => self.emit_jump(make(self, !expect), self.number + 2),
        }
    }

    fn test_set(&mut self, dst: Register, src: Register, expect: bool) {
        let instr = Instr::new(compare::test_set_handler(expect), dst).b(src);
        if let Some(target) = self.fusable_target() {
            self.emit_jump(instr, target);
            self.number += 1;
        } else {
            self.emit_jump(instr, self.number + 1);
            self.emit_jump(Instr::new(loops::jump, 0), self.number + 2);
        }
    }
}
