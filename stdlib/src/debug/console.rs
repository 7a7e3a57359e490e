//! `debug.debug`: a prompt for single lines of Lua.

use vm::Status;

use crate::prelude::*;
use crate::sys::{File, until_nul};
use crate::to_display;

/// A longer line is taken as several commands.
const LONGEST_COMMAND: usize = 249;

/// `debug.debug()`: runs lines of standard input until one is `cont`.
#[lua_fn("debug.debug", versions = V51..)]
pub(super) fn debug(lua: &mut Lua) -> Result<usize> {
    loop {
        lua.set_top(0);
        let _ = File::stderr().write_all(&[b"lua_debug> "]);
        let line = read_command();
        if line.is_empty() || line == b"cont\n" {
            return Ok(0);
        }
        if lua.load_bytes(until_nul(&line), b"=(debug command)", None) == Status::Ok
            && lua.pcall(0, Results::Exactly(0), None) == Status::Ok
        {
            continue;
        }
        if lua.rules().library.console_displays_errors {
            to_display(lua, 1)?;
        }
        let message = lua.to_str(lua.pop())?.map_or(&b"(null)"[..], Str::as_bytes);
        let _ = File::stderr().write_all(&[until_nul(message), b"\n"]);
    }
}

fn read_command() -> Vec<u8> {
    let stdin = File::stdin();
    let mut line = Vec::new();
    while line.len() < LONGEST_COMMAND
        && !line.ends_with(b"\n")
        && let Some(byte) = stdin.lock().and_then(|stream| stream.read_byte())
    {
        line.push(byte);
    }
    line
}
