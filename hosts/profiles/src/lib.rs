//! Profiles: a dialect's rules, with the libraries that its programs expect.
//!
//! The crate `moonphase` exports [`Profile`] and the settings in it. So what names a type of the crates below is a
//! function here, and never a public method of those.
#![forbid(unsafe_code)]
#![cfg_attr(
    not(all(feature = "luajit", feature = "wow")),
    allow(unused, reason = "the profiles share their helpers")
)]

#[cfg(feature = "luajit")]
pub mod luajit;
#[cfg(feature = "wow")]
pub mod wow;

use semantics::{Dialect, Rules};
use stdlib::kit::*;

/// A host's own kind of Lua 5.1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Profile {
    /// World of Warcraft.
    #[cfg(feature = "wow")]
    Wow(wow::Wow),
    /// LuaJIT 2.1 as it is built by default, with `ffi` only on request.
    #[cfg(feature = "luajit")]
    LuaJit,
    /// LuaJIT 2.1 in its 5.2 mode, as OpenResty builds it, with `ffi` only on request.
    #[cfg(feature = "luajit")]
    LuaJit52,
}

/// The profile of a dialect, with its default settings. None if its feature is off.
pub fn of_dialect(dialect: Dialect) -> Option<Profile> {
    match dialect {
        #[cfg(feature = "wow")]
        Dialect::Wow => Some(Profile::Wow(wow::Wow::default())),
        #[cfg(feature = "luajit")]
        Dialect::LuaJit => Some(Profile::LuaJit),
        #[cfg(feature = "luajit")]
        Dialect::LuaJit52 => Some(Profile::LuaJit52),
        #[cfg(not(all(feature = "luajit", feature = "wow")))]
        _ => None,
    }
}

/// The rules to make a profile's states with.
pub fn rules(profile: &Profile) -> Rules {
    match *profile {
        #[cfg(feature = "wow")]
        Profile::Wow(ref wow) => wow.rules(),
        #[cfg(feature = "luajit")]
        Profile::LuaJit => Rules::of_dialect(Dialect::LuaJit),
        #[cfg(feature = "luajit")]
        Profile::LuaJit52 => Rules::of_dialect(Dialect::LuaJit52),
    }
}

/// Opens the standard libraries as `options` say, and makes the profile's changes to them.
pub fn open(lua: &mut Lua, profile: &Profile, options: &stdlib::Options) -> Result<()> {
    match *profile {
        #[cfg(feature = "wow")]
        Profile::Wow(ref wow) => wow.open(lua, options),
        #[cfg(feature = "luajit")]
        Profile::LuaJit | Profile::LuaJit52 => luajit::open(lua, options),
    }
}

/// The global table `name`, which is made if there is none.
fn library<'a>(lua: &'a Lua, name: &str) -> Result<Table<'a>> {
    if let Value::Table(known) = lua.globals().get_field(lua, name) {
        return Ok(known);
    }
    let table = lua.module(0)?;
    lua.globals().set_field(lua, name, table)?;
    stdlib::loaded_modules(lua)?.set_field(lua, name, table)?;
    Ok(table)
}

/// Runs a part of a library that is written in Lua, with the value in `slot` as its argument.
pub fn run_source(lua: &mut Lua, name: &str, source: &str, slot: usize) -> Result<()> {
    if lua.load_bytes(source.as_bytes(), name.as_bytes(), None) != vm::Status::Ok {
        return Err(lua.raise(lua.pop()));
    }
    lua.push(lua.get(slot));
    lua.call(1, Results::Exactly(0))
}

/// Removes every key of `table`, which keeps its memory.
fn clear<'a>(lua: &'a Lua, table: Table<'a>) -> Result<()> {
    // From the end, so that a sequence stays one.
    let mut elements = (1..=table.dense_len() as i64).rev();
    lua.spend(table.dense_len())?;
    elements.try_for_each(|key| table.set_int(lua, key, Value::Nil))?;
    table.entries(lua).try_for_each(|(key, _)| lua.spend(1).and_then(|()| table.set(lua, key, Value::Nil)))
}
