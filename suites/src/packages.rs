//! Finds the third-party packages that `programs/unpack` has unpacked.

use std::env;
use std::path::{self, PathBuf};

use anyhow::Result;

/// The folder that holds each package as `KIND/NAME`.
pub fn folder() -> Result<PathBuf> {
    let cache = || {
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or(env::home_dir().map(|home| home.join(".cache")))
    };
    let folder = env::var_os("LUA_PACKAGES").map(PathBuf::from);
    let folder = folder.unwrap_or_else(|| cache().unwrap_or_default().join("moonphase/packages"));
    Ok(path::absolute(crate::project_root().join(folder))?)
}
