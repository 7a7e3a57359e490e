//! The one way in which the commands write a user's file.
//!
//! An [`Output`] says what it may replace, and refuses anything else. It then changes only the contents:
//!
//! | What is there | What happens |
//! |---|---|
//! | Nothing, or a plain file | A complete new file takes its place in one step, with its owner, mode and attributes |
//! | A symbolic link | It stays, and what it leads to is written |
//! | A file that a new one cannot stand for, such as one with hard links | It is rewritten, once the new contents are complete beside it |
//! | A character device, a pipe, or a descriptor such as `/dev/stdout` | The bytes go through it |
//! | A read-only file, a folder or a disk | An error |

pub mod interrupt;
mod place;
mod platform;
mod replace;

use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use place::Place;

/// No command writes a larger file, so one is not read to see what it is.
const MAX_RECOGNISED: u64 = 2 << 30;

/// Which contents an output may take the place of.
#[derive(Clone, Copy)]
pub enum Replaces<'a> {
    /// Any.
    Anything,
    /// Those that pass `test`, and an empty file.
    Earlier {
        /// What passes, as in "it is not *a report*".
        kind: &'a str,
        /// Whether a file with these bytes is of that kind.
        test: &'a dyn Fn(&[u8]) -> bool,
    },
    /// Those that were read from it. None means that there was no file.
    Unchanged(Option<&'a [u8]>),
}

/// A file that is to be written.
#[must_use]
pub struct Output<'a> {
    path: &'a Path,
    replaces: Replaces<'a>,
    inputs: Vec<&'a Path>,
    model: Option<&'a Path>,
    is_executable: bool,
    is_durable: bool,
    makes_folders: bool,
}

/// What tells a file from all others, by whatever links it is reached.
pub fn identity(path: &Path) -> Option<impl Eq + Hash + use<>> {
    platform::identity(path)
}

/// Whether two paths lead to one file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    identity(a).is_some_and(|a| identity(b) == Some(a))
}

/// A path as other programs and systems read it in a file, with `/` between its parts.
pub fn with_slashes(path: &Path) -> Vec<u8> {
    let slashed = |&byte: &u8| if std::path::is_separator(byte.into()) { b'/' } else { byte };
    path.as_os_str().as_encoded_bytes().iter().map(slashed).collect()
}

/// A hash of the rest of a file, which tells contents apart within one run of a command.
pub fn digest(file: File) -> io::Result<u64> {
    let (mut reader, mut hasher) = (BufReader::new(file), DefaultHasher::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        let length = chunk.len();
        hasher.write(chunk);
        reader.consume(length);
    }
    Ok(hasher.finish())
}

/// Makes `path` a symbolic link to `target` in one step. It replaces only another link.
pub fn link(path: &Path, target: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|existing| !existing.is_symlink()) {
        return Err(io::Error::other("it is not a link"));
    }
    replace::link(path, target)
}

impl<'a> Output<'a> {
    /// The file at `path`.
    pub fn new(path: &'a Path, replaces: Replaces<'a>) -> Self {
        Self {
            path,
            replaces,
            inputs: Vec::new(),
            model: None,
            is_executable: false,
            is_durable: true,
            makes_folders: false,
        }
    }

    /// It must be none of these files, whatever they hold.
    pub fn sparing(mut self, inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        self.inputs.extend(inputs);
        self
    }

    /// It gets the owner, mode and attributes of `model`, as a backup of that should.
    pub fn like(self, model: &'a Path) -> Self {
        Self { model: Some(model), ..self }
    }

    /// It is a program.
    pub fn executable(self) -> Self {
        Self { is_executable: true, ..self }
    }

    /// Whether to wait until it is on the disk, which is the default. What can be made again need not.
    pub fn durable(self, is_durable: bool) -> Self {
        Self { is_durable, ..self }
    }

    /// Its folder is made if need be.
    pub fn making_folders(self) -> Self {
        Self { makes_folders: true, ..self }
    }

    /// Fails if writing would be refused. It changes nothing.
    pub fn check(&self) -> io::Result<()> {
        self.place().map(drop)
    }

    /// The plain file that it leads to, by whatever links.
    pub fn file(&self) -> Option<PathBuf> {
        if let Ok(Place::File { path, .. }) = Place::of(self.path) { Some(path) } else { None }
    }

    /// Gives it these contents.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.write_with(|out| out.write_all(bytes))
    }

    /// Gives it what `fill` writes. If that fails, a file stays as it was.
    pub fn write_with(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        match self.place()? {
            Place::Stream { appends } => fill_file(
                &File::options().write(true).append(appends).truncate(!appends).open(self.path)?,
                fill,
            ),
            Place::File { path, existing } => {
                if self.makes_folders {
                    fs::create_dir_all(place::folder_of(&path))?;
                }
                replace::file(self, &path, existing.as_ref(), fill)
            }
        }
    }

    fn place(&self) -> io::Result<Place> {
        let place = Place::of(self.path)?;
        if self.path.is_file() && self.inputs.iter().any(|input| is_same_file(input, self.path)) {
            return Err(io::Error::other("it is an input"));
        }
        match &place {
            Place::Stream { .. } => {}
            Place::File { path, existing: Some(existing) } => self.check_contents(path, existing)?,
            Place::File { .. } if matches!(self.replaces, Replaces::Unchanged(Some(_))) => {
                return Err(changed());
            }
            Place::File { .. } if self.makes_folders => {}
            Place::File { path, .. } => _ = fs::metadata(place::folder_of(path))?,
        }
        Ok(place)
    }

    fn check_contents(&self, path: &Path, existing: &Metadata) -> io::Result<()> {
        match self.replaces {
            Replaces::Anything => Ok(()),
            Replaces::Earlier { .. } if existing.len() == 0 => Ok(()),
            Replaces::Earlier { test, .. } if existing.len() <= MAX_RECOGNISED && test(&fs::read(path)?) => {
                Ok(())
            }
            Replaces::Earlier { kind, .. } => {
                Err(io::Error::other(format!("it is not {kind}: remove it, or choose another place")))
            }
            Replaces::Unchanged(Some(before)) if fs::read(path)? == before => Ok(()),
            Replaces::Unchanged(_) => Err(changed()),
        }
    }
}

fn changed() -> io::Error {
    io::Error::other("it has changed since it was read")
}

fn fill_file(file: &File, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    fill(&mut out)?;
    out.flush()
}
