//! The surface that is drawn, and how it follows the nodes.

use crate::mesh::{Bounds, MOST_NODES, Mesh, Midpoints};
use glam::{DVec2, DVec3, U16Vec2};
use std::collections::HashMap;
use std::sync::Arc;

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
    /// Where each triangle lies in the face that it was cut from. Empty if the faces are whole.
    pub pieces: Vec<Subtriangle>,
    /// A file's own surface, if this is that one [refined](Skin::refined).
    pub original: Option<Arc<Skin>>,
    /// For each triangle its region from 1, or 0. Empty if the body has no regions.
    pub regions: Vec<u8>,
}

/// A triangle as a part of a face.
#[derive(Clone, Copy, Debug)]
pub struct Subtriangle {
    pub face: u32,
    /// The first two barycentric coordinates of each corner, as shares of `u16::MAX`.
    pub corners: [[u16; 2]; 3],
}

impl Subtriangle {
    /// The corners of a face that is not cut.
    pub const WHOLE: [[u16; 2]; 3] = [[u16::MAX, 0], [0, u16::MAX], [0, 0]];

    pub(super) fn new(face: u32, corners: [DVec2; 3]) -> Self {
        Self { face, corners: corners.map(|place| (place * f64::from(u16::MAX)).round().as_u16vec2().into()) }
    }

    /// The barycentric coordinates of each corner.
    pub fn weights(&self) -> [DVec3; 3] {
        let places = self.corners.map(|place| U16Vec2::from(place).as_dvec2() / f64::from(u16::MAX));
        places.map(|place| place.extend(1.0 - place.element_sum()))
    }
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
    /// Whole faces, on a body of the shape of `mesh`.
    pub fn new(points: Vec<DVec3>, triangles: Vec<[u32; 3]>, embeddings: Vec<Embedding>, mesh: &Mesh) -> Self {
        let bounds = mesh.bounds();
        let planar = mesh.is_planar();
        Self { points, triangles, embeddings, bounds, planar, pieces: Vec::new(), original: None, regions: Vec::new() }
    }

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
        let mut points = Vec::new();
        let mut embeddings = Vec::new();
        for corner in triangles.as_flattened_mut() {
            let point = *corner;
            *corner = *renumbered[point as usize].get_or_insert_with(|| {
                points.push(mesh.points[point as usize]);
                embeddings.push(embed(point));
                points.len() as u32 - 1
            });
        }
        Self::new(points, triangles, embeddings, mesh)
    }

    /// The surface of quadratic elements, with each face cut into triangles that follow its curve.
    pub fn curved(mesh: &Mesh, midpoints: &Midpoints) -> Self {
        let faces = mesh.surface();
        let divisions = (CURVED_TRIANGLES / faces.len()).isqrt().clamp(2, 8) as u8;
        let mut points = Vec::new();
        let mut embeddings = Vec::new();
        let mut numbers = HashMap::new();
        let mut number = |face: [u32; 3], steps: [u8; 3]| {
            // Faces that share the point agree on this key.
            let mut key = [0, 1, 2].map(|k| if steps[k] > 0 { (face[k], steps[k]) } else { (u32::MAX, 0) });
            key.sort_unstable();
            *numbers.entry(key).or_insert_with(|| {
                let shares = key.iter().filter(|entry| entry.1 > 0);
                let (corners, place): (Vec<u32>, Vec<f64>) =
                    shares.map(|&(corner, steps)| (corner, f64::from(steps) / f64::from(divisions))).unzip();
                let flat: DVec3 =
                    corners.iter().zip(&place).map(|(&at, &share)| mesh.points[at as usize] * share).sum();
                points.push(midpoints.curve(&corners).map_or(flat, |curve| flat + curve.offset(&place)));
                embeddings.push(Embedding::quadratic(midpoints, &corners, &place));
                points.len() as u32 - 1
            })
        };
        let cuts = Self::cuts(divisions);
        let pieces = faces.iter().flat_map(|&face| cuts.iter().map(move |&cut| (face, cut)));
        let triangles = pieces.map(|(face, cut)| cut.map(|steps| number(face, steps))).collect();
        let place = |[i, j, _]: [u8; 3]| DVec2::new(i.into(), j.into()) / f64::from(divisions);
        let pieces =
            (0..faces.len() as u32).flat_map(|face| cuts.iter().map(move |cut| Subtriangle::new(face, cut.map(place))));
        Self { pieces: pieces.collect(), ..Self::new(points, triangles, embeddings, mesh) }
    }

    /// The triangles of one face. Each corner is its barycentric coordinates, times `divisions`.
    fn cuts(divisions: u8) -> Vec<[[u8; 3]; 3]> {
        let mut cuts = Vec::new();
        let at = |j: u8, k: u8| [divisions - j - k, j, k];
        for (j, k) in (0..divisions).flat_map(|j| (0..divisions - j).map(move |k| (j, k))) {
            cuts.push([at(j, k), at(j + 1, k), at(j, k + 1)]);
            if j + k + 1 < divisions {
                cuts.push([at(j + 1, k), at(j + 1, k + 1), at(j, k + 1)]);
            }
        }
        cuts
    }
}
