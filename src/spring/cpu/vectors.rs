//! Loads, stores and 3D vector algebra on `f32` lanes of the processor's own width.

use crate::linalg::mat3::three;
use fearless_simd::prelude::*;

pub type Floats<S> = <S as Simd>::f32s;
pub type Vector<S> = [Floats<S>; 3];

#[inline(always)]
pub fn width<S: Simd>() -> usize {
    Floats::<S>::LEN
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::<S>::splat(simd, value)
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, run: &[f32], at: usize) -> Floats<S> {
    Floats::<S>::from_slice(simd, &run[at..at + width::<S>()])
}

#[inline(always)]
pub fn store<S: Simd>(run: &mut [f32], at: usize, value: Floats<S>) {
    value.store_slice(&mut run[at..at + width::<S>()]);
}

/// The first `N` runs. Since they are equally long, one bounds check serves them all.
#[inline(always)]
pub fn runs<const N: usize>(values: &[f32], stride: usize) -> [&[f32]; N] {
    let mut runs = [&values[..stride]; N];
    for (index, run) in runs.iter_mut().enumerate() {
        *run = &values[index * stride..][..stride];
    }
    runs
}

#[inline(always)]
pub fn three_runs_mut(values: &mut [f32], stride: usize) -> [&mut [f32]; 3] {
    let (x, rest) = values.split_at_mut(stride);
    let (y, rest) = rest.split_at_mut(stride);
    [x, y, &mut rest[..stride]]
}

/// `lanes` moved up by one, with the last lane of `before` in the first.
#[inline(always)]
pub fn shifted_up<S: Simd>(before: Floats<S>, lanes: Floats<S>) -> Floats<S> {
    match width::<S>() {
        16 => before.slide::<15>(lanes),
        8 => before.slide::<7>(lanes),
        _ => before.slide::<3>(lanes),
    }
}

#[inline(always)]
pub fn dot<S: Simd>(a: Vector<S>, b: Vector<S>) -> Floats<S> {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

#[inline(always)]
pub fn cross<S: Simd>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    three!(axis => a[(axis + 1) % 3].mul_add(b[(axis + 2) % 3], -(a[(axis + 2) % 3] * b[(axis + 1) % 3])))
}

#[inline(always)]
pub fn apply<S: Simd>(simd: S, row: &[f32; 4], at: Vector<S>) -> Floats<S> {
    at[0].mul_add(row[0], at[1].mul_add(row[1], at[2].mul_add(row[2], splat(simd, row[3]))))
}
