//! VTK's files, old and new.

mod array;
mod cells;
mod legacy;
pub mod xml;

use super::source::Source;
use crate::mesh::RawMesh;

/// A `.vtk` file, which some programs write in XML.
pub fn read(bytes: &[u8], source: &Source) -> Result<RawMesh, String> {
    if bytes.trim_ascii_start().starts_with(b"<") { xml::read(bytes, source) } else { legacy::read(bytes, source) }
}
