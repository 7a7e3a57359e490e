//! Misuses of the safe interface that compile, and so are refused as they happen. `../misuse.md` has the others.

mod callbacks;
mod errors;
mod ownership;
mod strings;

use std::panic::{AssertUnwindSafe, catch_unwind};

use moonphase_vm::{Lua, NativeFn, OwnedLua, Results, Status, Value};
use semantics::{LuaVersion, Rules};

fn state() -> OwnedLua {
    Lua::new(Rules::new(LuaVersion::V54, false))
}

/// Pushes the function of `source`.
fn load(lua: &mut Lua, source: &str) {
    assert_eq!(lua.load_bytes(source.as_bytes(), b"=test", None), Status::Ok);
}

fn define(lua: &Lua, name: &str, body: NativeFn) {
    lua.globals().set_field(lua, name, lua.function(body, &[]).unwrap()).unwrap();
}

/// Runs `source`, and gives its one result or its error as text.
fn run(lua: &mut Lua, source: &str) -> Result<String, String> {
    load(lua, source);
    let status = lua.pcall(0, Results::Exactly(1), None);
    let text = text_of(lua, lua.pop());
    if status == Status::Ok { Ok(text) } else { Err(text) }
}

fn text_of(lua: &Lua, value: Value<'_>) -> String {
    let text = lua.to_str(value).unwrap();
    text.map_or(value.type_name().into(), |text| String::from_utf8_lossy(text.as_bytes()).into())
}

#[track_caller]
fn assert_refused<T>(reason: &str, misuse: impl FnOnce() -> T) {
    let Err(payload) = catch_unwind(AssertUnwindSafe(misuse)) else { panic!("it has not been refused") };
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
    assert!(message.contains(reason), "it has been refused for another reason: {message}");
}
