//! What is read and written as the fields of a table: `ngx.var`, `ngx.header`, `ngx.arg`, `ngx.status` and `ngx.ctx`.

use std::borrow::Cow;

use bytes::Bytes;
use stdlib::kit::*;
use vm::host::Anchor;

use super::{gather, gather_at_most, output, owned, request, request_in};
use crate::http::{self, Headers, Request};
use crate::log::{self, Level};
use crate::worker::{self, Phase};

/// A response has at most one of each. Only the first is always spelled so.
const SINGLE_HEADERS: [&str; 13] = [
    "Content-Type",
    "Content-Length",
    "Location",
    "Server",
    "Date",
    "Content-Encoding",
    "Refresh",
    "Last-Modified",
    "Content-Range",
    "Accept-Ranges",
    "WWW-Authenticate",
    "Expires",
    "ETag",
];

pub fn attach<'a>(lua: &'a Lua, ngx: Table<'a>) -> Result<()> {
    intercept(lua, ngx, &[("__index", GET_FIELD), ("__newindex", SET_FIELD)])?;
    for (name, get, set) in [
        ("var", GET_VARIABLE, SET_VARIABLE),
        ("header", GET_HEADER, SET_HEADER),
        ("arg", GET_ARGUMENT, SET_ARGUMENT),
    ] {
        let table = lua.table(0, 0)?;
        intercept(lua, table, &[("__index", get), ("__newindex", set)])?;
        ngx.set_field(lua, name, table)?;
    }
    Ok(())
}

fn intercept<'a>(lua: &'a Lua, table: Table<'a>, events: &[(&str, Declaration)]) -> Result<()> {
    let metatable = lua.table(0, events.len())?;
    events
        .iter()
        .try_for_each(|(event, function)| metatable.set_field(lua, event, function.closure(lua, &[])?))?;
    lua.set_metatable(table.into(), Some(metatable));
    Ok(())
}

/// Has a new global warn, since all requests share it.
pub fn guard_globals(lua: &Lua) -> Result<()> {
    intercept(lua, lua.globals(), &[("__newindex", SET_GLOBAL)])
}

#[lua_fn]
fn set_global<'a>(lua: &'a Lua, globals: Table<'a>, name: Value<'a>, value: Value<'a>) -> Result<()> {
    if !matches!(worker::context().phase, Phase::Init | Phase::InitWorker) {
        let message = bytes![
            "writing a global Lua variable ('",
            worker::describe(lua, name),
            "') which may lead to race conditions between concurrent requests, so prefer the use of 'local' variables"
        ];
        log::write(Level::Warn, stdlib::traceback(lua, lua.running(), Some(&message), 1));
    }
    globals.set(lua, name, value)
}

fn name_of(key: Value<'_>) -> &[u8] {
    if let Value::Str(name) = key { name.as_bytes() } else { b"" }
}

#[lua_fn]
fn get_field<'a>(lua: &'a Lua, _: Value<'a>, key: Value<'a>) -> Result<Value<'a>> {
    Ok(match name_of(key) {
        b"status" => f64::from(request(lua)?.response.borrow().status).into(),
        b"headers_sent" => request(lua)?.has_sent_head().into(),
        b"is_subrequest" => request(lua)?.is_subrequest().into(),
        b"ctx" => {
            let context = worker::context();
            context.phase.check(lua, |phase| phase != Phase::Init)?;
            let mut table = context.table().borrow_mut();
            match &*table {
                Some(table) => table.value(lua),
                None => table.insert(Anchor::new(lua, lua.table(0, 0)?)).value(lua),
            }
        }
        _ => Value::Nil,
    })
}

#[lua_fn]
fn set_field<'a>(lua: &'a Lua, ngx: Table<'a>, key: Value<'a>, value: Value<'a>) -> Result<()> {
    match name_of(key) {
        b"status" => {
            let (request, status) = (request(lua)?, lua.arg::<i64>(3)?);
            if request.has_sent_head() {
                log::write(Level::Error, "attempt to set ngx.status after sending out response headers");
            } else if (100..1000).contains(&status) {
                let mut response = request.response.borrow_mut();
                (response.status, response.forced_status) = (status as u16, None);
            } else {
                return Err(lua.error(format!("invalid HTTP status code {status}")));
            }
        }
        b"ctx" => {
            let context = worker::context();
            context.phase.check(lua, |phase| phase != Phase::Init)?;
            context.table().replace(Some(Anchor::new(lua, lua.arg::<Table>(3)?)));
        }
        _ => ngx.set(lua, key, value)?,
    }
    Ok(())
}

