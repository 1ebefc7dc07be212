//! The linear complementarity problem of planes that push on elastic points: force >= 0, gap >= 0, force gap = 0.

use crate::mesh::blend;
use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use glam::DVec3;

/// Lengths below this share of the diagonal are rounding.
pub const ROUNDING: f64 = 1e-12;
/// Shares by which the diagonal is raised, so that coincident planes share their force. Collocation is not quite
/// symmetric, so nearly coincident planes can make pivoting cycle, and then the next share is tried.
const REGULARISATIONS: [f64; 3] = [1e-7, 1e-3, 3e-2];
/// The most block pivots in a row that do not lower the number of infeasible planes.
const MAX_STALLS: usize = 3;

/// A plane that a weighted mean of three points may not pass.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    pub slots: [usize; 3],
    pub weights: DVec3,
    pub normal: DVec3,
    /// The gap if no force acts.
    pub gap: f64,
}

impl Plane {
    /// How much the gap grows when the points move.
    fn gap_change(&self, moves: &[DVec3]) -> f64 {
        self.normal.dot(blend(self.slots.map(|slot| moves[slot]), self.weights))
    }

    /// The force on each of its points, for a unit force in all.
    fn shares(&self) -> impl Iterator<Item = (usize, DVec3)> {
        let weighted = self.slots.into_iter().zip(self.weights.to_array());
        weighted.filter(|share| share.1 > 0.0).map(|(slot, weight)| (slot, self.normal * weight))
    }

    /// How all points move under its unit force.
    fn moves(&self, compliance: &Mat<f64>) -> Vec<DVec3> {
        let mut moves = vec![DVec3::ZERO; compliance.nrows() / 3];
        for (slot, force) in self.shares() {
            let [x, y, z] = [0, 1, 2].map(|axis| compliance.col_as_slice(3 * slot + axis).as_chunks::<3>().0);
            for (((moved, &x), &y), &z) in moves.iter_mut().zip(x).zip(y).zip(z) {
                *moved += blend([x.into(), y.into(), z.into()], force);
            }
        }
        moves
    }
}

/// The force on each point and how far it moves. `is_active` is a guess at the active set, and is corrected.
pub fn solve_lcp(planes: &[Plane], compliance: &Mat<f64>, is_active: &mut [bool]) -> Option<(Vec<DVec3>, Vec<DVec3>)> {
    REGULARISATIONS.into_iter().find_map(|share| pivot(planes, compliance, share, is_active))
}

/// Judice and Pires's block pivoting: every infeasible plane is pivoted while that lowers their number, and
/// otherwise only the last, which is Murty's rule and cannot cycle on a positive definite matrix.
fn pivot(
    planes: &[Plane],
    compliance: &Mat<f64>,
    share: f64,
    is_active: &mut [bool],
) -> Option<(Vec<DVec3>, Vec<DVec3>)> {
    let mut unit_moves = vec![Vec::new(); planes.len()];
    let mut fewest = usize::MAX;
    let mut stalls_left = MAX_STALLS;
    for _ in 0..100 + 10 * planes.len() {
        let active: Vec<usize> = (0..planes.len()).filter(|&i| is_active[i]).collect();
        for &i in &active {
            if unit_moves[i].is_empty() {
                unit_moves[i] = planes[i].moves(compliance);
            }
        }
        let entry = |i: usize, j: usize| {
            planes[active[i]].gap_change(&unit_moves[active[j]]) * (1.0 + share * f64::from(i == j))
        };
        let matrix = Mat::from_fn(active.len(), active.len(), entry);
        let sizes = matrix.partial_piv_lu().solve(Col::from_fn(active.len(), |i| -planes[active[i]].gap));
        if !sizes.is_all_finite() {
            return None;
        }
        let mut forces = vec![DVec3::ZERO; compliance.nrows() / 3];
        let mut moves = forces.clone();
        let mut pulls = vec![false; planes.len()];
        for (&i, &size) in active.iter().zip(sizes.iter()) {
            planes[i].shares().for_each(|(slot, share)| forces[slot] += share * size);
            moves.iter_mut().zip(&unit_moves[i]).for_each(|(moved, unit)| *moved += unit * size);
            pulls[i] = size < 0.0;
        }
        let is_infeasible =
            |&i: &usize| if is_active[i] { pulls[i] } else { planes[i].gap + planes[i].gap_change(&moves) < -ROUNDING };
        let infeasible: Vec<usize> = (0..planes.len()).filter(is_infeasible).collect();
        if infeasible.is_empty() {
            return Some((forces, moves));
        }
        (fewest, stalls_left) = if infeasible.len() < fewest {
            (infeasible.len(), MAX_STALLS)
        } else {
            (fewest, stalls_left.saturating_sub(1))
        };
        infeasible
            .iter()
            .rev()
            .take(if stalls_left > 0 { infeasible.len() } else { 1 })
            .for_each(|&i| is_active[i] ^= true);
    }
    None
}
