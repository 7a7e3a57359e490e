//! `ngx.req`.

use bytes::Bytes;
use stdlib::kit::*;

use super::headers::{each_value, list_headers};
use super::{control, count_arguments, method_named, query, request, request_in, tcp};
use crate::config::path_of;
use crate::http::{self, Body, BodyFile, Spool};
use crate::uri;
use crate::worker::{self, Ending, Phase, Reply, end, wait};

pub const FUNCTIONS: &[Declaration] = &[
    GET_METHOD,
    SET_METHOD,
    HTTP_VERSION,
    START_TIME,
    IS_INTERNAL,
    RAW_HEADER,
    GET_HEADERS,
    SET_HEADER,
    CLEAR_HEADER,
    SET_URI,
    GET_URI_ARGS,
    SET_URI_ARGS,
    GET_POST_ARGS,
    READ_BODY,
    DISCARD_BODY,
    GET_BODY_DATA,
    GET_BODY_FILE,
    SET_BODY_DATA,
    SET_BODY_FILE,
    INIT_BODY,
    APPEND_BODY,
    FINISH_BODY,
    tcp::OF_REQUEST,
];

#[lua_fn("req.get_method")]
fn get_method(lua: &Lua) -> Result<Str<'_>> {
    lua.string(&*request(lua)?.method.borrow())
}

#[lua_fn("req.set_method")]
fn set_method(lua: &Lua, code: f64) -> Result<()> {
    request(lua)?.method.replace(method_named(lua, code)?);
    Ok(())
}

#[lua_fn("req.http_version")]
fn http_version(lua: &Lua) -> Result<f64> {
    Ok(if request(lua)?.head.is_http11 { 1.1 } else { 1.0 })
}

#[lua_fn("req.start_time")]
fn start_time(lua: &Lua) -> Result<f64> {
    Ok(crate::time::to_seconds(request(lua)?.start))
}

#[lua_fn("req.is_internal")]
fn is_internal(lua: &Lua) -> Result<bool> {
    Ok(request(lua)?.route.is_internal.get())
}

#[lua_fn("req.raw_header")]
fn raw_header(lua: &Lua, omits_line: bool) -> Result<Str<'_>> {
    let raw = &request(lua)?.head.raw;
    lua.string(if omits_line { uri::split(raw, b'\n').1.unwrap_or_default() } else { raw })
}

/// `ngx.req.get_headers([most [, raw]])`.
#[lua_fn("req.get_headers")]
fn get_headers(lua: &Lua, most: Option<i64>, is_raw: bool) -> Result<Pushed> {
    list_headers(lua, request(lua)?.headers.borrow().iter(), most, is_raw)
}

#[lua_fn("req.set_header")]
fn set_header(lua: &Lua) -> Result<()> {
    change_header(lua, false)
}

#[lua_fn("req.clear_header")]
fn clear_header(lua: &Lua) -> Result<()> {
    count_arguments(lua, 1..=1)?;
    change_header(lua, false)
}

#[lua_fn("req.add_header")]
pub fn add_header(lua: &Lua) -> Result<()> {
    change_header(lua, true)
}

fn change_header(lua: &Lua, adds: bool) -> Result<()> {
    let request = request(lua)?;
    let name = Bytes::copy_from_slice(lua.arg(1)?);
    let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
    let refusal = || lua.error("failed to set header");
    let mut headers = request.headers.borrow_mut();
    each_value(lua, 2, |is_first, value| {
        let given = Some(&value).filter(|value| !value.is_empty());
        if !request.head.reaches_headers || request.response.borrow().status == 400 {
            return Ok(());
        } else if is("Host") {
            let host = given.map(|value| http::host_name(value).ok_or_else(refusal)).transpose()?;
            request.host.replace(host.unwrap_or_default());
        } else if is("Content-Length") && given.is_some_and(|value| http::content_length(value).is_none()) {
            return Err(refusal());
        }
        match (is_first && !adds, given.is_some()) {
            (true, true) => headers.set(name.clone(), value),
            (true, false) => headers.remove(&name),
            (false, false) if !http::Headers::is_single(&name) => {}
            (false, _) => headers.add_for_lua(name.clone(), value),
        }
        Ok(())
    })
}

/// `ngx.req.set_uri(path [, jump [, binary]])`.
#[lua_fn("req.set_uri")]
fn set_uri(lua: &Lua, path: &[u8], jumps: bool, is_binary: bool) -> Result<()> {
    count_arguments(lua, 1..=3)?;
    let context = worker::context();
    let request = request_in(lua, &context, |phase| !jumps || phase == Phase::Rewrite)?;
    if path.is_empty() {
        return Err(lua.error("attempt to use zero-length uri"));
    } else if !is_binary {
        control::refuse_control_bytes(lua, path, "uri")?;
    }
    request.set_path(Bytes::copy_from_slice(path));
    request.route.has_moved.update(|has_moved| has_moved || !jumps);
    if jumps { Err(end(lua, &context, Ending::Jump)) } else { Ok(()) }
}

/// `ngx.req.get_uri_args([most [, table]])`: the table is emptied, and takes the place of a new one.
#[lua_fn("req.get_uri_args")]
#[lua_fn("req.get_query_args")]
fn get_uri_args<'a>(lua: &'a Lua, most: Option<i64>, given: Option<Table<'a>>) -> Result<Pushed> {
    let pushed = query::decode_args(lua, &request(lua)?.query.borrow(), most)?;
    let slot = lua.top() + 1 - pushed.0;
    if let Some(given) = given {
        let keys = Vec::from_iter(given.entries(lua).map(|(key, _)| key));
        keys.into_iter().try_for_each(|key| given.set(lua, key, Value::Nil))?;
        lua.arg::<Table>(slot)?.entries(lua).try_for_each(|(key, value)| given.set(lua, key, value))?;
        lua.set(slot, given);
    }
    Ok(pushed)
}

