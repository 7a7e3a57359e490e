//! `ngx.thread`.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use stdlib::kit::*;
use vm::Thread;

use super::failure;
use crate::worker::{self, Context, LightThread, Outcome, Phase, Reply};

pub const FUNCTIONS: &[Declaration] = &[SPAWN, WAIT, KILL];

/// `ngx.thread.spawn(f, ...)`: it runs at once, as far as its first wait.
#[lua_fn("thread.spawn")]
fn spawn(lua: &mut Lua) -> Result<usize> {
    if lua.take_waking() {
        return Ok(1);
    }
    let context = worker::context();
    context.phase.check(lua, Phase::waits)?;
    lua.arg::<Function>(1)?;
    if worker::spawn_thread(lua, &context, lua.top() - 1)? { Err(lua.park()) } else { Ok(1) }
}

/// The light thread in `slot`, with its key among the context's. None if it is no longer there.
fn find(lua: &Lua, context: &Context, slot: usize) -> Result<Option<(usize, Rc<LightThread>)>> {
    let address = Value::from(lua.arg::<Thread>(slot)?).address().unwrap_or_default();
    Ok(context.threads.borrow().get(&address).map(|thread| (address, thread.clone())))
}

fn is_dead(lua: &Lua, slot: usize) -> bool {
    let Value::Thread(thread) = lua.get(slot) else { return false };
    thread.status(lua) == vm::ThreadStatus::Dead || was_killed(lua, thread)
}

/// A killed thread stays where it was parked, so a mark tells it from a live one.
fn was_killed<'a>(lua: &'a Lua, thread: Thread<'a>) -> bool {
    killed(lua).is_ok_and(|killed| killed.get(thread).is_truthy())
}

fn killed(lua: &Lua) -> Result<Table<'_>> {
    let killed = registry_table(lua, "ngx killed threads")?;
    if killed.metatable().is_none() {
        killed.set_field(lua, "__mode", lua.string("k")?)?;
        lua.set_metatable(killed.into(), Some(killed));
    }
    Ok(killed)
}

/// `ngx.thread.wait(thread, ...)`: the outcome of the first to end.
#[lua_fn("thread.wait")]
fn wait(lua: &mut Lua) -> Result<usize> {
    worker::wait(lua, |lua, context| {
        lua.check(lua.top() > 0, 1, "at least one coroutine should be specified")?;
        let mut threads = Vec::new();
        for slot in 1..=lua.top() {
            match find(lua, context, slot)? {
                Some(found) if found.1.is_child_of_running() => threads.push(found),
                Some(_) => return Err(lua.error("only the parent coroutine can wait on the thread")),
                None if is_dead(lua, slot) => {}
                None => return Err(lua.error("attempt to wait on a coroutine that is not a user thread")),
            }
        }
        if threads.is_empty() {
            return Ok(Err(Reply::failure("already waited or killed")));
        }
        let context = context.clone();
        Ok(Ok(poll_fn(move |task| {
            let Some((address, thread)) = threads.iter().find(|(_, thread)| thread.is_done()) else {
                threads.iter().for_each(|(_, thread)| thread.waiter.set(Some(task.waker().clone())));
                return Poll::Pending;
            };
            context.threads.borrow_mut().remove(address);
            let Some(Outcome(has_returned, values)) = thread.outcome.take() else {
                return Poll::Ready(Reply::failure("already waited or killed"));
            };
            Poll::Ready(Reply::with(move |lua| {
                lua.push(has_returned);
                Ok(1 + values.push(lua)?)
            }))
        })))
    })
}

#[lua_fn("thread.kill")]
fn kill<'a>(lua: &'a Lua, coroutine: Thread<'a>) -> Result<Pushed> {
    let context = worker::context();
    context.phase.check(lua, Phase::waits)?;
    let Some((address, thread)) = find(lua, &context, 1)? else {
        return failure(lua, if is_dead(lua, 1) { "already waited or killed" } else { "not user thread" });
    };
    if !thread.is_child_of_running() {
        return failure(lua, "killer not parent");
    }
    context.threads.borrow_mut().remove(&address);
    if thread.is_done() {
        return failure(lua, "already terminated");
    }
    thread.kill(&context);
    killed(lua)?.set(lua, coroutine, true)?;
    results(lua, 1)
}

/// Has `coroutine.status` know light threads.
pub fn teach_status(lua: &Lua) -> Result<()> {
    match lua.globals().get_field(lua, "coroutine") {
        Value::Table(library) => register(lua, library, &[STATUS]),
        _ => Ok(()),
    }
}

#[lua_fn("coroutine.status")]
fn status<'a>(lua: &'a Lua, coroutine: Thread<'a>) -> Result<&'static str> {
    Ok(match find(lua, &worker::context(), 1)? {
        Some((_, thread)) if thread.is_done() => "zombie",
        Some(_) => "running",
        None if coroutine.status(lua) == vm::ThreadStatus::Normal && was_killed(lua, coroutine) => "dead",
        None => coroutine.status(lua).into(),
    })
}
