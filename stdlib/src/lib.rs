//! The standard libraries of Lua 5.1 to 5.5.
//!
//! Each function is written once, under a `#[lua_fn]` that names it and says which versions have it. This crate
//! knows nothing of the layout of frames or of the heap.
#![deny(unsafe_code)]

mod argument;
mod basic;
mod bit32;
mod buffer;
mod check;
mod coroutine;
mod debug;
mod display;
mod field;
mod function_name;
mod io;
mod library;
mod math;
mod os;
mod outcome;
mod package;
mod returns;
mod source_file;
mod string;
pub mod sys;
mod table;
mod utf8;

use vm::{Lua, Result};

pub use debug::traceback;
pub use display::to_display;
use library::Library;
pub use library::{Availability, Name, Versions};
pub use source_file::load_file;

/// What nearly every library needs.
mod prelude {
    pub(crate) use stdlib_macros::lua_fn;
    pub(crate) use vm::{Event, Function, Lua, Result, Results, Str, Table, Value};

    pub(crate) use crate::argument::{CText, Int};
    pub(crate) use crate::check::{Check, bytes};
    pub(crate) use crate::library::Library;
    pub(crate) use crate::returns::{Pushed, Returns, results};
}

/// Every library, in the order in which they open.
const LIBRARIES: &[Library] = &[
    basic::LIBRARY,
    package::LIBRARY,
    coroutine::LIBRARY,
    io::LIBRARY,
    os::LIBRARY,
    table::LIBRARY,
    string::LIBRARY,
    bit32::LIBRARY,
    math::LIBRARY,
    utf8::LIBRARY,
    debug::LIBRARY,
];

/// How to open the libraries.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether `package.path` and `package.cpath` ignore the environment variables, as under `lua -E`.
    pub ignore_environment: bool,
}

/// Opens every library that the state's version has.
pub fn open(lua: &mut Lua, options: &Options) -> Result<()> {
    if options.ignore_environment {
        lua.registry().set_field(lua, package::IGNORE_ENVIRONMENT, true)?;
    }
    let mut available = LIBRARIES.iter().filter(|library| library.availability.includes(lua.rules()));
    available.try_for_each(|library| library.open(lua))
}

/// Every library function of any version, with the builds that have it.
pub fn functions() -> impl Iterator<Item = &'static Name> {
    LIBRARIES.iter().flat_map(Library::names)
}
