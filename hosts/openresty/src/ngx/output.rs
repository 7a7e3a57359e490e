//! Writing to the client, to the console and to the log.

use stdlib::kit::*;
use stdlib::sys::File;
use vm::Event;

use super::{failure, request_in};
use crate::http::{Progress, Request, Role};
use crate::log::Level;
use crate::worker::{self, Context, Phase, Reply, wait, worker};

pub const FUNCTIONS: &[Declaration] = &[SAY, PRINT, FLUSH, EOF, SEND_HEADERS, LOG, PRINT_TO_LOG];

/// A list that holds itself is refused here.
const MAX_NESTING: usize = 200;

/// Appends argument `slot` as `ngx.print` writes it: a list is the text of its elements.
pub fn flatten(lua: &Lua, slot: usize, out: &mut Buffer) -> Result<()> {
    append(lua, slot, lua.get(slot), 0, out)
}

fn append<'a>(lua: &'a Lua, slot: usize, value: Value<'a>, depth: usize, out: &mut Buffer) -> Result<()> {
    if append_scalar(lua, value, out)? {
        return Ok(());
    }
    let (Value::Table(list), kind) = (value, value.type_name()) else {
        let expected = "string, number, boolean, nil, ngx.null, or array table expected, but got";
        let kind = value.type_name();
        return Err(lua.arg_error(
            slot,
            if depth == 0 { format!("{expected} {kind}") } else { format!("bad data type {kind} found") },
        ));
    };
    lua.check(depth < MAX_NESTING, slot, "tables are nested too deeply")?;
    let len = list.entries(lua).try_fold(0, |len, (key, _)| {
        match key.as_number().and_then(|key| key.to_int()) {
            Some(index @ 1..) => Ok(index.max(len)),
            _ => Err(lua.arg_error(slot, format!("non-array {kind} found"))),
        }
    })?;
    (1..=len).try_for_each(|index| append(lua, slot, list.get_int(index), depth + 1, out))
}

#[inline]
fn append_scalar(lua: &Lua, value: Value<'_>, out: &mut Buffer) -> Result<bool> {
    let word: &[u8] = match value {
        Value::Nil => b"nil",
        Value::Bool(true) => b"true",
        Value::Bool(false) => b"false",
        Value::LightUserdata(0) => b"null",
        _ => return out.append(lua, value),
    };
    out.extend(lua, word).map(|()| true)
}

/// Whether the running code writes to standard output.
pub fn is_console(context: &Context) -> bool {
    context.request.is_none() && worker().is_console.get()
}

fn to_console(lua: &Lua, written: std::result::Result<(), stdlib::sys::Error>) -> Result<usize> {
    match written {
        Ok(()) => 1.push_all(lua),
        Err(error) => (Value::Nil, error.message()).push_all(lua),
    }
}

const HEADER_ONLY: &str = "header only";

/// Why nothing more can be sent.
fn obstacle(request: &Request) -> Option<&'static str> {
    match request.progress() {
        Progress::Raw => Some("raw request socket acquired"),
        _ if request.is_head_only() || request.role == Role::Deciding => Some(HEADER_ONLY),
        _ if request.output.borrow().has_ended => Some("seen eof"),
        _ => request.has_failed().then_some("nginx output filter error"),
    }
}

fn write(lua: &mut Lua, end: &[u8]) -> Result<usize> {
    let (context, mut text) = (worker::context(), Buffer::new());
    if is_console(&context) {
        for slot in 1..=lua.top() {
            if lua.get(slot).address().is_some_and(|address| address != 0)
                && !matches!(lua.get(slot), Value::Str(_) | Value::Table(_))
            {
                stdlib::to_display(lua, slot)?;
                lua.set(slot, lua.pop());
            }
            append_for_console(lua, lua.get(slot), 0, &mut text)?;
        }
        return to_console(lua, File::stdout().write_all(&[&text, end]));
    }
    let request = request_in(lua, &context, Phase::responds)?;
    (1..=lua.top()).try_for_each(|slot| flatten(lua, slot, &mut text))?;
    if let Some(problem) = obstacle(&request) {
        return failure(lua, problem).push_all(lua);
    }
    if text.is_empty() && end.is_empty() {
        request.begin_output(lua);
    } else {
        request.print(lua, &[&text, end]);
    }
    if request.has_failed() {
        failure(lua, "nginx output filter error").push_all(lua)
    } else {
        1.push_all(lua)
    }
}

