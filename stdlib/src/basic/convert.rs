//! `type`, `tostring` and `tonumber`.

use semantics::number::Number;
use semantics::rules::library::BasedNumeral;

use crate::prelude::*;
use crate::sys::until_nul;
use crate::to_display;

/// `type(v)`.
#[lua_fn("type", versions = V51.., intrinsic = Type)]
pub(super) fn r#type(value: Value<'_>) -> &'static str {
    value.type_name()
}

/// `tostring(v)`.
#[lua_fn("tostring", versions = V51.., intrinsic = ToString)]
pub(super) fn tostring(lua: &mut Lua) -> Result<usize> {
    lua.arg::<Value>(1)?;
    to_display(lua, 1)?;
    Ok(1)
}

/// `tonumber(v [, base])`.
#[lua_fn("tonumber", versions = V51.., intrinsic = ToNumber)]
pub(super) fn tonumber(lua: &Lua) -> Result<Option<Number>> {
    let style = lua.rules().library.based_numeral;
    if lua.get(2).is_nil() || (style == BasedNumeral::UnsignedLong && lua.arg::<i32>(2)? == 10) {
        return Ok(match lua.arg(1)? {
            Value::CData(cdata) => cdata.to_float().map(Number::Float),
            value => lua.to_number(value),
        });
    }
    if style == BasedNumeral::Wrapping && !matches!(lua.get(1), Value::Str(_)) {
        lua.arg::<Int>(2)?;
        return Err(lua.type_error(1, "string"));
    }
    let text = lua.arg(1)?;
    let Int(base) = lua.arg(2)?;
    lua.check((2..=36).contains(&base), 2, "base out of range")?;
    Ok(parse_in_base(text, base as u32, style, lua.rules().library.based_numeral_keeps_sign).map(|number| {
        match number {
            Number::Float(whole) => semantics::number::stand_in(whole, &lua.rules().number),
            integer => integer,
        }
    }))
}

fn parse_in_base(text: &[u8], base: u32, style: BasedNumeral, keeps_sign: bool) -> Option<Number> {
    let like_c = style == BasedNumeral::UnsignedLong;
    let (negative, unsigned) = match trim_spaces(if like_c { until_nul(text) } else { text }) {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    };
    let unsigned = match unsigned {
        [b'0', b'x' | b'X', rest @ ..] if like_c && base == 16 => rest,
        _ => unsigned,
    };
    let digit = |&byte: &u8| char::from(byte).to_digit(base);
    if unsigned.is_empty() || !unsigned.iter().all(|byte| digit(byte).is_some()) {
        return None;
    }
    let mut digits = unsigned.iter().filter_map(digit);
    let signed = |n: u64| if negative { n.wrapping_neg() } else { n };
    Some(match style {
        BasedNumeral::UnsignedLong if !keeps_sign => {
            let n = digits.try_fold(0u64, |n, digit| n.checked_mul(base.into())?.checked_add(digit.into()));
            Number::Float(n.map_or(u64::MAX, signed) as f64)
        }
        BasedNumeral::Float | BasedNumeral::UnsignedLong => {
            let n = digits.fold(0.0, |n, digit| n * f64::from(base) + f64::from(digit));
            Number::Float(if negative { -n } else { n })
        }
        BasedNumeral::Wrapping => {
            let n = digits.fold(0u64, |n, digit| n.wrapping_mul(base.into()).wrapping_add(digit.into()));
            Number::Int(signed(n) as i64)
        }
    })
}

/// Unlike `trim_ascii`, this counts the vertical tab as a space.
fn trim_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t'..=b'\r', rest @ ..] | [rest @ .., b' ' | b'\t'..=b'\r'] = text {
        text = rest;
    }
    text
}
