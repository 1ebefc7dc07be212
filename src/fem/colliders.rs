//! Where a body meets the colliders in one step.
//!
//! Contacts are found along the way from the step's start to a guess of its end, and again once that is solved.

use super::history::ContactHistory;
use super::problem::Problem;
use super::terms::PointContact;
use crate::collision::{CollisionMesh, PointQuery, Surface, SurfacePoint};
use crate::contact::{
    Collider, Compliance, Contact, ContactCache, ContactConstraint, ContactKey, ContactStart, ContactState, Placed,
    Solid, characteristic_speed,
};
use crate::mesh::Bounds;
use crate::solve::Stencil;
use glam::DVec3;
use std::mem::discriminant;
use std::sync::Arc;

/// A vertex gets a constraint within this share of an edge of a collider, besides what its motion explains.
const NEAR: f64 = 0.02;

/// A vertex within this share of the body's size of a sheet lies on it, and is on the same side as the body.
const FLUSH: f64 = 1e-6;

/// A node that is held this many tolerances inside a collider has been forced into it.
const FORCED: f64 = 10.0;

/// Added to the number of a collider's feature point, to tell it from a vertex.
const FEATURE: u64 = 1 << 63;

/// Where a step ends.
#[derive(Clone, Copy)]
pub struct Instant {
    pub time: f64,
    /// The share of any jump, such as an edit makes, that holds and colliders have still to make then.
    pub lag: f64,
}

/// One contact with a collider, during a step.
#[derive(Clone, Copy)]
pub struct ColliderContact {
    pub key: ContactKey,
    pub point: PointContact,
    /// How far the collider moves there.
    pub carried: DVec3,
    side: Option<DVec3>,
}

/// A body and the colliders over one step. Displacements are those of the body's whole system.
pub struct Sweep<'a> {
    problem: &'a Problem,
    mesh: &'a Arc<CollisionMesh>,
    /// The body's first node.
    first: usize,
    start: &'a [DVec3],
    colliders: &'a [Collider],
    law: Contact,
    past: ContactCache,
    before: Vec<Placed>,
    after: Vec<Placed>,
    is_hard: bool,
    /// Whether each of its nodes has a direction that is not held exactly.
    is_free: Vec<bool>,
    /// In seconds, and sqrt(g size).
    step: f64,
    speed: f64,
    /// For an explicit step, how far a kilogram is moved by a newton.
    pub yielding: f64,
}

/// A point of the body near a collider, at the end of the step.
struct Nearness {
    key: ContactKey,
    on_mesh: SurfacePoint,
    normal: DVec3,
    depth: f64,
    /// At the start of the step, if that is known.
    first_depth: Option<f64>,
    moved: DVec3,
    carried: DVec3,
    side: Option<DVec3>,
}

/// The colliders, and how a body last met them.
pub struct Surroundings<'a, 'b> {
    pub colliders: &'a [Collider],
    pub law: Contact,
    /// Whether hard contact takes the place of the law.
    pub is_hard: bool,
    pub history: &'b ContactHistory,
    /// Of that history.
    pub time: f64,
}

impl<'a> Sweep<'a> {
    /// From the displacements `start` until `end`. As it stands, it suits an equilibrium.
    pub fn new(
        problem: &'a Problem,
        first: usize,
        start: &'a [DVec3],
        around: Surroundings<'a, '_>,
        end: Instant,
    ) -> Self {
        let Surroundings { colliders, law, is_hard, history, time } = around;
        let kind = |placed: &Placed| discriminant(&placed.solid);
        let is_known = colliders.iter().map(|collider| kind(&collider.rest)).eq(history.placed.iter().map(kind));
        let (before, past) = match is_known {
            true => (history.placed.clone(), history.cache.clone()),
            false => (colliders.iter().map(|collider| collider.at(time)).collect(), ContactCache::default()),
        };
        let ease = |(collider, was): (&Collider, _)| collider.easing(was, time, end.time, end.lag);
        let after = colliders.iter().zip(&before).map(ease).collect();
        let mut is_free = vec![true; problem.model.nodes.count()];
        for held in problem.constraints.chunk_by(|a, b| a.node == b.node) {
            is_free[held[0].node] = held.iter().filter(|axis| axis.is_exact).count() < problem.model.dimension();
        }
        let mesh = problem.model.collision_mesh();
        let step = f64::INFINITY;
        let speed = 1.0;
        let yielding = 0.0;
        Self {
            problem,
            mesh,
            first,
            start,
            colliders,
            law,
            past,
            before,
            after,
            is_hard,
            is_free,
            step,
            speed,
            yielding,
        }
    }

    /// Makes it suit a time step of `step` seconds.
    pub fn last_for(&mut self, step: f64, gravity: DVec3) {
        self.step = step;
        self.speed = characteristic_speed(self.mesh.size, gravity);
    }

