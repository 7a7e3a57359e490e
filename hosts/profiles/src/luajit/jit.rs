//! The `jit` table. Programs read it to learn where they run. Of its controls, only the main switch has an effect.

use stdlib::kit::*;

use crate::library;

/// `jit.os`.
pub const SYSTEM: &str = cfg_select! {
    target_os = "linux" => "Linux",
    target_os = "macos" => "OSX",
    windows => "Windows",
    _ => "Other",
};

/// `jit.arch`.
pub const ARCHITECTURE: &str = cfg_select! {
    target_arch = "x86_64" => "x64",
    target_arch = "aarch64" => "arm64",
    _ => std::env::consts::ARCH,
};

const VERSION: &str = "LuaJIT 2.1.0 (Moonphase)";
const VERSION_NUMBER: f64 = 20199.0;

pub fn open(lua: &Lua) -> Result<()> {
    let (jit, options) = (library(lua, "jit")?, lua.table(0, 1)?);
    register(lua, jit, &[ON, OFF, STATUS, IGNORE])?;
    options.set_field(lua, "start", IGNORE.closure(lua, &[])?)?;
    jit.set_field(lua, "opt", options)?;
    stdlib::loaded_modules(lua)?.set_field(lua, "jit.opt", options)?;
    if let Some(preload) = stdlib::preloaded_modules(lua)? {
        preload.set_field(lua, "jit.dump", LOAD_DUMP.closure(lua, &[])?)?;
    }
    jit.set_field(lua, "version_num", VERSION_NUMBER)?;
    let texts = [("version", VERSION), ("os", SYSTEM), ("arch", ARCHITECTURE)];
    texts.into_iter().try_for_each(|(key, text)| jit.set_field(lua, key, lua.string(text)?))
}

/// The module that lists the code of LuaJIT's traces, of which there are none here.
#[lua_fn]
fn load_dump(lua: &Lua) -> Result<Table<'_>> {
    let module = lua.table(0, 3)?;
    ["on", "off", "start"]
        .iter()
        .try_for_each(|name| module.set_field(lua, name, IGNORE.closure(lua, &[])?))?;
    Ok(module)
}

fn switch(lua: &Lua, is_off: bool) {
    if lua.get(1).is_nil() {
        lua.pause_compiler(is_off);
    }
}

#[lua_fn("jit.on")]
fn on(lua: &Lua) {
    switch(lua, false);
}

#[lua_fn("jit.off")]
fn off(lua: &Lua) {
    switch(lua, true);
}

#[lua_fn("jit.status")]
fn status(lua: &Lua) -> bool {
    lua.compiles()
}

#[lua_fn("jit.flush")]
#[lua_fn("jit.attach")]
fn ignore() {}
