//! The choice of instructions for 5.4 and 5.5.

use std::mem::swap;

use semantics::number::{ArithOp, Number, float_to_int};

use super::expr::{Expr, Key, Table, Value};
use super::jumps::Jumps;
use super::{Family, Generator};
use crate::opcodes::modern::{A, AX, B, BX, C, FIRST_ARITHMETIC_EVENT, K};
use crate::opcodes::{ARITHMETIC, Field, Op};
use crate::strings::MAX_SHORT_LEN;
use crate::syntax::{BinaryOp, LoopKind};
use crate::{Comparison, Constant, StringId, Varargs};

pub(super) struct Modern;

/// The most jumps in a row that one jump is made to skip.
const MAX_THREADED_JUMPS: usize = 100;

fn integer(e: &Expr) -> Option<i64> {
    if let Some(Constant::Int(value)) = e.literal() { Some(value) } else { None }
}

/// An integer numeral as an immediate operand.
fn small_integer(e: &Expr) -> Option<u32> {
    C.biased(integer(e)?)
}

/// A whole numeral of either type as an immediate operand.
fn small_number(e: &Expr) -> Option<u32> {
    C.biased(e.numeral()?.to_int()?)
}

/// Whether a comparison marks its immediate as a float on account of `e`, even if that is not the immediate.
fn is_whole_float(e: &Expr) -> bool {
    matches!(e.value, Value::Literal(Constant::Float(value)) if float_to_int(value).is_some())
}

/// The instruction of an arithmetic operation, and the one that calls its metamethod, with their last operands.
struct Arithmetic {
    fast: (Op, u32),
    fallback: (Op, u32),
}

impl Generator<'_, Modern> {
    #[inline]
    fn emit_k(&mut self, op: Op, a: u32, b: u32, c: u32, k: bool) -> u32 {
        self.emit_word(self.abc(op, a, b, c) | K.holding(k.into()))
    }

    fn is_short(&self, text: StringId) -> bool {
        self.strings.get(text).len() <= MAX_SHORT_LEN
    }

    /// Turns a literal into a constant, if an operand can name that.
    #[inline]
    fn constant_operand(&mut self, e: &mut Expr) -> Option<u32> {
        let index = match e.value {
            Value::Constant(index) => index,
            _ => self.constant(e.literal()?),
        };
        (index <= B.max).then(|| {
            e.value = Value::Constant(index);
            index
        })
    }

    /// Completes `e` as a constant or in a register, and says whether it is the former.
    #[inline]
    fn operand(&mut self, e: &mut Expr) -> (u32, bool) {
        match self.constant_operand(e) {
            Some(index) => (index, true),
            None => (self.put_anywhere(e), false),
        }
    }

    /// The form of an operation that holds its right operand itself, if there is one.
    fn immediate_form(&mut self, op: ArithOp, right: &mut Expr, flipped: bool) -> Option<Arithmetic> {
        use ArithOp::{Add, BAnd, BOr, BXor, Shl, Shr, Sub};
        if let Some(given) = small_integer(right) {
            let negated = integer(right).and_then(|value| C.biased(-value));
            let fast = match op {
                Add => Some((Op::AddI, given)),
                Shl if flipped => Some((Op::ShlI, given)),
                Shr => Some((Op::ShrI, given)),
                Sub => negated.map(|negated| (Op::AddI, negated)),
                Shl => negated.map(|negated| (Op::ShrI, negated)),
                _ => None,
            };
            if let Some(fast) = fast {
                return Some(Arithmetic { fast, fallback: (Op::MmBinI, given) });
            }
        }
        match (op, right.numeral()?) {
            (Shl | Shr, _) | (BAnd | BOr | BXor, Number::Float(_)) => None,
            _ => {
                let index = self.constant_operand(right)?;
                Some(Arithmetic { fast: (ARITHMETIC[op as usize].2, index), fallback: (Op::MmBinK, index) })
            }
        }
    }

    /// A `NewTable` or `SetList`, and the part of `large` that needs an extra word.
    fn sized(&self, op: Op, a: u32, small: u32, large: u32) -> (u32, u32) {
        let (small_field, large_field) = self.set.size_fields();
        let excess = large / (large_field.max + 1);
        let operands =
            small_field.holding(small) | large_field.holding(large) | K.holding((excess > 0).into());
        (self.abc(op, a, 0, 0) | operands, excess)
    }

    fn set_loop_span(&mut self, pc: u32, span: u32) {
        if span > BX.max {
            self.too_long();
        }
        BX.set(self.word(pc), span);
    }

    fn thread_jump(&mut self, pc: u32) {
        let mut target = pc;
        for _ in 0..MAX_THREADED_JUMPS {
            if self.op_at(target) != Op::Jmp {
                break;
            }
            target = self.target_of(target);
        }
        self.set_target(pc, target);
    }
}

