//! `pliant scenes`

use super::output::print_line;
use crate::scene::gallery;
use crate::study::Error;

pub fn main() -> Result<(), Error> {
    let width = gallery::ALL.iter().map(|entry| entry.name.len()).max().unwrap_or(0);
    for entry in gallery::ALL {
        print_line(format!("{:width$}  {}", entry.name, entry.title()));
    }
    Ok(())
}
