//! `pliant schema`

use super::output::print_line;
use crate::study::Error;

pub fn main() -> Result<(), Error> {
    print_line(format!("{:#}", crate::scene::schema()));
    Ok(())
}
