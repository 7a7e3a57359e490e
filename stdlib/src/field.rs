//! Named fields of the value in a slot, with metamethods.

use vm::{Lua, Result, Table, Value};

/// Pushes the field `name` of the value in `slot`.
#[inline]
pub(crate) fn push_field(lua: &mut Lua, slot: usize, name: impl AsRef<[u8]>) -> Result<()> {
    let name = lua.string(name)?;
    if let Some(table) = plain_table(lua, slot) {
        lua.push(table.get(name));
        return Ok(());
    }
    lua.push(lua.get(slot));
    lua.push(name);
    lua.index()
}

/// Pops a value into the field `name` of the value in `slot`.
#[inline]
pub(crate) fn pop_into_field(lua: &mut Lua, slot: usize, name: impl AsRef<[u8]>) -> Result<()> {
    let (value, name) = (lua.pop(), lua.string(name)?);
    if let Some(table) = plain_table(lua, slot) {
        return table.set(lua, name, value);
    }
    lua.push(lua.get(slot));
    lua.push(name);
    lua.push(value);
    lua.assign()
}

#[inline(always)]
fn plain_table(lua: &Lua, slot: usize) -> Option<Table<'_>> {
    match lua.get(slot) {
        Value::Table(table) if table.metatable().is_none() => Some(table),
        _ => None,
    }
}
