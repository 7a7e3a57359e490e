//! The `os` library: files by name, commands, the environment and the locale.

mod date;
mod time;

use vm::locale::Category;

use crate::outcome;
use crate::prelude::*;
use crate::sys::{self, process};

pub(crate) const LIBRARY: Library = Library::new(
    "os",
    &[
        time::CLOCK,
        date::DATE,
        time::DIFFTIME,
        EXECUTE,
        EXIT,
        GETENV,
        REMOVE,
        RENAME,
        SETLOCALE,
        time::TIME,
        TMPNAME,
    ],
);

/// `os.execute(command)`: runs a shell command, or without one says whether there is a shell.
#[lua_fn("os.execute", versions = V51..)]
fn execute(lua: &Lua, command: Option<&[u8]>) -> Result<Pushed> {
    match (command.map(process::run), lua.rules().system.describes_exit) {
        (None, true) => results(lua, process::has_shell()),
        (None, false) => results(lua, i32::from(process::has_shell())),
        (Some(Ok(exit)), true) => outcome::exit(lua, exit),
        (Some(Err(error)), true) => outcome::failure(lua, error, None),
        (Some(result), false) => results(lua, result.map_or(-1, process::Exit::raw)),
    }
}

/// `os.exit(code, close)`: ends the process, which flushes every file.
#[lua_fn("os.exit", versions = V51..)]
fn exit(lua: &mut Lua) -> Result<usize> {
    let can_close = lua.rules().system.exit_can_close;
    let code = match lua.get(1) {
        Value::Bool(success) if can_close => i32::from(!success),
        _ => lua.arg::<Option<i32>>(1)?.unwrap_or(0),
    };
    if can_close && lua.get(2).is_truthy() {
        lua.close();
    }
    sys::platform::exit(code)
}

/// `os.getenv(name)`.
#[lua_fn("os.getenv", versions = V51..)]
fn getenv(name: &[u8]) -> Option<Vec<u8>> {
    sys::environment_variable(name)
}

/// `os.remove(name)`: deletes a file or an empty directory.
#[lua_fn("os.remove", versions = V51..)]
fn remove(lua: &Lua, CText(name): CText<'_>) -> Result<Pushed> {
    outcome::done(lua, sys::remove(name), Some(name))
}

/// `os.rename(from, to)`.
#[lua_fn("os.rename", versions = V51..)]
fn rename(lua: &Lua, CText(from): CText<'_>, to: &[u8]) -> Result<Pushed> {
    outcome::done(lua, sys::rename(from, to), lua.rules().system.rename_error_names_file.then_some(from))
}

/// `os.setlocale(name, category)`: the name of the locale, after setting it if one is given.
#[lua_fn("os.setlocale", versions = V51..)]
fn setlocale(lua: &Lua, name: Option<&[u8]>) -> Result<Option<Vec<u8>>> {
    let category = lua.option(2, Some(Category::All))?;
    let exists = name.is_none_or(|name| lua.set_locale(category, sys::until_nul(name)));
    Ok(exists.then(|| lua.locale().name(category)))
}

/// `os.tmpname()`: the name of a new, empty file.
#[lua_fn("os.tmpname", versions = V51..)]
fn tmpname(lua: &Lua) -> Result<Vec<u8>> {
    sys::temporary_name().map_err(|_| lua.error("unable to generate a unique filename"))
}
