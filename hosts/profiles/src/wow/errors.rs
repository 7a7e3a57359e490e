//! The one error handler, and the list of the errors that have reached it.

use std::cell::{Cell, RefCell};

use stdlib::kit::*;
use stdlib::sys::File;
use vm::{Frame, Status};

use super::taint::{self, Taint};

pub const FUNCTIONS: &[Declaration] = &[SET_HANDLER, GET_HANDLER, LIST];

/// The registry's keys for the handler in force, the default one, and the message handler that leads to them.
const HANDLER: &str = "wow error handler";
const DEFAULT_HANDLER: &str = "wow default error handler";
const MESSAGE_HANDLER: &str = "wow message handler";
/// And for the message handler that only lists an error.
const SILENT_HANDLER: &str = "wow silent message handler";

/// The list holds so many different errors, and so many bytes of each.
const MAX_ERRORS: usize = 1000;
const MAX_LENGTH: usize = 4096;

#[derive(Default)]
struct Journal {
    errors: RefCell<Vec<Entry>>,
    is_quiet: Cell<bool>,
    /// The error that a script's handler is being given is listed already, should it pass that on.
    is_listed: Cell<bool>,
}

struct Entry {
    message: Vec<u8>,
    stack: Vec<u8>,
    count: usize,
    sources: Vec<Vec<u8>>,
    /// That of the code which raised it first.
    taint: Taint,
}

pub fn start(lua: &Lua, is_quiet: bool) -> Result<()> {
    lua.extension::<Journal>().is_quiet.set(is_quiet);
    let default = lua.function(default_handler, &[])?;
    lua.registry().set_field(lua, HANDLER, default)?;
    lua.registry().set_field(lua, DEFAULT_HANDLER, default)?;
    lua.registry().set_field(lua, SILENT_HANDLER, lua.function(list_message, &[])?)?;
    lua.registry().set_field(lua, MESSAGE_HANDLER, lua.function(handle_message, &[])?)
}

/// Has the default handler only list errors, or show them too. The list starts afresh.
pub fn defer_errors(lua: &Lua, is_quiet: bool) {
    let journal = lua.extension::<Journal>();
    journal.is_quiet.set(is_quiet);
    journal.errors.take();
}

/// Calls the function below `arguments` values. Its error goes to the handler, and then it has no results. The
/// caller's taint is the same afterwards.
pub fn call_securely(lua: &mut Lua, arguments: usize, results: Results) -> Result<()> {
    call_handled(lua, arguments, results, MESSAGE_HANDLER)
}

/// The same, without results, and its error is only listed.
pub fn call_silently(lua: &mut Lua, arguments: usize) -> Result<()> {
    call_handled(lua, arguments, Results::Exactly(0), SILENT_HANDLER)
}

fn call_handled(lua: &mut Lua, arguments: usize, results: Results, handler: &str) -> Result<()> {
    let slot = lua.top() - arguments;
    lua.push(lua.registry().get_field(lua, handler));
    lua.insert(slot);
    let outer = lua.taint();
    match lua.pcall(arguments, results, Some(slot)) {
        Status::Ok => lua.remove(slot),
        Status::Runtime => lua.set_top(slot - 1),
        // No message handler has seen a lack of memory, or its own failure.
        _ => {
            lua.poll()?;
            lua.pcall(1, Results::Exactly(0), None);
            lua.set_top(slot - 1);
        }
    }
    lua.set_taint(outer);
    lua.poll()
}

fn message<'a>(lua: &'a Lua, error: Value<'a>) -> Result<Str<'a>> {
    lua.to_str(error)?.map_or_else(|| lua.string("UNKNOWN ERROR"), Ok)
}

fn note(lua: &Lua, message: &[u8]) {
    let (mut errors, message) =
        (lua.extension::<Journal>().errors.borrow_mut(), &message[..message.len().min(MAX_LENGTH)]);
    if let Some(known) = errors.iter_mut().find(|known| known.message == message) {
        known.count += 1;
    } else if errors.len() < MAX_ERRORS {
        let stack = stdlib::traceback(lua, lua.running(), None, 1);
        errors.push(Entry {
            message: message.to_vec(),
            stack,
            count: 1,
            sources: super::engine::interrupted_sources(lua),
            taint: lua.taint(),
        });
    }
}

