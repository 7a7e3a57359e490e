//! Paths as the game takes them: with either slash, and in any case.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use bstr::ByteSlice;

pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// The components of a path in a manifest or in XML.
pub fn components(path: &[u8]) -> Vec<&[u8]> {
    path.split(|byte| b"\\/".contains(byte)).filter(|part| !matches!(part, [] | [b'.'])).collect()
}

/// What `folder` has by that name. An exact match comes first.
pub fn child(folder: &Path, name: &[u8]) -> Option<PathBuf> {
    let exact = folder.join(name.to_path().ok()?);
    if exact.exists() {
        return Some(exact);
    }
    let fold = |name: &[u8]| name.to_str_lossy().to_lowercase();
    let (wanted, entries) = (fold(name), folder.read_dir().ok()?.flatten());
    entries
        .filter(|entry| fold(entry.file_name().as_encoded_bytes()) == wanted)
        .map(|entry| entry.path())
        .min()
}

/// The file at `parts` below `folder`.
pub fn file(folder: &Path, parts: &[&[u8]]) -> Option<PathBuf> {
    parts
        .iter()
        .try_fold(folder.to_owned(), |folder, part| child(&folder, part))
        .filter(|path| path.is_file())
}

/// The file that the end of `parts` names in a folder of libraries, or in the folder of one.
pub fn in_library(folder: &Path, parts: &[&[u8]]) -> Option<PathBuf> {
    let own_name = folder.canonicalize().ok()?.file_name()?.to_owned();
    (0..parts.len().saturating_sub(1)).find_map(|start| {
        let is_this_library = parts[start].eq_ignore_ascii_case(own_name.as_encoded_bytes());
        file(folder, &parts[start..])
            .or_else(|| is_this_library.then(|| file(folder, &parts[start + 1..]))?)
    })
}

/// The bytes of a text file, without any byte-order mark.
pub fn read_text(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = std::fs::read(path)?;
    match bytes[..] {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => bail!("the file is in UTF-16; save it as UTF-8"),
        _ if bytes.starts_with(BYTE_ORDER_MARK) => drop(bytes.drain(..BYTE_ORDER_MARK.len())),
        _ => {}
    }
    Ok(bytes)
}
