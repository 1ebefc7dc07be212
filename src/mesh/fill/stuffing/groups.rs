//! Carrying the surface's groups over to the tetrahedra.

use super::part::Part;
use crate::mesh::fill::faces::Neighbours;
use crate::mesh::{InTetrahedron, Mesh};
use rayon::prelude::*;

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
