//! `history.csv`: a row of measurements for each frame.

use super::cannot_write;
use crate::frame::Frame;
use std::fs::File;
use std::path::{Path, PathBuf};

pub struct History {
    path: PathBuf,
    writer: csv::Writer<File>,
    has_header: bool,
}

impl History {
    pub fn create(path: &Path) -> Result<Self, String> {
        let writer = csv::Writer::from_path(path).map_err(|cause| cannot_write(path, cause))?;
        Ok(Self { path: path.into(), writer, has_header: false })
    }

    /// The row is in the file when this returns, so a run that is cut off keeps it.
    pub fn append(&mut self, frame: &Frame) -> Result<(), String> {
        let row = frame.measurements().0;
        // Both forms give the fewest digits that read back exactly; the second has exponents.
        let digits = |value: f64| {
            if value.fract() == 0.0 && value.abs() < 1e15 { format!("{value}") } else { format!("{value:?}") }
        };
        let mut write = || -> csv::Result<()> {
            if !std::mem::replace(&mut self.has_header, true) {
                self.writer.write_record(row.iter().map(|entry| &entry.0))?;
            }
            self.writer.write_record(row.iter().map(|entry| digits(entry.1)))?;
            Ok(self.writer.flush()?)
        };
        write().map_err(|cause| cannot_write(&self.path, cause))
    }
}
