//! The choice of instructions for 5.1, 5.2 and 5.3.

use semantics::number::ArithOp;
use semantics::rules::syntax::CrowdedOperands;

use super::expr::{Expr, Key, Table, Value};
use super::jumps::Jumps;
use super::{Family, Generator};
use crate::opcodes::classic::{A, AX, B, BX, C, FIRST_CONSTANT, LIST_BATCH, encode_size};
use crate::opcodes::{ARITHMETIC, Field, Op};
use crate::syntax::{BinaryOp, LoopKind};
use crate::{Comparison, Constant, StringId};

pub(super) struct Classic;

/// An operand as `B` or `C` holds it.
fn encode(operand: Key) -> u32 {
    match operand {
        Key::Constant(index) => FIRST_CONSTANT + index,
        Key::Register(number) | Key::Int(number) => number,
    }
}

impl Generator<'_, Classic> {
    /// Completes `e` as a constant that an operand can name, or else in a register.
    #[inline]
    fn operand(&mut self, e: &mut Expr) -> Key {
        Classic::settle_key(self, e);
        if let Value::Literal(value) = e.value {
            let is_skipped = match self.syntax.crowded_operands {
                _ if self.f.proto.constants.len() < FIRST_CONSTANT as usize => false,
                CrowdedOperands::SkipAll => true,
                CrowdedOperands::SkipNilAndBooleans => value.number().is_none(),
                CrowdedOperands::SkipNone => false,
            };
            if !is_skipped {
                e.value = Value::Constant(self.constant(value));
            }
        }
        match e.value {
            Value::Constant(index) if index < FIRST_CONSTANT => Key::Constant(index),
            _ => Key::Register(self.put_anywhere(e)),
        }
    }

    /// The `B` and `C` of a binary operation. The right operand goes first, as it may have unfinished jumps.
    fn operands(&mut self, mut left: Expr, mut right: Expr) -> (u32, u32) {
        let c = self.operand(&mut right);
        let b = self.operand(&mut left);
        self.release(&left);
        self.release(&right);
        (encode(b), encode(c))
    }

    fn operation(&mut self, op: Op, left: Expr, right: Expr, line: u32) -> u32 {
        let (b, c) = self.operands(left, right);
        let pc = self.emit(op, 0, b, c);
        self.set_operator_line(line);
        pc
    }

    /// `LoadNil` in 5.1, which relies on frames starting out nil and only extends a range upwards.
    fn load_nil_through(&mut self, first: u32, last: u32) {
        if self.pc() == 0 && self.f.last_target.is_none() && first >= self.f.local_registers {
            return;
        }
        match self.mergeable(Op::LoadNil) {
            Some(word) if (A.get(*word)..=B.get(*word) + 1).contains(&first) => {
                B.set(word, last.max(B.get(*word)))
            }
            _ => _ = self.emit(Op::LoadNil, first, last, 0),
        }
    }
}

impl Family for Classic {
    const A: Field = A;
    const B: Field = B;
    const C: Field = C;
    const BX: Field = BX;
    const AX: Field = AX;
    const JUMP: Field = BX;
    const TEST_SENSE: Field = C;
    const COMPARE_SENSE: Field = A;
    const VARARG_COUNT: Field = B;
    const DEFERS_JUMPS: bool = true;

    #[inline]
    fn string(g: &mut Generator<Self>, text: StringId) -> Value {
        Value::Constant(g.constant(Constant::Str(text)))
    }

    fn load_nil(g: &mut Generator<Self>, first: u32, count: u32) {
        if g.set.is_original() {
            g.load_nil_through(first, first + count - 1)
        } else {
            g.load_nil_run(first, count)
        }
    }

    fn load_bool(g: &mut Generator<Self>, dst: u32, value: bool, skip: bool) {
        g.emit(Op::LoadBool, dst, value.into(), skip.into());
    }

    fn load_literal(g: &mut Generator<Self>, dst: u32, value: Constant) {
        let index = g.constant(value);
        g.load_constant(dst, index);
    }

    fn varargs(g: &mut Generator<Self>) -> u32 {
        g.emit(Op::Vararg, 0, 1, 0)
    }

    #[inline]
    fn settle_key(g: &mut Generator<Self>, key: &mut Expr) {
        if key.has_jumps() { _ = g.put_anywhere(key) } else { g.read(key) }
    }

    #[inline]
    fn index(g: &mut Generator<Self>, table: Table, mut key: Expr) -> (Table, Key) {
        (table, g.operand(&mut key))
    }

    #[inline]
    fn get(g: &mut Generator<Self>, table: Table, key: Key) -> u32 {
        match table {
            Table::Upvalue(index) => g.emit(Op::GetTabUp, 0, index, encode(key)),
            Table::Register(table) | Table::Varargs(table) => g.emit(Op::GetTable, 0, table, encode(key)),
        }
    }

