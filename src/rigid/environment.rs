//! What all islands share during one advance: its span, gravity, and where the colliders are.

use super::Surroundings;
use super::collide::Geometry;
use super::polyhedron::Polyhedron;
use crate::body::Substep;
use crate::contact::{Collider, Placed, Solid};
use crate::mesh::shapes;
use glam::DVec3;
use std::sync::{Arc, OnceLock};

/// The surroundings, prepared for contact.
#[derive(Debug)]
pub struct Environment {
    pub surroundings: Surroundings,
    /// For each collider. That of a box or mesh is made when a body first comes near.
    polyhedra: Vec<Arc<OnceLock<Polyhedron>>>,
}

impl Environment {
    /// It keeps what `earlier` has made of the same solids.
    pub fn new(surroundings: Surroundings, earlier: Option<&Self>) -> Self {
        let known = earlier.iter().flat_map(|earlier| earlier.surroundings.colliders.iter().zip(&earlier.polyhedra));
        let polyhedron = |collider: &Collider| {
            let same = known.clone().find(|(other, _)| other.rest.solid == collider.rest.solid);
            same.map(|(_, polyhedron)| polyhedron.clone()).unwrap_or_default()
        };
        Self { polyhedra: surroundings.colliders.iter().map(polyhedron).collect(), surroundings }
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
    polyhedron: &'a OnceLock<Polyhedron>,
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
        let collider_paths =
            colliders.iter().zip(&environment.polyhedra).zip(placed).map(|((collider, polyhedron), first)| {
                let keys = collider.motion.keys.iter().map(|key| key.time).filter(|time| (start..end).contains(time));
                let pose = collider.motion.pose(start);
                let moves =
                    collider.at(start) != *first || keys.chain([end]).any(|time| collider.motion.pose(time) != pose);
                ColliderPath { collider, polyhedron, first, span: [start, horizon], moves }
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

    pub fn geometry(&self, placed: &Placed) -> Geometry<'_> {
        match placed.solid {
            Solid::Plane => Geometry::Plane,
            Solid::Sphere { radius } => Geometry::Round { radius, half_length: 0.0 },
            Solid::Capsule { radius, half_length } => Geometry::Round { radius, half_length },
            Solid::Box { half_size } => {
                let of_box = || Polyhedron::of(&shapes::cuboid(2.0 * half_size, [1; 3]).surface_mesh(), 1.0, true);
                Geometry::Box { half_size, polyhedron: self.polyhedron.get_or_init(of_box) }
            }
            Solid::Mesh(ref mesh) => {
                let of_mesh = || Polyhedron::of(&mesh.surface, mesh.scale, mesh.is_closed());
                Geometry::Mesh { polyhedron: self.polyhedron.get_or_init(of_mesh), every_vertex: false }
            }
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
        let mut seen = self.first.own(point);
        (1..=4).any(|quarter| {
            let placed = self.at(start + (end - start) * f64::from(quarter) / 4.0);
            let travel = std::mem::replace(&mut seen, placed.own(point)).distance(placed.own(point));
            std::mem::replace(&mut last, placed.distance(point).0) <= distance + 2.0 * travel
        })
    }
}
