//! The matrix product under the factorisation and its solves.
//!
//! A general product packs its left factor on every call, which for a few right-hand sides costs as much as the
//! arithmetic. Here the factors are packed once, in strips of rows. Every column of a result is summed in one fixed
//! order, so it does not depend on which other columns are computed with it.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use std::ops::Range;

const LANES: usize = 16;
/// Rows in a strip.
pub const STRIP: usize = 3 * LANES;
/// Right-hand sides come in multiples of this.
pub const GROUP: usize = 8;

/// Some rows of a matrix, a column at a time.
pub type Strip = [[f32; STRIP]];

/// Columns that lie `stride` apart.
pub struct Columns<'a> {
    pub entries: &'a mut [f32],
    pub stride: usize,
}

impl Columns<'_> {
    /// Takes `strip` times the rows `from` out of the strip of rows that starts at `to`.
    pub fn subtract(&mut self, to: usize, strip: &Strip, from: Range<usize>) {
        dispatch!(Level::new(), simd => self.multiply::<_, true>(simd, to, strip, from));
    }

    /// Multiplies the strip of rows that starts at `top` by a square matrix.
    pub fn transform(&mut self, top: usize, square: &Strip) {
        dispatch!(Level::new(), simd => self.multiply::<_, false>(simd, top, square, top..top + STRIP));
    }

    /// The sums of one tile must fit in the registers.
    #[inline(always)]
    fn multiply<S: Simd, const SUBTRACT: bool>(&mut self, simd: S, to: usize, strip: &Strip, from: Range<usize>) {
        if size_of::<S::f32s>() == size_of::<f32x16<S>>() {
            self.by_tiles::<S, SUBTRACT, 3, GROUP>(simd, to, strip, from);
        } else {
            self.by_tiles::<S, SUBTRACT, 1, 4>(simd, to, strip, from);
        }
    }

    #[inline(always)]
    fn by_tiles<S: Simd, const SUBTRACT: bool, const HEIGHT: usize, const WIDTH: usize>(
        &mut self,
        simd: S,
        to: usize,
        strip: &Strip,
        from: Range<usize>,
    ) {
        for group in self.entries.chunks_exact_mut(WIDTH * self.stride) {
            // A transform overwrites the rows that it reads.
            let mut saved = [[0.0; STRIP]; WIDTH];
            if !SUBTRACT {
                for (column, saved) in saved.iter_mut().enumerate() {
                    saved.copy_from_slice(&group[column * self.stride..][from.clone()]);
                }
            }
            for first in (0..STRIP / LANES).step_by(HEIGHT) {
                let mut factors: [&[f32]; WIDTH] = [&[]; WIDTH];
                for (column, factor) in factors.iter_mut().enumerate() {
                    *factor = if SUBTRACT { &group[column * self.stride..][from.clone()] } else { &saved[column] };
                }
                for (column, sums) in tile::<S, HEIGHT, WIDTH>(simd, strip, first, factors).into_iter().enumerate() {
                    let rows = group[column * self.stride + to + first * LANES..][..HEIGHT * LANES].as_chunks_mut().0;
                    for (rows, sum) in rows.iter_mut().zip(sums) {
                        (if SUBTRACT { f32x16::load_array_ref(simd, rows) - sum } else { sum }).store_array(rows);
                    }
                }
            }
        }
    }
}

/// `HEIGHT` vectors of `strip`, from the `first` on, times each of `factors`.
#[inline(always)]
fn tile<S: Simd, const HEIGHT: usize, const WIDTH: usize>(
    simd: S,
    strip: &Strip,
    first: usize,
    mut factors: [&[f32]; WIDTH],
) -> [[f32x16<S>; HEIGHT]; WIDTH] {
    for factor in &mut factors {
        *factor = &factor[..strip.len()];
    }
    let mut sums = [[f32x16::splat(simd, 0.0); HEIGHT]; WIDTH];
    for (inner, column) in strip.iter().enumerate() {
        let vectors = &column.as_chunks::<LANES>().0[first..][..HEIGHT];
        for (sums, factor) in sums.iter_mut().zip(factors) {
            for (sum, vector) in sums.iter_mut().zip(vectors) {
                *sum = f32x16::load_array_ref(simd, vector).mul_add(factor[inner], *sum);
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narrow_and_wide_vectors_give_the_plain_product() {
        let stride = 3 * STRIP;
        let depth = 7;
        let number = |index: usize| (index * 7 % 11) as f32 - 5.0;
        let strip: Vec<[f32; STRIP]> = (0..depth).map(|k| std::array::from_fn(|row| number(3 * row + k))).collect();
        let before: Vec<f32> = (0..2 * GROUP * stride).map(number).collect();
        let mut expected = before.clone();
        for column in expected.chunks_exact_mut(stride) {
            for (row, k) in (0..STRIP).flat_map(|row| (0..depth).map(move |k| (row, k))) {
                column[STRIP + row] -= strip[k][row] * column[2 + k];
            }
        }
        for level in [Level::baseline(), Level::new()] {
            let mut entries = before.clone();
            let mut columns = Columns { entries: &mut entries, stride };
            dispatch!(level, simd => columns.multiply::<_, true>(simd, STRIP, &strip, 2..2 + depth));
            assert_eq!(entries, expected);
        }
    }
}
