//! What the game has in place of the debug library, and the simulation's ways out.

use std::cell::Cell;
use std::time::Instant;

use frontends::short_source;
use stdlib::kit::*;
use stdlib::sys::File;
use vm::{Frame, FunctionKind, Thread};

pub const FUNCTIONS: &[Declaration] = &[STACK, LOCALS, START_PROFILE, STOP_PROFILE, POSITION, WRITE_LINE];

/// The coroutine in the first argument, or else the running one, and the slot of the next argument.
fn subject(lua: &Lua) -> (Thread<'_>, usize) {
    if let Value::Thread(thread) = lua.get(1) { (thread, 2) } else { (lua.running(), 1) }
}

fn count_argument(lua: &Lua, slot: usize, default: usize) -> Result<usize> {
    Ok(lua.arg::<Option<i32>>(slot)?.map_or(default, |count| count.max(0) as usize))
}

/// `debugstack([coroutine,] [level [, top [, bottom]]])`: the innermost and the outermost calls, one to a line.
/// A finalizer gets nil.
#[lua_fn("debugstack")]
fn stack(lua: &Lua) -> Result<Option<Vec<u8>>> {
    if lua.gc_in_finalizer() {
        return Ok(None);
    }
    let (thread, slot) = subject(lua);
    let frames = thread.frames(lua).skip(count_argument(lua, slot, 1)?);
    let (top, bottom) = (count_argument(lua, slot + 1, 12)?, count_argument(lua, slot + 2, 10)?);
    let resumed = frames.clone().count().saturating_sub(bottom);
    let lines = frames.enumerate().filter_map(|(level, frame)| match level {
        _ if level < top || level >= resumed => Some(describe(lua, frame)),
        _ => (level == top).then(|| b"...\n".to_vec()),
    });
    Ok(Some(lines.flatten().collect()))
}

fn describe(lua: &Lua, frame: Frame<'_>) -> Vec<u8> {
    let Some(info) = frame.function().map(Function::info) else { return b"(tail call): ?\n".to_vec() };
    let source = short_source(info.source, lua.rules());
    let line = frame.current_line().map(|line| format!("{line}:")).unwrap_or_default();
    let role = match (frame.name(), info.kind) {
        (Some(name), _) if name.kind != "upvalue" => bytes!["in function `", name.name, "'"],
        (_, FunctionKind::Main) => bytes!["in main chunk"],
        (_, FunctionKind::Lua) => bytes!["in function <", source, format!(":{}>", info.line_defined)],
        (_, FunctionKind::Native) => bytes!["?"],
    };
    bytes![source, ":", line, " ", role, "\n"]
}

/// `debuglocals([coroutine,] [level])`: the variables and upvalues of a call, one to a line. A finalizer gets nil.
#[lua_fn("debuglocals")]
fn locals(lua: &Lua) -> Result<Option<Str<'_>>> {
    (!lua.gc_in_finalizer()).then(|| describe_locals(lua)).transpose()
}

fn describe_locals(lua: &Lua) -> Result<Str<'_>> {
    let (thread, slot) = subject(lua);
    let mut out = Buffer::new();
    let Some(frame) = thread.frame(lua, count_argument(lua, slot, 1)?) else { return out.to_str(lua) };
    let upvalues =
        (1..).map_while(|n| frame.function()?.upvalue(n)).filter_map(|(name, value)| Some((name?, value)));
    for (name, value) in (1..).map_while(|n| frame.local(n)).chain(upvalues) {
        out.extend(lua, &bytes![name, " = "])?;
        match value {
            Value::Str(text) => {
                [b"\"", text.as_bytes(), b"\""].iter().try_for_each(|piece| out.extend(lua, piece))?
            }
            Value::Nil => out.extend(lua, b"nil")?,
            Value::Bool(truth) => out.extend(lua, truth.to_string().as_bytes())?,
            _ if out.append(lua, value)? => {}
            _ => out.extend(lua, &bytes!["<", value.type_name(), ">"])?,
        }
        out.push(lua, b'\n')?;
    }
    out.to_str(lua)
}

/// Real time, since add-ons loop until enough of it has passed.
struct Stopwatch(Cell<Instant>);

impl Default for Stopwatch {
    fn default() -> Stopwatch {
        Stopwatch(Cell::new(Instant::now()))
    }
}

#[lua_fn("debugprofilestart")]
fn start_profile(lua: &Lua) {
    lua.extension::<Stopwatch>().0.set(Instant::now());
}

#[lua_fn("debugprofilestop")]
fn stop_profile(lua: &Lua) -> f64 {
    lua.extension::<Stopwatch>().0.get().elapsed().as_secs_f64() * 1e3
}

/// The chunk and the line of the function at a level, if that is a Lua function.
#[lua_fn("game.position")]
fn position(lua: &Lua, level: i32) -> (Option<&[u8]>, Option<u32>) {
    let frame = lua.running().frame(lua, level as usize);
    (
        frame.and_then(Frame::function).map(|function| function.info().source),
        frame.and_then(Frame::current_line),
    )
}

#[lua_fn("game.write_line")]
fn write_line(lua: &Lua, text: &[u8]) {
    _ = File::stdout().write_all(&[text, b"\n"]);
    if lua.rules().library.print_flushes {
        _ = File::stdout().flush();
    }
}