fn default_handler(lua: &mut Lua) -> Result<usize> {
    let (message, journal) = (message(lua, lua.get(1))?.as_bytes(), lua.extension::<Journal>());
    if !journal.is_listed.get() {
        note(lua, message);
    }
    if !journal.is_quiet.get() {
        _ = File::stdout().flush();
        _ = File::stderr().write_all(&[b"Lua error: ", message, b"\n"]);
    }
    Ok(0)
}

/// The chunk of a script handler that is written in XML has a star for its frame, which is its first local. If such a
/// chunk has raised the message in the first slot, the frame's name takes the star's place.
fn name_frame(lua: &mut Lua) -> Result<()> {
    let is_handler =
        |frame: &Frame| frame.function().is_some_and(|function| function.info().source.starts_with(b"*:"));
    let first_local = lua.running().frame(lua, 1).filter(is_handler).and_then(|frame| frame.local(1));
    let Some((_, frame @ Value::Table(_))) = first_local else { return Ok(()) };
    (lua.function(get_name, &[])?, frame).push_all(lua)?;
    let status = lua.pcall(1, Results::Exactly(1), None);
    let (name, message) = (lua.pop(), lua.arg::<&[u8]>(1)?);
    if let (Status::Ok, Value::Str(name)) = (status, name)
        && let Some(star) = message.windows(2).position(|pair| pair == b"*:")
    {
        lua.set(1, lua.string(bytes![&message[..star], name.as_bytes(), &message[star + 1..]])?);
    }
    Ok(())
}

fn get_name(lua: &mut Lua) -> Result<usize> {
    (lua.get(1), "GetName").push_all(lua)?;
    lua.index()?;
    lua.push(lua.get(1));
    lua.call(1, Results::Exactly(1)).map(|()| 1)
}

/// Lists the error in the first slot, and leaves its message there.
fn list_message(lua: &mut Lua) -> Result<usize> {
    lua.set_top(1);
    lua.set(1, message(lua, lua.get(1))?);
    name_frame(lua)?;
    note(lua, lua.arg(1)?);
    Ok(0)
}

fn handle_message(lua: &mut Lua) -> Result<usize> {
    list_message(lua)?;
    (lua.registry().get_field(lua, HANDLER), lua.get(1)).push_all(lua)?;
    let was_listed = lua.extension::<Journal>().is_listed.replace(true);
    let status = lua.pcall(1, Results::Exactly(0), None);
    lua.extension::<Journal>().is_listed.set(was_listed);
    if status != Status::Ok {
        note(lua, &bytes!["in the error handler: ", self::message(lua, lua.pop())?.as_bytes()]);
    }
    Ok(0)
}

pub fn offer_to_handler(lua: &mut Lua) -> Result<()> {
    lua.set(lua.top(), message(lua, lua.peek(0))?);
    let [handler, default] = [HANDLER, DEFAULT_HANDLER].map(|key| lua.registry().get_field(lua, key));
    if !handler.raw_equals(default) {
        let top = lua.top();
        (handler, lua.peek(0)).push_all(lua)?;
        lua.pcall(1, Results::Exactly(0), None);
        lua.set_top(top);
    }
    Ok(())
}

#[lua_fn("seterrorhandler")]
fn set_handler(lua: &Lua) -> Result<()> {
    let Value::Function(handler) = lua.get(1) else {
        return Err(lua.error("Usage: seterrorhandler(errfunc)"));
    };
    lua.registry().set_field(lua, HANDLER, handler)
}

#[lua_fn("geterrorhandler")]
fn get_handler(lua: &Lua) -> Value<'_> {
    lua.registry().get_field(lua, HANDLER)
}

/// A list of tables with the fields `message`, `stack`, `count` and `taint`.
#[lua_fn("game.errors")]
fn list(lua: &Lua) -> Result<Table<'_>> {
    let list = lua.table(0, 0)?;
    for (entry, key) in lua.extension::<Journal>().errors.borrow().iter().zip(1..) {
        let record = lua.table(0, 4)?;
        record.set_field(lua, "message", lua.string(&entry.message)?)?;
        record.set_field(lua, "stack", lua.string(&entry.stack)?)?;
        record.set_field(lua, "count", entry.count as f64)?;
        record.set_field(lua, "sources", lua.string(entry.sources.join(&b'\n'))?)?;
        record.set_field(lua, "taint", taint::name_of(lua, entry.taint)?.into_value(lua)?)?;
        list.set_int(lua, key, record)?;
    }
    Ok(list)
}
