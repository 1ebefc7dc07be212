//! Frictionless contact with colliders, which push and never pull.
//!
//! Sites are kept out of a collider's true shape. That alone would let a ball shoulder them aside and sink between
//! them, so the triangles between the sites are also kept out of a smaller ball at the collider's centre, its *core*.
//!
//! Each of these conditions is replaced by its tangent plane, and the planes are laid again where the sites have
//! gone, until nothing moves.

use super::capacitance::Capacitance;
use super::complementarity::{Plane, ROUNDING, press};
use super::piece::Piece;
use super::reference::Reference;
use super::response::Response;
use crate::body::{Failure, Watch};
use crate::contact::Placed;
use crate::mesh::{Bounds, Mesh, blend, nearest_on_triangle, winding_number};
use glam::DVec3;

/// Contact has settled when no site moves by more than this share of the deepest dent.
const TOLERANCE: f64 = 1e-6;
const MAX_ROUNDS: usize = 2000;
/// On the way to a collider's new place, contact need only stay on the right side of it.
const ROUNDS_ON_THE_WAY: usize = 8;
/// As shares of a collider's thickness: the radius of its core, how near a triangle must be to be watched, and how far
/// it moves at a time, so that it does not jump over the surface.
const CORE: f64 = 0.7;
const WATCHED: f64 = 1.0;
const STRIDE: f64 = 0.3;
const MAX_STRIDES: f64 = 100.0;
/// A collider that starts deeper than this share of the body's diagonal is buried in it, and not pressed into it.
const DEEPEST_START: f64 = 0.2;

/// A site that a collider pushes, or may push.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub site: u32,
    pub collider: usize,
    /// On the body.
    pub force: DVec3,
    pub displacement: DVec3,
    /// The displacement that it would have if nothing touched the body.
    pub untouched: DVec3,
}

/// How the colliders meet a piece.
#[derive(Clone, Debug, Default)]
pub struct Touching {
    /// The sites that are pushed, and their neighbours at the collider.
    pub near: Vec<Touch>,
    /// Whether a collider is left out because its centre is in the material, from where it could only pull.
    pub is_buried: bool,
}

impl Touching {
    pub fn pushed(&self) -> impl Iterator<Item = &Touch> + Clone {
        self.near.iter().filter(|touch| touch.force != DVec3::ZERO)
    }

    /// Adds the sites that each collider wants and does not have yet. Returns whether there were any.
    fn admit(&mut self, mut wanted: Vec<Vec<bool>>, displacements: &[DVec3], untouched: &[DVec3]) -> bool {
        self.near.iter().for_each(|touch| wanted[touch.collider][touch.site as usize] = false);
        let count = self.near.len();
        for (collider, sites) in wanted.iter().enumerate() {
            for site in (0..sites.len()).filter(|&site| sites[site]) {
                let (displacement, untouched) = (displacements[site], untouched[site]);
                self.near.push(Touch { site: site as u32, collider, force: DVec3::ZERO, displacement, untouched });
            }
        }
        self.near.len() > count
    }

    /// Each pushed site with the force on it.
    pub fn pushes(&self) -> Vec<(u32, DVec3)> {
        self.pushed().map(|touch| (touch.site, touch.force)).collect()
    }
}

/// A collider where it is now.
pub struct Obstacle {
    pub placed: Placed,
    /// How far it has moved since the last solution, in metres.
    pub travel: DVec3,
}

impl Obstacle {
    /// One with no past. If its centre is a little way into the rest shape, it came in through the nearest surface.
    pub fn arriving(placed: Placed, surface: &Mesh) -> Self {
        let (center, triangles) = (placed.center, surface.triangles());
        let inward = |&corners: &[DVec3; 3]| center - blend(corners, nearest_on_triangle(corners, center));
        let way_in = triangles.iter().map(inward).min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let way_in = way_in.filter(|way| {
            way.length() < DEEPEST_START * surface.bounds().diagonal() && winding_number(triangles, center) > 0.5
        });
        let thickness = -placed.distance(center).0;
        Self { travel: way_in.map_or(DVec3::ZERO, |way| way + thickness * way.normalize_or_zero()), placed }
    }
}

/// A collider somewhere on its way, in the units of a piece.
struct Passing<'a> {
    placed: &'a Placed,
    piece: &'a Piece,
    /// The travel that is still to go, in metres.
    to_go: DVec3,
    center: DVec3,
    /// From its centre to its surface. A half-space has none, and needs no core.
    thickness: Option<f64>,
}

impl<'a> Passing<'a> {
    fn new(obstacle: &'a Obstacle, piece: &'a Piece, share_to_go: f64) -> Self {
        let (placed, to_go) = (&obstacle.placed, obstacle.travel * share_to_go);
        let thickness = Some(-placed.distance(placed.center).0 / piece.size).filter(|&depth| depth > 0.0);
        Self { placed, piece, to_go, center: (placed.center - to_go - piece.origin) / piece.size, thickness }
    }