#[lua_fn("req.set_uri_args")]
fn set_uri_args<'a>(lua: &'a Lua, arguments: Value<'a>) -> Result<()> {
    lua.check(!arguments.is_nil(), 1, "string, number, or table expected, but got nil")?;
    request(lua)?.set_query(uri::escape_target(&query::from_value(lua, 1, arguments)?).into());
    Ok(())
}

#[lua_fn("req.get_post_args")]
fn get_post_args(lua: &Lua, most: Option<i64>) -> Result<Pushed> {
    match &*request(lua)?.body.borrow() {
        Body::Unread | Body::Discarded => {
            Err(lua.error("no request body found; maybe you should turn on lua_need_request_body?"))
        }
        Body::Memory(body) => query::decode_args(lua, body, most),
        Body::File(_) => super::failure(lua, "request body in temp file not supported"),
        Body::Taken | Body::Emptied => results(lua, lua.table(0, 0)?),
    }
}

#[lua_fn("req.read_body")]
fn read_body(lua: &mut Lua) -> Result<usize> {
    wait(lua, |lua, context| {
        let request = request_in(lua, context, Phase::responds)?;
        Ok(Ok(async move {
            match request.read_body().await {
                Ok(()) => Reply::Nothing,
                Err(status) => Reply::with(move |lua| {
                    request.connection.stays_open.set(false);
                    Err(end(lua, &worker::context(), Ending::Exit(status.into())))
                }),
            }
        }))
    })
}

#[lua_fn("req.discard_body")]
fn discard_body(lua: &Lua) -> Result<()> {
    request(lua).map(|request| request.discard_body())
}

#[lua_fn("req.get_body_data")]
fn get_body_data(lua: &Lua, most: Option<i64>) -> Result<Option<Str<'_>>> {
    let body = request(lua)?.body_data().filter(|body| !body.is_empty());
    let most = most.filter(|&most| most > 0).map_or(usize::MAX, |most| most as usize);
    body.map(|body| lua.string(&body[..body.len().min(most)])).transpose()
}

#[lua_fn("req.get_body_file")]
fn get_body_file(lua: &Lua) -> Result<Option<Str<'_>>> {
    request(lua)?.body_file().map(|file| lua.string(file.path.as_os_str().as_encoded_bytes())).transpose()
}

/// The running request, which must have done with its own body.
fn with_body_read(lua: &Lua) -> Result<std::rc::Rc<http::Request>> {
    let request = request(lua)?;
    let is_unread = matches!(*request.body.borrow(), Body::Unread | Body::Discarded);
    if is_unread { Err(lua.error("request body not read yet")) } else { Ok(request) }
}

#[lua_fn("req.set_body_data")]
fn set_body_data(lua: &Lua, data: &[u8]) -> Result<()> {
    with_body_read(lua).map(|request| request.set_body(Body::Memory(Bytes::copy_from_slice(data))))
}

/// `ngx.req.set_body_file(path [, remove])`: the file is removed when the request ends.
#[lua_fn("req.set_body_file")]
fn set_body_file(lua: &Lua, path: &[u8], removes: bool) -> Result<()> {
    let (request, path) = (with_body_read(lua)?, path_of(path));
    // The old body would take the file with it, if that is the same.
    let inherits = request.body_file().is_some_and(|own| own.path == path && own.is_temporary.take());
    let failed = |error| lua.error(format!("{path:?}: {}", crate::net::describe_call("open", &error)));
    request.set_body(Body::File(BodyFile::open(path.into(), removes || inherits).map_err(failed)?.into()));
    Ok(())
}

/// `ngx.req.init_body([size])`: a larger body goes to a file.
#[lua_fn("req.init_body")]
fn init_body(lua: &Lua, size: Option<i64>) -> Result<()> {
    let request = with_body_read(lua)?;
    let settings = &request.settings().client;
    let room = size.map_or(Ok(settings.body_buffer), usize::try_from);
    let room = room.map_err(|_| lua.error(format!("bad size argument: {}", size.unwrap_or_default())))?;
    request.new_body.replace(Some(Spool::new(settings, room).into()));
    request.body.replace(Body::Memory(Bytes::new()));
    Ok(())
}

const NOT_BEGUN: &str = "request_body not initialized";

fn unwritten(lua: &Lua, error: std::io::Error) -> vm::Unwind {
    lua.error(format!("fail to write file: {error}"))
}

#[lua_fn("req.append_body")]
fn append_body(lua: &Lua, data: &[u8]) -> Result<()> {
    let request = request(lua)?;
    let mut spool = request.new_body.borrow_mut();
    spool.as_mut().ok_or_else(|| lua.error(NOT_BEGUN))?.add(data).map_err(|error| unwritten(lua, error))
}

#[lua_fn("req.finish_body")]
fn finish_body(lua: &Lua) -> Result<()> {
    let was_begun = request(lua)?.finish_new_body().map_err(|error| unwritten(lua, error))?;
    if was_begun { Ok(()) } else { Err(lua.error(NOT_BEGUN)) }
}
