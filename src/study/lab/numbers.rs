//! Numbers as spreadsheets write them, with a decimal point or comma and perhaps marks between thousands.

/// What spreadsheets and loggers write where there is no value.
const BLANKS: [&str; 10] = ["", "-", "--", "na", "n/a", "nan", "null", "none", "#n/a", "#nv"];

pub fn is_blank(cell: &str) -> bool {
    BLANKS.iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

/// Without the spaces and apostrophes between thousands, and without a sign for percent.
fn bare(cell: &str) -> String {
    let kept = cell.trim_end_matches('%').chars().filter(|letter| !letter.is_whitespace() && !"'’".contains(*letter));
    kept.map(|letter| if "−–".contains(letter) { '-' } else { letter }).collect()
}

/// Whether it is a number with either decimal mark.
pub fn is_number(cell: &str) -> bool {
    ['.', ','].into_iter().any(|decimal| number(cell, decimal).is_some())
}

/// Whether these digits, which are before any decimal mark, are in threes with `mark` between.
fn is_grouped(whole: &str, mark: char) -> bool {
    let mut groups = whole.trim_start_matches(['-', '+']).split(mark);
    groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'))
        && groups.all(|group| group.len() == 3 && group.bytes().all(|digit| digit.is_ascii_digit()))
}

pub fn number(cell: &str, decimal: char) -> Option<f64> {
    let finite = |text: &str| text.parse().ok().filter(|value: &f64| value.is_finite());
    if let Some(plain) = finite(cell).filter(|_| decimal == '.') {
        return Some(plain);
    }
    let bare = bare(cell);
    let thousands = if decimal == '.' { ',' } else { '.' };
    let (whole, fraction) = bare.split_once(decimal).unwrap_or((&bare, ""));
    let is_valid = !fraction.contains(thousands) && (!whole.contains(thousands) || is_grouped(whole, thousands));
    finite(&bare.replace(thousands, "").replace(decimal, ".")).filter(|_| is_valid)
}

/// The decimal mark, if the cell is a number with only one of the two.
pub fn decimal_mark(cell: &str) -> Option<char> {
    match ['.', ','].map(|decimal| number(cell, decimal).is_some()) {
        [true, false] => Some('.'),
        [false, true] => Some(','),
        _ => None,
    }
}
