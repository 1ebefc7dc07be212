//! Takes the place of `mp4.rs` without the `mp4` feature.

use super::encoder::FilmEncoder;
use crate::error::WriteError;

const MISSING: &str = "an .mp4 needs the `mp4` feature, which this build of Pliant lacks; write a .gif";

pub const AVAILABLE: Result<(), &str> = Err(MISSING);

pub fn max_fps(_: [u32; 2]) -> f64 {
    f64::INFINITY
}

pub enum Mp4 {}

impl Mp4 {
    pub fn new(_: [u32; 2], _: f64) -> Result<Self, WriteError> {
        Err(MISSING.into())
    }
}

impl FilmEncoder for Mp4 {
    fn add(&mut self, _: &[u8], _: f64, _: f64) -> Result<(), WriteError> {
        match *self {}
    }

    fn finish(self: Box<Self>) -> Result<Vec<u8>, WriteError> {
        match *self {}
    }
}
