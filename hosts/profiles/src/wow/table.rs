//! The game's additions to `table`.

use stdlib::kit::*;

pub const FUNCTIONS: &[Declaration] = &[WIPE, REMOVE_MANY, CREATE, FREEZE, IS_FROZEN, COUNT];

#[lua_fn("wipe")]
#[lua_fn("table.wipe")]
fn wipe<'a>(lua: &'a Lua, table: Table<'a>) -> Result<Table<'a>> {
    crate::clear(lua, table).map(|()| table)
}

/// `table.removemulti(t [, first [, count]])`.
#[lua_fn("table.removemulti")]
fn remove_many<'a>(lua: &'a Lua, list: Table<'a>, first: Option<Int>, count: Option<Int>) -> Result<Pushed> {
    let length = list.border(lua);
    let (first, count) = (first.map_or(length, |n| n.0), count.map_or(1, |n| n.0));
    if length == 0 {
        return Ok(Pushed(0));
    } else if first < 1 || count < 0 || first + count - 1 > length {
        return Err(lua.error("parameters out of bounds"));
    }
    lua.check_stack(count as usize, "too many results")?;
    (first..first + count).for_each(|key| lua.push(list.get_int(key)));
    for key in first..=length - count {
        lua.spend(1)?;
        list.set_int(lua, key, list.get_int(key + count))?;
    }
    (length - count + 1..=length).rev().try_for_each(|key| list.set_int(lua, key, Value::Nil))?;
    Ok(Pushed(count as usize))
}

/// `table.create(elements [, fields])`.
#[lua_fn("table.create", retried)]
fn create(lua: &Lua, elements: i32, fields: Option<i32>) -> Result<Table<'_>> {
    let size = |slot, count| usize::try_from(count).map_err(|_| lua.arg_error(slot, "out of range"));
    lua.table(size(1, elements)?, size(2, fields.unwrap_or(0))?)
}

#[lua_fn("table.freeze")]
fn freeze<'a>(lua: &'a Lua, table: Table<'a>) -> Result<Table<'a>> {
    table.freeze(lua).map(|()| table)
}

#[lua_fn("table.isfrozen")]
fn is_frozen(table: Table<'_>) -> bool {
    table.is_frozen()
}

/// `table.count(t)`: how many keys it has, how many are positive integers, and the largest of those.
#[lua_fn("table.count")]
fn count<'a>(lua: &'a Lua, table: Table<'a>) -> Result<(usize, usize, i64)> {
    table.entries(lua).try_fold((0, 0, 0), |(keys, indices, largest), (key, _)| {
        lua.spend(1)?;
        let index = key.as_number().and_then(|key| key.to_int()).filter(|&index| index > 0);
        Ok((keys + 1, indices + usize::from(index.is_some()), largest.max(index.unwrap_or(0))))
    })
}
