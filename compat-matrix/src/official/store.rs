//! Finds the suites on disk, or gets them with git. A store is a folder that holds `5.1` to `5.5`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{Manifest, Source};
use crate::process::{Confined, Limits};

/// The store of the project at `root`: the one that `LUA_SUITES` names, else `../shared/official-suites`,
/// else `target/official-suites`, into which missing suites are fetched.
pub fn locate(root: &Path) -> Result<PathBuf> {
    let beside = root.join("../shared/official-suites");
    let given = env::var_os("LUA_SUITES").map(PathBuf::from).or(beside.is_dir().then_some(beside));
    let store = given.clone().unwrap_or_else(|| root.join("target/official-suites"));
    for suite in &Manifest::get().suites {
        let folder = store.join(suite.version.to_string());
        if !folder.join("all.lua").is_file() {
            ensure!(given.is_none(), "{} holds no official suite", folder.display());
            fetch(&suite.source, &folder)
                .context("LUA_SUITES is not set, and the suites cannot be fetched")?;
        }
    }
    Ok(store)
}

/// Gets the Lua files of `source` into the new folder `destination`, wholly or not at all.
pub fn fetch(source: &Source, destination: &Path) -> Result<()> {
    let parent = destination.parent().context("a suite needs a parent folder")?;
    let _deferral = output::interrupt::defer();
    fs::create_dir_all(parent)?;
    let clone = TempDir::new()?;
    git(clone.path(), &["init"])?;
    git(clone.path(), &["fetch", "--depth=1", &source.repository, &source.commit])?;
    // Some tests depend on their own line ends.
    git(clone.path(), &["-c", "core.autocrlf=false", "checkout", &source.commit])?;

    let staged = TempDir::new_in(parent)?;
    copy_scripts(&clone.path().join(&source.folder), staged.path())?;
    match fs::rename(staged.path(), destination) {
        // Another test process was quicker.
        Err(_) if destination.join("all.lua").is_file() => Ok(()),
        moved => Ok(moved?),
    }
}

fn git(folder: &Path, arguments: &[&str]) -> Result<()> {
    let mut run = Confined::new(Path::new("git"), Limits::default());
    let git = &mut run.command;
    // Under a git hook these would point at the project's own repository.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    git.args(arguments).current_dir(folder).env("GIT_TERMINAL_PROMPT", "0");
    let output = run.run()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.ending.is_success(), "git: {}", errors.lines().next().unwrap_or("failed"));
    Ok(())
}

/// Copies the `.lua` files of one folder to another, without their permissions: tests write beside them.
pub(super) fn copy_scripts(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from).with_context(|| format!("cannot read {}", from.display()))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "lua") {
            fs::write(to.join(entry.file_name()), fs::read(entry.path())?)?;
        }
    }
    Ok(())
}
