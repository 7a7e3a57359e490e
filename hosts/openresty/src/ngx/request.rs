//! `ngx.req`.

use bytes::Bytes;
use stdlib::kit::*;

use super::fields::{assign_header, list_headers};
use super::{control, count_arguments, method_named, query, request, request_in, tcp};
use crate::config::path_of;
use crate::http::Body;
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
    Ok(request(lua)?.is_internal.get())
}

#[lua_fn("req.raw_header")]
fn raw_header(lua: &Lua, omits_line: bool) -> Result<Str<'_>> {
    let raw = &request(lua)?.head.raw;
    lua.string(if omits_line { uri::split(raw, b'\n').1.unwrap_or_default() } else { raw })
}

/// `ngx.req.get_headers([most [, raw]])`.
#[lua_fn("req.get_headers")]
fn get_headers(lua: &Lua, most: Option<i64>, is_raw: bool) -> Result<Pushed> {
    list_headers(lua, &request(lua)?.headers.borrow(), most, is_raw)
}

#[lua_fn("req.set_header")]
fn set_header(lua: &Lua, name: &[u8]) -> Result<()> {
    let request = request(lua)?;
    assign_header(lua, &mut request.headers.borrow_mut(), Bytes::copy_from_slice(name), 2, false)?;
    if name.eq_ignore_ascii_case(b"Host") {
        request
            .host
            .replace(request.headers.borrow().get(name).and_then(crate::http::host_name).unwrap_or_default());
    }
    Ok(())
}

#[lua_fn("req.add_header")]
pub fn add_header(lua: &Lua, name: &[u8]) -> Result<()> {
    assign_header(lua, &mut request(lua)?.headers.borrow_mut(), Bytes::copy_from_slice(name), 2, true)
}

#[lua_fn("req.clear_header")]
fn clear_header(lua: &Lua, name: &[u8]) -> Result<()> {
    request(lua)?.headers.borrow_mut().remove(name);
    Ok(())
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
    request.has_moved.set(true);
    if jumps { Err(end(lua, &context, Ending::Jump)) } else { Ok(()) }
}

#[lua_fn("req.get_uri_args")]
#[lua_fn("req.get_query_args")]
fn get_uri_args(lua: &Lua, most: Option<i64>) -> Result<Pushed> {
    query::decode_args(lua, &request(lua)?.query.borrow(), most)
}

#[lua_fn("req.set_uri_args")]
fn set_uri_args<'a>(lua: &'a Lua, arguments: Value<'a>) -> Result<()> {
    request(lua)?.query.replace(uri::escape_target(&query::from_value(lua, 1, arguments)?).into());
    Ok(())
}

#[lua_fn("req.get_post_args")]
fn get_post_args(lua: &Lua, most: Option<i64>) -> Result<Pushed> {
    match &*request(lua)?.body.borrow() {
        Body::Unread => {
            Err(lua.error("no request body found; maybe you should turn on lua_need_request_body?"))
        }
        Body::Read(body) => query::decode_args(lua, body, most),
        Body::Taken => results(lua, lua.table(0, 0)?),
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

/// The connection drops what is unread when the request is done.
#[lua_fn("req.discard_body")]
fn discard_body(lua: &Lua) -> Result<()> {
    let request = request(lua)?;
    if matches!(*request.body.borrow(), Body::Unread) {
        request.body.replace(Body::Taken);
    }
    Ok(())
}

#[lua_fn("req.get_body_data")]
fn get_body_data(lua: &Lua, most: Option<i64>) -> Result<Option<Str<'_>>> {
    let body = request(lua)?.body_data().filter(|body| !body.is_empty());
    let most = most.filter(|&most| most > 0).map_or(usize::MAX, |most| most as usize);
    body.map(|body| lua.string(&body[..body.len().min(most)])).transpose()
}

/// A body is always in memory.
#[lua_fn("req.get_body_file")]
fn get_body_file(lua: &Lua) -> Result<Value<'_>> {
    request(lua).map(|_| Value::Nil)
}

/// The running request, which must have done with its own body.
fn with_body_read(lua: &Lua) -> Result<std::rc::Rc<crate::http::Request>> {
    let request = request(lua)?;
    let is_unread = matches!(*request.body.borrow(), Body::Unread);
    if is_unread { Err(lua.error("request body not read yet")) } else { Ok(request) }
}

#[lua_fn("req.set_body_data")]
fn set_body_data(lua: &Lua, data: &[u8]) -> Result<()> {
    with_body_read(lua).map(|request| request.set_body(Bytes::copy_from_slice(data)))
}

/// `ngx.req.set_body_file(path [, remove])`.
#[lua_fn("req.set_body_file")]
fn set_body_file(lua: &Lua, path: &[u8], removes: bool) -> Result<()> {
    let (request, path) = (with_body_read(lua)?, path_of(path));
    let failed = |error| lua.error(format!("{path:?}: {}", crate::net::describe_call("open", &error)));
    request.set_body(std::fs::read(path).map_err(failed)?.into());
    if removes { std::fs::remove_file(path).map_err(failed) } else { Ok(()) }
}

#[lua_fn("req.init_body")]
fn init_body(lua: &Lua) -> Result<()> {
    with_body_read(lua)?.new_body.replace(Some(Vec::new()));
    Ok(())
}

const NOT_BEGUN: &str = "request_body not initialized";

#[lua_fn("req.append_body")]
fn append_body(lua: &Lua, data: &[u8]) -> Result<()> {
    request(lua)?.new_body.borrow_mut().as_mut().ok_or_else(|| lua.error(NOT_BEGUN))?.extend(data);
    Ok(())
}

#[lua_fn("req.finish_body")]
fn finish_body(lua: &Lua) -> Result<()> {
    let request = request(lua)?;
    request.set_body(request.new_body.take().ok_or_else(|| lua.error(NOT_BEGUN))?.into());
    Ok(())
}
