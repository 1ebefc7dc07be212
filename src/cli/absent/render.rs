//! `pliant render` without the `gpu` feature.

use crate::study::Error;
use std::ffi::OsString;

#[derive(clap::Args)]
pub struct Arguments {
    /// Ignored: this build lacks the `gpu` feature, and cannot draw
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn main(_: Arguments) -> Result<(), Error> {
    Err(Error::missing_feature("`pliant render`", "gpu"))
}
