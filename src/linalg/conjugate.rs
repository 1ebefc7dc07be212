//! Conjugate gradients around a cycle.

use super::cycle::Cycle;
use super::matrix::BlockMatrix;
use super::vector::{add_scaled, dot, stepped};
use glam::DVec3;
use nalgebra::DMatrix;

/// The estimate of the spectrum draws on no more iterations than this.
const MOST_RITZ_VALUES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Converged,
    /// It met a direction whose curvature is not positive.
    Indefinite,
    Stopped,
}

pub struct Iterated {
    /// The last iterate, on which the force does positive work however it has ended.
    pub answer: Vec<DVec3>,
    pub ending: Ending,
    /// For each iteration, alpha and the beta that led to it.
    pub steps: Vec<[f64; 2]>,
}

/// Iterates from zero until the residual is this `share` of the force, in the norm of the cycle, or for as long as
/// `go_on(iterations, the share so far)`.
pub fn conjugate_gradients(
    matrix: &BlockMatrix,
    cycle: &mut Cycle,
    mut residual: Vec<DVec3>,
    share: f64,
    go_on: impl Fn(usize, f64) -> bool,
) -> Iterated {
    let mut answer = vec![DVec3::ZERO; residual.len()];
    let mut direction = answer.clone();
    let mut steps = Vec::new();
    let (mut first, mut last) = (None, f64::INFINITY);
    let ending = loop {
        let mut eased = residual.clone();
        cycle.solve(&mut eased);
        let square = dot(&eased, &residual);
        let first = *first.get_or_insert(square);
        if square <= share * share * first {
            break Ending::Converged;
        } else if !steps.is_empty() && !go_on(steps.len(), (square / first).sqrt()) {
            break Ending::Stopped;
        }
        let beta = square / std::mem::replace(&mut last, square);
        direction = stepped(&eased, beta, &direction);
        let force = matrix.times(&direction);
        let alpha = square / dot(&force, &direction);
        if !(alpha > 0.0 && alpha.is_finite()) {
            answer = if steps.is_empty() { eased } else { answer };
            break Ending::Indefinite;
        }
        add_scaled(&mut answer, alpha, &direction);
        add_scaled(&mut residual, -alpha, &force);
        steps.push([alpha, beta]);
    };
    Iterated { answer, ending, steps }
}

impl Iterated {
    /// The least eigenvalue of M^-1 A that it has met: that of Lanczos's matrix (Saad 2003, section 6.7.3).
    pub fn least_ratio(&self) -> f64 {
        let steps = &self.steps[..self.steps.len().min(MOST_RITZ_VALUES)];
        let root = DMatrix::from_fn(steps.len(), steps.len(), |row, column| match row.checked_sub(column) {
            Some(0) => steps[row][0].recip().sqrt(),
            Some(1) => (steps[row][1] / steps[column][0]).sqrt(),
            _ => 0.0,
        });
        if steps.is_empty() {
            1.0
        } else {
            (&root * root.transpose()).symmetric_eigenvalues().min().clamp(f64::EPSILON, 1.0)
        }
    }
}
