//! The operations on 3 x 3 matrices that glam lacks.

use glam::{DMat3, DVec3};

/// a b^T
#[inline(always)]
pub fn outer(a: DVec3, b: DVec3) -> DMat3 {
    DMat3::from_cols(a * b.x, a * b.y, a * b.z)
}

#[inline(always)]
pub fn trace(matrix: DMat3) -> f64 {
    matrix.x_axis.x + matrix.y_axis.y + matrix.z_axis.z
}

/// The matrix of v -> `vector` x v.
#[inline]
pub fn cross_matrix(vector: DVec3) -> DMat3 {
    let DVec3 { x, y, z } = vector;
    DMat3::from_cols_array(&[0.0, z, -y, -z, 0.0, x, y, -x, 0.0])
}
