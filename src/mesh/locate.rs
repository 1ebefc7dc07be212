//! Finding a place among flat triangles or tetrahedra.

use super::{Facet, Mesh, signed_volume};
use glam::{DVec3, DVec4};

/// The weights of a tetrahedron's corners that give `point`. Some are negative for a point outside it.
pub fn barycentric(corners: [DVec3; 4], point: DVec3) -> DVec4 {
    let facing = |corner: usize| signed_volume(std::array::from_fn(|k| if k == corner { point } else { corners[k] }));
    let volumes = DVec4::from([0, 1, 2, 3].map(facing));
    volumes / volumes.element_sum()
}

/// The same for a tetrahedron or a flat triangle.
pub(super) fn weights_in(corners: &[DVec3], point: DVec3) -> DVec4 {
    match *corners {
        [a, b, c] => barycentric([a, b, c, a + DVec3::Z], point.with_z(a.z)),
        _ => barycentric(std::array::from_fn(|k| corners[k]), point),
    }
}

/// The weights of a place within the cell, near to the one that these give.
pub fn clamped(weights: DVec4) -> [f64; 4] {
    let inside = weights.max(DVec4::ZERO);
    (inside / inside.element_sum()).to_array()
}

impl Mesh {
    /// Where the corners of a simplex are. Any beyond its last repeat that.
    pub fn corners_of(&self, simplex: &[u32]) -> [DVec3; 4] {
        std::array::from_fn(|corner| self.points[simplex[corner.min(simplex.len() - 1)] as usize])
    }

    /// The sum of a cell's corners, with these weights.
    pub fn place_in(&self, cell: &[u32], weights: [f64; 4]) -> DVec3 {
        cell.iter().zip(weights).map(|(&point, weight)| self.points[point as usize] * weight).sum()
    }

    pub fn centroids(&self) -> Vec<DVec3> {
        let sum = |cell: &[u32]| cell.iter().map(|&point| self.points[point as usize]).sum::<DVec3>();
        self.cells().map(|cell| sum(cell) / cell.len() as f64).collect()
    }

    /// The weights of a cell's corners that give `point`.
    pub(super) fn weights_in(&self, cell: &[u32], point: DVec3) -> DVec4 {
        weights_in(&self.corners_of(cell)[..cell.len()], point)
    }

    /// The centroid of the cells among these `points` (ascending), or with none that of the `boundary`'s facets there.
    pub fn centroid_of(&self, points: &[u32], boundary: &[Facet]) -> Option<DVec3> {
        let centroid = |parts: &mut dyn Iterator<Item = (&[u32], f64)>| {
            let middle = |corners: &[u32]| {
                corners.iter().map(|&at| self.points[at as usize]).sum::<DVec3>() / corners.len() as f64
            };
            let sum: DVec4 = parts.map(|(corners, measure)| middle(corners).extend(1.0) * measure).sum();
            (sum.w > 0.0).then(|| sum.truncate() / sum.w)
        };
        let is_within = |corners: &[u32]| corners.iter().all(|corner| points.binary_search(corner).is_ok());
        let facets = boundary.iter().filter(|facet| is_within(facet.corners()));
        centroid(&mut self.cells().filter(|cell| is_within(cell)).map(|cell| (cell, self.measure(cell))))
            .or_else(|| centroid(&mut facets.map(|facet| (facet.corners(), facet.measure(&self.points)))))
    }

    /// Of these cells, the one that `point` is in or nearest to, and the weights of its corners that give that place.
    pub fn locate(&self, point: DVec3, cells: impl Iterator<Item = usize>) -> Option<(usize, [f64; 4])> {
        let place = |index: usize| {
            let cell = self.cell(index);
            let inside = clamped(weights_in(&self.corners_of(cell)[..cell.len()], point));
            (self.place_in(cell, inside).distance_squared(point), index, inside)
        };
        cells.map(place).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index, weights)| (index, weights))
    }
}
