//! `string.find`, `string.match` and `string.gmatch`.

use std::cell::{RefCell, RefMut};
use std::ops::Range;
use std::rc::Rc;

use vm::{Reservation, Unwind};

use super::pattern::{self, Cache, Capture, Caret, Key, Matcher, Meter, Pattern, PatternError};
use super::start_offset;
use crate::prelude::*;

/// What a state keeps between searches. It is never borrowed while Lua code runs.
#[derive(Default)]
pub(super) struct Patterns {
    cache: Cache,
    pub matcher: Matcher,
    /// For the last long pattern. The others are few and small.
    memory: Reservation,
}

impl Patterns {
    #[inline(always)]
    pub fn of(lua: &Lua) -> RefMut<'_, Self> {
        let mut patterns = lua.extension::<RefCell<Self>>().borrow_mut();
        patterns.cache.follow_locale(lua);
        patterns
    }

    /// The compiled form of `text`, to keep while Lua code runs.
    #[inline(always)]
    pub fn compile(&mut self, lua: &Lua, text: Str<'_>, caret: Caret) -> Result<Rc<Pattern>> {
        let key = key(text, caret);
        match self.cache.get(key) {
            Some(pattern) => Ok(pattern.clone()),
            None => insert(lua, &mut self.cache, &mut self.memory, key).cloned(),
        }
    }
}

#[inline(always)]
fn key(text: Str<'_>, caret: Caret) -> Key<'_> {
    Key { text: text.as_bytes(), hash: text.hash(), caret }
}

#[inline(always)]
fn insert<'a>(
    lua: &Lua,
    cache: &'a mut Cache,
    memory: &mut Reservation,
    key: Key,
) -> Result<&'a Rc<Pattern>> {
    lua.reserve_memory(memory, Pattern::bytes_for(key.text))?;
    cache.insert(key, &lua.rules().data, lua.may_halt()).map_err(|error| raise(lua, error))
}

#[cold]
fn raise(lua: &Lua, error: PatternError) -> Unwind {
    error.message(&lua.rules().data).map_or_else(|| lua.out_of_memory(), |message| lua.error(message))
}

impl Meter for &Lua {
    #[inline(always)]
    fn pay(self, bytes: usize) -> std::result::Result<(), PatternError> {
        self.spend(1 + bytes / 16).map_err(|_| PatternError::Halted)
    }
}

/// A pattern at work on a subject.
pub(super) struct Search<'a> {
    pub lua: &'a Lua,
    pub subject: &'a [u8],
    pattern: &'a Pattern,
    matcher: &'a mut Matcher,
}

impl<'a> Search<'a> {
    #[inline(always)]
    pub fn new(lua: &'a Lua, subject: &'a [u8], pattern: &'a Pattern, matcher: &'a mut Matcher) -> Self {
        Self { lua, subject, pattern, matcher }
    }

    /// The first match from offset `start`, which is at most the subject's length.
    #[inline(always)]
    fn first(&mut self, start: usize) -> Result<Option<Range<usize>>> {
        let found = self.matcher.find(self.pattern, self.subject, start, self.lua);
        let found = found.map_err(|error| raise(self.lua, error))?;
        let unsearched = if self.pattern.is_anchored() { start } else { self.subject.len() };
        self.lua.spend_on_bytes(found.as_ref().map_or(unsearched, |found| found.end) - start)?;
        Ok(found)
    }

    /// The next of a series of matches.
    #[inline(always)]
    pub fn next(&mut self, progress: &mut Progress) -> Result<Option<Range<usize>>> {
        while progress.at <= self.subject.len() {
            let Some(found) = self.first(progress.at)? else { break };
            if progress.after_match && found.end == progress.at {
                *progress = Progress { at: progress.at + 1, after_match: false };
                continue;
            }
            *progress = if self.lua.rules().data.empty_match_after_match {
                Progress { at: found.end + usize::from(found.is_empty()), after_match: false }
            } else {
                Progress { at: found.end, after_match: true }
            };
            return Ok(Some(found));
        }
        Ok(None)
    }

    #[inline(always)]
    pub fn capture(&self, index: usize, whole: &Range<usize>) -> Result<Capture> {
        self.matcher.capture(self.pattern, index, whole).map_err(|error| raise(self.lua, error))
    }

    #[inline(always)]
    pub fn capture_value(&self, index: usize, whole: &Range<usize>) -> Result<Value<'a>> {
        Ok(match self.capture(index, whole)? {
            Capture::Text(range) => self.lua.string(&self.subject[range])?.into(),
            Capture::Position(position) => self.lua.integer(position as i64),
        })
    }

    /// Pushes the captures, or the whole match if there are none.
    #[inline(always)]
    pub fn push_captures_or_whole(&self, whole: &Range<usize>) -> Result<usize> {
        self.push_captures(self.pattern.capture_count().max(1), whole)
    }

    #[inline(always)]
    fn push_captures(&self, count: usize, whole: &Range<usize>) -> Result<usize> {
        if count > 1 {
            self.lua.check_stack(count, "too many captures")?;
        }
        for index in 0..count {
            self.lua.push(self.capture_value(index, whole)?);
        }
        Ok(count)
    }
}

