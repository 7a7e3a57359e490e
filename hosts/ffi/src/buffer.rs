//! The methods of string buffers that work with pointers.

use profiles::luajit::buffer_methods;
use stdlib::kit::*;
use vm::{CData, StringBuffer};

use crate::Scope;
use crate::types::BYTE_POINTER;

pub fn add_methods(lua: &Lua) -> Result<()> {
    register(lua, buffer_methods(lua)?, &[PUT, SET, REFER, RESERVE])
}

/// A pointer to `bytes`, and their number.
fn span<'a>(lua: &'a Lua, bytes: &mut [u8]) -> Result<(CData<'a>, usize)> {
    crate::load(lua)?;
    Ok((Scope::of(lua).boxed(BYTE_POINTER, bytes.as_mut_ptr().expose_provenance() as u64)?, bytes.len()))
}

/// The bytes that the second and third arguments give, which may be in the buffer itself.
fn copied(lua: &Lua) -> Result<Buffer> {
    let mut copy = Buffer::new();
    copy.extend(lua, Scope::of(lua).bytes_argument(2)?).map(|()| copy)
}

#[lua_fn("buffer:putcdata")]
fn put<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Result<Value<'a>> {
    buffer.put(lua, &copied(lua)?).map(|()| lua.get(1))
}

#[lua_fn("buffer:set")]
fn set<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Result<Value<'a>> {
    match lua.get(2) {
        Value::CData(_) => buffer.set(lua, &copied(lua)?)?,
        _ => buffer.set(lua, lua.arg(2)?)?,
    }
    Ok(lua.get(1))
}

#[lua_fn("buffer:ref")]
fn refer<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Result<(CData<'a>, usize)> {
    span(lua, &mut buffer.contents())
}

#[lua_fn("buffer:reserve")]
fn reserve<'a>(lua: &'a Lua, buffer: &StringBuffer) -> Result<(CData<'a>, usize)> {
    span(lua, &mut buffer.room(lua, Scope::of(lua).length_argument(2)?)?)
}
