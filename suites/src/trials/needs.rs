//! What tests need from outside the project. Each is looked for once, when a test first asks.

use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use compat_matrix::{Interpreter, official};
use semantics::LuaVersion;
use strum::EnumCount;

use crate::libraries::Environment;

/// The error of a test that cannot run on this machine, with the reason.
#[derive(Clone, Debug)]
pub struct Unavailable(pub String);

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unavailable {}

struct Need<T>(OnceLock<Result<T, Unavailable>>);

impl<T: Clone> Need<T> {
    const fn new() -> Self {
        Self(OnceLock::new())
    }

    fn get(&self, find: impl FnOnce() -> Result<T>) -> Result<T> {
        Ok(self.0.get_or_init(|| find().map_err(|error| Unavailable(format!("{error:#}")))).clone()?)
    }
}

pub fn official_suites() -> Result<PathBuf> {
    static STORE: Need<PathBuf> = Need::new();
    STORE.get(|| official::locate(crate::project_root()))
}

pub fn reference(version: LuaVersion) -> Result<Interpreter> {
    static REFERENCES: [Need<Interpreter>; LuaVersion::COUNT] = [const { Need::new() }; LuaVersion::COUNT];
    REFERENCES[version as usize].get(|| compat_matrix::reference::interpreter(version))
}

pub fn libraries() -> Result<Environment> {
    static ENVIRONMENT: Need<Environment> = Need::new();
    ENVIRONMENT.get(crate::libraries::environment)
}

/// The first of `candidates` that exists, which `package` installs.
pub fn file(candidates: impl IntoIterator<Item = PathBuf>, package: &str) -> Result<PathBuf> {
    let found = candidates.into_iter().find(|path| path.exists());
    Ok(found.ok_or_else(|| Unavailable(format!("{package} is not installed")))?)
}
