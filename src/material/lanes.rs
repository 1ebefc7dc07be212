//! 3 x 3 algebra on several elements at once, one to a SIMD lane.
//!
//! All of it is inlined by force, and uses loops in place of closures: code that is not inlined into the
//! dispatched kernel loses its instruction set.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use std::ops::{Add, Div, Index, IndexMut, Mul, Neg, Sub};

/// A real number for each lane. `f64` is the one-lane case.
pub trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// `value` in every lane. It takes `self` as proof that the instruction set is there.
    fn constant(self, value: f64) -> Self;
    /// Does `work`, which must be inlined, with the instruction set of these lanes.
    fn vectorized<T>(self, work: impl FnOnce() -> T) -> T;
    /// self * factor + addend
    fn madd(self, factor: Self, addend: Self) -> Self;
    fn root(self) -> Self;
    /// ln(1 + self)
    fn log_1p(self) -> Self;
    /// e^self - 1
    fn exp_minus_1(self) -> Self;
    /// One lane at a time, and so slow.
    fn power(self, exponent: f64) -> Self;
    fn magnitude(self) -> Self;
    fn at_least(self, floor: Self) -> Self;
    /// `then` in the lanes where self < bound, `otherwise` in the rest.
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;
    fn any_above(self, bound: Self) -> bool;
}

impl Lanes for f64 {
    fn constant(self, value: f64) -> Self {
        value
    }
    fn vectorized<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
    fn madd(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }
    fn root(self) -> Self {
        self.sqrt()
    }
    fn log_1p(self) -> Self {
        if self > -1.0 { self.ln_1p() } else { f64::NAN }
    }
    fn exp_minus_1(self) -> Self {
        self.exp_m1()
    }
    fn power(self, exponent: f64) -> Self {
        self.powf(exponent)
    }
    fn magnitude(self) -> Self {
        self.abs()
    }
    fn at_least(self, floor: Self) -> Self {
        self.max(floor)
    }
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        if self < bound { then } else { otherwise }
    }
    fn any_above(self, bound: Self) -> bool {
        self > bound
    }
}

impl<S: Simd> Lanes for f64x8<S> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }
    #[inline(always)]
    fn vectorized<T>(self, work: impl FnOnce() -> T) -> T {
        self.simd.vectorize(work)
    }
    #[inline(always)]
    fn madd(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }
    #[inline(always)]
    fn log_1p(self) -> Self {
        super::elementary::log_1p(self)
    }
    #[inline(always)]
    fn exp_minus_1(self) -> Self {
        super::elementary::exp_minus_1(self)
    }
    #[inline(always)]
    fn power(self, exponent: f64) -> Self {
        Self::load_array(self.simd, self.to_array().map(|base| base.powf(exponent)))
    }
    #[inline(always)]
    fn magnitude(self) -> Self {
        self.abs()
    }
    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        self.max(floor)
    }
    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        self.simd_lt(bound).select(then, otherwise)
    }
    #[inline(always)]
    fn any_above(self, bound: Self) -> bool {
        self.simd_gt(bound).any_true()
    }
}

/// The array of an expression's values at 0, 1 and 2.
macro_rules! three {
    ($index:ident => $value:expr) => {
        [
            {
                let $index = 0usize;
                $value
            },
            {
                let $index = 1usize;
                $value
            },
            {
                let $index = 2usize;
                $value
            },
        ]
    };
}

/// The matrix of an expression's values at each row and column.
macro_rules! matrix {
    ($row:ident, $column:ident => $value:expr) => {
        $crate::material::lanes::Mat3($crate::material::lanes::three!($row => {
            $crate::material::lanes::three!($column => $value)
        }))
    };
}

/// Runs a kernel on the best instruction set there is. Unlike `dispatch!` it makes no copy for SSE 4.2, which would be
/// no faster than that for SSE 2, and is the slowest to compile for each energy.
macro_rules! widest {
    ($simd:ident => $kernel:expr) => {{
        let level = fearless_simd::Level::new();
        #[cfg(target_arch = "x86_64")]
        let outcome = match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
            (Some($simd), ..) => $simd.vectorize(#[inline(always)] || $kernel),
            (_, Some($simd), _) => $simd.vectorize(#[inline(always)] || $kernel),
            (.., Some($simd)) => $simd.vectorize(#[inline(always)] || $kernel),
            _ => unreachable!("every x86-64 has SSE 2"),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let outcome = fearless_simd::dispatch!(level, $simd => $kernel);
        outcome
    }};
}
pub(crate) use {matrix, three, widest};

/// The two axes across `axis`, in cyclic order.
#[inline(always)]
pub const fn across(axis: usize) -> (usize, usize) {
    ((axis + 1) % 3, (axis + 2) % 3)
}

#[inline(always)]
pub fn dot<R: Lanes>(a: &[R; 3], b: &[R; 3]) -> R {
    a[0].madd(b[0], a[1].madd(b[1], a[2] * b[2]))
}

/// By rows.
#[derive(Clone, Copy, Debug)]
pub struct Mat3<R>(pub [[R; 3]; 3]);

impl<R> Index<usize> for Mat3<R> {
    type Output = [R; 3];
    #[inline(always)]
    fn index(&self, row: usize) -> &[R; 3] {
        &self.0[row]
    }
}

impl<R> IndexMut<usize> for Mat3<R> {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut [R; 3] {
        &mut self.0[row]
    }
}

impl<R: Lanes> Mat3<R> {
    #[inline(always)]
    pub fn diagonal(value: R) -> Self {
        matrix!(i, j => if i == j { value } else { value.constant(0.0) })
    }

    #[inline(always)]
    pub fn plus_diagonal(&self, value: R) -> Self {
        matrix!(i, j => if i == j { self[i][j] + value } else { self[i][j] })
    }

    #[inline(always)]
    pub fn plus_identity(&self) -> Self {
        self.plus_diagonal(self[0][0].constant(1.0))
    }

    #[inline(always)]
    pub fn transpose(&self) -> Self {
        matrix!(i, j => self[j][i])
    }

    #[inline(always)]
    pub fn trace(&self) -> R {
        self[0][0] + self[1][1] + self[2][2]
    }

    #[inline(always)]
    pub fn norm_squared(&self) -> R {
        dot(&self[0], &self[0]) + dot(&self[1], &self[1]) + dot(&self[2], &self[2])
    }

    /// self * other^T
    #[inline(always)]
    pub fn times_transposed(&self, other: &Self) -> Self {
        matrix!(i, j => dot(&self[i], &other[j]))
    }

    /// The derivative of the determinant.
    #[inline(always)]
    pub fn cofactor(&self) -> Self {
        matrix!(i, j => {
            let ((a, b), (c, d)) = (across(i), across(j));
            self[a][c].madd(self[b][d], -(self[a][d] * self[b][c]))
        })
    }

    /// det(I + self) - 1, with no cancellation when self is small.
    #[inline(always)]
    pub fn volume_change(&self) -> R {
        let cofactor = self.cofactor();
        self.trace() + cofactor.trace() + dot(&self[0], &cofactor[0])
    }
}
