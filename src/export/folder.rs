//! A folder of results, which one run holds at a time and in which it touches only what Pliant wrote.
//!
//! A manifest in the folder is both the lock and the record. A file's name goes into it before the file is written, and
//! again with a checksum once the file is complete. So the files of a run that was killed are known too, and a result
//! that someone has edited since is not taken for Pliant's.

use super::rows::append;
use super::{cannot_write, has_extension};
use crate::error::WriteError;
use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};

const MANIFEST: &str = ".pliant-run";

/// So many bytes of a mesh go into its checksum, since reading all of them would cost as much as writing them.
const MESH_BYTES_SUMMED: u64 = 4096;

pub struct Folder {
    path: PathBuf,
    manifest: File,
    /// The files of earlier runs that are as Pliant left them, each with its checksum if it was completed.
    earlier: BTreeMap<String, String>,
}

impl Folder {
    /// Makes the folder if need be, and holds it until this is dropped or the process ends.
    pub fn open(path: &Path) -> Result<Self, WriteError> {
        std::fs::create_dir_all(path).map_err(|cause| cannot_write(path, cause))?;
        let failed = |cause| cannot_write(&path.join(MANIFEST), cause);
        let manifest = File::options().read(true).write(true).create(true).truncate(false).open(path.join(MANIFEST));
        let mut manifest = manifest.map_err(failed)?;
        // Any other error is that of a file system without locks.
        if let Err(TryLockError::WouldBlock) = manifest.try_lock() {
            return Err(
                cannot_write(path, "another run is writing there; wait for it, or give --out another folder").into()
            );
        }
        let mut bytes = Vec::new();
        manifest.read_to_end(&mut bytes).map_err(failed)?;
        let text = String::from_utf8_lossy(&bytes);
        let entries = text.lines().filter_map(|line| line.split_once('\t'));
        let mut earlier: BTreeMap<String, String> = entries.map(|(name, sum)| (name.into(), sum.into())).collect();
        earlier.retain(|name, sum| {
            let file = path.join(name);
            let is_inside = Path::new(name).file_name() == Some(name.as_ref()) && name != MANIFEST;
            is_inside && file.is_file() && (sum.is_empty() || checksum(&file).is_ok_and(|now| now == *sum))
        });
        Ok(Self { path: path.into(), manifest, earlier })
    }

    /// Fails if something has this name that is not an earlier run's file as it was left.
    pub fn check_free(&self, name: &str) -> Result<(), WriteError> {
        let file = self.path.join(name);
        if self.earlier.contains_key(name) || file.symlink_metadata().is_err() {
            return Ok(());
        }
        let cure = "move it, or give --out another folder";
        Err(cannot_write(&file, format!("Pliant has no record of writing it, or it was changed since; {cure}")).into())
    }

    /// Records a file that is about to be written, and gives its path.
    pub fn begin(&self, name: &str) -> Result<PathBuf, WriteError> {
        self.check_free(name)?;
        self.record(name, "").map(|()| self.path.join(name))
    }

    /// Records that a file will not change any more.
    pub fn complete(&self, name: &str) -> Result<(), WriteError> {
        let file = self.path.join(name);
        self.record(name, &checksum(&file).map_err(|cause| cannot_write(&file, cause))?)
    }

    /// Removes the files of earlier runs, but for those to keep, and starts the manifest afresh.
    pub fn clear(&mut self, keep: impl Fn(&Path) -> bool) -> Result<(), WriteError> {
        let (kept, stale): (BTreeMap<_, _>, _) =
            std::mem::take(&mut self.earlier).into_iter().partition(|(name, _)| keep(&self.path.join(name)));
        for file in stale.keys().map(|name| self.path.join(name)) {
            std::fs::remove_file(&file).map_err(|cause| cannot_write(&file, cause))?;
        }
        self.manifest.set_len(0).map_err(|cause| cannot_write(&self.path.join(MANIFEST), cause))?;
        kept.iter().try_for_each(|(name, sum)| self.record(name, sum))
    }

    fn record(&self, name: &str, sum: &str) -> Result<(), WriteError> {
        Ok(append(&self.manifest, format!("{name}\t{sum}\n").as_bytes())
            .map_err(|cause| cannot_write(&self.path.join(MANIFEST), cause))?)
    }
}

/// A file's length and its CRC-32, as text.
fn checksum(path: &Path) -> std::io::Result<String> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let summed = if has_extension(path, &["vtu"]) { MESH_BYTES_SUMMED } else { length };
    let mut reader = flate2::CrcReader::new(file.take(summed));
    std::io::copy(&mut reader, &mut std::io::sink())?;
    Ok(format!("{length} {:08x}", reader.crc().sum()))
}
