//! Between one vector for each node and one lane for each sample, by shuffles in registers.

use crate::linalg::mat3::{Mat3, matrix, three};
use fearless_simd::prelude::*;
use fearless_simd::{f64x4, f64x8};
use glam::DVec3;

pub const LANES: usize = 8;

/// One sample to a lane. A triangle repeats its last corner with a zero gradient, and a lane that is left over has no
/// volume.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Batch {
    /// The gradients of the shape functions of corners 1 to 3, as [axis][corner - 1][lane].
    pub gradients: [[[f64; LANES]; 3]; 3],
    pub volumes: [f64; LANES],
    /// Indices into the displacements of the samples' corners.
    pub corners: [[u16; 4]; LANES],
}

/// A node's vector, which one instruction moves.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Padded([f64; 4]);

impl From<DVec3> for Padded {
    #[inline(always)]
    fn from(vector: DVec3) -> Self {
        Self(vector.extend(0.0).to_array())
    }
}

impl From<Padded> for DVec3 {
    #[inline(always)]
    fn from(Padded([x, y, z, _]): Padded) -> Self {
        Self::new(x, y, z)
    }
}

/// The values at corners 1 to 3 less that at corner 0, as [axis][corner - 1].
#[inline(always)]
pub fn edges<S: Simd>(simd: S, batch: &Batch, values: &[Padded]) -> Mat3<f64x8<S>> {
    let mut pairs = [[f64x8::splat(simd, 0.0); LANES / 2]; 4];
    for (pair, lanes) in batch.corners.chunks_exact(2).enumerate() {
        for corner in 0..4 {
            let (even, odd) = (&values[lanes[0][corner] as usize].0, &values[lanes[1][corner] as usize].0);
            pairs[corner][pair] = f64x4::load_array_ref(simd, even).combine(f64x4::load_array_ref(simd, odd));
        }
    }
    let by_corner = three!(k => {
    let to = pairs[k + 1];
    let from = pairs[0];
            let (low, high) = ((to[0] - from[0]).deinterleave(to[1] - from[1]), (to[2] - from[2]).deinterleave(to[3] - from[3]));
            [low.0.unzip_low(high.0), low.1.unzip_low(high.1), low.0.unzip_high(high.0)]
        });
    matrix!(axis, corner => by_corner[corner][axis])
}

/// The transpose: adds each column of `forces` to one of corners 1 to 3, and takes them all from corner 0.
#[inline(always)]
pub fn add_forces<S: Simd>(simd: S, batch: &Batch, forces: &Mat3<f64x8<S>>, sums: &mut [Padded]) {
    let pairs = three!(k => {
        let (xz, y) = (forces[0][k].interleave(forces[2][k]), forces[1][k].interleave(f64x8::splat(simd, 0.0)));
        let (low, high) = (xz.0.interleave(y.0), xz.1.interleave(y.1));
        [low.0, low.1, high.0, high.1]
    });
    for (pair, lanes) in batch.corners.chunks_exact(2).enumerate() {
        let on = three!(k => pairs[k][pair]);
        for (corner, both) in [-(on[0] + on[1] + on[2]), on[0], on[1], on[2]].into_iter().enumerate() {
            let (even, odd) = both.split();
            for (node, force) in [(lanes[0][corner], even), (lanes[1][corner], odd)] {
                let sum = &mut sums[node as usize].0;
                (f64x4::load_array_ref(simd, sum) + force).store_array(sum);
            }
        }
    }
}
