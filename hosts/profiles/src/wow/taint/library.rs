//! What library functions do with taint. Each wrapper runs in the frame of its function, and is given that one's body.

use std::cell::Cell;

use stdlib::kit::*;
use vm::{FunctionKind, NativeFn, ThreadStatus};

use super::{LOADED, add, named, pass_to};

trait Wrapper: Fn(&mut Lua, NativeFn) -> Result<usize> + Copy + 'static {}

impl<W: Fn(&mut Lua, NativeFn) -> Result<usize> + Copy + 'static> Wrapper for W {}

/// A wrapper, and the one body that it wraps. So another body needs a closure, whose type is its own.
struct Wrapped<W>(Cell<Option<(W, NativeFn)>>);

impl<W> Default for Wrapped<W> {
    fn default() -> Self {
        Wrapped(Cell::new(None))
    }
}

/// Has `function`, if there is one, run `wrapper` under all its names. Gives the body that it had.
fn wrap<'a, W: Wrapper>(lua: &'a Lua, function: Value<'a>, wrapper: W) -> Option<NativeFn> {
    fn run<W: Wrapper>(lua: &mut Lua) -> Result<usize> {
        let (wrapper, body) = lua.extension::<Wrapped<W>>().0.get().expect("it is wrapped");
        wrapper(lua, body)
    }
    let Value::Function(function) = function else { return None };
    let body = lua.replace_body(function, run::<W>)?;
    lua.extension::<Wrapped<W>>().0.set(Some((wrapper, body)));
    Some(body)
}

/// The global, or the field of a library, that `path` names.
fn find<'a>(lua: &'a Lua, path: &str) -> Value<'a> {
    path.split('.').fold(lua.globals().into(), |owner, name| match owner {
        Value::Table(owner) => owner.get_field(lua, name),
        _ => Value::Nil,
    })
}

/// A finalizer may interrupt any code, so it is not shown that code's environments.
pub fn guard_finalizers(lua: &Lua) {
    wrap(lua, find(lua, "getfenv"), get_environment);
}

#[allow(clippy::redundant_closure, reason = "see `Wrapped`")]
pub fn track(lua: &mut Lua) -> Result<()> {
    wrap(lua, find(lua, "table.insert"), insert);
    wrap(lua, find(lua, "table.remove"), remove);
    wrap(lua, find(lua, "table.removemulti"), |lua, body| remove(lua, body));
    wrap(lua, find(lua, "table.wipe"), wipe);
    wrap(lua, find(lua, "table.concat"), concat);
    wrap(lua, find(lua, "table.sort"), sort);
    wrap(lua, find(lua, "table.foreach"), |lua, body| read_all(lua).and_then(|()| body(lua)));
    wrap(lua, find(lua, "table.foreachi"), |lua, body| read_list(lua).and_then(|_| body(lua)));
    wrap(lua, find(lua, "unpack"), unpack);
    wrap(lua, find(lua, "rawget"), raw_get);
    wrap(lua, find(lua, "rawset"), raw_set);
    wrap(lua, find(lua, "strsplittable"), make_list);
    wrap(lua, find(lua, "setfenv"), set_environment);
    wrap(lua, find(lua, "coroutine.resume"), resume);
    wrap(lua, find(lua, "coroutine.wrap"), make_resumer);
    wrap(lua, find(lua, "next"), step);
    push_iterator(lua, "pairs")?;
    wrap(lua, lua.pop(), step);
    push_iterator(lua, "ipairs")?;
    wrap(lua, lua.pop(), |lua, body| step(lua, body));
    if let Some(body) = wrap(lua, find(lua, "loadstring"), load_tainting) {
        let untainted = lua.function(body, &[])?;
        wrap(lua, untainted.into(), load);
        lua.globals().set_field(lua, "loadstring_untainted", untainted)?;
    }
    Ok(())
}

fn push_iterator(lua: &mut Lua, maker: &str) -> Result<()> {
    (find(lua, maker), lua.table(0, 0)?).push_all(lua)?;
    lua.call(1, Results::Exactly(1))
}

fn length(lua: &Lua) -> Result<i64> {
    Ok(lua.arg::<Table>(1)?.border(lua))
}

fn index_or(lua: &Lua, slot: usize, default: i64) -> Result<i64> {
    Ok(lua.arg::<Option<Int>>(slot)?.map_or(default, |index| index.0))
}

/// Reads the list in the first argument, and gives its length.
fn read_list(lua: &Lua) -> Result<i64> {
    let length = length(lua)?;
    lua.note_reads(lua.arg(1)?, 1..=length);
    Ok(length)
}

fn read_all(lua: &Lua) -> Result<()> {
    let table: Table = lua.arg(1)?;
    table.entries(lua).for_each(|(key, _)| lua.note_read(table, key));
    Ok(())
}

