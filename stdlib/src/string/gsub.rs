//! `string.gsub`.

use std::ops::Range;

use semantics::number::Number;

use super::pattern::{Capture, Caret, Pattern};
use super::search::{Patterns, Progress, Search};
use crate::buffer::Buffer;
use crate::prelude::*;

const SUBJECT: usize = 1;
const REPLACEMENT: usize = 3;

/// `string.gsub(s, pattern, replacement [, limit])`: `s` with its matches replaced, and how many there were.
#[lua_fn("string.gsub", versions = V51.., retried)]
pub(super) fn gsub(lua: &mut Lua) -> Result<usize> {
    lua.arg::<Str>(SUBJECT)?;
    let pattern = Patterns::of(lua).compile(lua, lua.arg(2)?, Caret::Anchor)?;
    let limit = if lua.rules().data.gsub_limit_is_unsigned {
        lua.arg::<Option<i64>>(4)?.map_or(u64::MAX, |limit| limit as u64)
    } else {
        lua.arg::<Option<Int>>(4)?.map_or(u64::MAX, |Int(limit)| limit.max(0) as u64)
    };
    let limit = if pattern.is_anchored() { limit.min(1) } else { limit };

    let mut result = Buffer::new();
    let mut job =
        Substitution { progress: Progress::default(), limit, count: 0, result: &mut result, copied: None };
    match lua.get(REPLACEMENT) {
        Value::Str(_) | Value::Int(_) | Value::Float(_) => {
            job.by_template(lua, &pattern, lua.arg(REPLACEMENT)?)?
        }
        Value::Table(table) if table.metatable().is_none() => job.by_plain_table(lua, &pattern, table)?,
        Value::Table(_) | Value::Function(_) => job.by_running_code(lua, &pattern)?,
        _ if lua.rules().data.gsub_names_bad_type => {
            return Err(lua.type_error(REPLACEMENT, "string/function/table"));
        }
        _ => return Err(lua.arg_error(REPLACEMENT, "string/function/table expected")),
    }
    let Substitution { count, copied, .. } = job;
    let Some(copied) = copied else { return (lua.get(SUBJECT), count as i64).push_all(lua) };
    result.extend(lua, part(lua.arg(SUBJECT)?, copied..usize::MAX))?;
    (result.to_str(lua)?, count as i64).push_all(lua)
}

/// As much of `range` as `subject` has: a callback can swap the subject through the debug library.
#[inline(always)]
fn part(subject: &[u8], range: Range<usize>) -> &[u8] {
    subject.get(range.start..range.end.min(subject.len())).unwrap_or_default()
}

struct Substitution<'r> {
    progress: Progress,
    limit: u64,
    count: u64,
    result: &'r mut Buffer,
    /// The offset in the subject that the result has reached; `None` until something is replaced.
    copied: Option<usize>,
}

impl Substitution<'_> {
    #[inline(always)]
    fn next(&mut self, search: &mut Search) -> Result<Option<Range<usize>>> {
        if self.count == self.limit {
            return Ok(None);
        }
        search.lua.spend(1)?;
        let found = search.next(&mut self.progress)?;
        self.count += u64::from(found.is_some());
        Ok(found)
    }

    /// The result, brought up to the point where the replacement of `found` goes.
    #[inline(always)]
    fn cut(&mut self, lua: &Lua, subject: &[u8], found: &Range<usize>) -> Result<&mut Buffer> {
        let copied = self.copied.replace(found.end).unwrap_or(0);
        self.result.extend(lua, part(subject, copied..found.start))?;
        Ok(self.result)
    }

    #[inline(always)]
    fn replace(&mut self, lua: &Lua, subject: &[u8], found: &Range<usize>, value: Value<'_>) -> Result<()> {
        if value.is_truthy() && !self.cut(lua, subject, found)?.append(lua, value)? {
            return Err(lua.error(format!("invalid replacement value (a {})", value.type_name())));
        }
        Ok(())
    }

    fn by_template(&mut self, lua: &Lua, pattern: &Pattern, template: &[u8]) -> Result<()> {
        let mut patterns = Patterns::of(lua);
        let mut search = Search::new(lua, lua.arg(SUBJECT)?, pattern, &mut patterns.matcher);
        let is_plain = template.iter().all(|&byte| byte != b'%');
        while let Some(found) = self.next(&mut search)? {
            let result = self.cut(lua, search.subject, &found)?;
            if is_plain {
                result.extend(lua, template)?
            } else {
                expand(lua, template, &search, &found, result)?
            }
        }
        Ok(())
    }

    fn by_plain_table(&mut self, lua: &Lua, pattern: &Pattern, table: Table<'_>) -> Result<()> {
        let mut patterns = Patterns::of(lua);
        let mut search = Search::new(lua, lua.arg(SUBJECT)?, pattern, &mut patterns.matcher);
        while let Some(found) = self.next(&mut search)? {
            self.replace(lua, search.subject, &found, table.get(search.capture_value(0, &found)?))?;
        }
        Ok(())
    }

    fn by_running_code(&mut self, lua: &mut Lua, pattern: &Pattern) -> Result<()> {
        // That code may push the pattern out of the cache, which then no longer counts it.
        let mut memory = vm::Reservation::default();
        lua.reserve_memory(&mut memory, Pattern::bytes_for(lua.arg(2)?))?;
        loop {
            let mut patterns = Patterns::of(lua);
            let mut search = Search::new(lua, lua.arg(SUBJECT)?, pattern, &mut patterns.matcher);
            let Some(found) = self.next(&mut search)? else { return Ok(()) };
            lua.push(lua.get(REPLACEMENT));
            if let Value::Function(_) = lua.get(REPLACEMENT) {
                let count = search.push_captures_or_whole(&found)?;
                drop(patterns);
                lua.call(count, Results::Exactly(1))?;
            } else {
                lua.push(search.capture_value(0, &found)?);
                drop(patterns);
                lua.index()?;
            }
            self.replace(lua, lua.arg(SUBJECT)?, &found, lua.pop())?;
        }
    }
}

/// Appends `template` with its escapes filled in from the match `found`.
fn expand(
    lua: &Lua,
    template: &[u8],
    search: &Search,
    found: &Range<usize>,
    result: &mut Buffer,
) -> Result<()> {
    lua.spend_on_bytes(template.len())?;
    let mut bytes = template.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte != b'%' {
            result.push(lua, byte)?;
            continue;
        }
        match bytes.next().unwrap_or(0) {
            b'0' => result.extend(lua, &search.subject[found.clone()])?,
            digit @ b'1'..=b'9' => match search.capture(usize::from(digit - b'1'), found)? {
                Capture::Text(range) => result.extend(lua, &search.subject[range])?,
                Capture::Position(position) => result.number(lua, Number::Int(position as i64))?,
            },
            escaped if escaped == b'%' || lua.rules().data.replacement_escapes_anything => {
                result.push(lua, escaped)?
            }
            _ => return Err(lua.error("invalid use of '%' in replacement string")),
        }
    }
    Ok(())
}
