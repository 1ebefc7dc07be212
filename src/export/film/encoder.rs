//! What every format of film does.

use crate::error::WriteError;

/// Takes pictures in order, each as rows of RGBA.
pub trait FilmEncoder: Send {
    /// The picture shows from `time` until `until`, in seconds.
    fn add(&mut self, pixels: &[u8], time: f64, until: f64) -> Result<(), WriteError>;

    /// The whole file.
    fn finish(self: Box<Self>) -> Result<Vec<u8>, WriteError>;
}
