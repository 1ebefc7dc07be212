//! PNG pictures.

use super::{cannot_write, write_atomically};
use crate::error::WriteError;
use std::path::Path;

/// Writes rows of 8-bit RGBA as a PNG file.
pub fn write_png(path: &Path, [width, height]: [u32; 2], pixels: &[u8]) -> Result<(), WriteError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let encoded = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
    encoded.map_err(|cause| cannot_write(path, cause))?;
    write_atomically(path, &bytes)
}
