//! The narrow phase of an island, which runs only on the pairs that have moved enough to need it.

use super::workspace::{Island, Scratch, other_slot};
use crate::contact::{LEAST_GRAVITY, Placed, Solid};
use crate::rigid::collide::{Geometry, Isometry, Query, collide};
use crate::rigid::manifold::{Manifold, ManifoldPoint};
use glam::DVec3;
use rayon::prelude::*;

// These are shares of the radius of the smaller body of a pair.
/// Points are found again after this much travel.
const SLACK: f64 = 0.008;
/// A point this near is stepped even if it is not approaching.
pub const NEAR: f64 = 0.002;
/// Points closer together than this are one.
const MERGE_DISTANCE: f64 = 0.003;
/// A new point inherits the friction anchor of an old one within this distance.
const ANCHOR_REACH: f64 = 0.25;

/// Normals with this cosine between them belong to one contact.
const SAME_NORMAL: f64 = 0.7;
/// The speed at which an initial overlap is removed, as a share of sqrt(g radius).
const RECOVERY_SPEED: f64 = 0.1;
/// How many of a body's corners are tried for whether it starts inside a mesh.
const BURIED_CORNERS: usize = 32;
/// The pairs that are worth handing to another thread.
const CHUNK: usize = 192;

impl Island<'_> {
    /// For a block of `span`.
    pub(super) fn update_points(&mut self, span: f64) {
        let (mut pairs, mut scratch) = (std::mem::take(&mut self.pairs), std::mem::take(&mut self.scratch));
        if pairs.len() > 2 * CHUNK {
            pairs
                .par_chunks_mut(CHUNK)
                .for_each_init(Scratch::default, |scratch, pairs| self.update(pairs, span, scratch));
        } else {
            self.update(&mut pairs, span, &mut scratch);
        }
        self.pairs = pairs;
        self.scratch = scratch;
    }

    fn update(&self, pairs: &mut [Manifold], span: f64, scratch: &mut Scratch) {
        for pair in pairs {
            let slots = [pair.body as usize, other_slot(pair, self.bodies.len())];
            if self.travels[slots[0]].predicted + self.travels[slots[1]].predicted >= pair.valid_until {
                self.find_points(pair, slots, span, scratch);
            } else {
                pair.points.iter_mut().for_each(|point| point.follow(slots.map(|slot| &self.places[slot])));
            }
        }
    }

    /// Finds the points of one pair again.
    fn find_points(&self, pair: &mut Manifold, [a, b]: [usize; 2], span: f64, scratch: &mut Scratch) {
        let entry = &self.bodies[a];
        let other = self.bodies.get(b);
        let places = [&self.places[a], &self.places[b]];
        let solver_bodies = [&self.solver_bodies[a], &self.solver_bodies[b]];
        let between = places[0].center - places[1].center;
        let radius = other.map_or(entry.radius, |other| other.radius.min(entry.radius));
        let (passing, other_sweep) = match other {
            Some(other) => (solver_bodies[1].velocity, other.sweep),
            None => (solver_bodies[1].velocity_at(between), entry.radius),
        };
        let turning = entry.sweep * solver_bodies[0].spin.length() + other_sweep * solver_bodies[1].spin.length();
        let closing = span * (solver_bodies[0].velocity.distance(passing) + turning);
        let margin = closing + (SLACK + NEAR) * radius;
        let travelled = self.travels[a].done + self.travels[b].done;

        let side = pair.deepest().map(|point| (places[1].axes * point.normal, point.depth));
        if let Some(gap) = other.map(|other| between.length() - entry.radius - other.radius)
            && gap > margin
            && side.is_none()
        {
            pair.valid_until = travelled + gap;
            return;
        }
        let geometry = match pair.collider() {
            Some(collider) => self.interval.collider_paths[collider].geometry(&self.colliders[collider]),
            None => self.bodies[b].geometry,
        };

        let is_new = pair.valid_until == f64::NEG_INFINITY;
        let side =
            side.or_else(|| buried(entry.geometry, places[0], &self.colliders[pair.collider().filter(|_| is_new)?]));
        let (side, previous_depth) = (side.map(|(normal, _)| normal), side.map_or(0.0, |(_, depth)| depth.max(0.0)));
        let query = Query {
            margin,
            previous_normal: side,
            previous_depth,
            deepest: previous_depth + margin + closing,
            tolerance: MERGE_DISTANCE * radius,
        };
        let gap = collide(entry.geometry, places[0], geometry, places[1], query, &mut scratch.contacts);
        pair.replace_points(&scratch.contacts, places, ANCHOR_REACH * radius, &mut scratch.points);

        // The point at which a round shape touches is not fixed in it.
        let rolls = [entry.geometry, geometry].iter().any(|geometry| matches!(geometry, Geometry::Round { .. }));
        let has_mesh = [entry.geometry, geometry].iter().any(|geometry| matches!(geometry, Geometry::Mesh { .. }));
        let is_default = [Some(entry), other].iter().flatten().all(|it| it.model.parameters.contact.ks.is_none());
        let has_offset = (is_default || has_mesh && pair.valid_until.is_finite())
            && offset_overlap(&mut pair.points, &mut scratch.points, (!rolls).then_some(places), radius, span);
        pair.valid_until = match (pair.points.is_empty(), rolls || has_offset || self.fixed_step.is_some()) {
            (true, _) => travelled + gap - NEAR * radius,
            (false, true) => travelled,
            (false, false) => travelled + SLACK * radius,
        };
    }
}

