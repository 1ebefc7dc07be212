//! Follows surfaces through one step, so that no contact is skipped however far a solve moves them.
//!
//! The tracked pose goes straight towards each answer of the solver, and stops before any pair of features is deeper than
//! a skin within which it cannot be mistaken. Contacts are found there, and the solver answers again
//! (after Zheng, Luo and Li 2025, whose tracked pose never crosses at all).

use super::broad_phase::box_overlaps;
use super::feature_pair::{Admission, FeaturePair, Features, Witness};
use super::mesh::{CollisionMesh, SurfacePoint};
use super::obstacle::Obstacle;
use super::pose::{Pose, Posed};
use super::swept_tree::{Chart, Overlap, SweptTree, Volume};
use crate::mesh::Bounds;
use glam::{Affine3A, DAffine3, DVec3};
use rayon::prelude::*;
use std::sync::Arc;

/// In edges: how near a pair must be to be found, and how much further a vertex may go before the search is made again.
const NEAR: f64 = 0.05;
const SPARE: f64 = 0.05;

/// The share of the skin at which a pair stops the tracked pose.
const STOP: f64 = 0.5;

/// A surface that starts a step this many tolerances inside itself is left alone there until it parts.
const CROSSED: f64 = 10.0;

/// Two edges keep a gap of this share of the height by which their faces part, up to the tolerance.
const CLEARANCE: f64 = 0.2;

/// Edges that cross within this many tolerances of an end are left to that vertex.
const AT_END: f64 = 2.0;

/// The way of a pair is halved, up to this often, while its normal turns by more than this cosine.
const MOST_HALVINGS: u32 = 3;
const TURNED: f64 = 0.8;

/// Fewer pairs than this are not worth another thread.
const GRAIN: usize = 1024;

/// A surface over one step.
pub struct Track {
    pub mesh: Arc<CollisionMesh>,
    pub start: Pose,
    pub end: Pose,
    pub meets_others: bool,
    pub meets_itself: bool,
    /// The vertices that do not meet their own surface, or nothing.
    pub exempt: Vec<bool>,
    /// If it is one, with the only surface that it meets. Its poses are affine.
    pub obstacle: Option<(Arc<Obstacle>, usize)>,
}

impl Track {
    /// How far a point of it goes.
    pub fn moved(&self, point: &SurfacePoint) -> DVec3 {
        point.of(|vertex| self.end.point(&self.mesh, vertex as u32) - self.start.point(&self.mesh, vertex as u32))
    }
}

/// A pair that touches or is near, with its gap taken as linear in the moves of its two points.
#[derive(Clone, Copy)]
pub struct Approach {
    pub pair: FeaturePair,
    pub points: [SurfacePoint; 2],
    pub normal: DVec3,
    /// If both points were where they started.
    pub gap: f64,
    /// How deep it really was then. It is negative across a gap.
    pub first_depth: f64,
    /// The gap to keep, and how much less than that is not seen.
    pub clearance: f64,
    pub tolerance: f64,
}

pub struct Tracker {
    pub tracks: Vec<Track>,
    /// The surfaces that pass through each other, in ascending order.
    excluded: Vec<[usize; 2]>,
    tracked: Vec<Pose>,
    chart: Chart,
    /// For each surface but the obstacles, which come last.
    trees: Vec<SweptTree>,
    candidates: Vec<FeaturePair>,
}

impl Tracker {
    /// The obstacles come last, and there is some other surface.
    pub fn new(tracks: Vec<Track>, excluded: Vec<[usize; 2]>) -> Self {
        let first = &tracks[0];
        let chart = Chart { origin: first.start.point(&first.mesh, 0), per_metre: first.mesh.size.recip() };
        let tracked = tracks.iter().map(|track| track.start.clone()).collect();
        Self { tracks, excluded, tracked, chart, trees: Vec::new(), candidates: Vec::new() }
    }

    /// The pairs that would sink too deep on the way from the tracked pose to the tracks' ends, each with the share of the
    /// way at which it has. `extension` gives [`Admission::extension`].
    pub fn hits(&mut self, extension: &(impl Fn(&FeaturePair) -> f64 + Sync)) -> Vec<(f64, Approach)> {
        let is_covered = |(tree, track): (&SweptTree, &Track)| {
            tree.covers(&track.mesh, &track.end, NEAR / 2.0 * track.mesh.spacing, self.chart)
        };
        if self.trees.is_empty() || !self.trees.iter().zip(&self.tracks).all(is_covered) {
            self.search();
        }
        let hit = |pair: &FeaturePair| self.hit(pair, extension);
        self.candidates.par_iter().with_min_len(GRAIN).filter_map(hit).collect()
    }

