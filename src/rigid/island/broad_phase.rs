//! The broad phase of an island, and the contact points that are stepped in one block.

use super::narrow_phase::NEAR;
use super::workspace::{Island, other_slot};
use crate::collision::broad_phase::{Ball, overlaps};
use crate::contact::Contact;
use crate::rigid::contact_solver::ContactConstraint;
use crate::rigid::manifold::{COLLIDER, Manifold};
use crate::rigid::stability::ContactGram;
use glam::DVec3;

/// The broad-phase margin of a body at rest, as a share of its radius.
const MARGIN: f64 = 0.2;

/// The margin also covers this many blocks at the body's present speed.
const MARGIN_BLOCKS: f64 = 4.0;

impl Island<'_> {
    /// Lists the points that touch or may within `span`, and sums their Gram matrix for each body.
    pub(super) fn find_constraints(&mut self, span: f64) {
        let mut is_listed = true;
        for ((entry, solver_body), travel) in self.bodies.iter().zip(&mut self.solver_bodies).zip(&mut self.travels) {
            travel.predicted = travel.done + entry.predict_travel(solver_body, span);
            is_listed &= (entry.center + span * solver_body.velocity).distance(entry.margin_center) < entry.margin;
        }
        if !is_listed {
            self.list_pairs(span);
        }
        let count = self.bodies.len();
        for (path, travel) in self.interval.collider_paths.iter().zip(&mut self.travels[count..]) {
            travel.predicted = if path.moves { f64::INFINITY } else { 0.0 };
        }
        self.constraints.clear();
        self.sources.clear();
        self.grams.clear();
        self.grams.resize(count, ContactGram::NONE);
        self.update_points(span);
        self.harden(span);
        for index in 0..self.pairs.len() {
            let pair = &self.pairs[index];
            if !pair.points.is_empty() {
                self.add_constraints(index, [pair.body as usize, other_slot(pair, count)], span);
            }
        }
    }

    /// Lists what each body can reach while it stays within its margin. Pairs that were listed before keep their
    /// points.
    fn list_pairs(&mut self, span: f64) {
        let is_alone = self.bodies.len() == 1;
        let keys = &mut self.keys;
        for (slot, (entry, solver_body)) in (0..).zip(self.bodies.iter_mut().zip(&self.solver_bodies)) {
            let margin = MARGIN * entry.radius + MARGIN_BLOCKS * span * solver_body.velocity.length();
            entry.margin_center = entry.center;
            entry.margin = if is_alone { f64::INFINITY } else { margin };
            let near = (COLLIDER..)
                .zip(&self.interval.collider_paths)
                .filter(|(_, path)| is_alone || path.may_reach(entry.center, entry.radius + margin));
            keys.extend(near.map(|(collider, _)| (slot, collider)));
        }
        if !is_alone {
            let balls = self
                .bodies
                .iter()
                .map(|entry| Ball { center: entry.margin_center, radius: entry.radius + entry.margin });
            overlaps(&balls.collect::<Vec<_>>(), |a, b| keys.push((a, b)));
            keys.sort_unstable_by_key(|&(body, other)| u64::from(body) << 32 | u64::from(other));
        }
        std::mem::swap(&mut self.pairs, &mut self.spare_pairs);
        let mut old = self.spare_pairs.drain(..).peekable();
        self.pairs.extend(keys.drain(..).map(|key| {
            while old.next_if(|pair| pair.key() < key).is_some() {}
            old.next_if(|pair| pair.key() == key).unwrap_or_else(|| Manifold::new(key.0, key.1))
        }));
    }

    /// Lists the points of one pair that may touch within `span`.
    fn add_constraints(&mut self, index: usize, [a, b]: [usize; 2], span: f64) {
        let entry = &self.bodies[a];
        let other = self.bodies.get(b);
        let own = &entry.contact;
        let (contact, weights, radius) = match other {
            Some(other) => {
                let others = &other.contact;
                let mixed = own.mixed(others);
                let split = (other.contact_count + 1.0) / (entry.contact_count + 1.0);
                let weights = [weight(&mixed, own, split), weight(&mixed, others, 1.0 / split)];
                (mixed, weights, entry.radius.min(other.radius))
            }
            None => (*own, [1.0, 0.0], entry.radius),
        };
        // A fixed step is a block of its own, in which only what touches now matters.
        let (near, span) = if self.fixed_step.is_some() { (0.0, 0.0) } else { (NEAR * radius, span) };
        let offset = self.places[a].center - self.places[b].center;
        let (is_body, mut deepest) = (other.is_some(), 0f64);
        for (number, point) in (0..).zip(&mut self.pairs[index].points) {
            let depth = point.depth - point.penetration_offset;
            let arms = [point.arm, point.arm + offset];
            let normal = self.places[b].axes * point.normal;
            let velocity = self.solver_bodies[a].velocity_at(arms[0]) - self.solver_bodies[b].velocity_at(arms[1]);
            // A third body may reverse one that is leaving.
            let approach = if self.bodies.len() > 1 { velocity.dot(normal).abs() } else { -velocity.dot(normal) };
            let is_out = depth + near + span * approach.max(0.0) <= 0.0;
            point.is_idle = is_out && self.fixed_step.is_none();
            if is_out {
                point.anchor_force = DVec3::ZERO;
                point.force = DVec3::ZERO;
                continue;
            }
            deepest = deepest.max(depth);
            let anchor_force = point.anchor_force.into();
            let constraint = ContactConstraint {
                arms: arms.map(Into::into),
                normal: normal.into(),
                depth,
                contact,
                anchor_force,
                force: [0.0; 3],
            };
            self.constraints.push(constraint, [a as u32, b as u32]);
            self.sources.push((index as u32, number));
            self.grams[a].add(arms[0], normal, weights[0]);
            if is_body {
                self.grams[b].add(arms[1], normal, weights[1]);
            }
        }
        // Each of two bodies has the share of the depth that its spring has.
        for slot in [a, b] {
            if let Some(entry) = self.bodies.get_mut(slot) {
                entry.depth = entry.depth.max(deepest * contact.ks / entry.contact.ks);
            }
        }
    }

    pub(super) fn keep_anchors(&mut self) {
        for (index, &(pair, point)) in self.sources.iter().enumerate() {
            let point = &mut self.pairs[pair as usize].points[point as usize];
            (point.anchor_force, point.force) = self.constraints.outcome(index);
        }
    }
}

/// The weight of a contact between two bodies in the stability bound of one, where a contact with a collider has 1.
/// By Young's inequality, (a - b)^2 <= (1 + split) a^2 + (1 + 1 / split) b^2 for any `split`; the side with fewer
/// contacts takes the larger part.
fn weight(mixed: &Contact, own: &Contact, split: f64) -> f64 {
    (1.0 + split) * (mixed.ks / own.ks).max(mixed.kd / own.kd).max(0.0)
}
