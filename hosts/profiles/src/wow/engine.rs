//! What makes the simulation's Lua functions behave as the game's, which are written in C++.
//!
//! A script only ever gets a native function that calls one of them. So a tail call of it keeps the script's frame, and
//! the script's line is known for each refusal.

use std::cell::Cell;
use std::time::{Duration, Instant};

use stdlib::kit::*;
use vm::{Alarm, Frame, FunctionKind};

pub const FUNCTIONS: &[Declaration] = &[NATIVE, REFUSE, CALLER, CALLING_FUNCTION, INTERRUPT_IN];

/// How the name of each of the simulation's chunks starts.
const OWN_SOURCE: &[u8] = b"=[game]/";

/// `game.native(body, signature, usage, states)`.
///
/// A signature has a letter for each argument: `n`umber, `s`tring, `t`able, `f`unction, or `.` for anything. A capital
/// allows nil too. Numbers and strings are converted to each other. For any other argument `usage(slot)` gives the text
/// of the error, or nil to let it pass. A first letter `w` is for a widget, which the body gets as `states[widget[0]]`.
#[lua_fn("game.native")]
fn native(lua: &Lua) -> Result<Function<'_>> {
    lua.function(call_body, &[1, 2, 3, 4].map(|slot| lua.get(slot)))
}

fn call_body(lua: &mut Lua) -> Result<usize> {
    for slot in 1.. {
        let Value::Str(signature) = lua.upvalue(2) else { break };
        let Some(&letter) = signature.as_bytes().get(slot - 1) else { break };
        if !converts(lua, slot, letter)? {
            complain(lua, slot)?;
        }
    }
    let arguments = lua.top();
    lua.push(lua.upvalue(1));
    lua.insert(1);
    lua.call(arguments, Results::All)?;
    Ok(lua.top())
}

fn converts(lua: &Lua, slot: usize, letter: u8) -> Result<bool> {
    let converted = match (letter.to_ascii_lowercase(), lua.get(slot)) {
        (b'.', _) | (b'n', Value::Float(_)) | (b's', Value::Str(_)) => return Ok(true),
        (b't', Value::Table(_)) | (b'f', Value::Function(_)) => return Ok(true),
        (_, Value::Nil) => return Ok(letter.is_ascii_uppercase()),
        (b'n', value) => lua.to_number(value).map(|number| number.to_float().into()),
        (b's', value) => lua.to_str(value)?.map(Value::Str),
        (b'w', Value::Table(widget)) if let Value::Table(states) = lua.upvalue(4) => {
            Some(states.get(widget.get_int(0))).filter(|state| state.is_truthy())
        }
        _ => None,
    };
    Ok(converted.map(|value| lua.set(slot, value)).is_some())
}

fn complain(lua: &mut Lua, slot: usize) -> Result<()> {
    (lua.upvalue(3), slot as f64).push_all(lua)?;
    lua.call(1, Results::Exactly(1))?;
    match lua.pop() {
        Value::Str(usage) => Err(lua.arg_error(slot, usage.as_bytes())),
        _ => Ok(()),
    }
}

fn is_own(frame: &Frame<'_>) -> bool {
    frame.function().is_none_or(|function| function.info().source.starts_with(OWN_SOURCE))
}

/// The frames outside the innermost of the simulation's functions that a script has called.
fn outer_frames(lua: &Lua) -> impl Iterator<Item = Frame<'_>> {
    lua.running().frames(lua).skip(1).skip_while(is_own).skip(1)
}

fn is_lua(frame: &Frame<'_>) -> bool {
    frame.function().is_some_and(|function| function.info().kind != FunctionKind::Native)
}

/// `game.refuse(message)`: raises an error at the line of the script that has called the simulation.
#[lua_fn("game.refuse")]
fn refuse(lua: &Lua, message: &[u8]) -> Result<()> {
    let caller = outer_frames(lua).next().filter(|frame| !is_own(frame));
    let position = caller.and_then(|frame| {
        let source = frontends::short_source(frame.function()?.info().source, lua.rules());
        Some(bytes![source, format!(":{}: ", frame.current_line()?)])
    });
    Err(lua.raise(lua.string(bytes![position.unwrap_or_default(), message])?.into()))
}

/// The chunk and the line of the nearest script.
#[lua_fn("game.caller")]
fn caller(lua: &Lua) -> (Option<&[u8]>, Option<u32>) {
    let frame = outer_frames(lua).find(|frame| is_lua(frame) && !is_own(frame));
    (
        frame.and_then(Frame::function).map(|function| function.info().source),
        frame.and_then(Frame::current_line),
    )
}

#[lua_fn("game.calling_function")]
fn calling_function(lua: &Lua) -> Option<Function<'_>> {
    outer_frames(lua).find(is_lua)?.function()
}

/// `game.interrupt_in(seconds)`: whatever runs then fails as at Ctrl-C. Unlike a time limit, that leaves a traceback.
#[lua_fn("game.interrupt_in")]
fn interrupt_in(lua: &Lua, seconds: f64) {
    let interrupter = lua.interrupter();
    let deadline =
        Duration::try_from_secs_f64(seconds).ok().and_then(|delay| Instant::now().checked_add(delay));
    let alarm = deadline.and_then(|deadline| Alarm::set(deadline, move || interrupter.interrupt()).ok());
    lua.extension::<Cell<Option<Alarm>>>().set(alarm);
}

/// The chunks of the calls that an error is about to end, the innermost first. A script handler and a secure call each
/// keep an error from their callers.
pub fn interrupted_sources(lua: &Lua) -> Vec<Vec<u8>> {
    const MAX_FRAMES: usize = 200;
    let is_script = |frame: &Frame<'_>| is_lua(frame) && !is_own(frame);
    let is_barrier = |frame: &Frame<'_>| match is_lua(frame) {
        true => is_own(frame),
        false => frame.name().is_some_and(|name| name.name.starts_with(b"secure") || name.name == b"call_as"),
    };
    let frames = lua.running().frames(lua).take(MAX_FRAMES).skip(1);
    let frames = frames.skip_while(|frame| !is_script(frame) && (is_lua(frame) || !is_barrier(frame)));
    let scripts = frames.take_while(|frame| !is_barrier(frame)).filter(is_script);
    let mut sources =
        Vec::from_iter(scripts.filter_map(|frame| Some(frame.function()?.info().source.to_vec())));
    sources.dedup();
    sources
}
