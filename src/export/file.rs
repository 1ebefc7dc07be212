//! Replacing a file in one step, and the message for when that fails.

use crate::error::WriteError;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

/// Whether the name ends in one of these extensions, in any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// A message for a file that could not be written.
pub fn cannot_write(path: &Path, cause: impl std::fmt::Display) -> String {
    format!("error: cannot write {}: {cause}", path.display())
}

/// A new file beside the one that it is to replace, and that one's real path.
fn temporary_for(path: &Path) -> std::io::Result<(tempfile::NamedTempFile, PathBuf)> {
    // A link stays a link, and the file keeps its permissions.
    let target = path.canonicalize().unwrap_or_else(|_| Path::new(".").join(path));
    let folder = target.parent().filter(|folder| folder.is_dir());
    let folder = folder.ok_or_else(|| std::io::Error::other("its folder does not exist"))?;
    let temporary = tempfile::Builder::new().prefix(".pliant").make_in(folder, |name| File::create_new(name))?;
    if let Ok(old) = target.metadata() {
        if old.permissions().readonly() || !old.is_file() {
            return Err(std::io::Error::other("it is read-only, or not a file"));
        }
        temporary.as_file().set_permissions(old.permissions())?;
    }
    Ok((temporary, target))
}

/// Finds out before a long job whether its result could be written.
pub fn check_writable(path: &Path) -> Result<(), WriteError> {
    Ok(temporary_for(path).map(drop).map_err(|cause| cannot_write(path, cause))?)
}

/// Replaces a file in one step, so that a crash or a full disk leaves the old one whole.
pub(super) fn replace(path: &Path, write: impl FnOnce(&File) -> std::io::Result<()>) -> Result<(), WriteError> {
    let replace = || -> std::io::Result<()> {
        let (temporary, target) = temporary_for(path)?;
        write(temporary.as_file())?;
        temporary.into_temp_path().persist(&target).map_err(|failure| failure.error)
    };
    Ok(replace().map_err(|cause| cannot_write(path, cause))?)
}

/// Replaces a file in one step, once the new one is on the disk, so that even a power cut leaves one of them whole.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), WriteError> {
    replace(path, |mut file| file.write_all(bytes).and_then(|()| sync(file)))
}

/// Fails only if data was lost. Some file systems cannot sync at all, such as an SMB share under macOS, and each says
/// so by an error of its own.
fn sync(file: &File) -> std::io::Result<()> {
    const EIO: i32 = 5;
    let is_loss = |cause: &std::io::Error| {
        matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)
            || (cfg!(unix) && cause.raw_os_error() == Some(EIO))
    };
    file.sync_all().or_else(|cause| if is_loss(&cause) { Err(cause) } else { Ok(()) })
}
