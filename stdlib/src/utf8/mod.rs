//! The `utf8` library.

pub(crate) mod codec;

use codec::{MAX_CODE, MAX_UNICODE, Repertoire, continues, decode, encode};
use semantics::LuaVersion::V53;

use crate::argument::to_integer;
use crate::buffer::Buffer;
use crate::library::{Availability, Versions};
use crate::prelude::*;
use crate::string::{absolute, reserve_for_slice};

pub(crate) const LIBRARY: Library = Library {
    extra_keys: 1,
    availability: Availability { versions: Versions::ALL.since(V53), ..Availability::ALWAYS },
    finish,
    ..Library::new("utf8", &[CHAR, CODEPOINT, CODES, LEN, OFFSET])
};

const INVALID: &str = "invalid UTF-8 code";
const CONTINUATION: &str = "initial position is a continuation byte";

fn finish<'a>(lua: &'a Lua, utf8: Table<'a>) -> Result<()> {
    let last_lead = if lua.rules().data.utf8_lax_mode { b"\xfd" } else { b"\xf4" };
    utf8.set_field(lua, "charpattern", lua.string(bytes![b"[\0-\x7f\xc2-", last_lead, b"][\x80-\xbf]*"])?)
}

#[inline]
fn repertoire(lua: &Lua, lax: bool) -> Repertoire {
    match (lua.rules().data.utf8_lax_mode, lax) {
        (false, _) => Repertoire::CodePoints,
        (true, false) => Repertoire::Scalars,
        (true, true) => Repertoire::Lax,
    }
}

/// Blames a position unless it `is_inside`. `what` opens the message, and `old_limit` ends it on 5.3.
#[inline(always)]
fn check_position(lua: &Lua, is_inside: bool, slot: usize, what: &str, old_limit: &str) -> Result<()> {
    if is_inside {
        return Ok(());
    }
    let limit = if lua.rules().data.utf8_says_bounds { "bounds" } else { old_limit };
    Err(lua.arg_error(slot, bytes![what, "out of ", limit]))
}

/// `utf8.char(...)`: the string of the characters with these codes.
#[lua_fn("utf8.char", versions = V53..)]
fn char(lua: &Lua) -> Result<Str<'_>> {
    let max = if lua.rules().data.utf8_lax_mode { MAX_CODE } else { MAX_UNICODE };
    let mut text = Buffer::new();
    for slot in 1..=lua.top() {
        let code: i64 = lua.arg(slot)?;
        lua.check((0..=max.into()).contains(&code), slot, "value out of range")?;
        text.write(lua, 6, |out| encode(code as u32, out))?;
    }
    text.to_str(lua)
}

/// `utf8.codepoint(s [, i [, j [, lax]]])`: the codes of the characters that start from `i` to `j`.
#[lua_fn("utf8.codepoint", versions = V53..)]
fn codepoint(lua: &Lua, s: &[u8], first: Option<i64>, last: Option<i64>, lax: bool) -> Result<Pushed> {
    let first = absolute(first.unwrap_or(1), s.len());
    let last = last.map_or(first, |last| absolute(last, s.len()));
    check_position(lua, first >= 1, 2, "", "range")?;
    check_position(lua, last <= s.len(), 3, "", "range")?;
    let (mut offset, mut count) = (first - 1, 0);
    reserve_for_slice(lua, last.saturating_sub(offset))?;
    let repertoire = repertoire(lua, lax);
    while offset < last {
        let (code, len) = decode(&s[offset..], repertoire).ok_or_else(|| lua.error(INVALID))?;
        count += Value::Int(code.into()).push_all(lua)?;
        offset += len;
    }
    Ok(Pushed(count))
}

/// `utf8.len(s [, i [, j [, lax]]])`: how many characters start from `i` to `j`, or nil and the first bad position.
#[lua_fn("utf8.len", versions = V53..)]
fn len(lua: &Lua, s: &[u8], first: Option<i64>, last: Option<i64>, lax: bool) -> Result<Pushed> {
    /// From this length on, a vectorised validator is worth its call.
    const BULK: usize = 16;
    let first = absolute(first.unwrap_or(1), s.len());
    let last = absolute(last.unwrap_or(-1), s.len());
    check_position(lua, (1..=s.len() + 1).contains(&first), 2, "initial position ", "string")?;
    check_position(lua, last <= s.len(), 3, "final position ", "string")?;
    let (mut offset, mut count) = (first - 1, 0);
    lua.spend_on_bytes(last.saturating_sub(offset))?;
    if let Some(range) = s.get(offset..last).filter(|range| range.len() >= BULK)
        && let Ok(text) = simdutf8::basic::from_utf8(range)
    {
        return results(lua, text.chars().count());
    }
    while offset < last {
        let Some((_, len)) = decode(&s[offset..], repertoire(lua, lax)) else {
            return results(lua, (Value::Nil, offset + 1));
        };
        count += 1usize;
        offset += len;
    }
    results(lua, count)
}

