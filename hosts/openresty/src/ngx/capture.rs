//! Subrequests.

use std::rc::Rc;

use stdlib::kit::*;
use tokio::task::JoinSet;
use vm::host::Anchor;

use super::{count_arguments, gather, method_named, owned, query, request_in};
use crate::http::{self, Body, Parting, Request, Role};
use crate::uri;
use crate::worker::{self, Ending, Phase, Reply, wait};

pub const FUNCTIONS: &[Declaration] = &[CAPTURE, CAPTURE_MULTI];

/// `ngx.location.capture(uri [, options])`.
#[lua_fn("location.capture")]
fn capture(lua: &mut Lua) -> Result<usize> {
    run(lua, |lua, parent| {
        count_arguments(lua, 1..=2)?;
        Ok(vec![prepare(lua, parent, lua.get(1), lua.get(2))?])
    })
}

/// `ngx.location.capture_multi{{uri [, options]}, ...}`.
#[lua_fn("location.capture_multi")]
fn capture_multi(lua: &mut Lua) -> Result<usize> {
    run(lua, |lua, parent| {
        let list: Table = lua.arg(1)?;
        lua.check(list.border(lua) > 0, 1, "at least one subrequest should be specified")?;
        let one = |index| match list.get_int(index) {
            Value::Table(pair) => prepare(lua, parent, pair.get_int(1), pair.get_int(2)),
            _ => Err(lua.error(format!("the query argument {index} is not a table"))),
        };
        (1..=list.border(lua)).map(one).collect()
    })
}

fn run(lua: &mut Lua, make: impl FnOnce(&Lua, &Request) -> Result<Vec<Rc<Request>>>) -> Result<usize> {
    wait(lua, |lua, context| {
        let children = make(lua, &*request_in(lua, context, Phase::responds)?)?;
        Ok(Ok(async move {
            // As tasks they start once the state is free, and end if the parent does.
            let mut tasks = JoinSet::new();
            for child in &children {
                tasks.spawn_local(http::subrequest(child.clone()));
            }
            tasks.join_all().await;
            Reply::with(move |lua| {
                if let Some(parting) = children.iter().find_map(|child| child.transfer.borrow().parting) {
                    let code =
                        if let Parting::Status(status) = parting { status.into() } else { http::ERROR };
                    return Err(worker::end(lua, &worker::context(), Ending::Exit(code)));
                }
                lua.check_stack(children.len(), "too many subrequests")?;
                children.iter().try_for_each(|child| describe(lua, child).map(|result| lua.push(result)))?;
                Ok(children.len())
            })
        }))
    })
}

fn prepare<'a>(lua: &'a Lua, parent: &Request, target: Value<'a>, options: Value<'a>) -> Result<Rc<Request>> {
    let options = match options {
        Value::Table(options) => Some(options),
        Value::Nil => None,
        other => {
            return Err(lua.error(format!("expecting table as the options, but got {}", other.type_name())));
        }
    };
    let option = |name| options.map_or(Value::Nil, |options| options.get_field(lua, name));
    let bad = |name| lua.error(format!("Bad {name} option value"));
    let target = owned(lua, target)?.ok_or_else(|| lua.type_error(1, "string"))?;
    let unsafe_uri = || lua.error(format!("unsafe uri in argument #1: {}", target.escape_ascii()));
    let (path, given) = http::split_target(&target).ok_or_else(unsafe_uri)?;
    let method = match option("method") {
        Value::Nil => "GET".into(),
        code => method_named(lua, code.as_number().ok_or_else(|| bad("method"))?.to_float())?,
    };
    let inherits_body = method == "POST" || method == "PUT" || option("always_forward_body").is_truthy();
    let query = uri::join_queries(&given, &query::from_value(lua, 2, option("args"))?);
    let child = parent
        .child(Role::Captured, method, path, query)
        .ok_or_else(|| lua.error("failed to issue subrequest: -1"))?;
    for (name, value) in child.headers.take().iter().cloned() {
        child.headers.borrow_mut().add_for_lua(name, value);
    }
    let copied = |name| child.headers.borrow().get(name).cloned();
    if copied("Content-Length").is_some_and(|length| http::content_length(&length).is_none()) {
        return Err(lua.error("failed to adjust the subrequest: -1"));
    } else if let Some(host) = copied("Host").as_ref().and_then(http::host_name) {
        child.host.replace(host);
    }
    // It runs in this state, whatever its own location says.
    child.state.replace(parent.state.borrow().clone());
    let body = match option("body") {
        Value::Nil => None,
        given => Some(owned(lua, given)?.ok_or_else(|| bad("body"))?),
    };
    let inherited = parent.body.borrow().clone();
    match body {
        Some(body) => child.set_body(Body::Memory(body)),
        None if !inherits_body && parent.body_length() > Some(0) => child.drop_body(),
        None if parent.head.is_chunked && inherited.len().is_some() => child.set_body(inherited),
        None if parent.head.is_chunked => {}
        None if matches!(inherited, Body::Discarded) => drop(child.body.take()),
        None if matches!(inherited, Body::Emptied) => {
            drop(child.body.replace(Body::Memory(Default::default())))
        }
        None => {}
    }

    if option("share_all_vars").is_truthy() {
        child.variables.get_or_init(|| parent.variables().clone());
    } else if option("copy_all_vars").is_truthy() {
        child.variables().replace(parent.variables().borrow().clone());
    }
    match option("vars") {
        Value::Table(variables) => variables.entries(lua).try_for_each(|(name, value)| {
            let (name, value) = owned(lua, name)?.zip(owned(lua, value)?).ok_or_else(|| bad("vars"))?;
            child.set_variable(&name.to_ascii_lowercase(), Some(value)).map_err(|problem| lua.error(problem))
        })?,
        Value::Nil => {}
        _ => return Err(bad("vars")),
    }
    match option("ctx") {
        Value::Table(table) => drop(child.table.replace(Some(Anchor::new(lua, table)))),
        Value::Nil => {}
        _ => return Err(bad("ctx")),
    }
    Ok(child)
}

fn describe<'a>(lua: &'a Lua, child: &Request) -> Result<Table<'a>> {
    let (result, headers) = (lua.table(0, 4)?, lua.table(0, 0)?);
    let (mut response, transfer) = (child.response.take(), child.transfer.take());
    response.modified.take_if(|_| !matches!(response.status, 200 | 204 | 206 | 304));
    for (name, value) in response.headers.iter() {
        gather(lua, headers, name, lua.string(value)?.into())?;
    }
    for name in ["Content-Type", "Last-Modified"] {
        if let Some(value) = response.unlisted(name.as_bytes()) {
            headers.set_field(lua, name, lua.string(value)?)?;
        }
    }
    if let Some(length) = response.length.filter(|_| !response.lists_length) {
        headers.set_field(lua, "Content-Length", length as f64)?;
    }
    let status = Some(response.status).filter(|status| *status != 0).or(response.forced_status);
    result.set_field(lua, "status", f64::from(status.unwrap_or(500)))?;
    result.set_field(lua, "truncated", transfer.is_truncated)?;
    result.set_field(lua, "body", lua.string(&transfer.gathered)?)?;
    result.set_field(lua, "header", headers)?;
    Ok(result)
}
