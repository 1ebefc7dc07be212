//! The grid in single precision.

use super::vectors::{Floats, Vector, dot};
use crate::linalg::mat3::three;
use crate::spring::model::Model;
use crate::spring::points::stride;
use fearless_simd::prelude::*;

/// The grid as the kernels need it.
#[derive(Clone, Copy)]
pub struct GridF32 {
    pub plane: usize,
    pub row: usize,
    pub stride: usize,
    pub spacing: [f32; 3],
    /// The rest length of each class of spring.
    pub lengths: [f32; 8],
    /// Their squares, raised by a few roundings so that a spring crushed to nothing keeps a length.
    pub squares: [f32; 8],
    /// What the sum of a cell's four edges along each axis counts in its deformation gradient.
    pub slopes: [f32; 3],
    /// See [`Model::cell_stiffness`].
    pub cell_stiffness: f32,
}

impl GridF32 {
    pub fn of(model: &Model) -> Self {
        let grid = model.grid();
        let lengths: [f32; 8] = std::array::from_fn(|class| grid.corner(class).length() as f32);
        let squares = lengths.map(|length| length * length * 1.000_001);
        let spacing = grid.spacing.as_vec3().to_array();
        let slopes = spacing.map(|edge| 0.25 / edge);
        let cell_stiffness = model.cell_stiffness as f32;
        let plane = grid.plane();
        let row = grid.counts[2];
        let stride = stride(grid);
        Self { plane, row, stride, spacing, lengths, squares, slopes, cell_stiffness }
    }

    /// A spring's vector d, and |d|^2 - L^2 computed as du.(d + D), which keeps the digits of a small strain.
    #[inline(always)]
    pub fn stretch<S: Simd>(&self, from: usize, to: usize, du: Vector<S>) -> (Vector<S>, Floats<S>) {
        let d = three!(axis => self.plus_rest::<S>(from, to, axis, du[axis]));
        (d, dot::<S>(du, three!(axis => self.plus_rest::<S>(from, to, axis, d[axis]))))
    }

    #[inline(always)]
    pub fn plus_rest<S: Simd>(&self, from: usize, to: usize, axis: usize, value: Floats<S>) -> Floats<S> {
        match (from & 4 >> axis != 0, to & 4 >> axis != 0) {
            (false, true) => value + self.spacing[axis],
            (true, false) => value - self.spacing[axis],
            _ => value,
        }
    }
}
