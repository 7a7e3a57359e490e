//! The `package` library and `require`.

mod module;
mod path;
mod require;
mod searchers;

use crate::library::{LOADED, registry_table};
use crate::prelude::*;

/// The registry's key for the flag that keeps the paths at their defaults.
pub(crate) const IGNORE_ENVIRONMENT: &str = "LUA_NOENV";

/// The registry's key for the table that `package.preload` starts as.
const PRELOAD: &str = "_PRELOAD";

pub(crate) const LIBRARY: Library = Library {
    finish,
    ..Library::new(
        "package",
        &[require::REQUIRE, searchers::LOADLIB, path::SEARCHPATH, module::MODULE, module::SEEALL],
    )
};

fn finish<'a>(lua: &'a Lua, package: Table<'a>) -> Result<()> {
    let rules = &lua.rules().library;
    let searchers = lua.table(searchers::STANDARD.len(), 0)?;
    for (position, searcher) in (1..).zip(searchers::STANDARD) {
        searchers.set_int(lua, position, searcher.closure(lua, &[package.into()])?)?;
    }
    package.set_field(lua, rules.searchers_field, searchers)?;
    if rules.compat_loaders {
        package.set_field(lua, "loaders", searchers)?;
    }
    path::set_fields(lua, package)?;
    package.set_field(lua, "loaded", registry_table(lua, LOADED)?)?;
    let preload = if rules.preload_in_registry { registry_table(lua, PRELOAD)? } else { lua.table(0, 0)? };
    package.set_field(lua, "preload", preload)
}

/// Pushes a field of the package table, which is the running function's upvalue.
fn push_package_field(lua: &mut Lua, name: &str) -> Result<()> {
    (lua.upvalue(1), name).push_all(lua)?;
    lua.index()
}

/// The module's name, which is the first argument.
fn module_name(lua: &Lua) -> Result<Vec<u8>> {
    Ok(lua.arg::<CText>(1)?.0.to_vec())
}
