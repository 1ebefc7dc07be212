//! Obstacles that move as they are told and are never pushed back.

use super::MeshSolid;
use crate::mesh::{Bounds, Motion};
use glam::{DQuat, DVec3};

/// How many of a body's points say which side of a sheet it is on.
const VOTERS: usize = 255;

/// A shape in its own frame, centred on the origin. Lengths are in metres.
#[derive(Clone, Debug, PartialEq)]
pub enum Solid {
    /// All that is below y = 0.
    Plane,
    Sphere {
        radius: f64,
    },
    Box {
        half_size: DVec3,
    },
    /// All within `radius` of the y axis from -`half_length` to `half_length`.
    Capsule {
        radius: f64,
        half_length: f64,
    },
    /// Triangles, which need not be centred.
    Mesh(MeshSolid),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Collider {
    /// A named collider is measured.
    pub name: Option<String>,
    /// Where it is before any key moves it.
    pub rest: Placed,
    pub motion: Motion,
}

/// A solid at one place.
#[derive(Clone, Debug, PartialEq)]
pub struct Placed {
    pub solid: Solid,
    pub center: DVec3,
    pub world_from_own: DQuat,
}

impl Solid {
    /// Every solid but the plane lies within a radius of a box: its half size, and that radius.
    pub fn rounded_box(&self) -> Option<(DVec3, f64)> {
        match *self {
            Self::Plane => None,
            Self::Mesh(ref mesh) => Some((mesh.bounds().high.max(-mesh.bounds().low), 0.0)),
            Self::Sphere { radius } => Some((DVec3::ZERO, radius)),
            Self::Box { half_size } => Some((half_size, 0.0)),
            Self::Capsule { radius, half_length } => Some((DVec3::Y * half_length, radius)),
        }
    }

    pub fn scaled(&self, factor: f64) -> Self {
        match *self {
            Self::Plane => Self::Plane,
            Self::Mesh(ref mesh) => Self::Mesh(mesh.scaled(factor)),
            Self::Sphere { radius } => Self::Sphere { radius: radius * factor },
            Self::Box { half_size } => Self::Box { half_size: half_size * factor },
            Self::Capsule { radius, half_length } => {
                Self::Capsule { radius: radius * factor, half_length: half_length * factor }
            }
        }
    }
}

impl Collider {
    pub fn at(&self, time: f64) -> Placed {
        let pose = self.motion.pose(time);
        let rest = self.rest.clone();
        let center = rest.center + pose.displacement(self.motion.pivot)(rest.center);
        Placed { center, world_from_own: pose.rotation() * rest.world_from_own, ..rest }
    }

    /// Where it is at `time` while it catches up with an edit. It was at `was` at the time `start`, and `left` is
    /// the share of that jump which is still to be made.
    pub fn easing(&self, was: &Placed, start: f64, time: f64, left: f64) -> Placed {
        let (edited, now) = (self.at(start), self.at(time));
        if edited == *was || left == 0.0 {
            return now;
        }
        let turn = DQuat::IDENTITY.slerp(was.world_from_own * edited.world_from_own.inverse(), left);
        let center = now.center + left * (was.center - edited.center);
        Placed { center, world_from_own: (turn * now.world_from_own).normalize(), ..now }
    }
}

impl Placed {
    /// A box around it. That of a plane is its centre.
    pub fn bounds(&self) -> Bounds {
        let centred = |half: DVec3| Bounds { low: -half, high: half };
        let own = match self.solid {
            Solid::Plane => centred(DVec3::ZERO),
            Solid::Sphere { radius } => centred(DVec3::splat(radius)),
            Solid::Box { half_size } => centred(half_size),
            Solid::Capsule { radius, half_length } => centred(radius + DVec3::Y * half_length),
            Solid::Mesh(ref mesh) => mesh.bounds(),
        };
        Bounds::of(own.corners().map(|corner| self.center + self.world_from_own * corner))
    }

    /// A point of the world, in its own frame.
    pub fn own(&self, point: DVec3) -> DVec3 {
        self.world_from_own.inverse() * (point - self.center)
    }

    /// The same for a body with these points, which knows it by its `distance` alone. A sheet has no inside, so it
    /// becomes solid behind the side that most of them are on.
    pub fn seen_from(self, points: &[DVec3]) -> Self {
        let Solid::Mesh(mesh) = &self.solid else { return self };
        let voters = points.iter().step_by(points.len().div_ceil(VOTERS).max(1));
        Self { solid: Solid::Mesh(mesh.seen_from(voters.map(|&point| self.own(point)))), ..self }
    }

    /// The distance from the surface, negative inside, and the outward normal at the nearest place on it.
    pub fn distance(&self, point: DVec3) -> (f64, DVec3) {
        let own = self.own(point);
        let rounded = |offset: DVec3, radius: f64| (offset.length() - radius, offset.normalize_or(DVec3::Y));
        let (distance, normal) = match self.solid {
            Solid::Plane => (own.y, DVec3::Y),
            Solid::Mesh(ref mesh) => mesh.distance(own),
            Solid::Sphere { radius } => rounded(own, radius),
            Solid::Capsule { radius, half_length } => {
                rounded(own - DVec3::Y * own.y.clamp(-half_length, half_length), radius)
            }
            Solid::Box { half_size } => {
                let beyond = own.abs() - half_size;
                let axis = beyond.max_position();
                if beyond[axis] > 0.0 {
                    rounded(own - own.clamp(-half_size, half_size), 0.0)
                } else {
                    (beyond[axis], DVec3::AXES[axis] * own[axis].signum())
                }
            }
        };
        (distance, self.world_from_own * normal)
    }
}
