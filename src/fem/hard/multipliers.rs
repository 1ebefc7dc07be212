//! The hard contacts of one step, from one solve to the next: Uzawa's update of their forces, and when to look for them
//! again.

use super::contact::{HardContact, Key, Kind, Side};
use super::finder::Finder;
use crate::fem::terms::PointContact;
use crate::linalg::vector::{add_scaled, max_norm, stepped};
use crate::solve::{Objective, Point};
use glam::DVec3;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A contact's spring is this many times as stiff as its nodes: in a time step, and in an equilibrium. There a softer one
/// would let a squeezed body buckle before the true contact does.
const MOVING_STIFFNESS: f64 = 3.0;
const STATIC_STIFFNESS: f64 = 15.0;

/// It grows by the second factor, up to the third, after a solve that leaves this share of the violation.
const SLOW: f64 = 0.5;
const STIFFENING: f64 = 3.0;
const MOST_STIFFNESS: f64 = 500.0;

/// A pressed pair is followed beyond its features by this share of their length. One that was given up and then needed
/// again, as the two faces of a groove would be in turn, is followed by the second.
const FOLLOWED: f64 = 0.02;
const RECURRING: f64 = 0.5;

/// Contacts are looked for again once a node has moved this share of an edge, even if their forces have not settled.
const FAR: f64 = 0.05;

/// Once they have settled, it takes only this share of the tolerance on gaps.
const STILL: f64 = 0.25;

/// For one answer, and for one correction of it.
const MOST_SEARCHES: usize = 3;
const MOST_PROJECTIONS: usize = 20;

pub struct HardContacts<'a> {
    finder: Finder<'a>,
    start: Arc<[DVec3]>,
    /// Over the stiffness of the nodes.
    stiffness: f64,
    /// The force of each contact of the last step, in order of key.
    past: Vec<(Key, DVec3)>,
    /// In order of key.
    pub list: Vec<HardContact>,
    /// The displacements that have been reached with nothing passing through anything.
    pub reached: Vec<DVec3>,
    /// The pressed pairs that have been given up in this step.
    dropped: BTreeSet<Key>,
    /// Whether that of the bodies with themselves are in the solve. Until one touches, they would only slow it.
    has_self_contact: bool,
    /// That of the last answer.
    violation: f64,
}

/// What is asked of an answer.
#[derive(Clone, Copy)]
pub struct Demand {
    /// Its forces must be right to within this share of their sum and of the loads.
    pub share: f64,
    pub loads: f64,
    /// How far off rounding may leave a gap.
    pub rounding: f64,
    /// Whether friction keeps the limits that it has.
    pub is_frozen: bool,
    /// Whether the last of the depths may be taken out with no solve.
    pub may_correct: bool,
}

/// How an answer suits the hard contacts.
pub struct Check {
    /// Those for the next solve.
    pub next: Vec<HardContact>,
    /// The answer with the last of the depths taken out, if that was needed.
    pub corrected: Option<Vec<DVec3>>,
    /// The error of the forces, over what is allowed.
    pub excess: f64,
    pub is_settled: bool,
    /// Whether a surface would have passed through another on the way.
    pub is_blocked: bool,
    /// Of the deepest contact that the solve did not know of, in edges; or 0.
    pub missed_depth: f64,
}

impl<'a> HardContacts<'a> {
    /// For a solve from `start` that is guessed to finish at `end`.
    pub fn new(
        finder: Finder<'a>,
        mut past: Vec<(Key, DVec3)>,
        start: Arc<[DVec3]>,
        end: &[DVec3],
        is_step: bool,
    ) -> Self {
        past.sort_by_key(|(key, _)| *key);
        let mut contacts = Self {
            finder,
            reached: start.to_vec(),
            start,
            stiffness: if is_step { MOVING_STIFFNESS } else { STATIC_STIFFNESS },
            past: past.clone(),
            list: Vec::new(),
            dropped: BTreeSet::new(),
            has_self_contact: false,
            violation: f64::INFINITY,
        };
        // A body that does not touch itself yet is solved with no contacts, and the search after that finds them all.
        if !(past.is_empty() && contacts.finder.is_alone() && *end == *contacts.start) {
            let (_, list, _) = contacts.search(end, &past);
            contacts.adopt(list, end);
        }
        contacts
    }

    /// Goes on with these, from the displacements `end`.
    pub fn adopt(&mut self, list: Vec<HardContact>, end: &[DVec3]) {
        let touches = |it: &HardContact| it.multiplier != DVec3::ZERO || it.depth(&self.start, end) > 0.0;
        self.has_self_contact |= list.iter().any(|contact| contact.is_within_one_body() && touches(contact));
        self.list = list;
    }

