//! Boundaries and connected pieces.

use super::{CellKind, Mesh};
use glam::DVec3;

/// Wound outwards.
pub(super) const HEXAHEDRON_FACES: &[&[usize]] =
    &[&[0, 3, 2, 1], &[4, 5, 6, 7], &[0, 1, 5, 4], &[1, 2, 6, 5], &[2, 3, 7, 6], &[3, 0, 4, 7]];

/// A boundary triangle or quadrilateral of a solid, facing out, or a boundary edge of triangles.
#[derive(Clone, Copy, Debug)]
pub struct Facet {
    points: [u32; 4],
    count: u8,
}

impl Facet {
    pub fn corners(&self) -> &[u32] {
        &self.points[..self.count as usize]
    }

    /// Area of a face, length of an edge.
    pub fn measure(&self, points: &[DVec3]) -> f64 {
        let edge = |k: usize| points[self.points[k] as usize] - points[self.points[0] as usize];
        match self.count {
            2 => edge(1).length(),
            3 => edge(1).cross(edge(2)).length() / 2.0,
            _ => edge(2).cross(edge(3) - edge(1)).length() / 2.0,
        }
    }

    /// The same for both cells that share the facet.
    fn key(&self) -> [u32; 4] {
        let mut key = self.points;
        key.sort_unstable();
        key
    }

    /// Its least corner, and a hash that does not depend on the order of the corners.
    fn signature(&self) -> (usize, u64) {
        let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let sum = self.points.iter().fold(0u64, |sum, &point| sum.wrapping_add(mix(mix(u64::from(point) + 1))));
        (self.points.into_iter().fold(u32::MAX, u32::min) as usize, mix(sum))
    }
}

impl Mesh {
    /// The facets that belong to one cell only.
    pub fn boundary(&self) -> Vec<Facet> {
        let sides: &[&[usize]] = match self.kind {
            CellKind::Triangle => &[&[0, 1], &[1, 2], &[2, 0]],
            CellKind::Tetrahedron => &[&[0, 2, 1], &[0, 1, 3], &[1, 2, 3], &[0, 3, 2]],
            CellKind::Hexahedron => HEXAHEDRON_FACES,
        };
        let facet = |cell: &[u32], side: &[usize]| Facet {
            points: std::array::from_fn(|k| side.get(k).map_or(u32::MAX, |&corner| cell[corner])),
            count: side.len() as u8,
        };
        let all = || self.cells().flat_map(|cell| sides.iter().map(move |side| facet(cell, side)));
        // The hashes of shared facets cancel, so only the facets at the boundary need to be kept and sorted.
        let mut unpaired = vec![0; self.points.len()];
        all().map(|facet| facet.signature()).for_each(|(point, hash)| unpaired[point] ^= hash);
        let mut facets: Vec<_> =
            all().filter(|facet| unpaired[facet.signature().0] != 0).map(|facet| (facet.key(), facet)).collect();
        facets.sort_unstable_by_key(|(key, _)| *key);
        facets.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1).map(|same| same[0].1).collect()
    }

    /// The triangles that one sees: a solid's boundary, or else the cells themselves.
    pub fn surface(&self) -> Vec<[u32; 3]> {
        let fan = |Facet { points: [a, b, c, d], count }| [[a, b, c], [a, c, d]].into_iter().take(count as usize - 2);
        match self.kind {
            CellKind::Triangle => self.corners.as_chunks().0.to_vec(),
            CellKind::Tetrahedron | CellKind::Hexahedron => self.boundary().into_iter().flat_map(fan).collect(),
        }
    }

    /// The corners of each triangle of `surface`.
    pub fn triangles(&self) -> Vec<[DVec3; 3]> {
        self.surface().into_iter().map(|triangle| triangle.map(|point| self.points[point as usize])).collect()
    }

    /// The corners of a cell of a triangle mesh.
    pub fn triangle(&self, face: u32) -> [DVec3; 3] {
        self.corners.as_chunks::<3>().0[face as usize].map(|point| self.points[point as usize])
    }

    /// For each point, the cells that it is a corner of, in ascending order.
    pub fn cells_around(&self) -> Vec<Vec<u32>> {
        let mut around = vec![Vec::new(); self.points.len()];
        for (index, cell) in (0..).zip(self.cells()) {
            cell.iter().for_each(|&point| around[point as usize].push(index));
        }
        around
    }

    /// The points of each connected piece, in ascending order.
    pub fn pieces(&self) -> Vec<Vec<u32>> {
        self.partition().classes()
    }

    pub fn piece_count(&self) -> usize {
        let mut partition = self.partition();
        (0..self.points.len() as u32).filter(|&point| partition.root(point) == point).count()
    }

    fn partition(&self) -> Partition {
        let mut partition = Partition::new(self.points.len());
        self.cells().for_each(|cell| cell[1..].iter().for_each(|&point| partition.join(cell[0], point)));
        partition
    }
}

/// Numbers from 0, in classes that can be joined.
pub struct Partition {
    parents: Vec<u32>,
}

impl Partition {
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// The least member of its class.
    #[inline]
    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            self.parents[member as usize] = self.parents[self.parents[member as usize] as usize];
            member = self.parents[member as usize];
        }
        member
    }

    #[inline]
    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// Each in ascending order.
    pub fn classes(mut self) -> Vec<Vec<u32>> {
        let mut classes = vec![Vec::new(); self.parents.len()];
        (0..classes.len() as u32).for_each(|member| classes[self.root(member) as usize].push(member));
        classes.retain(|class| !class.is_empty());
        classes
    }
}
