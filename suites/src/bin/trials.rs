//! Runs the end-to-end tests on any `lua`, such as a script that starts an emulator.
//!
//! `LUA_UNDER_TEST` is its path. The arguments are those of `cargo test --test suites --`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};

fn main() -> Result<ExitCode> {
    let lua = std::env::var_os("LUA_UNDER_TEST").context("LUA_UNDER_TEST must be the path of a lua")?;
    moonphase_suites::trials::main(Path::new(&lua), false)
}
