//! The surface that is drawn, and how it follows the nodes.

use crate::mesh::{Bounds, Mesh};
use glam::DVec3;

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
}

/// A point moves by the weighted sum of these nodes' displacements. Mirrors `Embedding` in `shaders/skin.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Embedding {
    pub nodes: [u32; 8],
    pub weights: [f32; 8],
}

impl Embedding {
    pub fn on_node(node: u32) -> Self {
        Self::among(&[node], &[1.0])
    }

    /// At most eight nodes, each with its weight.
    pub fn among(nodes: &[u32], weights: &[f64]) -> Self {
        let weights = std::array::from_fn(|k| weights.get(k).map_or(0.0, |&weight| weight as f32));
        Self { nodes: std::array::from_fn(|k| nodes[k.min(nodes.len() - 1)]), weights }
    }

    /// The node of the greatest weight.
    pub fn nearest(&self) -> u32 {
        self.nodes[(0..8).max_by(|&a, &b| self.weights[a].total_cmp(&self.weights[b])).unwrap_or(0)]
    }
}

impl Skin {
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
        Self { points, triangles, embeddings, bounds: mesh.bounds(), planar: mesh.is_planar() }
    }
}