/// The way out and the depth of a body that is placed inside a closed mesh. No motion explains that depth.
fn buried(body: Geometry, place: &Isometry, collider: &Placed) -> Option<(DVec3, f64)> {
    if !matches!(&collider.solid, Solid::Mesh(mesh) if mesh.is_closed()) {
        return None;
    }
    let at = |point: DVec3, radius: f64| {
        let (distance, normal) = collider.distance(point);
        (normal, radius - distance)
    };
    let deepest = match body {
        Geometry::Box { polyhedron, .. } | Geometry::Mesh { polyhedron, .. } => {
            let corners = &polyhedron.corners.all;
            let sample = corners.iter().step_by(corners.len().div_ceil(BURIED_CORNERS).max(1));
            let bounds = collider.bounds();
            let within = sample.map(|corner| place.world(corner.point)).filter(|&point| bounds.contains(point));
            within.map(|point| at(point, 0.0)).max_by(|a, b| a.1.total_cmp(&b.1))?
        }
        Geometry::Round { radius, .. } => at(place.center, radius),
        Geometry::Plane => return None,
    };
    (deepest.1 > 0.0).then_some(deepest)
}

/// Turns depth that the `old` points do not explain into a penetration offset, which shrinks at a constant speed. Such
/// depth comes from a body placed inside another, or a point found late, and the penalty would fire the body out.
/// Without `places` the old points cannot be followed, and explain any depth. Returns whether a point has an offset.
fn offset_overlap(
    points: &mut [ManifoldPoint],
    old: &mut [ManifoldPoint],
    places: Option<[&Isometry; 2]>,
    radius: f64,
    span: f64,
) -> bool {
    let slack = NEAR * radius;
    if points.iter().all(|point| point.depth <= slack) && old.iter().all(|point| point.penetration_offset == 0.0) {
        return false;
    }
    for point in old.iter_mut() {
        match places {
            Some(places) => point.follow(places),
            None => point.depth = f64::INFINITY,
        }
    }
    let recovery = RECOVERY_SPEED * (LEAST_GRAVITY * radius).sqrt() * span;
    for point in points.iter_mut() {
        let alike = old.iter().filter(|old| !old.is_idle && old.normal.dot(point.normal) > SAME_NORMAL);
        let (explained, inherited) =
            alike.fold((0.0, 0.0), |most, old| (old.depth.max(most.0), old.penetration_offset.max(most.1)));
        let sudden = (point.depth - explained - slack).max(0.0);
        point.penetration_offset = ((inherited + sudden).min(point.depth) - recovery).max(0.0);
    }
    points.iter().any(|point| point.penetration_offset > 0.0)
}
