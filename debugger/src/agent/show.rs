//! Values as short text. But for an error's `__tostring`, no Lua code runs.

use std::fmt::Write;

use vm::{Function, FunctionKind, Lua, Results, Status, Table, Value};

use super::threads;

/// How many bytes of a string show in a result, in a list of variables, and inside a table.
pub const WHOLE: usize = 100_000;
pub const LINE: usize = 200;
const GLIMPSE: usize = 24;
const GLIMPSED_FIELDS: usize = 6;
/// Below this, a float holds every integer.
const EXACT_FLOATS: f64 = (1u64 << 53) as f64;

pub fn value<'a>(lua: &'a Lua, value: Value<'a>, most_bytes: usize) -> String {
    match value {
        Value::Nil => "nil".into(),
        Value::Bool(value) => value.to_string(),
        Value::Int(_) | Value::Float(_) => text(lua, value).unwrap_or_default(),
        Value::Str(string) => quote(string.as_bytes(), most_bytes),
        Value::Table(table) if most_bytes > GLIMPSE => glimpse(lua, table),
        Value::Table(_) => "{...}".into(),
        _ if most_bytes <= GLIMPSE => value.type_name().into(),
        Value::Function(function) if function.info().kind != FunctionKind::Native => {
            format!("function <{}>", definition(lua, function))
        }
        Value::CData(cdata) => match cdata.to_float() {
            Some(number) if number.abs() < EXACT_FLOATS => format!("cdata: {number}"),
            _ => format!("cdata: {:#x}", cdata.payload()),
        },
        Value::Thread(thread) => threads::name(lua, thread),
        _ => identity(lua, value),
    }
}

/// A key as a table constructor has it. No two keys look alike.
pub fn key<'a>(lua: &'a Lua, key: Value<'a>) -> String {
    match key {
        Value::Str(name) if is_name(name.as_bytes()) => String::from_utf8_lossy(name.as_bytes()).into(),
        Value::Str(string) if string.as_bytes().len() <= LINE => format!("[{}]", value(lua, key, LINE)),
        Value::Float(number) => format!("[{number}]"),
        Value::Bool(_) | Value::Int(_) => format!("[{}]", value(lua, key, LINE)),
        _ => format!("[{}]", identity(lua, key)),
    }
}

/// The error on top of the stack.
pub fn error(lua: &mut Lua) -> String {
    let (top, method) = (lua.top(), lua.metafield(lua.peek(0), "__tostring"));
    if !method.is_nil() {
        lua.push(method);
        lua.push(lua.peek(1));
        if lua.pcall(1, Results::Exactly(1), None) != Status::Ok {
            lua.pop();
        }
    }
    let shown = text(lua, lua.peek(0)).unwrap_or_else(|| value(lua, lua.peek(0), LINE));
    lua.set_top(top);
    shown
}

pub fn chunk(lua: &Lua, function: Function<'_>) -> String {
    String::from_utf8_lossy(&frontends::short_source(function.info().source, lua.rules())).into()
}

pub fn definition(lua: &Lua, function: Function<'_>) -> String {
    format!("{}:{}", chunk(lua, function), function.info().line_defined)
}

fn text<'a>(lua: &'a Lua, value: Value<'a>) -> Option<String> {
    let bytes = lua.to_str(value).ok()??.as_bytes();
    Some(String::from_utf8_lossy(&bytes[..bytes.len().min(WHOLE)]).into())
}

fn identity<'a>(lua: &'a Lua, value: Value<'a>) -> String {
    let kind = text(lua, lua.metafield(value, "__name")).unwrap_or_else(|| value.type_name().into());
    format!("{kind}: {:#x}", value.address().unwrap_or(0))
}

fn is_name(text: &[u8]) -> bool {
    text.len() <= LINE
        && text.first().is_some_and(|first| !first.is_ascii_digit())
        && text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn glimpse<'a>(lua: &'a Lua, table: Table<'a>) -> String {
    let fields = table.entries(lua).zip(1..).take(GLIMPSED_FIELDS + 1).map(|((name, field), place)| {
        if place > GLIMPSED_FIELDS {
            "...".into()
        } else if name.raw_equals(lua.integer(place as i64)) {
            value(lua, field, GLIMPSE)
        } else {
            format!("{} = {}", key(lua, name), value(lua, field, GLIMPSE))
        }
    });
    format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
}

/// A literal that every version reads back, unless it has been cut short.
fn quote(bytes: &[u8], most_bytes: usize) -> String {
    let mut quoted = String::from('"');
    let escape = |quoted: &mut String, byte: u8| _ = write!(quoted, "\\{byte:03}");
    for chunk in bytes[..bytes.len().min(most_bytes)].utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(character.escape_default()),
                _ if character.is_ascii_control() => escape(&mut quoted, character as u8),
                _ => quoted.push(character),
            }
        }
        chunk.invalid().iter().for_each(|&byte| escape(&mut quoted, byte));
    }
    quoted.push('"');
    if bytes.len() > most_bytes { format!("{quoted}... ({} bytes)", bytes.len()) } else { quoted }
}