impl Family for Modern {
    const A: Field = A;
    const B: Field = B;
    const C: Field = C;
    const BX: Field = BX;
    const AX: Field = AX;
    const JUMP: Field = AX;
    const TEST_SENSE: Field = K;
    const COMPARE_SENSE: Field = K;
    const VARARG_COUNT: Field = C;
    const DEFERS_JUMPS: bool = false;

    #[inline]
    fn string(_: &mut Generator<Self>, text: StringId) -> Value {
        Value::Literal(Constant::Str(text))
    }

    fn load_nil(g: &mut Generator<Self>, first: u32, count: u32) {
        g.load_nil_run(first, count);
    }

    fn load_bool(g: &mut Generator<Self>, dst: u32, value: bool, skip: bool) {
        let op = match (value, skip) {
            (true, _) => Op::LoadTrue,
            (false, false) => Op::LoadFalse,
            (false, true) => Op::LFalseSkip,
        };
        g.emit(op, dst, 0, 0);
    }

    fn load_literal(g: &mut Generator<Self>, dst: u32, value: Constant) {
        if let Some(field) = value.number().and_then(|number| BX.biased(number.to_int()?)) {
            g.emit_bx(if matches!(value, Constant::Int(_)) { Op::LoadI } else { Op::LoadF }, dst, field);
        } else {
            let index = g.constant(value);
            g.load_constant(dst, index);
        }
    }

    fn varargs(g: &mut Generator<Self>) -> u32 {
        let table = if g.set.is_latest() { g.f.proto.params } else { 0 };
        g.emit(Op::Vararg, 0, table.into(), 1)
    }

    fn settle_key(g: &mut Generator<Self>, key: &mut Expr) {
        if key.has_jumps() || matches!(key.value, Value::Test(_)) {
            _ = g.put_anywhere(key)
        } else {
            g.read(key)
        }
    }

    #[inline]
    fn index(g: &mut Generator<Self>, table: Table, mut key: Expr) -> (Table, Key) {
        let mut field_name = None;
        if let Value::Literal(Constant::Str(text)) = key.value {
            let index = g.constant(Constant::Str(text));
            key.value = Value::Constant(index);
            field_name = (index <= B.max && g.is_short(text)).then_some(Key::Constant(index));
        }
        let table = match (table, field_name) {
            (Table::Varargs(_), _) => return (table, Key::Register(g.put_anywhere(&mut key))),
            (_, Some(name)) => return (table, name),
            (Table::Upvalue(index), None) => {
                Table::Register(g.put_anywhere(&mut Value::Upvalue(index).into()))
            }
            (Table::Register(_), None) => table,
        };
        match integer(&key).and_then(|value| u8::try_from(value).ok()) {
            Some(small) => (table, Key::Int(small.into())),
            None => (table, Key::Register(g.put_anywhere(&mut key))),
        }
    }

    #[inline]
    fn get(g: &mut Generator<Self>, table: Table, key: Key) -> u32 {
        let (Key::Register(c) | Key::Constant(c) | Key::Int(c)) = key;
        match (table, key) {
            (Table::Upvalue(b), _) => g.emit(Op::GetTabUp, 0, b, c),
            (Table::Varargs(b), _) => g.emit(Op::GetVarg, 0, b, c),
            (Table::Register(b), Key::Register(_)) => g.emit(Op::GetTable, 0, b, c),
            (Table::Register(b), Key::Constant(_)) => g.emit(Op::GetField, 0, b, c),
            (Table::Register(b), Key::Int(_)) => g.emit(Op::GetI, 0, b, c),
        }
    }

