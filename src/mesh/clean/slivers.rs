//! Peeling slivers off the surface of a solid, where Delaunay's method leaves them between points that are almost in a plane.
//!
//! Such a cell holds no volume, but its outer edge would be a node with no mass, which any contact crushes.

use crate::mesh::facets::{TETRAHEDRON_FACES, facet_key};
use crate::mesh::{CellKind, Mesh};
use std::collections::HashSet;

/// At each of its corners, a sliver meets a cell of this many times its volume. The cells of a thin sheet or coat do not.
const CONTRAST: f64 = 1e3;

/// One of its two sides is outside, so this share of its area is.
const OUTSIDE: f64 = 0.45;

impl Mesh {
    pub(super) fn peel_slivers(&mut self) {
        // A curved cell is not as flat as its corners.
        if self.kind != CellKind::Tetrahedron || !self.curved_edges.is_empty() {
            return;
        }
        let volumes: Vec<f64> = self.cells().map(|cell| self.measure(cell)).collect();
        let mut largest = vec![0f64; self.points.len()];
        for (cell, &volume) in self.cells().zip(&volumes) {
            cell.iter().for_each(|&point| largest[point as usize] = largest[point as usize].max(volume));
        }
        let is_sliver =
            |&cell: &usize| self.cell(cell).iter().all(|&point| largest[point as usize] > CONTRAST * volumes[cell]);
        let mut slivers: Vec<usize> = (0..self.cell_count()).filter(is_sliver).collect();
        if slivers.is_empty() {
            return;
        }
        let mut outer: HashSet<[u32; 3]> = self.boundary().iter().map(|facet| facet_key(facet.corners())).collect();
        let area = |face: &[u32; 3]| {
            let [a, b, c] = face.map(|point| self.points[point as usize]);
            (b - a).cross(c - a).length()
        };
        let mut is_peeled = vec![false; self.cell_count()];
        let mut left = usize::MAX;
        // They may lie on each other.
        while slivers.len() < left {
            left = slivers.len();
            slivers.retain(|&cell| {
                let faces = TETRAHEDRON_FACES.map(|face| facet_key(&face.map(|corner| self.cell(cell)[corner])));
                let outside: f64 = faces.iter().filter(|face| outer.contains(*face)).map(area).sum();
                is_peeled[cell] = outside > OUTSIDE * faces.iter().map(area).sum::<f64>();
                for face in faces.into_iter().filter(|_| is_peeled[cell]) {
                    if !outer.remove(&face) {
                        outer.insert(face);
                    }
                }
                !is_peeled[cell]
            });
        }
        let kept = self.cells().zip(&is_peeled).filter(|(_, is_peeled)| !**is_peeled);
        self.corners = kept.flat_map(|(cell, _)| cell).copied().collect();
        self.note("Slivers on the surface left out", volumes.len() - self.cell_count());
    }
}