    /// Stiffens the springs if the last solve has not brought the `violation` down by enough. Contacts that are more than
    /// their nodes need trade their forces only slowly on soft springs.
    pub fn tighten(&mut self, violation: f64) {
        if violation.is_finite() && violation > SLOW * self.violation {
            self.stiffness = (STIFFENING * self.stiffness).min(MOST_STIFFNESS);
        }
        self.violation = violation;
    }

    /// See [`Finder::release_inverted`].
    pub fn release_inverted(&mut self, objective: &Objective, answer: &Point) {
        self.finder.release_inverted(objective, answer);
    }

    /// Each two bodies, or one twice, whose held nodes have passed through each other.
    pub fn forced(&self) -> &BTreeSet<[usize; 2]> {
        &self.finder.forced
    }

    /// The two bodies, which may be one, that have the contact with the greatest force.
    pub fn most_pressed(&self) -> Option<[usize; 2]> {
        let of_bodies = self.list.iter().filter_map(|it| match it.other {
            Side::Body(other) => Some((it.multiplier.length_squared(), [it.body, other])),
            Side::Collider(_) => None,
        });
        of_bodies.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, bodies)| bodies)
    }

    fn is_solved_for(&self, contact: &HardContact) -> bool {
        self.has_self_contact || !contact.is_within_one_body()
    }

    /// Those that are in the solve, each with its spring.
    pub fn springs(&self) -> impl Iterator<Item = (&HardContact, PointContact)> {
        self.list.iter().filter(|it| self.is_solved_for(it)).map(|contact| (contact, contact.spring(self.stiffness)))
    }

    /// Judges the answer `end`, and gives the contacts its forces.
    pub fn check(&mut self, end: &[DVec3], demand: Demand) -> Check {
        let start = self.start.clone();
        let mut next = self.list.clone();
        for contact in next.iter_mut().filter(|it| self.is_solved_for(it)) {
            let frozen = contact.friction_limit;
            contact.load(contact.spring(self.stiffness).force(&start, end));
            contact.friction_limit = if demand.is_frozen { frozen } else { contact.friction_limit };
        }
        let total = demand.loads + next.iter().map(|it| it.multiplier.length()).sum::<f64>();
        let allowed = demand.share * total.max(f64::MIN_POSITIVE);
        // What the force would change by, if the nodes' own stiffness took up what is left of the gap and the slip.
        let residual = |it: &HardContact| {
            (it.spring(1.0).force(&start, end).distance(it.multiplier)
                - (demand.rounding + it.clearance.max(0.0) / 2.0) * it.stiffness)
                .max(0.0)
        };
        let [tolerance, spacing] = self.finder.least_lengths();
        let mut check =
            Check { next, corrected: None, excess: 0.0, is_settled: false, is_blocked: false, missed_depth: 0.0 };
        let mut lost = 0.0;
        for searches in 0.. {
            check.excess = (lost + check.next.iter().map(residual).sum::<f64>()) / allowed;
            let is_apart = |u: &[DVec3]| check.next.iter().all(|it| it.depth(&start, u) <= it.tolerance);
            if check.excess <= 1.0 && demand.may_correct && !is_apart(check.corrected.as_deref().unwrap_or(end)) {
                self.project(&check.next, check.corrected.get_or_insert_with(|| end.to_vec()));
            }
            let u = check.corrected.as_deref().unwrap_or(end);
            check.is_settled = check.excess <= 1.0 && is_apart(u);
            let moved = max_norm(&stepped(u, -1.0, &self.reached));
            if moved <= if check.is_settled { STILL * tolerance } else { FAR * spacing } && !self.finder.is_behind {
                break;
            }
            check.is_settled = false;
            if searches == MOST_SEARCHES {
                break;
            }
            let is_followed = |it: &&HardContact| it.multiplier != DVec3::ZERO || it.depth(&start, end) > 0.0;
            let forces: Vec<_> = check.next.iter().filter(is_followed).map(|it| (it.key, it.multiplier)).collect();
            let (is_blocked, mut found, more_lost) = self.search(u, &forces);
            let old =
                |key: Key| check.next.binary_search_by_key(&key, |it| it.key).ok().map(|index| &check.next[index]);
            let unknown = found.iter().filter(|it| old(it.key).is_none_or(|old| !self.is_solved_for(old)));
            check.missed_depth = unknown.map(|it| it.depth(&start, end) / it.spacing).fold(0.0, f64::max);
            for contact in found.iter_mut().filter(|_| demand.is_frozen) {
                contact.friction_limit = old(contact.key).map_or(0.0, |old| old.friction_limit);
            }
            if is_blocked {
                // Those that lie further on the way have not been seen again yet.
                found.extend(check.next.iter().filter(|it| it.multiplier != DVec3::ZERO && it.key.kind <= Kind::Edges));
                found.sort_by_key(|contact| contact.key);
                found.dedup_by_key(|contact| contact.key);
                return Check { next: found, excess: f64::INFINITY, is_blocked, ..check };
            }
            (check.next, lost) = (found, lost + more_lost);
        }
        check
    }

    /// Moves the nodes of each contact that is too deep until it is not, by Gauss and Seidel's method.
    fn project(&self, list: &[HardContact], u: &mut [DVec3]) {
        for _ in 0..MOST_PROJECTIONS {
            let mut is_apart = true;
            for contact in list {
                let depth = contact.depth(&self.start, u);
                if depth > contact.tolerance / 2.0 {
                    is_apart &= depth <= contact.tolerance;
                    let moves = contact
                        .stencil
                        .iter()
                        .map(|(node, weight)| (node, weight, self.finder.response(node, contact.normal * weight)));
                    let gain: f64 = moves.clone().map(|(_, weight, moved)| weight * moved.dot(contact.normal)).sum();
                    moves.for_each(|(node, _, moved)| u[node] += moved * (depth / gain));
                }
            }
            if is_apart {
                break;
            }
        }
    }

    /// Goes as far towards an unfinished `iterate` as it can. The contacts there keep the forces that they had.
    pub fn interrupt(&mut self, iterate: &[DVec3]) {
        let forces: Vec<_> = self.list.iter().map(|it| (it.key, it.multiplier)).collect();
        let (_, list, _) = self.search(iterate, &forces);
        self.adopt(list, iterate);
        self.stiffness = 1.0;
    }

    /// Finds the contacts on the way to `end`, and hands these `forces` on to them. Returns whether the way is blocked,
    /// the contacts, and the sum of the forces that found none.
    fn search(&mut self, end: &[DVec3], forces: &[(Key, DVec3)]) -> (bool, Vec<HardContact>, f64) {
        let among = |forces: &[(Key, DVec3)], key: Key| {
            forces.binary_search_by_key(&key, |it| it.0).ok().map(|at| forces[at].1)
        };
        let extension =
            |&(key, _): &(Key, DVec3)| (key, if self.dropped.contains(&key) { RECURRING } else { FOLLOWED });
        let followed: Vec<_> = forces.iter().map(extension).collect();
        let (share, mut found) = self.finder.find(end, &followed);
        let way = stepped(end, -1.0, &self.reached);
        add_scaled(&mut self.reached, share, &way);

        for contact in &mut found {
            contact.load(among(forces, contact.key).unwrap_or_default());
            contact.earlier_pressure = among(&self.past, contact.key).map_or(0.0, |it| it.dot(contact.normal).max(0.0));
        }
        // A vertex that lies on a corner of flat faces needs only one of them.
        found.dedup_by(|later, earlier| {
            let is_same = later.key.kind == Kind::VertexAndFace
                && later.key.shares_first_feature(&earlier.key)
                && later.normal.abs_diff_eq(earlier.normal, 1e-6);
            if is_same && later.multiplier.length_squared() > earlier.multiplier.length_squared() {
                std::mem::swap(later, earlier);
            }
            is_same
        });
        let mut lost = 0.0;
        for &(key, force) in forces.iter().filter(|(_, force)| share == 1.0 && *force != DVec3::ZERO) {
            let Err(place) = found.binary_search_by_key(&key, |it| it.key) else { continue };
            self.dropped.insert(key);
            // A vertex or an edge that slides takes its force with it.
            let is_heir = |index: &usize| found[*index].key.shares_first_feature(&key);
            let heirs = (0..place).rev().take_while(is_heir).chain((place..found.len()).take_while(is_heir));
            let depth = |&index: &usize| found[index].depth(&self.start, end);
            match heirs
                .filter(|index| key.kind == Kind::VertexAndFace || found[*index].multiplier == DVec3::ZERO)
                .max_by(|a, b| depth(a).total_cmp(&depth(b)))
            {
                Some(heir) => {
                    let force = found[heir].multiplier + force;
                    found[heir].load(force);
                }
                None => lost += force.length(),
            }
        }
        self.share_stiffness(&mut found, end);
        (share < 1.0, found, lost)
    }

    /// A node of a flat face may be in ten contacts at once. Together they are to be as stiff as one.
    fn share_stiffness(&self, contacts: &mut [HardContact], end: &[DVec3]) {
        let touches = |it: &HardContact| it.multiplier != DVec3::ZERO || it.depth(&self.start, end) > -it.tolerance;
        let mut crowding = vec![0.0; if contacts.is_empty() { 0 } else { end.len() }];
        for contact in contacts.iter().filter(|it| touches(it)) {
            contact.stencil.iter().for_each(|(node, weight)| crowding[node] += weight.abs());
        }
        for contact in contacts {
            let weights = contact.stencil.iter().map(|(node, weight)| (crowding[node], weight.abs()));
            let (crowded, alone) =
                weights.fold((0.0, 0.0), |sums, (crowding, weight)| (sums.0 + crowding * weight, sums.1 + weight));
            contact.stiffness /= f64::max(crowded / alone, 1.0);
        }
    }
}
