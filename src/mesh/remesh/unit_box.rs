//! The coordinates that meshing works in, which are the same for a shape at any size and place.

use crate::mesh::Bounds;
use glam::DVec3;

/// Coordinates are multiples of the inverse of this, so a rounding error in the input does not change them.
const STEPS: f64 = (1u64 << 32) as f64;

/// In these coordinates, points nearer than this to a plane, a line or each other are on it. It allows for files of
/// `f32`, or of six digits.
pub const TOLERANCE: f64 = 2e-6;

/// The shape's box is centred on the origin, and its longest side is 1.
#[derive(Clone, Copy)]
pub struct UnitBox {
    center: DVec3,
    pub length: f64,
    /// The length along each axis that takes the rounded box back to the true one.
    lengths: DVec3,
}

impl UnitBox {
    pub fn around(bounds: Bounds) -> Self {
        let length = bounds.size().max_element();
        let rounded = 2.0 * round(bounds.size() / (2.0 * length));
        let lengths = DVec3::select(rounded.cmpgt(DVec3::ZERO), bounds.size() / rounded, DVec3::splat(length));
        Self { center: bounds.center(), length, lengths }
    }

    pub fn to_unit(self, point: DVec3) -> DVec3 {
        round((point - self.center) / self.length)
    }

    pub fn to_world(self, point: DVec3) -> DVec3 {
        self.center + point * self.lengths
    }

    pub fn length_to_unit(self, length: f64) -> f64 {
        (length / self.length * STEPS).round() / STEPS
    }
}

fn round(point: DVec3) -> DVec3 {
    (point * STEPS).round() / STEPS
}
