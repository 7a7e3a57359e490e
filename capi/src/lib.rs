//! The C API of Lua 5.1 to 5.5, with which a process loads modules that were built for PUC-Lua.
//!
//! Each function is written once, under the name that C code links to, and follows the rules of the state's version.
//! The executable must export them (see `cli/build.rs`). A process serves C code of one version.
//!
//! The parameters of these functions have types that only C code can make, such as `State` and `Text`. Their
//! invariants are what the reference manual asks of a caller, so the functions themselves are safe code.

mod api;
mod auxiliary;
mod function;
mod headers;
mod jump;
mod linker;
mod stack;
mod state;
mod thunks;
mod types;

use std::sync::OnceLock;

pub use headers::headers;
use semantics::Rules;
use vm::Lua;

/// What nearly every file needs.
mod prelude {
    pub(crate) use std::ffi::{c_int, c_void};

    pub(crate) use vm::foreign::{Gc, Tag, Val, Vm};
    pub(crate) use vm::{Result, Unwind};

    pub(crate) use crate::stack::Stack;
    pub(crate) use crate::state::{State, vm_of};
    pub(crate) use crate::types::{CFunction, Out, Text};
}

/// What holds for all the states that C code sees.
struct Process {
    rules: Rules,
    prepare: Box<dyn Fn(&mut Lua) + Send + Sync>,
}

static PROCESS: OnceLock<Process> = OnceLock::new();

#[inline]
fn process() -> &'static Process {
    PROCESS.get().expect("C code runs only once a state has been enabled")
}

/// Lets `lua` load C modules. `prepare` is applied to each state that those make.
///
/// # Panics
/// If a state of another version has been enabled in this process.
pub fn enable(lua: &Lua, prepare: impl Fn(&mut Lua) + Send + Sync + 'static) {
    let process = PROCESS.get_or_init(|| Process { rules: *lua.rules(), prepare: Box::new(prepare) });
    assert_eq!(process.rules.version, lua.rules().version, "a process loads the C modules of one version");
    stdlib::set_linker(lua, linker::LINKER);
}
