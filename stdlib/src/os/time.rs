//! Clocks, and dates as tables.

use semantics::rules::system::DateFields;

use crate::argument::to_integer;
use crate::field::{pop_into_field, push_field};
use crate::prelude::*;
use crate::sys::time::{self, Fields};

/// A numeric field of a date's table.
#[derive(Clone, Copy)]
struct Field {
    name: &'static str,
    place: fn(&mut Fields) -> &mut i32,
    /// What the table has where the C library has zero.
    origin: i64,
    /// What `os.time` assumes when the table lacks it.
    default: Option<i32>,
}

/// The fields that determine a time, from the largest unit down.
const INPUTS: [Field; 6] = [
    Field { name: "year", place: |date| &mut date.year, origin: 1900, default: None },
    Field { name: "month", place: |date| &mut date.month, origin: 1, default: None },
    Field { name: "day", place: |date| &mut date.day, origin: 0, default: None },
    Field { name: "hour", place: |date| &mut date.hour, origin: 0, default: Some(12) },
    Field { name: "min", place: |date| &mut date.minute, origin: 0, default: Some(0) },
    Field { name: "sec", place: |date| &mut date.second, origin: 0, default: Some(0) },
];

/// The fields that follow from those.
const DERIVED: [Field; 2] = [
    Field { name: "yday", place: |date| &mut date.day_of_year, origin: 1, default: None },
    Field { name: "wday", place: |date| &mut date.day_of_week, origin: 1, default: None },
];

const DAYLIGHT_SAVING: &str = "isdst";

/// `os.clock()`: the processor time used so far, in seconds.
#[lua_fn("os.clock", versions = V51..)]
pub(super) fn clock() -> f64 {
    time::processor_time()
}

/// `os.difftime(later, earlier)`, in seconds.
#[lua_fn("os.difftime", versions = V51..)]
pub(super) fn difftime(lua: &Lua) -> Result<f64> {
    let (later, earlier): (i64, i64) = if lua.rules().system.difftime_defaults_to_epoch {
        // These releases check the second argument first.
        let earlier = lua.arg::<Option<i64>>(2)?.unwrap_or(0);
        (lua.arg(1)?, earlier)
    } else {
        (lua.arg(1)?, lua.arg(2)?)
    };
    Ok((i128::from(later) - i128::from(earlier)) as f64)
}

/// `os.time(date)`: the time of a local date, or the present one.
#[lua_fn("os.time", versions = V51..)]
pub(super) fn time(lua: &mut Lua) -> Result<usize> {
    if lua.arg::<Option<Table>>(1)?.is_none() {
        return time::now().push_all(lua);
    }
    let mut date = Fields::default();
    for field in in_order(lua, INPUTS) {
        push_field(lua, 1, field.name)?;
        *(field.place)(&mut date) = convert(lua, field, lua.pop())?;
    }
    push_field(lua, 1, DAYLIGHT_SAVING)?;
    date.daylight_saving = Some(lua.pop()).filter(|value| !value.is_nil()).map(Value::is_truthy);

    let time = date.normalize();
    if lua.rules().system.time_normalizes_table {
        write_fields(lua, 1, &date)?;
    }
    if time == -1 { unrepresentable(lua, "time").push_all(lua) } else { time.push_all(lua) }
}

/// The result for a time or date that is out of range.
pub(super) fn unrepresentable<'a>(lua: &'a Lua, noun: &str) -> Result<Value<'a>> {
    if lua.rules().system.unrepresentable_time_is_error {
        return Err(lua.error(format!("{noun} result cannot be represented in this installation")));
    }
    Ok(Value::Nil)
}

/// Assigns every field to the table in `slot`.
pub(super) fn write_fields(lua: &mut Lua, slot: usize, date: &Fields) -> Result<()> {
    let mut date = *date;
    for field in in_order(lua, INPUTS).into_iter().chain(in_order(lua, DERIVED)) {
        lua.push(lua.integer(i64::from(*(field.place)(&mut date)) + field.origin));
        pop_into_field(lua, slot, field.name)?;
    }
    if let Some(in_force) = date.daylight_saving {
        lua.push(in_force);
        pop_into_field(lua, slot, DAYLIGHT_SAVING)?;
    }
    Ok(())
}

/// The order shows in metamethods, and in which of two bad fields is blamed.
fn in_order<const N: usize>(lua: &Lua, mut fields: [Field; N]) -> [Field; N] {
    if !lua.rules().system.date_fields_from_year {
        fields.reverse();
    }
    fields
}

/// The C library's number for a field that the table gives as `value`.
fn convert(lua: &Lua, field: Field, value: Value<'_>) -> Result<i32> {
    let complain = |problem: &str| lua.error(format!("field '{}' {problem}", field.name));
    let accepted = lua.rules().system.date_fields;
    let Some(given) = to_integer(lua, value) else {
        if !value.is_nil() && accepted != DateFields::Truncated {
            return Err(complain("is not an integer"));
        }
        return field.default.ok_or_else(|| complain("missing in date table"));
    };
    let counted = given.wrapping_sub(field.origin);
    let fits = match accepted {
        DateFields::Truncated => true,
        DateFields::HalfRange => given.unsigned_abs() <= i32::MAX as u64 / 2,
        DateFields::FullRange => i32::try_from(counted).is_ok(),
    };
    if fits { Ok(counted as i32) } else { Err(complain("is out-of-bound")) }
}
