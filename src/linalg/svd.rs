//! A 3 x 3 singular value decomposition on SIMD lanes: one-sided Jacobi, then a Givens QR.

use super::mat3::{Mat3, dot, matrix, three};
use super::simd::Lanes;

/// F = U diag(stretches) V^T, with U and V rotations. The smallest stretch carries the sign of det F.
pub struct Svd<R> {
    pub u: Mat3<R>,
    pub stretches: [R; 3],
    pub v: Mat3<R>,
}

/// Below any square of a length that matters, and its own square is still a number.
const TINY: f64 = 1e-150;

impl<R: Lanes> Svd<R> {
    /// With `planar`, the third row and column are left alone.
    #[inline(always)]
    pub fn new(f: &Mat3<R>, planar: bool) -> Self {
        let identity = Mat3::diagonal(f[0][0].constant(1.0));
        // The rows of these two are the columns of F V and of V.
        let mut b = f.transpose();
        let mut v_t = identity;
        for _ in 0..8 {
            let mut turned = make_orthogonal(&mut b, &mut v_t, 0, 1);
            if !planar {
                turned |= make_orthogonal(&mut b, &mut v_t, 0, 2) | make_orthogonal(&mut b, &mut v_t, 1, 2);
            }
            if !turned {
                break;
            }
        }
        sort_columns(&mut b, &mut v_t, 0, 1);
        if !planar {
            sort_columns(&mut b, &mut v_t, 0, 2);
            sort_columns(&mut b, &mut v_t, 1, 2);
        }
        let mut r = b.transpose();
        let mut u_t = identity;
        eliminate(&mut r, &mut u_t, 0, 1);
        if !planar {
            eliminate(&mut r, &mut u_t, 0, 2);
            eliminate(&mut r, &mut u_t, 1, 2);
        }
        Self { u: u_t.transpose(), stretches: three!(k => r[k][k]), v: v_t.transpose() }
    }
}

/// left diag(values) right^T
#[inline(always)]
pub fn compose<R: Lanes>(left: &Mat3<R>, values: [R; 3], right: &Mat3<R>) -> Mat3<R> {
    matrix!(i, k => left[i][k] * values[k]).times_transposed(right)
}

#[inline(always)]
fn rotate_rows<R: Lanes>(m: &mut Mat3<R>, p: usize, q: usize, cos: R, sin: R) {
    (m[p], m[q]) =
        (three!(k => cos.mul_add(m[p][k], sin * m[q][k])), three!(k => cos.mul_add(m[q][k], -(sin * m[p][k]))));
}

/// One Jacobi rotation. Returns whether any lane needed it.
#[inline(always)]
fn make_orthogonal<R: Lanes>(b: &mut Mat3<R>, v_t: &mut Mat3<R>, p: usize, q: usize) -> bool {
    let (first, second, both) = (dot(&b[p], &b[p]), dot(&b[q], &b[q]), dot(&b[p], &b[q]));
    if !(both * both).any_above(first * second * 1e-31) {
        return false;
    }
    // tan(2 angle) = 2 both / gap, and the smaller of the two angles is taken.
    let gap = first - second;
    let twice = both * 2.0;
    let adjacent = gap.abs() + gap.mul_add(gap, twice * twice).sqrt() + TINY;
    let opposite = gap.if_below(gap.constant(0.0), -twice, twice);
    let scale = gap.constant(1.0) / adjacent.mul_add(adjacent, opposite * opposite).sqrt();
    rotate_rows(b, p, q, adjacent * scale, opposite * scale);
    rotate_rows(v_t, p, q, adjacent * scale, opposite * scale);
    true
}

/// Puts the longer of two columns first. It swaps by a quarter turn, which keeps V a rotation.
#[inline(always)]
fn sort_columns<R: Lanes>(b: &mut Mat3<R>, v_t: &mut Mat3<R>, p: usize, q: usize) {
    let (first, second) = (dot(&b[p], &b[p]), dot(&b[q], &b[q]));
    let sin = first.if_below(second, first.constant(1.0), first.constant(0.0));
    rotate_rows(b, p, q, -sin + 1.0, sin);
    rotate_rows(v_t, p, q, -sin + 1.0, sin);
}

/// Zeroes r[q][p].
#[inline(always)]
fn eliminate<R: Lanes>(r: &mut Mat3<R>, u_t: &mut Mat3<R>, p: usize, q: usize) {
    let adjacent = r[p][p] + TINY;
    let opposite = r[q][p];
    let scale = adjacent.constant(1.0) / adjacent.mul_add(adjacent, opposite * opposite).sqrt();
    rotate_rows(r, p, q, adjacent * scale, opposite * scale);
    rotate_rows(u_t, p, q, adjacent * scale, opposite * scale);
}
