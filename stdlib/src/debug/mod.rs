//! The `debug` library.

mod console;
mod hook;
mod info;
mod objects;
mod traceback;
mod variables;

pub use info::{LOST_FUNCTION, active_lines};
pub use traceback::traceback;
use vm::{Frame, Thread};

use crate::prelude::*;

pub(crate) const LIBRARY: Library = Library::new(
    "debug",
    &[
        console::DEBUG,
        hook::GETHOOK,
        hook::SETHOOK,
        info::GETINFO,
        objects::GETFENV,
        objects::SETFENV,
        objects::GETMETATABLE,
        objects::SETMETATABLE,
        objects::GETUSERVALUE,
        objects::SETUSERVALUE,
        objects::GETREGISTRY,
        traceback::DEBUG_TRACEBACK,
        variables::GETLOCAL,
        variables::SETLOCAL,
        variables::GETUPVALUE,
        variables::SETUPVALUE,
        variables::UPVALUEID,
        variables::UPVALUEJOIN,
        SETCSTACKLIMIT,
    ],
);

/// `debug.setcstacklimit(limit)`: since 5.4.3 it changes nothing, and returns the fixed limit.
#[lua_fn("debug.setcstacklimit", versions = V54)]
fn setcstacklimit(_limit: i32) -> i32 {
    200
}

/// The thread that an optional first argument gives, and the slot of the argument after it.
fn thread_argument(lua: &Lua) -> (Thread<'_>, usize) {
    match lua.get(1) {
        Value::Thread(thread) => (thread, 2),
        _ => (lua.running(), 1),
    }
}

/// What is at one level of a thread's stack.
#[derive(Clone, Copy)]
enum Level<'a> {
    Active(Frame<'a>),
    /// In 5.1, a call of which a tail call left nothing.
    Lost,
}

impl<'a> Level<'a> {
    #[inline(always)]
    fn find(lua: &'a Lua, thread: Thread<'a>, level: i32) -> Option<Self> {
        match usize::try_from(level) {
            Ok(level) => thread.frame(lua, level).map(Self::from),
            Err(_) => lua.rules().library.negative_level_is_tail_call.then_some(Self::Lost),
        }
    }

    fn frame(self) -> Option<Frame<'a>> {
        match self {
            Self::Active(frame) => Some(frame),
            Self::Lost => None,
        }
    }
}

impl<'a> From<Frame<'a>> for Level<'a> {
    fn from(frame: Frame<'a>) -> Self {
        if frame.function().is_some() { Self::Active(frame) } else { Self::Lost }
    }
}
