//! `io.read` and `file:read`.

use std::ops::Range;

use semantics::bytes;
use semantics::rules::system::NegativeRead;

use super::handle::{DefaultFile, Handle};
use super::numeral;
use crate::buffer::Buffer;
use crate::outcome;
use crate::prelude::*;
use crate::sys::{self, Stream, until_nul};

/// The most that one `fgets` of the old releases reads.
const LINE_PIECE: usize = 8191;

#[derive(Clone, Copy)]
enum Format {
    Line,
    LineWithNewline,
    Rest,
    Bytes(i64),
    Number,
}

/// `io.read(...)`: reads from the default input, one value for each format.
#[lua_fn("io.read", versions = V51..)]
pub(super) fn read(lua: &Lua) -> Result<Pushed> {
    read_arguments(lua, &DefaultFile::Input.handle(lua)?, 1)
}

/// `file:read(...)`.
#[lua_fn("file:read", versions = V51..)]
pub(super) fn file_read(lua: &Lua, file: Handle<'_>) -> Result<Pushed> {
    read_arguments(lua, &file, 2)
}

fn read_arguments(lua: &Lua, file: &Handle<'_>, first: usize) -> Result<Pushed> {
    match read_formats(lua, &file.stream, first..lua.top() + 1)? {
        Ok(count) => Ok(Pushed(count)),
        Err(error) => outcome::failure(lua, error, None),
    }
}

/// Pushes a value for each format in `slots`, or a line if there are none, and stops after the first nil.
#[inline]
pub(super) fn read_formats(
    lua: &Lua,
    stream: &Stream<'_>,
    slots: Range<usize>,
) -> Result<sys::Result<usize>> {
    if slots.len() <= 1 {
        let format = if slots.is_empty() { Format::Line } else { format_in(lua, slots.start)? };
        if let Some(text) = read_buffered(lua, stream, format) {
            return text.push_all(lua).map(Ok);
        }
    }
    stream.clear_error();
    let mut count = 0;
    if slots.is_empty() {
        lua.push(read_text(lua, stream, Format::Line)?);
        count = 1;
    } else {
        lua.check_stack(slots.len() + 20, "too many arguments")?;
    }
    for slot in slots {
        let value = match format_in(lua, slot)? {
            Format::Number => numeral::read(lua, stream).into(),
            format => read_text(lua, stream, format)?,
        };
        lua.push(value);
        count += 1;
        if value.is_nil() {
            break;
        }
    }
    Ok(stream.read_error().map(|()| count))
}

#[inline(always)]
fn format_in(lua: &Lua, slot: usize) -> Result<Format> {
    let rules = &lua.rules().system;
    let name = match lua.get(slot) {
        Value::Int(_) | Value::Float(_) => return lua.arg(slot).map(Format::Bytes),
        Value::Str(name) if name.as_bytes().starts_with(b"*") => &name.as_bytes()[1..],
        _ if rules.formats_need_star => return Err(lua.arg_error(slot, "invalid option")),
        _ => lua.arg(slot)?,
    };
    match name.first() {
        Some(b'l') => Ok(Format::Line),
        Some(b'L') if rules.reads_line_with_newline => Ok(Format::LineWithNewline),
        Some(b'a') => Ok(Format::Rest),
        Some(b'n') => Ok(Format::Number),
        _ => Err(lua.arg_error(slot, "invalid format")),
    }
}

/// Reads a short text that is wholly in the stream's buffer, which takes no call of the C library.
#[inline(always)]
fn read_buffered<'a>(lua: &'a Lua, stream: &Stream<'_>, format: Format) -> Option<Result<Str<'a>>> {
    let mut window = [0; 192];
    let input = stream.peek_buffered(&mut window);
    let (len, used) = match format {
        Format::Line | Format::LineWithNewline => {
            let end = bytes::find(b'\n', input)?;
            if lua.rules().system.lines_lose_text_after_nul && bytes::find(0, &input[..end]).is_some() {
                return None;
            }
            (end + usize::from(matches!(format, Format::LineWithNewline)), end + 1)
        }
        Format::Bytes(count) if (1..=input.len() as i64).contains(&count) => (count as usize, count as usize),
        _ => return None,
    };
    stream.skip_buffered(used);
    Some(lua.string(&input[..len]))
}

/// A string, or nil at the end of the file.
#[inline(never)]
fn read_text<'a>(lua: &'a Lua, stream: &Stream<'_>, format: Format) -> Result<Value<'a>> {
    let (text, found) = Buffer::filled(lua, |text| read_into(lua, stream, format, text))?;
    Ok(if found { text.to_str(lua)?.into() } else { Value::Nil })
}

/// Returns false at the end of the file.
fn read_into(lua: &Lua, stream: &Stream<'_>, format: Format, text: &mut Vec<u8>) -> Result<bool> {
    // One byte more than the memory limit allows is enough to fail.
    let most = lua.memory_left().saturating_add(1);
    let found = match format {
        Format::Bytes(0) => Ok(stream.peek().is_some()),
        Format::Bytes(count) => {
            reserve(lua, text, count)?;
            stream.read(text, most.min(sys::size(count))).map(|count| count > 0)
        }
        Format::Rest => stream.read(text, most).map(|_| true),
        _ => read_line(lua, stream, text, most).map(|()| !text.is_empty()),
    };
    let found = found.map_err(|_| lua.out_of_memory())?;
    if text.len() >= most {
        return Err(lua.out_of_memory());
    }
    if let Format::Line = format {
        text.pop_if(|last| *last == b'\n');
    }
    Ok(found)
}

/// Makes room for the whole count before reading, on the versions where an absurd count is an error.
fn reserve(lua: &Lua, text: &mut Vec<u8>, count: i64) -> Result<()> {
    let failure = lua.rules().system.negative_read;
    if failure == NegativeRead::ReadsAll || text.try_reserve_exact(sys::size(count)).is_ok() {
        return Ok(());
    }
    Err(match failure {
        NegativeRead::NoBuffer => lua.error("not enough memory for buffer allocation"),
        NegativeRead::StringTooLarge if count < 0 => lua.error("resulting string too large"),
        NegativeRead::BlockTooBig if count < 0 => {
            lua.raise(lua.string("memory allocation error: block too big")?.into())
        }
        _ => lua.out_of_memory(),
    })
}

#[inline]
fn read_line(lua: &Lua, stream: &Stream<'_>, line: &mut Vec<u8>, most: usize) -> sys::Result<()> {
    loop {
        let start = line.len();
        stream.read_line(line, most)?;
        if !lua.rules().system.lines_lose_text_after_nul || memchr::memchr(0, &line[start..]).is_none() {
            return Ok(());
        }
        drop_text_after_nuls(line, start);
        if line.ends_with(b"\n") {
            return Ok(());
        }
    }
}

/// Cuts each piece of `line[start..]` that `fgets` would give at its first NUL.
#[cold]
fn drop_text_after_nuls(line: &mut Vec<u8>, start: usize) {
    let mut end = start;
    for piece in (start..line.len()).step_by(LINE_PIECE) {
        let kept = until_nul(&line[piece..line.len().min(piece + LINE_PIECE)]).len();
        line.copy_within(piece..piece + kept, end);
        end += kept;
    }
    line.truncate(end);
}
