//! The numbers that a factor is computed in, and the form in which it keeps a tile of them.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x8, i32x8};

/// The columns and rows of a tile.
pub const WIDTH: usize = 4;
pub const HEIGHT: usize = 8;

const HIGH_HALF: i32 = !0xffff;

pub trait Scalar: faer::traits::RealField + SimdFloatElement + bytemuck::Pod + Into<f64> + Send + Sync {
    type Column<S: Simd>: SimdFloat<S, Element = Self>;
    /// The room that a tile takes, in scalars.
    const TILE: usize;
    fn narrowed(value: f64) -> Self;
    /// What the entries of this column are kept as multiples of.
    fn unit(column: &[Self]) -> Self;
    fn write<S: Simd>(values: [Self::Column<S>; WIDTH], tile: &mut [Self]);
    fn read<S: Simd>(simd: S, tile: &[Self]) -> [Self::Column<S>; WIDTH];
}

/// Kept as computed.
impl Scalar for f64 {
    type Column<S: Simd> = f64x8<S>;
    const TILE: usize = WIDTH * HEIGHT;

    fn narrowed(value: f64) -> Self {
        value
    }

    fn unit(_: &[f64]) -> f64 {
        1.0
    }

    #[inline(always)]
    fn write<S: Simd>(values: [f64x8<S>; WIDTH], tile: &mut [f64]) {
        for (column, room) in values.into_iter().zip(tile.chunks_exact_mut(HEIGHT)) {
            column.store_slice(room);
        }
    }

    #[inline(always)]
    fn read<S: Simd>(simd: S, tile: &[f64]) -> [f64x8<S>; WIDTH] {
        let mut values = [f64x8::splat(simd, 0.0); WIDTH];
        for (column, room) in values.iter_mut().zip(tile.chunks_exact(HEIGHT)) {
            *column = f64x8::from_slice(simd, room);
        }
        values
    }
}

/// Kept as 16-bit fractions of each column's largest entry, two columns to a word.
///
/// A solve is bound by memory, and this halves it. Since L L^T stays symmetric and definite, the rounding enters the
/// stiffness of a soft mode only by its square, which is about what computing in `f32` has already cost.
impl Scalar for f32 {
    type Column<S: Simd> = f32x8<S>;
    const TILE: usize = WIDTH * HEIGHT / 2;

    fn narrowed(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn unit(column: &[f32]) -> f32 {
        let largest = column.iter().fold(0, |most, entry| entry.abs().to_bits().max(most));
        (f32::from_bits(largest) / (32_766.0 * 65_536.0)).max(f32::MIN_POSITIVE)
    }

    #[inline(always)]
    fn write<S: Simd>(values: [f32x8<S>; WIDTH], tile: &mut [f32]) {
        for (pair, room) in values.chunks_exact(2).zip(tile.chunks_exact_mut(HEIGHT)) {
            let high = (i32x8::truncate_from(pair[0]) + 0x8000) & HIGH_HALF;
            let low = (i32x8::truncate_from(pair[1]) + 0x8000) >> 16;
            (high | (low & !HIGH_HALF)).store_slice(bytemuck::cast_slice_mut(room));
        }
    }

    #[inline(always)]
    fn read<S: Simd>(simd: S, tile: &[f32]) -> [f32x8<S>; WIDTH] {
        let mut values = [f32x8::splat(simd, 0.0); WIDTH];
        for (pair, room) in values.chunks_exact_mut(2).zip(tile.chunks_exact(HEIGHT)) {
            let words = i32x8::from_slice(simd, bytemuck::cast_slice(room));
            pair[0] = f32x8::float_from(words & HIGH_HALF);
            pair[1] = f32x8::float_from(words << 16);
        }
        values
    }
}
