//! `io.write` and `file:write`.

use semantics::number::{self, Number, NumberText};

use super::handle::{DefaultFile, Handle};
use crate::outcome;
use crate::prelude::*;
use crate::sys;

/// `io.write(...)`: writes strings and numbers to the default output.
#[lua_fn("io.write", versions = V51..)]
pub(super) fn write(lua: &Lua) -> Result<Pushed> {
    write_arguments(lua, &DefaultFile::Output.handle(lua)?, 1)
}

/// `file:write(...)`.
#[lua_fn("file:write", versions = V51..)]
pub(super) fn file_write(lua: &Lua, file: Handle<'_>) -> Result<Pushed> {
    write_arguments(lua, &file, 2)
}

fn write_arguments<'a>(lua: &'a Lua, file: &Handle<'a>, first: usize) -> Result<Pushed> {
    let mut total = 0;
    for slot in first..lua.top() + 1 {
        let digits;
        let text = match lua.get(slot).as_number() {
            Some(number) => {
                digits = number_text(lua, number);
                &digits[..]
            }
            None => lua.arg(slot)?,
        };
        let written = file.stream.write_some(text);
        total += written;
        if written < text.len() {
            return failure(lua, file.stream.last_error(), slot, total);
        }
    }
    if lua.rules().system.write_returns_file { results(lua, file.value) } else { results(lua, true) }
}

#[inline]
fn number_text(lua: &Lua, number: Number) -> NumberText {
    let mut rules = lua.rules().number;
    rules.marks_whole_floats = lua.rules().system.write_marks_floats;
    number::to_text(number, &rules, lua.decimal_point())
}

#[cold]
fn failure(lua: &Lua, error: sys::Error, slot: usize, total: usize) -> Result<Pushed> {
    if lua.rules().system.failed_write_counts_bytes {
        let Pushed(count) = outcome::failure(lua, error, None)?;
        return Ok(Pushed(count + total.push_all(lua)?));
    }
    for later in slot + 1..=lua.top() {
        lua.arg::<Str>(later)?;
    }
    outcome::failure(lua, error, None)
}
