//! What a mesh file holds, after the clean-up.

use super::formats::read_with_counts;
use crate::error::InputError;
use crate::mesh::CellKind;
use serde::Serialize;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tets,
    /// At least half of the file's solid cells are hexahedra.
    Hexes,
    Triangles2d,
    Surface,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Facts {
    pub kind: Kind,
    /// Solid cells before they are split into tetrahedra, or else triangles.
    pub elements: usize,
    /// The file's corners that are in use.
    pub vertices: usize,
    /// How many parts share no vertex with each other.
    pub pieces: usize,
    /// The area in 2D. An open surface has none.
    pub volume: Option<f64>,
    /// The low corner and the high one.
    pub bounds: [[f64; 3]; 2],
    /// False only for a surface with holes.
    pub closed: bool,
    pub groups: Vec<String>,
    /// What the clean-up changed, as sentences.
    pub notes: Vec<String>,
}

/// Reads a mesh file and sums it up.
pub fn describe(path: &Path) -> Result<Facts, InputError> {
    let (mesh, counts) = read_with_counts(path)?;
    let (kind, elements) = match mesh.kind {
        CellKind::Triangle if mesh.is_planar() => (Kind::Triangles2d, mesh.cell_count()),
        CellKind::Triangle => (Kind::Surface, mesh.cell_count()),
        _ if 2 * counts.hexahedra >= counts.solids => (Kind::Hexes, counts.solids),
        _ => (Kind::Tets, counts.solids),
    };
    let volume = mesh.volume();
    let bounds = mesh.bounds();
    Ok(Facts {
        kind,
        elements,
        vertices: mesh.points.len().saturating_sub(counts.added_points),
        pieces: mesh.piece_count(),
        volume,
        bounds: [bounds.low.to_array(), bounds.high.to_array()],
        closed: volume.is_some(),
        groups: mesh.groups.into_keys().collect(),
        notes: mesh.notes,
    })
}
