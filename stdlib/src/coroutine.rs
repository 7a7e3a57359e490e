//! The `coroutine` library.

use vm::{FunctionKind, Resumed, Status, Thread, ThreadStatus};

use crate::basic::raise_with_position;
use crate::prelude::*;

pub(crate) const LIBRARY: Library =
    Library::new("coroutine", &[CREATE, RESUME, WRAP, YIELD, STATUS, RUNNING, ISYIELDABLE, CLOSE]);

/// `coroutine.create(f)`.
#[lua_fn("coroutine.create", versions = V51..)]
fn create(lua: &Lua) -> Result<Thread<'_>> {
    if !lua.rules().library.native_coroutine_body {
        let is_lua = matches!(lua.get(1), Value::Function(body) if body.info().kind != FunctionKind::Native);
        lua.check(is_lua, 1, "Lua function expected")?;
    }
    lua.thread(lua.arg(1)?)
}

/// `coroutine.resume(co, ...)`.
#[lua_fn("coroutine.resume", versions = V51..)]
fn resume(lua: &mut Lua) -> Result<usize> {
    coroutine(lua)?;
    let (succeeded, count) = match lua.resume(lua.top() - 1) {
        Resumed::Yielded(count) | Resumed::Returned(count) => (true, count),
        Resumed::Failed(_) => (false, 1),
        Resumed::Parked => return Err(lua.park()),
    };
    lua.set(lua.top() - count, succeeded);
    Ok(count + 1)
}

/// `coroutine.wrap(f)`.
#[lua_fn("coroutine.wrap", versions = V51..)]
fn wrap(lua: &Lua) -> Result<Function<'_>> {
    RESUME_WRAPPED.closure(lua, &[create(lua)?.into()])
}

#[lua_fn]
fn resume_wrapped(lua: &mut Lua) -> Result<usize> {
    let was_alive = wrapped(lua)?.status(lua) != ThreadStatus::Dead;
    match lua.resume_upvalue(lua.top()) {
        Resumed::Yielded(count) | Resumed::Returned(count) => Ok(count),
        Resumed::Failed(status) => propagate_failure(lua, status, was_alive),
        Resumed::Parked => Err(lua.park()),
    }
}

/// The debug library can put anything in the upvalue.
#[inline]
fn wrapped(lua: &Lua) -> Result<Thread<'_>> {
    match lua.upvalue(1) {
        Value::Thread(thread) => Ok(thread),
        _ => Err(lua.error("cannot resume dead coroutine")),
    }
}

/// Raises the error on top, or the one that closing the wrapped coroutine replaces it with.
#[cold]
fn propagate_failure(lua: &mut Lua, mut status: Status, was_alive: bool) -> Result<usize> {
    let has_just_died = was_alive && wrapped(lua)?.status(lua) == ThreadStatus::Dead;
    if has_just_died && lua.rules().library.wrap_closes_on_error {
        lua.push(wrapped(lua)?);
        match lua.close_thread()? {
            Status::Ok => drop(lua.pop()),
            failure => status = failure,
        }
    }
    Err(match status {
        Status::Memory if lua.rules().library.wrap_closes_on_error => lua.out_of_memory(),
        _ if lua.rules().library.wrap_adds_position => raise_with_position(lua, lua.pop(), 1),
        _ => lua.raise(lua.pop()),
    })
}

/// `coroutine.yield(...)`.
#[lua_fn("coroutine.yield", versions = V51..)]
fn r#yield(lua: &mut Lua) -> Result<usize> {
    Err(lua.yield_values(lua.top()))
}

/// `coroutine.status(co)`.
#[lua_fn("coroutine.status", versions = V51..)]
fn status(lua: &Lua) -> Result<&'static str> {
    Ok(match coroutine(lua)?.status(lua) {
        ThreadStatus::Suspended => "suspended",
        ThreadStatus::Running => "running",
        ThreadStatus::Normal => "normal",
        ThreadStatus::Dead => "dead",
    })
}

/// `coroutine.running()`.
#[lua_fn("coroutine.running", versions = V51..)]
fn running(lua: &Lua) -> Result<Pushed> {
    let thread = lua.running();
    let is_main = thread.is_main(lua);
    if lua.rules().library.running_reports_main {
        results(lua, (thread, is_main))
    } else {
        results(lua, (!is_main).then_some(thread))
    }
}

/// `coroutine.isyieldable([co])`.
#[lua_fn("coroutine.isyieldable", versions = V53.., luajit = true)]
fn isyieldable(lua: &Lua) -> Result<bool> {
    let is_given = lua.rules().library.isyieldable_argument && lua.top() > 0;
    Ok(if is_given { coroutine(lua)? } else { lua.running() }.is_yieldable(lua))
}

/// `coroutine.close(co)`.
#[lua_fn("coroutine.close", versions = V54..)]
fn close(lua: &mut Lua) -> Result<usize> {
    let may_be_running = lua.rules().library.closes_running_coroutine;
    if may_be_running && lua.top() == 0 {
        lua.push(lua.running());
    }
    let thread = coroutine(lua)?;
    match thread.status(lua) {
        ThreadStatus::Suspended | ThreadStatus::Dead => {}
        ThreadStatus::Running if may_be_running && !thread.is_main(lua) => {}
        ThreadStatus::Running if may_be_running => return Err(lua.error("cannot close main thread")),
        _ => return Err(lua.error(format!("cannot close a {} coroutine", status(lua)?))),
    }
    lua.set_top(1);
    match lua.close_thread()? {
        Status::Ok => true.push_all(lua),
        _ => (false, lua.pop()).push_all(lua),
    }
}

/// The first argument.
#[inline]
fn coroutine(lua: &Lua) -> Result<Thread<'_>> {
    match lua.get(1) {
        Value::Thread(thread) => Ok(thread),
        _ => Err(lua.brief_type_error(1, lua.rules().library.coroutine_type_name)),
    }
}
