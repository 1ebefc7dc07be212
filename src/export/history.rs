//! `history.csv`: a row of measurements for each frame.

use super::cannot_write;
use super::rows::{append, digits, line};
use crate::error::WriteError;
use crate::frame::Frame;
use std::fs::File;
use std::path::{Path, PathBuf};

pub struct History {
    path: PathBuf,
    file: File,
    has_header: bool,
}

impl History {
    pub fn create(path: &Path) -> Result<Self, WriteError> {
        let file = File::create(path).map_err(|cause| cannot_write(path, cause))?;
        Ok(Self { path: path.into(), file, has_header: false })
    }

    /// The row is in the file when this returns, so a run that is cut off keeps it. Mesh errors are left empty unless
    /// it `estimates` them.
    pub fn append(&mut self, frame: &Frame, estimates: bool) -> Result<(), WriteError> {
        let row = frame.history_row(estimates).0;
        let is_first = !std::mem::replace(&mut self.has_header, true);
        let mut lines = if is_first { line(row.iter().map(|entry| &entry.0)) } else { Vec::new() };
        lines.extend(line(row.iter().map(|entry| if entry.1.is_nan() { String::new() } else { digits(entry.1) })));
        Ok(append(&self.file, &lines).map_err(|cause| cannot_write(&self.path, cause))?)
    }
}
