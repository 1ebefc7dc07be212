//! VTK's collection file: the list that plays a run in ParaView.

use super::cannot_write;
use super::file::replace;
use crate::error::WriteError;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const HEAD: &str = "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\"><Collection>\n";
const TAIL: &str = "</Collection></VTKFile>\n";

/// A list that is well formed after every entry. An entry costs one write, however long the list is.
pub struct Collection {
    path: PathBuf,
    file: File,
    /// Where the closing tags begin.
    end: u64,
}

impl Collection {
    pub fn create(path: &Path) -> Result<Self, WriteError> {
        replace(path, |mut file| file.write_all([HEAD, TAIL].concat().as_bytes()))?;
        let file = File::options().write(true).open(path).map_err(|cause| cannot_write(path, cause))?;
        Ok(Self { path: path.into(), file, end: HEAD.len() as u64 })
    }

    /// `part` is the body's index. The file's name comes from a validated body name, so it needs no escaping.
    pub fn add(&mut self, time: f64, part: usize, name: &str) -> Result<(), WriteError> {
        let entry = format!("<DataSet timestep=\"{time}\" part=\"{part}\" file=\"{name}\"/>\n");
        if let Err(cause) = self.end_with(&entry) {
            // On a full disk, the closing tags still fit where they were.
            drop(self.end_with("").and_then(|()| self.file.set_len(self.end + TAIL.len() as u64)));
            return Err(cannot_write(&self.path, cause).into());
        }
        self.end += entry.len() as u64;
        Ok(())
    }

    fn end_with(&mut self, entry: &str) -> std::io::Result<()> {
        self.file.seek(SeekFrom::Start(self.end))?;
        self.file.write_all([entry, TAIL].concat().as_bytes())
    }
}
