//! What every format of film does.

/// Takes pictures in order, each as rows of RGBA.
pub trait FilmEncoder: Send {
    /// The picture shows from `time` until `until`, in seconds.
    fn add(&mut self, pixels: &[u8], time: f64, until: f64) -> Result<(), String>;

    /// The whole file.
    fn finish(self: Box<Self>) -> Result<Vec<u8>, String>;
}
