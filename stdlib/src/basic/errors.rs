//! Raising errors and catching them.

use vm::Unwind;

use crate::prelude::*;

/// `assert(v [, message, ...])`.
#[lua_fn("assert", versions = V51.., intrinsic = Assert)]
pub(super) fn assert(lua: &mut Lua) -> Result<usize> {
    const DEFAULT: &[u8] = b"assertion failed!";
    if lua.get(1).is_truthy() {
        return Ok(lua.top());
    }
    let rules = &lua.rules().library;
    if rules.assert_needs_argument {
        lua.arg::<Value>(1)?;
    }
    if rules.assert_raises_any_value && lua.top() > 1 {
        return Err(raise_with_position(lua, lua.get(2), 1));
    }
    Err(lua.error(lua.arg::<Option<CText>>(2)?.map_or(DEFAULT, |message| message.0)))
}

/// `error(message [, level])`.
#[lua_fn("error", versions = V51..)]
pub(super) fn error(lua: &mut Lua) -> Result<usize> {
    Err(match lua.arg::<Option<i32>>(2)?.unwrap_or(1) {
        level @ 1.. => raise_with_position(lua, lua.get(1), level as usize),
        _ => lua.raise(lua.get(1)),
    })
}

/// Raises `error`; if it is a message, with the position of the function at `level` before it.
pub(crate) fn raise_with_position<'a>(lua: &'a Lua, error: Value<'a>, level: usize) -> Unwind {
    let positioned = || {
        let may_be_message =
            matches!(error, Value::Str(_)) || lua.rules().library.numeric_errors_get_position;
        let Some(message) = lua.to_str(error)?.filter(|_| may_be_message) else { return Ok(error) };
        let (position, message) = (lua.position(level), message.as_bytes());
        let joined = lua.string_with(position.len() + message.len(), |text| {
            text[..position.len()].copy_from_slice(&position);
            text[position.len()..].copy_from_slice(message);
        });
        joined.map(Value::Str)
    };
    positioned().map_or_else(|unwind| unwind, |error| lua.raise(error))
}

/// `pcall(f, ...)`.
#[lua_fn("pcall", versions = V51.., intrinsic = ProtectedCall)]
pub(super) fn pcall(lua: &mut Lua) -> Result<usize> {
    lua.arg::<Value>(1)?;
    let arguments = lua.top() - 1;
    lua.push(true);
    lua.insert(1);
    let status = lua.pcall_yieldable(arguments, Results::All, None, Lua::conclude_pcall, 1)?;
    lua.conclude_pcall(status, 1)
}

/// `xpcall(f, handler, ...)`.
#[lua_fn("xpcall", versions = V51..)]
pub(super) fn xpcall(lua: &mut Lua) -> Result<usize> {
    let rules = &lua.rules().library;
    if rules.xpcall_checks_handler {
        lua.arg::<Function>(2)?;
    }
    lua.arg::<Value>(2)?;
    if !rules.xpcall_arguments {
        lua.set_top(2);
    }
    // The stack becomes: handler, true, f, arguments.
    let arguments = lua.top() - 2;
    let function = lua.get(1);
    lua.set(1, lua.get(2));
    lua.set(2, true);
    lua.push(function);
    lua.insert(3);
    let status = lua.pcall_yieldable(arguments, Results::All, Some(1), Lua::conclude_pcall, 2)?;
    lua.conclude_pcall(status, 2)
}
