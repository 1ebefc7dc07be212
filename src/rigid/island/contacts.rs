//! Lists an island's pairs of neighbours, and the links between them for one block.

use super::search::NEAR;
use super::{Island, other_slot};
use crate::collision::broad_phase::{Ball, overlaps};
use crate::contact::Contact;
use crate::rigid::links::Link;
use crate::rigid::pair::{COLLIDER, Pair};
use crate::rigid::stability::Crowding;
use glam::DVec3;

/// A body that is at rest may move this share of its radius before its neighbours are listed again.
const LEASH: f64 = 0.2;

/// The list of neighbours allows for this many blocks at the present speeds.
const LEASH_BLOCKS: f64 = 4.0;

impl Island<'_> {
    /// Lists the points that touch or may within `span`, and how they crowd each body.
    pub(super) fn find_links(&mut self, span: f64) {
        let mut is_listed = true;
        for ((member, mover), travel) in self.members.iter().zip(&mut self.movers).zip(&mut self.travels) {
            travel.foreseen = travel.done + member.foresee(mover, span);
            is_listed &= (member.center + span * mover.velocity).distance(member.post) < member.leash;
        }
        if !is_listed {
            self.list_pairs(span);
        }
        let count = self.members.len();
        for (obstacle, travel) in self.stage.obstacles.iter().zip(&mut self.travels[count..]) {
            travel.foreseen = if obstacle.moves { f64::INFINITY } else { 0.0 };
        }
        self.links.clear();
        self.sources.clear();
        self.crowdings.clear();
        self.crowdings.resize(count, Crowding::NONE);
        self.update_points(span);
        for index in 0..self.pairs.len() {
            let pair = &self.pairs[index];
            if !pair.points.is_empty() {
                self.link(index, [pair.body as usize, other_slot(pair, count)], span);
            }
        }
    }

    /// Lists what each body can reach while it stays on its leash. Pairs that were listed before keep their points.
    fn list_pairs(&mut self, span: f64) {
        let is_alone = self.members.len() == 1;
        let keys = &mut self.keys;
        for (slot, (member, mover)) in (0..).zip(self.members.iter_mut().zip(&self.movers)) {
            let leash = LEASH * member.radius + LEASH_BLOCKS * span * mover.velocity.length();
            (member.post, member.leash) = (member.center, if is_alone { f64::INFINITY } else { leash });
            let near = (COLLIDER..)
                .zip(&self.stage.obstacles)
                .filter(|(_, obstacle)| is_alone || obstacle.may_reach(member.center, member.radius + leash));
            keys.extend(near.map(|(collider, _)| (slot, collider)));
        }
        if !is_alone {
            let balls =
                self.members.iter().map(|member| Ball { center: member.post, radius: member.radius + member.leash });
            overlaps(&balls.collect::<Vec<_>>(), |a, b| keys.push((a, b)));
            keys.sort_unstable_by_key(|&(body, other)| u64::from(body) << 32 | u64::from(other));
        }
        std::mem::swap(&mut self.pairs, &mut self.spare_pairs);
        let mut old = self.spare_pairs.drain(..).peekable();
        self.pairs.extend(keys.drain(..).map(|key| {
            while old.next_if(|pair| pair.key() < key).is_some() {}
            old.next_if(|pair| pair.key() == key).unwrap_or_else(|| Pair::new(key.0, key.1))
        }));
    }

    /// Makes links of the points of one pair that may touch within `span`.
    fn link(&mut self, index: usize, [a, b]: [usize; 2], span: f64) {
        let (member, other) = (&self.members[a], self.members.get(b));
        let own = &member.model.constants.contact;
        let (contact, weights, radius) = match other {
            Some(other) => {
                let others = &other.model.constants.contact;
                let mixed = own.mixed(others);
                let lean = (other.links + 1.0) / (member.links + 1.0);
                let weights = [weight(&mixed, own, lean), weight(&mixed, others, 1.0 / lean)];
                (mixed, weights, member.radius.min(other.radius))
            }
            None => (*own, [1.0, 0.0], member.radius),
        };
        // A fixed step is a block of its own, in which only what touches now matters.
        let (near, span) = if self.fixed_step.is_some() { (0.0, 0.0) } else { (NEAR * radius, span) };
        let offset = self.places[a].center - self.places[b].center;
        for (number, point) in (0..).zip(&mut self.pairs[index].points) {
            let depth = point.depth - point.grace;
            let (arms, normal) = ([point.arm, point.arm + offset], self.places[b].axes * point.normal);
            let velocity = self.movers[a].velocity_at(arms[0]) - self.movers[b].velocity_at(arms[1]);
            // Another body may turn one that is leaving back.
            let approach = if self.members.len() > 1 { velocity.dot(normal).abs() } else { -velocity.dot(normal) };
            let is_out = depth + near + span * approach.max(0.0) <= 0.0;
            point.is_idle = is_out && self.fixed_step.is_none();
            if is_out {
                (point.pull, point.force) = (DVec3::ZERO, DVec3::ZERO);
                continue;
            }
            let pull = point.pull.into();
            let link =
                Link { arms: arms.map(Into::into), normal: normal.into(), depth, contact, pull, force: [0.0; 3] };
            self.links.push(link, [a as u32, b as u32]);
            self.sources.push((index as u32, number));
            self.crowdings[a].add(arms[0], normal, weights[0]);
            if other.is_some() {
                self.crowdings[b].add(arms[1], normal, weights[1]);
            }
        }
    }

    pub(super) fn keep_anchors(&mut self) {
        for (index, &(pair, point)) in self.sources.iter().enumerate() {
            let point = &mut self.pairs[pair as usize].points[point as usize];
            (point.pull, point.force) = self.links.outcome(index);
        }
    }
}

/// How many contacts with a collider one contact with a body counts for. Both sides may swing against each other, but
/// (a - b)^2 <= (1 + lean) a^2 + (1 + 1 / lean) b^2 for any `lean`, which lets the less crowded side bear more of that.
fn weight(mixed: &Contact, own: &Contact, lean: f64) -> f64 {
    (1.0 + lean) * (mixed.ks / own.ks).max(mixed.kd / own.kd).max(0.0)
}