    fn set(g: &mut Generator<Self>, table: Table, key: Key, value: &mut Expr) {
        let (Table::Register(a) | Table::Upvalue(a) | Table::Varargs(a)) = table;
        let (op, b) = match (table, key) {
            (Table::Upvalue(_), Key::Constant(b)) => (Op::SetTabUp, b),
            (_, Key::Register(b)) => (Op::SetTable, b),
            (_, Key::Constant(b)) => (Op::SetField, b),
            (_, Key::Int(b)) => (Op::SetI, b),
        };
        let (c, is_constant) = g.operand(value);
        g.emit_k(op, a, b, c, is_constant);
    }

    fn method(g: &mut Generator<Self>, dst: u32, object: u32, name: &mut Expr) {
        if !g.set.is_latest() {
            let (key, is_constant) = g.operand(name);
            g.emit_k(Op::Method, dst, object, key, is_constant);
        } else if matches!(name.literal(), Some(Constant::Str(text)) if g.is_short(text))
            && let Some(key) = g.constant_operand(name)
        {
            g.emit(Op::Method, dst, object, key);
        } else {
            let key = g.put_anywhere(name);
            g.emit(Op::Move, dst + 1, object, 0);
            g.emit(Op::GetTable, dst, object, key);
        }
    }

    fn left_operand(g: &mut Generator<Self>, op: BinaryOp, left: &mut Expr) {
        match op {
            BinaryOp::Equal { .. } if left.numeral().is_some() => {}
            BinaryOp::Equal { .. } => _ = g.operand(left),
            BinaryOp::Order { .. } if small_number(left).is_some() => {}
            _ => _ = g.put_anywhere(left),
        }
    }

    fn arithmetic(g: &mut Generator<Self>, op: ArithOp, mut left: Expr, mut right: Expr, line: u32) -> u32 {
        let mut flipped = match op {
            ArithOp::Add | ArithOp::Mul => left.numeral().is_some(),
            ArithOp::BAnd | ArithOp::BOr | ArithOp::BXor => integer(&left).is_some(),
            ArithOp::Shl => small_integer(&left).is_some(),
            _ => false,
        };
        if flipped {
            swap(&mut left, &mut right);
        }
        let form = g.immediate_form(op, &mut right, flipped).unwrap_or_else(|| {
            if std::mem::take(&mut flipped) {
                swap(&mut left, &mut right);
            }
            let register = g.put_anywhere(&mut right);
            Arithmetic { fast: (ARITHMETIC[op as usize].1, register), fallback: (Op::MmBin, register) }
        });
        let register = g.put_anywhere(&mut left);
        g.release(&left);
        g.release(&right);
        let pc = g.emit(form.fast.0, 0, register, form.fast.1);
        g.set_line(line);
        g.emit_k(form.fallback.0, register, form.fallback.1, FIRST_ARITHMETIC_EVENT + op as u32, flipped);
        g.set_line(line);
        pc
    }

    fn concat(g: &mut Generator<Self>, mut left: Expr, mut right: Expr, line: u32) -> Value {
        let first = g.put_anywhere(&mut left);
        g.put_on_top(&mut right);
        g.release(&right);
        // The operator groups to the right, so a chain grows at its front.
        if let Some(word) = g.mergeable(Op::Concat) {
            A.set(word, first);
            B.set(word, B.get(*word) + 1);
        } else {
            g.emit(Op::Concat, first, 2, 0);
            g.set_line(line);
        }
        left.value
    }

    fn compare(g: &mut Generator<Self>, op: Comparison, mut left: Expr, mut right: Expr, expect: bool) {
        if op == Comparison::Eq && !matches!(left.value, Value::Register(_)) {
            swap(&mut left, &mut right);
        }
        let mut is_float = is_whole_float(&right);
        let (op, a, b) = if let Some(immediate) = small_number(&right) {
            ([Op::EqI, Op::LtI, Op::LeI][op as usize], g.put_anywhere(&mut left), immediate)
        } else if op == Comparison::Eq {
            let a = g.put_anywhere(&mut left);
            let (b, is_constant) = g.operand(&mut right);
            (if is_constant { Op::EqK } else { Op::Eq }, a, b)
        } else {
            is_float |= is_whole_float(&left);
            let strict = op == Comparison::Lt;
            match small_number(&left) {
                Some(immediate) => {
                    (if strict { Op::GtI } else { Op::GeI }, g.put_anywhere(&mut right), immediate)
                }
                None => (
                    if strict { Op::Lt } else { Op::Le },
                    g.put_anywhere(&mut left),
                    g.put_anywhere(&mut right),
                ),
            }
        };
        g.release(&left);
        g.release(&right);
        g.emit_k(op, a, b, is_float.into(), expect);
    }

