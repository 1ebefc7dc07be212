//! Frictionless contact with colliders, which push and never pull.
//!
//! Each collider is replaced, for each site near it, by its tangent plane. The forces then solve a linear
//! complementarity problem: force >= 0, gap >= 0, and one of them zero. The planes are laid again where the sites
//! have gone, until nothing moves. The result is a stable equilibrium on the collider's true shape.

use super::capacitance::Capacitance;
use super::piece::Piece;
use super::reference::Reference;
use super::response::Response;
use crate::body::{Failure, Watch};
use crate::contact::Placed;
use crate::mesh::blend;
use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use glam::DVec3;

/// Contact has settled when no site moves by more than this share of the largest displacement.
const TOLERANCE: f64 = 1e-6;
const MAX_ROUNDS: usize = 5000;
/// On the way to a collider's new place, contact need only stay on the right side of it.
const ROUNDS_ON_THE_WAY: usize = 4;
/// A collider moves by at most this share of its thickness at a time, so that it does not jump over the surface.
const STRIDE: f64 = 0.5;
const MAX_STRIDES: f64 = 64.0;
/// Lengths below this share of the diagonal are rounding.
const ROUNDING: f64 = 1e-12;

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

/// A collider where it is now.
pub struct Obstacle {
    pub placed: Placed,
    /// How far it has moved since the last solution, in metres.
    pub travel: DVec3,
}

impl Obstacle {
    /// The distance from its centre to its surface, in metres; infinite for a half-space.
    pub fn thickness(&self) -> f64 {
        Some(-self.placed.distance(self.placed.center).0).filter(|&depth| depth > 0.0).unwrap_or(f64::INFINITY)
    }

