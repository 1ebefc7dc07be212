//! A collision mesh at one time.

use super::mesh::{CollisionMesh, Geometry, SurfacePoint};
use crate::mesh::{ASKEW, Bounds};
use glam::{DAffine3, DVec3};
use std::sync::{Arc, OnceLock};

pub struct Surface {
    pub mesh: Arc<CollisionMesh>,
    pub bounds: Bounds,
    /// The mean velocity, and the most that any point's differs from it.
    pub velocity: DVec3,
    pub speed_about_mean: f64,
    pub(super) world_from_own: DAffine3,
    motion: Motion,
    geometry: OnceLock<Arc<Geometry>>,
}

enum Motion {
    Deforming { points: Vec<DVec3>, velocities: Vec<DVec3> },
    Rigid { spin: DVec3 },
}

impl Surface {
    /// With a place and a velocity for each vertex.
    pub fn deformed(mesh: Arc<CollisionMesh>, points: Vec<DVec3>, velocities: Vec<DVec3>) -> Self {
        let velocity = velocities.iter().sum::<DVec3>() / velocities.len() as f64;
        let speed_about_mean = velocities.iter().map(|own| own.distance_squared(velocity)).fold(0.0, f64::max).sqrt();
        let bounds = Bounds::of(points.iter().copied());
        let motion = Motion::Deforming { points, velocities };
        Self {
            mesh,
            bounds,
            velocity,
            speed_about_mean,
            world_from_own: DAffine3::IDENTITY,
            motion,
            geometry: OnceLock::new(),
        }
    }

    /// Of a mesh that lies within `radius` of its own origin, which moves at `velocity`.
    pub fn rigid(
        mesh: Arc<CollisionMesh>,
        radius: f64,
        world_from_own: DAffine3,
        velocity: DVec3,
        spin: DVec3,
    ) -> Self {
        let bounds = Bounds::of([world_from_own.translation]).grown(radius);
        let motion = Motion::Rigid { spin };
        let geometry = mesh.rest_geometry().clone().into();
        Self { mesh, bounds, velocity, speed_about_mean: radius * spin.length(), world_from_own, motion, geometry }
    }

    /// The vertices before `world_from_own`.
    pub(super) fn own_points(&self) -> &[DVec3] {
        match &self.motion {
            Motion::Deforming { points, .. } => points,
            Motion::Rigid { .. } => &self.mesh.rest,
        }
    }

    pub fn position(&self, on_mesh: &SurfacePoint) -> DVec3 {
        match &self.motion {
            Motion::Deforming { points, .. } => on_mesh.of(|vertex| points[vertex]),
            Motion::Rigid { .. } => self.world_from_own.transform_point3(on_mesh.of(|vertex| self.mesh.rest[vertex])),
        }
    }

    pub fn velocity_at(&self, on_mesh: &SurfacePoint) -> DVec3 {
        match &self.motion {
            Motion::Deforming { velocities, .. } => on_mesh.of(|vertex| velocities[vertex]),
            Motion::Rigid { spin } => {
                self.velocity + spin.cross(self.position(on_mesh) - self.world_from_own.translation)
            }
        }
    }

    /// The fastest that any point of it can approach any of the other.
    pub fn closing_speed(&self, other: &Self) -> f64 {
        self.velocity.distance(other.velocity) + self.speed_about_mean + other.speed_about_mean
    }

    /// 2D bodies meet only each other, and only in one plane.
    pub fn can_meet(&self, other: &Self) -> bool {
        let apart = (self.bounds.low.z - other.bounds.low.z).abs();
        self.mesh.planar == other.mesh.planar && !(self.mesh.planar && apart > 1e-5 * self.mesh.size)
    }

    pub(super) fn geometry(&self) -> &Geometry {
        self.geometry.get_or_init(|| {
            let mut tree = self.mesh.rest_geometry().tree.clone();
            let points = self.own_points();
            tree.refit(|face| self.mesh.corners(face, points));
            Arc::new(Geometry { tree, normals: self.mesh.normals(points) })
        })
    }

    /// Whether a point, given before `world_from_own`, is inside.
    pub(super) fn encloses(&self, own: DVec3) -> bool {
        self.layers(own) != 0
    }

    /// How many times the body covers such a point.
    pub(super) fn layers(&self, own: DVec3) -> i32 {
        let tree = &self.geometry().tree;
        let way = if self.mesh.planar { ASKEW.with_z(0.0) } else { ASKEW };
        if !tree.bounds().contains(own) {
            return 0;
        }
        let crossings = tree.crossings(own, own + way * tree.bounds().diagonal());
        crossings.iter().map(|crossing| if crossing.is_exit { 1 } else { -1 }).sum()
    }
}
