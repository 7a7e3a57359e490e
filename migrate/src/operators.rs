//! Where arithmetic, `#`, a numeric `for` and the text of numbers differ.

use semantics::Rules;
use semantics::number::{self, ArithError, ArithOp, Number};
use semantics::rules::runtime::NumericLoop;

use crate::Rule;
use crate::finding::{Difference, Remedy};
use crate::known::{Events, Known};
use crate::pair::{Pair, differs, number_text};

/// An operation whose results differ.
pub(crate) struct Departure {
    op: ArithOp,
    old: Number,
    /// None if the new version makes no number of an operand.
    new: Option<Result<Number, ArithError>>,
    has_string: bool,
}

/// Equal whatever their kinds, or both NaN.
pub(crate) fn is_same(a: Number, b: Number) -> bool {
    a.equals(b) || (a.to_float().is_nan() && b.to_float().is_nan())
}

pub(crate) fn is_bitwise(op: ArithOp) -> bool {
    matches!(op, ArithOp::BAnd | ArithOp::BOr | ArithOp::BXor | ArithOp::Shl | ArithOp::Shr | ArithOp::BNot)
}

/// What an operator makes of a string.
fn coerced(text: &[u8], op: ArithOp, rules: &Rules) -> Option<Number> {
    let number = number::parse(text, &rules.number, b'.')?;
    match (rules.runtime.operators_coerce_strings, is_bitwise(op)) {
        (true, false) => Some(Number::Float(number.to_float())),
        (false, true) => None,
        _ => Some(number),
    }
}

impl Pair {
    /// The result of an operator on the traced version, and how the new one departs from it. None unless both
    /// operands are numbers or strings for which the old version has a result.
    pub(crate) fn arithmetic(
        &self,
        op: ArithOp,
        operands: [Known; 2],
    ) -> Option<(Number, Option<Departure>)> {
        let compute = |rules: &Rules, convert: fn(&Self, Number) -> Number| {
            let [a, b] = operands.map(|operand| match operand {
                Known::Str(text) => coerced(text, op, rules),
                _ => operand.number().map(|number| convert(self, number)),
            });
            Some(number::arith(op, a?, b?, &rules.number))
        };
        let (old, new) = (compute(&self.old, Self::as_old)?.ok()?, compute(&self.new, Self::as_new));
        let traced = match (old, new) {
            (Number::Float(float), Some(Ok(Number::Int(_)))) => number::stand_in(float, &self.traced.number),
            _ => old,
        };
        let has_string = operands.iter().any(|operand| operand.is_string());
        let is_integer = |number| matches!(number, Number::Int(_));
        let agrees = match new {
            Some(Ok(new)) if has_string && self.old.number.integers && self.new.number.integers => {
                is_same(old, new) && is_integer(old) == is_integer(new)
            }
            Some(Ok(Number::Float(zero))) if old == Number::Int(0) => zero.to_bits() == 0,
            Some(Ok(new)) => {
                is_same(old, new) || (!is_integer(traced) && !is_integer(new) && is_near(old, new))
            }
            _ => false,
        };
        // A version without the operator has a finding of syntax, whose fix gives any result that a float holds.
        if !self.new.syntax.integer_operators && (is_bitwise(op) || op == ArithOp::IDiv) {
            let rounded = self.as_new(old);
            let departure = Departure { op, old, new: Some(Ok(rounded)), has_string: false };
            return Some((traced, (!is_same(old, rounded)).then_some(departure)));
        }
        Some((traced, (!agrees).then_some(Departure { op, old, new, has_string })))
    }

