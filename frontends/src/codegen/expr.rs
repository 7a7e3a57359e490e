//! Expressions whose code is not complete yet, and the steps that bring them into a register.
//!
//! Code is put off as long as possible, so that a value can be made where it is needed or not at all.

use semantics::number::Number;

use super::jumps::Jumps;
use super::{Family, Generator};
use crate::opcodes::Op;
use crate::{Constant, StringId, Varargs};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Table {
    Register(u32),
    Upvalue(u32),
    /// The named vararg parameter, which may turn out to need no table.
    Varargs(u32),
}

/// An operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Key {
    Register(u32),
    Constant(u32),
    Int(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Value {
    // Variables, which `read` turns into one of the others.
    Local(u32),
    VarargParameter(u32),
    Upvalue(u32),
    /// A 5.1 global, by the constant that holds its name.
    Global(u32),
    /// A `<const>` local that needs no register.
    Folded(Constant),
    Field(Table, Key),
    /// The results of the call at this instruction.
    Call(u32),
    /// The results of the `Vararg` at this instruction.
    Varargs(u32),

    Literal(Constant),
    /// An entry of the table of constants.
    Constant(u32),
    Register(u32),
    /// The result of this instruction, whose destination is still open.
    Computed(u32),
    /// True if this jump is taken.
    Test(Jumps),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Expr {
    pub value: Value,
    /// Jumps that leave the expression early because it is true.
    pub when_true: Jumps,
    pub when_false: Jumps,
    /// The name of the variable that this is, if it cannot be assigned.
    pub read_only: Option<StringId>,
}

impl From<Value> for Expr {
    #[inline]
    fn from(value: Value) -> Self {
        Self { value, when_true: Jumps::NONE, when_false: Jumps::NONE, read_only: None }
    }
}

impl Default for Expr {
    #[inline]
    fn default() -> Self {
        Value::Literal(Constant::Nil).into()
    }
}

impl Expr {
    #[inline]
    pub fn has_jumps(&self) -> bool {
        !(self.when_true.is_empty() && self.when_false.is_empty())
    }

    #[inline]
    pub fn has_many_results(&self) -> bool {
        matches!(self.value, Value::Call(_) | Value::Varargs(_))
    }

    #[inline]
    pub fn literal(&self) -> Option<Constant> {
        match self.value {
            Value::Literal(value) if !self.has_jumps() => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn numeral(&self) -> Option<Number> {
        self.literal()?.number()
    }
}

impl<F: Family> Generator<'_, F> {
    /// Gives back the temporary register that holds `e`, if any.
    #[inline]
    pub(super) fn release(&mut self, e: &Expr) {
        if let Value::Register(register) = e.value {
            self.release_register(register);
        }
    }

    /// Turns a variable into its value, and many results into one.
    #[inline]
    pub(super) fn read(&mut self, e: &mut Expr) {
        match e.value {
            Value::Literal(_)
            | Value::Constant(_)
            | Value::Register(_)
            | Value::Computed(_)
            | Value::Test(_) => {}
            Value::Local(register) => e.value = Value::Register(register),
            _ => self.fetch(e),
        }
    }

    fn fetch(&mut self, e: &mut Expr) {
        e.value = match e.value {
            Value::VarargParameter(register) => {
                self.f.proto.varargs = Varargs::Table;
                Value::Register(register)
            }
            Value::Upvalue(index) => Value::Computed(self.emit(Op::GetUpval, 0, index, 0)),
            Value::Global(name) => Value::Computed(self.emit_bx(Op::GetGlobal, 0, name)),
            Value::Folded(value) => Value::Literal(value),
            Value::Field(table, key) => {
                if let Key::Register(register) = key {
                    self.release_register(register);
                }
                if let Table::Register(register) = table {
                    self.release_register(register);
                }
                Value::Computed(F::get(self, table, key))
            }
            Value::Call(pc) => Value::Register(F::A.get(*self.word(pc))),
            Value::Varargs(pc) => {
                F::VARARG_COUNT.set(self.word(pc), 2);
                Value::Computed(pc)
            }
            value => value,
        };
    }

    /// Asks a call or `...` for `count` results, or for all. They start at the topmost register in use.
    pub(super) fn spread(&mut self, e: &Expr, count: Option<u32>) {
        let field = count.map_or(0, |count| count + 1);
        match e.value {
            Value::Call(pc) => F::C.set(self.word(pc), field),
            Value::Varargs(pc) => {
                let first = self.take_registers(1);
                F::VARARG_COUNT.set(self.word(pc), field);
                F::A.set(self.word(pc), first);
            }
            _ => {}
        }
    }

    /// Emits a `LoadNil` that holds its count, or widens the one before if their ranges touch.
    pub(super) fn load_nil_run(&mut self, first: u32, count: u32) {
        if let Some(word) = self.mergeable(Op::LoadNil) {
            let (old_first, old_end) = (F::A.get(*word), F::A.get(*word) + F::B.get(*word) + 1);
            if first <= old_end && old_first <= first + count {
                F::A.set(word, first.min(old_first));
                return F::B.set(word, old_end.max(first + count) - first.min(old_first) - 1);
            }
        }
        self.emit(Op::LoadNil, first, count - 1, 0);
    }

    pub(super) fn load_constant(&mut self, dst: u32, index: u32) {
        if index <= F::BX.max || !self.set.has(Op::LoadKx) {
            self.emit_bx(Op::LoadK, dst, index);
        } else {
            self.emit_bx(Op::LoadKx, dst, 0);
            self.emit_extra(index);
        }
    }

    /// Puts into `dst` the value that `e`, already read, has when none of its jumps is taken.
    #[inline]
    fn load(&mut self, e: &mut Expr, dst: u32) {
        match e.value {
            Value::Literal(Constant::Nil) => F::load_nil(self, dst, 1),
            Value::Literal(Constant::Bool(value)) => F::load_bool(self, dst, value, false),
            Value::Literal(value) => F::load_literal(self, dst, value),
            Value::Constant(index) => self.load_constant(dst, index),
            Value::Computed(pc) => F::A.set(self.word(pc), dst),
            Value::Register(src) if src != dst => _ = self.emit(Op::Move, dst, src, 0),
            _ => return,
        }
        e.value = Value::Register(dst);
    }

    /// A register, no longer reserved, with the value of `e` apart from its jumps.
    pub(super) fn load_for_test(&mut self, e: &mut Expr) -> u32 {
        let register = match e.value {
            Value::Register(register) => register,
            _ => self.take_registers(1),
        };
        self.load(e, register);
        self.release_register(register);
        register
    }

    /// Completes `e` with its value in `dst`.
    #[inline]
    pub(super) fn put(&mut self, e: &mut Expr, dst: u32) {
        self.read(e);
        self.load(e, dst);
        if e.has_jumps() || matches!(e.value, Value::Test(_)) {
            self.gather_jumps(e, dst);
        }
    }

    /// Makes every way out of `e` leave a value in `dst`.
    fn gather_jumps(&mut self, e: &mut Expr, dst: u32) {
        if let Value::Test(jump) = e.value {
            self.append(&mut e.when_true, jump);
        }
        let mut load_false = 0;
        if self.lacks_value(e.when_true) || self.lacks_value(e.when_false) {
            let over = if matches!(e.value, Value::Test(_)) { Jumps::NONE } else { self.emit_jump() };
            load_false = self.mark_target();
            F::load_bool(self, dst, false, true);
            self.mark_target();
            F::load_bool(self, dst, true, false);
            self.land(over);
        }
        let end = self.mark_target();
        self.aim_values(e.when_false, Some(dst), end, load_false);
        self.aim_values(e.when_true, Some(dst), end, load_false + 1);
        *e = Value::Register(dst).into();
    }

    /// Completes `e` in a new register on top of the others.
    pub(super) fn put_on_top(&mut self, e: &mut Expr) -> u32 {
        self.read(e);
        self.release(e);
        let dst = self.take_registers(1);
        self.put(e, dst);
        dst
    }

    /// Completes `e` in any register.
    #[inline]
    pub(super) fn put_anywhere(&mut self, e: &mut Expr) -> u32 {
        self.read(e);
        match e.value {
            Value::Register(register) if !e.has_jumps() => register,
            _ => self.put_on_top(e),
        }
    }

    /// Completes `e` far enough to be indexed.
    #[inline]
    pub(super) fn table(&mut self, e: &mut Expr) -> Table {
        match e.value {
            Value::Upvalue(index) if self.set.has(Op::GetTabUp) => Table::Upvalue(index),
            Value::VarargParameter(register) => Table::Varargs(register),
            _ => Table::Register(self.put_anywhere(e)),
        }
    }

    #[inline]
    pub(super) fn field(&mut self, table: &mut Expr, key: Expr) -> Expr {
        let table = self.table(table);
        let (table, key) = F::index(self, table, key);
        Value::Field(table, key).into()
    }

    #[inline]
    pub(super) fn string(&mut self, text: StringId) -> Expr {
        F::string(self, text).into()
    }
}
