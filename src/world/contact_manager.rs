//! Which bodies of a world are stepped together, and what they remember together.

use super::deformable::DeformableBody;
use super::pairs::{BodyId, ExcludedPairs, PairCaches};
use super::sleep::Sleep;
use crate::collision::Surface;
use crate::collision::broad_phase::box_overlaps;
use crate::contact::{ContactCache, PairSearch, pair_size};
use crate::mesh::{Bounds, Partition};
use crate::rigid::RigidSystem;
use crate::solve::StepControl;
use glam::DVec3;
use std::sync::Arc;

/// Any body may move this share of its size in a frame, besides what its speed explains.
const LEAST_REACH: f64 = 0.1;

/// A static body that nothing holds falls at once to whatever is under it, within this many times its size.
const DEPTH_OF_FALL: f64 = 100.0;

/// Bodies that start deeper in each other than this share of the smaller were meant to lie over each other: if both are
/// static, and otherwise.
const STATIC_OVERLAY: f64 = 0.01;
const MOVING_OVERLAY: f64 = 0.25;

/// Bodies that start this many tolerances in each other are too deep for hard contact, until the law has eased them out.
const OVERLAP: f64 = 25.0;

#[derive(Clone, Default)]
pub(super) struct ContactManager {
    pub caches: PairCaches,
    /// For each deformable body.
    pub sleep: Vec<Sleep>,
    pub controls: Vec<StepControl>,
    /// Found at the first advance.
    pub excluded: Option<Arc<ExcludedPairs>>,
    /// The groups of a frame that was interrupted.
    pub unfinished: Option<Vec<Group>>,
}

/// The bodies of an island, in ascending order, and the time that they have reached.
#[derive(Clone)]
pub(super) struct Group {
    pub ids: Vec<BodyId>,
    pub time: f64,
}

impl Group {
    pub fn deformable(&self) -> impl Iterator<Item = usize> {
        self.ids.iter().filter_map(|id| if let BodyId::Deformable(index) = *id { Some(index) } else { None })
    }

    pub fn rigid(&self) -> impl Iterator<Item = usize> {
        self.ids.iter().filter_map(|id| if let BodyId::Rigid(index) = *id { Some(index) } else { None })
    }

    pub fn contains(&self, id: &BodyId) -> bool {
        self.ids.binary_search(id).is_ok()
    }
}

impl ContactManager {
    /// For this many deformable bodies.
    pub fn new(count: usize) -> Self {
        Self { sleep: vec![Sleep::default(); count], controls: vec![StepControl::default(); count], ..Self::default() }
    }

    pub fn wake(&mut self) {
        self.sleep.iter_mut().for_each(Sleep::wake);
    }

    pub fn bytes(&self) -> usize {
        self.caches.values().map(|cache| cache.bytes()).sum()
    }
}

/// The surfaces of the deformable bodies that can meet another body and, if there are any, of all the rigid ones.
pub(super) struct Candidates<'a> {
    bodies: &'a [DeformableBody],
    surfaces: Vec<(BodyId, Surface)>,
}

impl<'a> Candidates<'a> {
    pub fn new(bodies: &'a [DeformableBody], rigid: &RigidSystem, rigid_count: usize) -> Self {
        let meeting = bodies.iter().enumerate().filter(|(_, body)| body.plan.meets_bodies());
        let surface =
            |(index, body): (usize, &DeformableBody)| Some((BodyId::Deformable(index), body.body().surface()?));
        let mut surfaces: Vec<_> = meeting.filter_map(surface).collect();
        let count = if surfaces.is_empty() { 0 } else { rigid_count };
        surfaces.extend((0..count).map(|index| (BodyId::Rigid(index), rigid.surface(index))));
        Self { bodies, surfaces }
    }

    fn deformable(&self, id: BodyId) -> Option<&DeformableBody> {
        if let BodyId::Deformable(index) = id { Some(&self.bodies[index]) } else { None }
    }

    /// The places of each two that can touch and whose `boxes` meet, of which the first is deformable.
    fn overlaps(&self, boxes: &[Bounds]) -> impl Iterator<Item = [usize; 2]> {
        box_overlaps(boxes).into_iter().filter(|&[a, b]| {
            let [(first, own), (_, other)] = [&self.surfaces[a], &self.surfaces[b]];
            matches!(first, BodyId::Deformable(_)) && own.can_meet(other)
        })
    }

    /// Those that lie deep in each other, and an empty memory for those that are to be eased apart.
    pub fn overlaid(&self) -> (ExcludedPairs, PairCaches) {
        let search = PairSearch { step: 0.0, slack: 0.0, is_thorough: true };
        let is_static = |id| self.deformable(id).is_some_and(|body| !body.body().is_dynamic());
        let (mut excluded, mut eased) = (ExcludedPairs::new(), PairCaches::new());
        let boxes: Vec<Bounds> = self.surfaces.iter().map(|(_, surface)| surface.bounds).collect();
        for [a, b] in self.overlaps(&boxes) {
            let [(first, own), (second, other)] = [&self.surfaces[a], &self.surfaces[b]];
            let share = if is_static(*first) && is_static(*second) { STATIC_OVERLAY } else { MOVING_OVERLAY };
            let depth = search.points([own, other], None).iter().map(|point| point.depth).fold(0.0, f64::max);
            if depth > share * pair_size([own, other]) {
                excluded.insert([*first, *second]);
            } else if depth > OVERLAP * own.mesh.tolerance.min(other.mesh.tolerance) {
                // An island has its static bodies first.
                let ids = if is_static(*second) && !is_static(*first) { [*second, *first] } else { [*first, *second] };
                eased.insert(ids, ContactCache::default());
            }
        }
        (excluded, eased)
    }

    /// The sets of two bodies or more that may touch between the two times. At most one has rigid bodies.
    pub fn groups(&self, excluded: &ExcludedPairs, gravity: DVec3, start: f64, end: f64) -> Vec<Group> {
        let span = end - start;
        let range = |(id, surface): &(BodyId, Surface)| {
            let body = self.deformable(*id);
            let size = surface.mesh.size;
            let speed = 2.0 * (surface.velocity.length() + surface.speed_about_mean) + gravity.length() * span;
            let pull = body.map_or(0.0, |body| body.pull(&surface.bounds, end));
            let range = surface.bounds.grown(LEAST_REACH * size + speed * span + pull);
            let drop = gravity.normalize_or_zero()
                * if body.is_some_and(|body| body.is_loose()) { DEPTH_OF_FALL * size } else { 0.0 };
            range.union(Bounds { low: range.low + drop, high: range.high + drop })
        };
        let ranges: Vec<Bounds> = self.surfaces.iter().map(range).collect();
        let mut partition = Partition::new(ranges.len());
        let mut first_rigid = None;
        for [a, b] in self.overlaps(&ranges) {
            let ids = [a, b].map(|slot| self.surfaces[slot].0);
            if !excluded.contains(&ids) {
                partition.join(a as u32, b as u32);
                if let BodyId::Rigid(_) = ids[1] {
                    partition.join(b as u32, *first_rigid.get_or_insert(b) as u32);
                }
            }
        }
        let group = |class: Vec<u32>| Group {
            ids: class.into_iter().map(|slot| self.surfaces[slot as usize].0).collect(),
            time: start,
        };
        partition.classes().into_iter().filter(|class| class.len() > 1).map(group).collect()
    }
}
