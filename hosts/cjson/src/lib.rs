//! The modules `cjson` and `cjson.safe`, with the additions of OpenResty's fork.
#![forbid(unsafe_code)]

mod decode;
mod encode;
mod settings;

use stdlib::kit::*;
use vm::Status;

use settings::Settings;

/// `cjson.null`, which is also `ngx.null`.
pub const NULL: Value<'static> = Value::LightUserdata(0);

/// Whatever a module's settings allow, nesting stops here, well within the native stack.
const MAX_DEPTH: i32 = 4000;

/// The registry's keys for the metatables that all instances share.
const ARRAY_METATABLE: &str = "cjson.array_mt";
const EMPTY_ARRAY_METATABLE: &str = "cjson.empty_array_mt";

/// Its address is `cjson.empty_array`.
static EMPTY_ARRAY: u8 = 0;

fn empty_array() -> usize {
    std::ptr::from_ref(&EMPTY_ARRAY).addr()
}

/// Lets `require` find both modules.
pub fn preload(lua: &Lua) -> Result<()> {
    let Some(preload) = stdlib::preloaded_modules(lua)? else { return Ok(()) };
    preload.set_field(lua, "cjson", NEW.closure(lua, &[])?)?;
    preload.set_field(lua, "cjson.safe", NEW_SAFE.closure(lua, &[])?)
}

/// `cjson.new()`: a module with settings of its own.
#[lua_fn]
fn new(lua: &Lua) -> Result<Table<'_>> {
    instance(lua, [("new", NEW), ("encode", encode::ENCODE), ("decode", decode::DECODE)])
}

#[lua_fn]
fn new_safe(lua: &Lua) -> Result<Table<'_>> {
    instance(lua, [("new", NEW_SAFE), ("encode", ENCODE_SAFELY), ("decode", DECODE_SAFELY)])
}

fn instance<'a>(lua: &'a Lua, functions: [(&str, Declaration); 3]) -> Result<Table<'a>> {
    let (module, settings) = (lua.module(24)?, lua.userdata(Settings::default(), 0)?);
    for (name, function) in functions.iter().chain(settings::FUNCTIONS) {
        module.set_field(lua, name, function.closure(lua, &[settings.into()])?)?;
    }
    module.set_field(lua, "null", NULL)?;
    module.set_field(lua, "empty_array", Value::LightUserdata(empty_array()))?;
    module.set_field(lua, "array_mt", registry_table(lua, ARRAY_METATABLE)?)?;
    module.set_field(lua, "empty_array_mt", registry_table(lua, EMPTY_ARRAY_METATABLE)?)?;
    module.set_field(lua, "_NAME", lua.string("cjson")?)?;
    module.set_field(lua, "_VERSION", lua.string("2.1.0.11")?)?;
    Ok(module)
}

#[lua_fn]
fn encode_safely(lua: &mut Lua) -> Result<usize> {
    safely(lua, encode::ENCODE)
}

#[lua_fn]
fn decode_safely(lua: &mut Lua) -> Result<usize> {
    safely(lua, decode::DECODE)
}

/// Gives nil and the message for an error of `function`. With a native caller, that has no position.
fn safely(lua: &mut Lua, function: Declaration) -> Result<usize> {
    lua.check(lua.top() == 1, 1, "expected 1 argument")?;
    lua.push(function.closure(lua, &[lua.upvalue(1)])?);
    lua.insert(1);
    match lua.pcall(1, Results::Exactly(1), None) {
        Status::Ok => Ok(1),
        Status::Memory => Err(lua.out_of_memory()),
        _ => (Value::Nil, lua.pop()).push_all(lua),
    }
}