    #[cold]
    pub(crate) fn arithmetic_difference(
        &self,
        Departure { op, old, new, has_string }: Departure,
    ) -> Difference {
        // Both may print alike, to the digits that they show.
        let gives = |number: Number, rules| match number {
            Number::Float(float) if (1e14..1e22).contains(&float.abs()) => format!("gives {float:.0}"),
            _ => format!("gives {}", number_text(number, rules)),
        };
        let outcome = match new {
            Some(Ok(number)) => gives(number, &self.new),
            Some(Err(_)) => "raises an error: an integer cannot be divided by zero".into(),
            None => "raises an error".into(),
        };
        let stand_in = |helper| if self.has_stand_ins() { Remedy::call(helper) } else { Remedy::None };
        let (rule, remedy) = match op {
            _ if has_string && !(self.has_stand_ins() && new.is_some()) => {
                let is_float = self.old.runtime.operators_coerce_strings && !is_bitwise(op);
                let helper = Remedy::wrap(if is_float { "float" } else { "number" });
                (Rule::StringArithmetic, if self.old.number.integers { helper } else { Remedy::None })
            }
            ArithOp::Mod if self.old.number.floored_modulo || matches!(old, Number::Float(_)) => {
                (Rule::Modulo, Remedy::call("mod"))
            }
            ArithOp::Add => (Rule::IntegerArithmetic, stand_in("add")),
            ArithOp::Sub => (Rule::IntegerArithmetic, stand_in("sub")),
            ArithOp::Mul => (Rule::IntegerArithmetic, stand_in("mul")),
            _ => (Rule::IntegerArithmetic, Remedy::None),
        };
        // The sign of a zero shows only in its text, and when it is a divisor.
        let is_only_sign = new.is_some_and(|new| new.is_ok_and(|new| is_same(old, new))) && !has_string;
        Difference::certain(rule, gives(old, &self.old), outcome).certain_if(!is_only_sign).cured_by(remedy)
    }

    /// Whether any number turns into different text.
    pub(crate) fn changes_number_text(&self) -> bool {
        differs!(self, number.marks_whole_floats)
            || differs!(self, number.floats_round_trip)
            || differs!(self, number.nan_shows_sign)
    }

    /// How `value` turns into text, for `write` if `is_written`.
    #[inline]
    pub(crate) fn text_difference(&self, value: Known, is_written: bool) -> Option<Difference> {
        let is_small = |integer: i64| integer.unsigned_abs() < 10u64.pow(14);
        match value {
            Known::Number(Number::Int(integer)) if is_small(integer) => None,
            Known::Number(_) | Known::Float { .. } => self.number_text_difference(value, is_written),
            _ => None,
        }
    }

    fn number_text_difference(&self, value: Known, is_written: bool) -> Option<Difference> {
        let [old, new] = [&self.old, &self.new].map(|rules| {
            let marks_whole_floats =
                if is_written { rules.system.write_marks_floats } else { rules.number.marks_whole_floats };
            semantics::rules::number::NumberRules { marks_whole_floats, ..rules.number }
        });
        let (marks, digits) = (
            old.marks_whole_floats != new.marks_whole_floats,
            old.floats_round_trip != new.floats_round_trip,
        );
        let difference = match value {
            Known::Number(Number::Float(float)) if float.fract() != 0.0 && float.abs() < 1.0 && !digits => {
                return None;
            }
            Known::Number(number) => {
                let texts = [(self.as_old(number), old), (self.as_new(number), new)]
                    .map(|(number, rules)| number::to_text(number, &rules, b'.'));
                if *texts[0] == *texts[1] {
                    return None;
                }
                let [old, new] = texts.map(|text| format!("gives \"{}\"", String::from_utf8_lossy(&text)));
                Difference::certain(Rule::NumberText, old, new)
            }
            _ if marks => {
                let (with, without) = ("gives a whole float a \".0\"", "gives a whole number no \".0\"");
                Difference::by_rule(Rule::NumberText, old.marks_whole_floats, with, without)
                    .certain_if(value.is_whole())
            }
            _ if digits => {
                let (with, without) = ("gives up to 17 digits", "gives up to 14 digits");
                Difference::by_rule(Rule::NumberText, old.floats_round_trip, with, without).certain_if(false)
            }
            _ => return None,
        };
        let remedy = match () {
            // The new version keeps no such zero to be written.
            () if value.is_float()
                && value.number().is_some_and(|n| matches!(self.as_new(n), Number::Int(_))) =>
            {
                Remedy::None
            }
            () if !new.integers && old.marks_whole_floats && value.is_float() => Remedy::wrap("float_text"),
            () if old.integers && !old.marks_whole_floats => Remedy::wrap("digits"),
            () => Remedy::wrap("text"),
        };
        Some(difference.cured_by(remedy))
    }

