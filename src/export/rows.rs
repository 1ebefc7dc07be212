//! CSV files that grow by whole rows, so that a run which is cut off leaves them readable.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

/// The fewest digits that read back exactly.
pub fn digits(value: f64) -> String {
    // The second form has exponents.
    if value.fract() == 0.0 && value.abs() < 1e15 { format!("{value}") } else { format!("{value:?}") }
}

/// A user's text as a cell: on one line, and with nothing at its start that a spreadsheet would compute.
pub fn text_cell(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err() { format!("'{text}") } else { text }
}

/// One line of a CSV file.
pub fn line(cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells).expect("memory takes any row");
    writer.into_inner().expect("memory takes any row")
}

/// Adds lines to the end of a file. If they do not all fit, none of them stays.
pub fn append(mut file: &File, lines: &[u8]) -> std::io::Result<()> {
    let length = file.seek(SeekFrom::End(0))?;
    file.write_all(lines).inspect_err(|_| drop(file.set_len(length)))
}
