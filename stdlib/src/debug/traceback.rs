//! Tracebacks.

use std::ops::Range;

use frontends::short_source;
use semantics::rules::library::{Elision, TracebackNames};
use vm::{Frame, FunctionInfo, FunctionKind, Thread};

use super::info::LOST_FUNCTION;
use super::{Level, thread_argument};
use crate::argument::{to_integer, until_nul};
use crate::function_name::global_name;
use crate::prelude::*;

const HEADING: &[u8] = b"stack traceback:";

/// `debug.traceback([thread,] [message [, level]])`: a message that is not text is returned untouched.
#[lua_fn("debug.traceback", versions = V51..)]
pub(super) fn debug_traceback(lua: &mut Lua) -> Result<usize> {
    let (thread, first) = thread_argument(lua);
    let default_level = i32::from(thread == lua.running());
    if lua.rules().library.traceback_concatenates {
        return append_traceback(lua, default_level);
    }
    let message = lua.to_str(lua.get(first))?;
    if message.is_none() && !lua.get(first).is_nil() {
        return lua.get(first).push_all(lua);
    }
    let level = lua.arg::<Option<i32>>(first + 1)?.unwrap_or(default_level);
    let level = usize::try_from(level).unwrap_or(usize::MAX);
    traceback(lua, thread, message.map(Str::as_bytes), level).push_all(lua)
}

/// Concatenates whatever arguments are left, once a level is taken off their end, with the traceback.
fn append_traceback(lua: &mut Lua, default_level: i32) -> Result<usize> {
    let (thread, first) = thread_argument(lua);
    let given_level = to_integer(lua, lua.get(first + 1));
    if given_level.is_some() {
        lua.pop();
    }
    let has_message = lua.top() >= first;
    if has_message && lua.to_str(lua.get(first))?.is_none() {
        return Ok(1);
    }
    let level = given_level.map_or(default_level, |level| level as i32);
    let mut text = bytes![if has_message { "\n" } else { "" }, HEADING];
    for _ in level..0 {
        text.try_reserve(64).map_err(|_| lua.out_of_memory())?;
        describe_level(lua, Level::Lost, &mut text);
    }
    describe_levels(lua, thread, level.max(0) as usize, &mut text);
    text.push_all(lua)?;
    lua.concat(lua.top() + 1 - first)?;
    Ok(1)
}

/// The calls that are active in `thread`, from `level` outwards, after `message`.
pub fn traceback<'a>(lua: &'a Lua, thread: Thread<'a>, message: Option<&[u8]>, level: usize) -> Vec<u8> {
    let mut text = HEADING.to_vec();
    describe_levels(lua, thread, level, &mut text);
    if let Some(message) = message { bytes![until_nul(message), "\n", text] } else { text }
}

fn describe_levels<'a>(lua: &'a Lua, thread: Thread<'a>, first: usize, text: &mut Vec<u8>) {
    let rules = &lua.rules().library;
    let frames = thread.frames(lua);
    let depth = frames.clone().count();
    let elided = elided_levels(rules.traceback_elision, first, depth).unwrap_or(depth..depth);
    for frame in frames.clone().take(elided.start).skip(first) {
        describe_level(lua, frame.into(), text);
    }
    if elided.is_empty() {
        return;
    }
    text.extend(b"\n\t...");
    if rules.traceback_counts_elided {
        // The references count one level too few.
        text.extend(format!("\t(skipping {} levels)", elided.len() - 1).bytes());
    }
    for frame in frames.skip(elided.end) {
        describe_level(lua, frame.into(), text);
    }
}

fn elided_levels(elision: Elision, first: usize, depth: usize) -> Option<Range<usize>> {
    let (start, kept_at_end) = match elision {
        Elision::FromLevel12 => (first.max(12), 10),
        Elision::FromLevel11 if first <= 11 => (11, 11),
        Elision::FromLevel11 => return None,
        Elision::AfterTenShown => (first.checked_add(10)?, 11),
    };
    // The dots never stand for a single level.
    Some(start..depth.saturating_sub(kept_at_end)).filter(|levels| levels.len() > 1)
}

fn describe_level<'a>(lua: &'a Lua, level: Level<'a>, text: &mut Vec<u8>) {
    let rules = &lua.rules().library;
    let frame = level.frame();
    let info = frame.and_then(Frame::function).map_or(LOST_FUNCTION, Function::info);
    let source = short_source(info.source, lua.rules());
    text.extend(bytes!["\n\t", source, ":"]);
    if let Some(line @ 1..) = frame.and_then(Frame::current_line) {
        text.extend(format!("{line}:").bytes());
    }
    text.extend(match (frame.and_then(|frame| function_name(lua, frame, &info)), info.kind) {
        (Some(name), _) => bytes![" in ", name],
        (None, FunctionKind::Main) => bytes![" in main chunk"],
        (None, FunctionKind::Lua) => bytes![" in function <", source, format!(":{}>", info.line_defined)],
        (None, FunctionKind::Native) => bytes![" ", rules.traceback_unknown_function],
    });
    if rules.info_options.contains('t') && frame.is_some_and(Frame::is_tail_call) {
        text.extend(b"\n\t(...tail calls...)");
    }
}

/// Such as `function 'print'` or `local 'f'`.
fn function_name<'a>(lua: &'a Lua, frame: Frame<'a>, info: &FunctionInfo<'_>) -> Option<Vec<u8>> {
    let by_call = || frame.name().map(|name| (name.kind, name.name));
    let global = || Some(("function", global_name(lua, frame.function()?)?));
    let (kind, name) = match lua.rules().library.traceback_names {
        TracebackNames::Plain if info.kind == FunctionKind::Native => {
            ("function", by_call().or_else(global)?.1)
        }
        TracebackNames::Plain => ("function", by_call()?.1),
        TracebackNames::GlobalFirst => global().or_else(by_call)?,
        TracebackNames::CallFirst if info.kind == FunctionKind::Main => by_call()?,
        TracebackNames::CallFirst => by_call().or_else(global)?,
    };
    Some(bytes![kind, " '", until_nul(vm::abridged(&name)), "'"])
}
