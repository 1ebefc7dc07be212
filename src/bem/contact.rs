//! Frictionless contact with colliders, which push and never pull.
//!
//! Sites are kept out of a collider's true shape. That alone would let a small probe or a corner sink between them, so
//! the triangles between the sites are also kept out of its *core*, which is that shape less a thin rind. Each of these
//! conditions is one tangent plane, which `touch` lays.

use super::capacitance::Capacitance;
use super::complementarity::{ROUNDING, press};
use super::obstacle::{Obstacle, Passing};
use super::reference::Reference;
use super::response::Response;
use super::touch::{Touch, inward_normal, lay_planes, triangles_between};
use crate::body::{Observer, SolveError};
use crate::mesh::{Bounds, winding_number};
use glam::DVec3;

/// The planes have settled when no site moves by more than this share of the deepest dent.
const TOLERANCE: f64 = 1e-6;
/// The most rounds of laying them, at a collider's new place and on the way there. Each ends in an equilibrium.
const ROUNDS: usize = 100;
const ROUNDS_ON_THE_WAY: usize = 8;
/// How far a collider moves at a time, as a share of its thickness, so that it does not jump over the surface.
const STRIDE: f64 = 0.3;
const MAX_STRIDES: f64 = 100.0;

/// How the colliders meet a piece.
#[derive(Clone, Debug, Default)]
pub struct Touching {
    /// The sites that are pushed, and their neighbours at the collider.
    pub near: Vec<Touch>,
    /// For each collider that presses, the direction of its dent.
    pub axes: Vec<DVec3>,
    /// Whether a collider is left out because its centre is in the material, from where it could only pull.
    pub is_buried: bool,
}

impl Touching {
    pub fn pushed(&self) -> impl Iterator<Item = &Touch> + Clone {
        self.near.iter().filter(|touch| touch.is_pushed())
    }

    fn pushed_by(&self, collider: usize) -> impl Iterator<Item = &Touch> {
        self.pushed().filter(move |touch| touch.collider == collider)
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

pub struct Contact<'a> {
    pub reference: &'a mut Reference,
    pub capacitance: &'a Capacitance,
    pub obstacles: &'a [Obstacle],
    /// The state if nothing touched the body.
    pub untouched: &'a Response,
    pub observer: &'a dyn Observer,
}

impl Contact<'_> {
    /// Follows the colliders from where the last solution had them. Held sites are left out.
    pub fn resolve(mut self, before: &Touching) -> Result<Touching, SolveError> {
        let layout = self.reference.layout.clone();
        let (piece, untouched) = (&layout.piece, self.untouched.whole(&layout.pinned).0);
        let mut held = vec![false; untouched.len()];
        self.capacitance.ties.iter().for_each(|tie| held[tie.row / 3] = true);
        let carried = |touch: &Touch| untouched[touch.site as usize] - touch.untouched;
        let kept =
            before.near.iter().filter(|touch| !held[touch.site as usize] && touch.collider < self.obstacles.len());
        let carry = |touch: &Touch| {
            let untouched = untouched[touch.site as usize];
            Touch { untouched, displacement: untouched + touch.dent(), ..*touch }
        };
        let mut touching = Touching { near: kept.map(carry).collect(), axes: before.axes.clone(), is_buried: false };
        touching.axes.resize(self.obstacles.len(), DVec3::ZERO);
        let relative_travel = |(index, obstacle): (usize, &Obstacle)| {
            let deepest = before.pushed_by(index).max_by(|a, b| a.dent().length().total_cmp(&b.dent().length()));
            obstacle.travel / piece.size - deepest.map_or(DVec3::ZERO, carried)
        };
        let travels: Vec<DVec3> = self.obstacles.iter().enumerate().map(relative_travel).collect();
        let passing =
            |share: f64| self.obstacles.iter().map(|obstacle| Passing::new(obstacle, piece, share)).collect::<Vec<_>>();
        let strides = |obstacle: &Obstacle| {
            Some(obstacle.travel.length() / (STRIDE * Passing::new(obstacle, piece, 1.0).thickness? * piece.size))
        };
        let strides = self.obstacles.iter().filter_map(strides).fold(1.0, f64::max).min(MAX_STRIDES).ceil();
        for left in (0..strides as usize).rev() {
            let colliders = passing(left as f64 / strides);
            let leeway = |index: usize| Leeway::of(&touching, index, &colliders[index], travels[index] / strides);
            let leeways: Vec<Leeway> = (0..colliders.len()).map(leeway).collect();
            let wanted = loop {
                self.settle(&mut touching, &colliders, &leeways, if left == 0 { ROUNDS } else { ROUNDS_ON_THE_WAY })?;
                let displacements = self.displacements(&touching, &untouched)?;
                let wanted = survey(&colliders, &displacements, &held, &mut touching);
                if !touching.admit(wanted.clone(), &displacements, &untouched) {
                    break wanted;
                }
            };
            touching.near.retain(|touch| wanted[touch.collider][touch.site as usize]);
        }
        Ok(touching)
    }

