//! One coupling step of an island: every force between two bodies is found once, and given to both.
//!
//! Of two bodies, the first in [`Manner`]'s order solves for the contact at the step's end, against where the second
//! is heading and how much that will give. The second then takes the opposite force as a constant. Between two explicit
//! bodies, both headings and both gives are used, and nothing is solved.

use super::pair::{Link, Marks, Search};
use crate::body::{Body, Manner, Observer, Pressing, SolveError, Substep, Tangible};
use crate::collision::Surface;
use crate::contact::{Approach, Contact, Cushion, Give, characteristic_speed};
use crate::rigid::{Push, RigidSystem};
use glam::DVec3;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// A static body has no velocity to go by, and is taken to move this share of the smaller body's size.
const STATIC_TRAVEL: f64 = 0.1;

/// A deformable body by its place among the world's members, or a rigid one by its place in the system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Party {
    Member(usize),
    Rigid(usize),
}

/// Pairs that pass through each other, each in ascending order.
pub type Strangers = BTreeSet<[Party; 2]>;

pub type Fault = (Party, SolveError);

/// The bodies that are stepped together.
pub struct Island<'a> {
    /// The deformable bodies in the order of their manners, then the rigid ones.
    pub parties: Vec<Party>,
    pub bodies: Vec<&'a mut dyn Body>,
    /// All of it is stepped, if any of its bodies is a party.
    pub system: Option<&'a mut RigidSystem>,
    pub surfaces: Vec<Surface>,
    pub marks: BTreeMap<[Party; 2], Marks>,
    pub strangers: &'a Strangers,
    pub gravity: DVec3,
}

/// Two bodies that are near, by their places in the island.
struct Pair {
    slots: [usize; 2],
    law: Contact,
    size: f64,
    links: Vec<Link>,
    cushions: Vec<Cushion>,
    /// On the first.
    forces: Vec<DVec3>,
}

/// How well a step kept the bodies apart, in shares of the smaller one of a pair.
#[derive(Default)]
pub struct Outcome {
    /// The greatest depth that the contact law does not account for.
    pub excess: f64,
    /// The same between static bodies, where a gap under a force counts too.
    pub unrest: f64,
}

pub fn tangible(body: &mut dyn Body) -> &mut dyn Tangible {
    body.tangible().expect("only tangible bodies join an island")
}

