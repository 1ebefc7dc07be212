//! A front's columns of the factor, packed so that a triangular solve reads memory in one straight run.
//!
//! Each group of four columns holds the inverse of its 4 x 4 diagonal block, then its lower rows in 8 x 4 tiles.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f64x8};

const WIDTH: usize = 4;
const HEIGHT: usize = 8;
const HEAD: usize = WIDTH * WIDTH;
const TILE: usize = WIDTH * HEIGHT;

/// The precision of a factor.
pub trait Scalar: faer::traits::RealField + SimdFloatElement + bytemuck::Pod + Into<f64> + Send + Sync {
    type Column<S: Simd>: SimdFloat<S, Element = Self>;
    fn narrowed(value: f64) -> Self;
}

impl Scalar for f32 {
    type Column<S: Simd> = f32x8<S>;
    fn narrowed(value: f64) -> Self {
        value as f32
    }
}

impl Scalar for f64 {
    type Column<S: Simd> = f64x8<S>;
    fn narrowed(value: f64) -> Self {
        value
    }
}

/// The length of the vector that a front of this many rows solves in.
pub fn padded(rows: usize) -> usize {
    (rows + WIDTH).next_multiple_of(HEIGHT)
}

/// Each group's first column, the column after its last, and how many tiles it has.
#[inline(always)]
fn groups(own: usize, rows: usize) -> impl DoubleEndedIterator<Item = (usize, usize, usize)> {
    (0..own.div_ceil(WIDTH)).map(move |group| {
        let end = own.min((group + 1) * WIDTH);
        (group * WIDTH, end, rows.div_ceil(HEIGHT) - end / HEIGHT)
    })
}

/// Packs `panel`, which holds the `own` columns of L, each of `rows` entries.
#[inline(always)]
pub fn pack<T: Scalar>(panel: &[T], own: usize, rows: usize, packed: &mut Vec<T>) {
    // Padding is the same at every call, so it is zeroed once.
    packed.resize(groups(own, rows).map(|(_, _, tiles)| HEAD + tiles * TILE).sum(), T::zeroed());
    let mut rest = packed.as_mut_slice();
    for (start, end, tiles) in groups(own, rows) {
        let (head, body) = rest.split_off_mut(..HEAD + tiles * TILE).unwrap_or_default().split_at_mut(HEAD);
        let entry = |row: usize, column: usize| panel[(start + column) * rows + start + row];
        for row in 0..end - start {
            let reciprocal = T::narrowed(1.0) / entry(row, row);
            head[row * WIDTH + row] = reciprocal;
            for column in 0..row {
                let sum = (column..row).fold(T::zeroed(), |sum, k| sum + entry(row, k) * head[k * WIDTH + column]);
                head[row * WIDTH + column] = -sum * reciprocal;
            }
        }
        for column in start..end {
            let (source, lane) = (&panel[column * rows..][..rows], (column - start) * HEIGHT);
            for (tile, top) in body.chunks_exact_mut(TILE).zip((end / HEIGHT * HEIGHT..).step_by(HEIGHT)) {
                if top >= end && top + HEIGHT <= rows {
                    tile[lane..lane + HEIGHT].copy_from_slice(&source[top..top + HEIGHT]);
                } else {
                    (top.max(end)..rows.min(top + HEIGHT)).for_each(|row| tile[lane + row - top] = source[row]);
                }
            }
        }
    }
}

/// Solves L y = x for the first `own` entries, and takes their share from the rest.
#[inline(always)]
pub fn forward<S: Simd, T: Scalar>(simd: S, mut packed: &[T], own: usize, rows: usize, x: &mut [T]) {
    for (start, end, tiles) in groups(own, rows) {
        let (head, body) = packed.split_off(..HEAD + tiles * TILE).unwrap_or_default().split_at(HEAD);
        let mut y = [T::zeroed(); WIDTH];
        for row in 0..WIDTH {
            for column in 0..=row {
                y[row] += head[row * WIDTH + column] * x[start + column];
            }
        }
        for (tile, target) in body.chunks_exact(TILE).zip(x[end / HEIGHT * HEIGHT..].chunks_exact_mut(HEIGHT)) {
            let mut sum = T::Column::from_slice(simd, target);
            for column in 0..WIDTH {
                sum = T::Column::from_slice(simd, &tile[column * HEIGHT..][..HEIGHT]).mul_add(-y[column], sum);
            }
            sum.store_slice(target);
        }
        store(&y, end - start, &mut x[start..]);
    }
}

/// Solves L^T x = y for the first `own` entries, given the rest.
#[inline(always)]
pub fn backward<S: Simd, T: Scalar>(simd: S, mut packed: &[T], own: usize, rows: usize, x: &mut [T]) {
    for (start, end, tiles) in groups(own, rows).rev() {
        let (head, body) = packed.split_off(packed.len() - HEAD - tiles * TILE..).unwrap_or_default().split_at(HEAD);
        let mut sums = [T::Column::splat(simd, T::zeroed()); WIDTH];
        // From the bottom up: memory is read in one direction, and the entries just solved are needed last.
        let known = x[end / HEIGHT * HEIGHT..][..tiles * HEIGHT].chunks_exact(HEIGHT);
        for (tile, known) in body.chunks_exact(TILE).zip(known).rev() {
            let known = T::Column::from_slice(simd, known);
            for column in 0..WIDTH {
                sums[column] =
                    T::Column::from_slice(simd, &tile[column * HEIGHT..][..HEIGHT]).mul_add(known, sums[column]);
            }
        }
        let mut solved = [T::zeroed(); WIDTH];
        for row in 0..WIDTH {
            let remainder = x[start + row] - sums[row].reduce_sum();
            for column in 0..=row {
                solved[column] += head[row * WIDTH + column] * remainder;
            }
        }
        store(&solved, end - start, &mut x[start..]);
    }
}

/// The full group is the usual case, and its fixed length saves a call to `memcpy`.
#[inline(always)]
fn store<T: Scalar>(values: &[T; WIDTH], count: usize, x: &mut [T]) {
    if count == WIDTH { x[..WIDTH].copy_from_slice(values) } else { x[..count].copy_from_slice(&values[..count]) }
}
