//! `pliant scenes`

use super::output::say;
use crate::scene::gallery;
use crate::study::Error;

pub fn main() -> Result<(), Error> {
    let width = gallery::ALL.iter().map(|entry| entry.name.len()).max().unwrap_or(0);
    gallery::ALL.iter().for_each(|entry| say(format!("{:width$}  {}", entry.name, entry.title())));
    Ok(())
}
