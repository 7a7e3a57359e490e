//! Finding the Lua files under some paths, and writing them back.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use ignore::WalkBuilder;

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

/// Each file once, in order, with a message for each path that cannot be read.
pub(super) fn find(paths: &[PathBuf]) -> (Vec<Location>, Vec<String>) {
    let (mut found, mut errors, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
    for root in paths {
        if let Err(error) = fs::metadata(root) {
            errors.push(format!("{}: {error}", root.display()));
            continue;
        }
        for entry in WalkBuilder::new(root).require_git(false).sort_by_file_name(Ord::cmp).build() {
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

/// Replaces a file in one step, with its mode and, if the system allows, its owner.
pub(super) fn write(path: &Path, text: &[u8]) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.prefix(".moonphase").tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
    if let Ok(metadata) = fs::metadata(path) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only a privileged user may give a file away.
            let _ = fchown(file.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(text)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
