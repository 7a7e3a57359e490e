//! Arithmetic, `#`, and the conversions between numbers and strings.
//!
//! Invariant: a metamethod's result is the operator's, with nothing left to do after the call, since a yield may drop
//! the Rust frame.

use semantics::number::{self, ArithError, ArithOp, Number, NumberText};

use super::Event;
use crate::exec::Result;
use crate::heap::Gc;
use crate::object::Str;
use crate::state::Vm;
use crate::table::Table;
use crate::value::Val;

pub(super) fn is_bitwise(op: ArithOp) -> bool {
    op as u8 >= ArithOp::BAnd as u8 && op != ArithOp::Unm
}

impl Vm {
    /// A number, or a string that reads as one.
    #[inline]
    pub fn to_number(&self, value: Val) -> Option<Number> {
        value.as_number().or_else(|| {
            number::parse(value.to::<Str>()?.bytes(), &self.rules.number, self.locale.decimal_point())
        })
    }

    #[inline]
    pub fn number_text(&self, n: Number) -> NumberText {
        number::to_text(n, &self.rules.number, self.locale.decimal_point())
    }

    /// A string, or a number as text.
    #[inline]
    pub fn coerce_to_string(&mut self, value: Val) -> Result<Option<Gc<Str>>> {
        match value.as_number() {
            Some(n) => self.new_string(&self.number_text(n)).map(Some),
            None => Ok(value.to()),
        }
    }

    /// What an arithmetic operator makes of an operand by itself.
    pub(super) fn operand_number(&self, value: Val, op: ArithOp) -> Option<Number> {
        value.as_number().or_else(|| {
            let n = self.to_number(value).filter(|_| self.rules.runtime.operators_coerce_strings)?;
            Some(if is_bitwise(op) { n } else { Number::Float(n.to_float()) })
        })
    }

    /// `a op b`. A unary operator has its operand twice.
    #[inline]
    pub fn arith(&mut self, op: ArithOp, a: Val, b: Val) -> Result<Val> {
        if a.tag != crate::value::Tag::Table
            && let (Some(x), Some(y)) = (self.operand_number(a, op), self.operand_number(b, op))
        {
            match number::arith(op, x, y, &self.rules.number) {
                Ok(result) => return Ok(result.into()),
                Err(ArithError::DivideByZero) => return Err(self.runtime_error("attempt to divide by zero")),
                Err(ArithError::ModuloByZero) => return Err(self.runtime_error("attempt to perform 'n%0'")),
                Err(ArithError::NoIntegerRepresentation) => {}
            }
        }
        if self.hooked {
            self.trace_metamethod()?;
        }
        let handler = self.either_metamethod(a, b, Event::of(op));
        if handler.is_nil() {
            return Err(self.arith_error(op, a, b));
        }
        self.call_metamethod(handler, [a, b], 0)
    }

    /// `#value`.
    pub fn length(&mut self, value: Val) -> Result<Val> {
        let (table, rules) = (value.to::<Table>(), &self.rules.runtime);
        if let Some(string) = value.to::<Str>() {
            return Ok(self.integer(string.len as i64));
        }
        let second = if rules.len_operand_twice { value } else { Val::NIL };
        let consults = table.is_none() || rules.table_len_metamethod;
        let handler = if consults { self.metamethod(value, Event::Len) } else { Val::NIL };
        match table {
            _ if !handler.is_nil() => self.call_metamethod(handler, [value, second], 0),
            Some(table) => Ok(self.integer(table.border(rules.border_search))),
            None => Err(self.length_error(value)),
        }
    }
}