    /// The contacts if the step ends at the displacements `end`, in order of key.
    pub fn find(&self, end: &[DVec3]) -> Vec<ColliderContact> {
        let mut contacts = Vec::new();
        let end = &end[self.first..];
        for collider in (0..self.after.len()).filter(|&collider| !self.is_hard_with(collider)) {
            self.find_vertices(collider, end, &mut contacts);
            self.find_features(collider, end, &mut contacts);
        }
        contacts
    }

    /// `end` starts at the body's first node.
    fn find_vertices(&self, collider: usize, end: &[DVec3], contacts: &mut Vec<ColliderContact>) {
        let mesh = self.mesh;
        let before = &self.before[collider];
        let after = &self.after[collider];
        let sheet = if let Solid::Mesh(mesh) = &after.solid { Some(mesh).filter(|it| !it.is_closed()) } else { None };
        let start = |(&node, &rest): (&u32, &DVec3)| rest + self.start[self.first + node as usize];
        let middle = sheet.map(|_| before.own(Bounds::of(mesh.nodes.iter().zip(mesh.rest()).map(start)).center()));
        let has_sides = self.past.iter().any(|(_, state)| state.side.is_some());
        for (vertex, (&node, &rest)) in (0..).zip(mesh.nodes.iter().zip(mesh.rest())) {
            let key = ContactKey { owner: collider as u32, point: u64::from(vertex) };
            let node = node as usize;
            let first = rest + self.start[self.first + node];
            let last = rest + end[node];
            let from = before.own(first);
            let to = after.own(last);
            let (gap, outward) = after.distance(last);
            let side = if has_sides { self.past.get(key).and_then(|state| state.side) } else { None };
            let is_near = gap <= from.distance(to) + NEAR * mesh.spacing;
            if !self.is_free[node] || (side.is_none() && !is_near) {
                continue;
            }
            let side = side.or_else(|| sheet?.starting_side(from, middle?, FLUSH * mesh.size));
            let touch = after.solid.touch(to, from, side);
            // The solve may yet take the point through a sheet, and its place would not tell from which side.
            let free_side = sheet
                .filter(|_| is_near && touch.is_none())
                .map(|_| side.filter(|_| gap < FLUSH * mesh.size).unwrap_or(after.world_from_own.inverse() * outward));
            let outward = free_side.map_or(outward, |side| after.world_from_own * side);
            contacts.extend(self.contact(Nearness {
                key,
                on_mesh: SurfacePoint::on_vertex(vertex),
                normal: touch.map_or(outward, |touch| after.world_from_own * touch.normal),
                depth: touch.map_or(-gap, |touch| touch.depth),
                first_depth: Some(after.solid.touch(from, from, side).map_or(-before.distance(first).0, |it| it.depth)),
                moved: last - first,
                carried: after.center + after.world_from_own * from - first,
                side: touch.filter(|touch| touch.remember).map(|touch| touch.normal).or(free_side),
            }));
        }
    }

    /// The collider's sharp points against the body's faces.
    fn find_features(&self, collider: usize, end: &[DVec3], contacts: &mut Vec<ColliderContact>) {
        let mesh = self.mesh;
        let before = &self.before[collider];
        let after = &self.after[collider];
        if after.solid.rounded_box().is_none() {
            return;
        }
        let moved =
            |vertex: usize| end[mesh.nodes[vertex] as usize] - self.start[self.first + mesh.nodes[vertex] as usize];
        let points: Vec<DVec3> =
            mesh.nodes.iter().zip(mesh.rest()).map(|(&node, &rest)| rest + end[node as usize]).collect();
        let own = points.iter().map(|&point| after.world_from_own.inverse() * (point - after.center));
        // In 2D, the points beside the plane stand for the corners of the collider's section.
        let margin = mesh.spacing * if mesh.planar { 1.0 } else { NEAR };
        let features = after.solid.feature_points(Bounds::of(own).grown(margin), mesh.spacing);
        let level = points[0].z;
        let flattened = |vector: DVec3, z: f64| if mesh.planar { vector.with_z(z) } else { vector };
        if features.is_empty() {
            return;
        }
        let surface = Surface::deformed(mesh.clone(), points, (0..mesh.nodes.len()).map(moved).collect());
        for feature in features {
            let key = ContactKey { owner: collider as u32, point: FEATURE | feature.number };
            let [first, position] =
                [before, after].map(|placed| flattened(placed.center + placed.world_from_own * feature.point, level));
            if mesh.planar && after.distance(position).0 > NEAR * mesh.spacing {
                continue;
            }
            let past = self.past.get(key).filter(|state| state.force != DVec3::ZERO);
            let travel = surface.velocity.distance(position - first) + surface.speed_about_mean;
            let query = PointQuery {
                position,
                facing: flattened(after.world_from_own * feature.normal, 0.0),
                side: past.map(|state| -state.normal),
                reach: travel + past.map_or(NEAR * mesh.spacing, |state| state.offset + mesh.spacing),
                size: mesh.size,
                is_thorough: false,
            };
            let Some(face) = surface.nearest_face(&query) else { continue };
            if face.on_mesh.shares().any(|(vertex, _)| self.is_free[mesh.nodes[vertex] as usize]) {
                contacts.extend(self.contact(Nearness {
                    key,
                    on_mesh: face.on_mesh,
                    normal: -face.normal,
                    depth: face.depth,
                    first_depth: None,
                    moved: face.on_mesh.of(moved),
                    carried: position - first,
                    side: None,
                }));
            }
        }
    }

