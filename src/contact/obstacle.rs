//! Colliders with flat faces, as hard contact follows them.

use super::{Placed, Solid};
use crate::collision::Obstacle;
use crate::mesh::shapes::cuboid;
use glam::{DAffine3, DVec3};
use std::sync::{Arc, LazyLock};

impl Placed {
    /// How far inside it any of these points is, or 0.
    pub(crate) fn deepest(&self, points: &[DVec3]) -> f64 {
        let bounds = self.bounds();
        let near = points.iter().filter(|&&point| self.solid == Solid::Plane || bounds.contains(point));
        near.map(|&point| -self.distance(point).0).fold(0.0, f64::max)
    }

    /// Its faces, and the map that puts them in their place. `None` for a smooth solid.
    pub(crate) fn obstacle(&self) -> Option<(Arc<Obstacle>, DAffine3)> {
        static CUBE: LazyLock<Arc<Obstacle>> = LazyLock::new(|| {
            let cube = cuboid(DVec3::splat(2.0), [1; 3]);
            Arc::new(Obstacle::new(&cube.points, cube.surface(), true))
        });
        let (obstacle, scale) = match &self.solid {
            Solid::Box { half_size } => (CUBE.clone(), *half_size),
            Solid::Mesh(mesh) => (mesh.obstacle().clone(), DVec3::splat(mesh.scale)),
            Solid::Plane | Solid::Sphere { .. } | Solid::Capsule { .. } => return None,
        };
        Some((obstacle, DAffine3::from_scale_rotation_translation(scale, self.world_from_own, self.center)))
    }
}
