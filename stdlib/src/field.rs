//! Named fields of the value in a slot, with metamethods.

use vm::{Lua, Result};

/// Pushes the field `name` of the value in `slot`.
pub(crate) fn push_field(lua: &mut Lua, slot: usize, name: impl AsRef<[u8]>) -> Result<()> {
    lua.push(lua.get(slot));
    lua.push(lua.string(name)?);
    lua.index()
}

/// Pops a value into the field `name` of the value in `slot`.
pub(crate) fn pop_into_field(lua: &mut Lua, slot: usize, name: impl AsRef<[u8]>) -> Result<()> {
    let value = lua.pop();
    lua.push(lua.get(slot));
    lua.push(lua.string(name)?);
    lua.push(value);
    lua.assign()
}
