//! Carrying the surface's points and groups over to the tetrahedra.

use super::faces::{Neighbours, tetrahedron};
use super::part::Part;
use crate::mesh::locate::barycentric;
use crate::mesh::{Bvh, Mesh};
use glam::DVec3;
use rayon::prelude::*;

/// The most tetrahedra that the search for one point walks through.
const MAX_WALK: usize = 10_000;

/// A point as a weighted sum of four nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct InTetrahedron {
    pub nodes: [u32; 4],
    /// They sum to 1. Some are negative for a point that lies a little outside.
    pub weights: [f64; 4],
}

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

/// For each group, the node nearest to each of its points, and the boundary nodes that lie on its faces and edges.
pub fn groups(
    surface: &Mesh,
    part: &Part,
    places: &[InTetrahedron],
    solid: &Mesh,
    neighbours: &Neighbours,
) -> Vec<Vec<u32>> {
    if surface.groups.is_empty() {
        return Vec::new();
    }
    let is_outer = neighbours.outer_nodes(solid);
    let outer = (0..solid.points.len() as u32).into_par_iter().filter(|&node| is_outer[node as usize]);
    let feet: Vec<_> = outer.map(|node| (node, part.tree.nearest(solid.points[node as usize]))).collect();
    let carry = |group: &Vec<u32>| {
        let mut is_member = vec![false; surface.points.len()];
        for &point in group {
            is_member[point as usize] = true;
        }
        let nearest = group.iter().filter_map(|point| {
            let gap = |node: &u32| solid.points[*node as usize].distance(surface.points[*point as usize]);
            places[part.points.binary_search(point).ok()?].nodes.into_iter().min_by(|a, b| gap(a).total_cmp(&gap(b)))
        });
        let covered = feet.iter().filter(|(_, foot)| {
            (0..3).all(|k| foot.weights[k] < 1e-6 || is_member[part.faces[foot.face as usize][k] as usize])
        });
        let mut nodes: Vec<u32> = nearest.chain(covered.map(|(node, _)| *node)).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    };
    surface.groups.values().collect::<Vec<_>>().into_par_iter().map(carry).collect()
}