fn variable_name<'a>(lua: &'a Lua, key: Value<'a>) -> Result<Cow<'a, [u8]>> {
    let name = lua.to_str(key)?.ok_or_else(|| lua.error("bad variable name"))?.as_bytes();
    Ok(if name.iter().any(u8::is_ascii_uppercase) { name.to_ascii_lowercase().into() } else { name.into() })
}

#[lua_fn]
fn get_variable<'a>(lua: &'a Lua, _: Value<'a>, key: Value<'a>) -> Result<Option<Str<'a>>> {
    request(lua)?.variable(&variable_name(lua, key)?).map(|value| lua.string(value)).transpose()
}

#[lua_fn]
fn set_variable<'a>(lua: &'a Lua, _: Value<'a>, key: Value<'a>, value: Value<'a>) -> Result<()> {
    let text = owned(lua, value)?;
    if text.is_none() && !value.is_nil() {
        return Err(lua.error(format!("string, number, or nil expected, but got {}", value.type_name())));
    }
    request(lua)?.set_variable(&variable_name(lua, key)?, text).map_err(|problem| lua.error(problem))
}

/// The name that a response's header goes by, and whether there is at most one such.
fn header_name(request: &Request, given: &[u8]) -> (Bytes, bool) {
    let dashes = request.settings().turns_underscores;
    let spelled = || given.iter().map(|&byte| if byte == b'_' && dashes { b'-' } else { byte });
    let is_it = |known: &str| {
        known.len() == given.len() && known.bytes().zip(spelled()).all(|(a, b)| a.eq_ignore_ascii_case(&b))
    };
    match SINGLE_HEADERS.into_iter().find(|known| is_it(known)) {
        Some(known) if known == "Content-Type" || known.as_bytes() == given => (known.into(), true),
        known => (spelled().collect(), known.is_some()),
    }
}

#[lua_fn]
fn get_header<'a>(lua: &'a Lua, _: Value<'a>, name: &[u8]) -> Result<Value<'a>> {
    let request = request(lua)?;
    let (name, response) = (header_name(&request, name).0, request.response.borrow());
    let mut values = response.headers.all(&name).map(|value| lua.string(value));
    let (Some(first), second) = (values.next(), values.next()) else { return Ok(Value::Nil) };
    let Some(second) = second else { return first.map(Value::Str) };
    let list = lua.table(2, 0)?;
    (1..)
        .zip([first, second].into_iter().chain(values))
        .try_for_each(|(index, value)| list.set_int(lua, index, value?))?;
    Ok(list.into())
}

#[lua_fn]
fn set_header(lua: &Lua) -> Result<()> {
    change_header(lua, 2, false)
}

#[lua_fn("resp.add_header")]
pub fn add_header(lua: &Lua) -> Result<()> {
    change_header(lua, 1, true)
}

/// The name is in `slot`, and the value after it.
fn change_header(lua: &Lua, slot: usize, adds: bool) -> Result<()> {
    let request = request(lua)?;
    if request.has_sent_head() {
        log::write(Level::Error, "attempt to set ngx.header.HEADER after sending out response headers");
        return Ok(());
    }
    let ((name, is_single), mut response) =
        (header_name(&request, lua.arg(slot)?), request.response.borrow_mut());
    if let (true, Value::Table(list)) = (is_single, lua.get(slot + 1)) {
        lua.set(slot + 1, list.get_int(list.border(lua)));
    }
    match lua.to_str(lua.get(slot + 1))?.map(Str::as_bytes) {
        Some(b"") => lua.set(slot + 1, Value::Nil),
        Some(length)
            if name.eq_ignore_ascii_case(b"Content-Length") && http::content_length(length).is_none() =>
        {
            return Err(lua.error("failed to set header Content-Length"));
        }
        _ => {}
    }
    response.has_type |= name == "Content-Type";
    assign_header(lua, &mut response.headers, name, slot + 1, adds && !is_single)
}

