//! The `io` library: opening files, and the default input and output.

mod handle;
mod lines;
mod methods;
mod numeral;
mod read;
mod write;

use semantics::rules::system::OpenModes;

use crate::outcome;
use crate::prelude::*;
use crate::sys::{self, File};
pub(crate) use handle::close_by;
use handle::{DefaultFile, Handle};

pub(crate) const LIBRARY: Library = Library {
    extra_keys: 3,
    methods: methods::METHODS,
    finish,
    ..Library::new(
        "io",
        &[
            CLOSE,
            FLUSH,
            INPUT,
            lines::LINES,
            OPEN,
            OUTPUT,
            POPEN,
            read::READ,
            TMPFILE,
            FILE_TYPE,
            write::WRITE,
        ],
    )
};

fn finish<'a>(lua: &'a Lua, io: Table<'a>) -> Result<()> {
    methods::register(lua)?;
    for (name, file, default) in [
        ("stdin", File::stdin(), Some(DefaultFile::Input)),
        ("stdout", File::stdout(), Some(DefaultFile::Output)),
        ("stderr", File::stderr(), None),
    ] {
        let file = handle::wrap(lua, file)?;
        io.set_field(lua, name, file)?;
        if let Some(default) = default {
            default.set(lua, file)?;
        }
    }
    Ok(())
}

/// `io.open(name, mode)`.
#[lua_fn("io.open", versions = V51..)]
fn open(lua: &Lua, CText(name): CText<'_>, mode: Option<CText<'_>>) -> Result<Pushed> {
    let CText(mode) = mode.unwrap_or(CText(b"r"));
    lua.check(is_open_mode(mode, lua.rules().system.open_modes), 2, "invalid mode")?;
    opened(lua, File::open(name, mode), Some(name))
}

fn is_open_mode(mode: &[u8], accepted: OpenModes) -> bool {
    let flags = match mode {
        [b'r' | b'w' | b'a', b'+', flags @ ..] | [b'r' | b'w' | b'a', flags @ ..] => Some(flags),
        _ => None,
    };
    match accepted {
        OpenModes::Unchecked => true,
        OpenModes::OneBinaryFlag => matches!(flags, Some(b"" | b"b")),
        OpenModes::AnyBinaryFlags => flags.is_some_and(|flags| flags.iter().all(|&flag| flag == b'b')),
    }
}

/// `io.popen(command, mode)`: a pipe from or to a shell command.
#[lua_fn("io.popen", versions = V51..)]
fn popen(lua: &Lua, CText(command): CText<'_>, mode: Option<CText<'_>>) -> Result<Pushed> {
    let CText(mode) = mode.unwrap_or(CText(b"r"));
    lua.check(
        !lua.rules().system.popen_checks_mode || sys::platform::is_command_mode(mode),
        2,
        "invalid mode",
    )?;
    if !sys::platform::HAS_PROCESSES {
        return Err(lua.error("'popen' not supported"));
    }
    opened(lua, File::command(command, mode), Some(command))
}

/// `io.tmpfile()`: a file without a name.
#[lua_fn("io.tmpfile", versions = V51..)]
fn tmpfile(lua: &Lua) -> Result<Pushed> {
    opened(lua, File::temporary(), None)
}

fn opened(lua: &Lua, file: sys::Result<File>, name: Option<&[u8]>) -> Result<Pushed> {
    match file {
        Ok(file) => results(lua, handle::wrap(lua, file)),
        Err(error) => outcome::failure(lua, error, name),
    }
}

/// Opens the file that the first argument names, for the functions that raise an error if they cannot.
fn open_first_argument<'a>(lua: &'a Lua, mode: &[u8]) -> Result<Value<'a>> {
    let CText(name) = lua.arg(1)?;
    match File::open(name, mode) {
        Ok(file) => handle::wrap(lua, file),
        Err(error) if lua.rules().system.failed_open_blames_argument => {
            Err(lua.arg_error(1, outcome::describe(error, Some(name))))
        }
        Err(error) => Err(lua.error(bytes!["cannot open file '", name, "' (", error.message(), ")"])),
    }
}

/// `io.input(file)`: the default input, after setting it to a file or a file's name.
#[lua_fn("io.input", versions = V51..)]
fn input(lua: &Lua) -> Result<Value<'_>> {
    redirect(lua, DefaultFile::Input, b"r")
}

/// `io.output(file)`: the default output, after setting it to a file or a file's name.
#[lua_fn("io.output", versions = V51..)]
fn output(lua: &Lua) -> Result<Value<'_>> {
    redirect(lua, DefaultFile::Output, b"w")
}

fn redirect<'a>(lua: &'a Lua, default: DefaultFile, mode: &[u8]) -> Result<Value<'a>> {
    let file = match lua.get(1) {
        Value::Nil => return Ok(default.get(lua)),
        Value::Str(_) | Value::Int(_) | Value::Float(_) => open_first_argument(lua, mode)?,
        _ => lua.arg::<Handle>(1)?.value,
    };
    default.set(lua, file)?;
    Ok(file)
}

/// `io.close(file)`: closes a file, or the default output.
#[lua_fn("io.close", versions = V51..)]
fn close(lua: &mut Lua) -> Result<usize> {
    if lua.top() == 0 {
        lua.push(DefaultFile::Output.get(lua));
    }
    handle::close_first(lua)
}

/// `io.flush()`: flushes the default output.
#[lua_fn("io.flush", versions = V51..)]
fn flush(lua: &Lua) -> Result<Pushed> {
    outcome::done(lua, DefaultFile::Output.handle(lua)?.stream.flush(), None)
}

/// `io.type(value)`: whether a value is a file, and whether that is open.
#[lua_fn("io.type", versions = V51..)]
fn file_type<'a>(lua: &'a Lua, value: Value<'a>) -> Option<&'static str> {
    let file = handle::file_in(lua, value).filter(|_| handle::has_metatable_of_files(lua, value));
    file.map(|file| if file.is_closed() { "closed file" } else { "file" })
}

/// The `FILE *` of a file, which is 0 once it is closed.
pub fn file_address<'a>(lua: &'a Lua, value: Value<'a>) -> Option<usize> {
    handle::file_in(lua, value).map(|file| file.address())
}
