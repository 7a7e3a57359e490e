//! LuaJIT's `ffi`: C declarations, C data, and calls in both directions.
//!
//! A script with this library can do all that C can, so every `unsafe` block here rests on one thing: the script's
//! declarations and pointers are right. Only null pointers are checked.
#![cfg(target_os = "linux")]

mod api;
mod buffer;
mod call;
mod callback;
mod convert;
mod describe;
mod gate;
mod index;
mod initialise;
mod lanes;
mod library;
mod metatype;
mod operators;
mod parse;
mod reflect;
mod registers;
mod signature;
mod thread_data;
mod types;

cfg_if::cfg_if! {
    if #[cfg(any(all(target_arch = "x86_64", unix), all(target_arch = "aarch64", target_os = "linux")))] {
        mod direct;
        #[expect(dead_code, reason = "`direct` makes the calls here")]
        mod portable;
        use direct as convention;
    } else {
        mod portable;
        use portable as convention;
    }
}

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use stdlib::kit::*;
use vm::Unwind;

pub use thread_data::preload_thread_data;
use types::Types;

/// What the program that embeds Lua adds to `ffi.C`.
#[derive(Clone, Debug, Default)]
pub struct Host {
    /// Names, with their addresses.
    pub symbols: Vec<(&'static str, usize)>,
    /// Shared libraries to open when a name is nowhere else, as `ffi.load` takes them.
    pub libraries: Vec<&'static str>,
}

/// What a state has of this library. It is in an `Rc`, which a call holds while it lends the state to callbacks.
#[derive(Default)]
struct Ffi {
    host: OnceCell<Host>,
    is_loaded: Cell<bool>,
    types: Types,
    callbacks: callback::Callbacks,
}

impl Ffi {
    #[inline]
    fn of(lua: &Lua) -> &Rc<Ffi> {
        lua.extension()
    }
}

/// The registry's key for the module, once it has been made.
const MODULE: &str = "ffi module";

/// Lets a state of the LuaJIT profile require `ffi`. Its scripts must be trusted from then on.
pub fn open(lua: &Lua) -> Result<()> {
    prepare(lua)?;
    preload_thread_data(lua)?;
    preload(lua)
}

/// What a state of LuaJIT's dialect that runs C code needs, whichever libraries it opens.
pub fn prepare(lua: &Lua) -> Result<()> {
    lua.share_process_locale();
    registry_table(lua, stdlib::auxiliary::PRELOAD)?;
    profiles::luajit::cdata_metatable(lua).map(drop)
}

/// Puts `ffi` in `package.preload`. It goes after `string`, whose buffers it adds to.
pub fn preload(lua: &Lua) -> Result<()> {
    if let Some(loaders) = stdlib::preloaded_modules(lua)? {
        loaders.set_field(lua, "ffi", LOAD.closure(lua, &[])?)?;
    }
    buffer::add_methods(lua)
}

/// Makes the module, and puts it in `package.loaded`.
pub fn open_now(lua: &Lua) -> Result<Table<'_>> {
    let (module, loaded) = (load(lua)?, stdlib::loaded_modules(lua)?);
    loaded.set_field(lua, "ffi", module)?;
    if !loaded.get_field(lua, "string").is_nil() {
        buffer::add_methods(lua)?;
    }
    Ok(module)
}

/// Adds to a state's `ffi.C`. Only the first call has an effect.
pub fn set_host(lua: &Lua, host: Host) {
    _ = Ffi::of(lua).host.set(host);
}

#[lua_fn]
fn load(lua: &Lua) -> Result<Table<'_>> {
    if let Value::Table(module) = lua.registry().get_field(lua, MODULE) {
        return Ok(module);
    }
    let (module, metatable) =
        (lua.module(api::FUNCTIONS.len() + 3)?, profiles::luajit::cdata_metatable(lua)?);
    register(lua, module, api::FUNCTIONS)?;
    [index::EVENTS, operators::ARITHMETIC, operators::EVENTS, metatype::EVENTS]
        .iter()
        .try_for_each(|events| register(lua, metatable, events))?;
    module.set_field(lua, "C", library::of_process(lua)?)?;
    module.set_field(lua, "os", lua.string(profiles::luajit::SYSTEM)?)?;
    module.set_field(lua, "arch", lua.string(profiles::luajit::ARCHITECTURE)?)?;
    lua.registry().set_field(lua, MODULE, module)?;
    Ffi::of(lua).is_loaded.set(true);
    Ok(module)
}

/// A state with its C types, while no Lua code runs.
#[derive(Clone, Copy)]
struct Scope<'a> {
    lua: &'a Lua,
    types: &'a Types,
    culprit: Option<Culprit<'a>>,
}

/// What to blame for an error.
#[derive(Clone, Copy)]
enum Culprit<'a> {
    Argument(usize),
    /// What this function has returned to C.
    Result(Function<'a>),
}

impl<'a> Scope<'a> {
    #[inline]
    fn of(lua: &'a Lua) -> Scope<'a> {
        Scope { lua, types: &Ffi::of(lua).types, culprit: None }
    }

    fn blaming(self, slot: usize) -> Scope<'a> {
        Scope { culprit: Some(Culprit::Argument(slot)), ..self }
    }

    #[cold]
    fn error(self, message: impl AsRef<[u8]>) -> Unwind {
        match self.culprit {
            Some(Culprit::Argument(slot)) => self.lua.arg_error(slot, message),
            Some(Culprit::Result(function)) => self.lua.error_at_end_of(function, message.as_ref()),
            None => self.lua.error(message),
        }
    }
}
