//! The agent's tables in the registry. A script may remove them, which only loses what they held.

use vm::{Lua, Result, Table, Value};

/// From each numbered coroutine to its number, and back.
pub fn thread_ids(lua: &Lua) -> Result<Table<'_>> {
    table(lua, "moonphase.debugger.threads", "kv")
}

/// From code that has been evaluated to its function, since a condition runs again and again.
pub fn compiled_code(lua: &Lua) -> Result<Table<'_>> {
    table(lua, "moonphase.debugger.code", "v")
}

/// From the references of this stop to their values.
pub fn referenced_values(lua: &Lua) -> Result<Table<'_>> {
    table(lua, VALUES, "")
}

const VALUES: &str = "moonphase.debugger.values";

pub fn release_values(lua: &Lua) -> Result<()> {
    lua.registry().set_field(lua, VALUES, Value::Nil)
}

fn table<'a>(lua: &'a Lua, name: &str, weakness: &str) -> Result<Table<'a>> {
    if let Value::Table(known) = lua.registry().get_field(lua, name) {
        return Ok(known);
    }
    let (table, metatable) = (lua.table(0, 0)?, lua.table(0, 1)?);
    metatable.set_field(lua, "__mode", lua.string(weakness)?)?;
    lua.set_metatable(table.into(), Some(metatable));
    lua.registry().set_field(lua, name, table)?;
    Ok(table)
}
