//! What objects carry beside their contents: metatables, environments and user values.

use vm::Userdata;

use crate::basic::{metatable_argument, set_environment};
use crate::prelude::*;

/// `debug.getregistry()`.
#[lua_fn("debug.getregistry", versions = V51..)]
pub(super) fn getregistry(lua: &Lua) -> Table<'_> {
    lua.registry()
}

/// `debug.getmetatable(v)`.
#[lua_fn("debug.getmetatable", versions = V51..)]
pub(super) fn getmetatable<'a>(lua: &'a Lua, value: Value<'a>) -> Option<Table<'a>> {
    lua.metatable(value)
}

/// `debug.setmetatable(v, metatable)`.
#[lua_fn("debug.setmetatable", versions = V51..)]
pub(super) fn setmetatable(lua: &Lua) -> Result<Value<'_>> {
    lua.set_metatable(lua.get(1), metatable_argument(lua, 2)?);
    Ok(if lua.rules().library.debug_setmetatable_returns_value { lua.get(1) } else { true.into() })
}

/// `debug.getfenv(v)`.
#[lua_fn("debug.getfenv", versions = V51)]
pub(super) fn getfenv<'a>(lua: &'a Lua, value: Value<'a>) -> Option<Table<'a>> {
    lua.environment(value)
}

/// `debug.setfenv(v, table)`.
#[lua_fn("debug.setfenv", versions = V51)]
pub(super) fn setfenv(lua: &Lua) -> Result<Value<'_>> {
    set_environment(lua, lua.get(1), lua.arg(2)?)?;
    Ok(lua.get(1))
}

/// `debug.getuservalue(u [, n])`.
#[lua_fn("debug.getuservalue", versions = V52.., luajit_52 = true)]
pub(super) fn getuservalue(lua: &Lua) -> Result<Pushed> {
    let n = user_value_number(lua, 2)?;
    let value = match lua.get(1) {
        Value::Userdata(userdata) => userdata.user_value(n),
        _ => None,
    };
    match value {
        Some(value) if lua.rules().library.numbered_user_values => results(lua, (value, true)),
        _ => results(lua, value),
    }
}

/// `debug.setuservalue(u, value [, n])`.
#[lua_fn("debug.setuservalue", versions = V52.., luajit_52 = true)]
pub(super) fn setuservalue(lua: &Lua) -> Result<Option<Userdata<'_>>> {
    let n = user_value_number(lua, 3)?;
    let only_tables = lua.rules().library.user_value_is_table;
    let is_light = matches!(lua.get(1), Value::LightUserdata(_));
    lua.check(!(only_tables && is_light), 1, "full userdata expected, got light userdata")?;
    let userdata: Userdata = lua.arg(1)?;
    let value = if only_tables { lua.arg::<Option<Table>>(2)?.into() } else { lua.arg(2)? };
    Ok(userdata.set_user_value(lua, n, value).then_some(userdata))
}

fn user_value_number(lua: &Lua, slot: usize) -> Result<usize> {
    let given = if lua.rules().library.numbered_user_values { lua.arg::<Option<i32>>(slot)? } else { None };
    Ok(given.map_or(1, |n| usize::try_from(n).unwrap_or(0)))
}
