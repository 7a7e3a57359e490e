//! Numbers for threads and frames, which keep none of them alive.

use std::cell::Cell;

use vm::{Frame, FunctionKind, Lua, Thread, ThreadStatus, Value};

use super::registry::thread_ids;
use super::show;
use crate::{MAIN_THREAD, ThreadId};

const MAX_SUSPENDED: usize = 1000;

#[derive(Default)]
struct NumberedCoroutines(Cell<u32>);

/// A frame, whatever is called on top of it.
#[derive(Clone, Copy)]
pub struct FrameId {
    pub thread: ThreadId,
    pub position: usize,
}

impl FrameId {
    pub fn find(self, lua: &Lua) -> Option<Frame<'_>> {
        find(lua, self.thread)?.frame_at(lua, self.position)
    }
}

/// If memory is too short to record a new number, it finds nothing.
pub fn id<'a>(lua: &'a Lua, thread: Thread<'a>) -> ThreadId {
    if thread.is_main(lua) {
        return MAIN_THREAD;
    }
    if let Ok(Value::Float(known)) = thread_ids(lua).map(|ids| ids.get(thread)) {
        return known as ThreadId;
    }
    let count = &lua.extension::<NumberedCoroutines>().0;
    count.update(|count| count + 1);
    let id = MAIN_THREAD + count.get();
    let _ = thread_ids(lua)
        .and_then(|ids| ids.set_int(lua, id.into(), thread).and(ids.set(lua, thread, f64::from(id))));
    id
}

pub fn find(lua: &Lua, id: ThreadId) -> Option<Thread<'_>> {
    if id == MAIN_THREAD {
        return Some(lua.main_thread());
    }
    if let Value::Thread(thread) = thread_ids(lua).ok()?.get_int(id.into()) { Some(thread) } else { None }
}

pub fn innermost_lua_frame<'a>(lua: &'a Lua, thread: Thread<'a>) -> Option<FrameId> {
    let position = thread.frames(lua).find(is_lua)?.position()?;
    Some(FrameId { thread: id(lua, thread), position })
}

fn is_lua(frame: &Frame<'_>) -> bool {
    frame.function().is_some_and(|function| function.info().kind != FunctionKind::Native)
}

pub fn list(lua: &Lua) -> Vec<crate::Thread> {
    let mut suspended = 0;
    let newest_first = lua.threads().rev().filter(|thread| match thread.status(lua) {
        ThreadStatus::Suspended => {
            suspended += 1;
            suspended <= MAX_SUSPENDED
        }
        other => other != ThreadStatus::Dead,
    });
    let threads: Vec<_> = newest_first.collect();
    threads
        .into_iter()
        .rev()
        .map(|thread| crate::Thread { id: id(lua, thread), name: name(lua, thread) })
        .collect()
}

pub fn name<'a>(lua: &'a Lua, thread: Thread<'a>) -> String {
    if thread.is_main(lua) {
        return "main".into();
    }
    let body = thread.frames(lua).filter(is_lua).last().and_then(Frame::function);
    let definition = body.map(|body| format!(" <{}>", show::definition(lua, body))).unwrap_or_default();
    format!("coroutine {}{definition} ({})", id(lua, thread), <&str>::from(thread.status(lua)))
}
