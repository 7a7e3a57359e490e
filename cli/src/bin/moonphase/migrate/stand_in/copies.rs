//! The commands that stand in for `lua` during a migration, as copies of this one. Windows passes no arguments
//! faithfully through a script. `scripts.rs` says what each name means.
//!
//! In their folder, each name in `bin` adds a byte to `started`, and does as the file of orders says.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, process};

use anyhow::Result;
use clap::Parser;
use serde::{Deserialize, Serialize};

pub const SHELL: &str = "cmd.exe";
const ORDERS: &str = "moonphase-orders.json";

#[derive(Deserialize, Serialize)]
enum Orders {
    Program(PathBuf),
    Moonphase(Vec<OsString>),
}

/// The shell takes the rest of its command line as it is, less the outer quotes.
pub fn give_to_shell<'a>(shell: &'a mut Command, line: &str) -> &'a mut Command {
    shell.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""))
}

pub fn install(folder: &Path, mut names: impl Iterator<Item = String>) -> Result<()> {
    let bin = folder.join("bin");
    fs::create_dir(&bin)?;
    let lua = bin.join("lua.exe");
    fs::copy(env::current_exe()?, &lua)?;
    Ok(names.try_for_each(|name| fs::hard_link(&lua, bin.join(name + ".exe")))?)
}

fn give(folder: &Path, orders: &Orders) -> Result<()> {
    Ok(fs::write(folder.join(ORDERS), serde_json::to_vec(orders)?)?)
}

pub fn lead_to_program(folder: &Path, program: &Path) -> Result<()> {
    give(folder, &Orders::Program(program.into()))
}

pub fn lead_to_moonphase(folder: &Path, words: &[&OsStr]) -> Result<()> {
    give(folder, &Orders::Moonphase(words.iter().map(OsString::from).collect()))
}

/// Does a stand-in's work, if this process is one.
pub fn serve_as_lua() -> Option<Result<ExitCode>> {
    let own = env::current_exe().ok()?;
    let folder = own.ancestors().nth(2)?;
    let is_lua = own.file_name()?.as_encoded_bytes().starts_with(b"lua");
    let orders = is_lua.then(|| fs::read(folder.join(ORDERS)))?.ok()?;
    Some(obey(folder, &orders))
}

fn obey(folder: &Path, orders: &[u8]) -> Result<ExitCode> {
    File::options().create(true).append(true).open(folder.join("started"))?.write_all(b"\n")?;
    match serde_json::from_slice(orders)? {
        Orders::Program(program) => {
            let status = Command::new(program).args(env::args_os().skip(1)).status()?;
            process::exit(status.code().unwrap_or(1))
        }
        Orders::Moonphase(words) => {
            let words =
                ["moonphase".into()].into_iter().chain(words).chain(["--".into()]).chain(env::args_os());
            crate::run(crate::Cli::try_parse_from(words)?.command)
        }
    }
}
