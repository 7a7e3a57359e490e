//! The calls that the game has for keeping its own code untainted. Taint itself is not tracked.

use stdlib::kit::*;
use vm::Status;

use super::errors::call_securely;
use super::taint;

pub const FUNCTIONS: &[Declaration] =
    &[CALL, CALL_FUNCTION, CALL_AS, HOOK, EXECUTE_RANGE, PCALL_WITH_ENVIRONMENT, SCRUB];

/// `securecallfunction(f, ...)`: an error goes to the handler, and is not raised.
#[lua_fn("securecallfunction")]
fn call_function(lua: &mut Lua) -> Result<usize> {
    lua.set_top(lua.top().max(1));
    call_securely(lua, lua.top() - 1, Results::All)?;
    Ok(lua.top())
}

/// `game.call_as(name, f, ...)`: the same, but `f` starts with that taint, whatever its caller's is.
#[lua_fn("game.call_as")]
fn call_as(lua: &mut Lua) -> Result<usize> {
    let outer = taint::current(lua);
    lua.set_top(lua.top().max(1));
    taint::set_current(lua, lua.arg::<Option<&[u8]>>(1)?.map(Into::into));
    lua.remove(1);
    let outcome = call_function(lua);
    taint::set_current(lua, outer);
    outcome
}

/// `securecall(f, ...)`: the same, and `f` may be the name of a global.
#[lua_fn("securecall")]
fn call(lua: &mut Lua) -> Result<usize> {
    if let name @ Value::Str(_) = lua.get(1) {
        lua.set(1, lua.globals().get(name));
    }
    call_function(lua)
}

/// `hooksecurefunc([t,] name, hook)`.
#[lua_fn("hooksecurefunc")]
fn hook(lua: &mut Lua) -> Result<usize> {
    if !matches!(lua.get(1), Value::Table(_)) {
        lua.push(lua.globals());
        lua.insert(1);
    }
    if lua.to_str(lua.get(2))?.is_none() || !matches!(lua.get(3), Value::Function(_)) {
        return Err(lua.error("Usage: hooksecurefunc([table,] \"function\", hookfunc)"));
    }
    (lua.get(1), lua.get(2)).push_all(lua)?;
    lua.index()?;
    let original @ Value::Function(_) = lua.pop() else {
        return Err(lua.error(bytes!["hooksecurefunc(): ", lua.arg::<&[u8]>(2)?, " is not a function"]));
    };
    lua.arg::<Table>(1)?.set(lua, lua.get(2), lua.function(run_hooked, &[original, lua.get(3)])?)?;
    Ok(0)
}

/// Pushes `function` and the values in the slots from `first` to `last`.
fn push_call<'a>(lua: &'a Lua, function: Value<'a>, first: usize, last: usize) -> Result<()> {
    lua.check_stack(last + 4, "too many arguments")?;
    lua.push(function);
    (first..=last).for_each(|slot| lua.push(lua.get(slot)));
    Ok(())
}

fn run_hooked(lua: &mut Lua) -> Result<usize> {
    let arguments = lua.top();
    push_call(lua, lua.upvalue(1), 1, arguments)?;
    lua.call(arguments, Results::All)?;
    push_call(lua, lua.upvalue(2), 1, arguments)?;
    call_securely(lua, arguments, Results::Exactly(0))?;
    Ok(lua.top() - arguments)
}

/// `secureexecuterange(t, f, ...)`: calls `f(key, value, ...)` for each key. An error goes to the handler.
#[lua_fn("secureexecuterange")]
fn execute_range(lua: &mut Lua) -> Result<usize> {
    lua.arg::<Table>(1)?;
    lua.arg::<Function>(2)?;
    let last = lua.top();
    lua.push(Value::Nil);
    while let Some((key, value)) = lua.arg::<Table>(1)?.next(lua, lua.pop())? {
        (key, lua.get(2), key).push_all(lua)?;
        push_call(lua, value, 3, last)?;
        call_securely(lua, last, Results::Exactly(0))?;
    }
    Ok(0)
}

/// `pcallwithenv(f, environment, ...)`.
#[lua_fn("pcallwithenv")]
fn pcall_with_environment(lua: &mut Lua) -> Result<usize> {
    let (function @ Value::Function(_), Value::Table(environment)) = (lua.get(1), lua.get(2)) else {
        return Err(lua.error("Usage: local success, ... = pcallwithenv(f, env, [args...])"));
    };
    let original = lua.environment(function);
    if environment_guard(lua, original).is_some() {
        return Err(lua.error("cannot use pcallwithenv on a function with a protected environment"));
    }
    lua.set(2, original);
    lua.set_environment(function, environment);
    lua.push(function);
    lua.insert(3);
    let status = lua.pcall(lua.top() - 3, Results::All, None);
    lua.set_environment(lua.get(1), lua.arg(2)?);
    lua.set(2, status == Status::Ok);
    lua.poll().map(|()| lua.top() - 1)
}

/// `scrub(...)`: nil in place of all but numbers, strings and booleans.
#[lua_fn("scrub")]
fn scrub(lua: &Lua) -> Pushed {
    for slot in (1..=lua.top())
        .filter(|&slot| !matches!(lua.get(slot), Value::Bool(_) | Value::Float(_) | Value::Str(_)))
    {
        lua.set(slot, Value::Nil);
    }
    Pushed(lua.top())
}