    fn new_table(g: &mut Generator<Self>, dst: u32) {
        g.emit(Op::NewTable, dst, 0, 0);
        g.emit_extra(0);
    }

    fn size_table(g: &mut Generator<Self>, pc: u32, items: u32, fields: u32) {
        let log_plus_one = if fields == 0 { 0 } else { fields.next_power_of_two().ilog2() + 1 };
        let dst = A.get(*g.word(pc));
        let (word, excess) = g.sized(Op::NewTable, dst, log_plus_one, items);
        *g.word(pc) = word;
        AX.set(g.word(pc + 1), excess);
    }

    fn set_list(g: &mut Generator<Self>, table: u32, count: u32, stored: u32) {
        let (word, excess) = g.sized(Op::SetList, table, count, stored);
        g.emit_word(word);
        if excess > 0 {
            g.emit_extra(excess);
        }
    }

    fn loop_entry(g: &mut Generator<Self>, kind: LoopKind, base: u32) -> Jumps {
        Jumps::single(g.emit_bx(if kind == LoopKind::Numeric { Op::ForPrep } else { Op::TForPrep }, base, 0))
    }

    fn loop_step(
        g: &mut Generator<Self>,
        kind: LoopKind,
        entry: Jumps,
        base: u32,
        variables: u32,
        line: u32,
    ) {
        let end = g.mark_target();
        g.set_loop_span(entry.first, end - entry.first - 1);
        if kind == LoopKind::Generic {
            g.emit(Op::TForCall, base, 0, variables);
            g.set_line(line);
        }
        let back = g.emit_bx(if kind == LoopKind::Numeric { Op::ForLoop } else { Op::TForLoop }, base, 0);
        g.set_loop_span(back, back - entry.first);
        g.set_line(line);
    }

    fn enter_varargs(g: &mut Generator<Self>) {
        let params = if g.set.is_latest() { 0 } else { g.f.proto.params };
        g.emit(Op::VarargPrep, params.into(), 0, 0);
    }

    fn closure(g: &mut Generator<Self>, child: u32) -> Expr {
        let mut closure = Value::Computed(g.emit_bx(Op::Closure, 0, child)).into();
        g.put_on_top(&mut closure);
        closure
    }

    fn return_values(g: &mut Generator<Self>, first: u32, count: Option<u32>) {
        let field = count.map_or(0, |count| count + 1);
        if field > B.max {
            g.too_many("returns", B.max);
        }
        let op = match count {
            Some(0) => Op::Return0,
            Some(1) => Op::Return1,
            _ => Op::Return,
        };
        g.emit(op, first, field, 0);
    }

    fn finish(g: &mut Generator<Self>) {
        let (set, varargs, needs_close) = (g.set, g.f.proto.varargs, g.f.needs_close);
        // A return must know how far extra arguments have moved the frame.
        let shift = if varargs == Varargs::Plain { u32::from(g.f.proto.params) + 1 } else { 0 };
        for pc in 0..g.pc() {
            let word = g.word(pc);
            match set.op(*word) {
                op @ (Op::Return0 | Op::Return1 | Op::Return | Op::TailCall) if needs_close || shift > 0 => {
                    set.replace(word, if op == Op::TailCall { op } else { Op::Return });
                    *word |= K.holding(needs_close.into()) | C.holding(shift);
                }
                Op::GetVarg if varargs == Varargs::Table => set.replace(word, Op::GetTable),
                Op::Vararg if varargs == Varargs::Table => K.set(word, 1),
                Op::Jmp => g.thread_jump(pc),
                _ => {}
            }
        }
    }
}
