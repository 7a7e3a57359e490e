//! Finds the Lua scripts of this crate.

use std::path::PathBuf;

use anyhow::Result;
use walkdir::WalkDir;

/// A file of Lua code.
pub struct Script {
    /// Its path from the folder searched, with forward slashes and no extension.
    pub name: String,
    /// Its full path.
    pub path: PathBuf,
}

/// Every script under this crate's `folder`, sorted by name.
pub fn under(folder: &str) -> Result<Vec<Script>> {
    with_extension(folder, "lua")
}

/// As `under`, for files of any one kind.
pub fn with_extension(folder: &str, wanted: &str) -> Result<Vec<Script>> {
    let root = crate::home().join(folder);
    let mut scripts = Vec::new();
    for entry in WalkDir::new(&root).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == wanted) {
            let name = path.strip_prefix(&root)?.with_extension("").to_string_lossy().replace('\\', "/");
            scripts.push(Script { name, path });
        }
    }
    Ok(scripts)
}