    /// The displacement of every site.
    fn displacements(&mut self, touching: &Touching, untouched: &[DVec3]) -> Result<Vec<DVec3>, SolveError> {
        let at_rest = vec![0.0; self.capacitance.ties.len()];
        let dent = self.capacitance.solve(self.reference, &at_rest, &[], &touching.pushes(), self.observer)?;
        let (dents, _) = dent.whole(&self.reference.layout.pinned);
        Ok(dents.iter().zip(untouched).map(|(dent, moved)| dent + moved).collect())
    }

    /// Finds the forces that keep the sites near the colliders, and the triangles between them, out of those.
    fn settle(
        &mut self,
        Touching { near: touches, axes, .. }: &mut Touching,
        colliders: &[Passing],
        leeways: &[Leeway],
        rounds: usize,
    ) -> Result<(), SolveError> {
        if touches.is_empty() {
            return Ok(());
        }
        let sites: Vec<u32> = touches.iter().map(|touch| touch.site).collect();
        let compliance = self.capacitance.compliance(self.reference, &sites, self.observer)?;
        let triangles = triangles_between(touches, colliders);
        let mut pressing: Vec<bool> = touches.iter().map(Touch::is_pushed).collect();
        pressing.resize(touches.len() + triangles.len(), false);
        let mut relaxation = Relaxation { share: 1.0, last: Vec::new() };
        for round in 1..=rounds {
            if self.observer.wants_stop() {
                return Err(SolveError::Interrupted);
            }
            let planes = lay_planes(touches, &triangles, colliders, axes);
            let (forces, dents) = press(&planes, &compliance, &mut pressing).ok_or_else(|| {
                SolveError::Diverged("contact has no solution; part the colliders that squeeze the body flat".into())
            })?;
            let steps: Vec<DVec3> = touches.iter().zip(&dents).map(|(touch, dent)| dent - touch.dent()).collect();
            let longest = |vectors: &[DVec3]| vectors.iter().map(|vector| vector.length()).fold(0.0, f64::max);
            let is_done = round == rounds || (round > 1 && longest(&steps) <= TOLERANCE * longest(&dents) + ROUNDING);
            let share = if is_done { 1.0 } else { relaxation.share_of(&steps) };
            for ((touch, force), step) in touches.iter_mut().zip(forces).zip(steps) {
                (touch.force, touch.displacement) = (force, touch.displacement + step * share);
            }
            if is_done {
                break;
            }
            for (index, (axis, leeway)) in axes.iter_mut().zip(leeways).enumerate() {
                let force: DVec3 =
                    touches.iter().filter(|touch| touch.collider == index).map(|touch| touch.force).sum();
                if let Some(way) = force.try_normalize() {
                    *axis = leeway.turned(inward_normal(touches, &triangles, colliders[index].piece, index, way));
                }
            }
        }
        Ok(())
    }
}

/// How far the axis of a collider's dent may turn in one stride.
///
/// A dent that is shallower than the collider's thickness has one axis, whatever its past. A deeper one can have
/// several, and its axis turns only as the collider moves across it, so that it never jumps from one to another.
struct Leeway {
    /// The axis before the stride.
    axis: DVec3,
    /// In radians: for a deep dent, the travel across the axis over the depth plus the thickness.
    angle: f64,
}

impl Leeway {
    fn of(touching: &Touching, index: usize, collider: &Passing, travel: DVec3) -> Self {
        let depth = touching.pushed_by(index).map(|touch| touch.dent().length()).fold(0.0, f64::max);
        let (axis, thickness) = (touching.axes[index], collider.thickness.unwrap_or(f64::INFINITY));
        Self {
            axis,
            angle: travel.cross(axis).length() / (depth + thickness) + 2.0 * (1.0 - depth / thickness).max(0.0),
        }
    }

    /// The axis that is nearest to `normal`.
    fn turned(&self, normal: DVec3) -> DVec3 {
        (self.axis + (normal - self.axis).clamp_length_max(self.angle)).normalize_or(normal)
    }
}

/// For each collider, the sites that are in it, or on a triangle that it pushes or pierces. Also finds buried colliders.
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
        let mut pushed = vec![false; held.len()];
        touching.pushed_by(index).for_each(|touch| pushed[touch.site as usize] = true);
        let is_pushed = |triangle: &[u32; 3]| triangle.iter().any(|&site| pushed[site as usize]);
        let watched =
            collider.piece.net.iter().filter(|triangle| is_pushed(triangle) || collider.pierces(corners(triangle)));
        watched.flatten().for_each(|&site| wanted[site as usize] = true);
        for ((wanted, &place), &held) in wanted.iter_mut().zip(&places).zip(held) {
            *wanted = !held && (*wanted || collider.gap(place).0 < -ROUNDING);
        }
    }
    wanted
}

/// Aitken's relaxation. It damps planes that rock, and hurries those that creep.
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
