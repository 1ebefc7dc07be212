//! The rigid part of a motion of one piece.

use super::objective::Objective;
use crate::linalg::mat3::matrix;
use crate::linalg::svd::Svd;
use crate::mesh::{cross_matrix, outer, trace};
use glam::{DMat3, DVec3};

/// The angular velocity of the rigid motion of `piece` that has the angular momentum of `velocity`, at `u`.
pub fn spin(objective: &Objective, piece: &[usize], u: &[DVec3], velocity: &[DVec3]) -> DVec3 {
    let rest = &objective.nodes.rest;
    let scales = objective.scales();
    let origin = rest[piece[0]] + u[piece[0]];
    let drift = velocity[piece[0]];
    let mut mass = 0.0;
    let mut moment = DVec3::ZERO;
    let mut momentum = DVec3::ZERO;
    let mut angular = DVec3::ZERO;
    let mut spread = DMat3::ZERO;
    for &node in piece {
        let arm = rest[node] + u[node] - origin;
        let own_mass = scales[node].mass;
        let own = velocity[node] - drift;
        let weighted = arm * own_mass;
        mass += own_mass;
        moment += weighted;
        momentum += own * own_mass;
        angular += weighted.cross(own);
        spread += outer(weighted, arm);
    }
    // From the first node to the centre of mass.
    spread -= outer(moment, moment / mass);
    angular -= moment.cross(momentum / mass);
    let size = trace(spread);
    let spin = (DMat3::IDENTITY - spread / size).inverse() * (angular / size);
    if spin.is_finite() { spin } else { DVec3::ZERO }
}

/// The mean of the rotations exp(t `turn`) for t from 0 to 1. It takes the velocity of a point of a turning body to
/// that point's displacement.
pub fn mean_rotation(turn: DVec3) -> DMat3 {
    let (axis, angle) = turn.normalize_and_length();
    if angle == 0.0 {
        return DMat3::IDENTITY;
    }
    let cross = cross_matrix(axis);
    DMat3::IDENTITY + cross * (2.0 * (angle / 2.0).sin().powi(2) / angle) + cross * cross * (1.0 - angle.sin() / angle)
}

/// Gives `piece` in `u` the shape that it has at `shape`, and moves it as little as it can in the norm of the masses.
pub fn fit_shape(objective: &Objective, piece: &[usize], shape: &[DVec3], u: &mut [DVec3]) {
    let rest = &objective.nodes.rest;
    let scales = objective.scales();
    let [center, before, after] = [rest, shape, &*u].map(|vector| mean(objective, piece, vector));
    let arm = |node: usize| (rest[node] - center) + (shape[node] - before);
    let spread = |&node: &usize| outer((rest[node] - center) + (u[node] - after), arm(node)) * scales[node].mass;
    // The rotation of the polar decomposition (Kabsch 1976).
    let spread = piece.iter().map(spread).sum::<DMat3>();
    let spread = spread / trace(spread.transpose() * spread).sqrt();
    let svd = Svd::new(&matrix!(i, j => spread.col(j)[i]), objective.nodes.dimension() == 2);
    let turn = DMat3::from_cols_array_2d(&svd.v.times_transposed(&svd.u).0);
    for &node in piece {
        u[node] = shape[node] + (after - before) + (turn - DMat3::IDENTITY) * arm(node);
    }
}

/// Weighted by mass.
pub fn mean(objective: &Objective, piece: &[usize], vector: &[DVec3]) -> DVec3 {
    let mass = |&node: &usize| objective.scales()[node].mass;
    piece.iter().map(|node| vector[*node] * mass(node)).sum::<DVec3>() / piece.iter().map(mass).sum::<f64>()
}
