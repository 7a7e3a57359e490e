//! Metatables, and access that bypasses them.

use vm::Userdata;

use crate::library::weak_table;
use crate::prelude::*;

/// `getmetatable(v)`: a `__metatable` field stands in for the metatable.
#[lua_fn("getmetatable", versions = V51.., intrinsic = GetMetatable)]
pub(super) fn getmetatable<'a>(lua: &'a Lua, value: Value<'a>) -> Value<'a> {
    match lua.metamethod(value, Event::Metatable) {
        Value::Nil => lua.metatable(value).into(),
        stand_in => stand_in,
    }
}

/// `setmetatable(t, metatable)`.
#[lua_fn("setmetatable", versions = V51.., intrinsic = SetMetatable)]
pub(super) fn setmetatable<'a>(lua: &'a Lua, table: Table<'a>) -> Result<Table<'a>> {
    let metatable = metatable_argument(lua, 2)?;
    if !lua.metamethod(table.into(), Event::Metatable).is_nil() {
        return Err(lua.error("cannot change a protected metatable"));
    }
    if table.is_frozen() {
        return Err(lua.error("cannot change the metatable of a frozen table"));
    }
    lua.set_metatable(table.into(), metatable);
    Ok(table)
}

/// A table or an explicit nil.
#[inline]
pub(crate) fn metatable_argument(lua: &Lua, slot: usize) -> Result<Option<Table<'_>>> {
    match lua.get(slot) {
        Value::Table(metatable) => Ok(Some(metatable)),
        Value::Nil if slot <= lua.top() => Ok(None),
        _ => Err(lua.brief_type_error(slot, "nil or table")),
    }
}

/// `rawequal(a, b)`.
#[lua_fn("rawequal", versions = V51.., intrinsic = RawEqual)]
pub(super) fn rawequal(a: Value<'_>, b: Value<'_>) -> bool {
    a.raw_equals(b)
}

/// `rawlen(v)`.
#[lua_fn("rawlen", versions = V52.., luajit_52 = true)]
pub(super) fn rawlen(lua: &Lua) -> Result<i64> {
    match lua.get(1) {
        Value::Table(table) => Ok(table.border(lua)),
        Value::Str(string) => Ok(string.as_bytes().len() as i64),
        _ => Err(lua.brief_type_error(1, "table or string")),
    }
}

/// `rawget(t, key)`.
#[lua_fn("rawget", versions = V51.., intrinsic = RawGet)]
pub(super) fn rawget<'a>(table: Table<'a>, key: Value<'a>) -> Value<'a> {
    table.get(key)
}

/// `rawset(t, key, value)`.
#[lua_fn("rawset", versions = V51.., intrinsic = RawSet)]
pub(super) fn rawset<'a>(
    lua: &'a Lua,
    table: Table<'a>,
    key: Value<'a>,
    value: Value<'a>,
) -> Result<Table<'a>> {
    table.set(lua, key, value)?;
    Ok(table)
}

/// `newproxy([true | proxy])`: an empty userdata with no metatable, a new one, or that of another proxy.
#[lua_fn("newproxy", versions = V51, upvalue = proxy_metatables)]
pub(super) fn newproxy(lua: &Lua) -> Result<Userdata<'_>> {
    let Value::Table(known) = lua.upvalue(1) else { unreachable!("5.1 hides a native function's upvalues") };
    let metatable = match lua.get(1) {
        Value::Nil | Value::Bool(false) => None,
        Value::Bool(true) => {
            let metatable = lua.table(0, 0)?;
            known.set(lua, metatable, true)?;
            Some(metatable)
        }
        model => {
            let metatable = lua.metatable(model);
            lua.check(known.get(metatable).is_truthy(), 1, "boolean or proxy expected")?;
            metatable
        }
    };
    let proxy = lua.userdata((), 1)?;
    lua.set_metatable(proxy.into(), metatable);
    Ok(proxy)
}

fn proxy_metatables<'a>(lua: &'a Lua, _: Table<'a>) -> Result<Value<'a>> {
    weak_table(lua).map(Value::Table)
}
