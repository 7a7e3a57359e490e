//! The basic library: the functions that live among the globals.

mod collector;
mod convert;
mod environment;
mod errors;
mod iterate;
mod load;
mod output;
mod raw;

pub use collector::{exchange_parameter, parameters_of_mode, step_bytes};
pub use environment::environment_guard;
pub(crate) use environment::set_environment;
pub(crate) use errors::raise_with_position;
pub(crate) use output::standard_warning_handler;
pub(crate) use raw::metatable_argument;

use crate::library::GLOBALS;
use crate::prelude::*;

pub(crate) const LIBRARY: Library = Library { finish, ..Library::new(GLOBALS, FUNCTIONS) };

const FUNCTIONS: &[crate::library::Declaration] = &[
    errors::ASSERT,
    errors::ERROR,
    errors::PCALL,
    errors::XPCALL,
    collector::COLLECTGARBAGE,
    collector::GCINFO,
    convert::TONUMBER,
    convert::TOSTRING,
    convert::TYPE,
    environment::GETFENV,
    environment::SETFENV,
    iterate::NEXT,
    iterate::PAIRS,
    iterate::IPAIRS,
    iterate::SELECT,
    crate::table::BASIC_UNPACK,
    load::LOAD,
    load::LOAD_PIECES,
    load::LOADSTRING,
    load::LOADFILE,
    load::DOFILE,
    output::PRINT,
    output::WARN,
    raw::GETMETATABLE,
    raw::SETMETATABLE,
    raw::RAWEQUAL,
    raw::RAWLEN,
    raw::RAWGET,
    raw::RAWSET,
    raw::NEWPROXY,
];

fn finish<'a>(lua: &'a Lua, globals: Table<'a>) -> Result<()> {
    globals.set_field(lua, "_VERSION", lua.string(format!("Lua {}", lua.rules().version))?)
}
