//! Measures of strain that keep their digits when the strain is small, however large the rotation.

use crate::linalg::mat3::{Mat3, dot, matrix};
use crate::linalg::simd::Lanes;

/// C - I = 2E, from G = F - I.
#[inline(always)]
pub fn twice_green<R: Lanes>(g: &Mat3<R>) -> Mat3<R> {
    let square = g.transpose().times_transposed(&g.transpose());
    matrix!(i, j => square[i][j] + (g[i][j] + g[j][i]))
}

/// How far the invariants are from rest. Their rounding errors are those of one slightly different strain, so
/// that terms of first order in an energy cancel as they do on paper.
pub struct Invariants<R> {
    /// C - I
    pub c: Mat3<R>,
    /// I1 - 3
    pub first: R,
    /// I2 - 3
    pub second: R,
    /// J - 1
    pub volume_change: R,
    /// cof F - F
    pub cofactor_excess: Mat3<R>,
}

impl<R: Lanes> Invariants<R> {
    #[inline(always)]
    pub fn new(g: &Mat3<R>) -> Self {
        let c = twice_green(g);
        let cofactor = g.cofactor();
        let trace = g.trace();
        let first = c.trace();
        let c_cofactor = c.cofactor();
        // J - 1 = (det C - 1) / (J + 1) cancels under a large strain, and det F - 1 under a large rotation.
        let from_f = trace + cofactor.trace() + dot(&g[0], &cofactor[0]);
        let from_c = (first + (c_cofactor.trace() + dot(&c[0], &c_cofactor[0]))) / (from_f + 2.0);
        let volume_change = from_f.mul_add(from_f, c.norm_squared()).if_below(trace.constant(0.1), from_c, from_f);
        let cofactor_excess = matrix!(i, j => cofactor[i][j] - (g[i][j] + g[j][i])).plus_diagonal(trace);
        Self { c, first, second: first * 2.0 + c_cofactor.trace(), volume_change, cofactor_excess }
    }
}
