//! The facets of cells, and which cells share them. Every boundary of a mesh is found here.

use super::{CellKind, Mesh};
use glam::DVec3;
use rayon::prelude::*;

/// The corners of each facet, wound outwards. In a triangle or a tetrahedron, each is opposite the corner of its index.
pub(super) const TRIANGLE_EDGES: [[usize; 2]; 3] = [[1, 2], [2, 0], [0, 1]];
pub(super) const TETRAHEDRON_FACES: [[usize; 3]; 4] = [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]];
pub(super) const HEXAHEDRON_FACES: &[&[usize]] =
    &[&[0, 3, 2, 1], &[4, 5, 6, 7], &[0, 1, 5, 4], &[1, 2, 6, 5], &[2, 3, 7, 6], &[3, 0, 4, 7]];

impl CellKind {
    pub(super) fn facets(self) -> &'static [&'static [usize]] {
        match self {
            Self::Triangle => &[&TRIANGLE_EDGES[0], &TRIANGLE_EDGES[1], &TRIANGLE_EDGES[2]],
            Self::Tetrahedron => {
                &[&TETRAHEDRON_FACES[0], &TETRAHEDRON_FACES[1], &TETRAHEDRON_FACES[2], &TETRAHEDRON_FACES[3]]
            }
            Self::Hexahedron => HEXAHEDRON_FACES,
        }
    }
}

/// The corners in ascending order, which is the same for all cells that share a facet. Missing ones are `u32::MAX`.
pub(super) fn facet_key<const N: usize>(corners: &[u32]) -> [u32; N] {
    let mut key = [u32::MAX; N];
    key[..corners.len()].copy_from_slice(corners);
    key.sort_unstable();
    key
}

/// Each use of a facet by a cell: the facet's key, and whatever the caller needs to know of that use.
pub(super) struct FacetUses<Key, Use>(Vec<(Key, Use)>);

impl<Key: Ord + Send, Use: Ord + Send> FacetUses<Key, Use> {
    pub fn new(mut uses: Vec<(Key, Use)>) -> Self {
        uses.par_sort_unstable();
        Self(uses)
    }

    /// The uses of each facet together, in ascending order.
    pub fn by_facet(&self) -> impl Iterator<Item = &[(Key, Use)]> {
        self.0.chunk_by(|a, b| a.0 == b.0)
    }

    /// The facets that only one cell uses, in the order of their keys.
    pub fn boundary(&self) -> impl Iterator<Item = &(Key, Use)> {
        self.by_facet().filter(|uses| uses.len() == 1).flatten()
    }
}

/// A boundary triangle or quadrilateral of a solid, facing out, or a boundary edge of triangles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
        let sides = self.kind.facets();
        let facet = |cell: &[u32], side: &[usize]| Facet {
            points: std::array::from_fn(|k| side.get(k).map_or(u32::MAX, |&corner| cell[corner])),
            count: side.len() as u8,
        };
        let all = || self.cells().flat_map(|cell| sides.iter().map(move |side| facet(cell, side)));
        // The hashes of shared facets cancel, so only the facets at the boundary need to be kept and sorted.
        let mut unpaired = vec![0; self.points.len()];
        all().map(|facet| facet.signature()).for_each(|(point, hash)| unpaired[point] ^= hash);
        let candidates = all().filter(|facet| unpaired[facet.signature().0] != 0);
        let uses = FacetUses::new(candidates.map(|facet| (facet_key::<4>(&facet.points), facet)).collect());
        uses.boundary().map(|&(_, facet)| facet).collect()
    }

    /// The visible triangles: a solid's boundary, or else the cells themselves.
    pub fn surface(&self) -> Vec<[u32; 3]> {
        let fan = |Facet { points: [a, b, c, d], count }| [[a, b, c], [a, c, d]].into_iter().take(count as usize - 2);
        match self.kind {
            CellKind::Triangle => self.corners.as_chunks().0.to_vec(),
            CellKind::Tetrahedron | CellKind::Hexahedron => self.boundary().into_iter().flat_map(fan).collect(),
        }
    }
}
