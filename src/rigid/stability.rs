//! The longest stable step for a body that touches at given points.
//!
//! Semi-implicit Euler on M a = -K x - C v is stable while dt^2 K + 2 dt C < 4 M. Here K = ks G and C = kd G, where G
//! sums J^T (n n^T + s (I - n n^T)) J over the points, with J the map from the body's velocities to the point's and s
//! the anchor's share. The largest eigenvalue of M^-1 G is at most the mean of the six plus sqrt(5) standard
//! deviations, and both follow from two traces.

use crate::contact::ANCHOR_SHARE;
use crate::mesh::{cross_matrix, outer, trace};
use glam::{DMat3, DVec3};

/// The Gram matrix G of a body's contact Jacobians, kept as sums over its points.
#[derive(Clone, Copy)]
pub struct ContactGram {
    pub points: f64,
    weight: f64,
    arms: DVec3,
    arm_squares: DMat3,
    /// The blocks of the sum of (n, r x n)(n, r x n)^T.
    linear: DMat3,
    coupling: DMat3,
    angular: DMat3,
}

impl ContactGram {
    pub const NONE: Self = Self {
        points: 0.0,
        weight: 0.0,
        arms: DVec3::ZERO,
        arm_squares: DMat3::ZERO,
        linear: DMat3::ZERO,
        coupling: DMat3::ZERO,
        angular: DMat3::ZERO,
    };

    /// Counts a point whose constants are `weight` times the body's own.
    #[inline]
    pub fn add(&mut self, arm: DVec3, normal: DVec3, weight: f64) {
        let lever = arm.cross(normal);
        self.points += 1.0;
        self.weight += weight;
        self.arms += weight * arm;
        self.arm_squares += outer(weight * arm, arm);
        self.linear += outer(weight * normal, normal);
        self.coupling += outer(weight * lever, normal);
        self.angular += outer(weight * lever, lever);
    }

    /// A bound on the largest eigenvalue of M^-1 G, in 1/kg.
    pub fn mobility(&self, inverse_mass: f64, inverse_inertia: &DMat3) -> f64 {
        if self.weight == 0.0 {
            return 0.0;
        }
        let blend = |normal: DMat3, every_way: DMat3| normal * (1.0 - ANCHOR_SHARE) + every_way * ANCHOR_SHARE;
        let linear = blend(self.linear, DMat3::IDENTITY * self.weight) * inverse_mass;
        let coupling = blend(self.coupling, cross_matrix(self.arms));
        let turning = DMat3::IDENTITY * trace(self.arm_squares) - self.arm_squares;
        let angular = *inverse_inertia * blend(self.angular, turning);
        let squares = inner(&linear, &linear)
            + 2.0 * inverse_mass * inner(&coupling, &(*inverse_inertia * coupling))
            + inner(&angular, &angular.transpose());
        let mean = (trace(linear) + trace(angular)) / 6.0;
        mean + (5.0 * (squares / 6.0 - mean * mean).max(0.0)).sqrt()
    }
}

fn inner(a: &DMat3, b: &DMat3) -> f64 {
    a.x_axis.dot(b.x_axis) + a.y_axis.dot(b.y_axis) + a.z_axis.dot(b.z_axis)
}