    /// The gap and the normal at a point of `piece`, with this share of the travel still to go.
    fn gap(&self, piece: &Piece, point: DVec3, to_go: f64) -> (f64, DVec3) {
        let (distance, normal) = self.placed.distance(piece.world_from_own(point) + self.travel * to_go);
        (distance / piece.size, normal)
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
    /// The sites that are pushed, found by starting from those of the last solution. Held sites are left out.
    pub fn resolve(mut self, before: &[Touch]) -> Result<Vec<Touch>, Failure> {
        let layout = self.reference.layout.clone();
        let untouched = self.untouched.whole(&layout.pinned).0;
        let mut held = vec![false; untouched.len()];
        self.capacitance.ties.iter().for_each(|tie| held[tie.row / 3] = true);
        let kept = before.iter().filter(|touch| !held[touch.site as usize] && touch.collider < self.obstacles.len());
        let mut touches: Vec<Touch> =
            kept.map(|&touch| Touch { untouched: untouched[touch.site as usize], ..touch }).collect();
        let strides = self.obstacles.iter().map(|obstacle| obstacle.travel.length() / (STRIDE * obstacle.thickness()));
        let strides = strides.fold(1.0, f64::max).min(MAX_STRIDES).ceil();
        for to_go in (0..strides as usize).rev().map(|left| left as f64 / strides) {
            loop {
                self.settle(&mut touches, to_go)?;
                let entered = self.entered(&touches, &untouched, &held, to_go)?;
                if entered.is_empty() {
                    break;
                }
                touches.extend(entered);
            }
            touches.retain(|touch| touch.force != DVec3::ZERO);
        }
        Ok(touches)
    }

    /// The sites that lie in a collider and are not among `touches`.
    fn entered(
        &mut self,
        touches: &[Touch],
        untouched: &[DVec3],
        held: &[bool],
        to_go: f64,
    ) -> Result<Vec<Touch>, Failure> {
        let at_rest = vec![0.0; self.capacitance.ties.len()];
        let response = self.capacitance.solve(self.reference, &at_rest, &[], &pushes(touches), self.watch)?;
        let layout = &self.reference.layout;
        let dent = response.whole(&layout.pinned).0;
        let mut entered = Vec::new();
        for (collider, obstacle) in self.obstacles.iter().enumerate() {
            let mut skipped = held.to_vec();
            touches
                .iter()
                .filter(|touch| touch.collider == collider)
                .for_each(|touch| skipped[touch.site as usize] = true);
            for site in (0..held.len()).filter(|&site| !skipped[site]) {
                let (untouched, displacement) = (untouched[site], untouched[site] + dent[site]);
                if obstacle.gap(&layout.piece, layout.piece.sites[site] + displacement, to_go).0 < -ROUNDING {
                    entered.push(Touch { site: site as u32, collider, force: DVec3::ZERO, displacement, untouched });
                }
            }
        }
        Ok(entered)
    }

    /// Finds the forces on `touches` that keep them out of their colliders.
    fn settle(&mut self, touches: &mut [Touch], to_go: f64) -> Result<(), Failure> {
        if touches.is_empty() {
            return Ok(());
        }
        let sites: Vec<u32> = touches.iter().map(|touch| touch.site).collect();
        let compliance = self.capacitance.compliance(self.reference, &sites, self.watch)?;
        let piece = &self.reference.layout.piece;
        let mut pressing = vec![true; touches.len()];
        for round in 1..=MAX_ROUNDS {
            if self.watch.wants_stop() {
                return Err(Failure::Interrupted);
            }
            let plane = |touch: &Touch| {
                let point = piece.sites[touch.site as usize] + touch.displacement;
                let (gap, normal) = self.obstacles[touch.collider].gap(piece, point, to_go);
                (gap + normal.dot(touch.untouched - touch.displacement), normal)
            };
            let (gaps, normals): (Vec<f64>, Vec<DVec3>) = touches.iter().map(plane).unzip();
            let Some(change) = press(touches, &compliance, &gaps, &normals, &mut pressing) else { break };
            let reach = touches.iter().map(|touch| touch.displacement.distance(touch.untouched)).fold(0.0, f64::max);
            if change <= TOLERANCE * reach + ROUNDING || (to_go > 0.0 && round == ROUNDS_ON_THE_WAY) {
                return Ok(());
            }
        }
        Err(Failure::Diverged(
            "contact with a collider does not settle; press less deep, use a larger probe, or part colliders that overlap"
                .into(),
        ))
    }
}

/// Each touched site with the force on it.
pub fn pushes(touches: &[Touch]) -> Vec<(u32, DVec3)> {
    touches.iter().filter(|touch| touch.force != DVec3::ZERO).map(|touch| (touch.site, touch.force)).collect()
}

/// Presses `touches` with planes whose `gaps` are those without contact. Returns how far any site moved.
fn press(
    touches: &mut [Touch],
    compliance: &Mat<f64>,
    gaps: &[f64],
    normals: &[DVec3],
    pressing: &mut [bool],
) -> Option<f64> {
    let count = touches.len();
    // Entry j * count + i is how site i moves under a unit force along normal j.
    let mut moves = Vec::with_capacity(count * count);
    for (j, normal) in normals.iter().enumerate() {
        let [x, y, z] = [0, 1, 2].map(|axis| compliance.col_as_slice(3 * j + axis).as_chunks::<3>().0);
        let columns = x.iter().zip(y).zip(z);
        moves.extend(columns.map(|((&x, &y), &z)| blend([x.into(), y.into(), z.into()], *normal)));
    }
    // The slightly heavier diagonal shares the force between two colliders that press a site alike.
    let opening =
        Mat::from_fn(count, count, |i, j| normals[i].dot(moves[j * count + i]) * if i == j { 1.0 + 1e-9 } else { 1.0 });
    let forces = complementary(&opening, gaps, pressing)?;
    let mut change: f64 = 0.0;
    for (i, touch) in touches.iter_mut().enumerate() {
        let displacement = touch.untouched + (0..count).map(|j| moves[j * count + i] * forces[j]).sum::<DVec3>();
        change = change.max(displacement.distance(touch.displacement));
        (touch.displacement, touch.force) = (displacement, normals[i] * forces[i]);
    }
    Some(change)
}

/// Solves f >= 0, gaps + opening f >= 0, one of each pair zero, starting from a guess at where f > 0.
///
/// Judice and Pires's block pivoting: every wrong guess is flipped while that lessens their number, and otherwise only
/// the last, which is Murty's rule and cannot cycle.
fn complementary(opening: &Mat<f64>, gaps: &[f64], pressing: &mut [bool]) -> Option<Vec<f64>> {
    const PATIENCE: usize = 3;
    let (mut fewest, mut patience) = (usize::MAX, PATIENCE);
    for _ in 0..100 + 10 * gaps.len() {
        let active: Vec<usize> = (0..gaps.len()).filter(|&i| pressing[i]).collect();
        let matrix = Mat::from_fn(active.len(), active.len(), |i, j| opening[(active[i], active[j])]);
        let solved = matrix.partial_piv_lu().solve(Col::from_fn(active.len(), |i| -gaps[active[i]]));
        if !solved.is_all_finite() {
            return None;
        }
        let mut forces = vec![0.0; gaps.len()];
        active.iter().zip(solved.iter()).for_each(|(&i, &force)| forces[i] = force);
        let gap = |i: usize| gaps[i] + active.iter().map(|&j| opening[(i, j)] * forces[j]).sum::<f64>();
        let is_wrong = |&i: &usize| if pressing[i] { forces[i] < 0.0 } else { gap(i) < -ROUNDING };
        let wrong: Vec<usize> = (0..gaps.len()).filter(is_wrong).collect();
        if wrong.is_empty() {
            return Some(forces);
        }
        (fewest, patience) =
            if wrong.len() < fewest { (wrong.len(), PATIENCE) } else { (fewest, patience.saturating_sub(1)) };
        wrong.iter().rev().take(if patience > 0 { wrong.len() } else { 1 }).for_each(|&i| pressing[i] ^= true);
    }
    None
}
