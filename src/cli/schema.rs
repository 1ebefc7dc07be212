//! `pliant schema`

use crate::study::Error;

pub fn main() -> Result<(), Error> {
    super::say(format!("{:#}", crate::scene::schema()));
    Ok(())
}