    /// Moves the tracked pose by this `share` of that way.
    pub fn advance(&mut self, share: f64) {
        self.tracked.iter_mut().zip(&self.tracks).for_each(|(pose, track)| *pose = pose.lerp(&track.end, share));
    }

    /// In the tracked pose.
    pub fn approaches(&self, extension: &(impl Fn(&FeaturePair) -> f64 + Sync)) -> Vec<Approach> {
        let approach = |pair: &FeaturePair| {
            let posed = self.posed(pair, 0.0);
            let mut admission = self.admission(pair);
            // Most pairs fail at once, even if they are being followed.
            let separation = pair.separation(pair.corners(&posed), posed[1].mesh.planar)?;
            if separation.gap.abs() > admission.gaps[1].max(-admission.gaps[0]) {
                return None;
            }
            admission.extension = extension(pair);
            let witness = pair.witness(&posed, admission)?;
            // Where two like meshes lie flush, some twenty pairs of edges cross at each vertex, and add nothing to it.
            let is_idle = pair.kind == Features::Edges
                && admission.extension == 0.0
                && witness.gap > -admission.tolerance
                && separation.is_at_an_end(AT_END * admission.tolerance);
            if is_idle { None } else { self.approach(pair, &posed, witness, admission) }
        };
        self.candidates.par_iter().with_min_len(GRAIN).filter_map(approach).collect()
    }

    /// The depth that is too small to be seen between two surfaces.
    pub fn tolerance(&self, surfaces: [u32; 2]) -> f64 {
        self.least(surfaces, |mesh| mesh.tolerance)
    }

    /// The mean edge of the finer one.
    pub fn spacing(&self, surfaces: [u32; 2]) -> f64 {
        self.least(surfaces, |mesh| mesh.spacing)
    }

    /// Of those that are no obstacles.
    fn least(&self, surfaces: [u32; 2], length: impl Fn(&CollisionMesh) -> f64) -> f64 {
        let bodies = surfaces.iter().map(|&surface| &self.tracks[surface as usize]).filter(|it| it.obstacle.is_none());
        bodies.map(|track| length(&track.mesh)).fold(f64::INFINITY, f64::min)
    }

    /// From now on, this surface passes through itself.
    pub fn ignore_self(&mut self, surface: usize) {
        self.tracks[surface].meets_itself = false;
        self.candidates.retain(|pair| pair.surfaces != [surface as u32; 2]);
    }

    fn search(&mut self) {
        let bodies = self.tracks.iter().take_while(|track| track.obstacle.is_none()).count();
        let tree = |(track, tracked): (&Track, &Pose)| {
            SweptTree::new(&track.mesh, [tracked, &track.end], (NEAR / 2.0 + SPARE) * track.mesh.spacing, self.chart)
        };
        self.trees = self.tracks[..bodies].par_iter().zip(&self.tracked).map(tree).collect();
        let boxes: Vec<Bounds> = self.trees.iter().map(|tree| Bounds::of(tree.corners())).collect();
        let mut near = box_overlaps(&boxes);
        near.retain(|surfaces| {
            surfaces.iter().all(|&surface| self.tracks[surface].meets_others)
                && self.excluded.binary_search(surfaces).is_err()
        });
        for (index, track) in self.tracks.iter().enumerate() {
            let met = track.obstacle.as_ref().map(|(_, body)| *body).or(track.meets_itself.then_some(index));
            near.extend(met.map(|body| [body, index]));
        }
        self.candidates = near.into_par_iter().flat_map_iter(|surfaces| self.candidates_of(surfaces)).collect();
        // So that the threads do not each work them out.
        self.candidates.chunk_by(|a, b| a.surfaces == b.surfaces).for_each(|pairs| _ = self.admission(&pairs[0]));
    }

