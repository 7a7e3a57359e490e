//! Finding the Lua files under some paths.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ignore::{Walk, WalkBuilder};

/// A file as the user would name it, and where it really is.
#[derive(Clone, Debug)]
pub(super) struct Location {
    pub shown: PathBuf,
    pub real: PathBuf,
}

/// By its extension, or without one by its `#!` line.
fn is_lua(path: &Path) -> bool {
    if let Some(extension) = path.extension() {
        return extension.eq_ignore_ascii_case("lua");
    }
    let mut head = Vec::new();
    let is_read = File::open(path).and_then(|file| file.take(100).read_to_end(&mut head)).is_ok();
    let line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
    is_read && line.starts_with(b"#!") && memchr::memmem::find(line, b"lua").is_some()
}

/// What git would not ignore. So no `.gitignore` counts above the root of a repository, and outside any, only those in
/// `root` and in the current folder do.
fn walk(root: &Path) -> Walk {
    let real = fs::canonicalize(root).unwrap_or_default();
    let is_in_repository = real.ancestors().any(|folder| folder.join(".git").exists());
    let mut walk = WalkBuilder::new(root);
    walk.ignore(false).require_git(is_in_repository).parents(is_in_repository).sort_by_file_name(Ord::cmp);
    if !is_in_repository && fs::canonicalize(".").is_ok_and(|here| real.starts_with(here)) {
        // There need not be one.
        walk.add_ignore(".gitignore");
    }
    walk.build()
}

/// Each file once, in order, with a message for each path that cannot be read.
pub(super) fn find(paths: &[PathBuf]) -> (Vec<Location>, Vec<String>) {
    let (mut found, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
    for root in paths {
        if let Err(error) = fs::metadata(root) {
            errors.push(format!("{}: {error}", root.display()));
            continue;
        }
        for entry in walk(root) {
            match entry {
                Ok(entry) if entry.path().is_file() && (entry.depth() == 0 || is_lua(entry.path())) => {
                    let shown = entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned();
                    let real = fs::canonicalize(&shown).unwrap_or_else(|_| shown.clone());
                    found.extend(seen.insert(real.clone()).then_some(Location { shown, real }));
                }
                Ok(_) => {}
                Err(error) => errors.push(error.to_string()),
            }
        }
    }
    (found, errors)
}
