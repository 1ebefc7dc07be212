//! Where a body meets the colliders in one step, as cushions for its solve.
//!
//! They are found along the way from the step's start to a guess of its end, and are found again once that is solved.

use super::model::Model;
use super::problem::{Problem, Touches};
use crate::body::Substep;
use crate::collision::{PointQuery, Surface, SurfacePoint};
use crate::contact::{Approach, Collider, Contact, Cushion, Give, Imprint, Placed};
use crate::mesh::Bounds;
use glam::DVec3;
use std::mem::discriminant;
use std::sync::Arc;

/// A vertex gets a cushion within this share of an edge of a collider, besides what its motion explains.
const NEAR: f64 = 0.02;

/// Added to the number of a collider's prong, to tell it from a vertex.
const PRONG: u64 = 1 << 63;

/// A collider, and a vertex or prong.
type Key = (u32, u64);

/// What a body remembers of its contacts.
#[derive(Clone, Default)]
pub struct Contacts {
    /// In order of key.
    marks: Vec<Mark>,
    /// Where the last step left the colliders.
    placed: Vec<Placed>,
    /// The force of other bodies.
    pub pushed: DVec3,
}

#[derive(Clone, Copy)]
struct Mark {
    key: Key,
    imprint: Imprint,
    /// The way out in the collider's own frame, where that cannot be read from the vertex's place.
    side: Option<DVec3>,
}

impl Contacts {
    /// The force of the body on each of `count` colliders.
    pub fn on_colliders(&self, count: usize) -> Vec<DVec3> {
        let mut forces = vec![DVec3::ZERO; count];
        let known = self.marks.iter().filter(|mark| (mark.key.0 as usize) < count);
        known.for_each(|mark| forces[mark.key.0 as usize] -= mark.imprint.force);
        forces
    }

    pub fn is_pressed(&self) -> bool {
        self.marks.iter().any(|mark| mark.imprint.force != DVec3::ZERO)
    }

    /// Whether the colliders are where they were.
    pub fn is_among(&self, colliders: &[Collider], time: f64) -> bool {
        colliders.iter().map(|collider| collider.at(time)).eq(self.placed.iter().cloned())
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.marks.as_slice())
    }
}

/// One contact with a collider, during a step.
#[derive(Clone, Copy)]
pub struct Touch {
    key: Key,
    pub cushion: Cushion,
    side: Option<DVec3>,
    /// How far the collider moves there.
    pub carried: DVec3,
    /// The normal force of the last step.
    pub earlier_pressure: f64,
}

/// A body and the colliders over one step.
pub struct Sweep<'a> {
    model: &'a Model,
    law: Contact,
    past: &'a [Mark],
    before: Vec<Placed>,
    after: Vec<Placed>,
    pub start: Arc<[DVec3]>,
    /// Whether each node has a direction that is not held exactly.
    is_free: Vec<bool>,
    pub step: f64,
    pub pace: f64,
    /// For an explicit step, its square over the density.
    pub yielding: f64,
}

