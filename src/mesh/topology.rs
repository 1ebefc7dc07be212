//! Boundaries and connected pieces.

use super::{CellKind, Mesh};
use glam::DVec3;

/// A boundary triangle of a solid, facing out, or a boundary edge of triangles.
#[derive(Clone, Copy, Debug)]
pub struct Facet {
    points: [u32; 3],
    count: u8,
}

impl Facet {
    pub fn corners(&self) -> &[u32] {
        &self.points[..self.count as usize]
    }

    /// Area of a triangle, length of an edge.
    pub fn measure(&self, points: &[DVec3]) -> f64 {
        let edge = |k: usize| points[self.points[k] as usize] - points[self.points[0] as usize];
        if self.count == 3 { edge(1).cross(edge(2)).length() / 2.0 } else { edge(1).length() }
    }
}

impl Mesh {
    /// The facets that belong to one cell only.
    pub fn boundary(&self) -> Vec<Facet> {
        let (sides, count): (&[[usize; 3]], u8) = match self.kind {
            CellKind::Triangle => (&[[0, 1, 1], [1, 2, 2], [2, 0, 0]], 2),
            CellKind::Tetrahedron => (&[[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]], 3),
        };
        let mut facets = Vec::with_capacity(self.corners.len());
        for cell in self.cells() {
            for side in sides {
                let points = side.map(|k| cell[k]);
                let mut key = [0; 3];
                key[..count as usize].copy_from_slice(&points[..count as usize]);
                key.sort_unstable();
                facets.push((key, Facet { points, count }));
            }
        }
        facets.sort_unstable_by_key(|(key, _)| *key);
        facets.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1).map(|same| same[0].1).collect()
    }

    /// The triangles that one sees: a solid's boundary, or else the cells themselves.
    pub fn surface(&self) -> Vec<[u32; 3]> {
        match self.kind {
            CellKind::Triangle => self.corners.as_chunks().0.to_vec(),
            CellKind::Tetrahedron => self.boundary().iter().map(|facet| facet.points).collect(),
        }
    }

    /// The points of each connected piece, in ascending order.
    pub fn pieces(&self) -> Vec<Vec<u32>> {
        fn root(parents: &mut [u32], mut point: u32) -> u32 {
            while parents[point as usize] != point {
                parents[point as usize] = parents[parents[point as usize] as usize];
                point = parents[point as usize];
            }
            point
        }
        let mut parents: Vec<u32> = (0..self.points.len() as u32).collect();
        for cell in self.cells() {
            for &point in &cell[1..] {
                let (a, b) = (root(&mut parents, cell[0]), root(&mut parents, point));
                parents[a.max(b) as usize] = a.min(b);
            }
        }
        let mut pieces = vec![Vec::new(); parents.len()];
        for point in 0..parents.len() as u32 {
            pieces[root(&mut parents, point) as usize].push(point);
        }
        pieces.retain(|piece| !piece.is_empty());
        pieces
    }
}
