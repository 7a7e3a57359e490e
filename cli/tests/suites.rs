//! The end-to-end tests of the crate `suites`, on the `lua` that Cargo has just built.

use std::path::Path;
use std::process::ExitCode;

fn main() -> anyhow::Result<ExitCode> {
    suites::trials::main(Path::new(env!("CARGO_BIN_EXE_lua")), cfg!(feature = "stress"))
}
