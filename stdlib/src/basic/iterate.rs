//! Walking tables and argument lists.

use crate::prelude::*;

/// `next(t [, key])`.
#[lua_fn("next", versions = V51.., intrinsic = Next)]
pub(super) fn next<'a>(lua: &'a Lua, table: Table<'a>) -> Result<Pushed> {
    let field = table.next(lua, lua.get(2))?;
    // A return hook can tell that the results take the key's place.
    lua.set_top(1);
    match field {
        Some(field) => results(lua, field),
        None => results(lua, Value::Nil),
    }
}

/// `pairs(t)`.
#[lua_fn("pairs", versions = V51.., intrinsic = Pairs, upvalue = pairs_iterator)]
pub(super) fn pairs(lua: &mut Lua) -> Result<usize> {
    let rules = &lua.rules().library;
    let count = rules.pairs_results;
    if !((rules.pairs_metamethod || has_cdata(lua)) && push_metamethod_call(lua, "__pairs")) {
        check_iterable(lua)?;
        (lua.upvalue(1), lua.get(1)).push_all(lua)?;
        (2..count).for_each(|_| lua.push(Value::Nil));
    } else if rules.pairs_metamethod_yields {
        lua.call_yieldable(1, Results::Exactly(count), |_, _, count| Ok(count.into()), count as u16)?;
    } else {
        lua.call(1, Results::Exactly(count))?;
    }
    Ok(count)
}

fn pairs_iterator<'a>(lua: &'a Lua, globals: Table<'a>) -> Result<Value<'a>> {
    if lua.rules().library.pairs_returns_next {
        Ok(globals.get_field(lua, "next"))
    } else {
        NEXT.closure(lua, &[]).map(Value::Function)
    }
}

/// `ipairs(t)`.
#[lua_fn("ipairs", versions = V51.., intrinsic = IPairs, upvalue = ipairs_iterator)]
pub(super) fn ipairs(lua: &mut Lua) -> Result<usize> {
    let rules = &lua.rules().library;
    let consults = rules.ipairs_metamethod || rules.compat_ipairs_metamethod || has_cdata(lua);
    if consults && push_metamethod_call(lua, "__ipairs") {
        lua.call(1, Results::Exactly(3))?;
        return Ok(3);
    }
    check_iterable(lua)?;
    (lua.upvalue(1), lua.get(1), 0).push_all(lua)
}

fn ipairs_iterator<'a>(lua: &'a Lua, _: Table<'a>) -> Result<Value<'a>> {
    IPAIRS_STEP.closure(lua, &[]).map(Value::Function)
}

#[lua_fn(intrinsic = IPairsStep)]
fn ipairs_step(lua: &mut Lua) -> Result<usize> {
    let index = lua.arg::<Int>(2)?.0.wrapping_add(1);
    lua.push(lua.integer(index));
    if lua.rules().library.iterates_any_value {
        (lua.get(1), index).push_all(lua)?;
        lua.index()?;
    } else {
        lua.push(lua.arg::<Table>(1)?.get_int(index));
    }
    Ok(if lua.peek(0).is_nil() { lua.rules().library.ipairs_ends_with_nil.into() } else { 2 })
}

/// Whether the first argument is C data, whose metamethods count under any rules.
fn has_cdata(lua: &Lua) -> bool {
    matches!(lua.get(1), Value::CData(_))
}

/// Pushes the first argument's metamethod `name` and that argument, if it has one.
fn push_metamethod_call(lua: &Lua, name: &str) -> bool {
    let metamethod = lua.metafield(lua.get(1), name);
    if !metamethod.is_nil() {
        lua.push(metamethod);
        lua.push(lua.get(1));
    }
    !metamethod.is_nil()
}

fn check_iterable(lua: &Lua) -> Result<()> {
    if lua.rules().library.iterates_any_value {
        lua.arg::<Value>(1).map(drop)
    } else {
        lua.arg::<Table>(1).map(drop)
    }
}

/// `select(n, ...)` and `select("#", ...)`.
#[lua_fn("select", versions = V51.., intrinsic = Select)]
pub(super) fn select(lua: &mut Lua) -> Result<usize> {
    let count = lua.top() as i64 - 1;
    if matches!(lua.get(1), Value::Str(selector) if selector.as_bytes().starts_with(b"#")) {
        return count.push_all(lua);
    }
    let Int(first) = lua.arg(1)?;
    lua.check(first != 0 && first >= -count, 1, "index out of range")?;
    Ok(if first < 0 { -first } else { (count - first + 1).max(0) } as usize)
}