/// `utf8.offset(s, n [, i])`: where the `n`th character from position `i` starts.
#[lua_fn("utf8.offset", versions = V53..)]
fn offset(lua: &Lua, s: &[u8], n: i64, from: Option<i64>) -> Result<Pushed> {
    let from = from.map_or(if n >= 0 { 1 } else { s.len() + 1 }, |from| absolute(from, s.len()));
    check_position(lua, (1..=s.len() + 1).contains(&from), 3, "position ", "range")?;
    let from = from - 1;
    if n != 0 && continues(s, from) {
        return Err(lua.error(CONTINUATION));
    }
    let is_start = |&offset: &usize| offset == 0 || !continues(s, offset);
    let skipped = usize::try_from(n.unsigned_abs().saturating_sub(1)).unwrap_or(usize::MAX);
    let found = match n {
        0 => (0..from + 1).rfind(is_start),
        1.. => nth_start(s, from, skipped),
        ..0 => (0..from).rev().filter(is_start).nth(skipped),
    };
    lua.spend_on_bytes(found.map_or(s.len(), |found| found.abs_diff(from)))?;
    match found {
        None => results(lua, Value::Nil),
        Some(start) if !lua.rules().data.utf8_offset_gives_end => results(lua, start + 1),
        Some(start) if continues(s, start) => Err(lua.error(CONTINUATION)),
        Some(start) if s.get(start).is_none_or(u8::is_ascii) => results(lua, (start + 1, start + 1)),
        Some(start) => results(lua, (start + 1, skip_continuations(s, start + 1))),
    }
}

/// The offset of the character that comes `skipped` after the one at `from`. The end of `s` counts as one.
fn nth_start(s: &[u8], mut from: usize, mut skipped: usize) -> Option<usize> {
    const BLOCK: usize = 32;
    while skipped >= BLOCK
        && let Some(block) = s[from..].first_chunk::<BLOCK>()
    {
        skipped -= usize::from(block.iter().map(|byte| u8::from(byte & 0xc0 != 0x80)).sum::<u8>());
        from += BLOCK;
    }
    (from..s.len() + 1).filter(|&offset| !continues(s, offset)).nth(skipped)
}

#[inline]
fn skip_continuations(s: &[u8], mut offset: usize) -> usize {
    while continues(s, offset) {
        offset += 1;
    }
    offset
}

/// `utf8.codes(s [, lax])`: an iterator over the position and the code of each character.
#[lua_fn("utf8.codes", versions = V53..)]
fn codes<'a>(lua: &'a Lua, s: Str<'a>, lax: bool) -> Result<(Value<'a>, Str<'a>, i64)> {
    lua.check(!(lua.rules().data.utf8_codes_checks_start && continues(s.as_bytes(), 0)), 1, INVALID)?;
    // Every call gives the same function, as in the releases.
    let (key, step) = match repertoire(lua, lax) {
        Repertoire::Lax => ("utf8.codes (lax)", NEXT_LAX_CODE),
        _ => ("utf8.codes", NEXT_CODE),
    };
    if lua.registry().get_field(lua, key).is_nil() {
        lua.registry().set_field(lua, key, step.closure(lua, &[])?)?;
    }
    Ok((lua.registry().get_field(lua, key), s, 0))
}

#[lua_fn]
fn next_code(lua: &Lua, s: &[u8]) -> Result<Pushed> {
    step(lua, s, repertoire(lua, false))
}

#[lua_fn]
fn next_lax_code(lua: &Lua, s: &[u8]) -> Result<Pushed> {
    step(lua, s, Repertoire::Lax)
}

#[inline(always)]
fn step(lua: &Lua, s: &[u8], repertoire: Repertoire) -> Result<Pushed> {
    let previous = match lua.get(2) {
        Value::Int(position) => position,
        other => to_integer(lua, other).unwrap_or(0),
    };
    let offset = if previous.wrapping_sub(1) < 0 && !lua.rules().data.utf8_codes_checks_start {
        0
    } else {
        skip_continuations(s, usize::try_from(previous).unwrap_or(usize::MAX))
    };
    match s.get(offset..).filter(|rest| !rest.is_empty()).map(|rest| decode(rest, repertoire)) {
        None => Ok(Pushed(0)),
        Some(Some((code, len))) if !continues(s, offset + len) => results(lua, (offset + 1, code)),
        Some(_) => Err(lua.error(INVALID)),
    }
}
