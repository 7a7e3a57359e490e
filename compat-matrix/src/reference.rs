//! Finds the reference interpreters: in the folders that `LUA_REFERENCES` lists, then in `PATH`.

use std::path::Path;

use anyhow::{Context, Result};
use semantics::LuaVersion;

use crate::Interpreter;
use crate::interpreter::search;
use crate::process::Limits;

/// The oldest release of LuaJIT that is known to convert numbers as the profile does. A release is named by its commit's time.
const OLDEST_LUAJIT: u64 = 1_776_221_388;

/// PUC-Lua of exactly the release that `version` follows, by a name such as `lua5.4`.
pub fn interpreter(version: LuaVersion) -> Result<Interpreter> {
    find_release(&format!("lua{version}"), &format!("Lua {} ", version.release()))
}

/// The `luac` of that release, by a name such as `luac5.4`.
pub fn compiler(version: LuaVersion) -> Result<Interpreter> {
    find_release(&format!("luac{version}"), &format!("Lua {} ", version.release()))
}

/// The LuaJIT that the profile follows, by the name `luajit`: a recent release of OpenResty's branch.
pub fn luajit() -> Result<Interpreter> {
    let is_openresty = |lua: &Interpreter| {
        let seen = lua.run_source("branch.lua".as_ref(), b"require 'table.nkeys'", Limits::default());
        seen.is_ok_and(|seen| seen.ending.is_success())
    };
    let wanted = format!("OpenResty's LuaJIT 2.1.{OLDEST_LUAJIT} or later");
    find("luajit", &wanted, |lua, banner| is_recent_luajit(banner) && is_openresty(lua))
}

/// Any LuaJIT 2.1, by the name `luajit`. It will do for timing.
pub fn any_luajit() -> Result<Interpreter> {
    find_release("luajit", "LuaJIT 2.1")
}

fn is_recent_luajit(banner: &str) -> bool {
    let release = banner.strip_prefix("LuaJIT 2.1.").and_then(|rest| rest.split(' ').next()?.parse().ok());
    release >= Some(OLDEST_LUAJIT)
}

fn find_release(name: &str, release: &str) -> Result<Interpreter> {
    find(name, release.trim_end(), |_, banner| banner.starts_with(release))
}

/// The first interpreter called `name` that `fits`, which is also given its banner.
fn find(name: &str, wanted: &str, fits: impl Fn(&Interpreter, &str) -> bool) -> Result<Interpreter> {
    // Moonphase may well be installed under a reference's name.
    let is_reference = |lua: &Interpreter| {
        lua.banner().is_ok_and(|banner| !banner.contains("Moonphase") && fits(lua, &banner))
    };
    ["LUA_REFERENCES", "PATH"]
        .into_iter()
        .flat_map(|variable| search(variable, Path::new(name)))
        .filter_map(|path| Interpreter::locate(path).ok())
        .find(is_reference)
        .with_context(|| format!("no {name} in LUA_REFERENCES or PATH is {wanted}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_luajit_is_no_reference() {
        assert!(is_recent_luajit("LuaJIT 2.1.1776221388 -- Copyright"));
        assert!(!is_recent_luajit("LuaJIT 2.1.1737090214 -- Copyright"));
        assert!(!is_recent_luajit("LuaJIT 2.1.0-beta3 -- Copyright"));
    }
}
