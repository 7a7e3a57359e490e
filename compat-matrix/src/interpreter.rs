//! Lua interpreters, as executables with their flags.

use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use semantics::{Dialect, LuaVersion};
use strum::IntoEnumIterator;
use tempfile::TempDir;

use crate::process::{Confined, Limits};
use crate::{Language, Observation, platform};

/// Any executable with the command line of `lua`.
#[derive(Clone, Debug)]
pub struct Interpreter {
    /// The executable. The path is absolute, but links stay unresolved: the name may pick the version.
    pub program: PathBuf,
    /// Arguments that precede all others.
    pub flags: Vec<String>,
}

impl Interpreter {
    /// The interpreter at `program`, which is looked up in `PATH` if it is a bare name.
    pub fn locate(program: impl AsRef<Path>) -> Result<Self> {
        let program = program.as_ref();
        let found = if program.components().count() > 1 {
            Some(program.to_owned()).filter(|path| path.is_file())
        } else {
            search("PATH", program).next()
        };
        let found = found.with_context(|| format!("cannot find the interpreter {}", program.display()))?;
        Ok(Self { program: path::absolute(found)?, flags: Vec::new() })
    }

    /// The same interpreter with more flags.
    pub fn with_flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// A run under `limits`, in the caller's folder and environment.
    pub fn confined(&self, limits: Limits) -> Confined {
        let mut run = Confined::new(&self.program, limits);
        run.command.args(&self.flags);
        run
    }

    /// A run under `limits` in `folder`, which the caller's Lua settings and locale do not affect.
    pub fn isolated(&self, folder: &Path, limits: Limits) -> Confined {
        let mut run = self.confined(limits);
        Self::isolate(run.command.current_dir(folder));
        run
    }

    /// Keeps the caller's Lua settings and locale from `command`.
    pub fn isolate(command: &mut Command) {
        for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"LUA_")) {
            command.env_remove(name);
        }
        command.env("LC_ALL", "C");
    }

    /// Runs `source` as the file `name`, alone in a scratch folder.
    pub fn run_source(&self, name: &OsStr, source: &[u8], limits: Limits) -> Result<Observation> {
        let scratch = TempDir::new()?;
        fs::write(scratch.path().join(name), source)?;
        let mut run = self.isolated(scratch.path(), limits);
        run.command.arg(name);
        self.observe(run)
    }

    /// Completes a run of this interpreter.
    pub fn observe(&self, run: Confined) -> Result<Observation> {
        Ok(Observation::new(run.run()?, &self.program))
    }

    /// The version that its `_VERSION` names.
    pub fn version(&self) -> Result<LuaVersion> {
        let seen = self.run_source(OsStr::new("version.lua"), b"print(_VERSION)", Limits::default())?;
        let text = String::from_utf8_lossy(&seen.output);
        let version = LuaVersion::iter().find(|version| text.contains(&version.to_string()));
        version.with_context(|| format!("{} has no _VERSION from 5.1 to 5.5", self.program.display()))
    }

    /// That version, or the build of LuaJIT that it is.
    pub fn language(&self) -> Result<Language> {
        let source = b"print(jit and (table.pack and 'luajit-5.2' or 'luajit'))";
        let seen = self.run_source(OsStr::new("dialect.lua"), source, Limits::default())?;
        let dialect = String::from_utf8_lossy(&seen.output).trim().parse::<Dialect>();
        dialect.map_or_else(|_| self.version().map(Language::from), |dialect| Ok(dialect.into()))
    }

    /// The first line that `-v` prints.
    pub fn banner(&self) -> Result<String> {
        let mut run = self.isolated(Path::new("."), Limits::default());
        run.command.arg("-v");
        let output = run.run()?;
        ensure!(output.ending.is_success(), "{} -v failed: {}", self.program.display(), output.ending);
        let text = [output.stdout, output.stderr].concat();
        Ok(String::from_utf8_lossy(&text).lines().next().unwrap_or_default().to_owned())
    }
}

/// Every file called `name` in the folders that the environment variable `variable` lists.
pub(crate) fn search(variable: &str, name: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let name = executable(name);
    let folders: Vec<_> = env::var_os(variable).iter().flat_map(env::split_paths).collect();
    folders.into_iter().map(move |folder| folder.join(&name)).filter(|path| path.is_file())
}

fn executable(name: &Path) -> PathBuf {
    format!("{}{}", name.display(), env::consts::EXE_SUFFIX).into()
}

/// Moonphase's `lua` under five names, `lua5.1` to `lua5.5`.
///
/// The official suites start their own interpreter again with no flags and an empty environment,
/// so only its name can pick the version.
pub struct Moonphase {
    links: TempDir,
}

impl Moonphase {
    /// Makes the links to the executable `lua`. They last as long as the result.
    pub fn new(lua: &Path) -> Result<Self> {
        let lua = Interpreter::locate(lua)?.program;
        let moonphase = Self { links: TempDir::new()? };
        for version in LuaVersion::iter() {
            platform::link(&lua, &moonphase.target(version).program)?;
        }
        Ok(moonphase)
    }

    /// The interpreter for a version or a dialect.
    pub fn target(&self, language: impl Into<Language>) -> Interpreter {
        let rules = language.into().rules();
        let program = executable(&self.links.path().join(format!("lua{}", rules.version)));
        Interpreter {
            program,
            flags: rules.dialect.iter().map(|dialect| format!("--profile={dialect}")).collect(),
        }
    }
}
