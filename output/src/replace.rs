//! Putting new contents in place.
//!
//! They are first written in full to a staged file, so at every moment the old or the new contents are whole on disk.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use crate::place::folder_of;
use crate::{Output, fill_file, interrupt, platform};

const STAGED_PREFIX: &str = ".moonphase";

pub fn link(path: &Path, target: &Path) -> io::Result<()> {
    let _deferral = interrupt::defer();
    let staged = Builder::new()
        .prefix(STAGED_PREFIX)
        .make_in(folder_of(path), |new| platform::symlink(target, new))?;
    Ok(staged.persist(path)?)
}

pub fn file(
    output: &Output,
    path: &Path,
    existing: Option<&Metadata>,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let _deferral = interrupt::defer();
    let model = output.model.or(existing.map(|_| path));
    // Until it has the mode of its model, nobody else may read it.
    let mode = match model {
        Some(_) => 0o600,
        None if output.is_executable => 0o777,
        None => 0o666,
    };
    let (staged, is_beside) = match stage(folder_of(path), mode) {
        // A file may be writable in a folder that is not.
        Err(_) if existing.is_some() => (stage(&std::env::temp_dir(), mode)?, false),
        staged => (staged?, true),
    };
    fill_file(staged.as_file(), fill)?;
    let is_alike =
        !is_beside || model.map_or(Ok(true), |model| platform::copy_attributes(model, staged.as_file()))?;
    finish(output, staged.as_file())?;

    if existing.is_none() {
        return Ok(rename(output, staged, path)?);
    }
    let staged = if is_beside && is_alike && platform::has_one_name(path) {
        // A mount point cannot be renamed over.
        let Err(refusal) = rename(output, staged, path) else { return Ok(()) };
        refusal.file
    } else {
        staged
    };
    match File::options().write(true).open(path) {
        // A program that is running can only be succeeded.
        Err(error) if error.kind() == ErrorKind::ExecutableFileBusy && is_beside => {
            Ok(rename(output, staged, path)?)
        }
        target => rewrite(output, staged, &target?),
    }
}

fn stage(folder: &Path, mode: u32) -> io::Result<NamedTempFile> {
    // The library's own way to create one adds the staged name to the system's error.
    let create = |path: &Path| {
        platform::with_mode(File::options().read(true).write(true).create_new(true), mode).open(path)
    };
    Builder::new().prefix(STAGED_PREFIX).make_in(folder, create)
}

fn finish(output: &Output, file: &File) -> io::Result<()> {
    if output.is_executable {
        platform::make_executable(file)?;
    }
    if output.is_durable { file.sync_all() } else { Ok(()) }
}

fn rename(output: &Output, staged: NamedTempFile, path: &Path) -> Result<(), tempfile::PersistError> {
    staged.persist(path)?;
    if output.is_durable {
        // The file is in place, and not every folder can be opened or synced.
        _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
    }
    Ok(())
}

/// Copies the staged file over `target`, which so keeps all else that it has.
fn rewrite(output: &Output, staged: NamedTempFile, target: &File) -> io::Result<()> {
    let old_len = target.metadata()?.len();
    let new_len = staged.as_file().metadata()?.len();
    // It grows first, so a full disk shows while its old bytes are all there.
    if let Err(error) = copy_range(staged.as_file(), target, old_len..new_len) {
        return target.set_len(old_len).and(Err(error));
    }
    if let Err(error) =
        copy_range(staged.as_file(), target, 0..old_len.min(new_len)).and_then(|()| target.set_len(new_len))
    {
        let (_, kept) = staged.keep()?;
        return Err(io::Error::new(
            error.kind(),
            format!("{error}; its new contents are in {}", kept.display()),
        ));
    }
    output.model.map(|model| platform::copy_attributes(model, target)).transpose()?;
    finish(output, target)
}

fn copy_range(mut from: &File, mut to: &File, range: std::ops::Range<u64>) -> io::Result<()> {
    from.seek(SeekFrom::Start(range.start))?;
    to.seek(SeekFrom::Start(range.start))?;
    io::copy(&mut from.take(range.end.saturating_sub(range.start)), &mut to).map(drop)
}
