//! `string.buffer`: bytes that are added at one end and taken from the other.

use stdlib::kit::*;
use vm::{StringBuffer, Userdata};

use super::serial::{self, Dictionaries};

/// The registry's key for the metatable of buffers, which also holds their methods.
const METATABLE: &str = "buffer";
/// The user values with the dictionaries of strings and of metatables. The first is the environment.
const DICTIONARIES: [usize; 2] = [2, 3];

/// The table of their methods.
pub fn buffer_methods(lua: &Lua) -> Result<Table<'_>> {
    if let Value::Table(known) = lua.registry().get_field(lua, METATABLE) {
        return Ok(known);
    }
    let methods = lua.module(0)?;
    register(
        lua,
        methods,
        &[RESET, FREE, PUT, SET, COMMIT, SKIP, GET, TO_TEXT, LENGTH, CONCAT, ENCODE_INTO, DECODE_FROM],
    )?;
    let format = crate::library(lua, "string")?.get_field(lua, "format");
    methods.set_field(lua, "putf", PUT_FORMATTED.closure(lua, &[format])?)?;
    methods.set_field(lua, "__index", methods)?;
    methods.set_field(lua, "__metatable", lua.string(METATABLE)?)?;
    lua.registry().set_field(lua, METATABLE, methods).map(|()| methods)
}

#[lua_fn]
pub fn load(lua: &Lua) -> Result<Table<'_>> {
    let module = lua.module(3)?;
    register(lua, module, &[NEW, ENCODE, DECODE]).map(|()| module)
}

fn size_argument(lua: &Lua, slot: usize) -> Result<usize> {
    let size = match lua.get(slot) {
        value @ Value::CData(_) if let Some(number) = super::Wide::of(value) => number.bits as i64,
        _ => lua.arg(slot)?,
    };
    size.try_into()
        .ok()
        .filter(|&size| size <= StringBuffer::MAX_LENGTH)
        .ok_or_else(|| lua.arg_error(slot, "number out of range"))
}

/// `buffer.new([size] [, options])`.
#[lua_fn("buffer.new", retried)]
fn new(lua: &Lua) -> Result<Userdata<'_>> {
    let (buffer, has_size) = (StringBuffer::default(), !matches!(lua.get(1), Value::Nil | Value::Table(_)));
    if has_size {
        buffer.room(lua, size_argument(lua, 1)?)?;
    }
    let options = lua.arg::<Option<Table>>(if matches!(lua.get(1), Value::Table(_)) { 1 } else { 2 })?;
    let userdata = lua.userdata(buffer, options.map_or(0, |_| DICTIONARIES[1]))?;
    for (options, (n, name)) in
        options.into_iter().cycle().zip(DICTIONARIES.into_iter().zip(["dict", "metatable"]))
    {
        userdata.set_user_value(lua, n, serial::two_way(lua, options.get_field(lua, name))?.into());
    }
    lua.set_metatable(userdata.into(), Some(buffer_methods(lua)?));
    Ok(userdata)
}

#[lua_fn("buffer:reset", intrinsic = BufferReset)]
fn reset<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Value<'a> {
    buffer.skip(usize::MAX);
    lua.get(1)
}

#[lua_fn("buffer:free")]
fn free<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Value<'a> {
    buffer.free();
    lua.get(1)
}

#[lua_fn("buffer:put", intrinsic = BufferPut)]
fn put(lua: &mut Lua) -> Result<usize> {
    lua.arg::<&StringBuffer>(1)?;
    for slot in 2..lua.top() + 1 {
        let (buffer, value) = (lua.arg::<&StringBuffer>(1)?, lua.get(slot));
        if let Value::Str(text) = value {
            buffer.put(lua, text.as_bytes())?;
        } else if value.as_number().is_some() {
            let mut text = Buffer::new();
            text.append(lua, value)?;
            buffer.put(lua, &text)?;
        } else if let Some(other) = StringBuffer::of(value) {
            lua.check(!std::ptr::eq(buffer, other), slot, "cannot put buffer into itself")?;
            buffer.put(lua, &other.contents())?;
        } else if lua.metamethod(value, Event::ToString).is_nil() {
            return Err(lua.type_error(slot, "string/number/__tostring"));
        } else {
            stdlib::to_display(lua, slot)?;
            lua.set(slot, lua.pop());
            lua.arg::<&StringBuffer>(1)?.put(lua, lua.arg(slot)?)?;
        }
    }
    lua.get(1).push_all(lua)
}