    fn candidates_of(&self, surfaces: [usize; 2]) -> Vec<FeaturePair> {
        let [first, second] = surfaces.map(|surface| &self.tracks[surface]);
        let (meshes, is_self) = ([&*first.mesh, &*second.mesh], surfaces[0] == surfaces[1]);
        let (own, tracked) = (&self.trees[surfaces[0]], &self.tracked[surfaces[1]]);
        let surfaces = surfaces.map(|surface| surface as u32);
        let mut pairs = if let (Some((obstacle, _)), Pose::Affine(from), Pose::Affine(to)) =
            (&second.obstacle, tracked, &second.end)
        {
            let Obstacle { tree, chart, .. } = &**obstacle;
            let charted = |chart: Chart| {
                DAffine3::from_scale(DVec3::splat(chart.per_metre)) * DAffine3::from_translation(-chart.origin)
            };
            let maps: [Affine3A; 2] =
                [from, to].map(|pose| (charted(*chart) * pose.inverse() * charted(self.chart).inverse()).as_affine3a());
            Overlap { surfaces, meshes, trees: [own, tree], map: |volume: &_| Volume::mapped(volume, &maps) }.search()
        } else {
            Overlap { surfaces, meshes, trees: [own, &self.trees[surfaces[1] as usize]], map: |volume: &_| *volume }
                .search()
        };
        if is_self && !first.exempt.is_empty() {
            pairs.retain(|pair| !pair.vertices(meshes).iter().any(|&vertex| first.exempt[vertex as usize]));
        }
        pairs
    }

    /// At this share of the way from the tracked pose to the end.
    #[inline]
    fn posed(&self, pair: &FeaturePair, share: f64) -> [Posed<'_>; 2] {
        pair.surfaces.map(|surface| {
            let track = &self.tracks[surface as usize];
            Posed { mesh: &track.mesh, poses: [&self.tracked[surface as usize], &track.end], share }
        })
    }

    /// For a new pair.
    fn admission(&self, pair: &FeaturePair) -> Admission {
        let tracks = pair.surfaces.map(|surface| &self.tracks[surface as usize]);
        let vertices = pair.vertices(tracks.map(|track| &*track.mesh));
        let skin = |side: usize| match tracks[side].obstacle {
            Some(_) => 0.0,
            None => tracks[side].mesh.skins()[vertices[3 * side] as usize],
        };
        let gaps = [-skin(0).max(skin(1)), NEAR * self.spacing(pair.surfaces)];
        Admission { gaps, tolerance: self.tolerance(pair.surfaces), extension: 0.0 }
    }

    /// `None` if the pair is to be left alone.
    fn approach(
        &self,
        pair: &FeaturePair,
        posed: &[Posed; 2],
        witness: Witness,
        admission: Admission,
    ) -> Option<Approach> {
        let Witness { points, normal, gap, beyond, slopes } = witness;
        let tracks = pair.surfaces.map(|surface| &self.tracks[surface as usize]);
        let start = tracks.map(|track| Posed { mesh: &track.mesh, poses: [&track.start; 2], share: 0.0 });
        // A face that a point has slid onto may have been above it then, by as much as the point was further beside it.
        let depth = |gap: f64, was_beyond: f64| -gap - (was_beyond - beyond).max(0.0);
        let first_depth =
            pair.separation(pair.corners(&start), start[1].mesh.planar).map_or(f64::NEG_INFINITY, |first| {
                let alignment = if pair.kind == Features::Edges { first.normal.dot(normal) } else { 1.0 };
                if alignment.abs() > TURNED {
                    return depth(first.gap * alignment.signum(), first.place(DVec3::ZERO).1);
                }
                let anywhere = Admission { gaps: [f64::NEG_INFINITY, 0.0], extension: 1.0, ..admission };
                pair.witness(&start, anywhere).map_or(f64::NEG_INFINITY, |first| depth(first.gap, first.beyond))
            });
        let is_new_within_one = pair.surfaces[0] == pair.surfaces[1] && admission.extension == 0.0;
        if is_new_within_one && first_depth > CROSSED * admission.tolerance {
            return None;
        }
        let moved =
            |side: usize| points[side].of(|vertex| posed[side].point(vertex as u32) - start[side].point(vertex as u32));
        // An edge that is d under another, whose face falls away at the slope s, is in it for a length of d / s. So edges
        // that meet at a slight slope keep a gap.
        let (mut clearance, mut unseen) = (0f64, admission.tolerance);
        for slope in slopes {
            let height = slope * self.spacing(pair.surfaces);
            clearance = clearance.max((CLEARANCE * height).min(admission.tolerance) * (1.0 - 2.0 * slope));
            unseen = unseen.min(admission.tolerance * if height > admission.tolerance { slope } else { 1.0 });
        }
        Some(Approach {
            pair: *pair,
            points,
            normal,
            gap: gap - normal.dot(moved(0) - moved(1)),
            first_depth,
            clearance,
            tolerance: (clearance + unseen).min(admission.tolerance),
        })
    }

