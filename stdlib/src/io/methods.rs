//! The methods and metamethods of files.

use semantics::rules::system::BareClose;

use super::handle::{Handle, TYPE_NAME, close_first};
use super::{lines, read, write};
use crate::library::{self, Declaration};
use crate::outcome;
use crate::prelude::*;
use crate::sys::{Buffering, SharedFile, Whence};

pub(super) const METHODS: &[Declaration] =
    &[CLOSE, FLUSH, lines::FILE_LINES, read::FILE_READ, SEEK, SETVBUF, write::FILE_WRITE];

/// The size of buffer that `setvbuf` asks for when given none.
const BUFFER_SIZE: i64 = 8192;

/// Makes the metatable of files.
pub(super) fn register(lua: &Lua) -> Result<()> {
    let rules = &lua.rules().system;
    let metatable = library::registry_table(lua, TYPE_NAME)?;
    let methods = if rules.methods_in_metatable { metatable } else { lua.module(METHODS.len())? };
    library::register(lua, methods, METHODS)?;

    let release = RELEASE.closure(lua, &[])?;
    metatable.set_field(lua, "__index", methods)?;
    metatable.set_field(lua, "__gc", release)?;
    metatable.set_field(lua, "__tostring", SHOW.closure(lua, &[])?)?;
    if rules.files_are_closable {
        metatable.set_field(lua, "__close", release)?;
    }
    if rules.files_are_named {
        metatable.set_field(lua, "__name", lua.string(TYPE_NAME)?)?;
    }
    Ok(())
}

/// `__gc` and `__close`, which have nobody to tell of a failure.
#[lua_fn]
fn release(lua: &mut Lua) -> Result<usize> {
    if !lua.arg::<SharedFile>(1)?.is_closed() {
        close_first(lua)?;
    }
    Ok(0)
}

/// `__tostring`.
#[lua_fn]
fn show(file: SharedFile<'_>) -> String {
    if file.is_closed() { "file (closed)".into() } else { format!("file ({:#x})", file.address()) }
}

/// `file:close()`.
#[lua_fn("file:close", versions = V51..)]
fn close(lua: &mut Lua) -> Result<usize> {
    match lua.rules().system.bare_close {
        BareClose::DefaultOutput => return super::close(lua),
        BareClose::NilFile => lua.set_top(1),
        BareClose::NoFile => {}
    }
    close_first(lua)
}

/// `file:flush()`.
#[lua_fn("file:flush", versions = V51..)]
fn flush(lua: &Lua, file: Handle<'_>) -> Result<Pushed> {
    outcome::done(lua, file.stream.flush(), None)
}

/// `file:seek(whence, offset)`: moves, and returns the new position.
#[lua_fn("file:seek", versions = V51..)]
fn seek(lua: &Lua, file: Handle<'_>) -> Result<Pushed> {
    let whence = lua.option(2, Some(Whence::Current))?;
    let offset = lua.arg::<Option<i64>>(3)?.unwrap_or(0);
    if lua.rules().system.seek_checks_float_offset {
        let exact = lua.arg::<Option<f64>>(3)?.unwrap_or(0.0);
        lua.check(offset as f64 == exact, 3, "not an integer in proper range")?;
    }
    match file.stream.seek(whence, offset) {
        Ok(position) => results(lua, position),
        Err(error) => outcome::failure(lua, error, None),
    }
}

/// `file:setvbuf(mode, size)`.
#[lua_fn("file:setvbuf", versions = V51..)]
fn setvbuf(lua: &Lua, file: Handle<'_>) -> Result<Pushed> {
    let buffering: Buffering = lua.option(2, None)?;
    let size = lua.arg::<Option<i64>>(3)?.unwrap_or(BUFFER_SIZE);
    outcome::done(lua, file.stream.set_buffering(buffering, crate::sys::size(size)), None)
}
