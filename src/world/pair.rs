//! The contacts between two bodies over one coupling step.

use crate::collision::{PointQuery, Surface, SurfacePoint};
use crate::contact::Imprint;
use glam::DVec3;
use std::sync::Arc;

/// As shares of the smaller body: how near a point must be besides what its speed explains, and how much deeper than
/// its grace a pressed one may have gone.
const NEAR: f64 = 0.003;
const DEEP: f64 = 0.05;

/// The least that a link counts for in the crowding of a body.
const LEAST_WEIGHT: f64 = 0.02;

/// Which of the two bodies a probe belongs to, and its number.
type Key = (u8, u32);

/// What a pair keeps of one link. The force is that on its first body.
#[derive(Clone, Copy)]
pub struct Mark {
    key: Key,
    pub imprint: Imprint,
}

/// In order of key.
pub type Marks = Arc<[Mark]>;

/// A point of one body, and the place on the other that it may press on.
pub struct Link {
    key: Key,
    pub spots: [SurfacePoint; 2],
    pub points: [DVec3; 2],
    pub velocities: [DVec3; 2],
    /// The way that the first body is pushed.
    pub normal: DVec3,
    pub depth: f64,
    pub past: Option<Imprint>,
    /// How likely it is to carry a force in this step, up to 1. It is continuous, so that a body at rest can stay so.
    pub weight: f64,
}

/// How links are looked for.
#[derive(Clone, Copy)]
pub struct Search {
    pub step: f64,
    /// How far a point may move in the step, besides what its velocity says.
    pub slack: f64,
    /// Whether to look for points that are deep inside and were never seen to enter.
    pub is_thorough: bool,
}

impl Search {
    /// How far apart two points can be, and meet.
    pub fn margin(&self, [a, b]: [&Surface; 2]) -> f64 {
        1.5 * self.step * a.closing_speed(b) + self.slack + NEAR * a.mesh.size.min(b.mesh.size)
    }

    /// Each body's probes against the other's faces.
    pub fn links(&self, surfaces: [&Surface; 2], marks: &[Mark]) -> Vec<Link> {
        let (margin, size) = (self.margin(surfaces), surfaces[0].mesh.size.min(surfaces[1].mesh.size));
        let mut links = Vec::new();
        for (owner, sign) in [(0, 1.0), (1, -1.0)] {
            let (own, other) = (surfaces[owner], surfaces[1 - owner]);
            for (number, spot, position) in own.probes_near(other, margin) {
                let key = (owner as u8, number);
                let past = marks.binary_search_by_key(&key, |mark| mark.key).ok().map(|index| marks[index].imprint);
                let pressed = past.filter(|past| past.force != DVec3::ZERO || past.grace > 0.0);
                let query = PointQuery {
                    position,
                    facing: own.normal_at(&spot),
                    side: pressed.map(|past| sign * past.normal),
                    reach: margin + pressed.map_or(0.0, |past| past.grace + DEEP * size),
                    size,
                    is_thorough: self.is_thorough,
                };
                let Some(meeting) = other.nearest_face(&query) else { continue };
                let spots = if owner == 0 { [spot, meeting.on_mesh] } else { [meeting.on_mesh, spot] };
                let points = [0, 1].map(|side| surfaces[side].position(&spots[side]));
                let velocities = [0, 1].map(|side| surfaces[side].velocity_at(&spots[side]));
                let (normal, travel) = (sign * meeting.normal, self.step * (velocities[0] - velocities[1]));
                let doubt = 0.5 * travel.length() + NEAR * size;
                let weight = (1.0 + (meeting.depth - normal.dot(travel)) / doubt).clamp(LEAST_WEIGHT, 1.0);
                links.push(Link { key, spots, points, velocities, normal, depth: meeting.depth, past, weight });
            }
        }
        links
    }
}

impl Link {
    /// How the first body's point has moved over the second's, once they are on these surfaces.
    pub fn slid(&self, surfaces: [&Surface; 2]) -> DVec3 {
        let [first, second] = [0, 1].map(|side| surfaces[side].position(&self.spots[side]) - self.points[side]);
        first - second
    }

    pub fn mark(&self, imprint: Imprint) -> Mark {
        Mark { key: self.key, imprint }
    }
}
