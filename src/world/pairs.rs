//! The contacts between the bodies of an island: found at the start of a step, and remembered at its end.

use crate::collision::broad_phase::box_overlaps;
use crate::collision::{Surface, SurfacePoint};
use crate::contact::{Contact, ContactCache, ContactConstraint, ContactPoint, PairSearch, pair_size};
use crate::mesh::Bounds;
use glam::DVec3;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

/// A static body has no velocity to go by, and is taken to move this share of the smaller body's size.
const STATIC_TRAVEL: f64 = 0.1;

/// A deformable body by its place in the world's list, or a rigid one by its place in the rigid system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BodyId {
    Deformable(usize),
    Rigid(usize),
}

/// Pairs that pass through each other, each in ascending order.
pub type ExcludedPairs = BTreeSet<[BodyId; 2]>;

pub type PairCaches = BTreeMap<[BodyId; 2], ContactCache>;

/// Two bodies that are near, by their places in the island, in ascending order.
pub struct Pair {
    pub slots: [usize; 2],
    pub law: Contact,
    pub size: f64,
    pub points: Vec<ContactPoint>,
    /// One for each point, once they are made; and the force on the first body, once that is known.
    pub constraints: Vec<ContactConstraint>,
    pub forces: Vec<DVec3>,
}

/// An island as contact sees it. Lists have the static bodies first, and the rigid ones last.
pub struct Neighbours<'a> {
    pub ids: Vec<BodyId>,
    pub laws: Vec<Contact>,
    pub surfaces: Vec<Surface>,
    pub statics: usize,
    pub caches: PairCaches,
    pub excluded: &'a ExcludedPairs,
    pub gravity: DVec3,
}

