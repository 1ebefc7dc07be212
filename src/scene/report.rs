//! Messages that point at a file, a line and a key.

use super::path::{KeyPath, Step};
use super::tree;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::ops::Range;
use toml_edit::Item;

/// `message`, above the line of `source` that holds `span`.
pub fn quote(file: &str, source: &str, span: Option<Range<usize>>, message: &str) -> String {
    let Some(span) = span else { return format!("error: {file}: {message}") };
    let start = source.floor_char_boundary(span.start);
    let line_end = source[start..].find(['\r', '\n']).map_or(source.len(), |length| start + length);
    let marked = AnnotationKind::Primary.span(start..source.floor_char_boundary(span.end).clamp(start, line_end));
    let snippet = Snippet::source(source).path(file).annotation(marked);
    Renderer::plain().render(&[Level::ERROR.primary_title(message).element(snippet)])
}

/// Where `path` is in `source`, or else the nearest thing around it that is there.
pub fn locate(source: &str, path: &KeyPath) -> Option<Range<usize>> {
    let document = toml_edit::Document::parse(source).ok()?;
    let mut item: &Item = document.as_item();
    let mut span = None;
    for step in &path.0 {
        let key = match (step, item.as_table_like()) {
            (Step::Key(wanted), Some(table)) => {
                let written = table.iter().map(|entry| entry.0).find(|key| key.eq_ignore_ascii_case(wanted));
                table.get_key_value(if table.contains_key(wanted) { wanted } else { written.unwrap_or(wanted) })
            }
            _ => None,
        };
        let Some(inner) = key.map(|entry| entry.1).or(tree::child(item, step)) else { break };
        let key_span = key.and_then(|entry| entry.0.span());
        span = match (key_span, inner.span()) {
            (Some(key), Some(value)) => Some(key.start.min(value.start)..value.end),
            (key, value) => value.or(key).or(span),
        };
        item = inner;
    }
    span
}

/// What a user most likely meant, where TOML could not be read at `offset`.
pub fn syntax_hint(source: &str, offset: usize) -> &'static str {
    let start = source[..source.floor_char_boundary(offset)].rfind('\n').map_or(0, |newline| newline + 1);
    let line = source[start..].lines().next().unwrap_or_default();
    let is_decimal_comma = |three: &[u8]| three[0].is_ascii_digit() && three[1] == b',' && three[2].is_ascii_digit();
    if line.contains(['“', '”', '‘', '’']) {
        r#"; use straight quotes ("), not curly ones"#
    } else if line.contains(['−', '–']) {
        "; use a plain hyphen (-) for minus"
    } else if line.contains('\u{a0}') {
        "; this line has a no-break space, so type its spaces again"
    } else if line.starts_with("```") {
        "; remove the lines of backticks around the scene"
    } else if line.contains('\r') {
        "; save the file with LF or CRLF line ends"
    } else if line.contains('\\') {
        "; write paths with / between folders"
    } else if line.as_bytes().windows(3).any(is_decimal_comma) {
        "; decimals take a point, not a comma"
    } else {
        ""
    }
}
