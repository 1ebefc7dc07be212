//! The surface of something that keeps its shape, made ready once for all that may meet it.

use super::mesh::CollisionMesh;
use super::pose::Pose;
use super::swept_tree::{Chart, SweptTree};
use glam::{DAffine3, DVec3};
use std::sync::Arc;

pub struct Obstacle {
    pub mesh: Arc<CollisionMesh>,
    pub(super) tree: SweptTree,
    pub(super) chart: Chart,
}

impl Obstacle {
    /// Triangles that are not `closed` and turned outwards get a front and a back.
    pub fn new(points: &[DVec3], mut faces: Vec<[u32; 3]>, closed: bool) -> Self {
        let mut points = points.to_vec();
        if !closed {
            let count = points.len() as u32;
            let backs: Vec<_> = faces.iter().map(|&[a, b, c]| [a, c, b].map(|vertex| vertex + count)).collect();
            faces.extend(backs);
            points.extend_from_within(..);
        }
        let mesh = CollisionMesh::new(&points, faces, false);
        let chart = Chart { origin: mesh.rest[0], per_metre: mesh.size.recip() };
        // The margin covers the rounding to single precision.
        let tree = SweptTree::new(&mesh, [&Pose::Affine(DAffine3::IDENTITY); 2], 1e-6 * mesh.size, chart);
        Self { mesh, tree, chart }
    }
}
