//! `io.lines` and `file:lines`.

use semantics::rules::system::LineFormats;

use super::handle::{DefaultFile, Handle};
use super::read::read_formats;
use crate::prelude::*;

// The upvalues of an iterator. Its formats follow them.
const FILE: usize = 1;
const FORMAT_COUNT: usize = 2;
const CLOSES_FILE: usize = 3;

/// `io.lines(name, ...)`: iterates over a file that it opens and closes, or over the default input.
#[lua_fn("io.lines", versions = V51..)]
pub(super) fn lines(lua: &Lua) -> Result<Pushed> {
    let rules = &lua.rules().system;
    if lua.get(1).is_nil() {
        if lua.top() == 0 {
            lua.push(DefaultFile::Input.get(lua));
        } else if rules.lines_accepts_nil {
            lua.set(1, DefaultFile::Input.get(lua));
        }
        return results(lua, file_lines(lua, lua.arg(1)?));
    }
    let file = super::open_first_argument(lua, b"r")?;
    let iterator = iterator(lua, file, true)?;
    if rules.files_are_closable {
        results(lua, (iterator, Value::Nil, Value::Nil, file))
    } else {
        results(lua, iterator)
    }
}

/// `file:lines(...)`.
#[lua_fn("file:lines", versions = V51..)]
pub(super) fn file_lines<'a>(lua: &'a Lua, file: Handle<'a>) -> Result<Function<'a>> {
    iterator(lua, file.value, false)
}

/// An iterator whose formats are the arguments after the first.
fn iterator<'a>(lua: &'a Lua, file: Value<'a>, closes_file: bool) -> Result<Function<'a>> {
    let count = match (lua.rules().system.line_formats, lua.top() - 1) {
        (LineFormats::Ignored, _) => 0,
        (LineFormats::Few, 18..) => return Err(lua.arg_error(17, "too many options")),
        (LineFormats::Many, 251..) => return Err(lua.arg_error(252, "too many arguments")),
        (_, count) => count,
    };
    let mut upvalues = vec![file, lua.integer(count as i64), closes_file.into()];
    upvalues.extend((2..2 + count).map(|slot| lua.get(slot)));
    STEP.closure(lua, &upvalues)
}

#[lua_fn]
fn step(lua: &Lua) -> Result<Pushed> {
    let file = Handle::new(lua, lua.upvalue(FILE)).ok_or_else(|| lua.error("file is already closed"))?;

    // The formats go where they were as arguments, so that errors number them the same.
    lua.set_top(1);
    let formats = lua.upvalue(FORMAT_COUNT).as_number().map_or(0, |count| count.to_float() as u8).into();
    if formats > 0 {
        lua.check_stack(formats, "too many arguments")?;
        (1..formats + 1).for_each(|n| lua.push(lua.upvalue(CLOSES_FILE + n)));
    }

    let count =
        read_formats(lua, &file.stream, 2..lua.top() + 1)?.map_err(|error| lua.error(error.message()))?;
    if !lua.peek(count - 1).is_nil() {
        return Ok(Pushed(count));
    }
    if lua.upvalue(CLOSES_FILE).is_truthy() {
        file.close(lua)?;
    }
    Ok(Pushed(0))
}
