//! Brings the points of an island's pairs up to date, finding again only those that its motion has outdated.

use super::{Island, other_slot};
use crate::rigid::collide::{Meeting, Outline, Search, collide};
use crate::rigid::model::LEAST_GRAVITY;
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

/// An overlap that was given is undone at this share of sqrt(g radius).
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
            let is_new = slots.iter().any(|&slot| self.members.get(slot).is_some_and(|member| member.is_new));
            if is_new || self.travels[slots[0]].foreseen + self.travels[slots[1]].foreseen >= pair.due {
                self.search(pair, slots, span, scratch);
            } else {
                pair.points.iter_mut().for_each(|point| point.follow(slots.map(|slot| &self.places[slot])));
            }
            if is_new || pair.grace > 0.0 {
                self.ease_overlap(pair, slots, span, is_new);
            }
        }
    }

    /// A spring would fire a body out of whatever it was placed in. Unless the user chose the spring, it is lifted.
    fn ease_overlap(&self, pair: &mut Pair, slots: [usize; 2], span: f64, is_new: bool) {
        let depth = pair.deepest().map_or(0.0, |point| point.depth);
        let members = || slots.iter().filter_map(|&slot| self.members.get(slot));
        let radius = members().map(|member| member.radius).fold(f64::INFINITY, f64::min);
        if is_new && depth > SLACK * radius && members().all(|member| member.model.parameters.contact.ks.is_none()) {
            pair.grace = depth;
        }
        pair.grace = (pair.grace.min(depth) - LIFT * (LEAST_GRAVITY * radius).sqrt() * span).max(0.0);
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
        pair.due = match (pair.points.is_empty(), rolls || self.fixed_step.is_some()) {
            (true, _) => travelled + gap - NEAR * radius,
            (false, true) => f64::NEG_INFINITY,
            (false, false) => travelled + SLACK * radius,
        };
    }
}
