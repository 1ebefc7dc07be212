//! Finds the hard contacts of a system over one step: with colliders, between its bodies, and of each with itself.

use super::contact::{HardContact, Key, Kind, Side};
use super::solids::Meeting;
use crate::collision::{Approach, CollisionMesh, FeaturePair, Features, Pose, SurfacePoint, Track, Tracker};
use crate::contact::{Placed, lift};
use crate::solve::{Objective, Point, Stencil};
use glam::DVec3;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A body that starts a step this many tolerances inside a collider's faces is eased out by its distance.
const INSIDE: f64 = 10.0;

/// A contact is left out if holds leave its nodes less than this share of their motion along the normal.
const IMMOVABLE: f64 = 0.1;

/// The least share of the tolerance that a step may add to the depth of a contact.
const LEAST_LEEWAY: f64 = 0.05;

/// One body over the step.
pub struct Participant<'a> {
    /// The same from one system to another, and no collider's index.
    pub identity: u64,
    pub mesh: Arc<CollisionMesh>,
    /// Its first node in the system, or `None` if it is not solved for.
    pub first: Option<usize>,
    /// Where its vertices start.
    pub start: Arc<[DVec3]>,
    pub mu: f64,
    /// sqrt(g size)
    pub speed: f64,
    pub is_hard: bool,
    pub meets_itself: bool,
    /// For each vertex, whether it is on an element that is inside out; or nothing.
    pub inverted: Vec<bool>,
    /// Those that it meets hard: each one's index, and where it is at the start and at the end.
    pub colliders: Vec<(usize, [&'a Placed; 2])>,
}

pub struct Finder<'a> {
    pub(super) bodies: Vec<Participant<'a>>,
    /// Its tracks are those of the bodies, and then of the obstacles.
    tracker: Tracker,
    has_pairs: bool,
    /// Whether the last search stopped short of its end.
    pub(super) is_behind: bool,
    /// Each two bodies, or one twice, whose held nodes have passed through each other.
    pub(super) forced: BTreeSet<[usize; 2]>,
    /// For each obstacle, its index among the colliders.
    obstacles: Vec<usize>,
    /// Each body and collider that meet by distance.
    solids: Vec<(usize, usize, [&'a Placed; 2])>,
    /// For each node, its stiffness, and 1 along each axis that is not held exactly.
    nodes: Vec<(f64, DVec3)>,
    /// In seconds, and infinite for an equilibrium.
    step: f64,
}

/// A contact as geometry alone gives it.
struct Sighting {
    key: Key,
    body: usize,
    other: Side,
    /// On that body, and on any other body.
    points: (SurfacePoint, Option<SurfacePoint>),
    normal: DVec3,
    gap: f64,
    first_depth: f64,
    carried: DVec3,
    /// The gap at which it begins to push, and how much less is not seen.
    clearance: f64,
    tolerance: f64,
}

impl<'a> Finder<'a> {
    /// `excluded` has the bodies that pass through each other, in ascending order.
    pub fn new(bodies: Vec<Participant<'a>>, excluded: Vec<[usize; 2]>, objective: &Objective, step: f64) -> Self {
        let (mut tracks, mut of_obstacles) = (Vec::new(), Vec::new());
        let (mut obstacles, mut solids) = (Vec::new(), Vec::new());
        for (index, body) in bodies.iter().enumerate() {
            let points = body.start.clone();
            for &(collider, placed) in &body.colliders {
                let is_inside = || placed[0].deepest(&points) > INSIDE * body.mesh.tolerance;
                let Some(((obstacle, start), (_, end))) =
                    placed[0].obstacle().zip(placed[1].obstacle()).filter(|_| !is_inside())
                else {
                    solids.push((index, collider, placed));
                    continue;
                };
                obstacles.push(collider);
                of_obstacles.push(Track {
                    mesh: obstacle.mesh.clone(),
                    start: Pose::Affine(start),
                    end: Pose::Affine(end),
                    meets_others: false,
                    meets_itself: false,
                    exempt: Vec::new(),
                    obstacle: Some((obstacle, index)),
                });
            }
            tracks.push(Track {
                mesh: body.mesh.clone(),
                start: Pose::Points(points.clone()),
                end: Pose::Points(points),
                meets_others: body.is_hard,
                meets_itself: body.meets_itself,
                exempt: body.inverted.clone(),
                obstacle: None,
            });
        }
        let has_pairs = !obstacles.is_empty()
            || bodies.iter().any(|body| body.meets_itself)
            || bodies.iter().filter(|body| body.is_hard).count() > 1;
        tracks.append(&mut of_obstacles);
        let mut nodes: Vec<_> = objective.scales().iter().map(|scale| (scale.diagonal(), DVec3::ONE)).collect();
        objective.exact_constraints().for_each(|held| nodes[held.node].1[held.axis] = 0.0);
        Self {
            bodies,
            tracker: Tracker::new(tracks, excluded),
            has_pairs,
            is_behind: false,
            forced: BTreeSet::new(),
            obstacles,
            solids,
            nodes,
            step,
        }
    }

    /// Goes towards the displacements `end`. Returns the share of the way that it could go with nothing passing through
    /// anything, and the contacts there and beyond, in order of key. The contacts that are `followed` are in that order too, each
    /// with how far beyond its features.
    pub fn find(&mut self, end: &[DVec3], followed: &[(Key, f64)]) -> (f64, Vec<HardContact>) {
        for (track, body) in self.tracker.tracks.iter_mut().zip(&self.bodies) {
            if let Some(first) = body.first {
                track.end = Pose::Points(body.mesh.displaced(&end[first..]).collect());
            }
        }
        let identities: Vec<u64> = self
            .bodies
            .iter()
            .map(|body| body.identity)
            .chain(self.obstacles.iter().map(|&index| index as u64))
            .collect();
        let key = |pair: &FeaturePair| Key {
            sides: pair.surfaces.map(|surface| identities[surface as usize]),
            kind: if pair.kind == Features::Edges { Kind::Edges } else { Kind::VertexAndFace },
            features: pair.features,
        };
        let (mut share, mut contacts) = (1.0, Vec::new());
        if self.has_pairs {
            let extension = |pair: &FeaturePair| {
                followed.binary_search_by_key(&key(pair), |it| it.0).map_or(0.0, |at| followed[at].1)
            };
            let mut stopping = Vec::new();
            for (reached, hit) in self.tracker.hits(&extension) {
                if let Some(contact) = self.contact_of_pair(key(&hit.pair), hit) {
                    share = f64::min(share, reached);
                    stopping.push(contact);
                }
            }
            self.tracker.advance(share);
            let approaches = self.tracker.approaches(&extension).into_iter();
            contacts.extend(approaches.filter_map(|it| self.contact_of_pair(key(&it.pair), it)).chain(stopping));
        }
        for &(body, collider, placed) in &self.solids {
            let Track { mesh, start: Pose::Points(from), end: Pose::Points(to), .. } = &self.tracker.tracks[body]
            else {
                unreachable!("a body has points");
            };
            let sides = [identities[body], collider as u64];
            let on_faces = followed.iter().filter(|(key, _)| key.sides == sides && key.kind == Kind::Face);
            let pressed: Vec<_> = on_faces.map(|(key, _)| key.features).collect();
            let sightings =
                Meeting { mesh, points: [from, to], placed }.find(&pressed).into_iter().map(|near| Sighting {
                    key: Key { sides, kind: near.kind, features: near.features },
                    body,
                    other: Side::Collider(collider),
                    points: (near.point, None),
                    normal: near.normal,
                    gap: near.gap,
                    first_depth: near.first_depth,
                    carried: near.carried,
                    // A flat face between nodes that lie on a ball cuts into it, and must not lift them off for so little.
                    clearance: if near.kind == Kind::Vertex { 0.0 } else { -mesh.tolerance },
                    tolerance: mesh.tolerance / 2.0,
                });
            contacts.extend(sightings.filter_map(|sighting| self.contact(sighting)));
        }
        self.is_behind = share < 1.0;
        contacts.sort_by_key(|contact| contact.key);
        contacts.dedup_by_key(|contact| contact.key);
        (share, contacts)
    }

    /// Lets each body of small strain pass through itself, if `answer` turns a part of it inside out. Its energy does not
    /// resist that, so contact alone would have to.
    pub fn release_inverted(&mut self, objective: &Objective, answer: &Point) {
        for (index, (body, strain)) in self.bodies.iter().zip(&answer.strains).enumerate() {
            if strain.inverted > 0 && body.first.is_some_and(|first| !objective.scales()[first].rotates) {
                self.tracker.ignore_self(index);
            }
        }
    }

    /// Whether there is one body, with nothing to meet but itself.
    pub fn is_alone(&self) -> bool {
        matches!(&self.bodies[..], [body] if body.colliders.is_empty())
    }

    /// The least tolerance and the least spacing of any body.
    pub fn least_lengths(&self) -> [f64; 2] {
        let lengths = self.bodies.iter().map(|body| [body.mesh.tolerance, body.mesh.spacing]);
        lengths.fold([f64::INFINITY; 2], |least, own| [least[0].min(own[0]), least[1].min(own[1])])
    }

    /// How far a `force` moves a node whose neighbours stand still.
    pub fn response(&self, node: usize, force: DVec3) -> DVec3 {
        let (stiffness, is_free) = self.nodes[node];
        is_free * force / stiffness
    }

    /// `None` if nothing can give way to it. If it is crossing all the same, its bodies are noted as forced.
    fn contact_of_pair(&mut self, key: Key, approach: Approach) -> Option<HardContact> {
        let sighting = self.of_pair(key, approach)?;
        let (body, other) = (sighting.body, sighting.other);
        let contact = self.contact(sighting);
        if let (None, Side::Body(other)) = (&contact, other) {
            let moved =
                |side: usize| self.tracker.tracks[approach.pair.surfaces[side] as usize].moved(&approach.points[side]);
            let opening = approach.normal.dot(moved(0) - moved(1));
            if opening < 0.0 && approach.gap + opening < -INSIDE * approach.tolerance {
                self.forced.insert([body, other]);
            }
        }
        contact
    }

    /// `None` if neither side is solved for.
    fn of_pair(&self, key: Key, approach: Approach) -> Option<Sighting> {
        let Approach { pair, points, normal, gap, first_depth, clearance, tolerance } = approach;
        let surfaces = pair.surfaces.map(|surface| surface as usize);
        let own = (0..2).find(|&side| self.bodies.get(surfaces[side]).is_some_and(|body| body.first.is_some()))?;
        let normal = if own == 0 { normal } else { -normal };
        let (surface, point) = (surfaces[1 - own], points[1 - own]);
        let (other, on_other, carried) = match surface.checked_sub(self.bodies.len()) {
            None => (Side::Body(surface), Some(point), DVec3::ZERO),
            Some(obstacle) => {
                (Side::Collider(self.obstacles[obstacle]), None, self.tracker.tracks[surface].moved(&point))
            }
        };
        let (body, points, gap) = (surfaces[own], (points[own], on_other), gap - normal.dot(carried));
        Some(Sighting { key, body, other, points, normal, gap, first_depth, carried, clearance, tolerance })
    }

    /// `None` if nothing can give way to it.
    fn contact(&self, sighting: Sighting) -> Option<HardContact> {
        let Sighting { key, body, other, points, mut normal, mut gap, first_depth, mut carried, clearance, tolerance } =
            sighting;
        let own = &self.bodies[body];
        let partner = if let Side::Body(other) = other { &self.bodies[other] } else { own };
        if own.mesh.planar {
            let in_plane = Some(normal.with_z(0.0).length()).filter(|&length| length > 0.1)?;
            (normal, gap, carried) = (normal.with_z(0.0) / in_plane, gap / in_plane, carried.with_z(0.0));
        }
        let sides = [Some((own, points.0, 1.0)), points.1.map(|point| (partner, point, -1.0))];
        let solved =
            sides.into_iter().flatten().filter_map(|(body, point, sign)| Some((&body.mesh, body.first?, point, sign)));
        let stencil: Stencil = solved
            .flat_map(|(mesh, first, point, sign)| {
                mesh.nodes_of(&point).map(move |(node, share)| (first + node, sign * share))
            })
            .collect();
        let (mut freedom, mut compliance) = (0.0, 0.0);
        for (node, weight) in stencil.iter() {
            let (stiffness, is_free) = self.nodes[node];
            let free = weight.abs() * (is_free * normal).length_squared();
            freedom += free;
            compliance += free / stiffness;
        }
        if freedom < IMMOVABLE {
            return None;
        }
        // What it lacks at the start is made up slowly. Within one short step, that would throw its nodes.
        let sunk = (first_depth + clearance).max(0.0);
        let eased = (sunk - lift(sunk, own.mesh.size, own.speed) * self.step).max(0.0);
        Some(HardContact {
            key,
            body,
            other,
            stencil,
            normal,
            gap: gap - clearance + eased,
            carried,
            tolerance: (tolerance.max(sunk) - eased).clamp(LEAST_LEEWAY * tolerance, tolerance),
            clearance,
            stiffness: freedom * freedom / compliance,
            spacing: own.mesh.spacing.min(partner.mesh.spacing),
            mu: (own.mu * partner.mu).sqrt(),
            multiplier: DVec3::ZERO,
            friction_limit: 0.0,
            earlier_pressure: 0.0,
        })
    }
}