/// Gives a header the value in `slot`, or each value of the list there. Nil removes it.
pub fn assign_header(lua: &Lua, headers: &mut Headers, name: Bytes, slot: usize, adds: bool) -> Result<()> {
    lua.check(!name.is_empty(), slot - 1, "the name is empty")?;
    let text = |value| match value {
        Value::Bool(truth) => Ok(truth.to_string().into()),
        other => owned(lua, other)?.ok_or_else(|| lua.type_error(slot, "string")),
    };
    match lua.get(slot) {
        Value::Nil if adds => {}
        Value::Nil => headers.remove(name),
        Value::Table(list) => {
            let values: Vec<Bytes> =
                (1..=list.border(lua)).map(|index| text(list.get_int(index))).collect::<Result<_>>()?;
            if !adds {
                headers.remove(&name);
            }
            values.into_iter().for_each(|value| headers.add(name.clone(), value));
        }
        value if adds => headers.add(name, text(value)?),
        value => headers.set(name, text(value)?),
    }
    Ok(())
}

#[lua_fn("resp.get_headers")]
pub fn get_headers(lua: &Lua, most: Option<i64>, is_raw: bool) -> Result<Pushed> {
    list_headers(lua, &request(lua)?.outgoing_headers(), most, is_raw)
}

/// Unless it `is_raw`, names are in lower case, and a look-up forgives other cases and underscores.
pub fn list_headers(lua: &Lua, headers: &Headers, most: Option<i64>, is_raw: bool) -> Result<Pushed> {
    let mut key = Vec::new();
    let pushed = gather_at_most(lua, most, headers.iter(), |table, (name, value)| {
        key.clear();
        key.extend(name.iter().map(|byte| if is_raw { *byte } else { byte.to_ascii_lowercase() }));
        gather(lua, table, &key, lua.string(value)?.into())
    })?;
    if !is_raw {
        let metatable = registry_table(lua, "ngx headers")?;
        if metatable.get_field(lua, "__index").is_nil() {
            metatable.set_field(lua, "__index", FIND_HEADER.closure(lua, &[])?)?;
        }
        lua.set_metatable(lua.peek(pushed.0 - 1), Some(metatable));
    }
    Ok(pushed)
}

#[lua_fn]
fn find_header<'a>(lua: &'a Lua, headers: Table<'a>, key: Value<'a>) -> Result<Value<'a>> {
    let name = name_of(key);
    let spell = |out: &mut [u8]| {
        out.iter_mut()
            .zip(name)
            .for_each(|(out, byte)| *out = if *byte == b'_' { b'-' } else { byte.to_ascii_lowercase() });
    };
    Ok(headers.get(lua.string_with(name.len(), spell)?))
}

#[lua_fn]
fn get_argument<'a>(lua: &'a Lua, _: Value<'a>, index: i64) -> Result<Value<'a>> {
    let context = worker::context();
    let request = request_in(lua, &context, |phase| matches!(phase, Phase::Set | Phase::BodyFilter))?;
    if context.phase == Phase::BodyFilter && index == 2 {
        return Ok(request.response.borrow().is_last.into());
    }
    let arguments = request.arguments.borrow();
    arguments.get((index as usize).wrapping_sub(1)).map(|text| &text[..]).into_value(lua)
}

#[lua_fn]
fn set_argument<'a>(lua: &'a Lua, _: Value<'a>, index: i64, value: Value<'a>) -> Result<()> {
    let (request, mut text) =
        (request_in(lua, &worker::context(), |phase| phase == Phase::BodyFilter)?, Buffer::new());
    match index {
        1 if value.is_nil() => {}
        1 => output::flatten(lua, 3, &mut text)?,
        2 => {
            request.response.borrow_mut().is_last = value.is_truthy();
            return Ok(());
        }
        _ => return Err(lua.error(format!("bad index: {index}"))),
    }
    request.arguments.replace(vec![Bytes::copy_from_slice(&text)]);
    Ok(())
}
