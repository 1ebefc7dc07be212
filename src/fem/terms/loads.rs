//! Gravity and loads of fixed direction: the potential -f . u.

use crate::linalg::vector::{add_scaled, dot};
use crate::solve::{Term, Value};
use glam::DVec3;
use std::sync::Arc;

pub struct DeadLoads(pub Arc<[DVec3]>);

impl Term for DeadLoads {
    fn evaluate(&self, u: &[DVec3], gradient: &mut [DVec3]) -> Value {
        add_scaled(gradient, -1.0, &self.0);
        Value::exact(-dot(&self.0, u))
    }

    fn is_quadratic(&self) -> bool {
        true
    }

    fn load(&self, _: &[DVec3]) -> f64 {
        self.0.iter().map(|force| force.length()).sum()
    }

    fn add_dead_loads(&self, forces: &mut [DVec3]) {
        add_scaled(forces, 1.0, &self.0);
    }
}
