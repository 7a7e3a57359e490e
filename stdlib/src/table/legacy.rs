//! The functions of `table` that 5.1 has and its successors dropped.

use super::list::{List, READ};
use crate::prelude::*;

/// `table.getn(list)`: its length.
#[lua_fn("table.getn", versions = V51)]
pub(super) fn getn(lua: &mut Lua) -> Result<usize> {
    List::argument(lua, 1, READ)?.len_by_operator(lua)?.push_all(lua)
}

/// `table.setn(list, n)`: always an error.
#[lua_fn("table.setn", versions = V51, luajit = false)]
pub(super) fn setn(lua: &Lua, _: Table<'_>) -> Result<()> {
    Err(lua.error("'setn' is obsolete"))
}

/// `table.maxn(t)`: its largest positive numeric key, or zero.
#[lua_fn("table.maxn", versions = V51, compat = V52)]
pub(super) fn maxn<'a>(lua: &'a Lua, table: Table<'a>) -> Result<semantics::number::Number> {
    let dense = table.dense_len();
    let mut largest = dense as f64;
    let mut key = if dense == 0 { Value::Nil } else { lua.integer(dense as i64) };
    while let Some((next, _)) = table.next(lua, key)? {
        lua.spend(1)?;
        largest = next.as_number().map_or(largest, |number| largest.max(number.to_float()));
        key = next;
    }
    Ok(semantics::number::stand_in(largest, &lua.rules().number))
}

/// `table.foreach(t, f)`: calls `f` with each key and value, and returns its first result that is not nil.
#[lua_fn("table.foreach", versions = V51)]
pub(super) fn foreach(lua: &mut Lua) -> Result<usize> {
    const KEY: usize = 3;
    lua.arg::<Table>(1)?;
    lua.arg::<Function>(2)?;
    lua.set_top(2);
    lua.push(Value::Nil);
    while let Some((key, value)) = lua.arg::<Table>(1)?.next(lua, lua.get(KEY))? {
        lua.set(KEY, key);
        (lua.get(2), key, value).push_all(lua)?;
        if visit(lua)? {
            return Ok(1);
        }
    }
    Ok(0)
}

/// `table.foreachi(list, f)`: as `table.foreach`, from index 1 to the length.
#[lua_fn("table.foreachi", versions = V51)]
pub(super) fn foreachi(lua: &mut Lua) -> Result<usize> {
    let len = List::argument(lua, 1, READ)?.len_by_operator(lua)?;
    lua.arg::<Function>(2)?;
    for index in 1..=len {
        (lua.get(2), index, lua.arg::<Table>(1)?.get_int(index)).push_all(lua)?;
        if visit(lua)? {
            return Ok(1);
        }
    }
    Ok(0)
}

/// Makes the call that is on the stack. Returns whether it gave a result, which then stays on top.
fn visit(lua: &mut Lua) -> Result<bool> {
    lua.spend(1)?;
    lua.call(2, Results::Exactly(1))?;
    let has_result = !lua.peek(0).is_nil();
    if !has_result {
        lua.pop();
    }
    Ok(has_result)
}
