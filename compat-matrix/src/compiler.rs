//! Builds C modules.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Builds the shared library `output` with the compiler that `CC` names, or `cc`. Any warning is an error.
pub fn build_module(output: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<()> {
    let mut compiler = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    compiler
        .args(["-std=gnu11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o"])
        .arg(output)
        .args(arguments);
    let done =
        compiler.output().context("cannot run a C compiler, which C modules need: install cc or set CC")?;
    ensure!(done.status.success(), "{compiler:?} failed:\n{}", String::from_utf8_lossy(&done.stderr));
    Ok(())
}
