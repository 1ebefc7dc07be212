//! All the contacts of one solve: the hard ones, and those of the penalty law with colliders and with other bodies.

use super::colliders::{ColliderContact, Sweep};
use super::hard::{Check, Demand, HardContacts, Side};
use super::history::ContactHistory;
use super::terms::{PenaltyContact, PointContact};
use crate::collision::SurfacePoint;
use crate::contact::ContactConstraint;
use crate::solve::{Objective, Point, tolerance};
use glam::DVec3;
use std::ops::Range;
use std::sync::Arc;

/// The share of the loads and reactions that counts with the forces of hard contact, as the measure of their error.
const OF_LOADS: f64 = 0.01;

/// A contact of a system's body with another body. Each side is a body's index in the system, and a point of it.
#[derive(Clone, Copy)]
pub struct Coupling {
    pub constraint: ContactConstraint,
    /// The side that is pushed along the normal.
    pub first: (usize, SurfacePoint),
    /// `None` for a body that is not solved for.
    pub second: Option<(usize, SurfacePoint)>,
}

pub struct Contacts<'a> {
    /// For each body that has colliders.
    sweeps: &'a [Option<Sweep<'a>>],
    couplings: &'a [Coupling],
    start: Arc<[DVec3]>,
    /// For each body, in order of key.
    with_colliders: Vec<Vec<ColliderContact>>,
    /// One for each coupling.
    with_bodies: Vec<PointContact>,
    hard: HardContacts<'a>,
    /// The springs of those, each with how far a side that is not solved for moves.
    springs: Vec<(PointContact, DVec3)>,
    /// The two bodies, which may be one, with the greatest hard force between them in the last solve that had any.
    pub most_pressed: Option<[usize; 2]>,
}

/// How a solve's contacts compare with those that its answer calls for.
pub struct Revision {
    with_colliders: Vec<Vec<ColliderContact>>,
    with_bodies: Vec<PointContact>,
    /// The change of the penalty law's forces beyond rounding, as a share of their total.
    pub change: f64,
    /// Of the deepest such contact that the solve did not know of, in edges of its surface; or 0.
    pub missed_depth: f64,
    pub hard: Check,
}