    /// Whether the versions give one table array parts of other sizes, and so may find other borders in it.
    pub(crate) fn sizes_arrays_otherwise(&self) -> bool {
        differs!(self, syntax.constructor_templates) || differs!(self, runtime.open_list_leaves_spare)
    }

    pub(crate) fn moves_borders(&self) -> bool {
        differs!(self, runtime.border_search) || self.sizes_arrays_otherwise()
    }

    /// `#value`.
    pub(crate) fn length_difference(&self, value: Known) -> Option<Difference> {
        (value.has(Events::LEN) && differs!(self, runtime.table_len_metamethod)).then(|| {
            let own = value.shape().len.map_or(String::new(), |len| format!(", and gives {len}"));
            let (with, without) = ("calls `__len`", format!("ignores the `__len` of a table{own}"));
            Difference::by_rule(Rule::Metamethod, self.old.runtime.table_len_metamethod, with, without)
                .cured_by(Remedy::call("len"))
        })
    }

    /// The start of a numeric `for`.
    pub(crate) fn loop_difference(&self, [start, limit, step]: [Known; 3]) -> Option<Difference> {
        let is_compared = |rules: &Rules| rules.runtime.numeric_loop == NumericLoop::Compared;
        let by_style = |with, without| {
            let remedy = if is_compared(&self.old) { Remedy::call("range") } else { Remedy::None };
            (is_compared(&self.old) != is_compared(&self.new)).then(|| {
                Difference::by_rule(Rule::NumericLoop, is_compared(&self.old), with, without).cured_by(remedy)
            })
        };
        match (start.number(), limit.number(), step.number()?) {
            (_, _, step) if step.to_float() == 0.0 => {
                by_style("accepts a step of zero", "raises an error: the step is zero")
            }
            (Some(Number::Float(start)), _, step)
                if !is_near(
                    Number::Float(start),
                    Number::Float(start - step.to_float() + step.to_float()),
                ) =>
            {
                let [old, new] = [&self.old, &self.new]
                    .map(|rules| is_compared(rules) && !rules.runtime.float_loop_starts_exactly);
                let (with, without) = (
                    "subtracts the step and adds it again, which changes the first value",
                    "starts at the first value",
                );
                let remedy = if old { Remedy::call("range") } else { Remedy::None };
                (old != new)
                    .then(|| Difference::by_rule(Rule::NumericLoop, old, with, without).cured_by(remedy))
            }
            (Some(Number::Int(start)), Some(Number::Int(limit)), Number::Int(step))
                if limit.checked_add(step).is_none() && start.abs_diff(limit) < 1 << 32 =>
            {
                let wraps = |rules: &Rules| is_compared(rules) || !rules.number.integers;
                (wraps(&self.old) != wraps(&self.new) || !self.new.number.integers).then(|| {
                    Difference::by_rule(
                        Rule::NumericLoop,
                        wraps(&self.old),
                        "never passes the limit",
                        "stops at the limit",
                    )
                })
            }
            _ => None,
        }
    }
}

/// Whether two floats agree to the 14 digits that most versions show.
fn is_near(a: Number, b: Number) -> bool {
    let (a, b) = (a.to_float(), b.to_float());
    a == b || (a - b).abs() < a.abs() * 1e-14
}
