//! The C API of Lua 5.1 to 5.5 and of LuaJIT, for the modules that a command loads and for hosts that are written in C.
//!
//! Each function is written once, under the name that C code knows it by, and follows the rules of the state's version.
//! Its symbol gets that name from the link of a command (`cli/build.rs`), or from a library's front (`liblua/fronts`).
//!
//! The parameters of these functions have types that only C code can make, such as `State` and `Text`. Their
//! invariants are what the reference manual asks of a caller, so the functions themselves are safe code.
#![cfg(target_os = "linux")]

mod api;
mod auxiliary;
mod exception;
mod function;
mod headers;
mod jump;
mod linker;
mod stack;
mod state;
mod thunks;
mod types;

use std::sync::OnceLock;

pub use api::states::{Origin, new_state};
pub use headers::headers;
use semantics::Rules;
pub use state::State;
use vm::Lua;

/// What nearly every file needs.
mod prelude {
    pub(crate) use std::ffi::{c_int, c_void};

    pub(crate) use capi_macros::export;
    pub(crate) use vm::foreign::{Gc, Tag, Val, Vm};
    pub(crate) use vm::{Result, Unwind};

    pub(crate) use crate::stack::Stack;
    pub(crate) use crate::state::{State, vm_of};
    pub(crate) use crate::types::{CFunction, Out, Text};
}

/// What holds for all the states that the modules of a command see.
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
    admit_c_code(lua, lua.rules().abi.errors_are_exceptions);
}

fn admit_c_code(lua: &Lua, throws: bool) {
    stdlib::set_linker(lua, linker::LINKER);
    state::vm_of(lua).set_throws_errors(throws);
}
