//! `os.date`.

use semantics::bytes;

use super::time::{unrepresentable, write_fields};
use crate::buffer::Buffer;
use crate::prelude::*;
use crate::sys::time::{self, Date};
use crate::sys::{platform, until_nul};

/// `os.date(format, time)`: a time as text, or as a table for the format `*t`. A leading `!` asks for UTC.
#[lua_fn("os.date", versions = V51.., retried)]
pub(super) fn date(lua: &mut Lua) -> Result<usize> {
    let rules = &lua.rules().system;
    let format = lua.arg::<Option<&[u8]>>(1)?.unwrap_or(b"%c");
    let format = if rules.date_format_ends_at_nul { until_nul(format) } else { format };
    let time = lua.arg::<Option<i64>>(2)?.unwrap_or_else(time::now);

    let (date, format) = match format.strip_prefix(b"!") {
        Some(format) => (Date::universal(time), format),
        None => (Date::local(time), format),
    };
    let Some(date) = date else {
        return unrepresentable(lua, rules.date_result_noun).push_all(lua);
    };
    if until_nul(format) != b"*t" {
        let mut text = Buffer::new();
        expand(lua, &date, format, &mut text)?;
        return text.to_str(lua).push_all(lua);
    }
    lua.push(lua.table(0, 9)?);
    write_fields(lua, lua.top(), &date.fields())?;
    Ok(1)
}

fn expand(lua: &Lua, date: &Date, mut format: &[u8], text: &mut Buffer) -> Result<()> {
    while !format.is_empty() {
        let (literal, rest) = format.split_at(bytes::find(b'%', format).unwrap_or(format.len()));
        text.extend(lua, literal)?;
        if rest.is_empty() {
            break;
        }
        let (conversion, rest) = rest.split_at(conversion_length(lua, rest)?);
        convert(lua, date, conversion, text)?;
        format = rest;
    }
    Ok(())
}

/// Writes the plain numbers, which are the same in every locale, and leaves the rest to the C library.
fn convert(lua: &Lua, date: &Date, conversion: &[u8], text: &mut Buffer) -> Result<()> {
    let two_digits = |n: i32| [b'0' + (n / 10) as u8, b'0' + (n % 10) as u8];
    let fields = date.fields();
    let n = match conversion {
        b"%Y" if (-900..8100).contains(&fields.year) => {
            text.extend(lua, &two_digits((fields.year + 1900) / 100))?;
            (fields.year + 1900) % 100
        }
        b"%m" => fields.month + 1,
        b"%d" => fields.day,
        b"%H" => fields.hour,
        b"%M" => fields.minute,
        b"%S" => fields.second,
        _ => {
            let room = &mut [0; Date::MAX_CONVERSION];
            return text.extend(lua, lua.locale().apply(|| date.format(conversion, room)));
        }
    };
    text.extend(lua, &two_digits(n))
}

/// The length of the conversion that starts `format`, its `%` included.
fn conversion_length(lua: &Lua, format: &[u8]) -> Result<usize> {
    if !lua.rules().system.date_checks_conversions {
        return Ok(format.len().min(2));
    }
    let invalid = || lua.arg_error(1, bytes!["invalid conversion specifier '", until_nul(format), "'"]);
    platform::date_conversion_length(&format[1..]).map(|length| 1 + length).ok_or_else(invalid)
}
