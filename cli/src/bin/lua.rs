//! The `lua` command: a drop-in for the stand-alone interpreter of each release.
//!
//! It has a C `main`, because Rust's own start-up costs time, ignores SIGPIPE, and reopens closed standard
//! streams, all of which scripts and their callers would see.
#![cfg_attr(not(test), no_main)]

use std::ffi::{CStr, c_char, c_int};

#[cfg_attr(test, allow(dead_code, reason = "the test harness has its own"))]
#[cfg_attr(not(any(test, target_os = "wasi")), unsafe(export_name = "main"))]
#[cfg_attr(all(not(test), target_os = "wasi"), unsafe(export_name = "__main_argc_argv"))]
extern "C" fn start(count: c_int, arguments: *const *const c_char) -> c_int {
    // SAFETY: C passes `count` strings, which last as long as the process.
    let argument = |index| unsafe { CStr::from_ptr(*arguments.add(index)) }.to_bytes();
    let words: Vec<_> = (0..count as usize).map(argument).collect();
    // SAFETY: the process does nothing else.
    c_int::from(!unsafe { moonphase_cli::standalone::run(words, None) })
}