#[lua_fn]
fn put_formatted(lua: &mut Lua) -> Result<usize> {
    lua.arg::<&StringBuffer>(1)?;
    lua.push(lua.upvalue(1));
    lua.insert(2);
    lua.call(lua.top() - 2, Results::Exactly(1))?;
    put(lua)
}

#[lua_fn("buffer:set")]
fn set<'a>(lua: &'a Lua, buffer: &StringBuffer, text: &[u8]) -> Result<Value<'a>> {
    buffer.set(lua, text).map(|()| lua.get(1))
}

#[lua_fn("buffer:commit", intrinsic = BufferCommit)]
fn commit<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Result<Value<'a>> {
    lua.check(buffer.commit(size_argument(lua, 2)?), 2, "number out of range")?;
    Ok(lua.get(1))
}

#[lua_fn("buffer:skip")]
fn skip<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Result<Value<'a>> {
    buffer.skip(size_argument(lua, 2)?);
    Ok(lua.get(1))
}

/// `buffer:get([count, ...])`: a string for each count, of which nil means all.
#[lua_fn("buffer:get", intrinsic = BufferGet)]
fn get(lua: &Lua, buffer: &StringBuffer) -> Result<Pushed> {
    lua.set_top(lua.top().max(2));
    for slot in 2..lua.top() + 1 {
        let wanted = if lua.get(slot).is_nil() { usize::MAX } else { size_argument(lua, slot)? };
        let count = wanted.min(buffer.contents().len());
        lua.set(slot, lua.string_with(count, |text| text.copy_from_slice(&buffer.contents()[..count]))?);
        buffer.skip(count);
    }
    Ok(Pushed(lua.top() - 1))
}

#[lua_fn("buffer:tostring", retried)]
#[lua_fn("buffer:__tostring")]
fn to_text<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Result<Str<'a>> {
    let contents = buffer.contents();
    lua.spend_on_bytes(contents.len()).and_then(|()| lua.string(&*contents))
}

#[lua_fn("buffer:__len")]
fn length(buffer: &StringBuffer) -> usize {
    buffer.contents().len()
}

#[lua_fn("buffer:__concat")]
fn concat(lua: &mut Lua) -> Result<usize> {
    for slot in [1, 2] {
        lua.push(
            StringBuffer::of(lua.get(slot))
                .map_or(Ok(lua.get(slot)), |buffer| to_text(lua, buffer).map(Value::Str))?,
        );
    }
    lua.concat(2).map(|()| 1)
}

fn dictionaries(userdata: Userdata<'_>) -> Dictionaries<'_> {
    let [strings, metatables] = DICTIONARIES
        .map(|n| if let Some(Value::Table(table)) = userdata.user_value(n) { Some(table) } else { None });
    Dictionaries { strings, metatables }
}

#[lua_fn("buffer:encode")]
fn encode_into<'a>(lua: &'a Lua, buffer: &StringBuffer, value: Value<'a>) -> Result<Value<'a>> {
    buffer.put(lua, &serial::encode(lua, value, dictionaries(lua.arg(1)?))?).map(|()| lua.get(1))
}

#[lua_fn("buffer:decode", retried)]
fn decode_from<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Result<Value<'a>> {
    let (value, used) = serial::decode(lua, &buffer.contents(), dictionaries(lua.arg(1)?))?;
    buffer.skip(used);
    Ok(value)
}

#[lua_fn("buffer.encode", retried)]
fn encode<'a>(lua: &'a Lua, value: Value<'a>) -> Result<Str<'a>> {
    serial::encode(lua, value, Dictionaries::default())?.to_str(lua)
}

#[lua_fn("buffer.decode", retried)]
fn decode<'a>(lua: &'a Lua, bytes: &[u8]) -> Result<Value<'a>> {
    let (value, used) = serial::decode(lua, bytes, Dictionaries::default())?;
    if used == bytes.len() { Ok(value) } else { Err(lua.error("left-over data in buffer")) }
}
