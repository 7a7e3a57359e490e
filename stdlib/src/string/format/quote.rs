//! `%q`: a value as source text that reads back as it.

use semantics::number::Number;
use semantics::rules::data::Quoting;

use super::spec::Spec;
use crate::buffer::Buffer;
use crate::prelude::*;
use crate::sys::ctype::Class;

pub(super) fn quote(lua: &mut Lua, slot: usize, out: &mut Buffer) -> Result<()> {
    let quoting = lua.rules().data.quoting;
    let reads_back = quoting == Quoting::AllLiterals;
    match lua.get(slot) {
        value if quoting == Quoting::Strings || matches!(value, Value::Str(_)) => {
            quote_string(lua, lua.arg(slot)?, out)
        }
        _ if quoting == Quoting::Texts => {
            crate::to_display(lua, slot)?;
            lua.set(slot, lua.pop());
            quote_string(lua, lua.arg(slot)?, out)
        }
        // In decimal this would read back as the negation of a float.
        Value::Int(i64::MIN) => out.extend(lua, b"0x8000000000000000"),
        Value::Int(n) => out.number(lua, Number::Int(n)),
        Value::Float(f64::INFINITY) if reads_back => out.extend(lua, b"1e9999"),
        Value::Float(f64::NEG_INFINITY) if reads_back => out.extend(lua, b"-1e9999"),
        Value::Float(x) if reads_back && x.is_nan() => out.extend(lua, b"(0/0)"),
        Value::Float(x) => {
            let spec = Spec::default();
            out.write(lua, spec.float_room(x, b'a'), |out| spec.float(x, b'a', b'.', out))
        }
        Value::Nil | Value::Bool(_) => {
            crate::to_display(lua, slot)?;
            out.append(lua, lua.pop()).map(drop)
        }
        _ => Err(lua.arg_error(slot, "value has no literal form")),
    }
}

fn quote_string(lua: &Lua, mut text: &[u8], out: &mut Buffer) -> Result<()> {
    let by_code = lua.rules().data.quotes_control_characters;
    let locale_has_more_controls = by_code && !lua.has_c_locale();
    let is_special = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | 0 => true,
        ..0x80 => by_code && byte.is_ascii_control(),
        _ => locale_has_more_controls && lua.locale().apply(|| Class::CONTROL.contains(byte)),
    };
    out.push(lua, b'"')?;
    while let Some(at) = text.iter().position(|&byte| is_special(byte)) {
        let (plain, special) = (&text[..at], text[at]);
        text = &text[at + 1..];
        out.extend(lua, plain)?;
        out.push(lua, b'\\')?;
        match special {
            b'"' | b'\\' | b'\n' => out.push(lua, special)?,
            b'\r' if !by_code => out.push(lua, b'r')?,
            _ => {
                let code = [special / 100, special / 10 % 10, special % 10].map(|digit| b'0' + digit);
                let needs_all_digits = !by_code || text.first().is_some_and(u8::is_ascii_digit);
                let dropped =
                    if needs_all_digits { 0 } else { usize::from(special < 100) + usize::from(special < 10) };
                out.extend(lua, &code[dropped..])?;
            }
        }
    }
    out.extend(lua, text)?;
    out.push(lua, b'"')
}
