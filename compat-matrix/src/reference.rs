//! Finds the reference interpreters: in the folders that `LUA_REFERENCES` lists, then in `PATH`.

use std::path::Path;

use anyhow::{Context, Result};
use semantics::LuaVersion;

use crate::Interpreter;
use crate::interpreter::search;

/// PUC-Lua of exactly the release that `version` follows, by a name such as `lua5.4`.
pub fn interpreter(version: LuaVersion) -> Result<Interpreter> {
    find(&format!("lua{version}"), &format!("Lua {} ", version.release()))
}

/// The `luac` of that release, by a name such as `luac5.4`.
pub fn compiler(version: LuaVersion) -> Result<Interpreter> {
    find(&format!("luac{version}"), &format!("Lua {} ", version.release()))
}

/// LuaJIT 2.1, by the name `luajit`.
pub fn luajit() -> Result<Interpreter> {
    find("luajit", "LuaJIT 2.1")
}

fn find(name: &str, release: &str) -> Result<Interpreter> {
    // Moonphase may well be installed under a reference's name.
    let is_reference = |banner: String| banner.starts_with(release) && !banner.contains("Moonphase");
    ["LUA_REFERENCES", "PATH"]
        .into_iter()
        .flat_map(|variable| search(variable, Path::new(name)))
        .filter_map(|path| Interpreter::locate(path).ok())
        .find(|candidate| candidate.banner().is_ok_and(is_reference))
        .with_context(|| format!("no {name} in LUA_REFERENCES or PATH is {}", release.trim_end()))
}
