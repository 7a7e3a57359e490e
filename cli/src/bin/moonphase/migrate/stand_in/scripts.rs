//! The commands that stand in for `lua` during a migration, as shell scripts.
//!
//! In their folder, each name in `bin` adds a byte to `started`, and goes on to `real/lua`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::Result;
use output::{Output, Replaces};

pub const SHELL: &str = "/bin/sh";

/// Has `shell`, which is [`SHELL`], run a user's command line.
pub fn give_to_shell<'a>(shell: &'a mut Command, line: &str) -> &'a mut Command {
    shell.args(["-c", line])
}

fn write_script(path: &Path, lines: &[&[u8]]) -> Result<()> {
    let text = [&[&b"#!/bin/sh"[..]], lines, &[b""]].concat().join(&b'\n');
    Ok(Output::new(path, Replaces::Anything).executable().durable(false).making_folders().write(&text)?)
}

fn quoted<'a>(words: impl IntoIterator<Item = &'a OsStr>) -> Result<Vec<u8>> {
    Ok(shlex::bytes::try_join(words.into_iter().map(OsStr::as_encoded_bytes))?)
}

/// Makes `bin/lua`, and the other `names` beside it.
pub fn install(folder: &Path, mut names: impl Iterator<Item = String>) -> Result<()> {
    let [started, real] = ["started", "real/lua"].map(|name| quoted([folder.join(name).as_os_str()]));
    write_script(
        &folder.join("bin/lua"),
        &[&[b"echo >>", &*started?].concat(), &[b"exec ", &*real?, br#" "$@""#].concat()],
    )?;
    names.try_for_each(|name| output::link(&folder.join("bin").join(name), "lua".as_ref()))?;
    Ok(fs::create_dir(folder.join("real"))?)
}

/// The place of the interpreter, with nothing there.
fn vacated(folder: &Path) -> Result<PathBuf> {
    let real = folder.join("real/lua");
    if real.symlink_metadata().is_ok() {
        fs::remove_file(&real)?;
    }
    Ok(real)
}

/// Has the stand-ins run `program`.
pub fn lead_to_program(folder: &Path, program: &Path) -> Result<()> {
    Ok(output::link(&vacated(folder)?, program)?)
}

/// Has them run this command with `words`, then `--`, and then their own command line.
pub fn lead_to_moonphase(folder: &Path, words: &[&OsStr]) -> Result<()> {
    let program = env::current_exe()?;
    let line = quoted([program.as_os_str()].into_iter().chain(words.iter().copied()))?;
    write_script(&vacated(folder)?, &[&[b"exec ", &*line, br#" -- "$0" "$@""#].concat()])
}

/// This command is never a stand-in itself.
pub fn serve_as_lua() -> Option<Result<ExitCode>> {
    None
}
