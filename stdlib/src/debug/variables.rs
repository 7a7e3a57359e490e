//! Locals and upvalues.

use vm::{Frame, FunctionKind, Thread};

use super::{Level, thread_argument};
use crate::prelude::*;

/// `debug.getlocal([thread,] f | level, n)`: of a function, only the names of its parameters.
#[lua_fn("debug.getlocal", versions = V51..)]
pub(super) fn getlocal(lua: &Lua) -> Result<Pushed> {
    let (thread, first) = thread_argument(lua);
    if lua.rules().library.describes_parameters {
        let n: i32 = lua.arg(first + 1)?;
        if let Value::Function(function) = lua.get(first) {
            return results(lua, function.parameter_name(index(n)));
        }
    }
    let frame = frame_argument(lua, thread, first)?;
    let n: i32 = lua.arg(first + 1)?;
    match frame.and_then(|frame| frame.local(n.into())) {
        Some(local) => results(lua, local),
        None => results(lua, Value::Nil),
    }
}

/// `debug.setlocal([thread,] level, n, value)`.
#[lua_fn("debug.setlocal", versions = V51..)]
pub(super) fn setlocal(lua: &Lua) -> Result<Option<&[u8]>> {
    let (thread, first) = thread_argument(lua);
    if !lua.rules().library.setlocal_finds_level_first {
        lua.arg::<i32>(first)?;
        lua.arg::<i32>(first + 1)?;
    }
    let frame = frame_argument(lua, thread, first)?;
    let value = lua.arg(first + 2)?;
    let n: i32 = lua.arg(first + 1)?;
    Ok(frame.and_then(|frame| frame.set_local(n.into(), value)))
}

/// The frame at the level in `slot`; `None` for a lost tail call.
#[inline(always)]
fn frame_argument<'a>(lua: &'a Lua, thread: Thread<'a>, slot: usize) -> Result<Option<Frame<'a>>> {
    let level = Level::find(lua, thread, lua.arg(slot)?);
    level.map(Level::frame).ok_or_else(|| lua.arg_error(slot, "level out of range"))
}

/// `debug.getupvalue(f, n)`.
#[lua_fn("debug.getupvalue", versions = V51..)]
pub(super) fn getupvalue(lua: &Lua) -> Result<Pushed> {
    Upvalue::argument(lua, 1)?.read(lua).map_or(Ok(Pushed(0)), |upvalue| results(lua, upvalue))
}

/// `debug.setupvalue(f, n, value)`.
#[lua_fn("debug.setupvalue", versions = V51..)]
pub(super) fn setupvalue(lua: &Lua) -> Result<Pushed> {
    let value = lua.arg(3)?;
    let upvalue = Upvalue::argument(lua, 1)?;
    let Some((name, _)) = upvalue.read(lua) else { return Ok(Pushed(0)) };
    upvalue.function.set_upvalue(lua, upvalue.n, value);
    results(lua, name)
}

/// `debug.upvalueid(f, n)`.
#[lua_fn("debug.upvalueid", versions = V52.., luajit = true)]
pub(super) fn upvalueid(lua: &Lua) -> Result<Option<Value<'_>>> {
    let may_fail = lua.rules().library.upvalueid_may_fail;
    let upvalue = if may_fail { Upvalue::argument(lua, 1)? } else { Upvalue::existing(lua, 1)? };
    Ok(upvalue.function.upvalue_id(upvalue.n).map(Value::LightUserdata))
}

/// `debug.upvaluejoin(f1, n1, f2, n2)`.
#[lua_fn("debug.upvaluejoin", versions = V52.., luajit = true)]
pub(super) fn upvaluejoin(lua: &Lua) -> Result<()> {
    let (target, source) = (Upvalue::existing(lua, 1)?, Upvalue::existing(lua, 3)?);
    lua.check(!target.is_native(), 1, "Lua function expected")?;
    lua.check(!source.is_native(), 3, "Lua function expected")?;
    target.function.join_upvalue(lua, target.n, source.function, source.n);
    Ok(())
}

/// A pair of arguments: a function and the number of an upvalue.
#[derive(Clone, Copy)]
struct Upvalue<'a> {
    function: Function<'a>,
    n: usize,
}

impl<'a> Upvalue<'a> {
    fn argument(lua: &'a Lua, slot: usize) -> Result<Self> {
        let n = index(lua.arg(slot + 1)?);
        Ok(Self { function: lua.arg(slot)?, n })
    }

    fn existing(lua: &'a Lua, slot: usize) -> Result<Self> {
        let upvalue = Self::argument(lua, slot)?;
        lua.check(upvalue.read(lua).is_some(), slot + 1, lua.rules().library.bad_upvalue_message)?;
        Ok(upvalue)
    }

    fn is_native(self) -> bool {
        self.function.info().kind == FunctionKind::Native
    }

    /// Its name and its value, if the version lets Lua code reach it.
    fn read(self, lua: &'a Lua) -> Option<(&'a [u8], Value<'a>)> {
        let rules = &lua.rules().library;
        if self.is_native() && !rules.native_upvalues_visible {
            return None;
        }
        let (name, value) = self.function.upvalue(self.n)?;
        Some((name.or(rules.stripped_upvalue_name.map(str::as_bytes))?, value))
    }
}

/// Numbering starts at 1, so 0 serves for every number that names nothing.
fn index(n: i32) -> usize {
    usize::try_from(n).unwrap_or(0)
}
