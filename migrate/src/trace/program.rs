//! Running the script as `lua` would, in the child process.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result, anyhow};
use setup::CAccess;
use vm::{Lua, Results, Status, Value};

use super::{Mode, Task, Tracer, shuffle, with_tracer};
use crate::pair::{Pair, open_state};

/// Runs a script with its arguments for `task`, and says whether it ended without an error.
///
/// The script may end the process, so this is for a process that does nothing else.
pub fn execute(pair: Pair, task: &Task, command: &[OsString], c_access: CAccess) -> Result<bool> {
    let pair = &*Box::leak(Box::new(pair));
    let is_observed = !matches!(task.mode, Mode::Verify);
    let lua = open_state(if is_observed { pair.traced } else { pair.new }, Some(c_access)).leak();
    let out_of_memory = |_| anyhow!("not enough memory");
    if is_observed {
        let journal = File::create(&task.journal).context("cannot write the trace")?;
        remember_iterator(lua)
            .and_then(|()| Tracer::install(lua, pair, task, journal))
            .map_err(out_of_memory)?;
    }
    let words: Vec<_> = command.iter().map(|word| word.as_encoded_bytes().to_vec()).collect();
    lua.extension::<std::cell::Cell<Vec<Vec<u8>>>>().set(words);
    // Scripts see a native frame below their own, as they do under `lua`.
    lua.push(lua.function(describe_error, &[]).map_err(out_of_memory)?);
    lua.push(lua.function(run_script, &[]).map_err(out_of_memory)?);
    let status = lua.pcall(0, Results::Exactly(0), Some(1));
    if status != Status::Ok {
        let message = lua
            .to_str(lua.pop())
            .ok()
            .flatten()
            .map_or(&b"(error object is not a string)"[..], |text| text.as_bytes());
        std::io::stderr().write_all(&[b"lua: ", message, b"\n"].concat())?;
    }
    lua.close();
    with_tracer(lua, Tracer::write_coverage);
    Ok(status == Status::Ok)
}

fn remember_iterator(lua: &mut Lua) -> vm::Result<()> {
    lua.push(lua.globals().get_field(lua, "pairs"));
    lua.push(lua.globals());
    lua.call(1, Results::Exactly(1))?;
    lua.registry().set_field(lua, shuffle::ITERATOR, lua.pop())
}

fn run_script(lua: &mut Lua) -> vm::Result<usize> {
    let words = lua.extension::<std::cell::Cell<Vec<Vec<u8>>>>().take();
    let arg = lua.table(words.len() - 1, 2)?;
    lua.globals().set_field(lua, "arg", arg)?;
    arg.set_int(lua, -1, lua.string("lua")?)?;
    words.iter().zip(0..).try_for_each(|(word, index)| arg.set_int(lua, index, lua.string(word)?))?;
    if stdlib::load_file(lua, Some(&words[0]), None) != Status::Ok {
        return Err(lua.raise(lua.pop()));
    }
    if !lua.reserve(words.len()) {
        return Err(lua.error("too many arguments to script"));
    }
    words[1..].iter().try_for_each(|word| lua.string(word).map(|word| lua.push(word)))?;
    lua.call(words.len() - 1, Results::Exactly(0)).map(|()| 0)
}

fn describe_error(lua: &mut Lua) -> vm::Result<usize> {
    match lua.get(1) {
        Value::Str(message) => {
            lua.push(lua.string(stdlib::traceback(lua, lua.running(), Some(message.as_bytes()), 1))?)
        }
        Value::Int(_) | Value::Float(_) => {}
        _ => _ = with_tracer(lua, |tracer| tracer.uncaught_object(lua)),
    }
    Ok(1)
}
