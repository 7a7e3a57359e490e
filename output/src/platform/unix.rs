//! Linux, macOS and their kin.

use std::ffi::{OsString, c_int};
use std::fs::{self, File, FileType, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD, OFlags, accessat};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::low_level;
use xattr::FileExt;

use crate::place::folder_of;

/// Whether a file's metadata says if it may be written. If not, only opening it tells.
pub const SHOWS_PERMISSIONS: bool = true;

/// What tells a file from all others, by whatever links it is reached.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Whether the file has no other hard link.
pub fn has_one_name(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.nlink() == 1)
}

pub fn is_block_device(kind: FileType) -> bool {
    kind.is_block_device()
}

/// The error of writing to a folder.
pub fn folder_error() -> io::Error {
    rustix::io::Errno::ISDIR.into()
}

/// Fails unless this user may write the file.
pub fn check_writable(path: &Path) -> io::Result<()> {
    Ok(accessat(CWD, path, Access::WRITE_OK, AtFlags::EACCESS)?)
}

/// Has a new file get these permissions, less the user's mask.
pub fn with_mode(options: &mut OpenOptions, mode: u32) -> &mut OpenOptions {
    options.mode(mode)
}

/// Whether what is written to `descriptor`, a link in `/proc`, goes to the start of its file. That is not so after
/// `>>`, or once something else has been written.
pub fn is_at_start(descriptor: &Path) -> Option<bool> {
    let info =
        fs::read_to_string(folder_of(descriptor).join("../fdinfo").join(descriptor.file_name()?)).ok()?;
    let field = |name| info.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let flags = OFlags::from_bits_retain(u32::from_str_radix(field("flags:")?, 8).ok()?);
    Some(field("pos:")? == "0" && !flags.contains(OFlags::APPEND))
}

/// Gives `file` the owner, the extended attributes and the mode of `model`. False if any of that is not allowed.
pub fn copy_attributes(model: &Path, file: &File) -> io::Result<bool> {
    let wanted = fs::metadata(model)?;
    let actual = file.metadata()?;
    let has_owner = (actual.uid(), actual.gid()) == (wanted.uid(), wanted.gid())
        || fchown(file, Some(wanted.uid()), Some(wanted.gid())).is_ok();
    let has_attributes = copy_extended(model, file).is_ok();
    // This comes last, since a change of owner clears some bits. Those bits lend an owner's rights.
    let mode = if has_owner { wanted.mode() } else { wanted.mode() & 0o777 };
    let has_mode = file.set_permissions(Permissions::from_mode(mode)).is_ok();
    Ok(has_owner && has_attributes && has_mode)
}

/// Access lists and security labels are among these.
fn copy_extended(model: &Path, file: &File) -> io::Result<()> {
    let wanted = names(xattr::list_deref(model))?;
    // A new file inherits some from its folder.
    for name in names(file.list_xattr())?.iter().filter(|name| !wanted.contains(name)) {
        file.remove_xattr(name)?;
    }
    for name in wanted {
        if let Some(value) = xattr::get_deref(model, &name)?
            && file.get_xattr(&name)?.as_ref() != Some(&value)
        {
            file.set_xattr(&name, &value)?;
        }
    }
    Ok(())
}

fn names(listing: io::Result<xattr::XAttrs>) -> io::Result<Vec<OsString>> {
    match listing {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(Vec::new()),
        listing => Ok(listing?.collect()),
    }
}

/// Lets those who may read it run it, unless somebody can run it already.
pub fn make_executable(file: &File) -> io::Result<()> {
    let mode = file.metadata()?.mode();
    if mode & 0o111 != 0 {
        return Ok(());
    }
    file.set_permissions(Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

/// Has `handler` run for each signal that would end the process.
///
/// # Safety
/// It must be safe to run in a signal handler.
pub unsafe fn catch_signals(handler: fn(c_int)) -> io::Result<()> {
    // What the caller ignores stays so, as under `nohup`. Like `lua`, a command always heeds SIGINT.
    let others = [SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ].into_iter().filter(|&signal| !is_ignored(signal));
    for signal in others.chain([SIGINT]) {
        // SAFETY: the caller's promise.
        unsafe { low_level::register(signal, move || handler(signal)) }?;
    }
    Ok(())
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends the process as `signal` would have. A signal handler may call it.
pub fn die_of(signal: c_int) {
    _ = low_level::emulate_default_handler(signal);
}
