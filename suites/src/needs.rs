//! What tests need from outside the project. Each function fails with [`Unavailable`] where its thing is missing.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fmt};

use anyhow::Result;
use compat_matrix::{Interpreter, Language, official};
use libtest_mimic::{Completion, Failed};
use semantics::{Dialect, LuaVersion};
use strum::EnumCount;

use crate::libraries::Environment;

/// The error of a test that cannot run on this machine, with the reason.
#[derive(Clone, Debug)]
pub struct Unavailable(pub String);

impl Unavailable {
    /// The test is ignored, except in CI, which must install everything.
    pub(crate) fn conclude(&self, in_ci: bool) -> Result<Completion, Failed> {
        if in_ci { Err(self.into()) } else { Ok(Completion::ignored_with(self)) }
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}

pub(crate) fn is_ci() -> bool {
    env::var_os("CI").is_some()
}

/// Something that is looked for once, when a test first asks.
struct Need<T>(OnceLock<Result<T, Unavailable>>);

impl<T: Clone> Need<T> {
    const fn new() -> Self {
        Self(OnceLock::new())
    }

    fn get(&self, find: impl FnOnce() -> Result<T>) -> Result<T> {
        Ok(self.0.get_or_init(|| find().map_err(|error| Unavailable(format!("{error:#}")))).clone()?)
    }
}

/// The folder of the official suites.
pub fn official_suites() -> Result<PathBuf> {
    static STORE: Need<PathBuf> = Need::new();
    STORE.get(|| official::locate(crate::project_root()))
}

/// PUC-Lua.
pub fn reference(version: LuaVersion) -> Result<Interpreter> {
    static REFERENCES: [Need<Interpreter>; LuaVersion::COUNT] = [const { Need::new() }; LuaVersion::COUNT];
    REFERENCES[version as usize].get(|| compat_matrix::reference::interpreter(version))
}

/// The LuaJIT that the profile follows.
pub fn luajit() -> Result<Interpreter> {
    static LUAJIT: Need<Interpreter> = Need::new();
    LUAJIT.get(compat_matrix::reference::luajit)
}

/// The reference of a version or a dialect.
pub fn reference_of(language: Language) -> Result<Interpreter> {
    match language {
        Language::Version(version) => reference(version),
        Language::Dialect(Dialect::LuaJit) => luajit(),
        Language::Dialect(_) => Need::new().get(|| compat_matrix::reference::of(language)),
    }
}

/// Whether tests may count on the reference of `language`. LuaJIT's 5.2 mode is not packaged, so that one is optional.
pub fn expects_reference(language: Language) -> bool {
    static HAS_MODE: OnceLock<bool> = OnceLock::new();
    language != Dialect::LuaJit52.into() || *HAS_MODE.get_or_init(|| reference_of(language).is_ok())
}

/// The variables with which an interpreter finds Debian's Lua libraries.
pub fn libraries() -> Result<Environment> {
    static ENVIRONMENT: Need<Environment> = Need::new();
    ENVIRONMENT.get(crate::libraries::environment)
}

/// The folder of a package such as `debian/vis`.
pub fn package(name: &str) -> Result<PathBuf> {
    file([crate::packages::folder()?.join(name)], &format!("{name}, which suites/programs/unpack gets,"))
}

/// The compiler that builds C modules.
pub fn c_compiler() -> Result<PathBuf> {
    program(compat_matrix::c_compiler())
}

/// The executable `name`, which is looked up in `PATH` if it is a bare name.
pub fn program(name: impl AsRef<Path>) -> Result<PathBuf> {
    let missing = |_| Unavailable(format!("{} is not installed", name.as_ref().display()));
    Ok(Interpreter::locate(&name).map_err(missing)?.program)
}

/// The first of `candidates` that exists, which `package` installs.
pub fn file(candidates: impl IntoIterator<Item = impl Into<PathBuf>>, package: &str) -> Result<PathBuf> {
    let found = candidates.into_iter().map(Into::into).find(|path| path.exists());
    Ok(found.ok_or_else(|| Unavailable(format!("{package} is not installed")))?)
}