impl Island<'_> {
    /// Reads where the bodies are now.
    pub fn look(&mut self) {
        let surface = |(slot, party): (usize, &Party)| match (party, &self.system) {
            (&Party::Rigid(index), Some(system)) => system.surface(index),
            _ => self.bodies[slot].surface().expect("a tangible body has a surface"),
        };
        self.surfaces = self.parties.iter().enumerate().map(surface).collect();
    }

    fn is_static(&self, slot: usize) -> bool {
        self.bodies.get(slot).is_some_and(|body| !body.is_dynamic())
    }

    pub fn can_meet(&self, slots: [usize; 2]) -> bool {
        let ([a, b], [first, second]) = (slots.map(|slot| &self.surfaces[slot]), slots.map(|slot| self.parties[slot]));
        a.can_meet(b) && !self.strangers.contains(&[first.min(second), first.max(second)])
    }

    /// The pairs whose boxes are near enough for a `step`, each with how to search it.
    pub fn neighbours(&self, step: f64, is_thorough: bool) -> impl Iterator<Item = ([usize; 2], Search)> {
        let all =
            (0..self.bodies.len()).flat_map(|first| (first + 1..self.parties.len()).map(move |second| [first, second]));
        all.filter_map(move |slots| {
            let [a, b] = slots.map(|slot| &self.surfaces[slot]);
            let (is_static, size) = (self.is_static(slots[0]), a.mesh.size.min(b.mesh.size));
            let slack = if is_static { STATIC_TRAVEL * size } else { 2.0 * self.gravity.length() * step * step };
            let search = Search { step, slack, is_thorough: is_thorough || is_static };
            (self.can_meet(slots) && a.bounds.grown(search.margin([a, b])).meets(b.bounds)).then_some((slots, search))
        })
    }

    /// Takes the `substep`, which lasts `step` seconds. In no time at all, only the static bodies move.
    pub fn step(
        &mut self,
        substep: Substep,
        step: f64,
        is_thorough: bool,
        observer: &dyn Observer,
    ) -> Result<Outcome, Fault> {
        let mut pairs = self.pairs(step, is_thorough);
        self.cushion(&mut pairs, step);
        let mut pressings = vec![Pressing::default(); self.bodies.len()];
        let mut pushes = vec![Push::default(); self.parties.len()];
        let statics = &self.parties[..(0..self.bodies.len()).take_while(|&slot| self.is_static(slot)).count()];
        self.marks.retain(|parties, _| step == 0.0 && !statics.contains(&parties[0]));

        for slot in 0..self.bodies.len() {
            let is_explicit = tangible(self.bodies[slot]).manner() == Manner::Explicit;
            let own = |pair: &&mut Pair| pair.slots[0] == slot;
            let cushions = pairs.iter_mut().filter(own).flat_map(|pair| pair.cushions.iter().copied());
            let mut forces = if is_explicit {
                cushions.map(Cushion::force).collect()
            } else {
                pressings[slot].cushions = cushions.collect();
                let taken = tangible(self.bodies[slot]).take(substep, &pressings[slot], observer);
                taken.map_err(|failure| (self.parties[slot], failure))?
            }
            .into_iter();
            for pair in pairs.iter_mut().filter(own) {
                pair.forces = forces.by_ref().take(pair.links.len()).collect();
                for (link, &force) in pair.links.iter().zip(&pair.forces).filter(|(_, force)| **force != DVec3::ZERO) {
                    if is_explicit {
                        push_on(&mut pressings[slot], &link.spots[0], force);
                    }
                    match (self.parties[pair.slots[1]], &self.system) {
                        (Party::Rigid(index), Some(system)) => {
                            // At the first body's point, so that the two torques cancel.
                            pushes[pair.slots[1]].force -= force;
                            pushes[pair.slots[1]].torque -= (link.points[0] - system.center(index)).cross(force);
                        }
                        _ => push_on(&mut pressings[pair.slots[1]], &link.spots[1], -force),
                    }
                }
            }
        }
        if step > 0.0 {
            self.step_explicit_bodies(substep, &pressings, &pushes)?;
        } else {
            for (body, &party) in self.bodies.iter_mut().zip(&self.parties).filter(|(body, _)| body.is_dynamic()) {
                body.advance(substep.until, &()).map_err(|failure| (party, failure))?;
            }
        }
        self.look();
        Ok(self.remember(&pairs))
    }

    fn pairs(&mut self, step: f64, is_thorough: bool) -> Vec<Pair> {
        let near: Vec<_> =
            self.neighbours(step, is_thorough).filter(|(slots, _)| step > 0.0 || self.is_static(slots[0])).collect();
        let mut pairs = Vec::new();
        for (slots, search) in near {
            let (surfaces, marks) =
                (slots.map(|slot| &self.surfaces[slot]), self.marks.get(&slots.map(|slot| self.parties[slot])));
            let links = search.links(surfaces, marks.map_or(&[], |marks| marks));
            let size = surfaces[0].mesh.size.min(surfaces[1].mesh.size);
            let [first, second] = slots.map(|slot| match (self.parties[slot], &self.system) {
                (Party::Rigid(index), Some(system)) => system.law(index),
                _ => tangible(self.bodies[slot]).law(),
            });
            let (cushions, forces) = Default::default();
            pairs.extend((!links.is_empty()).then(|| Pair {
                slots,
                law: first.mixed(&second),
                size,
                links,
                cushions,
                forces,
            }));
        }
        pairs
    }

    /// Gives each link its cushion.
    fn cushion(&mut self, pairs: &mut [Pair], step: f64) {
        let mut gives: Vec<Vec<Give>> = pairs.iter().map(|pair| vec![Give::default(); pair.links.len()]).collect();
        (0..self.parties.len()).for_each(|slot| self.add_give(slot, pairs, step, &mut gives));
        for (pair, gives) in pairs.iter_mut().zip(gives) {
            let is_explicit = tangible(self.bodies[pair.slots[0]]).manner() == Manner::Explicit;
            let (is_static, pace) = (self.is_static(pair.slots[1]), characteristic_speed(pair.size, self.gravity));
            let fall =
                if self.surfaces[pair.slots[0]].mesh.planar { self.gravity.with_z(0.0) } else { self.gravity } * step;
            let cushion = |(link, give): (&Link, Give)| {
                let (step, drift) = if step == 0.0 && !is_static {
                    // The other stands still, and presses as it did.
                    let pressed = link.past.map_or(link.depth, |past| link.depth.min(past.pressure() / pair.law.ks));
                    (f64::INFINITY, link.normal * (link.depth - pressed))
                } else if is_static {
                    // It would spring back by its give times the force that it has now.
                    (f64::INFINITY, link.past.map_or(DVec3::ZERO, |past| -give.normal * past.force))
                } else {
                    (step, step * (if is_explicit { link.velocities[0] } else { -fall } - link.velocities[1]))
                };
                let approach =
                    Approach { normal: link.normal, depth: link.depth, drift, step, size: pair.size, pace, give };
                Cushion::new(pair.law, link.spots[0], approach, link.past.as_ref())
            };
            pair.cushions = pair.links.iter().zip(gives).map(cushion).collect();
        }
    }

    /// Adds a body's give to every link that it does not solve for.
    fn add_give(&mut self, slot: usize, pairs: &[Pair], step: f64, gives: &mut [Vec<Give>]) {
        let solves = self.bodies.get_mut(slot).is_some_and(|body| tangible(*body).manner() != Manner::Explicit);
        let side =
            |pair: &Pair| pair.slots.iter().position(|&other| other == slot).filter(|&side| side == 1 || !solves);
        let mut links: Vec<(&Link, usize, &mut Give)> = Vec::new();
        for (pair, gives) in pairs.iter().zip(gives) {
            let Some(side) = side(pair) else { continue };
            links.extend(pair.links.iter().zip(gives).map(|(link, give)| (link, side, give)));
        }
        if links.is_empty() || (step == 0.0 && !self.is_static(slot)) {
            return;
        }
        // Each link counts itself in full, and the others by their weights.
        if let (Party::Rigid(index), Some(system)) = (self.parties[slot], &self.system) {
            let all =
                system.give(index, step, links.iter().map(|(link, ..)| (link.points[1], link.normal, link.weight)));
            let (center, arm) = (system.center(index), self.surfaces[slot].bounds.size().x / 2.0);
            let one = system.give(index, step, [(center + DVec3::X * arm, DVec3::Y, 1.0)].into_iter());
            for (link, _, give) in links {
                give.normal += all.normal + (1.0 - link.weight) * one.normal;
                give.tangent += all.tangent + (1.0 - link.weight) * one.tangent;
            }
            return;
        }
        let mut crowding = vec![0.0; self.surfaces[slot].mesh.nodes.len()];
        for (link, side, _) in &links {
            link.spots[*side].shares().for_each(|(vertex, share)| crowding[vertex] += share * link.weight);
        }
        let step = if self.is_static(slot) { f64::INFINITY } else { step };
        let of_vertices = tangible(self.bodies[slot]).give(&crowding, step);
        for (link, side, give) in links {
            let part = |(vertex, share): (usize, f64)| {
                share * of_vertices[vertex] * (1.0 + share * (1.0 - link.weight) / crowding[vertex])
            };
            let own: f64 = link.spots[side].shares().map(part).sum();
            (give.normal, give.tangent) = (give.normal + own, give.tangent + own);
        }
    }

    fn step_explicit_bodies(&mut self, substep: Substep, pressings: &[Pressing], pushes: &[Push]) -> Result<(), Fault> {
        let step = |((body, pressing), &party): ((&mut &mut dyn Body, _), _)| match tangible(*body) {
            body if body.manner() == Manner::Explicit => {
                body.take(substep, pressing, &()).err().map(|failure| (party, failure))
            }
            _ => None,
        };
        let faults: Vec<Option<Fault>> =
            self.bodies.par_iter_mut().zip(pressings).zip(&self.parties).map(step).collect();
        faults.into_iter().flatten().next().map_or(Ok(()), Err)?;
        let Some(system) = &mut self.system else { return Ok(()) };
        for (&party, &push) in self.parties.iter().zip(pushes) {
            if let Party::Rigid(index) = party {
                system.set_push(index, push);
            }
        }
        system.travel(substep, &()).map_err(|(index, failure)| (Party::Rigid(index), failure))
    }

    /// Keeps the marks of a step that has been taken, and judges it.
    fn remember(&mut self, pairs: &[Pair]) -> Outcome {
        let mut outcome = Outcome::default();
        for pair in pairs {
            let (surfaces, is_static) = (pair.slots.map(|slot| &self.surfaces[slot]), self.is_static(pair.slots[1]));
            let mark = |((link, cushion), &force): ((&Link, &Cushion), &DVec3)| {
                let slid = link.slid(surfaces);
                let imprint = cushion.imprint(force, slid);
                let lawful = if pair.law.ks > 0.0 { imprint.pressure() / pair.law.ks } else { f64::INFINITY };
                let excess = (link.depth - link.normal.dot(slid) - imprint.grace - lawful) / pair.size;
                if is_static {
                    let gap = if force == DVec3::ZERO { excess } else { excess.abs() };
                    outcome.unrest = outcome.unrest.max(gap);
                } else {
                    outcome.excess = outcome.excess.max(excess);
                }
                link.mark(imprint)
            };
            let marks = pair.links.iter().zip(&pair.cushions).zip(&pair.forces).map(mark).collect();
            self.marks.insert(pair.slots.map(|slot| self.parties[slot]), marks);
        }
        outcome
    }
}

fn push_on(pressing: &mut Pressing, spot: &crate::collision::SurfacePoint, force: DVec3) {
    pressing.pushes.extend(spot.shares().map(|(vertex, share)| (vertex as u32, force * share)));
}
