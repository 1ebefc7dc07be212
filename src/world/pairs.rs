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

/// The depth that is allowed beyond what the law asks, as a share of the smaller body.
const DEEP: f64 = 0.005;
/// An error at which the step is neither halved nor doubled.
const STEADY_ERROR: f64 = 0.5;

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
    /// For each implicit body, whether its contact is hard.
    pub are_hard: Vec<bool>,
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

    /// Whether the two started in each other, and the law has not yet eased them apart.
    fn is_easing(&self, ids: [BodyId; 2]) -> bool {
        self.caches
            .get(&ids)
            .is_some_and(|cache| cache.iter().len() == 0 || cache.iter().any(|(_, it)| it.offset > 0.0))
    }

    /// The implicit bodies that are being eased apart or pass through each other, in ascending order.
    pub fn without_hard_contact(&self) -> Vec<[usize; 2]> {
        let slot = |id: BodyId| self.ids[..self.are_hard.len()].iter().position(|own| *own == id);
        let slots = |&[first, second]: &[BodyId; 2]| Some([slot(first)?, slot(second)?]);
        let easing = self.caches.keys().filter(|&&ids| self.is_easing(ids)).filter_map(slots).filter(|[a, b]| a < b);
        let excluded = self.excluded.iter().filter_map(slots).map(|[a, b]| [a.min(b), a.max(b)]);
        easing.chain(excluded).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The pairs that can touch by the law and whose `boxes` meet. Two rigid bodies are left to their own solver.
    fn overlaps(&self, boxes: &[Bounds]) -> impl Iterator<Item = [usize; 2]> {
        box_overlaps(boxes).into_iter().filter(|&slots| {
            let [a, b] = self.surfaces_of(slots);
            let [first, second] = slots.map(|slot| self.ids[slot]);
            matches!(first, BodyId::Deformable(_))
                && (self.are_hard.get(slots[1]) != Some(&true)
                    || !self.are_hard[slots[0]]
                    || self.is_easing([first, second]))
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

    /// The error of a step that has ended on the surfaces `after`: the greatest depth that the law does not account
    /// for, over what is allowed.
    pub fn depth_error(&self, pairs: &[Pair], after: &[Surface]) -> f64 {
        let of_pair = |pair: &Pair| {
            let allowed = DEEP * pair.size;
            let error = |((point, constraint), &force): ((&ContactPoint, &ContactConstraint), &DVec3)| {
                let slid = point.slid(pair.slots.map(|slot| &after[slot]));
                let state = constraint.end_state(force, slid);
                let lawful = if pair.law.ks > 0.0 { state.pressure() / pair.law.ks } else { f64::INFINITY };
                let excess = point.depth - point.normal.dot(slid) - state.offset - lawful;
                // Between two bounces of a heavy body the step must not grow, or the body would fall in again.
                (excess / allowed).max((state.depth_beyond_law(pair.law.ks) / allowed).min(STEADY_ERROR))
            };
            pair.points.iter().zip(&pair.constraints).zip(&pair.forces).map(error).fold(0.0, f64::max)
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
