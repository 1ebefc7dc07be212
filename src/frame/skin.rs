//! The surface that is drawn, and how it follows the nodes.

use crate::mesh::{Bounds, MOST_NODES, Mesh, Midpoints};
use glam::DVec3;
use std::collections::HashMap;

/// Curved faces are cut as finely as keeps a skin to about this many triangles.
const CURVED_TRIANGLES: usize = 40_000;

#[derive(Clone, Debug)]
pub struct Skin {
    /// At rest.
    pub points: Vec<DVec3>,
    /// Counter-clockwise from outside.
    pub triangles: Vec<[u32; 3]>,
    /// One for each point.
    pub embeddings: Vec<Embedding>,
    pub bounds: Bounds,
    /// Whether the body is two-dimensional.
    pub planar: bool,
    /// Each face of the mesh is this many triangles along an edge, in the order of [`Skin::cuts`].
    pub divisions: u8,
    /// For each triangle its region from 1, or 0. Empty if the body has no regions.
    pub regions: Vec<u8>,
}

/// A point moves by the weighted sum of these nodes' displacements. Mirrors `Embedding` in `shaders/skin.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Embedding {
    pub nodes: [u32; MOST_NODES],
    pub weights: [f32; MOST_NODES],
}

impl Embedding {
    pub fn on_node(node: u32) -> Self {
        Self::among(&[node], &[1.0])
    }

    /// At most ten nodes, each with its weight.
    pub fn among(nodes: &[u32], weights: &[f64]) -> Self {
        let weights = std::array::from_fn(|k| weights.get(k).map_or(0.0, |&weight| weight as f32));
        Self { nodes: std::array::from_fn(|k| nodes[k.min(nodes.len() - 1)]), weights }
    }

    /// At the place with these weights of these corners of a quadratic element.
    pub fn quadratic(midpoints: &Midpoints, corners: &[u32], place: &[f64]) -> Self {
        Self::among(&midpoints.nodes(corners), &Midpoints::weights(place))
    }

    /// The node of the greatest weight.
    pub fn nearest(&self) -> u32 {
        self.nodes[(0..MOST_NODES).max_by(|&a, &b| self.weights[a].total_cmp(&self.weights[b])).unwrap_or(0)]
    }
}

impl Skin {
    /// The displacement of each of its points, from those of the nodes.
    pub fn moves(&self, of_nodes: &[DVec3]) -> Vec<DVec3> {
        let moved = |Embedding { nodes, weights }: &Embedding| {
            nodes.iter().zip(weights).map(|(&node, &weight)| of_nodes[node as usize] * f64::from(weight)).sum()
        };
        self.embeddings.iter().map(moved).collect()
    }

    /// The surface of `mesh`. `embed` says how each of its points, given by index, follows the body's nodes.
    pub fn of(mesh: &Mesh, embed: impl Fn(u32) -> Embedding) -> Self {
        let mut triangles = mesh.surface();
        let mut renumbered = vec![None; mesh.points.len()];
        let (mut points, mut embeddings) = (Vec::new(), Vec::new());
        for corner in triangles.as_flattened_mut() {
            let point = *corner;
            *corner = *renumbered[point as usize].get_or_insert_with(|| {
                points.push(mesh.points[point as usize]);
                embeddings.push(embed(point));
                points.len() as u32 - 1
            });
        }
        Self {
            points,
            triangles,
            embeddings,
            bounds: mesh.bounds(),
            planar: mesh.is_planar(),
            divisions: 1,
            regions: Vec::new(),
        }
    }

    /// The surface of quadratic elements, with each face cut into triangles that follow its curve.
    pub fn curved(mesh: &Mesh, midpoints: &Midpoints) -> Self {
        let faces = mesh.surface();
        let divisions = (CURVED_TRIANGLES / faces.len()).isqrt().clamp(2, 8) as u8;
        let (mut points, mut embeddings, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
        let mut number = |face: [u32; 3], steps: [u8; 3]| {
            // Faces that share the point agree on this key.
            let mut key = [0, 1, 2].map(|k| if steps[k] > 0 { (face[k], steps[k]) } else { (u32::MAX, 0) });
            key.sort_unstable();
            *numbers.entry(key).or_insert_with(|| {
                let shares = key.iter().filter(|entry| entry.1 > 0);
                let (corners, place): (Vec<u32>, Vec<f64>) =
                    shares.map(|&(corner, steps)| (corner, f64::from(steps) / f64::from(divisions))).unzip();
                points.push(corners.iter().zip(&place).map(|(&at, &share)| mesh.points[at as usize] * share).sum());
                embeddings.push(Embedding::quadratic(midpoints, &corners, &place));
                points.len() as u32 - 1
            })
        };
        let cuts = Self::cuts(divisions);
        let pieces = faces.iter().flat_map(|&face| cuts.iter().map(move |&cut| (face, cut)));
        let triangles = pieces.map(|(face, cut)| cut.map(|steps| number(face, steps))).collect();
        let (bounds, planar) = (mesh.bounds(), mesh.is_planar());
        Self { points, triangles, embeddings, bounds, planar, divisions, regions: Vec::new() }
    }

    /// The triangles of one face. Each corner is its barycentric coordinates, times `divisions`.
    pub fn cuts(divisions: u8) -> Vec<[[u8; 3]; 3]> {
        let (mut cuts, at) = (Vec::new(), |j: u8, k: u8| [divisions - j - k, j, k]);
        for (j, k) in (0..divisions).flat_map(|j| (0..divisions - j).map(move |k| (j, k))) {
            cuts.push([at(j, k), at(j + 1, k), at(j, k + 1)]);
            if j + k + 1 < divisions {
                cuts.push([at(j + 1, k), at(j + 1, k + 1), at(j, k + 1)]);
            }
        }
        cuts
    }
}
