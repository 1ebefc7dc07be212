//! Finding a place among flat triangles or tetrahedra.

use super::{Mesh, signed_volume};
use glam::{DVec3, DVec4};

/// The weights of a tetrahedron's corners that give `point`. Some are negative for a point outside it.
pub fn barycentric(corners: [DVec3; 4], point: DVec3) -> DVec4 {
    let facing = |corner: usize| signed_volume(std::array::from_fn(|k| if k == corner { point } else { corners[k] }));
    let volumes = DVec4::from([0, 1, 2, 3].map(facing));
    volumes / volumes.element_sum()
}

impl Mesh {
    /// The sum of a cell's corners, with these weights.
    pub fn place_in(&self, cell: &[u32], weights: [f64; 4]) -> DVec3 {
        cell.iter().zip(weights).map(|(&point, weight)| self.points[point as usize] * weight).sum()
    }

    pub fn centroids(&self) -> Vec<DVec3> {
        let sum = |cell: &[u32]| cell.iter().map(|&point| self.points[point as usize]).sum::<DVec3>();
        self.cells().map(|cell| sum(cell) / cell.len() as f64).collect()
    }

    /// Of these cells, the one that `point` is in or nearest to, and the weights of its corners that give that place.
    pub fn locate(&self, point: DVec3, cells: impl Iterator<Item = usize>) -> Option<(usize, [f64; 4])> {
        let place = |index: usize| {
            let cell = self.cell(index);
            let corner = |k: usize| self.points[cell[k] as usize];
            let weights = match cell.len() {
                3 => barycentric([corner(0), corner(1), corner(2), corner(0) + DVec3::Z], point.with_z(corner(0).z)),
                _ => barycentric([0, 1, 2, 3].map(corner), point),
            };
            let inside = weights.max(DVec4::ZERO);
            let inside = (inside / inside.element_sum()).to_array();
            (self.place_in(cell, inside).distance_squared(point), index, inside)
        };
        cells.map(place).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index, weights)| (index, weights))
    }
}
