//! Where the surface's points lie among the tetrahedra.

use super::faces::{Neighbours, tetrahedron};
use super::options::InTetrahedron;
use crate::mesh::locate::barycentric;
use crate::mesh::{Bvh, Mesh};
use glam::DVec3;
use rayon::prelude::*;

/// The most tetrahedra that the search for one point walks through.
const MAX_WALK: usize = 10_000;

/// Each point's own tetrahedron, or the nearest one if it is outside them all.
pub fn embed(
    points: impl IndexedParallelIterator<Item = DVec3>,
    solid: &Mesh,
    neighbours: &Neighbours,
) -> Vec<InTetrahedron> {
    let corners = |(cell, face): (u32, [u32; 3])| (cell, face.map(|node| solid.points[node as usize]));
    let (owners, boundary): (Vec<u32>, Vec<_>) = neighbours.boundary(solid).map(corners).unzip();
    let tree = Bvh::new(&boundary);
    let locate = |point: DVec3| {
        let mut cell = owners[tree.nearest(point).face as usize];
        let mut best = (cell, barycentric(tetrahedron(solid, cell), point));
        let mut last = best.1;
        for _ in 0..MAX_WALK {
            let beyond = neighbours.0[cell as usize][last.min_position()];
            let Some(next) = beyond.filter(|_| last.min_element() < -1e-9) else { break };
            cell = next;
            last = barycentric(tetrahedron(solid, next), point);
            if last.abs().element_sum() < best.1.abs().element_sum() {
                best = (cell, last);
            }
        }
        InTetrahedron { nodes: solid.corners.as_chunks().0[best.0 as usize], weights: best.1.to_array() }
    };
    points.map(locate).collect()
}
