//! Chosen measurements of several variants as one CSV file.

use super::rows::{digits, line, text_cell};
use super::write_atomically;
use crate::error::WriteError;
use crate::frame::{Formula, Record};
use std::path::Path;

/// A row for each row of each record: the variant's name if there is one, then the formulas' values.
/// A cell is empty where its measurement did not exist.
pub fn write_table(path: &Path, formulas: &[Formula], records: &[(Option<&str>, &Record)]) -> Result<(), WriteError> {
    let first = records.iter().find_map(|record| record.0).map(|_| "variant".to_string());
    let mut bytes = line(first.into_iter().chain(formulas.iter().map(|formula| text_cell(formula.text()))));
    for (name, record) in records {
        let columns: Vec<Vec<f64>> = formulas.iter().map(|formula| record.values(formula)).collect();
        for row in 0..columns.first().map_or(0, Vec::len) {
            let cell = |column: &Vec<f64>| if column[row].is_nan() { String::new() } else { digits(column[row]) };
            bytes.extend(line(name.map(text_cell).into_iter().chain(columns.iter().map(cell))));
        }
    }
    write_atomically(path, &bytes)
}