/// The console takes any value, and leaves out the keys that a list does not have.
fn append_for_console<'a>(lua: &'a Lua, value: Value<'a>, depth: usize, out: &mut Buffer) -> Result<()> {
    match value {
        Value::Table(list) if depth < MAX_NESTING => {
            let len = list.entries(lua).filter_map(|(key, _)| key.as_number()?.to_int()).max().unwrap_or(0);
            (1..=len).try_for_each(|index| append_for_console(lua, list.get_int(index), depth + 1, out))
        }
        Value::Table(_) => Err(lua.error("tables are nested too deeply")),
        _ if append_scalar(lua, value, out)? => Ok(()),
        _ => {
            out.extend(lua, format!("{}: {:#x}", value.type_name(), value.address().unwrap_or(0)).as_bytes())
        }
    }
}

#[lua_fn("ngx.say")]
fn say(lua: &mut Lua) -> Result<usize> {
    write(lua, b"\n")
}

#[lua_fn("ngx.print")]
fn print(lua: &mut Lua) -> Result<usize> {
    write(lua, b"")
}

/// `ngx.flush([wait])`.
#[lua_fn("ngx.flush")]
fn flush(lua: &mut Lua) -> Result<usize> {
    if is_console(&worker::context()) {
        return to_console(lua, File::stdout().flush());
    }
    wait(lua, |lua, context| {
        let request = request_in(lua, context, Phase::responds)?;
        if let Some(problem) = obstacle(&request) {
            return Ok(Err(Reply::failure(problem)));
        }
        let waits = lua.get(1).is_truthy();
        if request.is_held() {
            return Ok(Err(Reply::failure("buffering")));
        } else if !request.has_sent_head() || !waits && !request.output.borrow().has_printed {
            return Ok(Err(Reply::failure("nothing to flush")));
        }
        request.flush_output(lua);
        let (connection, limit) = (request.connection.clone(), request.settings().client.send_timeout);
        if request.is_subrequest() || !waits {
            connection.flush(limit);
            return Ok(Err(Reply::Number(1)));
        }
        Ok(Ok(async move {
            let Err(error) = connection.wire.send(limit).await else { return Reply::Number(1) };
            connection.abandon();
            Reply::failure(if crate::net::is_timeout(&error) { "timeout" } else { "client aborted" })
        }))
    })
}

#[lua_fn("ngx.eof")]
fn eof(lua: &mut Lua) -> Result<usize> {
    if is_console(&worker::context()) {
        return true.push_all(lua);
    }
    let request = request_in(lua, &worker::context(), Phase::responds)?;
    if let Some(problem) =
        obstacle(&request).filter(|problem| *problem != HEADER_ONLY || request.output.borrow().has_ended)
    {
        return failure(lua, problem).push_all(lua);
    }
    request.end_output(lua);
    request.connection.flush(request.settings().client.send_timeout);
    1.push_all(lua)
}

#[lua_fn("ngx.send_headers")]
fn send_headers(lua: &mut Lua) -> Result<usize> {
    let request = request_in(lua, &worker::context(), Phase::responds)?;
    request.begin_output(lua);
    if request.has_failed() {
        failure(lua, "nginx output filter error").push_all(lua)
    } else {
        1.push_all(lua)
    }
}

/// `ngx.log(level, ...)`.
#[lua_fn("ngx.log")]
fn log(lua: &mut Lua) -> Result<usize> {
    let level = level(lua)?;
    write_log(lua, level, 2)
}

pub fn level(lua: &Lua) -> Result<Level> {
    let level: i64 = lua.arg(1)?;
    Level::from_repr(level as usize).ok_or_else(|| lua.arg_error(1, format!("bad log level: {level}")))
}

#[lua_fn("print")]
fn print_to_log(lua: &mut Lua) -> Result<usize> {
    if is_console(&worker::context()) { say(lua) } else { write_log(lua, Level::Notice, 1) }
}

fn write_log(lua: &mut Lua, level: Level, first: usize) -> Result<usize> {
    if level > crate::log::threshold(&worker::context()) {
        return Ok(0);
    }
    let (mut text, position) = (Buffer::new(), lua.position(1));
    let file = position.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    text.extend(lua, &bytes!["[lua] ", file])?;
    if let Some(called) = lua.running().frame(lua, 1).and_then(|frame| frame.name()) {
        text.extend(lua, &bytes![called.name, "(): "])?;
    }
    for slot in first..=lua.top() {
        if let Value::Table(_) = lua.get(slot) {
            let has_text = !lua.metamethod(lua.get(slot), Event::ToString).is_nil();
            lua.check(has_text, slot, "expected table to have __tostring metamethod")?;
            stdlib::to_display(lua, slot)?;
            lua.set(slot, lua.pop());
        }
        if !append_scalar(lua, lua.get(slot), &mut text)? {
            let kind = lua.get(slot).type_name();
            return Err(lua.arg_error(slot, format!("string, number, boolean, or nil expected, got {kind}")));
        }
    }
    crate::log::write(level, &*text);
    Ok(0)
}
