//! The contact points between a body and one other thing, kept from block to block.

use super::collide::{Meeting, Place};
use glam::DVec3;

/// Set in [`Pair::other`] beside the index of a collider, which therefore sorts after every body.
pub const COLLIDER: u32 = 1 << 31;

#[derive(Clone, Debug)]
pub struct Pair {
    pub body: u32,
    /// A body of higher index, or a collider.
    pub other: u32,
    /// The points hold good until the two have travelled this far between them.
    pub due: f64,

    pub points: Vec<Point>,
    /// The sum over the points, at the end of the last advance.
    pub force: DVec3,
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    /// On the body in its own axes, and on the other in that one's.
    pub own: [DVec3; 2],
    /// The body's way out, in the other's axes.
    pub normal: DVec3,
    /// From the body's centre in the world's axes, and the depth, at the start of the last block.
    pub arm: DVec3,
    pub depth: f64,
    /// The part of the depth that no motion explains. It stores no energy, and is undone gently.
    pub grace: f64,
    /// Whether the last block left it out, as too far from touching.
    pub is_idle: bool,
    /// Of the anchor spring.
    pub pull: DVec3,
    /// On the body, in the last step.
    pub force: DVec3,
}

impl Pair {
    pub fn new(body: u32, other: u32) -> Self {
        Self { body, other, due: f64::NEG_INFINITY, points: Vec::new(), force: DVec3::ZERO }
    }

    pub fn key(&self) -> (u32, u32) {
        (self.body, self.other)
    }

    pub fn collider(&self) -> Option<usize> {
        (self.other >= COLLIDER).then(|| (self.other - COLLIDER) as usize)
    }

    pub fn deepest(&self) -> Option<&Point> {
        self.points.iter().max_by(|a, b| a.depth.total_cmp(&b.depth))
    }

    /// Replaces the points. Each new one takes over the anchor of the nearest old one within `reach`.
    /// The old ones are left in `old`.
    pub fn renew(&mut self, meetings: &[Meeting], [place, other]: [&Place; 2], reach: f64, old: &mut Vec<Point>) {
        std::mem::swap(&mut self.points, old);
        self.points.clear();
        for &Meeting { point, normal, depth } in meetings {
            let arm = point - place.center;
            let (mut pull, mut nearest) = (DVec3::ZERO, reach * reach);
            for before in old.iter() {
                let distance = before.arm.distance_squared(arm);
                if distance < nearest {
                    (pull, nearest) = (before.pull, distance);
                }
            }
            let own = [place.own_direction(arm), other.own(point + depth * normal)];
            self.points.push(Point {
                own,
                normal: other.own_direction(normal),
                arm,
                depth,
                grace: 0.0,
                is_idle: false,
                pull,
                force: DVec3::ZERO,
            });
        }
    }
}

impl Point {
    /// Carries the point along with both sides.
    #[inline]
    pub fn follow(&mut self, [place, other]: [&Place; 2]) {
        self.arm = place.axes * self.own[0];
        self.depth = (self.own[1] - other.own(place.center + self.arm)).dot(self.normal);
    }
}
