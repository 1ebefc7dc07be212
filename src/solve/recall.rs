//! Predicts how a body follows its constraints from how it has followed them lately.
//!
//! The displacement is taken for a smooth function of the targets, and earlier answers for samples of it. It is fitted
//! by kernel ridge regression. With a and b the ways from the present targets to two others, and x = a . b / L^2, the
//! kernel x + x^2 + x^3 is that of a cubic which bends over the length L. That knows the present Hessian better than
//! an old factor does, and the curve of the path too.

use super::objective::Objective;
use super::tolerance;
use crate::linalg::vector::add_scaled;
use glam::DVec3;
use nalgebra::{DMatrix, DVector};
use std::collections::VecDeque;
use std::sync::Arc;

/// How many earlier moves it draws on.
const MEMORY: usize = 12;

/// L, in sizes of the body.
const BENDING_LENGTH: f64 = 2.0;

/// An answer is taken to be off that function by this share of the tolerance, and of what the last prediction missed.
/// So it smooths more where friction or loads move the body too.
const NOISE: f64 = 0.1;

#[derive(Clone, Default)]
pub struct Recall {
    /// The newest first.
    moves: VecDeque<Arc<Move>>,
}

pub struct Move {
    pub of_targets: DVector<f64>,
    pub of_nodes: Vec<DVec3>,
    /// How far any node was from its prediction.
    pub miss: f64,
}

impl Recall {
    pub fn clear(&mut self) {
        self.moves.clear();
    }

    pub fn remember(&mut self, latest: Move) {
        self.moves.truncate(MEMORY - 1);
        self.moves.push_front(Arc::new(latest));
    }

    /// Takes as much of the `shift` from `u` as it can explain, and adds the body's move for that to `step`.
    pub fn explain(&self, objective: &Objective, u: &[DVec3], shift: &mut DVector<f64>, step: &mut [DVec3]) {
        let Some(latest) = self.moves.front() else { return };
        let back = |way: &mut DVector<f64>, earlier: &Arc<Move>| {
            *way -= &earlier.of_targets;
            Some(way.clone())
        };
        let ways: Vec<_> = self.moves.iter().scan(DVector::zeros(shift.len()), back).collect();
        // About how many targets move, which turns the square of a length into that of a way.
        let moving = shift.norm_squared() / shift.amax().powi(2);
        let bending =
            if objective.rotates() { 1.0 / (moving * (BENDING_LENGTH * objective.nodes.size).powi(2)) } else { 0.0 };
        let kernel = |product: f64| product * (1.0 + product * bending * (1.0 + product * bending));
        let noise = moving * (NOISE * (tolerance::distance(&objective.nodes, u) + latest.miss)).powi(2);

        let count = ways.len();
        let mut normal = DMatrix::from_fn(count, count, |i, j| kernel(ways[i].dot(&ways[j])));
        for (age, square) in ways.iter().map(DVector::norm_squared).enumerate() {
            // The next power stands for all that a cubic leaves out.
            normal[(age, age)] += noise + square * ((square * bending).powi(3) + 1e-12);
        }
        let Some(normal) = normal.cholesky() else { return };
        let weights = normal.solve(&DVector::from_fn(count, |age, _| kernel(ways[age].dot(shift))));
        // Each way back is made of all the moves since.
        let mut weight = 0.0;
        for (earlier, own) in self.moves.iter().zip(weights.as_slice()).rev() {
            weight -= own;
            shift.axpy(-weight, &earlier.of_targets, 1.0);
            add_scaled(step, weight, &earlier.of_nodes);
        }
    }
}
