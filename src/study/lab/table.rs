//! Finds the two columns of a curve in a CSV file, among titles, summaries and other columns.

use super::columns::{Column, Quantity};
use super::numbers::{decimal_mark, is_blank, is_number, number};

const SEPARATORS: [u8; 5] = *b"\t;,| ";

/// The rows of units or remarks that may stand between the headings and the numbers.
const MAX_UNIT_ROWS: usize = 3;

struct Row {
    line: usize,
    cells: csv::StringRecord,
}

impl Row {
    fn cell(&self, index: usize) -> &str {
        self.cells.get(index).unwrap_or_default().trim()
    }

    fn has_numbers(&self) -> bool {
        self.cells.iter().filter(|cell| is_number(cell.trim())).nth(1).is_some()
    }

    fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }
}

/// The columns of deformation and load, and their numbers as written, each pair with its line.
pub struct Table {
    pub columns: [Column; 2],
    pub rows: Vec<(usize, [f64; 2])>,
    /// Rows in which one of the two is missing.
    pub incomplete: usize,
}

/// A row of headings, and the rows up to the next.
struct Block<'a> {
    line: usize,
    width: usize,
    columns: Vec<Column>,
    rows: &'a [Row],
}

fn rows(text: &str, separator: u8) -> Vec<Row> {
    let mut builder = csv::ReaderBuilder::new();
    let mut reader = builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let row = |record: csv::StringRecord| {
        // A record's position is that of the empty lines before it.
        let (line, byte) = record.position().map_or((0, 0), |position| (position.line(), position.byte()));
        let line = line as usize + text[byte as usize..].bytes().take_while(|&byte| byte == b'\n').count();
        if separator != b' ' {
            return Row { line, cells: record };
        }
        // Between spaces, a unit in brackets belongs to the word before it.
        let words: Vec<&str> = record.iter().filter(|word| !["", "#"].contains(word)).collect();
        let is_unit = |word: &&str| word.starts_with(['(', '[']);
        let cells = words.chunk_by(|before, word| is_unit(word) && !is_unit(before)).map(|words| words.join(" "));
        Row { line, cells: cells.collect() }
    };
    reader.records().flatten().map(row).filter(|row| row.width() > 0).collect()
}

/// The columns that the first of these rows names, and the count of heading and unit rows. `None` unless it names
/// both a deformation and a load, and numbers follow.
fn headings(rows: &[Row]) -> Option<(Vec<Column>, usize)> {
    let (first, below) = rows.split_first().filter(|(first, _)| !first.has_numbers())?;
    let units = &below[..below.iter().take(MAX_UNIT_ROWS + 1).position(Row::has_numbers)?];
    let column = |index: usize| {
        Column::named(index, first.cell(index))?;
        let parts = std::iter::once(first).chain(units).map(|row| row.cell(index)).filter(|part| !is_number(part));
        Column::named(index, &parts.collect::<Vec<_>>().join(" "))
    };
    let columns: Vec<Column> = (0..first.cells.len()).filter_map(column).collect();
    let has = |is_load: bool| columns.iter().any(|column| column.quantity.is_load() == is_load);
    (has(true) && has(false)).then_some((columns, 1 + units.len()))
}

fn blocks(rows: &[Row]) -> Vec<Block<'_>> {
    let mut starts: Vec<_> = (0..rows.len()).filter_map(|index| Some((index, headings(&rows[index..])?))).collect();
    // A title that names both quantities is no heading, if another stands between it and the numbers.
    starts.reverse();
    starts.dedup_by(|earlier, later| earlier.0 + earlier.1.1 > later.0);
    let mut end = rows.len();
    let block = |(start, (columns, height)): (usize, (Vec<Column>, usize))| {
        let below = &rows[start + height..std::mem::replace(&mut end, start)];
        Block { line: rows[start].line, width: rows[start].cells.len(), columns, rows: below }
    };
    starts.into_iter().map(block).collect()
}

/// Two bare columns of numbers are stretch and stress.
fn without_headings(rows: &[Row]) -> Option<Block<'_>> {
    let start = rows.iter().position(Row::has_numbers)?;
    let is_headed = start > 0 && rows[start - 1].width() > 1;
    let columns = [Quantity::Stretch, Quantity::Stress].into_iter().enumerate();
    let columns =
        columns.map(|(index, quantity)| Column { index, heading: String::new(), quantity, is_true: false, unit: None });
    let block = Block { line: 0, width: 2, columns: columns.collect(), rows: &rows[start..] };
    (!is_headed && block.rows.iter().all(|row| row.width() <= 2)).then_some(block)
}

