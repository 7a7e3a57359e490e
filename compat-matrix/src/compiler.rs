//! Builds C modules.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The compiler that `CC` names, or `cc`.
pub fn c_compiler() -> OsString {
    std::env::var_os("CC").unwrap_or("cc".into())
}

/// Builds the shared library `output`. Any warning is an error.
pub fn build_module(output: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<()> {
    let mut compiler = Command::new(c_compiler());
    compiler
        .args(["-std=gnu11", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o"])
        .arg(output)
        .args(arguments);
    let done =
        compiler.output().context("cannot run a C compiler, which C modules need: install cc or set CC")?;
    ensure!(done.status.success(), "{compiler:?} failed:\n{}", String::from_utf8_lossy(&done.stderr));
    Ok(())
}
