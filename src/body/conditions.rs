//! What acts on a body from outside, and where it is measured.

use super::hold::Hold;
use super::load::Load;
use crate::contact::Collider;
use crate::frame::Measurements;
use glam::DVec3;
use std::sync::Arc;

/// Everything that acts on a body from outside, resolved to its nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conditions {
    /// Metres per second squared.
    pub gravity: DVec3,
    /// Pins, then handles. Each direction of a node obeys the last that holds it.
    pub holds: Vec<Hold>,
    pub loads: Vec<Load>,
    pub gauges: Vec<Gauge>,
    pub colliders: Vec<Collider>,
}

/// A place where the body is measured and not held.
#[derive(Clone, Debug, PartialEq)]
pub struct Gauge {
    pub name: String,
    pub nodes: Arc<[u32]>,
}

impl Gauge {
    /// Adds its columns, which are means over its nodes.
    pub fn report(&self, displacement: DVec3, von_mises: f64, row: &mut Measurements) {
        row.push_vector(&format!("{}.displacement", self.name), displacement);
        row.push(format!("{}.von_mises", self.name), von_mises);
    }
}
