//! Operations on one vector for each node.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use glam::DVec3;

pub fn dot(a: &[DVec3], b: &[DVec3]) -> f64 {
    #[inline(always)]
    fn kernel<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
        let mut sums = [f64x8::splat(simd, 0.0); 4];
        for (a, b) in a.iter().zip(b) {
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum =
                    f64x8::from_slice(simd, &a[8 * k..][..8]).mul_add(f64x8::from_slice(simd, &b[8 * k..][..8]), *sum);
            }
        }
        let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
        (sums[0] + sums[1] + sums[2] + sums[3]).reduce_sum() + rest
    }
    dispatch!(Level::new(), simd => kernel(simd, bytemuck::cast_slice(a), bytemuck::cast_slice(b)))
}

/// target += factor * source
pub fn add_scaled(target: &mut [DVec3], factor: f64, source: &[DVec3]) {
    #[inline(always)]
    fn kernel(target: &mut [f64], factor: f64, source: &[f64]) {
        for (sum, term) in target.iter_mut().zip(source) {
            *sum += factor * term;
        }
    }
    dispatch!(Level::new(), _ => kernel(bytemuck::cast_slice_mut(target), factor, bytemuck::cast_slice(source)));
}

/// base + factor * direction
pub fn stepped(base: &[DVec3], factor: f64, direction: &[DVec3]) -> Vec<DVec3> {
    let mut sum = base.to_vec();
    add_scaled(&mut sum, factor, direction);
    sum
}

pub fn scale(vector: &mut [DVec3], factor: f64) {
    vector.iter_mut().for_each(|entry| *entry *= factor);
}

/// The greatest length among the nodes' vectors.
pub fn max_norm(vector: &[DVec3]) -> f64 {
    vector
        .iter()
        .map(|entry| entry.length_squared())
        .fold(0.0, |most, next| if next > most { next } else { most })
        .sqrt()
}