impl Table {
    pub fn find(text: &str) -> Result<Self, String> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let present = || SEPARATORS.into_iter().filter(|&separator| text.as_bytes().contains(&separator));
        for separator in present() {
            let rows = rows(&text, separator);
            let mut blocks = blocks(&rows);
            blocks.sort_by_cached_key(|block| block.rows.iter().filter(|row| row.has_numbers()).count());
            let Some(longest) = blocks.pop() else { continue };
            // A table of results has a row for each specimen. Anything longer is another curve.
            let is_rival =
                |other: &&Block| other.rows.iter().filter(|row| row.has_numbers()).count() * 3 > longest.rows.len();
            if let Some(other) = blocks.last().filter(is_rival) {
                let (first, second) = (other.line.min(longest.line), other.line.max(longest.line));
                return Err(format!("there are several curves, headed on lines {first} and {second}; keep one"));
            }
            return longest.read(separator);
        }
        let bare = present().find_map(|separator| Some(without_headings(&rows(&text, separator))?.read(separator)));
        bare.unwrap_or_else(|| {
            Err("no row has headings for both strain and stress with numbers below; head the two columns like \
                 `Strain (%)` or `Stretch`, and `Stress (MPa)`"
                .into())
        })
    }
}

impl Block<'_> {
    /// The column of the one kind that needs the least converting.
    fn best(&self, is_load: bool) -> Result<Column, String> {
        let rank = |column: &&Column| (column.quantity as u8, column.is_true);
        let has_values = |column: &&Column| self.rows.iter().any(|row| is_number(row.cell(column.index)));
        let of_kind = || self.columns.iter().filter(|column| column.quantity.is_load() == is_load);
        let best = of_kind().filter(has_values).min_by_key(rank).or(of_kind().next()).expect("it has both kinds");
        match of_kind().filter(has_values).filter(|other| rank(other) == rank(&best)).nth(1) {
            Some(other) => {
                let line = self.line;
                let a = &best.heading;
                let b = &other.heading;
                Err(format!(
                    "line {line}: either `{a}` or `{b}` could be the column that is meant; remove or rename one"
                ))
            }
            None => Ok(best.clone()),
        }
    }

    fn read(&self, separator: u8) -> Result<Table, String> {
        let mut columns = [self.best(false)?, self.best(true)?];
        let cells = |row| [0, 1].map(|which| Row::cell(row, columns[which].index));
        // A summary under the numbers has a word where they have a number.
        let first = &self.rows[0];
        let is_labelled = |row: &Row| is_number(first.cell(0)) && !is_number(row.cell(0)) && !is_blank(row.cell(0));
        let is_data = |row: &Row| !is_labelled(row) && columns.iter().all(|column| is_number(row.cell(column.index)));
        let data = &self.rows[..self.rows.iter().rposition(is_data).map_or(self.rows.len(), |last| last + 1)];
        // A spreadsheet's errors, such as #DIV/0!, begin as comments do.
        let is_comment =
            |row: &Row| row.cell(0).starts_with('#') && !row.cell(0).ends_with(['!', '?']) && !is_blank(row.cell(0));
        let data = || data.iter().filter(|row| !is_comment(row));

        let marked = data().flat_map(cells).find_map(decimal_mark);
        // No stretch or strain is in the thousands, so a mark there is decimal.
        let along = || data().map(|row| cells(row)[0]).filter(|cell| is_number(cell));
        let decimal = marked.or_else(|| along().find_map(|cell| cell.chars().rfind(|mark| ".,".contains(*mark))));
        let mut rows = Vec::new();
        let mut incomplete = 0;
        for row in data() {
            if separator == b',' && row.width() > self.width {
                let cause = "it has more cells than the headings; with decimal commas, put `;` between cells";
                return Err(format!("line {}: {cause}", row.line));
            } else if cells(row).into_iter().any(is_blank) {
                incomplete += 1;
                continue;
            }
            let read = |cell: &str| {
                let is_ambiguous = decimal.is_none() && separator != b',' && number(cell, '.') != number(cell, ',');
                let cause = match number(cell, decimal.unwrap_or('.')) {
                    _ if is_ambiguous => {
                        "may have a decimal mark or one between thousands; write it without the latter"
                    }
                    Some(value) => return Ok(value),
                    None if is_number(cell) => "has another decimal mark than the rest of the file",
                    None => "is not a number",
                };
                Err(format!("line {}: `{}` {cause}", row.line, cell.chars().take(40).collect::<String>()))
            };
            rows.push((row.line, [read(cells(row)[0])?, read(cells(row)[1])?]));
        }
        if along().any(|cell| cell.ends_with('%')) {
            columns[0].unit = Some(0.01);
        }
        Ok(Table { columns, rows, incomplete })
    }
}
