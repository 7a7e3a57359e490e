//! Finds the reference interpreters: in the folders that `LUA_REFERENCES` lists, then in `PATH`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use semantics::{Dialect, LuaVersion};

use crate::interpreter::search;
use crate::process::Limits;
use crate::{Interpreter, Language};

/// The oldest release of LuaJIT that is known to convert numbers as the profile does. A release is named by its commit's time.
const OLDEST_LUAJIT: u64 = 1_776_221_388;

/// The reference of a version or a dialect.
pub fn of(language: Language) -> Result<Interpreter> {
    match language {
        Language::Version(version) => interpreter(version),
        Language::Dialect(Dialect::LuaJit) => luajit(),
        Language::Dialect(Dialect::LuaJit52) => luajit_52(),
        Language::Dialect(Dialect::Wow) => bail!("{language} has no reference interpreter"),
    }
}

/// PUC-Lua of exactly the release that `version` follows, by a name such as `lua5.4`.
pub fn interpreter(version: LuaVersion) -> Result<Interpreter> {
    find_release(&format!("lua{version}"), &format!("Lua {} ", version.release()))
}

/// The `luac` of that release, by a name such as `luac5.4`.
pub fn compiler(version: LuaVersion) -> Result<Interpreter> {
    find_release(&format!("luac{version}"), &format!("Lua {} ", version.release()))
}

/// The LuaJIT that the profile follows, by the name `luajit`: a recent release of OpenResty's branch, without
/// the 5.2 mode.
pub fn luajit() -> Result<Interpreter> {
    let is_openresty = |lua: &Interpreter| {
        let seen = lua.run_source("branch.lua".as_ref(), b"require 'table.nkeys'", Limits::default());
        seen.is_ok_and(|seen| seen.ending.is_success())
    };
    let wanted = format!("OpenResty's LuaJIT 2.1.{OLDEST_LUAJIT} or later, without the 5.2 mode");
    find("luajit", &wanted, |lua, banner| {
        is_recent_luajit(banner) && is_openresty(lua) && is_dialect(lua, Dialect::LuaJit)
    })
}

/// LuaJIT 2.1 with the 5.2 mode, by the name `luajit-5.2`.
fn luajit_52() -> Result<Interpreter> {
    find("luajit-5.2", "LuaJIT 2.1 with the 5.2 mode", |lua, banner| {
        banner.starts_with("LuaJIT 2.1") && is_dialect(lua, Dialect::LuaJit52)
    })
}

fn is_dialect(lua: &Interpreter, dialect: Dialect) -> bool {
    lua.language().is_ok_and(|language| language == dialect.into())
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
