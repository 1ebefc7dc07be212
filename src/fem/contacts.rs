//! All the contacts of one solve: those with colliders, which are found again after each pass, and those with bodies.

use super::colliders::{ColliderContact, ContactHistory, Sweep};
use super::terms::{PenaltyContact, PointContact};
use crate::collision::SurfacePoint;
use crate::contact::ContactConstraint;
use crate::solve::{Nodes, Objective, tolerance};
use glam::DVec3;
use std::ops::Range;
use std::sync::Arc;

/// A contact of a system's body with another body. Each side is a body's index in the system, and a point of it.
#[derive(Clone, Copy)]
pub struct Coupling {
    pub constraint: ContactConstraint,
    /// The side that is pushed along the normal.
    pub first: (usize, SurfacePoint),
    /// `None` for a body that is not solved for.
    pub second: Option<(usize, SurfacePoint)>,
}

#[derive(Clone)]
pub struct Contacts<'a> {
    /// For each body that has colliders.
    sweeps: &'a [Option<Sweep<'a>>],
    couplings: &'a [Coupling],
    start: Arc<[DVec3]>,
    /// For each body, in order of key.
    with_colliders: Vec<Vec<ColliderContact>>,
    /// One for each coupling.
    with_bodies: Vec<PointContact>,
}

/// How a solve's contacts compare with those that its answer calls for.
pub struct Revision<'a> {
    pub contacts: Contacts<'a>,
    /// The change of the forces beyond rounding, as a share of their total.
    pub change: f64,
    /// Of the deepest contact that the solve did not know of, in edges of its surface; or 0.
    pub missed_depth: f64,
}

impl<'a> Contacts<'a> {
    /// For a solve from `start` that is guessed to finish at `end`. `with_bodies` has a point for each coupling.
    pub fn find(
        sweeps: &'a [Option<Sweep<'a>>],
        couplings: &'a [Coupling],
        with_bodies: Vec<PointContact>,
        start: Arc<[DVec3]>,
        end: &[DVec3],
    ) -> Self {
        Self { sweeps, couplings, start, with_colliders: find_colliders(sweeps, end), with_bodies }
    }

    pub fn points(&self) -> impl Iterator<Item = &PointContact> {
        self.with_colliders.iter().flatten().map(|contact| &contact.point).chain(&self.with_bodies)
    }

    /// Those whose other side is a collider or is solved for, each with how far a collider moves there.
    pub fn without_compliance(&self) -> impl Iterator<Item = (&PointContact, DVec3)> {
        let two_sided = self.with_bodies.iter().filter(|point| point.stencil.is_relative());
        let with_colliders = self.with_colliders.iter().flatten().map(|contact| (&contact.point, contact.carried));
        with_colliders.chain(two_sided.map(|point| (point, DVec3::ZERO)))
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

    /// What their potentials lose on the way to `end`.
    pub fn work(&self, end: &[DVec3]) -> f64 {
        let potential = |point: &PointContact, moved| point.constraint.respond(moved).0;
        self.points().map(|point| potential(point, DVec3::ZERO) - potential(point, point.moved(&self.start, end))).sum()
    }

    /// Finds the contacts again at `end`. Friction takes its limit from the pressures there, unless it `is_frozen`.
    pub fn revise(&self, nodes: &Nodes, end: &[DVec3], is_frozen: bool) -> Revision<'a> {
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
        let with_colliders = find_colliders(self.sweeps, end);
        let with_bodies = self.with_bodies.clone();
        let mut next = Self { with_colliders, with_bodies, start: self.start.clone(), ..*self };
        let among = |list: &[ColliderContact], key| list.binary_search_by_key(&key, |contact| contact.key).ok();
        let mut lost = 0.0;
        for (old, new) in self.with_colliders.iter().zip(&mut next.with_colliders) {
            for contact in new.iter_mut() {
                compare(among(old, contact.key).map(|index| &old[index].point), &mut contact.point);
            }
            let gone = old.iter().filter(|contact| among(new, contact.key).is_none());
            lost += gone.map(|contact| force(&contact.point).length()).sum::<f64>();
        }
        self.with_bodies.iter().zip(&mut next.with_bodies).for_each(|(old, new)| compare(Some(old), new));
        let total: f64 = self.points().map(|point| force(point).length()).sum();
        Revision { contacts: next, change: (change + lost) / total.max(f64::MIN_POSITIVE), missed_depth }
    }

    /// What each body remembers of a solve that ended at `end`, and the force on the first side of each coupling.
    /// Any `remainder` is a further displacement, too small to be added to `end`.
    pub fn finish(&self, end: &[DVec3], remainder: Option<&[DVec3]>) -> (Vec<ContactHistory>, Vec<DVec3>) {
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
        (histories, forces)
    }
}

fn find_colliders(sweeps: &[Option<Sweep>], end: &[DVec3]) -> Vec<Vec<ColliderContact>> {
    sweeps.iter().map(|sweep| sweep.as_ref().map_or_else(Vec::new, |sweep| sweep.find(end))).collect()
}
