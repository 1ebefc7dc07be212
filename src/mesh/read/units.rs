//! The unit and the up axis that a file states. [`read`](super::read) has applied them, and gives metres with y up.

use super::source::Source;
use super::three_mf;
use crate::error::InputError;
use std::path::Path;

/// Whether the file names its unit and has z up, as 3MF does. Any other is read as it is written.
pub fn is_converted(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("3mf"))
}

/// How many metres a length of 1 in the file is read as.
pub fn unit(path: &Path) -> Result<f64, InputError> {
    if !is_converted(path) {
        return Ok(1.0);
    }
    let source = Source::new(path);
    let unit = source.load(path).and_then(|bytes| three_mf::unit(&bytes, &source));
    Ok(unit.map_err(|cause| format!("{}: {cause}", path.display()))?)
}
