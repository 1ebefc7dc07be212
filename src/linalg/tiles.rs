//! A front's columns of the factor, packed so that a triangular solve reads memory in one straight run.
//!
//! Each group of four columns holds the inverse of its 4 x 4 diagonal block, then its lower rows in 8 x 4 tiles.

use super::precision::{HEIGHT, Scalar, WIDTH};
use fearless_simd::prelude::*;

/// The inverse fills the lower triangle of a group's head, and these places above it have the unit of each column.
const HEAD: usize = WIDTH * WIDTH;
const UNITS: [usize; WIDTH] = [1, 2, 3, 6];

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
pub fn pack<S: Simd, T: Scalar>(simd: S, panel: &[T], own: usize, rows: usize, packed: &mut Vec<T>) {
    let zero = T::narrowed(0.0);
    packed.resize(groups(own, rows).map(|(_, _, tiles)| HEAD + tiles * T::TILE).sum(), zero);
    let mut rest = packed.as_mut_slice();
    for (start, end, tiles) in groups(own, rows) {
        let (head, body) = rest.split_off_mut(..HEAD + tiles * T::TILE).unwrap_or_default().split_at_mut(HEAD);
        let entry = |row: usize, column: usize| panel[(start + column) * rows + start + row];
        for row in 0..end - start {
            let reciprocal = T::narrowed(1.0) / entry(row, row);
            head[row * WIDTH + row] = reciprocal;
            for column in 0..row {
                let sum = (column..row).fold(zero, |sum, k| sum + entry(row, k) * head[k * WIDTH + column]);
                head[row * WIDTH + column] = -sum * reciprocal;
            }
        }
        let (mut columns, mut gains): ([&[T]; WIDTH], _) = ([&[]; WIDTH], [zero; WIDTH]);
        for column in 0..end - start {
            columns[column] = &panel[(start + column) * rows..][..rows];
            head[UNITS[column]] = T::unit(&columns[column][end..]);
            gains[column] = T::narrowed(1.0) / head[UNITS[column]];
        }
        for (tile, top) in body.chunks_exact_mut(T::TILE).zip((end / HEIGHT * HEIGHT..).step_by(HEIGHT)) {
            let mut values = [T::Column::splat(simd, zero); WIDTH];
            for column in 0..end - start {
                let mut own = [zero; HEIGHT];
                if top >= end && top + HEIGHT <= rows {
                    own.copy_from_slice(&columns[column][top..top + HEIGHT]);
                } else {
                    (top.max(end)..rows.min(top + HEIGHT)).for_each(|row| own[row - top] = columns[column][row]);
                }
                values[column] = T::Column::from_slice(simd, &own) * gains[column];
            }
            T::write(values, tile);
        }
    }
}

/// Solves L y = x for the first `own` entries, and takes their share from the rest.
#[inline(always)]
pub fn forward<S: Simd, T: Scalar>(simd: S, mut packed: &[T], own: usize, rows: usize, x: &mut [T]) {
    for (start, end, tiles) in groups(own, rows) {
        let (head, body) = packed.split_off(..HEAD + tiles * T::TILE).unwrap_or_default().split_at(HEAD);
        let [mut y, mut shares] = [[T::narrowed(0.0); WIDTH]; 2];
        for row in 0..WIDTH {
            for column in 0..=row {
                y[row] += head[row * WIDTH + column] * x[start + column];
            }
            shares[row] = -y[row] * head[UNITS[row]];
        }
        for (tile, target) in body.chunks_exact(T::TILE).zip(x[end / HEIGHT * HEIGHT..].chunks_exact_mut(HEIGHT)) {
            let values = T::read(simd, tile);
            let mut sum = T::Column::from_slice(simd, target);
            for column in 0..WIDTH {
                sum = values[column].mul_add(shares[column], sum);
            }
            sum.store_slice(target);
        }
        store(&y, end - start, &mut x[start..]);
    }
}

/// Solves L^T x = y for the first `own` entries, given the rest.
#[inline(always)]
pub fn backward<S: Simd, T: Scalar>(simd: S, mut packed: &[T], own: usize, rows: usize, x: &mut [T]) {
    let zero = T::narrowed(0.0);
    for (start, end, tiles) in groups(own, rows).rev() {
        let (head, body) = packed.split_off(packed.len() - HEAD - tiles * T::TILE..).unwrap_or_default().split_at(HEAD);
        let mut sums = [T::Column::splat(simd, zero); WIDTH];
        // From the bottom up: memory is read in one direction, and the entries just solved are needed last.
        let known = x[end / HEIGHT * HEIGHT..][..tiles * HEIGHT].chunks_exact(HEIGHT);
        for (tile, known) in body.chunks_exact(T::TILE).zip(known).rev() {
            let values = T::read(simd, tile);
            let known = T::Column::from_slice(simd, known);
            for column in 0..WIDTH {
                sums[column] = values[column].mul_add(known, sums[column]);
            }
        }
        let mut solved = [zero; WIDTH];
        for row in 0..WIDTH {
            let remainder = x[start + row] - sums[row].reduce_sum() * head[UNITS[row]];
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
