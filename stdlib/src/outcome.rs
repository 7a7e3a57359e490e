//! How `io` and `os` tell Lua code what came of a call into the system.

use crate::prelude::*;
use crate::sys::{self, process::Exit};

/// The system's message, after the name of the file if there is one.
pub(crate) fn describe(error: sys::Error, name: Option<&[u8]>) -> Vec<u8> {
    match name {
        Some(name) => bytes![name, ": ", error.message()],
        None => error.message(),
    }
}

/// Nil, the message and the error's number.
#[cold]
pub(crate) fn failure(lua: &Lua, error: sys::Error, name: Option<&[u8]>) -> Result<Pushed> {
    results(lua, (Value::Nil, describe(error, name), error.code()))
}

/// True, or the results of a failure.
pub(crate) fn done(lua: &Lua, result: sys::Result<()>, name: Option<&[u8]>) -> Result<Pushed> {
    match result {
        Ok(()) => results(lua, true),
        Err(error) => failure(lua, error, name),
    }
}

/// Whether a command succeeded, how it ended, and its exit code or signal.
pub(crate) fn exit(lua: &Lua, exit: Exit) -> Result<Pushed> {
    match exit.signal() {
        Some(signal) => results(lua, (Value::Nil, "signal", signal)),
        None => results(lua, ((exit.code() == 0).then_some(true), "exit", exit.code())),
    }
}