    /// The gap and the normal at a point.
    fn gap(&self, point: DVec3) -> (f64, DVec3) {
        let (distance, normal) = self.placed.distance(self.piece.world_from_own(point) + self.to_go);
        (distance / self.piece.size, normal)
    }

    /// The same between the core and a triangle, with the weights of the triangle's nearest point.
    fn core_gap(&self, corners: [DVec3; 3]) -> (f64, DVec3, DVec3) {
        let weights = nearest_on_triangle(corners, self.center);
        let (normal, distance) = (blend(corners, weights) - self.center).normalize_and_length();
        (distance - CORE * self.thickness.unwrap_or_default(), normal, weights)
    }

    fn watches(&self, corners: [DVec3; 3]) -> bool {
        self.thickness.is_some_and(|thickness| {
            Bounds::of(corners).grown(WATCHED * thickness).contains(self.center)
                && self.core_gap(corners).0 < (WATCHED - CORE) * thickness
        })
    }
}

pub struct Contact<'a> {
    pub reference: &'a mut Reference,
    pub capacitance: &'a Capacitance,
    pub obstacles: &'a [Obstacle],
    /// The state if nothing touched the body.
    pub untouched: &'a Response,
    pub watch: &'a dyn Watch,
}

impl Contact<'_> {
    /// Follows the colliders from where the last solution had them. Held sites are left out.
    pub fn resolve(mut self, before: &[Touch]) -> Result<Touching, Failure> {
        let layout = self.reference.layout.clone();
        let untouched = self.untouched.whole(&layout.pinned).0;
        let mut held = vec![false; untouched.len()];
        self.capacitance.ties.iter().for_each(|tie| held[tie.row / 3] = true);
        let kept = before.iter().filter(|touch| !held[touch.site as usize] && touch.collider < self.obstacles.len());
        let near = kept.map(|&touch| Touch { untouched: untouched[touch.site as usize], ..touch }).collect();
        let mut touching = Touching { near, is_buried: false };
        let passing = |share: f64| {
            self.obstacles.iter().map(|obstacle| Passing::new(obstacle, &layout.piece, share)).collect::<Vec<_>>()
        };
        let strides = |start: Passing| Some(start.to_go.length() / (STRIDE * start.thickness? * layout.piece.size));
        let strides = passing(1.0).into_iter().filter_map(strides).fold(1.0, f64::max).min(MAX_STRIDES).ceil();
        for left in (0..strides as usize).rev() {
            let colliders = passing(left as f64 / strides);
            let wanted = loop {
                self.settle(&mut touching.near, &colliders, left == 0)?;
                let displacements = self.displacements(&touching, &untouched)?;
                let wanted = survey(&colliders, &displacements, &held, &mut touching);
                if !touching.admit(wanted.clone(), &displacements, &untouched) {
                    break wanted;
                }
            };
            touching.near.retain(|touch| touch.force != DVec3::ZERO || wanted[touch.collider][touch.site as usize]);
        }
        Ok(touching)
    }

    /// The displacement of every site.
    fn displacements(&mut self, touching: &Touching, untouched: &[DVec3]) -> Result<Vec<DVec3>, Failure> {
        let at_rest = vec![0.0; self.capacitance.ties.len()];
        let dent = self.capacitance.solve(self.reference, &at_rest, &[], &touching.pushes(), self.watch)?;
        let (dents, _) = dent.whole(&self.reference.layout.pinned);
        Ok(dents.iter().zip(untouched).map(|(dent, moved)| dent + moved).collect())
    }

    /// Finds the forces on `touches` that keep them, and the triangles between them, out of their colliders.
    fn settle(&mut self, touches: &mut [Touch], colliders: &[Passing], has_arrived: bool) -> Result<(), Failure> {
        if touches.is_empty() {
            return Ok(());
        }
        let sites: Vec<u32> = touches.iter().map(|touch| touch.site).collect();
        let compliance = self.capacitance.compliance(self.reference, &sites, self.watch)?;
        let triangles = triangles_between(touches, colliders);
        let mut pressing: Vec<bool> = touches.iter().map(|touch| touch.force != DVec3::ZERO).collect();
        pressing.resize(touches.len() + triangles.len(), false);
        let mut relaxation = Relaxation { share: 1.0, last: Vec::new() };
        for round in 1..=MAX_ROUNDS {
            if self.watch.wants_stop() {
                return Err(Failure::Interrupted);
            }
            let planes = lay_planes(touches, &triangles, colliders);
            let Some((forces, dents)) = press(&planes, &compliance, &mut pressing) else { break };
            let steps: Vec<DVec3> =
                touches.iter().zip(&dents).map(|(touch, dent)| touch.untouched + dent - touch.displacement).collect();
            let longest = |vectors: &[DVec3]| vectors.iter().map(|vector| vector.length()).fold(0.0, f64::max);
            let is_done = longest(&steps) <= TOLERANCE * longest(&dents) + ROUNDING
                || (!has_arrived && round == ROUNDS_ON_THE_WAY);
            let share = if is_done { 1.0 } else { relaxation.share_of(&steps) };
            for ((touch, force), step) in touches.iter_mut().zip(forces).zip(steps) {
                (touch.force, touch.displacement) = (force, touch.displacement + step * share);
            }
            if is_done {
                return Ok(());
            }
        }
        let cure = "press less deep, use a larger probe, or part colliders that squeeze the body flat";
        Err(Failure::Diverged(format!("contact with a collider does not settle; {cure}")))
    }
}