impl<'a> Sweep<'a> {
    /// For the `substep` from `time`, at which the displacements are `start`. As it stands, it suits an equilibrium.
    pub fn new(
        problem: &'a Problem,
        law: Contact,
        (colliders, contacts): (&[Collider], &'a Contacts),
        (time, start): (f64, &[DVec3]),
        substep: Substep,
    ) -> Self {
        let kind = |placed: &Placed| discriminant(&placed.solid);
        let is_known = colliders.iter().map(|collider| kind(&collider.rest)).eq(contacts.placed.iter().map(kind));
        let (before, past) = if is_known {
            (contacts.placed.clone(), &contacts.marks[..])
        } else {
            (colliders.iter().map(|collider| collider.at(time)).collect(), &[][..])
        };
        let ease = |(collider, was): (&Collider, _)| {
            collider.easing(was, time, substep.until, substep.lag(time, substep.until))
        };
        let mut is_free = vec![true; if colliders.is_empty() { 0 } else { start.len() }];
        for node in problem.held.chunk_by(|a, b| a.node == b.node).filter(|_| !colliders.is_empty()) {
            is_free[node[0].node] = node.iter().filter(|held| held.exact).count() < problem.model.dimension();
        }
        let (after, model, start) = (colliders.iter().zip(&before).map(ease).collect(), &*problem.model, start.into());
        Self { model, law, past, before, after, start, is_free, step: f64::INFINITY, pace: 1.0, yielding: 0.0 }
    }

    /// The contacts if the step ends at the displacements `end`, in order of key.
    pub fn find(&self, end: &[DVec3]) -> Vec<Touch> {
        let mut touches = Vec::new();
        for collider in 0..self.after.len() {
            self.find_vertices(collider, end, &mut touches);
            self.find_prongs(collider, end, &mut touches);
        }
        touches
    }

    fn mark(&self, key: Key) -> Option<&Mark> {
        self.past.binary_search_by_key(&key, |mark| mark.key).ok().map(|index| &self.past[index])
    }

    fn find_vertices(&self, collider: usize, end: &[DVec3], touches: &mut Vec<Touch>) {
        let (hull, before, after) = (self.model.collision_mesh(), &self.before[collider], &self.after[collider]);
        let own = |placed: &Placed, point: DVec3| placed.world_from_own.inverse() * (point - placed.center);
        let has_sides = self.past.iter().any(|mark| mark.side.is_some());
        for (vertex, (&node, &rest)) in (0..).zip(hull.nodes.iter().zip(hull.rest())) {
            let (key, node) = ((collider as u32, u64::from(vertex)), node as usize);
            let (first, last) = (rest + self.start[node], rest + end[node]);
            let (from, to) = (own(before, first), own(after, last));
            let (gap, outward) = after.distance(last);
            let side = if has_sides { self.mark(key).and_then(|mark| mark.side) } else { None };
            if !self.is_free[node] || (side.is_none() && gap > from.distance(to) + NEAR * hull.spacing) {
                continue;
            }
            let touch = after.solid.touch(to, from, side);
            let (depth, normal) = touch.map_or((-gap, outward), |it| (it.depth, after.world_from_own * it.normal));
            let first_depth = after.solid.touch(from, from, side).map_or(-before.distance(first).0, |it| it.depth);
            let carried = after.center + after.world_from_own * from - first;
            let side = touch.filter(|touch| touch.remember).map(|touch| touch.normal);
            let (spot, moved) = (SurfacePoint::on_vertex(vertex), last - first);
            touches.extend(self.touch(key, spot, (normal, depth, Some(first_depth)), [moved, carried], side));
        }
    }

    fn find_prongs(&self, collider: usize, end: &[DVec3], touches: &mut Vec<Touch>) {
        let (hull, before, after) = (self.model.collision_mesh(), &self.before[collider], &self.after[collider]);
        if after.solid.rounded_box().is_none() {
            return;
        }
        let moved = |vertex: usize| end[hull.nodes[vertex] as usize] - self.start[hull.nodes[vertex] as usize];
        let points: Vec<DVec3> =
            hull.nodes.iter().zip(hull.rest()).map(|(&node, &rest)| rest + end[node as usize]).collect();
        let own = points.iter().map(|&point| after.world_from_own.inverse() * (point - after.center));
        // In 2D, the prongs beside the plane stand for the corners of the collider's section.
        let margin = hull.spacing * if hull.planar { 1.0 } else { NEAR };
        let (prongs, level) = (after.solid.feature_points(Bounds::of(own).grown(margin), hull.spacing), points[0].z);
        let flattened = |vector: DVec3, z: f64| if hull.planar { vector.with_z(z) } else { vector };
        if prongs.is_empty() {
            return;
        }
        let surface = Surface::deformed(hull.clone(), points, (0..hull.nodes.len()).map(moved).collect());
        for prong in prongs {
            let key = (collider as u32, PRONG | prong.number);
            let [first, position] =
                [before, after].map(|placed| flattened(placed.center + placed.world_from_own * prong.point, level));
            if hull.planar && after.distance(position).0 > NEAR * hull.spacing {
                continue;
            }
            let past = self.mark(key).map(|mark| mark.imprint).filter(|imprint| imprint.force != DVec3::ZERO);
            let travel = surface.velocity.distance(position - first) + surface.speed_about_mean;
            let query = PointQuery {
                position,
                facing: flattened(after.world_from_own * prong.normal, 0.0),
                side: past.map(|imprint| -imprint.normal),
                reach: travel + past.map_or(NEAR * hull.spacing, |imprint| imprint.grace + hull.spacing),
                size: hull.size,
                is_thorough: false,
            };
            let Some(meeting) = surface.nearest_face(&query) else { continue };
            if meeting.on_mesh.shares().any(|(vertex, _)| self.is_free[hull.nodes[vertex] as usize]) {
                let motions = [meeting.on_mesh.of(moved), position - first];
                touches.extend(self.touch(key, meeting.on_mesh, (-meeting.normal, meeting.depth, None), motions, None));
            }
        }
    }

    /// For a point that is at `depth` once it has `moved`, and was at `first_depth` if that is known.
    fn touch(
        &self,
        key: Key,
        spot: SurfacePoint,
        (mut normal, mut depth, first_depth): (DVec3, f64, Option<f64>),
        [moved, mut carried]: [DVec3; 2],
        side: Option<DVec3>,
    ) -> Option<Touch> {
        if self.model.dimension() == 2 {
            let in_plane = Some(normal.with_z(0.0).length()).filter(|&length| length > 0.1)?;
            (normal, depth, carried.z) = (normal.with_z(0.0) / in_plane, depth / in_plane, 0.0);
        }
        // The surface is taken as its tangent plane at the end, under which the start may seem deeper than it was.
        let seeming = depth + normal.dot(moved - carried);
        let depth = first_depth.unwrap_or(seeming).min(seeming);
        let drift = normal * (depth - seeming) - carried;
        let lightness = |(vertex, share): (usize, f64)| {
            share / self.model.volumes[self.model.collision_mesh().nodes[vertex] as usize]
        };
        let give = if self.yielding > 0.0 { self.yielding * spot.shares().map(lightness).sum::<f64>() } else { 0.0 };
        let give = Give { normal: give, tangent: give };
        let past = self.mark(key).map(|mark| &mark.imprint);
        let approach = Approach {
            normal,
            depth,
            drift,
            step: self.step,
            size: self.model.collision_mesh().size,
            pace: self.pace,
            give,
        };
        let (cushion, earlier_pressure) =
            (Cushion::new(self.law, spot, approach, past), past.map_or(0.0, Imprint::pressure));
        Some(Touch { key, cushion, side, carried, earlier_pressure })
    }

    /// How far a point of the hull has moved, at the displacements `end`.
    pub fn moved(&self, spot: &SurfacePoint, end: &[DVec3]) -> DVec3 {
        let nodes = &self.model.collision_mesh().nodes;
        spot.of(|vertex| end[nodes[vertex] as usize] - self.start[nodes[vertex] as usize])
    }

    pub fn force(&self, cushion: &Cushion, end: &[DVec3]) -> DVec3 {
        cushion.respond(self.moved(&cushion.spot, end)).1
    }

    /// What is remembered of a step that ended at `end`, in which each of `touches` gave its force.
    pub fn leave(&self, touches: impl Iterator<Item = (Touch, DVec3)>, end: &[DVec3], pushed: DVec3) -> Contacts {
        let mark = |(Touch { key, cushion, side, carried, .. }, force)| Mark {
            key,
            side,
            imprint: cushion.imprint(force, self.moved(&cushion.spot, end) - carried),
        };
        Contacts { marks: touches.map(mark).collect(), placed: self.after.clone(), pushed }
    }
}

/// All the cushions of a solve: those of the colliders, then those of other bodies.
#[derive(Clone)]
pub struct Touching {
    pub touches: Vec<Touch>,
    pub others: Vec<Cushion>,
}

/// How a solve's cushions compare with those that its answer calls for.
pub struct Revision {
    pub touching: Touching,
    /// The change of the forces, as a share of their total.
    pub change: f64,
    /// Of the deepest contact that the solve did not know of, or 0.
    pub missed_depth: f64,
}

impl Touching {
    pub fn in_problem(&self, sweep: &Sweep) -> Touches {
        let cushions = self.touches.iter().map(|touch| touch.cushion).chain(self.others.iter().copied());
        Touches { cushions: cushions.collect(), start: sweep.start.clone() }
    }

