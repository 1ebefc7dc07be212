//! The numbers that the law works on: one, or one for each SIMD lane.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use std::ops::{Add, Div, Mul, Sub};

/// The arithmetic that the law needs.
pub trait Real: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    fn root(self) -> Self;
    fn positive_part(self) -> Self;
    /// `then` where self < bound, and `otherwise` elsewhere.
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;
}

impl Real for f64 {
    fn root(self) -> Self {
        self.sqrt()
    }
    fn positive_part(self) -> Self {
        self.max(0.0)
    }
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        if self < bound { then } else { otherwise }
    }
}

impl<S: Simd> Real for f64x8<S> {
    #[inline(always)]
    fn root(self) -> Self {
        self.sqrt()
    }
    #[inline(always)]
    fn positive_part(self) -> Self {
        self.max(0.0)
    }
    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        self.simd_lt(bound).select(then, otherwise)
    }
}

#[inline(always)]
pub(super) fn dot<R: Real>(a: [R; 3], b: [R; 3]) -> R {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
