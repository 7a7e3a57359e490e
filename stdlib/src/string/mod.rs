//! The `string` library.

pub(crate) mod format;
mod gsub;
mod metatable;
mod pack;
mod pattern;
mod search;

use std::ops::Range;

use semantics::rules::data::Unprintable;

use crate::buffer::Buffer;
use crate::prelude::*;
use crate::sys::ctype;

pub(crate) const LIBRARY: Library = Library { finish, ..Library::new("string", FUNCTIONS) };

const FUNCTIONS: &[crate::library::Declaration] = &[
    BYTE,
    CHAR,
    DUMP,
    search::FIND,
    format::FORMAT,
    search::GMATCH,
    gsub::GSUB,
    LEN,
    LOWER,
    search::MATCH,
    pack::PACK,
    pack::PACKSIZE,
    REP,
    REVERSE,
    SUB,
    pack::UNPACK,
    UPPER,
    RENAMED_GFIND,
];

fn finish<'a>(lua: &'a Lua, string: Table<'a>) -> Result<()> {
    if !lua.rules().data.gfind_is_an_error && !string.get_field(lua, "gfind").is_nil() {
        string.set_field(lua, "gfind", string.get_field(lua, "gmatch"))?;
    }
    metatable::install(lua, string)
}

/// A position that may count from the end, as one that counts from 1. Any before the start is 0.
#[inline]
pub(crate) fn absolute(position: i64, len: usize) -> usize {
    let magnitude = usize::try_from(position.unsigned_abs()).unwrap_or(usize::MAX);
    if position >= 0 { magnitude } else { (len + 1).saturating_sub(magnitude) }
}

/// The offset of the byte at `position`, or of the first byte if that is later. It may be past the end.
#[inline]
fn start_offset(position: i64, len: usize) -> usize {
    absolute(position, len).saturating_sub(1)
}

/// The offsets of the bytes from position `first` to `last`, of those that exist.
#[inline]
fn span(first: i64, last: i64, len: usize) -> Range<usize> {
    let end = absolute(last, len).min(len);
    start_offset(first, len).min(end)..end
}

/// Makes room to return a value for each of `count` bytes.
#[inline]
pub(crate) fn reserve_for_slice(lua: &Lua, count: usize) -> Result<()> {
    const PURPOSE: &str = "string slice too long";
    if i32::try_from(count).is_ok() { lua.check_stack(count, PURPOSE) } else { Err(lua.error(PURPOSE)) }
}

/// The letter of an unknown option, as messages show it.
fn show_option(lua: &Lua, letter: u8) -> Vec<u8> {
    match lua.rules().data.unprintable_option {
        Unprintable::DropNul if letter == 0 => Vec::new(),
        Unprintable::Code if !(b' '..=b'~').contains(&letter) => format!("<\\{letter}>").into(),
        _ => vec![letter],
    }
}

/// `string.len(s)`: the length of `s` in bytes.
#[lua_fn("string.len", versions = V51.., intrinsic = StringLen)]
fn len(s: &[u8]) -> usize {
    s.len()
}

/// `string.sub(s, i [, j])`: the bytes from `i` to `j`.
#[lua_fn("string.sub", versions = V51.., intrinsic = StringSub, retried)]
fn sub(s: &[u8], first: i64, last: Option<i64>) -> &[u8] {
    &s[span(first, last.unwrap_or(-1), s.len())]
}

/// `string.byte(s [, i [, j]])`: the codes of the bytes from `i` to `j`.
#[lua_fn("string.byte", versions = V51.., intrinsic = StringByte)]
fn byte(lua: &Lua, s: &[u8], first: Option<i64>, last: Option<i64>) -> Result<Pushed> {
    let first = first.unwrap_or(1);
    let bytes = &s[span(first, last.unwrap_or(first), s.len())];
    reserve_for_slice(lua, bytes.len())?;
    lua.push_bytes(bytes);
    Ok(Pushed(bytes.len()))
}