impl Neighbours<'_> {
    fn surfaces_of(&self, slots: [usize; 2]) -> [&Surface; 2] {
        slots.map(|slot| &self.surfaces[slot])
    }

    fn search(&self, first: usize, size: f64, step: f64, is_thorough: bool) -> PairSearch {
        match first < self.statics {
            true => PairSearch { step, slack: STATIC_TRAVEL * size, is_thorough: true },
            false => PairSearch { step, slack: 2.0 * self.gravity.length() * step * step, is_thorough },
        }
    }

    /// The pairs that can touch and whose `boxes` meet. Two rigid bodies are left to their own solver.
    fn overlaps(&self, boxes: &[Bounds]) -> impl Iterator<Item = [usize; 2]> {
        box_overlaps(boxes).into_iter().filter(|&slots| {
            let [a, b] = self.surfaces_of(slots);
            let [first, second] = slots.map(|slot| self.ids[slot]);
            matches!(first, BodyId::Deformable(_))
                && a.can_meet(b)
                && !self.excluded.contains(&[first.min(second), first.max(second)])
        })
    }

    /// The pairs that are near enough to touch within a `step`.
    fn near(&self, step: f64) -> Vec<[usize; 2]> {
        let reach = |(slot, surface): (usize, &Surface)| {
            surface.bounds.grown(self.search(slot, surface.mesh.size, step, false).reach(surface))
        };
        let boxes: Vec<Bounds> = self.surfaces.iter().enumerate().map(reach).collect();
        let is_near = |&slots: &[usize; 2]| {
            let [a, b] = self.surfaces_of(slots);
            a.bounds.grown(self.search(slots[0], pair_size([a, b]), step, false).margin([a, b])).meets(b.bounds)
        };
        self.overlaps(&boxes).filter(is_near).collect()
    }

    /// The most that any two close in during a `step`, as a share of the smaller.
    pub fn travel(&self, step: f64) -> f64 {
        let travel = |slots| {
            let [a, b] = self.surfaces_of(slots);
            step * a.closing_speed(b) / pair_size([a, b])
        };
        self.near(step).into_iter().map(travel).fold(0.0, f64::max)
    }

    /// With their contact points for a `step`. In no time at all, only static bodies move.
    pub fn pairs(&self, step: f64, is_thorough: bool) -> Vec<Pair> {
        let pair = |slots: [usize; 2]| {
            let surfaces = self.surfaces_of(slots);
            let cache = self.caches.get(&slots.map(|slot| self.ids[slot]));
            let size = pair_size(surfaces);
            let law = self.laws[slots[0]].mixed(&self.laws[slots[1]]);
            let points = self.search(slots[0], size, step, is_thorough).points(surfaces, cache);
            (!points.is_empty()).then(|| Pair { slots, law, size, points, constraints: Vec::new(), forces: Vec::new() })
        };
        let near = self.near(step).into_par_iter().with_min_len(2);
        near.filter(|slots| step > 0.0 || slots[0] < self.statics).filter_map(pair).collect()
    }

    /// How far static bodies have moved against their neighbours on the way to the surfaces `after`, as a multiple of
    /// the distance within which all their contacts were known. That counts `leeway` times for bodies that were near.
    pub fn overshoot(&self, after: &[Surface], step: f64, leeway: f64) -> f64 {
        if self.statics == 0 {
            return 0.0;
        }
        let swept: Vec<Bounds> = self.surfaces.iter().zip(after).map(|(a, b)| a.bounds.union(b.bounds)).collect();
        let of_pair = |slots: [usize; 2]| {
            let [a, b] = self.surfaces_of(slots);
            let smaller = if a.mesh.size <= b.mesh.size { slots[0] } else { slots[1] };
            let common = after[smaller].bounds.center() - self.surfaces[smaller].bounds.center();
            let travel = |own: usize, other: usize| {
                let mesh = &after[own].mesh;
                let mut most = 0f64;
                for vertex in (0..mesh.nodes.len() as u32).map(SurfacePoint::on_vertex) {
                    let [from, to] = [&self.surfaces[own], &after[own]].map(|surface| surface.position(&vertex));
                    if Bounds::of([from, to]).grown(mesh.spacing).meets(swept[other]) {
                        most = most.max((to - from).distance(common));
                    }
                }
                most
            };
            let gap = (a.bounds.low - b.bounds.high).max(b.bounds.low - a.bounds.high).max(DVec3::ZERO).length();
            let margin = self.search(slots[0], pair_size([a, b]), step, false).margin([a, b]);
            let known = if gap > margin { gap } else { leeway * margin };
            (travel(slots[0], slots[1]) + travel(slots[1], slots[0])) / known
        };
        self.overlaps(&swept).filter(|slots| slots[0] < self.statics).map(of_pair).fold(0.0, f64::max)
    }

    /// The greatest depth on the surfaces `after` that the law does not account for, as a share of the smaller body.
    pub fn excess_depth(&self, pairs: &[Pair], after: &[Surface]) -> f64 {
        let of_pair = |pair: &Pair| {
            let excess = |((point, constraint), &force): ((&ContactPoint, &ContactConstraint), &DVec3)| {
                let slid = point.slid(pair.slots.map(|slot| &after[slot]));
                let state = constraint.end_state(force, slid);
                let lawful = if pair.law.ks > 0.0 { state.pressure() / pair.law.ks } else { f64::INFINITY };
                (point.depth - point.normal.dot(slid) - state.offset - lawful) / pair.size
            };
            pair.points.iter().zip(&pair.constraints).zip(&pair.forces).map(excess).fold(0.0, f64::max)
        };
        pairs.iter().map(of_pair).fold(0.0, f64::max)
    }

    /// Remembers a `step` that has ended on the surfaces `after`.
    pub fn commit(&mut self, pairs: &[Pair], after: Vec<Surface>, step: f64) {
        self.caches.retain(|ids, _| step == 0.0 && !self.ids[..self.statics].contains(&ids[0]));
        for pair in pairs {
            let entry = |((point, constraint), &force): ((&ContactPoint, &ContactConstraint), &DVec3)| {
                (point.key, constraint.end_state(force, point.slid(pair.slots.map(|slot| &after[slot]))))
            };
            let cache = pair.points.iter().zip(&pair.constraints).zip(&pair.forces).map(entry).collect();
            self.caches.insert(pair.slots.map(|slot| self.ids[slot]), cache);
        }
        self.surfaces = after;
    }
}
