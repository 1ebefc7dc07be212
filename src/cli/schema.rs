//! `pliant schema`

use super::output::say;
use crate::study::Error;

pub fn main() -> Result<(), Error> {
    say(format!("{:#}", crate::scene::schema()));
    Ok(())
}