/// Where a series of matches goes on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    at: usize,
    /// A match ended here, so the next may not.
    after_match: bool,
}

impl Progress {
    #[inline]
    fn to_value(self, lua: &Lua) -> Value<'static> {
        lua.integer(((self.at as i64) << 1) | i64::from(self.after_match))
    }

    #[inline]
    fn from_value(value: Value<'_>) -> Self {
        let bits = value.as_number().and_then(|number| number.to_int()).unwrap_or(0);
        Self { at: (bits >> 1) as usize, after_match: bits & 1 != 0 }
    }
}

/// The offset at which a single search begins, if it is inside the subject.
#[inline]
fn search_start(lua: &Lua, position: Option<i64>, len: usize) -> Option<usize> {
    let start = start_offset(position.unwrap_or(1), len);
    (start <= len || lua.rules().data.search_start_is_clamped).then_some(start.min(len))
}

/// `string.find(s, pattern [, start [, plain]])`: where the first match starts and ends, and its captures.
#[lua_fn("string.find", versions = V51.., retried)]
pub(super) fn find(
    lua: &Lua,
    subject: &[u8],
    text: Str<'_>,
    start: Option<i64>,
    plain: bool,
) -> Result<Pushed> {
    let Some(start) = search_start(lua, start, subject.len()) else { return results(lua, Value::Nil) };
    let needle = text.as_bytes();
    if plain || !pattern::has_specials(needle, &lua.rules().data) {
        let found = pattern::find_plain(&subject[start..], needle);
        lua.spend_on_bytes(found.unwrap_or(subject.len() - start))?;
        return match found {
            Some(offset) => results(lua, (start + offset + 1, start + offset + needle.len())),
            None => results(lua, Value::Nil),
        };
    }
    first_match(
        lua,
        subject,
        text,
        start,
        #[inline(always)]
        |search, found| {
            let bounds = (found.start + 1, found.end).push_all(lua)?;
            Ok(bounds + search.push_captures(search.pattern.capture_count(), found)?)
        },
    )
}

/// `string.match(s, pattern [, start])`: the captures of the first match.
#[lua_fn("string.match", versions = V51.., retried)]
pub(super) fn r#match(lua: &Lua, subject: &[u8], text: Str<'_>, start: Option<i64>) -> Result<Pushed> {
    let Some(start) = search_start(lua, start, subject.len()) else { return results(lua, Value::Nil) };
    first_match(
        lua,
        subject,
        text,
        start,
        #[inline(always)]
        |search, found| search.push_captures_or_whole(found),
    )
}

/// Has `report` push the results for the first match, or pushes nil.
#[inline(always)]
fn first_match(
    lua: &Lua,
    subject: &[u8],
    text: Str<'_>,
    start: usize,
    report: impl FnOnce(&Search, &Range<usize>) -> Result<usize>,
) -> Result<Pushed> {
    let Patterns { cache, matcher, memory } = &mut *Patterns::of(lua);
    let key = key(text, Caret::Anchor);
    let pattern = match cache.get(key) {
        Some(pattern) => pattern,
        None if !lua.may_halt() && pattern::prefix_differs(key.text, &subject[start..]) => {
            return results(lua, Value::Nil);
        }
        None => insert(lua, cache, memory, key)?,
    };
    let mut search = Search::new(lua, subject, pattern, matcher);
    match search.first(start)? {
        Some(found) => report(&search, &found).map(Pushed),
        None => results(lua, Value::Nil),
    }
}

/// `string.gmatch(s, pattern [, start])`: an iterator over the captures of each match.
#[lua_fn("string.gmatch", versions = V51..)]
pub(super) fn gmatch<'a>(lua: &'a Lua, subject: Str<'a>, text: Str<'a>) -> Result<Function<'a>> {
    let start = if lua.rules().data.gmatch_start { lua.arg(3)? } else { None };
    let len = subject.as_bytes().len();
    let progress = Progress { at: start_offset(start.unwrap_or(1), len).min(len + 1), after_match: false };
    NEXT_MATCH.closure(lua, &[subject.into(), text.into(), progress.to_value(lua)])
}

#[lua_fn]
fn next_match(lua: &Lua) -> Result<Pushed> {
    // The debug library can replace upvalues with anything.
    let (Value::Str(subject), Value::Str(text)) = (lua.upvalue(1), lua.upvalue(2)) else {
        return Ok(Pushed(0));
    };
    let mut patterns = Patterns::of(lua);
    let pattern = patterns.compile(lua, text, Caret::Literal)?;
    let mut search = Search::new(lua, subject.as_bytes(), &pattern, &mut patterns.matcher);
    let mut progress = Progress::from_value(lua.upvalue(3));
    let Some(found) = search.next(&mut progress)? else { return Ok(Pushed(0)) };
    lua.set_upvalue(3, progress.to_value(lua));
    search.push_captures_or_whole(&found).map(Pushed)
}
