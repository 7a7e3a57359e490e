//! The calls that the game has for keeping its own code untainted.

use stdlib::kit::*;
use vm::Status;

use super::errors::{call_securely, call_silently};
use super::taint::{self, Taint};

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
    lua.set_top(lua.top().max(1));
    let name = lua.arg::<Option<&[u8]>>(1)?;
    let taint = name.map_or(Ok(Taint::CLEAN), |name| taint::named(lua, name))?;
    lua.remove(1);
    under(lua, taint, call_function)
}

/// Does `work` with `taint`, and then goes back to the caller's.
fn under<T>(lua: &mut Lua, taint: Taint, work: impl FnOnce(&mut Lua) -> T) -> T {
    let outer = lua.taint();
    lua.set_taint(taint);
    let outcome = work(lua);
    lua.set_taint(outer);
    outcome
}

/// `securecall(f, ...)`: as `securecallfunction`, and `f` may be the name of a global.
#[lua_fn("securecall")]
fn call(lua: &mut Lua) -> Result<usize> {
    let name @ Value::Str(_) = lua.get(1) else { return call_function(lua) };
    let taint = lua.taint().or(lua.taint_of_field(lua.globals(), name));
    lua.set(1, lua.globals().get(name));
    under(lua, taint, call_function)
}

/// `hooksecurefunc([t,] name, hook)`: the variable is secure afterwards, and each function keeps its own taint.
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
    let original_taint = lua.taint_of_field(lua.arg(1)?, lua.get(2));
    under(lua, Taint::CLEAN, Lua::index)?;
    let original @ Value::Function(_) = lua.pop() else {
        return Err(lua.error(bytes!["hooksecurefunc(): ", lua.arg::<&[u8]>(2)?, " is not a function"]));
    };
    let [original_taint, hook_taint] =
        [original_taint, lua.taint()].map(|taint| Value::Float(taint.0.into()));
    let hooked = lua.function(run_hooked, &[original, lua.get(3), original_taint, hook_taint])?;
    lua.arg::<Table>(1)?.set(lua, lua.get(2), hooked)?;
    lua.note_write(lua.arg(1)?, lua.get(2), Taint::CLEAN)?;
    Ok(0)
}

fn taint_in_upvalue(lua: &Lua, n: usize) -> Taint {
    lua.upvalue(n).as_number().map_or(Taint::CLEAN, |number| Taint(number.to_float() as u16))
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
    taint::add(lua, taint_in_upvalue(lua, 3));
    push_call(lua, lua.upvalue(1), 1, arguments)?;
    lua.call(arguments, Results::All)?;
    push_call(lua, lua.upvalue(2), 1, arguments)?;
    let taint = taint_in_upvalue(lua, 4).or(lua.taint());
    under(lua, taint, |lua| call_securely(lua, arguments, Results::Exactly(0)))?;
    Ok(lua.top() - arguments)
}

/// `secureexecuterange(t, f, ...)`: calls `f(key, value, ...)` for each key. An error is listed, but the
/// handler does not hear of it.
#[lua_fn("secureexecuterange")]
fn execute_range(lua: &mut Lua) -> Result<usize> {
    lua.arg::<Table>(1)?;
    lua.arg::<Function>(2)?;
    let last = lua.top();
    lua.push(Value::Nil);
    while let Some((key, value)) = lua.arg::<Table>(1)?.next(lua, lua.pop())? {
        // A tainted value taints only its own call, which is what the function is for.
        let taint = lua.taint().or(lua.taint_of_field(lua.arg(1)?, key));
        (key, lua.get(2), key).push_all(lua)?;
        push_call(lua, value, 3, last)?;
        under(lua, taint, |lua| call_silently(lua, last))?;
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
    taint::pass_to(lua, lua.arg(1)?);
    lua.push(function);
    lua.insert(3);
    let status = lua.pcall(lua.top() - 3, Results::All, None);
    lua.set_environment(lua.get(1), lua.arg(2)?);
    taint::pass_to(lua, lua.arg(1)?);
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
