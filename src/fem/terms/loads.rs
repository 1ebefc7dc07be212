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

    fn add_load_sizes(&self, _: &[DVec3], sizes: &mut [f64]) {
        sizes.iter_mut().zip(&*self.0).for_each(|(size, force)| *size += force.length());
    }

    fn add_dead_loads(&self, forces: &mut [DVec3]) {
        add_scaled(forces, 1.0, &self.0);
    }
}
