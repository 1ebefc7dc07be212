//! The potential weight / 2 |u - goal|^2 in the norm of the masses: the inertia of a time step, or a proximal term.

use crate::linalg::Submatrix;
use crate::solve::{NodeScale, Signature, Term, Value};
use glam::DVec3;

pub struct Inertia {
    /// Each node's mass times the weight, in N/m.
    stiffness: Vec<f64>,
    goal: Vec<DVec3>,
}

impl Inertia {
    /// `weight` is in 1 / s^2.
    pub fn new(masses: impl Iterator<Item = f64>, weight: f64, goal: Vec<DVec3>) -> Self {
        Self { stiffness: masses.map(|mass| mass * weight).collect(), goal }
    }
}

impl Term for Inertia {
    fn evaluate(&self, u: &[DVec3], gradient: &mut [DVec3]) -> Value {
        let mut doubled = 0.0;
        for (((entry, &u), &goal), stiffness) in gradient.iter_mut().zip(u).zip(&self.goal).zip(&self.stiffness) {
            let force = (u - goal) * stiffness;
            *entry += force;
            doubled += force.dot(u - goal);
        }
        Value::exact(doubled / 2.0)
    }

    fn add_hessian(&self, _: &[DVec3], _: f64, matrix: &mut Submatrix) {
        for (node, &stiffness) in self.stiffness.iter().enumerate() {
            matrix.add_to_diagonal(node, DVec3::splat(stiffness));
        }
    }

    fn sign(&self, signature: &mut Signature) {
        signature.require("inertia");
        signature.scale_with(self.stiffness.iter().sum());
    }

    fn is_quadratic(&self) -> bool {
        true
    }

    fn add_load_sizes(&self, u: &[DVec3], sizes: &mut [f64]) {
        for (((size, u), goal), stiffness) in sizes.iter_mut().zip(u).zip(&self.goal).zip(&self.stiffness) {
            *size += u.distance(*goal) * stiffness;
        }
    }

    fn add_scales(&self, scales: &mut [NodeScale]) {
        scales.iter_mut().zip(&self.stiffness).for_each(|(scale, stiffness)| scale.inertia += stiffness);
    }
}
