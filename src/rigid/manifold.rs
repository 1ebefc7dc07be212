//! The contact points between a body and one other thing, kept from block to block.

use super::collide::{ContactPoint, Isometry};
use glam::DVec3;

/// Set in [`Manifold::other`] beside the index of a collider, which therefore sorts after every body.
pub const COLLIDER: u32 = 1 << 31;

/// A persistent contact manifold.
#[derive(Clone, Debug)]
pub struct Manifold {
    pub body: u32,
    /// A body of higher index, or a collider.
    pub other: u32,
    /// The points stay valid until the travel of the two sides sums to this.
    pub valid_until: f64,
    pub points: Vec<ManifoldPoint>,
    /// The sum over the points, at the end of the last advance.
    pub force: DVec3,
}

#[derive(Clone, Copy, Debug)]
pub struct ManifoldPoint {
    /// On the body in its own axes, and on the other in that one's.
    pub own: [DVec3; 2],
    /// From the other side to the body, in the other's axes.
    pub normal: DVec3,
    /// From the body's centre in the world's axes, at the start of the last block.
    pub arm: DVec3,
    /// At the same time.
    pub depth: f64,
    /// The part of the depth that no motion explains. It stores no energy, and is undone gently.
    pub penetration_offset: f64,
    /// Whether the last block left it out, as too far from touching.
    pub is_idle: bool,
    /// The force of the anchor spring.
    pub anchor_force: DVec3,
    /// The force on the body in the last step.
    pub force: DVec3,
}

impl Manifold {
    pub fn new(body: u32, other: u32) -> Self {
        Self { body, other, valid_until: f64::NEG_INFINITY, points: Vec::new(), force: DVec3::ZERO }
    }

    pub fn key(&self) -> (u32, u32) {
        (self.body, self.other)
    }

    pub fn collider(&self) -> Option<usize> {
        (self.other >= COLLIDER).then(|| (self.other - COLLIDER) as usize)
    }

    pub fn deepest(&self) -> Option<&ManifoldPoint> {
        self.points.iter().max_by(|a, b| a.depth.total_cmp(&b.depth))
    }

    /// Replaces the points. Each new one takes over the anchor of the nearest old one within `reach`.
    /// The old ones are left in `old`.
    pub fn replace_points(
        &mut self,
        contacts: &[ContactPoint],
        [place, other]: [&Isometry; 2],
        reach: f64,
        old: &mut Vec<ManifoldPoint>,
    ) {
        std::mem::swap(&mut self.points, old);
        self.points.clear();
        for &ContactPoint { point, normal, depth } in contacts {
            let arm = point - place.center;
            let mut anchor_force = DVec3::ZERO;
            let mut nearest = reach * reach;
            for before in old.iter() {
                let distance = before.arm.distance_squared(arm);
                if distance < nearest {
                    anchor_force = before.anchor_force;
                    nearest = distance;
                }
            }
            let own = [place.own_direction(arm), other.own(point + depth * normal)];
            self.points.push(ManifoldPoint {
                own,
                normal: other.own_direction(normal),
                arm,
                depth,
                penetration_offset: 0.0,
                is_idle: false,
                anchor_force,
                force: DVec3::ZERO,
            });
        }
    }
}

impl ManifoldPoint {
    /// Carries the point along with both sides.
    #[inline]
    pub fn follow(&mut self, [place, other]: [&Isometry; 2]) {
        self.arm = place.axes * self.own[0];
        self.depth = (self.own[1] - other.own(place.center + self.arm)).dot(self.normal);
    }
}
