//! Running code as if it stood in a frame.
//!
//! The code gets an empty environment, whose metamethods find the frame's locals and upvalues, and else its globals.

use vm::{Frame, Lua, Results, Status, Value};

use super::threads::{self, FrameId};
use super::{registry, show, variables};
use crate::{Error, Result};

const CHUNK_NAME: &[u8] = b"=(debugger)";

/// The upvalues of the metamethods.
const GLOBALS: usize = 1;
/// A list of the frame's thread and position. It is emptied afterwards, as functions that the code made may last.
const FRAME: usize = 2;

/// Runs `code`, and has `take` read its results, which are the values on top, and whose count it is told.
pub fn run<T>(
    lua: &mut Lua,
    code: &str,
    frame: Option<FrameId>,
    take: impl FnOnce(&Lua, usize) -> Result<T>,
) -> Result<T> {
    let top = lua.top();
    let outcome = call(lua, code, frame).and_then(|count| take(lua, count));
    lua.set_top(top);
    outcome
}

/// Whether `condition` is true in the innermost frame.
pub fn holds(lua: &mut Lua, condition: &str) -> Result<bool> {
    let frame = threads::innermost_lua_frame(lua, lua.running());
    // The parentheses refuse a statement, such as `x = 1` for `x == 1`.
    run(lua, &format!("return ({condition}\n)"), frame, |lua, _| Ok(lua.peek(0).is_truthy()))
}

fn call(lua: &mut Lua, code: &str, id: Option<FrameId>) -> Result<usize> {
    lua.push(lua.table(2, 0)?);
    let below = lua.top();
    compile(lua, code)?;
    bind(lua, id)?;
    let status = lua.pcall(lua.top() - below - 1, Results::All, None);
    if let Value::Table(frame) = lua.get(below) {
        frame.set_int(lua, 1, Value::Nil)?;
    }
    if status == Status::Ok { Ok(lua.top() - below) } else { Err(Error(show::error(lua))) }
}

/// Pushes `code` as a list of expressions, or else as statements.
fn compile(lua: &mut Lua, code: &str) -> Result<()> {
    let load = |lua: &mut Lua, text: &str| {
        let is_loaded = lua.load_bytes(text.as_bytes(), CHUNK_NAME, Some(b"t")) == Status::Ok;
        if is_loaded { Ok(()) } else { Err(Error(show::error(lua))).inspect_err(|_| _ = lua.pop()) }
    };
    match registry::compiled_code(lua)?.get_field(lua, code) {
        Value::Function(known) => lua.push(known),
        _ => {
            load(lua, &format!("return {code}")).or_else(|_| load(lua, code))?;
            registry::compiled_code(lua)?.set(lua, lua.string(code)?, lua.peek(0))?;
        }
    }
    Ok(())
}

/// Replaces the function on top by one with its own environment, fills the list below it, and pushes the frame's varargs.
fn bind(lua: &Lua, id: Option<FrameId>) -> Result<()> {
    let (Value::Table(list), Value::Function(function)) = (lua.peek(1), lua.peek(0)) else {
        unreachable!("both have just been pushed");
    };
    if let Some(FrameId { thread, position }) = id {
        list.set_int(lua, 1, f64::from(thread))?;
        list.set_int(lua, 2, position as f64)?;
    }
    let frame = id.and_then(|id| id.find(lua));
    let upvalues = [variables::environment(lua, frame), list.into()];
    let (environment, metatable) = (lua.table(0, 0)?, lua.table(0, 2)?);
    metatable.set_field(lua, "__index", lua.function(read, &upvalues)?)?;
    metatable.set_field(lua, "__newindex", lua.function(write, &upvalues)?)?;
    lua.set_metatable(environment.into(), Some(metatable));
    lua.set(lua.top(), lua.rebind(function, environment)?);
    let varargs: Vec<_> = frame.into_iter().flat_map(Frame::varargs).collect();
    if lua.reserve(varargs.len()) {
        varargs.into_iter().for_each(|value| lua.push(value));
    }
    Ok(())
}

/// The variable that the running metamethod's key names.
fn variable(lua: &Lua) -> Option<variables::Entry<'_>> {
    let (Value::Table(list), Value::Str(name)) = (lua.upvalue(FRAME), lua.get(2)) else { return None };
    let (Value::Float(thread), Value::Float(position)) = (list.get_int(1), list.get_int(2)) else {
        return None;
    };
    let frame = FrameId { thread: thread as u32, position: position as usize }.find(lua)?;
    variables::named(frame, name.as_bytes())
}

fn read(lua: &mut Lua) -> vm::Result<usize> {
    if let Some(variable) = variable(lua) {
        lua.push(variable.value);
        return Ok(1);
    }
    lua.push(lua.upvalue(GLOBALS));
    lua.push(lua.get(2));
    lua.index().map(|()| 1)
}

fn write(lua: &mut Lua) -> vm::Result<usize> {
    if let Some(variable) = variable(lua) {
        return variable.place.assign(lua, lua.get(3)).map(|()| 0).map_err(|error| lua.error(error.0));
    }
    lua.push(lua.upvalue(GLOBALS));
    lua.push(lua.get(2));
    lua.push(lua.get(3));
    lua.assign().map(|()| 0)
}
