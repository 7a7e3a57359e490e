//! Any value as text, as `tostring` gives it.

use vm::{Lua, Result, Results, Str, Value};

use crate::argument::until_nul;
use crate::check::bytes;

/// Pushes the value in `slot` as text, honouring `__tostring` and `__name`.
///
/// Before 5.3, a `__tostring` metamethod may leave something that is not a string.
pub fn to_display(lua: &mut Lua, slot: usize) -> Result<()> {
    let value = lua.get(slot);
    let metamethod = lua.metafield(value, "__tostring");
    if metamethod.is_nil() {
        lua.push(plain_text(lua, value)?);
        return Ok(());
    }
    lua.push(metamethod);
    lua.push(value);
    lua.call(1, Results::Exactly(1))?;
    let rules = &lua.rules().library;
    if rules.tostring_converts_result {
        match lua.to_str(lua.get(lua.top()))? {
            Some(text) => lua.set(lua.top(), text),
            None if rules.tostring_checks_result => {
                return Err(lua.error("'__tostring' must return a string"));
            }
            None => {}
        }
    }
    Ok(())
}

fn plain_text<'a>(lua: &'a Lua, value: Value<'a>) -> Result<Str<'a>> {
    if let Some(text) = lua.to_str(value)? {
        return Ok(text);
    }
    match value {
        Value::Nil => lua.string("nil"),
        Value::Bool(true) => lua.string("true"),
        Value::Bool(false) => lua.string("false"),
        _ => {
            let kind = match lua.metafield(value, "__name") {
                Value::Str(name) if lua.rules().library.detailed_type_names => until_nul(name.as_bytes()),
                _ => value.type_name().as_bytes(),
            };
            match value.address() {
                None | Some(0) => lua.string(bytes![kind, ": (nil)"]),
                Some(address) => lua.string(bytes![kind, format!(": {address:#x}")]),
            }
        }
    }
}