    /// Finds the contacts again at `end`. Friction takes its limit from the pressures there, unless it `is_frozen`.
    pub fn revise(&self, sweep: &Sweep, end: &[DVec3], is_frozen: bool) -> Revision {
        let (mut change, mut total, mut missed_depth) = (0.0, 0.0, 0f64);
        let mut compare = |old: Option<&Cushion>, new: &mut Cushion| {
            let was = old.map_or(DVec3::ZERO, |old| sweep.force(old, end));
            match old {
                Some(old) if is_frozen => new.limit = old.limit,
                Some(old) => new.settle(was.dot(old.normal())),
                None => new.limit = 0.0,
            }
            let is = sweep.force(new, end);
            (change, total) = (change + was.distance(is), total + was.length());
            if old.is_none() {
                missed_depth = missed_depth.max(new.depth(sweep.moved(&new.spot, end)));
            }
        };
        let mut next = Self { touches: sweep.find(end), others: self.others.clone() };
        let among = |touches: &[Touch], key: Key| touches.binary_search_by_key(&key, |touch| touch.key).ok();
        for touch in &mut next.touches {
            compare(among(&self.touches, touch.key).map(|index| &self.touches[index].cushion), &mut touch.cushion);
        }
        self.others.iter().zip(&mut next.others).for_each(|(old, new)| compare(Some(old), new));
        let gone = self.touches.iter().filter(|touch| among(&next.touches, touch.key).is_none());
        let lost: f64 = gone.map(|touch| sweep.force(&touch.cushion, end).length()).sum();
        Revision { touching: next, change: (change + lost) / (total + lost).max(f64::MIN_POSITIVE), missed_depth }
    }

    /// What is remembered, and the force of each of `others`. `pushed` is the sum of any constant pushes.
    pub fn leave(&self, sweep: &Sweep, end: &[DVec3], pushed: DVec3) -> (Contacts, Vec<DVec3>) {
        let forces: Vec<DVec3> = self.others.iter().map(|cushion| sweep.force(cushion, end)).collect();
        let touches = self.touches.iter().map(|&touch| (touch, sweep.force(&touch.cushion, end)));
        (sweep.leave(touches, end, pushed + forces.iter().sum::<DVec3>()), forces)
    }
}
