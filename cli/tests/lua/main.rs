//! The `lua` command, run as a user would run it.

#[macro_use]
extern crate suites;

mod address_space;
mod c_modules;
mod errors;
mod fork;
mod graphs;
mod limits;
mod memory;
mod native_code;
mod options;
mod process;
mod prompt;
mod sandbox;
mod shuffle;
mod terminal;
mod versions;

fn main() -> std::process::ExitCode {
    suites::harness::main()
}
