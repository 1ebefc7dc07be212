//! Telling a minimum from a saddle without a new factorisation.
//!
//! Lanczos's method on the pencil (H, M), where H is the Hessian now and M the factorised matrix, finds the mode
//! that has lost most stiffness since. A negative ratio means a saddle, and a small one that M is too stiff to
//! be trusted about the distance that is left.
//!
//! On two levels a solve with M is only rough. It then serves to propose shapes, which M itself measures.

use super::objective::{Objective, Point};
use super::preconditioner::Preconditioner;
use crate::linalg::Accuracy;
use crate::linalg::vector::{add_scaled, dot, scale};
use glam::DVec3;
use nalgebra::DMatrix;

pub struct Mode {
    /// v^T H v / v^T M v
    pub ratio: f64,
    /// v, with v^T M v = 1.
    pub shape: Vec<DVec3>,
    /// M v
    pub force: Vec<DVec3>,
    /// The multiple of the start's force whose answer has a like size.
    pub gain: f64,
}

/// The first shape is the answer to `force`, plus any mode that is `known`.
pub struct Start<'a> {
    pub force: Vec<DVec3>,
    pub accuracy: Accuracy,
    pub known: Option<&'a Mode>,
}

/// Seeded white noise on the directions that are not held exactly. Through the factor it becomes a mix of soft modes.
pub fn random_force(objective: &Objective, random: &mut fastrand::Rng) -> Vec<DVec3> {
    let depth = if objective.nodes.dimension() == 3 { 1.0 } else { 0.0 };
    let mut draw = || f64::from(random.i32(..));
    let mut force: Vec<DVec3> =
        objective.nodes.rest.iter().map(|_| DVec3::new(draw(), draw(), draw() * depth)).collect();
    objective.project(&mut force);
    force
}

/// The weakest mode in the Krylov space of `start`, which grows until `enough(its size, the ratio)`.
/// `None` if the body cannot move at all.
pub fn weakest_mode(
    objective: &Objective,
    at: &Point,
    preconditioner: &mut Preconditioner,
    Start { mut force, accuracy, mut known }: Start,
    enough: impl Fn(usize, f64) -> bool,
) -> Option<Mode> {
    let (mut shapes, mut forces): (Vec<Vec<DVec3>>, Vec<Vec<DVec3>>) = (Vec::new(), Vec::new());
    let mut projected = DMatrix::zeros(0, 0);
    let (mut weakest, mut gain) = (None, None);
    loop {
        let mut shape;
        if preconditioner.inverse().is_direct() {
            known.take().into_iter().for_each(|known| add_scaled(&mut force, 1.0, &known.force));
            shape = preconditioner.solve(objective, force.clone(), accuracy);
        } else {
            shape = preconditioner.solve(objective, force, accuracy);
            known.take().into_iter().for_each(|known| add_scaled(&mut shape, 1.0, &known.shape));
            objective.project(&mut shape);
            for (earlier, force) in shapes.iter().zip(&forces) {
                let share = dot(force, &shape);
                add_scaled(&mut shape, -share, earlier);
            }
            force = preconditioner.times(objective, &shape);
        }
        let count = shapes.len();
        let norm = dot(&shape, &force).sqrt();
        // Below this the new direction is the error of the finite difference, and the space is complete.
        if !norm.is_normal() || (count > 0 && norm < 1e-4) {
            break;
        }
        gain.get_or_insert(1.0 / norm);
        scale(&mut shape, 1.0 / norm);
        scale(&mut force, 1.0 / norm);
        let mut next = objective.curvature(at, &shape);
        shapes.push(shape);
        forces.push(force);
        projected.resize_mut(count + 1, count + 1, 0.0);
        for (index, (shape, force)) in shapes.iter().zip(&forces).enumerate() {
            projected[(count, index)] = dot(shape, &next);
            add_scaled(&mut next, -projected[(count, index)], force);
        }
        let eigen = projected.clone().try_symmetric_eigen(f64::EPSILON, 1000)?;
        let (lowest, ratio) = eigen.eigenvalues.argmin();
        weakest = Some((ratio, eigen.eigenvectors.column(lowest).into_owned()));
        if enough(count + 1, ratio) {
            break;
        }
        force = next;
    }
    let (ratio, weights) = weakest?;
    let combine = |basis: &[Vec<DVec3>]| {
        let mut sum = vec![DVec3::ZERO; at.u.len()];
        basis.iter().zip(&weights).for_each(|(vector, &weight)| add_scaled(&mut sum, weight, vector));
        sum
    };
    Some(Mode { ratio, shape: combine(&shapes), force: combine(&forces), gain: gain? })
}
