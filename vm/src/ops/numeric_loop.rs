//! Starting a numeric `for`.
//!
//! Invariant: a loop that starts has three integers or three floats as its state. Its step looks at one tag at most,
//! and takes the other payloads on trust.

use semantics::number::{Number, float_to_int};
use semantics::rules::runtime::NumericLoop;

use crate::exec::Result;
use crate::state::Vm;
use crate::value::{SlotRef, Tag, Val};

/// How many turns follow the first one of an integer loop; none if it has no first. `step` is not 0.
#[inline(always)]
pub fn counted_iterations(start: i64, limit: i64, step: i64) -> Option<u64> {
    let runs = if step > 0 { start <= limit } else { start >= limit };
    runs.then(|| {
        if step.unsigned_abs() == 1 {
            start.abs_diff(limit)
        } else {
            start.abs_diff(limit) / step.unsigned_abs()
        }
    })
}

/// The limit of an integer loop; none if it is a float beyond the integers on the side that the loop leaves.
fn integer_limit(limit: Number, step: i64) -> Option<i64> {
    let Number::Float(limit) = limit else { return limit.to_int() };
    float_to_int(if step < 0 { limit.ceil() } else { limit.floor() }).or(match limit > 0.0 {
        true => (step >= 0).then_some(i64::MAX),
        false => (step < 0).then_some(i64::MIN),
    })
}

impl SlotRef {
    /// Fills in the state of a counted loop that starts here. `bound` is its count, or its float limit.
    #[inline(always)]
    pub fn start_counted_loop(self, in_place: bool, start: Val, bound: Val, step: Val) {
        if in_place {
            [bound, step, start].into_iter().zip(0..).for_each(|(value, offset)| (self + offset).set(value));
        } else {
            [start, bound, step, start]
                .into_iter()
                .zip(0..)
                .for_each(|(value, offset)| (self + offset).set(value));
        }
    }
}

impl Vm {
    /// Prepares the loop whose start, limit and step are at `state`. Says whether to go straight into its body.
    pub fn prepare_numeric_loop(&mut self, state: SlotRef) -> Result<bool> {
        let style = self.rules.runtime.numeric_loop;
        let (start, limit, step) = (state.get(), (state + 1).get(), (state + 2).get());
        let is_integer = start.tag == Tag::Int && step.tag == Tag::Int;
        if is_integer && step.bits == 0 && style != NumericLoop::Compared {
            return Err(self.runtime_error("'for' step is zero"));
        }
        if !self.rules.number.integers {
            self.loop_number(start, "initial value")?;
        }
        let limit = self.loop_number(limit, "limit")?;
        let (start, bound, step) = if is_integer {
            let (first, by) = (start.bits as i64, step.bits as i64);
            let limit = integer_limit(limit, by);
            if style == NumericLoop::Compared {
                // Starting from 0, the comparison with the extreme limit ends an empty loop at once.
                let (first, limit) =
                    limit.map_or((0, if by < 0 { i64::MAX } else { i64::MIN }), |limit| (first, limit));
                (Val::int(first.wrapping_sub(by)), Val::int(limit), step)
            } else {
                let Some(count) = limit.and_then(|limit| counted_iterations(first, limit, by)) else {
                    return Ok(false);
                };
                (start, Val::int(count as i64), step)
            }
        } else {
            let (limit, step) = (limit.to_float(), self.loop_number(step, "step")?.to_float());
            let mut start = self.loop_number(start, "initial value")?.to_float();
            let is_lost = self.rules.runtime.float_loop_starts_exactly && start - step + step != start;
            if is_lost && if step < 0.0 { limit <= start } else { start <= limit } {
                state.start_counted_loop(false, Val::float(start), Val::float(limit), Val::float(step));
                return Ok(true);
            } else if style == NumericLoop::Compared {
                // The first comparison ends a loop that starts from NaN.
                start = if is_lost { f64::NAN } else { start - step };
            } else if step == 0.0 {
                return Err(self.runtime_error("'for' step is zero"));
            } else if if step > 0.0 { limit < start } else { start < limit } {
                return Ok(false);
            }
            (Val::float(start), Val::float(limit), Val::float(step))
        };
        state.start_counted_loop(style == NumericLoop::CountedInPlace, start, bound, step);
        Ok(style != NumericLoop::Compared)
    }

    fn loop_number(&mut self, value: Val, role: &str) -> Result<Number> {
        self.to_number(value).ok_or_else(|| self.loop_error(value, role))
    }
}
