//! Finding the other commands, and naming files in errors.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// The command that is installed beside this one.
pub fn beside(command: &str) -> Result<PathBuf> {
    let path = env::current_exe()?.with_file_name(format!("{command}{}", env::consts::EXE_SUFFIX));
    ensure!(path.is_file(), "cannot find {}: install it beside moonphase", path.display());
    Ok(path)
}

/// The start of the message when writing `path` fails.
pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
