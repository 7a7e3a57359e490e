//! The runtime as a library for hosts that are written in C. One copy serves every version.
//!
//! A host never links to it by name. It links to a *front*, such as `liblua5.4.so.0`, which has the names of one
//! version and says which version a new state is of: see `liblua/fronts`.
#![cfg(target_os = "linux")]

use std::ffi::{CStr, c_char, c_void};

use capi::{Origin, State};
use semantics::{Dialect, Rules};
use vm::foreign::Allocator;
use vm::host::JitMode;

/// The variable that turns native code `off`, or makes it `eager`.
const JIT_VARIABLE: &str = "MOONPHASE_JIT";

fn jit_mode() -> JitMode {
    match std::env::var(JIT_VARIABLE).as_deref() {
        Ok("off") => JitMode::Off,
        Ok("eager") => JitMode::Eager,
        _ => JitMode::default(),
    }
}

/// A state of the version or dialect that `language` names. Without an allocator it is as from `luaL_newstate`.
///
/// # Safety
/// `language` is a C string, and the allocator is as the manual asks.
#[unsafe(no_mangle)]
unsafe extern "C" fn moonphase_new_state(
    language: *const c_char,
    throws: bool,
    allocator: Option<Allocator>,
    context: *mut c_void,
) -> State {
    // SAFETY: the caller's promise.
    let language = unsafe { CStr::from_ptr(language) }.to_string_lossy();
    let of_dialect = || Rules::of_dialect(language.parse::<Dialect>().expect("a front names its language"));
    let rules = language.parse().map_or_else(|_| of_dialect(), |version| Rules::new(version, false));
    let origin = allocator.map_or(Origin::Standard, |allocator| Origin::Bare(allocator, context));
    capi::new_state(rules, throws, origin, |lua| {
        jit::enable(lua, jit::Options { mode: jit_mode(), log: false, dump: false })
    })
}
