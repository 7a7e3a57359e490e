//! The additions to `table`.

use stdlib::kit::*;

pub const FUNCTIONS: &[Declaration] = &[NEW, CLEAR, COUNT_KEYS, IS_ARRAY, IS_EMPTY, CLONE];

#[lua_fn("table.new", retried)]
fn new(lua: &Lua, elements: i32, fields: i32) -> Result<Table<'_>> {
    lua.table(elements.max(0) as usize, fields.max(0) as usize)
}

#[lua_fn("table.clear")]
fn clear<'a>(lua: &'a Lua, table: Table<'a>) -> Result<()> {
    crate::clear(lua, table)
}

#[lua_fn("table.nkeys")]
fn count_keys<'a>(lua: &'a Lua, table: Table<'a>) -> Result<usize> {
    let count = table.entries(lua).count();
    lua.spend(count).map(|()| count)
}

/// Whether all its keys are whole numbers, in any order and with any gaps.
#[lua_fn("table.isarray")]
fn is_array<'a>(lua: &'a Lua, table: Table<'a>) -> Result<bool> {
    for (key, _) in table.entries(lua) {
        lua.spend(1)?;
        if !matches!(key, Value::Float(key) if f64::from(key as i32) == key) {
            return Ok(false);
        }
    }
    Ok(true)
}

#[lua_fn("table.isempty")]
fn is_empty<'a>(lua: &'a Lua, table: Table<'a>) -> bool {
    table.entries(lua).next().is_none()
}

/// A shallow copy, without the metatable.
#[lua_fn("table.clone", retried)]
fn clone<'a>(lua: &'a Lua, table: Table<'a>) -> Result<Table<'a>> {
    let (count, length) = (count_keys(lua, table)?, table.border(lua) as usize);
    // Holes stay within the array part, so that `#` gives the same.
    let elements = if length <= 2 * count { length } else { 0 };
    let copy = lua.table(elements, count.saturating_sub(elements))?;
    table.entries(lua).try_for_each(|(key, value)| copy.set(lua, key, value)).map(|()| copy)
}
