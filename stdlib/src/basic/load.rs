//! Compiling chunks from strings, functions and files.

use vm::{Reservation, Status};

use crate::load_file;
use crate::prelude::*;

/// `load(chunk [, name [, mode [, env]]])`, where the chunk is a string or a function that gives its pieces.
#[lua_fn("load", versions = V52.., luajit = true)]
#[lua_fn("loadstring", compat = V52, luajit = true)]
pub(super) fn load(lua: &mut Lua) -> Result<usize> {
    let mode = mode_argument(lua, 3)?;
    let environment = (lua.top() >= 4).then_some(4);
    let status = match lua.to_str(lua.get(1))? {
        Some(_) => compile_string(lua, mode.as_deref())?,
        None => compile_pieces(lua, mode.as_deref())?,
    };
    function_or_message(lua, status, environment)
}

/// `load(f [, name])`.
#[lua_fn("load", versions = V51, luajit = false)]
pub(super) fn load_pieces(lua: &mut Lua) -> Result<usize> {
    let status = compile_pieces(lua, None)?;
    function_or_message(lua, status, None)
}

/// `loadstring(s [, name])`.
#[lua_fn("loadstring", versions = V51, luajit = false)]
pub(super) fn loadstring(lua: &mut Lua) -> Result<usize> {
    let status = compile_string(lua, None)?;
    function_or_message(lua, status, None)
}

/// `loadfile([path [, mode [, env]]])`.
#[lua_fn("loadfile", versions = V51..)]
pub(super) fn loadfile(lua: &mut Lua) -> Result<usize> {
    let path = owned_text(lua, 1)?;
    if !lua.rules().library.loadfile_options {
        lua.set_top(1);
    }
    let mode = mode_argument(lua, 2)?;
    let environment = (lua.top() >= 3).then_some(3);
    let status = load_file(lua, path.as_deref(), mode.as_deref());
    function_or_message(lua, status, environment)
}

/// `dofile([path])`.
#[lua_fn("dofile", versions = V51..)]
pub(super) fn dofile(lua: &mut Lua) -> Result<usize> {
    let path = owned_text(lua, 1)?;
    lua.set_top(1);
    if load_file(lua, path.as_deref(), None) != Status::Ok {
        return Err(lua.raise(lua.pop()));
    }
    let all_results: vm::Continuation = |lua, _, _| Ok(lua.top() - 1);
    lua.call_yieldable(0, Results::All, all_results, 0)?;
    all_results(lua, Status::Ok, 0)
}

fn compile_string(lua: &mut Lua, mode: Option<&[u8]>) -> Result<Status> {
    lua.arg::<Str>(1)?;
    let name = if lua.arg::<Option<Str>>(2)?.is_some() { 2 } else { 1 };
    Ok(lua.load_string(1, name, mode))
}

fn compile_pieces(lua: &mut Lua, mode: Option<&[u8]>) -> Result<Status> {
    let name = owned_text(lua, 2)?;
    lua.arg::<Function>(1)?;
    Ok(lua.load(name.as_deref().unwrap_or(b"=(load)"), mode, &mut read_piece))
}

fn read_piece(lua: &mut Lua, into: &mut Vec<u8>) -> Result<bool> {
    lua.check_stack(2, "too many nested functions")?;
    lua.push(lua.get(1));
    lua.call(0, Results::Exactly(1))?;
    let piece = lua.pop();
    if piece.is_nil() {
        return Ok(false);
    }
    let piece =
        lua.to_str(piece)?.ok_or_else(|| lua.error("reader function must return a string"))?.as_bytes();
    lua.reserve_memory(&mut Reservation::default(), piece.len())?;
    into.try_reserve(piece.len()).map_err(|_| lua.out_of_memory())?;
    into.extend_from_slice(piece);
    Ok(!piece.is_empty())
}

/// Returns what a load left on top. `environment` is the slot of the function's first upvalue.
fn function_or_message(lua: &Lua, status: Status, environment: Option<usize>) -> Result<usize> {
    match (status, lua.pop()) {
        (Status::Ok, Value::Function(function)) => {
            if let Some(slot) = environment {
                match lua.get(slot) {
                    Value::Table(table) if lua.rules().runtime.environments => {
                        lua.set_environment(function.into(), table)
                    }
                    value => !lua.rules().runtime.environments && function.set_upvalue(lua, 1, value),
                };
            }
            function.push_all(lua)
        }
        (_, message) => (Value::Nil, message).push_all(lua),
    }
}

fn mode_argument(lua: &Lua, slot: usize) -> Result<Option<Vec<u8>>> {
    let mode = owned_text(lua, slot)?;
    let fixed_buffer = mode.as_ref().is_some_and(|mode| mode.contains(&b'B'));
    lua.check(!(fixed_buffer && lua.rules().library.refuses_fixed_buffer_mode), slot, "invalid mode")?;
    Ok(mode)
}

/// An optional string, copied so that it outlasts calls to Lua.
fn owned_text(lua: &Lua, slot: usize) -> Result<Option<Vec<u8>>> {
    Ok(lua.arg::<Option<CText>>(slot)?.map(|text| text.0.to_vec()))
}
