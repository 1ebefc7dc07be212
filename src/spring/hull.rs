//! The surface with which a lattice meets other bodies.

use crate::collision::CollisionMesh;
use crate::frame::{Embedding, Skin};
use crate::mesh::Mesh;
use glam::DVec3;
use std::collections::HashMap;
use std::sync::Arc;

pub struct Hull {
    pub mesh: Arc<CollisionMesh>,
    /// One for each vertex.
    embeddings: Vec<Embedding>,
}

impl Hull {
    /// Through the outer points of a lattice.
    pub fn of_points(lattice: &Mesh) -> Self {
        let mesh = CollisionMesh::new(&lattice.points, lattice.surface(), false);
        Self { embeddings: mesh.nodes.iter().map(|&node| Embedding::on_node(node)).collect(), mesh }
    }

    /// The drawn surface, with the vertices in each cube of side `spacing` merged into the one where it bends most.
    pub fn of_skin(skin: &Skin, spacing: f64) -> Self {
        let mut normals = vec![(DVec3::ZERO, 0.0); skin.points.len()];
        for triangle in &skin.triangles {
            let [a, b, c] = triangle.map(|point| skin.points[point as usize]);
            let normal = (b - a).cross(c - a).normalize_or_zero();
            for &point in triangle {
                let (sum, count) = &mut normals[point as usize];
                (*sum, *count) = (*sum + normal, *count + normal.length());
            }
        }
        let flatness = |point: u32| normals[point as usize].0.length() / normals[point as usize].1;
        let cube = |point: u32| ((skin.points[point as usize] - skin.bounds.low) / spacing).round().as_ivec3();
        let mut chosen = HashMap::new();
        for point in 0..skin.points.len() as u32 {
            let best = chosen.entry(cube(point)).or_insert(point);
            *best = if flatness(point) < flatness(*best) { point } else { *best };
        }
        let merged = skin.triangles.iter().map(|triangle| triangle.map(|point| chosen[&cube(point)]));
        let faces = merged.filter(|[a, b, c]| a != b && b != c && c != a).collect();
        let mesh = CollisionMesh::new(&skin.points, faces, false);
        Self { embeddings: mesh.nodes.iter().map(|&point| skin.embeddings[point as usize]).collect(), mesh }
    }

    /// The lattice's points that carry a vertex, each with its weight.
    pub fn carriers(&self, vertex: usize) -> impl Iterator<Item = (u32, f64)> + use<> {
        let Embedding { nodes, weights } = self.embeddings[vertex];
        nodes.into_iter().zip(weights.map(f64::from)).filter(|(_, weight)| *weight != 0.0)
    }
}
