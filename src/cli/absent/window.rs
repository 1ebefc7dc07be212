//! `pliant [SCENE]` without the `window` feature.

use crate::cli::common::Common;
use crate::study::Error;
use std::path::Path;

pub fn main(_: Option<&Path>, _: bool, _: &Common) -> Result<(), Error> {
    Err(Error::missing_feature("opening the window", "window"))
}
