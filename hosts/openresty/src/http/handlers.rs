//! Running the Lua code of a phase, and what follows from the way it ends.

use std::ops::ControlFlow::{self, Break, Continue};
use std::rc::Rc;

use vm::{Lua, Results, Value};

use super::phases::Next;
use super::{Request, Role, status};
use crate::config::Code;
use crate::log::{self, Level};
use crate::worker::{self, Binding, Context, Ending, Phase, enter};

const OK: i32 = 0;
pub const ERROR: i32 = -1;
const DECLINED: i32 = -5;

/// Continues if the next phase is to follow.
pub async fn run(request: &Rc<Request>, phase: Phase, code: &Code) -> ControlFlow<Next> {
    let settings = &request.settings().handlers;
    if settings.needs_body
        && let Err(status) = Box::pin(request.read_body()).await
    {
        return Break(Next::Status(status));
    }
    request.on_abort.take();
    let stayed_open = request.connection.stays_open.get();
    let context = Context::new(phase, Some(request.clone()));
    let running = worker::run(&context, |lua| code.push(lua, Some(request)).map(|()| 0));
    let ending = match settings.watches_client && !request.is_subrequest() {
        true => {
            tokio::select! { biased; ending = running => ending, never = Box::pin(watch_client(request, &context)) => never }
        }
        false => running.await,
    };
    if let Err(error) = request.finish_new_body() {
        log::write_for(request, Level::Crit, format!("cannot keep the request body in a file: {error}"));
        return Break(Next::Status(500));
    }
    if ending.is_none() && phase != Phase::Content {
        request.forget_failed_head(stayed_open);
    }
    match ending {
        // Output that is held does not count as an answer.
        None if phase != Phase::Content && !request.has_sent_head() => Continue(()),
        None => exit(request, phase, OK),
        Some(Ending::Exit(code)) => exit(request, phase, code),
        Some(Ending::Failed) => Break(Next::Status(code.failure_status(request))),
        Some(Ending::Exec(target, query)) => {
            Break(Next::Redirect(target, Some(query).filter(|query| !query.is_empty())))
        }
        Some(Ending::Jump) => {
            request.forget_handlers();
            request.state.replace(Binding::Shared);
            Break(Next::Relocate)
        }
    }
}

/// `code` is a status, or one of nginx's own.
fn exit(request: &Rc<Request>, phase: Phase, code: i32) -> ControlFlow<Next> {
    let has_answered = request.has_sent_head() || request.is_held();
    let status = u16::try_from(code).ok().filter(|status| *status >= 200);
    let mut response = request.response.borrow_mut();
    if !has_answered && response.status == 0 {
        response.status = status.unwrap_or(0);
    }
    drop(response);
    match (code, status) {
        (ERROR, _) if request.role == Role::Captured && request.response.borrow().status == 0 => {
            return Break(Next::Status(500));
        }
        (ERROR, _) => request.abort(),
        (_, Some(status)) if status::drops_client(status) => return Break(Next::Status(status)),
        (_, Some(status @ (204 | 300..))) if !has_answered => return Break(Next::Status(status)),
        (DECLINED, _) if !has_answered => return Continue(()),
        (_, None) if !has_answered && phase != Phase::Content => return Continue(()),
        _ => enter(|lua| request.end_output(lua)),
    }
    Break(Next::Done)
}

/// When the client leaves, starts the function of `ngx.on_abort`, or else ends the handler. It never returns.
async fn watch_client<T>(request: &Rc<Request>, context: &Rc<Context>) -> T {
    request.connection.departure().await;
    log::write_for(request, Level::Info, "client prematurely closed connection");
    match request.on_abort.take() {
        None => context.end(Ending::Exit(499)),
        Some(function) => enter(|lua| {
            let start = |lua: &mut Lua| {
                lua.push(function.value(lua));
                worker::spawn_thread(lua, context, 0)
            };
            worker::call(lua, context, start);
        }),
    }
    std::future::pending().await
}

/// Runs code that may not wait, and gives what `take` makes of its result. The error tells how it ended otherwise.
pub fn call<T>(
    lua: &mut Lua,
    request: &Rc<Request>,
    phase: Phase,
    code: &Code,
    take: impl for<'a> FnOnce(&'a Lua, Value<'a>) -> vm::Result<T>,
) -> Result<T, Ending> {
    let context = Context::new(phase, Some(request.clone()));
    let run = |lua: &mut Lua| {
        code.push(lua, Some(request))?;
        lua.call(0, Results::Exactly(1))?;
        take(lua, lua.pop())
    };
    let result = worker::call(lua, &context, run).ok_or(Ending::Failed)?;
    context.ending.take().map_or(Ok(result), Err)
}

/// As `call` does, for code whose result does not count.
pub fn call_for_effect(lua: &mut Lua, request: &Rc<Request>, phase: Phase, code: &Code) -> Option<Ending> {
    call(lua, request, phase, code, |_, _| Ok(())).err()
}