/// `string.char(...)`: the string of the bytes with these codes.
#[lua_fn("string.char", versions = V51.., intrinsic = StringChar)]
fn char(lua: &Lua) -> Result<Str<'_>> {
    let mut text = Buffer::new();
    for slot in 1..lua.top() + 1 {
        let Int(code) = lua.arg(slot)?;
        text.push(lua, code.try_into().map_err(|_| lua.arg_error(slot, lua.rules().data.bad_byte_message))?)?;
    }
    text.to_str(lua)
}

/// `string.reverse(s)`.
#[lua_fn("string.reverse", versions = V51.., retried)]
fn reverse<'a>(lua: &'a Lua, s: &[u8]) -> Result<Str<'a>> {
    lua.string_with(s.len(), |result| {
        result.copy_from_slice(s);
        result.reverse();
    })
}

/// `string.lower(s)`.
#[lua_fn("string.lower", versions = V51.., retried)]
fn lower<'a>(lua: &'a Lua, s: &[u8]) -> Result<Str<'a>> {
    if lua.has_c_locale() {
        map(lua, s, |byte| byte.to_ascii_lowercase())
    } else {
        lua.locale().apply(|| map(lua, s, ctype::to_lower))
    }
}

/// `string.upper(s)`.
#[lua_fn("string.upper", versions = V51.., retried)]
fn upper<'a>(lua: &'a Lua, s: &[u8]) -> Result<Str<'a>> {
    if lua.has_c_locale() {
        map(lua, s, |byte| byte.to_ascii_uppercase())
    } else {
        lua.locale().apply(|| map(lua, s, ctype::to_upper))
    }
}

fn map<'a>(lua: &'a Lua, s: &[u8], convert: impl Fn(u8) -> u8) -> Result<Str<'a>> {
    lua.write_string(s.len(), |result| {
        result.push_mapped(s, convert);
        Ok(())
    })
}

/// `string.rep(s, n [, separator])`: `n` copies of `s`.
#[lua_fn("string.rep", versions = V51.., retried)]
fn rep<'a>(lua: &'a Lua, s: &[u8], Int(count): Int) -> Result<Str<'a>> {
    let rules = &lua.rules().data;
    let separator = if rules.rep_separator { lua.arg::<Option<&[u8]>>(3)?.unwrap_or_default() } else { &[] };
    let period = s.len() + separator.len();
    let total =
        (period as u64).checked_mul(count.max(0) as u64).filter(|&total| total <= rules.max_string_size);
    let total = total.ok_or_else(|| lua.error("resulting string too large"))?;
    let total = isize::try_from(total).map_err(|_| lua.out_of_memory())? as usize;
    lua.write_string(total.saturating_sub(separator.len()), |result| {
        /// Copies grow no larger than stays in the processor's cache.
        const MAX_COPY: usize = 16 << 10;
        if let ([byte], []) = (s, separator) {
            while result.remaining() > 0 {
                result.fill(*byte, result.remaining().min(64 * MAX_COPY));
                lua.spend(0)?;
            }
        }
        for piece in [s, separator] {
            result.push(&piece[..piece.len().min(result.remaining())]);
        }
        let mut copy = result.written();
        while result.remaining() > 0 {
            result.repeat(copy.min(result.remaining()));
            lua.spend(0)?;
            if copy < MAX_COPY {
                copy = result.written();
            }
        }
        Ok(())
    })
}

/// `string.dump(f [, strip])`: the binary chunk of a Lua function.
#[lua_fn("string.dump", versions = V51.., retried)]
fn dump(lua: &Lua) -> Result<Vec<u8>> {
    let rules = &lua.rules().data;
    let chunk = match lua.get(1) {
        Value::Function(function) => function.dump(rules.dump_strips && lua.get(2).is_truthy()),
        _ if rules.dump_expects_lua_function => None,
        _ => return Err(lua.type_error(1, "function")),
    };
    chunk.ok_or_else(|| {
        if rules.dump_expects_lua_function {
            lua.arg_error(1, "Lua function expected")
        } else {
            lua.error("unable to dump given function")
        }
    })
}

/// `string.gfind`, where it is not another name for `string.gmatch`.
#[lua_fn("string.gfind", versions = V51, luajit = false)]
fn renamed_gfind(lua: &Lua) -> Result<()> {
    Err(lua.error("'string.gfind' was renamed to 'string.gmatch'"))
}
