//! What a path leads to.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::platform::{self, is_at_start};

/// As many as the system follows.
const MAX_LINKS: usize = 40;

pub enum Place {
    /// A device, a pipe or a descriptor. What has gone through it before must stay if it `appends`.
    Stream { appends: bool },
    /// A file that may be written, or the name for a new one. The path does not end in a link.
    File { path: PathBuf, existing: Option<Metadata> },
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Place {
    pub fn of(path: &Path) -> io::Result<Place> {
        // The system follows the links first, so one that it distrusts is an error.
        let existing = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        match existing.as_ref().map(Metadata::file_type) {
            Some(kind) if kind.is_dir() => return Err(platform::folder_error()),
            Some(kind) if platform::is_block_device(kind) => {
                return Err(io::Error::other("it is a block device"));
            }
            Some(kind) if !kind.is_file() => return Ok(Place::Stream { appends: true }),
            _ => {}
        }
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let Ok(target) = fs::read_link(&path) else { break };
            let folder = folder_of(&path);
            // A link there stands for a descriptor, and its text need not name the file.
            if folder.canonicalize()?.starts_with("/proc") {
                return Ok(Place::Stream { appends: is_at_start(&path) != Some(true) });
            }
            path = folder.join(target);
        }
        if let Some(existing) = &existing {
            platform::check_writable(&path)?;
            // The system lets root write any file.
            if platform::SHOWS_PERMISSIONS && existing.permissions().readonly() {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
            }
        }
        Ok(Place::File { path, existing })
    }
}
