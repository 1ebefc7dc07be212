//! What all islands share during one advance: its span, gravity, and where the colliders are.

use super::collide::Geometry;
use super::{Shape, Surroundings};
use crate::body::Substep;
use crate::contact::{Collider, Placed, Solid};
use glam::DVec3;
use std::sync::Arc;

/// The surroundings, prepared for contact.
#[derive(Debug)]
pub struct Environment {
    pub surroundings: Surroundings,
    /// For each collider that is a box.
    boxes: Vec<Option<Arc<Shape>>>,
}

impl Environment {
    pub fn new(surroundings: Surroundings) -> Self {
        let shape = |collider: &Collider| match collider.rest.solid {
            Solid::Box { half_size } => Shape::cuboid(2.0 * half_size).ok(),
            _ => None,
        };
        Self { boxes: surroundings.colliders.iter().map(shape).collect(), surroundings }
    }

    pub fn placed(&self, time: f64) -> Vec<Placed> {
        self.surroundings.colliders.iter().map(|collider| collider.at(time)).collect()
    }
}

pub struct Interval<'a> {
    pub start: f64,
    pub end: f64,
    /// When whatever an edit has moved is to have caught up.
    pub horizon: f64,
    /// The shortest `dt` that any body sets.
    pub dt: Option<f64>,
    pub gravity: DVec3,
    pub collider_paths: Vec<ColliderPath<'a>>,
}

/// A collider during one advance. An edit that has moved it is spread evenly over that time.
pub struct ColliderPath<'a> {
    collider: &'a Collider,
    shape: Option<&'a Shape>,
    /// Where it is at the start.
    pub first: &'a Placed,
    span: [f64; 2],
    pub moves: bool,
}

impl<'a> Interval<'a> {
    /// `placed` is where the last advance left each collider.
    pub fn new(
        environment: &'a Environment,
        placed: &'a [Placed],
        start: f64,
        substep: Substep,
        dt: Option<f64>,
    ) -> Self {
        let end = substep.until;
        let horizon = substep.horizon;
        let Surroundings { gravity, colliders } = &environment.surroundings;
        let collider_paths = colliders.iter().zip(&environment.boxes).zip(placed).map(|((collider, shape), first)| {
            let keys = collider.motion.keys.iter().map(|key| key.time).filter(|time| (start..end).contains(time));
            let pose = collider.motion.pose(start);
            let moves =
                collider.at(start) != *first || keys.chain([end]).any(|time| collider.motion.pose(time) != pose);
            ColliderPath { collider, shape: shape.as_deref(), first, span: [start, horizon], moves }
        });
        Self { start, end, horizon, dt, gravity: *gravity, collider_paths: collider_paths.collect() }
    }
}

impl ColliderPath<'_> {
    pub fn at(&self, time: f64) -> Placed {
        let [start, end] = self.span;
        self.collider.easing(self.first, start, time, ((end - time) / (end - start)).max(0.0))
    }

    /// Its mean velocity and angular velocity over the `duration` after it is at `now` at `time`.
    pub fn velocities(&self, now: &Placed, time: f64, duration: f64) -> (DVec3, DVec3) {
        let then = self.at(time + duration);
        let turn = then.world_from_own * now.world_from_own.inverse();
        let turn = if turn.w < 0.0 { -turn } else { turn };
        ((then.center - now.center) / duration, turn.to_scaled_axis() / duration)
    }

    pub fn geometry<'b>(&'b self, placed: &'b Placed) -> Geometry<'b> {
        match (&placed.solid, self.shape.and_then(|shape| shape.polyhedron.as_ref())) {
            (&Solid::Sphere { radius }, _) => Geometry::Round { radius, half_length: 0.0 },
            (&Solid::Capsule { radius, half_length }, _) => Geometry::Round { radius, half_length },
            (&Solid::Box { half_size }, Some(polyhedron)) => Geometry::Box { half_size, polyhedron },
            _ => Geometry::Field(placed),
        }
    }

    /// Whether it can come within `distance` of `point` during the advance.
    pub fn may_reach(&self, point: DVec3, distance: f64) -> bool {
        let [start, end] = self.span;
        let mut last = self.first.distance(point).0;
        if !self.moves {
            return last <= distance;
        }
        // Seen from the collider, the point moves; its distance changes no faster than that.
        let own = |placed: &Placed| placed.world_from_own.inverse() * (point - placed.center);
        let mut seen = own(self.first);
        (1..=4).any(|quarter| {
            let placed = self.at(start + (end - start) * f64::from(quarter) / 4.0);
            let travel = std::mem::replace(&mut seen, own(&placed)).distance(own(&placed));
            std::mem::replace(&mut last, placed.distance(point).0) <= distance + 2.0 * travel
        })
    }
}
