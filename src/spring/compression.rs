//! The energy with which the cells of a material resist being flattened.
//!
//! Springs know only lengths, so a cell that is inside out is as relaxed as an upright one. With F the mean deformation
//! gradient of a cell, s = det F / |cof F| = +-1 / |F^-1| follows its least stretch and changes sign when it inverts.
//! A unit of volume stores k (ONSET - s)^2 / 2 while s < ONSET, and nothing otherwise. Unlike that of det F, the
//! gradient of s is never longer than 1, so the stable step does not depend on how far a crushed cell spreads.

use glam::DMat3;

/// s is 0.577 at rest, and this in a cell that is squeezed along one axis to 0.68 of its length.
pub const ONSET: f64 = 0.49;
/// k over the shear modulus. From about 4 on, the push exceeds that of the springs of an inverted cell.
pub const MODULUS: f64 = 8.0;
/// Added to |cof F|^2, so that a cell which is crushed to a line keeps a finite force.
pub const CRUSHED_AREA: f64 = 1e-6;

/// The Kirchhoff stress over k. Mirrored by `cell_stress` in `shaders/spring_probe.wgsl`.
pub fn stress(DMat3 { x_axis: a, y_axis: b, z_axis: c }: DMat3) -> DMat3 {
    let cofactor = DMat3::from_cols(b.cross(c), c.cross(a), a.cross(b));
    let square = cofactor.to_cols_array().iter().map(|entry| entry * entry).sum::<f64>() + CRUSHED_AREA;
    let s = a.dot(cofactor.x_axis) / square.sqrt();
    cofactor * cofactor.transpose() * ((s - ONSET).min(0.0) * s / square)
}
