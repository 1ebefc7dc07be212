//! The slowest and the fastest vibration of a body at rest, from which its damping and its step follow.

use super::preconditioner::Preconditioner;
use super::problem::Problem;
use super::stability::random_force;
use super::vector::{dot, longest, scale};
use glam::DVec3;

const SLOW_ITERATIONS: usize = 10;
const FAST_ITERATIONS: usize = 40;

/// Power iteration comes at the fastest from below.
const FAST_MARGIN: f64 = 1.05;

/// In rad/s, by inverse iteration. Rigid motions are no vibrations. It is infinite if the body cannot vibrate.
pub fn slowest(problem: &Problem) -> f64 {
    let (mut factor, rest) = (Preconditioner::default(), vec![DVec3::ZERO; problem.forces.len()]);
    if !factor.refresh(problem, &rest, true) {
        return f64::INFINITY;
    }
    let (mut force, mut square) = (random_force(problem, &mut fastrand::Rng::with_seed(1)), f64::NAN);
    for _ in 0..SLOW_ITERATIONS {
        let mut shape = factor.solve(problem, &force);
        let size = longest(&shape);
        scale(&mut shape, 1.0 / size);
        let energy = dot(&force, &shape) / size;
        force = shape.iter().enumerate().map(|(node, &shape)| shape * problem.mass(node)).collect();
        square = energy / dot(&force, &shape);
    }
    if square > 0.0 { square.sqrt() } else { f64::INFINITY }
}

/// In rad/s. `problem` has no holds.
pub fn fastest(problem: &Problem) -> f64 {
    let rest = problem.at(vec![DVec3::ZERO; problem.forces.len()]);
    let (mut shape, mut square) = (random_force(problem, &mut fastrand::Rng::with_seed(1)), 0.0);
    for _ in 0..FAST_ITERATIONS {
        let force = problem.curvature(&rest, &shape);
        let stiffness = dot(&force, &shape);
        shape = force.iter().enumerate().map(|(node, &force)| force / problem.mass(node)).collect();
        square = dot(&force, &shape) / stiffness;
        let size = longest(&shape);
        scale(&mut shape, 1.0 / size);
    }
    FAST_MARGIN * square.sqrt()
}
