//! The environments of 5.1's functions.

use vm::FunctionKind;

use crate::prelude::*;

const FIXED_ENVIRONMENT: &str = "'setfenv' cannot change environment of given object";

/// `getfenv([f | level])`: every native function answers with the thread's globals.
#[lua_fn("getfenv", versions = V51)]
pub(super) fn getfenv(lua: &Lua) -> Result<Value<'_>> {
    let function = if lua.get(1).is_nil() { function_at(lua, 1)? } else { subject(lua)? };
    let environment =
        if is_native(function) { Some(lua.globals()) } else { lua.environment(function.into()) };
    Ok(environment_guard(lua, environment).unwrap_or(environment.into()))
}

/// What stands in for an environment that is guarded.
pub fn environment_guard<'a>(lua: &'a Lua, environment: Option<Table<'a>>) -> Option<Value<'a>> {
    let environment = environment.filter(|_| lua.rules().library.guarded_environments)?;
    Some(lua.metafield(environment.into(), "__environment")).filter(|guard| !guard.is_nil())
}

/// `setfenv(f | level, table)`: level 0 stands for the running thread.
#[lua_fn("setfenv", versions = V51)]
pub(super) fn setfenv(lua: &Lua) -> Result<Pushed> {
    let environment = lua.arg(2)?;
    let function = subject(lua)?;
    if environment_guard(lua, lua.environment(function.into())).is_some() {
        return Err(lua.error("cannot change a protected environment"));
    }
    if lua.to_number(lua.get(1)).is_some_and(|level| level.to_float() == 0.0) {
        set_environment(lua, lua.running().into(), environment)?;
        return results(lua, ());
    }
    if is_native(function) {
        return Err(lua.error(FIXED_ENVIRONMENT));
    }
    set_environment(lua, function.into(), environment)?;
    results(lua, function)
}

/// Fails for a value of a type that has no environment.
pub(crate) fn set_environment<'a>(lua: &'a Lua, value: Value<'a>, environment: Table<'a>) -> Result<()> {
    if lua.set_environment(value, environment) { Ok(()) } else { Err(lua.error(FIXED_ENVIRONMENT)) }
}

fn is_native(function: Function<'_>) -> bool {
    function.info().kind == FunctionKind::Native
}

/// The function that the first argument is, or whose level it gives.
fn subject(lua: &Lua) -> Result<Function<'_>> {
    match lua.get(1) {
        Value::Function(function) => Ok(function),
        _ => function_at(lua, lua.arg(1)?),
    }
}

fn function_at(lua: &Lua, level: i32) -> Result<Function<'_>> {
    lua.check(level >= 0, 1, "level must be non-negative")?;
    let frame = lua.running().frame(lua, level as usize).ok_or_else(|| lua.arg_error(1, "invalid level"))?;
    frame
        .function()
        .ok_or_else(|| lua.error(format!("no function environment for tail call at level {level}")))
}
