//! The standard searchers. Each returns a loader and its data, or a message that says where it looked.

use vm::{Status, Unwind};

use super::path::{DIRECTORY_SEPARATOR, search};
use super::{PRELOAD, module_name, push_package_field};
use crate::field::push_field;
use crate::library::Declaration;
use crate::load_file;
use crate::prelude::*;

pub(super) const OF_FILES: &[Declaration] = &[LUA_FILE, C_LIBRARY, C_LIBRARY_OF_ROOT];

const NO_DYNAMIC_LIBRARIES: &[u8] = b"dynamic libraries not enabled; check your Lua installation";

/// `package.loadlib(path, symbol)`, as in a build that cannot load dynamic libraries.
#[lua_fn("package.loadlib", versions = V51..)]
pub(super) fn loadlib(_path: Str<'_>, _symbol: Str<'_>) -> (Value<'static>, &'static [u8], &'static str) {
    (Value::Nil, NO_DYNAMIC_LIBRARIES, "absent")
}

#[lua_fn]
pub(super) fn preloaded(lua: &mut Lua) -> Result<usize> {
    let name = module_name(lua)?;
    if lua.rules().library.preload_in_registry {
        lua.push(lua.registry().get_field(lua, PRELOAD));
    } else {
        push_package_field(lua, "preload")?;
        if !matches!(lua.peek(0), Value::Table(_)) {
            return Err(lua.error("'package.preload' must be a table"));
        }
    }
    push_field(lua, lua.top(), &name)?;
    let rules = &lua.rules().library;
    match lua.pop() {
        Value::Nil => {
            let line_break = if rules.searchers_break_lines { "\n\t" } else { "" };
            bytes![line_break, "no field package.preload['", name, "']"].push_all(lua)
        }
        loader if rules.require_returns_loader_data => (loader, ":preload:").push_all(lua),
        loader => loader.push_all(lua),
    }
}

#[lua_fn]
fn lua_file(lua: &mut Lua) -> Result<usize> {
    let name = module_name(lua)?;
    let Some(file) = find_file(lua, &name, "path")? else { return Ok(1) };
    if load_file(lua, Some(&file), None) != Status::Ok {
        let reason = lua.to_str(lua.pop())?.map(Str::as_bytes).unwrap_or_default();
        return Err(load_failure(lua, &name, &file, reason));
    }
    if lua.rules().library.loader_data { (lua.pop(), file).push_all(lua) } else { Ok(1) }
}

#[lua_fn]
fn c_library(lua: &mut Lua) -> Result<usize> {
    let name = module_name(lua)?;
    find_c_library(lua, &name, &name)
}

/// Looks for `a.b.c` in the library of `a`.
#[lua_fn]
fn c_library_of_root(lua: &mut Lua) -> Result<usize> {
    let name = module_name(lua)?;
    let Some(dot) = memchr::memchr(b'.', &name) else { return Ok(0) };
    find_c_library(lua, &name, &name[..dot])
}

fn find_c_library(lua: &mut Lua, module: &[u8], library: &[u8]) -> Result<usize> {
    let Some(file) = find_file(lua, library, "cpath")? else { return Ok(1) };
    Err(load_failure(lua, module, &file, NO_DYNAMIC_LIBRARIES))
}

/// Searches the path in `package[field]`. Finding nothing, it pushes the list of the files that it tried.
fn find_file(lua: &mut Lua, name: &[u8], field: &str) -> Result<Option<Vec<u8>>> {
    push_package_field(lua, field)?;
    let path =
        lua.to_str(lua.pop())?.ok_or_else(|| lua.error(format!("'package.{field}' must be a string")))?;
    match search(lua, name, path.as_bytes(), b".", DIRECTORY_SEPARATOR.as_bytes())? {
        Ok(file) => Ok(Some(file)),
        Err(tried) => tried.push_all(lua).map(|_| None),
    }
}

fn load_failure(lua: &Lua, module: &[u8], file: &[u8], reason: &[u8]) -> Unwind {
    lua.error(bytes!["error loading module '", module, "' from file '", file, "':\n\t", reason])
}
