//! Named fields of the value in a slot, with metamethods.

use vm::{Lua, Result, Value};

/// Pushes the field `name` of the value in `slot`.
pub(crate) fn push_field(lua: &mut Lua, slot: usize, name: impl AsRef<[u8]>) -> Result<()> {
    lua.push(lua.get(slot));
    lua.push(lua.string(name)?);
    lua.index()
}

/// Pops a value into the field `name` of the value in `slot`.
pub(crate) fn pop_into_field(lua: &mut Lua, slot: usize, name: impl AsRef<[u8]>) -> Result<()> {
    let value = lua.pop();
    if let Value::Table(table) = lua.get(slot)
        && table.metatable().is_none()
    {
        return table.set(lua, lua.string(name)?, value);
    }
    lua.push(lua.get(slot));
    lua.push(lua.string(name)?);
    lua.push(value);
    lua.assign()
}
