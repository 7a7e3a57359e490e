//! What a file has besides its contents.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use xattr::FileExt;

/// Gives `file` the owner, the extended attributes and the mode of `model`. False if any of that is not allowed.
pub fn copy(model: &Path, file: &File) -> io::Result<bool> {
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
