//! Finding the other commands, and writing files.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

/// The command that is installed beside this one.
pub fn beside(command: &str) -> Result<PathBuf> {
    let path = env::current_exe()?.with_file_name(format!("{command}{}", env::consts::EXE_SUFFIX));
    ensure!(path.is_file(), "cannot find {}: install it beside moonphase", path.display());
    Ok(path)
}

/// Has `make` make a file beside `path`, and moves that into place. So it works on a command that is running.
pub fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let new = path.with_added_extension(format!("new{}", std::process::id()));
    let replace = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        make(&new).and_then(|()| fs::rename(&new, path)).inspect_err(|_| _ = fs::remove_file(&new))
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}
