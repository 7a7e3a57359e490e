//! What Windows and WASI have in common: files have no modes, and devices no links.

use std::fs::{File, FileType, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::Path;

pub fn is_block_device(_kind: FileType) -> bool {
    false
}

pub fn folder_error() -> io::Error {
    ErrorKind::IsADirectory.into()
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path).map(drop)
}

pub fn with_mode(options: &mut OpenOptions, _mode: u32) -> &mut OpenOptions {
    options
}

pub fn is_at_start(_descriptor: &Path) -> Option<bool> {
    None
}

/// Access lists and the like are not copied. So a file that exists is rewritten in place, and keeps its own.
pub fn copy_attributes(_model: &Path, _file: &File) -> io::Result<bool> {
    Ok(false)
}

pub fn has_one_name(_path: &Path) -> bool {
    false
}

pub fn make_executable(_file: &File) -> io::Result<()> {
    Ok(())
}