impl<'a> Contacts<'a> {
    /// For a solve from `start` that is guessed to finish at `end`. `with_bodies` has a point for each coupling.
    pub fn find(
        sweeps: &'a [Option<Sweep<'a>>],
        couplings: &'a [Coupling],
        with_bodies: Vec<PointContact>,
        hard: HardContacts<'a>,
        start: Arc<[DVec3]>,
        end: &[DVec3],
    ) -> Self {
        let with_colliders = find_colliders(sweeps, end);
        let (springs, most_pressed) = (springs(&hard), hard.most_pressed());
        Self { sweeps, couplings, start, with_colliders, with_bodies, springs, most_pressed, hard }
    }

    fn of_law(&self) -> impl Iterator<Item = &PointContact> {
        self.with_colliders.iter().flatten().map(|contact| &contact.point).chain(&self.with_bodies)
    }

    pub fn points(&self) -> impl Iterator<Item = &PointContact> {
        self.of_law().chain(self.springs.iter().map(|(point, _)| point))
    }

    /// Those whose other side is a collider or is solved for, each with how far a collider moves there.
    pub fn without_compliance(&self) -> impl Iterator<Item = (&PointContact, DVec3)> {
        let two_sided = self.with_bodies.iter().filter(|point| point.stencil.is_relative());
        let with_colliders = self.with_colliders.iter().flatten().map(|contact| (&contact.point, contact.carried));
        let hard = self.springs.iter().map(|(point, carried)| (point, *carried));
        with_colliders.chain(two_sided.map(|point| (point, DVec3::ZERO))).chain(hard)
    }

    pub fn has_hard(&self) -> bool {
        !self.hard.list.is_empty() || self.most_pressed.is_some()
    }

    /// Whether any hard contact is thought to carry a force.
    pub fn is_loaded(&self) -> bool {
        self.hard.list.iter().any(|contact| contact.multiplier != DVec3::ZERO)
    }

    /// Each two bodies, or one twice, whose held nodes have passed through each other.
    pub fn forced(&self) -> Vec<[usize; 2]> {
        self.hard.forced().iter().copied().collect()
    }

    /// The displacements that have been reached with no surface passing through another.
    pub fn reached(&self) -> &[DVec3] {
        &self.hard.reached
    }

    pub fn is_empty(&self) -> bool {
        self.points().next().is_none()
    }

    pub fn add_to(&self, objective: &mut Objective) {
        if !self.is_empty() {
            let term = PenaltyContact { points: self.points().copied().collect(), start: self.start.clone() };
            objective.add(0..self.start.len(), Arc::new(term));
        }
    }

    /// The sum of the normal forces on these nodes.
    pub fn pressure_on(&self, nodes: &Range<usize>, end: &[DVec3]) -> f64 {
        let own = self.points().filter(|point| point.stencil.iter().any(|(node, _)| nodes.contains(&node)));
        own.map(|point| point.constraint.pressure(point.moved(&self.start, end))).sum()
    }

    /// The most work that they can have done on the way to `end`. That of the law is what its potentials lose.
    pub fn work(&self, end: &[DVec3]) -> f64 {
        let potential = |point: &PointContact, moved| point.constraint.respond(moved).0;
        let lost =
            |point: &PointContact| potential(point, DVec3::ZERO) - potential(point, point.moved(&self.start, end));
        let done = |(point, _): &(PointContact, _)| point.force(&self.start, end).dot(point.moved(&self.start, end));
        self.of_law().map(lost).sum::<f64>() + self.springs.iter().map(done).sum::<f64>().max(0.0)
    }

    /// Finds the contacts again at `answer`, where the hard ones are to be right to within a `share`. Friction takes its
    /// limit from the pressures there, unless it `is_frozen`.
    pub fn revise(
        &mut self,
        objective: &Objective,
        answer: &Point,
        share: f64,
        is_frozen: bool,
        may_correct: bool,
    ) -> Revision {
        let (nodes, end) = (&objective.nodes, &answer.u);
        let loads = || {
            let applied = objective.dead_loads().into_iter().map(DVec3::length);
            OF_LOADS * applied.chain(answer.reactions.iter().map(|reaction| reaction.abs())).sum::<f64>()
        };
        let [loads, unresolved] =
            if self.hard.list.is_empty() { [0.0; 2] } else { [loads(), tolerance::unresolved(nodes, end)] };
        self.hard.release_inverted(objective, answer);
        let hard = self.hard.check(end, Demand { share, loads, rounding: unresolved, is_frozen, may_correct });
        let force = |point: &PointContact| point.force(&self.start, end);
        let rounding =
            if self.sweeps.iter().any(Option::is_some) { tolerance::place_rounding(nodes, end) } else { 0.0 };
        let mut change = 0.0;
        let mut missed_depth = 0f64;
        let mut compare = |old: Option<&PointContact>, new: &mut PointContact| {
            let was = old.map_or(DVec3::ZERO, force);
            match old {
                Some(old) if is_frozen => new.constraint.friction_limit = old.constraint.friction_limit,
                Some(old) => new.constraint.limit_friction(was.dot(old.constraint.normal())),
                None => {
                    new.constraint.friction_limit = 0.0;
                    missed_depth = missed_depth.max(new.constraint.depth(new.moved(&self.start, end)) / new.spacing);
                }
            }
            change += (was.distance(force(new)) - rounding * new.constraint.stiffness()).max(0.0);
        };
        let mut with_colliders = find_colliders(self.sweeps, end);
        let mut with_bodies = self.with_bodies.clone();
        let among = |list: &[ColliderContact], key| list.binary_search_by_key(&key, |contact| contact.key).ok();
        let mut lost = 0.0;
        for (old, new) in self.with_colliders.iter().zip(&mut with_colliders) {
            for contact in new.iter_mut() {
                compare(among(old, contact.key).map(|index| &old[index].point), &mut contact.point);
            }
            let gone = old.iter().filter(|contact| among(new, contact.key).is_none());
            lost += gone.map(|contact| force(&contact.point).length()).sum::<f64>();
        }
        self.with_bodies.iter().zip(&mut with_bodies).for_each(|(old, new)| compare(Some(old), new));
        let total: f64 = self.points().map(|point| force(point).length()).sum();
        let change = (change + lost) / total.max(f64::MIN_POSITIVE);
        Revision { with_colliders, with_bodies, change, missed_depth, hard }
    }

    /// Goes on with the contacts that were found at `end`.
    pub fn adopt(&mut self, revision: Revision, end: &[DVec3]) {
        (self.with_colliders, self.with_bodies) = (revision.with_colliders, revision.with_bodies);
        let depths = revision.hard.next.iter().map(|it| it.depth(&self.start, end) / it.tolerance);
        self.hard.tighten(depths.fold(revision.hard.excess, f64::max));
        self.hard.adopt(revision.hard.next, end);
        self.most_pressed = self.hard.most_pressed().or(self.most_pressed);
        self.springs = springs(&self.hard);
    }

    /// For a solve that was stopped at `iterate`. Returns the displacements that the next may start from.
    pub fn interrupt(&mut self, iterate: &[DVec3]) -> Vec<DVec3> {
        self.hard.interrupt(iterate);
        self.springs = springs(&self.hard);
        self.reached().to_vec()
    }

    /// What each body remembers of a solve that ended at `end`, and the force on the first side of each coupling.
    /// Any `remainder` is a further displacement, too small to be added to `end`.
    pub fn finish(
        &self,
        ranges: &[Range<usize>],
        end: &[DVec3],
        remainder: Option<&[DVec3]>,
    ) -> (Vec<ContactHistory>, Vec<DVec3>) {
        let force = |point: &PointContact| {
            let moved = point.moved(&self.start, end);
            let further =
                |remainder: &[DVec3]| point.constraint.hessian(moved) * point.stencil.of(|node| remainder[node]);
            point.constraint.respond(moved).1 - remainder.map_or(DVec3::ZERO, further)
        };
        let history = |(sweep, contacts): (&Option<Sweep>, &Vec<ColliderContact>)| {
            let pressed = contacts.iter().map(|contact| (contact, force(&contact.point)));
            sweep.as_ref().map_or_else(ContactHistory::default, |sweep| sweep.history(pressed, end))
        };
        let mut histories: Vec<_> = self.sweeps.iter().zip(&self.with_colliders).map(history).collect();
        let forces: Vec<DVec3> = self.with_bodies.iter().map(force).collect();
        for (coupling, force) in self.couplings.iter().zip(&forces) {
            *histories[coupling.first.0].of_bodies.get_or_insert_default() += force;
            if let Some((body, _)) = coupling.second {
                *histories[body].of_bodies.get_or_insert_default() -= force;
            }
        }
        let mut multipliers = vec![Vec::new(); histories.len()];
        for (contact, spring) in self.hard.springs() {
            let force = force(&spring);
            if spring.constraint.depth(spring.moved(&self.start, end)) > 0.0 {
                multipliers[contact.body].push((contact.key, force));
            }
            match contact.other {
                Side::Collider(collider) => histories[contact.body].of_colliders[collider] += force,
                Side::Body(_) if contact.is_within_one_body() => {}
                Side::Body(other) => {
                    *histories[contact.body].of_bodies.get_or_insert_default() += force;
                    histories.get_mut(other).into_iter().for_each(|it| *it.of_bodies.get_or_insert_default() -= force);
                }
            }
        }
        let mut pressed = vec![Vec::new(); histories.len()];
        for point in self.points() {
            let pressure = point.constraint.pressure(point.moved(&self.start, end));
            for (node, weight) in point.stencil.iter().filter(|_| pressure > 0.0) {
                let body = ranges.partition_point(|range| range.end <= node);
                pressed[body].push(((node - ranges[body].start) as u32, weight.abs() * pressure));
            }
        }
        for ((history, multipliers), pressed) in histories.iter_mut().zip(multipliers).zip(pressed) {
            (history.multipliers, history.pressed) = (multipliers.into(), pressed.into());
        }
        (histories, forces)
    }
}

fn springs(hard: &HardContacts) -> Vec<(PointContact, DVec3)> {
    hard.springs().map(|(contact, spring)| (spring, contact.carried)).collect()
}

fn find_colliders(sweeps: &[Option<Sweep>], end: &[DVec3]) -> Vec<Vec<ColliderContact>> {
    sweeps.iter().map(|sweep| sweep.as_ref().map_or_else(Vec::new, |sweep| sweep.find(end))).collect()
}
