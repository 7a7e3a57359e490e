//! The standard searchers. Each returns a loader and its data, or a message that says where it looked.

use vm::{Status, Unwind};

use super::native::{C_LIBRARY, C_LIBRARY_OF_ROOT};
use super::path::{DIRECTORY_SEPARATOR, search};
use super::{PRELOAD, module_name, push_package_field};
use crate::field::push_field;
use crate::library::Declaration;
use crate::load_file;
use crate::prelude::*;

pub(super) const OF_FILES: &[Declaration] = &[LUA_FILE, C_LIBRARY, C_LIBRARY_OF_ROOT];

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
    found(lua, lua.pop(), &file)
}

/// The results of a searcher that has found `loader` in `file`.
pub(super) fn found<'a>(lua: &'a Lua, loader: Value<'a>, file: &[u8]) -> Result<usize> {
    if lua.rules().library.loader_data { (loader, file).push_all(lua) } else { loader.push_all(lua) }
}

/// Searches the path in `package[field]`. Finding nothing, it pushes the list of the files that it tried.
pub(super) fn find_file(lua: &mut Lua, name: &[u8], field: &str) -> Result<Option<Vec<u8>>> {
    push_package_field(lua, field)?;
    let path =
        lua.to_str(lua.pop())?.ok_or_else(|| lua.error(format!("'package.{field}' must be a string")))?;
    match search(lua, name, path.as_bytes(), b".", DIRECTORY_SEPARATOR.as_bytes())? {
        Ok(file) => Ok(Some(file)),
        Err(tried) => tried.push_all(lua).map(|_| None),
    }
}

pub(super) fn load_failure(lua: &Lua, module: &[u8], file: &[u8], reason: &[u8]) -> Unwind {
    lua.error(bytes!["error loading module '", module, "' from file '", file, "':\n\t", reason])
}