    fn set(g: &mut Generator<Self>, table: Table, key: Key, value: &mut Expr) {
        let (key, value) = (encode(key), encode(g.operand(value)));
        match table {
            Table::Upvalue(index) => g.emit(Op::SetTabUp, index, key, value),
            Table::Register(table) | Table::Varargs(table) => g.emit(Op::SetTable, table, key, value),
        };
    }

    fn method(g: &mut Generator<Self>, dst: u32, object: u32, name: &mut Expr) {
        let key = g.operand(name);
        g.emit(Op::Method, dst, object, encode(key));
    }

    fn left_operand(g: &mut Generator<Self>, _: BinaryOp, left: &mut Expr) {
        g.operand(left);
    }

    fn arithmetic(g: &mut Generator<Self>, op: ArithOp, left: Expr, right: Expr, line: u32) -> u32 {
        g.operation(ARITHMETIC[op as usize].1, left, right, line)
    }

    fn concat(g: &mut Generator<Self>, mut left: Expr, mut right: Expr, line: u32) -> Value {
        Self::settle_key(g, &mut right);
        match right.value {
            // The operator groups to the right, so a chain grows at its front.
            Value::Computed(pc) if g.op_at(pc) == Op::Concat => {
                let first = g.put_anywhere(&mut left);
                g.release_register(first);
                B.set(g.word(pc), first);
                right.value
            }
            _ => {
                g.put_on_top(&mut right);
                Value::Computed(g.operation(Op::Concat, left, right, line))
            }
        }
    }

    fn compare(g: &mut Generator<Self>, op: Comparison, left: Expr, right: Expr, expect: bool) {
        // One operand is complete already, so their order does not matter here.
        let (b, c) = g.operands(left, right);
        g.emit([Op::Eq, Op::Lt, Op::Le][op as usize], expect.into(), b, c);
    }

    fn new_table(g: &mut Generator<Self>, dst: u32) {
        g.emit(Op::NewTable, dst, 0, 0);
    }

    fn size_table(g: &mut Generator<Self>, pc: u32, items: u32, fields: u32) {
        *g.word(pc) |= B.holding(encode_size(items)) | C.holding(encode_size(fields));
    }

    fn set_list(g: &mut Generator<Self>, table: u32, count: u32, stored: u32) {
        let batch = stored / LIST_BATCH + 1;
        if batch <= C.max {
            g.emit(Op::SetList, table, count, batch);
            return;
        }
        g.emit(Op::SetList, table, count, 0);
        if g.set.is_original() { g.emit_untagged(batch) } else { g.emit_extra(batch) }
    }

    fn loop_entry(g: &mut Generator<Self>, kind: LoopKind, base: u32) -> Jumps {
        if kind == LoopKind::Numeric { g.emit_branch(Op::ForPrep, base) } else { g.emit_jump() }
    }

    fn loop_step(
        g: &mut Generator<Self>,
        kind: LoopKind,
        entry: Jumps,
        base: u32,
        variables: u32,
        line: u32,
    ) {
        g.land(entry);
        let has_call_opcode = !g.set.is_original();
        if kind == LoopKind::Generic {
            g.emit(if has_call_opcode { Op::TForCall } else { Op::TForLoop }, base, 0, variables);
            g.set_line(line);
        }
        let back = match kind {
            LoopKind::Numeric => g.emit_branch(Op::ForLoop, base),
            LoopKind::Generic if has_call_opcode => g.emit_branch(Op::TForLoop, base + 2),
            LoopKind::Generic => return g.jump_back(entry.first + 1),
        };
        g.aim(back, entry.first + 1);
        g.set_line(line);
    }

    fn enter_varargs(_: &mut Generator<Self>) {}

    fn closure(g: &mut Generator<Self>, child: u32) -> Expr {
        let mut closure = Value::Computed(g.emit_bx(Op::Closure, 0, child)).into();
        if g.set.is_original() {
            for upvalue in g.finished.last().map(|proto| proto.upvalues.clone()).unwrap_or_default() {
                let op = if upvalue.in_stack { Op::Move } else { Op::GetUpval };
                g.emit_untagged(g.abc(op, 0, upvalue.index.into(), 0));
            }
        } else {
            g.put_on_top(&mut closure);
        }
        closure
    }

    fn return_values(g: &mut Generator<Self>, first: u32, count: Option<u32>) {
        g.emit(Op::Return, if count == Some(0) { 0 } else { first }, count.map_or(0, |count| count + 1), 0);
    }

    fn finish(_: &mut Generator<Self>) {}
}
