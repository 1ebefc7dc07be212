//! The slowest and the fastest vibration of a body at rest, from which its damping and its step follow.

use super::problem::Problem;
use crate::linalg::vector::{dot, max_norm, scale};
use crate::linalg::{Accuracy, Precision, Purpose};
use crate::solve::{Preconditioner, random_force};
use glam::DVec3;

const SLOW_ITERATIONS: usize = 10;
const FAST_ITERATIONS: usize = 40;

/// Power iteration comes at the fastest from below.
const FAST_MARGIN: f64 = 1.05;

/// In rad/s, by inverse iteration. Rigid motions are no vibrations. It is infinite if the body cannot vibrate.
pub fn slowest(problem: &Problem) -> f64 {
    let objective = problem.objective();
    let nodes = &problem.model.nodes;
    let mut factor = Preconditioner::new(nodes, Precision::Single, Purpose::Many);
    if !factor.refresh(&objective, &vec![DVec3::ZERO; nodes.count()], true) {
        return f64::INFINITY;
    }
    let mut force = random_force(&objective, &mut fastrand::Rng::with_seed(1));
    let mut square = f64::NAN;
    for _ in 0..SLOW_ITERATIONS {
        let mut shape = factor.solve(&objective, force.clone(), Accuracy::Within(0.1));
        let size = max_norm(&shape);
        scale(&mut shape, 1.0 / size);
        let energy = dot(&force, &shape) / size;
        force = shape.iter().zip(problem.masses()).map(|(shape, mass)| shape * mass).collect();
        square = energy / dot(&force, &shape);
    }
    if square > 0.0 { square.sqrt() } else { f64::INFINITY }
}

/// In rad/s. `problem` has no holds.
pub fn fastest(problem: &Problem) -> f64 {
    let objective = problem.objective();
    let rest = objective.at(vec![DVec3::ZERO; problem.forces.len()]);
    let mut shape = random_force(&objective, &mut fastrand::Rng::with_seed(1));
    let mut square = 0.0;
    for _ in 0..FAST_ITERATIONS {
        let force = objective.curvature(&rest, &shape);
        let stiffness = dot(&force, &shape);
        shape = force.iter().zip(problem.masses()).map(|(force, mass)| force / mass).collect();
        square = dot(&force, &shape) / stiffness;
        let size = max_norm(&shape);
        scale(&mut shape, 1.0 / size);
    }
    FAST_MARGIN * square.sqrt()
}
