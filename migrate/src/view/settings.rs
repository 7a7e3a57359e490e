//! Files of settings that are written in Lua, such as rockspecs.

use semantics::{LuaVersion, Rules};
use serde_json::{Map, Value as Json};
use vm::{Lua, Results, Status, Value};

use crate::pair::confined_state;

/// No setting that matters is nested deeper, and a table may hold itself.
const MAX_DEPTH: usize = 8;
/// No more is read, in bytes of text and [`VALUE_BYTES`] for each value.
const MAX_BYTES: usize = 16 << 20;
const VALUE_BYTES: usize = 64;

/// Runs `prelude` and then `text` in a sandbox. Gives the globals that they set, and any error that stopped them.
///
/// Each table becomes an object, whose keys are in the form of text.
pub(crate) fn read_settings(prelude: &str, text: &[u8]) -> (Json, Option<String>) {
    let mut lua = confined_state(Rules::new(LuaVersion::default(), false));
    let standard: Vec<_> =
        fields(&lua, lua.globals().into(), 1, &mut { MAX_BYTES }).into_iter().map(|(key, _)| key).collect();
    let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
    // The line of a `#!` stays, as a comment.
    let text = if text.starts_with(b"#") { &[b"--", text].concat() } else { text };
    lua.begin_run();
    let has_run = [prelude.as_bytes(), text].into_iter().all(|code| {
        lua.load_bytes(code, b"=", Some(b"t")) == Status::Ok
            && lua.pcall(0, Results::Exactly(0), None) == Status::Ok
    });
    lua.end_run();
    let error = (!has_run).then(|| match lua.peek(0) {
        Value::Str(message) => {
            format!("line {}", String::from_utf8_lossy(message.as_bytes()).trim_start_matches(':'))
        }
        _ => "it raises an error".into(),
    });
    let (mut globals, mut budget) = (Map::new(), MAX_BYTES);
    for (key, value) in lua.globals().entries(&lua) {
        let Some(key) = key_text(key).filter(|key| key == "package" || !standard.contains(key)) else {
            continue;
        };
        globals.insert(key, to_json(&lua, value, MAX_DEPTH, &mut budget));
    }
    (globals.into(), error)
}

fn key_text(key: Value) -> Option<String> {
    match key {
        Value::Str(text) => Some(String::from_utf8_lossy(text.as_bytes()).into()),
        Value::Int(index) => Some(index.to_string()),
        _ => None,
    }
}

fn fields<'a>(lua: &'a Lua, value: Value<'a>, depth: usize, budget: &mut usize) -> Map<String, Json> {
    let Value::Table(table) = value else { return Map::new() };
    let mut fields = Map::new();
    for (key, value) in table.entries(lua) {
        let size = |value| if let Value::Str(text) = value { text.as_bytes().len() } else { 0 };
        let Some(left) = budget.checked_sub(VALUE_BYTES + size(key) + size(value)) else { break };
        *budget = left;
        fields.extend(key_text(key).map(|key| (key, to_json(lua, value, depth - 1, budget))));
    }
    fields
}

fn to_json<'a>(lua: &'a Lua, value: Value<'a>, depth: usize, budget: &mut usize) -> Json {
    match value {
        Value::Str(text) => String::from_utf8_lossy(text.as_bytes()).into(),
        Value::Table(_) if depth > 0 => fields(lua, value, depth, budget).into(),
        _ => Json::Null,
    }
}
