//! Loads a chunk from a file, past what may come before its text: a byte-order mark and a `#` line.

use frontends::{ScriptStart, script_start};
use vm::{Lua, Status};

use crate::bytes;
use crate::sys::{self, File, Stream};

const BLOCK: usize = 16 * 1024;

/// Pushes the function in the file `path`, or in standard input, or else a message.
pub fn load_file(lua: &mut Lua, path: Option<&[u8]>, mode: Option<&[u8]>) -> Status {
    let path = path.map(sys::until_nul);
    let name = path.unwrap_or(b"stdin");
    let file = match path.map_or_else(|| Ok(File::stdin()), |path| open(lua, path)) {
        Ok(file) => file,
        Err(error) => return fail(lua, Status::Runtime, bytes!["cannot open ", name, ": ", error.message()]),
    };
    let stream = file.lock().expect("the file has just been opened");
    let mut start = match read_start(lua, &stream) {
        Ok(Some(start)) => start,
        Ok(None) => return fail(lua, Status::Syntax, bytes![name, ": ", ScriptStart::UTF16_MESSAGE]),
        Err(_) => return fail(lua, Status::Memory, "not enough memory"),
    };

    let mut failure = stream.read_error().err();
    let chunk_name = bytes![if path.is_some() { "@" } else { "=" }, name];
    let status = lua.load(&chunk_name, mode, &mut |lua, into| {
        if !start.is_empty() {
            into.append(&mut start);
            return Ok(true);
        }
        let count = stream.read(into, BLOCK).map_err(|_| lua.out_of_memory())?;
        failure = failure.or(stream.read_error().err());
        Ok(count > 0)
    });
    let Some(error) = failure else { return status };
    lua.pop();
    if lua.rules().library.read_failure_has_reason {
        fail(lua, Status::Runtime, bytes!["cannot read ", name, ": ", error.message()])
    } else {
        fail(lua, Status::Runtime, bytes!["cannot read ", name])
    }
}

/// Opens the file as text, unless that would change a binary chunk.
fn open(lua: &Lua, path: &[u8]) -> sys::Result<File> {
    if sys::platform::HAS_TEXT_MODE && sys::is_regular_file(path) {
        let file = File::open(path, b"rb")?;
        let start = read_start(lua, &file.lock().expect("the file has just been opened"))?;
        if start.is_some_and(|start| start.starts_with(b"\x1b")) {
            return File::open(path, b"rb");
        }
    }
    File::open(path, b"r")
}

/// The first bytes of the chunk itself; `None` for a file in UTF-16.
fn read_start(lua: &Lua, stream: &Stream<'_>) -> sys::Result<Option<Vec<u8>>> {
    let mut head = Vec::new();
    loop {
        let wanted = head.len().max(BLOCK);
        let is_whole_file = stream.read(&mut head, wanted)? < wanted;
        match script_start(&head, is_whole_file, lua.rules()) {
            ScriptStart::NeedsMore => {}
            ScriptStart::Utf16 => return Ok(None),
            ScriptStart::At(offset) => {
                head.drain(..offset);
                return Ok(Some(head));
            }
        }
    }
}

fn fail(lua: &Lua, status: Status, message: impl AsRef<[u8]>) -> Status {
    let message = lua.string(message).ok();
    lua.push(message);
    if message.is_some() { status } else { Status::Memory }
}
