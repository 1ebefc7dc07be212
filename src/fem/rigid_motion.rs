//! The rigid part of a motion, piece by piece.

use super::model::Model;
use crate::linalg::mat3::matrix;
use crate::linalg::svd::Svd;
use crate::mesh::{cross_matrix, outer, trace};
use glam::{DMat3, DVec3};

/// The angular velocity of the rigid motion of `nodes` that has the angular momentum of `velocity`, at `u`.
pub fn spin(model: &Model, nodes: &[usize], u: &[DVec3], velocity: &[DVec3]) -> DVec3 {
    let (origin, drift) = (model.rest[nodes[0]] + u[nodes[0]], velocity[nodes[0]]);
    let (mut mass, mut moment, mut momentum, mut angular) = (0.0, DVec3::ZERO, DVec3::ZERO, DVec3::ZERO);
    let mut spread = DMat3::ZERO;
    for &node in nodes {
        let (arm, volume) = (model.rest[node] + u[node] - origin, model.volumes[node]);
        let (own, weighted) = (velocity[node] - drift, arm * volume);
        mass += volume;
        moment += weighted;
        momentum += own * volume;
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

/// The displacement nearest to `to`, in the norm of the masses, in which each piece has the shape that it has at `from`.
pub fn nearest_rigid_motion(model: &Model, from: &[DVec3], to: &[DVec3]) -> Vec<DVec3> {
    let mut u = from.to_vec();
    for nodes in &model.pieces {
        let [center, before, after] = [&model.rest[..], from, to].map(|it| mean(model, nodes, |node| it[node]));
        let arm = |node: usize| (model.rest[node] - center) + (from[node] - before);
        let spread =
            |&node: &usize| outer((model.rest[node] - center) + (to[node] - after), arm(node)) * model.volumes[node];
        // The rotation of the polar decomposition (Kabsch 1976).
        let spread = nodes.iter().map(spread).sum::<DMat3>() / (model.volume * model.diagonal.powi(2));
        let svd = Svd::new(&matrix!(i, j => spread.col(j)[i]), model.dimension() == 2);
        let turn = DMat3::from_cols_array_2d(&svd.v.times_transposed(&svd.u).0);
        for &node in nodes {
            u[node] += (after - before) + (turn - DMat3::IDENTITY) * arm(node);
        }
    }
    u
}

/// Weighted by mass.
pub fn mean(model: &Model, nodes: &[usize], of: impl Fn(usize) -> DVec3) -> DVec3 {
    let moment: DVec3 = nodes.iter().map(|&node| of(node) * model.volumes[node]).sum();
    moment / nodes.iter().map(|&node| model.volumes[node]).sum::<f64>()
}
