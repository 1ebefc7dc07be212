//! VTK's XML grid: a body at one frame.

use super::file::replace;
use crate::error::WriteError;
use crate::frame::{Location, State};
use crate::mesh::{CellKind, Mesh, Midpoints};
use base64::prelude::BASE64_STANDARD;
use std::io::{self, BufWriter, Write};
use std::path::Path;

const BYTE_ORDER: &str = if cfg!(target_endian = "little") { "LittleEndian" } else { "BigEndian" };

fn array<T: bytemuck::Pod>(
    file: &mut impl Write,
    kind: &str,
    name: &str,
    width: usize,
    values: &[T],
) -> io::Result<()> {
    let components = if width > 1 { format!(r#" NumberOfComponents="{width}""#) } else { String::new() };
    write!(file, r#"<DataArray type="{kind}" Name="{name}"{components} format="binary">"#)?;
    let mut encoder = base64::write::EncoderWriter::new(&mut *file, &BASE64_STANDARD);
    encoder.write_all(&(size_of_val(values) as u64).to_ne_bytes())?;
    encoder.write_all(bytemuck::cast_slice(values))?;
    writeln!(encoder.finish()?, "</DataArray>")
}

/// The body where it is now, with all its fields.
pub fn write_vtu(path: &Path, state: &dyn State) -> Result<(), WriteError> {
    write_grid(path, state.mesh(), Some(state))
}

/// Its cells are quadratic if it has curved edges.
pub fn write_mesh(path: &Path, mesh: &Mesh) -> Result<(), WriteError> {
    write_grid(path, mesh, None)
}

fn write_grid(path: &Path, mesh: &Mesh, state: Option<&dyn State>) -> Result<(), WriteError> {
    let own = (state.is_none() && !mesh.curved_edges.is_empty()).then(|| Midpoints::new(mesh));
    let midpoints = state.and_then(State::midpoints).or(own.as_ref());
    let rest = midpoints.map_or_else(|| mesh.points.clone(), |midpoints| midpoints.after(&mesh.points));
    let at_rest = || Ok(vec![0.0; 3 * rest.len()]);
    let field = |index: usize| state.map_or_else(at_rest, |state| state.field(index)).map_err(io::Error::other);
    replace(path, |file| {
        let mut file = BufWriter::with_capacity(1 << 18, file);
        writeln!(file, r#"<?xml version="1.0"?>"#)?;
        writeln!(
            file,
            r#"<VTKFile type="UnstructuredGrid" version="1.0" byte_order="{BYTE_ORDER}" header_type="UInt64">"#
        )?;
        let points = rest.len();
        let cells = mesh.cell_count();
        writeln!(file, r#"<UnstructuredGrid><Piece NumberOfPoints="{points}" NumberOfCells="{cells}"><Points>"#)?;
        let mut positions = field(0)?;
        for (moved, rest) in positions.iter_mut().zip(bytemuck::cast_slice::<_, f64>(&rest)) {
            *moved += rest;
        }
        array(&mut file, "Float64", "Points", 3, &std::mem::take(&mut positions))?;
        writeln!(file, "</Points><Cells>")?;
        let code: u8 = match (mesh.kind, midpoints) {
            (CellKind::Triangle, None) => 5,
            (CellKind::Triangle, Some(_)) => 22,
            (CellKind::Tetrahedron, None) => 10,
            (CellKind::Tetrahedron, Some(_)) => 24,
            (CellKind::Hexahedron, _) => 12,
        };
        let each = midpoints.map_or(mesh.kind.corners(), |_| Midpoints::node_count(mesh.kind.corners()));
        let curved: Option<Vec<u32>> = midpoints
            .map(|midpoints| mesh.cells().flat_map(|cell| midpoints.nodes(cell).into_iter().take(each)).collect());
        let offsets: Vec<u32> = (1..=cells).map(|cell| (cell * each) as u32).collect();
        array(&mut file, "Int32", "connectivity", 1, curved.as_ref().unwrap_or(&mesh.corners))?;
        array(&mut file, "Int32", "offsets", 1, &offsets)?;
        array(&mut file, "UInt8", "types", 1, &vec![code; cells])?;
        writeln!(file, "</Cells>")?;
        for (tag, location) in [("PointData", Location::Nodes), ("CellData", Location::Cells)] {
            writeln!(file, "<{tag}>")?;
            for (index, info) in
                state.map_or(&[][..], State::fields).iter().enumerate().filter(|(_, info)| info.location == location)
            {
                array(&mut file, "Float64", info.name, info.width, &field(index)?)?;
            }
            writeln!(file, "</{tag}>")?;
        }
        writeln!(file, "</Piece></UnstructuredGrid></VTKFile>")?;
        file.flush()
    })
}
