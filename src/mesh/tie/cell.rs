//! The triangles or tetrahedra next to a tie.

use crate::mesh::facets::{FacetUses, facet_key};
use crate::mesh::{CellKind, signed_volume};
use glam::DVec3;

#[derive(Clone)]
pub struct Cell {
    pub corners: Vec<u32>,
    /// Cells have one label if they began in the same piece and are in the same groups of elements.
    pub label: u32,
}

impl Cell {
    /// Its faces, or its edges, wound outwards. Each is opposite the corner of its index.
    pub fn facets(&self) -> impl Iterator<Item = Vec<u32>> {
        let facets = if self.corners.len() == 3 { CellKind::Triangle } else { CellKind::Tetrahedron }.facets();
        facets.iter().map(|facet| facet.iter().map(|&corner| self.corners[corner]).collect())
    }
}

/// A vertex, an edge or a face, whatever way it is wound.
pub fn sorted(corners: &[u32]) -> Vec<u32> {
    let mut corners = corners.to_vec();
    corners.sort_unstable();
    corners
}

/// The facets that are not between two cells of the same `class`, each with its cell's label.
pub fn borders<'a>(cells: impl IntoIterator<Item = &'a Cell>, class: impl Fn(u32) -> u32) -> Vec<(Vec<u32>, u32)> {
    let keyed = |cell: &'a Cell| {
        let class = class(cell.label);
        cell.facets().map(move |facet| ((facet_key::<3>(&facet), class), (facet, cell.label)))
    };
    let uses = FacetUses::new(cells.into_iter().flat_map(keyed).collect());
    uses.boundary().map(|(_, facet)| facet.clone()).collect()
}

/// The signed volume of a tetrahedron, or area of a triangle seen from +z, with its corners at these places.
pub fn measure(corners: &[u32], place: impl Fn(u32) -> DVec3) -> f64 {
    match *corners {
        [a, b, c, d] => signed_volume([a, b, c, d].map(place)),
        _ => (place(corners[1]) - place(corners[0])).cross(place(corners[2]) - place(corners[0])).z / 2.0,
    }
}

/// The measure over that of a regular cell with the same root-mean-square edge: 1 at best, and negative if inverted.
pub fn quality(corners: &[u32], place: impl Fn(u32) -> DVec3) -> f64 {
    let edges = (1..corners.len()).flat_map(|a| (0..a).map(move |b| (corners[a], corners[b])));
    let squares: f64 = edges.map(|(a, b)| place(a).distance_squared(place(b))).sum();
    let regular = if corners.len() == 3 { squares / 48f64.sqrt() } else { squares * squares.sqrt() / 15552f64.sqrt() };
    measure(corners, place) / regular.max(f64::MIN_POSITIVE)
}
