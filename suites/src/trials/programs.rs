//! Large programs that others wrote, mostly with their own tests. Each must do what it does on the reference.
//!
//! An entry is a file in `programs/`, or in the folder that `LUA_MORE_PROGRAMS` names.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use compat_matrix::process::Limits;
use compat_matrix::{Interpreter, Observation, VersionSet};
use regex::bytes::Regex;
use semantics::LuaVersion;
use serde::Deserialize;
use tempfile::TempDir;

use super::{Check, Subject};
use crate::libraries::c_folder;
use crate::mode::Mode;
use crate::{needs, packages};

/// A whole suite under `--jit-eager` compiles every function that it runs.
const TIME: Duration = Duration::from_secs(600);

/// Makes the command `lua`, so that every process of a script runs in the mode under test. The shell writes it,
/// since a file cannot be executed while a child of another thread has it open.
const PREAMBLE: &str = r#"exec 2>&1; mkdir ../bin; printf %s "$1" >../bin/lua; chmod +x ../bin/lua; shift"#;

/// What an entry says. docs/testing.md describes the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Program {
    versions: VersionSet,
    #[serde(default)]
    packages: Vec<String>,
    #[serde(default)]
    files: Vec<PathBuf>,
    script: String,
    expect: String,
    #[serde(default)]
    noise: Vec<String>,
    /// Where the entry is.
    #[serde(skip)]
    folder: PathBuf,
}

pub(super) fn all() -> Result<Vec<Check>> {
    let mut checks =
        in_folder(&crate::home().join("programs"), "", |subject| subject == Subject::Moonphase(Mode::NoJit))?;
    if let Some(folder) = env::var_os("LUA_MORE_PROGRAMS") {
        // Cargo runs a test in its own crate's folder, which is not where the user stands.
        checks.extend(in_folder(&crate::project_root().join(folder), "more/", |_| true)?);
    }
    Ok(checks)
}

fn in_folder(folder: &Path, prefix: &str, is_long: fn(Subject) -> bool) -> Result<Vec<Check>> {
    let files = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut entries = files.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
    entries.retain(|path| path.extension() == Some("toml".as_ref()));
    entries.sort();
    ensure!(!entries.is_empty(), "{} has no .toml file", folder.display());

    let mut checks = Vec::new();
    for path in entries {
        let program = Program::load(&path).with_context(|| format!("cannot load {}", path.display()))?;
        let program = Arc::new(program);
        let name = format!("{prefix}{}", path.file_stem().unwrap_or_default().display());
        for version in program.versions.iter() {
            let program = program.clone();
            let check = Check::new("program", version, &name, move |lua| program.compare(lua, version));
            checks.push(Check { also_on_reference: false, ..check.long_when(is_long) });
        }
    }
    Ok(checks)
}

impl Program {
    fn load(path: &Path) -> Result<Self> {
        let program = toml::from_str(&fs::read_to_string(path)?)?;
        Ok(Self { folder: path.with_file_name(""), ..program })
    }

    fn compare(&self, lua: &Interpreter, version: LuaVersion) -> Result<()> {
        let packages = packages::folder()?;
        for package in &self.packages {
            needs::package(package)?;
        }
        for file in &self.files {
            needs::file([file], &file.to_string_lossy())?;
        }
        let expected = self.run(&needs::reference(version)?, version, &packages)?;
        ensure!(
            expected.ending.is_success() && Regex::new(&self.expect)?.is_match(&expected.output),
            "the reference fails: {}",
            last_words(&expected)
        );
        let actual = self.run(lua, version, &packages)?;
        ensure!(actual.ending.is_success(), "{}", last_words(&actual));
        actual.expect_output(&expected.output)
    }

    /// Runs the script in an empty folder, with both of its streams as the output.
    fn run(&self, lua: &Interpreter, version: LuaVersion, packages: &Path) -> Result<Observation> {
        let scratch = TempDir::new()?;
        let [commands, work] = ["bin", "work"].map(|name| scratch.path().join(name));
        fs::create_dir(&work)?;

        let shell = Interpreter::locate("/bin/sh")?;
        let mut run = shell.isolated(&work, Limits { time: TIME, ..Limits::default() });
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([commands].into_iter().chain(env::split_paths(&inherited)))?;
        let modules = format!("/usr/share/lua/{version}");
        run.command
            .args(["-e", "-c", &format!("{PREAMBLE}\n{}", self.script), "sh", &command(lua)])
            .env("PATH", path)
            .env("HOME", &work)
            .env("HERE", &self.folder)
            .env("PACKAGES", packages)
            .env("VERSION", version.to_string())
            .env("LUA_PATH", format!("./?.lua;./?/init.lua;{modules}/?.lua;{modules}/?/init.lua"))
            .env("LUA_CPATH", format!("./?.so;{}/?.so", c_folder(version).display()));
        let mut seen = shell.observe(run)?;

        let paths = [scratch.path(), &lua.program].map(|path| regex::escape(&path.to_string_lossy()));
        for noise in paths.iter().chain(&self.noise) {
            seen.output = Regex::new(noise)?.replace_all(&seen.output, b"~").into_owned();
        }
        Ok(seen)
    }
}

/// A shell script that runs `lua` with its flags.
fn command(lua: &Interpreter) -> String {
    let quoted = lua.program.to_string_lossy().replace('\'', r"'\''");
    format!("#!/bin/sh\nexec '{quoted}' {} \"$@\"\n", lua.flags.join(" "))
}

/// How a run ended, and what may tell why.
fn last_words(seen: &Observation) -> String {
    let output = String::from_utf8_lossy(&seen.output);
    let lines: Vec<_> = output.lines().collect();
    format!("{}\n{}", seen.ending, lines[lines.len().saturating_sub(40)..].join("\n"))
}