/// For each collider, the sites that are in it or on a triangle that it watches. Also finds buried colliders.
fn survey(colliders: &[Passing], displacements: &[DVec3], held: &[bool], touching: &mut Touching) -> Vec<Vec<bool>> {
    touching.is_buried = false;
    let mut wanted = vec![vec![false; held.len()]; colliders.len()];
    for (index, (collider, wanted)) in colliders.iter().zip(&mut wanted).enumerate() {
        let places: Vec<DVec3> =
            collider.piece.sites.iter().zip(displacements).map(|(rest, moved)| rest + moved).collect();
        let corners = |triangle: &[u32; 3]| triangle.map(|site| places[site as usize]);
        if collider.thickness.is_some()
            && touching.near.iter().all(|touch| touch.collider != index)
            && Bounds::of(places.iter().copied()).contains(collider.center)
            && winding_number(collider.piece.net.iter().map(corners), collider.center) > 0.5
        {
            touching.is_buried = true;
            continue;
        }
        let watched = collider.piece.net.iter().filter(|triangle| collider.watches(corners(triangle)));
        watched.flatten().for_each(|&site| wanted[site as usize] = true);
        for ((wanted, &place), &held) in wanted.iter_mut().zip(&places).zip(held) {
            *wanted = !held && (*wanted || collider.gap(place).0 < -ROUNDING);
        }
    }
    wanted
}

/// The triangles whose corners all touch one collider that has a core, as indices of `touches`.
fn triangles_between(touches: &[Touch], colliders: &[Passing]) -> Vec<[usize; 3]> {
    let mut triangles = Vec::new();
    for (index, collider) in colliders.iter().enumerate().filter(|(_, collider)| collider.thickness.is_some()) {
        let mut slots = vec![None; collider.piece.sites.len()];
        let own = touches.iter().enumerate().filter(|(_, touch)| touch.collider == index);
        own.for_each(|(slot, touch)| slots[touch.site as usize] = Some(slot));
        let among = |&[a, b, c]: &[u32; 3]| Some([slots[a as usize]?, slots[b as usize]?, slots[c as usize]?]);
        triangles.extend(collider.piece.net.iter().filter_map(among));
    }
    triangles
}

/// One tangent plane for each touch, and then one for each triangle.
fn lay_planes(touches: &[Touch], triangles: &[[usize; 3]], colliders: &[Passing]) -> Vec<Plane> {
    let collider = |slot: usize| &colliders[touches[slot].collider];
    let place = |slot: usize| collider(slot).piece.sites[touches[slot].site as usize] + touches[slot].displacement;
    let plane = |slots: [usize; 3], (gap, normal, weights): (f64, DVec3, DVec3)| {
        let dent = blend(slots.map(|slot| touches[slot].displacement - touches[slot].untouched), weights);
        Plane { slots, weights, normal, gap: gap - normal.dot(dent) }
    };
    let of_sites = (0..touches.len()).map(|slot| {
        let (gap, normal) = collider(slot).gap(place(slot));
        plane([slot; 3], (gap, normal, DVec3::X))
    });
    of_sites.chain(triangles.iter().map(|&slots| plane(slots, collider(slots[0]).core_gap(slots.map(place))))).collect()
}

/// Aitken's relaxation. It damps a triangle that rocks on the core, and hurries sites that creep.
struct Relaxation {
    share: f64,
    last: Vec<DVec3>,
}

impl Relaxation {
    /// How much of `steps` to take.
    fn share_of(&mut self, steps: &[DVec3]) -> f64 {
        let changes = || self.last.iter().zip(steps).map(|(last, step)| (last, last - step));
        let (along, square): (f64, f64) = (
            changes().map(|(last, change)| last.dot(change)).sum(),
            changes().map(|(_, change)| change.length_squared()).sum(),
        );
        // Steps that grow are leaving an unstable state. The secant would lead back to it.
        self.share =
            if along > 0.0 { (self.share * along / square).clamp(0.02, 2.0) } else { (2.0 * self.share).min(1.0) };
        self.last = steps.to_vec();
        self.share
    }
}