    /// The share of the way at which the pair has sunk as deep as it may, if it does.
    fn hit(&self, pair: &FeaturePair, extension: &impl Fn(&FeaturePair) -> f64) -> Option<(f64, Approach)> {
        let (from, to) = (pair.corners(&self.posed(pair, 0.0)), pair.corners(&self.posed(pair, 1.0)));
        let admission = self.admission(pair);
        let skin = -admission.gaps[0];
        let sides = pair.sides();
        let moves =
            |side: usize| (0..4).filter(move |&corner| sides[corner] == side).map(|corner| to[corner] - from[corner]);
        let mut closing = moves(0).flat_map(|own| moves(1).map(move |other| own.distance_squared(other)));
        if closing.all(|square| square < (STOP * skin / 2.0).powi(2)) {
            return None;
        }
        let planar = self.tracks[pair.surfaces[1] as usize].mesh.planar;
        let separation = |share: f64| {
            pair.separation(std::array::from_fn(|corner| from[corner].lerp(to[corner], share)), planar)
                .map(|it| (it.normal, it.gap))
        };
        let mut spans = vec![(0.0, 1.0, 0)];
        while let Some((early, late, halvings)) = spans.pop() {
            let ends = separation(early).zip(separation(late)).filter(|(first, last)| first.0.dot(last.0) > TURNED);
            let Some(((_, first), (_, last))) = ends else {
                let middle = f64::midpoint(early, late);
                if halvings < MOST_HALVINGS {
                    spans.extend([(middle, late, halvings + 1), (early, middle, halvings + 1)]);
                }
                continue;
            };
            // The gap of two edges counts in the sense in which it falls.
            let sign = if pair.kind == Features::Edges { (first - last).signum() } else { 1.0 };
            let (first, last) = (sign * first, sign * last);
            let stop = (-STOP * skin).min(first - STOP * skin / 4.0);
            if first < -skin || last > if late < 1.0 { first.min(0.0) } else { stop } {
                continue;
            }
            let share_at = |level: f64| {
                let gap = |share: f64| separation(share).map_or(level, |(_, gap)| sign * gap);
                falling_root(|share| gap(share) - level, [early, late], [first - level, last - level])
            };
            let stopped = share_at(stop.max(last));
            for share in [share_at(first.min(0.0).max(last)), stopped] {
                let posed = self.posed(pair, share);
                let admission = Admission { gaps: [-2.0 * skin, skin], ..admission };
                let is_entry = |witness: &Witness| {
                    let closing = |side: usize| {
                        let Posed { mesh, poses, .. } = posed[side];
                        witness.points[side]
                            .of(|vertex| poses[1].point(mesh, vertex as u32) - poses[0].point(mesh, vertex as u32))
                    };
                    witness.gap + (1.0 - share) * witness.normal.dot(closing(0) - closing(1)) < -STOP * skin / 2.0
                };
                if let Some(witness) = pair.witness(&posed, admission).filter(is_entry) {
                    let admission = Admission { extension: extension(pair), ..admission };
                    return Some((stopped, self.approach(pair, &posed, witness, admission)?));
                }
            }
        }
        None
    }
}

/// Where a function that falls through zero between two places does so, by the method of false position.
fn falling_root(function: impl Fn(f64) -> f64, mut places: [f64; 2], mut values: [f64; 2]) -> f64 {
    let secant = |places: [f64; 2], values: [f64; 2]| {
        places[0] + (places[1] - places[0]) * values[0] / (values[0] - values[1]).max(f64::MIN_POSITIVE)
    };
    for _ in 0..3 {
        let place = secant(places, values);
        let value = function(place);
        let end = usize::from(value < 0.0);
        (places[end], values[end]) = (place, value);
    }
    secant(places, values)
}