/// Moving an element reads it, so secure code that shifts a tainted one taints those that it moves.
fn insert(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let length = length(lua)?;
    let position = if lua.top() == 3 { lua.arg::<Int>(2)?.0.max(1) } else { length + 1 };
    let count = body(lua)?;
    lua.note_reads(lua.arg(1)?, position..=length);
    lua.note_writes(lua.arg(1)?, position..=position.max(length + 1))?;
    Ok(count)
}

fn remove(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let length = length(lua)?;
    let position = index_or(lua, 2, length)?;
    let count = body(lua)?;
    if count > 0 {
        lua.note_reads(lua.arg(1)?, position..=length);
        lua.note_writes(lua.arg(1)?, position..=length)?;
    }
    Ok(count)
}

fn wipe(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let table: Table = lua.arg(1)?;
    let dense = table.dense_len() as i64;
    lua.note_writes(table, 1..=dense)?;
    let is_dense = |key: Value| {
        key.as_number().and_then(|key| key.to_int()).is_some_and(|key| (1..=dense).contains(&key))
    };
    for (key, _) in table.entries(lua).filter(|&(key, _)| !is_dense(key)) {
        lua.note_write(table, key, lua.taint())?;
    }
    body(lua)
}

fn concat(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let length = length(lua)?;
    let keys = index_or(lua, 3, 1)?..=index_or(lua, 4, length)?;
    let count = body(lua)?;
    lua.note_reads(lua.arg(1)?, keys);
    Ok(count)
}

fn sort(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let length = length(lua)?;
    if length < 2 {
        return body(lua);
    }
    read_list(lua)?;
    let count = body(lua)?;
    lua.note_writes(lua.arg(1)?, 1..=length)?;
    Ok(count)
}

fn unpack(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    lua.arg::<Table>(1)?;
    let first = index_or(lua, 2, 1)?;
    let count = body(lua)?;
    lua.note_reads(lua.arg(1)?, first..=first + count as i64 - 1);
    Ok(count)
}

/// An iterator, whose results are a key and its value.
fn step(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let count = body(lua)?;
    if count == 2 {
        lua.note_read(lua.arg(1)?, lua.peek(1));
    }
    Ok(count)
}

fn raw_get(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    lua.note_read(lua.arg(1)?, lua.get(2));
    body(lua)
}

fn raw_set(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let table = lua.arg(1)?;
    if lua.top() >= 3 {
        lua.note_write(table, lua.get(2), lua.taint())?;
    }
    body(lua)
}

fn make_list(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let count = body(lua)?;
    let list: Table = lua.arg(lua.top())?;
    lua.note_writes(list, 1..=list.border(lua))?;
    Ok(count)
}

/// The function that the first argument is, or whose level it gives.
fn subject(lua: &Lua) -> Option<Function<'_>> {
    let level = match lua.get(1) {
        Value::Function(function) => return Some(function),
        Value::Nil => 1,
        level => lua.to_number(level)?.to_float() as usize,
    };
    lua.running().frame(lua, level)?.function()
}

fn get_environment(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    if lua.gc_in_finalizer() {
        return Ok(0);
    }
    if lua.is_tracking_script()
        && let Some(function) = subject(lua)
    {
        let guarded =
            lua.environment(function.into()).filter(|&table| environment_guard(lua, Some(table)).is_some());
        match guarded.and_then(Table::metatable) {
            Some(metatable) => lua.note_read(metatable, lua.string("__environment")?.into()),
            None => add(lua, function.taint()),
        }
    }
    body(lua)
}

fn set_environment(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let count = body(lua)?;
    subject(lua).inspect(|&function| pass_to(lua, function));
    Ok(count)
}

/// A coroutine goes on with its resumer's taint, unless the function that has yielded has its own.
fn enter<'a>(lua: &'a Lua, coroutine: Value<'a>) {
    if let Value::Thread(thread) = coroutine
        && thread.status(lua) == ThreadStatus::Suspended
        && let Some(waiting) = thread
            .frames(lua)
            .filter_map(|frame| frame.function())
            .find(|function| function.info().kind != FunctionKind::Native)
    {
        lua.set_taint(waiting.taint().or(lua.taint()));
    }
}

fn resume(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    enter(lua, lua.get(1));
    body(lua)
}

fn resume_wrapped(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    enter(lua, lua.upvalue(1));
    body(lua)
}

fn make_resumer(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let count = body(lua)?;
    wrap(lua, lua.peek(0), resume_wrapped);
    Ok(count)
}

fn load(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    let count = body(lua)?;
    if let Value::Function(function) = lua.peek(0) {
        pass_to(lua, function);
    }
    Ok(count)
}

fn load_tainting(lua: &mut Lua, body: NativeFn) -> Result<usize> {
    if lua.is_tracking_script() {
        add(lua, named(lua, LOADED)?);
    }
    load(lua, body)
}
