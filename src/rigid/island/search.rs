//! Brings the points of an island's pairs up to date, finding again only those that its motion has outdated.

use super::{Island, other_slot};
use crate::contact::LEAST_GRAVITY;
use crate::rigid::collide::{Meeting, Outline, Place, Search, collide};
use crate::rigid::pair::{Pair, Point};
use rayon::prelude::*;

// These are shares of the radius of the smaller body of a pair.
/// Points are found again after this much travel.
const SLACK: f64 = 0.008;
/// A point this near is stepped even if it is not approaching.
pub const NEAR: f64 = 0.002;
/// Points closer together than this are one.
const GRAIN: f64 = 0.003;
/// A point that is found again keeps an anchor from this far away.
const ANCHOR_REACH: f64 = 0.25;

/// Normals with this cosine between them belong to one contact.
const ALIKE: f64 = 0.7;
/// An overlap that no motion explains is undone at this share of sqrt(g radius).
const LIFT: f64 = 0.1;
/// The pairs that are worth handing to another thread.
const CHUNK: usize = 192;

#[derive(Default)]
pub struct Scratch {
    meetings: Vec<Meeting>,
    points: Vec<Point>,
}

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
        (self.pairs, self.scratch) = (pairs, scratch);
    }

    fn update(&self, pairs: &mut [Pair], span: f64, scratch: &mut Scratch) {
        for pair in pairs {
            let slots = [pair.body as usize, other_slot(pair, self.members.len())];
            if self.travels[slots[0]].foreseen + self.travels[slots[1]].foreseen >= pair.due {
                self.search(pair, slots, span, scratch);
            } else {
                pair.points.iter_mut().for_each(|point| point.follow(slots.map(|slot| &self.places[slot])));
            }
        }
    }

    /// Finds the points of one pair again.
    fn search(&self, pair: &mut Pair, [a, b]: [usize; 2], span: f64, scratch: &mut Scratch) {
        let (member, other) = (&self.members[a], self.members.get(b));
        let (places, movers) = ([&self.places[a], &self.places[b]], [&self.movers[a], &self.movers[b]]);
        let offset = places[0].center - places[1].center;
        let radius = other.map_or(member.radius, |other| other.radius.min(member.radius));
        let (passing, other_sweep) = match other {
            Some(other) => (movers[1].velocity, other.sweep),
            None => (movers[1].velocity_at(offset), member.radius),
        };
        let turning = member.sweep * movers[0].spin.length() + other_sweep * movers[1].spin.length();
        let closing = span * (movers[0].velocity.distance(passing) + turning);
        let margin = closing + (SLACK + NEAR) * radius;
        let travelled = self.travels[a].done + self.travels[b].done;

        let side = pair.deepest().map(|point| (places[1].axes * point.normal, point.depth));
        if let Some(gap) = other.map(|other| offset.length() - member.radius - other.radius)
            && gap > margin
            && side.is_none()
        {
            pair.due = travelled + gap;
            return;
        }
        let outline = match pair.collider() {
            Some(collider) => self.stage.obstacles[collider].outline(&self.colliders[collider]),
            None => self.members[b].outline,
        };

        let (side, sunk) = (side.map(|(normal, _)| normal), side.map_or(0.0, |(_, depth)| depth.max(0.0)));
        let search = Search { margin, side, sunk, deepest: sunk + margin + closing, grain: GRAIN * radius };
        let gap = collide((member.outline, places[0]), (outline, places[1]), search, &mut scratch.meetings);
        pair.renew(&scratch.meetings, places, ANCHOR_REACH * radius, &mut scratch.points);

        // The point at which a round shape touches is not fixed in it.
        let rolls = [member.outline, outline].iter().any(|outline| matches!(outline, Outline::Round { .. }));
        let has_mesh = [member.outline, outline].iter().any(|outline| matches!(outline, Outline::Mesh { .. }));
        let is_default = [Some(member), other].iter().flatten().all(|it| it.model.parameters.contact.ks.is_none());
        let is_eased = (is_default || has_mesh && pair.due.is_finite())
            && ease(&mut pair.points, &mut scratch.points, (!rolls).then_some(places), radius, span);
        pair.due = match (pair.points.is_empty(), rolls || is_eased || self.fixed_step.is_some()) {
            (true, _) => travelled + gap - NEAR * radius,
            (false, true) => travelled,
            (false, false) => travelled + SLACK * radius,
        };
    }
}

/// Gives grace to the depth that `points` have beyond what the `old` ones have come to: a body was placed inside
/// something, or a point was found late. A spring would fire it out, so it is lifted out instead. Without `places` the
/// old points cannot be followed, and are taken to explain any depth. Returns whether a point has grace.
fn ease(points: &mut [Point], old: &mut [Point], places: Option<[&Place; 2]>, radius: f64, span: f64) -> bool {
    let slack = NEAR * radius;
    if points.iter().all(|point| point.depth <= slack) && old.iter().all(|point| point.grace == 0.0) {
        return false;
    }
    for point in old.iter_mut() {
        match places {
            Some(places) => point.follow(places),
            None => point.depth = f64::INFINITY,
        }
    }
    let lift = LIFT * (LEAST_GRAVITY * radius).sqrt() * span;
    for point in points.iter_mut() {
        let alike = old.iter().filter(|old| !old.is_idle && old.normal.dot(point.normal) > ALIKE);
        let (explained, inherited) = alike.fold((0.0, 0.0), |most, old| (old.depth.max(most.0), old.grace.max(most.1)));
        let sudden = (point.depth - explained - slack).max(0.0);
        point.grace = ((inherited + sudden).min(point.depth) - lift).max(0.0);
    }
    points.iter().any(|point| point.grace > 0.0)
}
