//! The contact points between two bodies over one step.

use super::cache::{ContactCache, ContactKey};
use super::constraint::ContactState;
use crate::collision::{PointQuery, Surface, SurfacePoint};
use glam::DVec3;

/// As shares of the smaller body: how near a point must be besides what its speed explains, and how much deeper than
/// its offset a pressed one may have gone.
const NEAR: f64 = 0.003;
const DEEP: f64 = 0.05;

/// The least likelihood that a point is given.
const LEAST_LIKELIHOOD: f64 = 0.02;

/// A point of one body, and the place on the other that it may press on. Arrays have the first body's, then the second's.
pub struct ContactPoint {
    pub key: ContactKey,
    pub on_meshes: [SurfacePoint; 2],
    pub positions: [DVec3; 2],
    pub velocities: [DVec3; 2],
    /// The way that the first body is pushed.
    pub normal: DVec3,
    pub depth: f64,
    pub past: Option<ContactState>,
    /// That it carries a force in this step, up to 1. It is continuous, so that a body at rest can stay so.
    pub likelihood: f64,
}

/// How contact points are looked for.
#[derive(Clone, Copy)]
pub struct PairSearch {
    pub step: f64,
    /// How far a point may move in the step, besides what its velocity says.
    pub slack: f64,
    /// Whether to look for points that are deep inside and were never seen to enter.
    pub is_thorough: bool,
}

/// That of the smaller body.
pub fn pair_size([a, b]: [&Surface; 2]) -> f64 {
    a.mesh.size.min(b.mesh.size)
}

impl PairSearch {
    /// How far a point of one body can go. The sum for two bodies is at least their margin.
    pub fn reach(&self, surface: &Surface) -> f64 {
        1.5 * self.step * (surface.velocity.length() + surface.speed_about_mean) + self.slack + NEAR * surface.mesh.size
    }

    /// How far apart two points can be, and meet.
    pub fn margin(&self, [a, b]: [&Surface; 2]) -> f64 {
        1.5 * self.step * a.closing_speed(b) + self.slack + NEAR * pair_size([a, b])
    }

    /// Each body's probes against the other's faces, in order of key.
    pub fn points(&self, surfaces: [&Surface; 2], cache: Option<&ContactCache>) -> Vec<ContactPoint> {
        let margin = self.margin(surfaces);
        let size = pair_size(surfaces);
        let mut points = Vec::new();
        for (owner, sign) in [(0, 1.0), (1, -1.0)] {
            let (own, other) = (surfaces[owner], surfaces[1 - owner]);
            for (number, on_own, position) in own.probes_near(other, margin) {
                let key = ContactKey { owner: owner as u32, point: number.into() };
                let past = cache.and_then(|cache| cache.get(key)).copied();
                let pressed = past.filter(|past| past.force != DVec3::ZERO || past.offset > 0.0);
                let query = PointQuery {
                    position,
                    facing: own.normal_at(&on_own),
                    side: pressed.map(|past| sign * past.normal),
                    reach: margin + pressed.map_or(0.0, |past| past.offset + DEEP * size),
                    size,
                    is_thorough: self.is_thorough,
                };
                let Some(face) = other.nearest_face(&query) else { continue };
                let on_meshes = if owner == 0 { [on_own, face.on_mesh] } else { [face.on_mesh, on_own] };
                let positions = [0, 1].map(|side| surfaces[side].position(&on_meshes[side]));
                let velocities = [0, 1].map(|side| surfaces[side].velocity_at(&on_meshes[side]));
                let normal = sign * face.normal;
                let depth = face.depth;
                let travel = self.step * (velocities[0] - velocities[1]);
                let doubt = 0.5 * travel.length() + NEAR * size;
                let likelihood = (1.0 + (depth - normal.dot(travel)) / doubt).clamp(LEAST_LIKELIHOOD, 1.0);
                points.push(ContactPoint { key, on_meshes, positions, velocities, normal, depth, past, likelihood });
            }
        }
        points
    }
}

impl ContactPoint {
    /// How the first body's point has moved over the second's, once they are on these surfaces.
    pub fn slid(&self, surfaces: [&Surface; 2]) -> DVec3 {
        let [first, second] = [0, 1].map(|side| surfaces[side].position(&self.on_meshes[side]) - self.positions[side]);
        first - second
    }
}