    fn contact(&self, near: Nearness) -> Option<ColliderContact> {
        let Nearness { key, on_mesh, mut normal, mut depth, first_depth, moved, mut carried, side } = near;
        if self.mesh.planar {
            let in_plane = Some(normal.with_z(0.0).length()).filter(|&length| length > 0.1)?;
            normal = normal.with_z(0.0) / in_plane;
            depth /= in_plane;
            carried.z = 0.0;
        }
        // The surface is taken as its tangent plane at the end, under which the start may seem deeper than it was.
        let seeming = depth + normal.dot(moved - carried);
        let depth = first_depth.unwrap_or(seeming).min(seeming);
        let drift = normal * (depth - seeming) - carried;
        let stencil: Stencil = self.mesh.nodes_of(&on_mesh).map(|(node, share)| (self.first + node, share)).collect();
        let inverse_mass: f64 = self.mesh.nodes_of(&on_mesh).map(|(node, share)| share / self.problem.mass(node)).sum();
        let compliance = Compliance { normal: self.yielding * inverse_mass, tangent: self.yielding * inverse_mass };
        let start =
            ContactStart { normal, depth, drift, step: self.step, size: self.mesh.size, speed: self.speed, compliance };
        let constraint = ContactConstraint::new(self.law, start, self.past.get(key));
        Some(ColliderContact {
            key,
            point: PointContact { stencil, constraint, spacing: self.mesh.spacing },
            carried,
            side,
        })
    }

    /// What is remembered of a step that ended at `end`, in which each of `contacts` gave its force.
    pub fn history<'b>(
        &self,
        contacts: impl Iterator<Item = (&'b ColliderContact, DVec3)>,
        end: &[DVec3],
    ) -> ContactHistory {
        let entry = |(contact, force): (&ColliderContact, DVec3)| {
            let slid = contact.point.moved(self.start, end) - contact.carried;
            let mut state: ContactState = contact.point.constraint.end_state(force, slid);
            state.side = contact.side;
            (contact.key, state)
        };
        let cache: ContactCache = contacts.map(entry).collect();
        let mut of_colliders = vec![DVec3::ZERO; self.after.len()];
        cache.iter().for_each(|(key, state)| of_colliders[key.owner as usize] += state.force);
        let is_forced = (0..self.after.len()).any(|collider| self.forced_nodes(collider).next().is_some());
        ContactHistory { cache, placed: self.after.clone(), of_colliders, is_forced, ..ContactHistory::default() }
    }

    /// The colliders that the body meets hard, at the start and at the end.
    pub fn hard_colliders(&self) -> Vec<(usize, [&Placed; 2])> {
        let met = (0..self.after.len()).filter(|&collider| self.is_hard_with(collider));
        met.map(|index| (index, [&self.before[index], &self.after[index]])).collect()
    }

    /// One that a handle takes the body into is met by the law, which can give way.
    fn is_hard_with(&self, collider: usize) -> bool {
        self.is_hard && self.forced_nodes(collider).all(|target| target == DVec3::ZERO)
    }

    /// The target of each node that is held inside a collider, and was not set there from the start.
    fn forced_nodes(&self, collider: usize) -> impl Iterator<Item = DVec3> {
        let (after, deep) = (&self.after[collider], FORCED * self.mesh.tolerance);
        let held = self.problem.constraints.chunk_by(|a, b| a.node == b.node);
        held.filter_map(move |axes| {
            let (rest, mut target) =
                (self.problem.model.nodes.rest[axes[0].node], self.start[self.first + axes[0].node]);
            let mut is_held = DVec3::ZERO;
            for held in axes.iter().filter(|held| held.is_exact) {
                (target[held.axis], is_held[held.axis]) = (held.target, 1.0);
            }
            let is_in = is_held != DVec3::ZERO && after.deepest(&[rest + target]) > deep;
            let is_stuck = || (after.distance(rest + target).1 * (1.0 - is_held)).length_squared() < 0.1;
            (is_in && is_stuck() && self.colliders[collider].at(0.0).deepest(&[rest]) <= deep).then(|| target * is_held)
        })
    }
}
