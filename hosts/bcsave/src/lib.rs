//! Saving or listing the binary chunk of one source: LuaJIT's option `-b`, and its module `jit.bcsave`.
#![forbid(unsafe_code)]

mod c_source;
mod object_file;
mod request;

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use frontends::{Chunk, LoadOptions, ScriptStart};
use output::{Output, Replaces};
use semantics::Rules;
use stdlib::kit::{Check, Lua, Table, lua_fn, register};

pub use request::USAGE;
use request::{FileType, Request, STANDARD_STREAM};

/// An argument.
type Word<'a> = &'a [u8];

/// Why nothing was saved.
pub enum Failure {
    /// The arguments are not as [`USAGE`] says.
    Usage,
    /// Any other reason.
    Message(Vec<u8>),
}

impl Failure {
    fn new(message: impl Into<Vec<u8>>) -> Self {
        Self::Message(message.into())
    }

    fn cannot(action: &str, name: &[u8], error: &io::Error) -> Self {
        Self::Message(frontends::failure::cannot(action, name, error))
    }
}

/// Puts `jit.bcsave` in `package.preload`.
pub fn preload(lua: &Lua) -> vm::Result<()> {
    let Some(loaders) = stdlib::preloaded_modules(lua)? else { return Ok(()) };
    loaders.set_field(lua, "jit.bcsave", LOAD.closure(lua, &[])?)
}

#[lua_fn]
fn load(lua: &Lua) -> vm::Result<Table<'_>> {
    let module = lua.table(0, 1)?;
    register(lua, module, &[START]).map(|()| module)
}

#[lua_fn("bcsave.start")]
fn start(lua: &Lua) -> vm::Result<()> {
    let words: Vec<Word> = (1..=lua.top()).map(|slot| lua.arg(slot)).collect::<vm::Result<_>>()?;
    save(b"", &words, lua.rules()).map_err(|failure| match failure {
        Failure::Usage => lua.error(format!("usage: luajit{USAGE}")),
        Failure::Message(message) => lua.error(message),
    })
}

/// Does what the arguments ask: the `letters` that are joined to `-b`, and the `words` after that.
pub fn save(letters: Word, words: &[Word], rules: &Rules) -> Result<(), Failure> {
    let request = &Request::parse(letters, words)?;
    let chunk = compile(request, rules)?;
    if request.lists {
        return write(request, |out| frontends::list(&chunk, false, out));
    }
    let bytes = frontends::dump(&chunk, chunk.main, !request.keeps_debug);
    let contents = match request.file_type() {
        FileType::Raw => bytes,
        FileType::Source => c_source::definition(&request.symbol()?, &bytes).into(),
        FileType::Header => c_source::header(&request.symbol()?, &bytes).into(),
        FileType::Object => {
            object_file::write(&request.symbol()?, &bytes, &request.machine, &request.system)?
        }
    };
    write(request, |out| out.write_all(&contents))
}

fn path(word: &[u8]) -> PathBuf {
    stdlib::sys::os_text(word).into_owned().into()
}

fn compile(request: &Request, rules: &Rules) -> Result<Chunk, Failure> {
    let input = request.input;
    let (source, own_name) = match input {
        _ if request.input_is_code => (Ok(input.to_vec()), input.to_vec()),
        STANDARD_STREAM => {
            let mut source = Vec::new();
            (io::copy(&mut io::stdin(), &mut source).map(|_| source), b"=stdin".to_vec())
        }
        _ => (fs::read(path(input)), [b"@", input].concat()),
    };
    let source = source.map_err(|error| Failure::cannot("open", input, &error))?;
    let ScriptStart::At(start) = frontends::script_start(&source, true, rules) else {
        return Err(Failure::new([input, b": ", ScriptStart::UTF16_MESSAGE.as_bytes()].concat()));
    };
    let name = request.file_name.map_or(own_name, |name| [b"@", name].concat());
    frontends::load(&mut &source[start..], &LoadOptions::new(rules, &name))
        .map_err(|error| Failure::Message(frontends::failure::of_load(error)))
}

fn write(request: &Request, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    if request.output == STANDARD_STREAM {
        let mut out = io::BufWriter::new(io::stdout().lock());
        let outcome = fill(&mut out).and_then(|()| out.flush());
        return outcome.map_err(|error| Failure::cannot("write", b"stdout", &error));
    }
    // As with `luac`, any file is overwritten. Build scripts compile files in place.
    let target = path(request.output);
    let is_input = output::is_same_file(&path(request.input), &target);
    let file = Output::new(&target, Replaces::Anything).durable(is_input);
    file.write_with(fill).map_err(|error| Failure::cannot("write", request.output, &error))
}
