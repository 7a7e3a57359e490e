//! Which files under the current folder a run has written.

use std::collections::BTreeMap;
use std::fs::{self, File};

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::HashMap;
use walkdir::WalkDir;

/// In a folder with more than this, no file is compared.
const MOST_ENTRIES: usize = 200_000;
/// A larger file is compared by a hash.
const MOST_BYTES: u64 = 4 << 20;

/// The size of each file, and when it was last written.
pub(super) struct Snapshot(HashMap<PathBuf, (u64, SystemTime)>);

impl Snapshot {
    pub fn take() -> Self {
        let entries =
            WalkDir::new(".").into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten();
        let entries: Vec<_> = entries.take(MOST_ENTRIES + 1).collect();
        let state = |entry: &walkdir::DirEntry| {
            let metadata = entry
                .metadata()
                .ok()
                .filter(|metadata| metadata.is_file() && entries.len() <= MOST_ENTRIES)?;
            Some((
                entry.path().strip_prefix(".").ok()?.to_owned(),
                (metadata.len(), metadata.modified().ok()?),
            ))
        };
        Self(entries.iter().filter_map(state).collect())
    }

    pub fn written_since(&self, excluded: &dyn Fn(&Path) -> bool) -> BTreeMap<PathBuf, Vec<u8>> {
        let changed = Self::take()
            .0
            .into_iter()
            .filter(|(path, state)| self.0.get(path) != Some(state) && !excluded(path));
        let contents =
            |path: &Path, size| if size <= MOST_BYTES { fs::read(path).ok() } else { digest(path) };
        changed
            .filter_map(|(path, (size, _))| contents(&path, size).map(|contents| (path, contents)))
            .collect()
    }
}

fn digest(path: &Path) -> Option<Vec<u8>> {
    Some(
        format!("a large file with the hash {:016x}", File::open(path).and_then(output::digest).ok()?).into(),
    )
}
