//! Assignments, and the declarations that give variables their first values.

use super::expr::{Expr, Key, Table, Value};
use super::scopes::Kind;
use super::{Family, Generator};
use crate::opcodes::Op;
use crate::syntax::{Fault, List};
use crate::{Constant, StringId, Varargs};

impl<F: Family> Generator<'_, F> {
    pub(super) fn check_target(&mut self, target: &mut Expr) {
        if let Value::Field(Table::Varargs(register), key) = target.value {
            self.f.proto.varargs = Varargs::Table;
            target.value = Value::Field(Table::Register(register), key);
        }
        if let Some(name) = target.read_only {
            self.fail(Fault::Semantic(format!(
                "attempt to assign to const variable '{}'",
                self.spelling(name)
            )));
        }
    }

    /// Stores run from right to left, so targets that use the variable `next` get a copy of its old value.
    pub(super) fn shield_targets(&mut self, earlier: &mut [Expr], next: &Expr) {
        let (op, index, as_table, as_key) = match next.value {
            Value::Local(register) => {
                (Op::Move, register, Table::Register(register), Some(Key::Register(register)))
            }
            Value::Upvalue(index) => (Op::GetUpval, index, Table::Upvalue(index), None),
            _ => return,
        };
        let (copy, mut is_used) = (self.f.free, false);
        for target in earlier {
            let Value::Field(table, key) = &mut target.value else { continue };
            if *table == as_table {
                (*table, is_used) = (Table::Register(copy), true);
            }
            if Some(*key) == as_key {
                (*key, is_used) = (Key::Register(copy), true);
            }
        }
        if is_used {
            self.emit(op, copy, index, 0);
            self.take_registers(1);
        }
    }

    pub(super) fn store(&mut self, target: &Expr, value: &mut Expr) {
        match target.value {
            Value::Local(register) => {
                self.release(value);
                return self.put(value, register);
            }
            Value::Upvalue(index) => {
                let src = self.put_anywhere(value);
                self.emit(Op::SetUpval, src, index, 0);
            }
            Value::Global(name) => {
                let src = self.put_anywhere(value);
                self.emit_bx(Op::SetGlobal, src, name);
            }
            Value::Field(table, key) => F::set(self, table, key, value),
            // Anything else is read-only, which has been reported.
            _ => {}
        }
        self.release(value);
    }

    fn store_top(&mut self, target: &Expr) {
        self.store(target, &mut Value::Register(self.f.free.saturating_sub(1)).into());
    }

    /// Leaves exactly `wanted` values on top of the registers.
    pub(super) fn fit_values(&mut self, wanted: u32, values: List<Expr>) {
        let missing = wanted.saturating_sub(values.count);
        if self.syntax.pads_values_early {
            self.need_registers(missing);
        }
        match values.last {
            Some(last) if last.has_many_results() => {
                self.spread(&last, Some((wanted + 1).saturating_sub(values.count)));
            }
            last => {
                if let Some(mut last) = last {
                    self.put_on_top(&mut last);
                }
                if missing > 0 {
                    F::load_nil(self, self.f.free, missing);
                }
            }
        }
        self.take_registers(missing);
        self.f.free -= values.count.saturating_sub(wanted);
    }

    pub(super) fn assign_all(&mut self, earlier: &[Expr], last: &Expr, values: List<Expr>) {
        let wanted = earlier.len() as u32 + 1;
        match values.last {
            Some(mut value) if values.count == wanted => {
                if value.has_many_results() {
                    self.read(&mut value);
                }
                self.store(last, &mut value);
            }
            _ => {
                self.fit_values(wanted, values);
                self.store_top(last);
            }
        }
        earlier.iter().rev().for_each(|target| self.store_top(target));
    }

    pub(super) fn define_locals(&mut self, values: List<Expr>) {
        let (first, count) = (self.f.visible, self.waiting_variables());
        let known = values.last.filter(|_| values.count == count).and_then(|last| match last.value {
            Value::Folded(value) => Some(value),
            _ => last.literal(),
        });
        match (self.variables.last_mut(), known) {
            (Some(last), Some(value)) if last.kind == Kind::Const => last.kind = Kind::Folded(value),
            _ => self.fit_values(count, values),
        }
        self.reveal_all();
        let closable = self.variables[first..].iter().find(|variable| variable.kind == Kind::ToBeClosed);
        if let Some((register, _)) = closable.and_then(|variable| variable.home) {
            self.mark_closable();
            self.emit(Op::Tbc, register.into(), 0, 0);
        }
    }

    /// Stores the topmost value into a global, after checking that it has none yet.
    pub(super) fn define_global(&mut self, name: StringId, target: &Expr, line: u32) {
        let mut current = self.global(name);
        let src = self.put_anywhere(&mut current);
        self.set_line(line);
        let name = Some(self.constant(Constant::Str(name)) + 1).filter(|&field| field <= F::BX.max);
        self.emit_bx(Op::ErrNNil, src, name.unwrap_or(0));
        self.set_line(line);
        self.release_register(src);
        self.store_top(target);
    }
}
