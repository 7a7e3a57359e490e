//! The `lua` command, run as a user would run it.
#![cfg(unix)]

mod c_modules;
mod errors;
mod limits;
mod native_code;
mod options;
mod process;
mod prompt;
mod sandbox;
mod terminal;
mod versions;
