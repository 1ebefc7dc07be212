//! Numbers that are a scalar or a SIMD vector, so that a kernel is written once for both.
//!
//! Kernels force inlining and use loops in place of closures: code that is not inlined into the dispatched function
//! loses its instruction set.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A real number in each lane, of any precision. `f64` is the one-lane case.
///
/// Its methods share their names with those of `fearless_simd`. Where that crate's prelude is imported, name this trait
/// by its path, or import only [`Lanes`].
pub trait Real: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// `value` in every lane. It takes `self` as proof that the instruction set is there.
    fn constant(self, value: f64) -> Self;
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    fn max(self, other: Self) -> Self;
    /// self * factor + addend, fused only where the instruction set makes that fast.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// `then` in the lanes where self < bound, `otherwise` in the rest.
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self;

    /// max(self, 0)
    #[inline(always)]
    fn positive_part(self) -> Self {
        self.max(self.constant(0.0))
    }
}

/// A [`Real`] in double precision, with the elementary functions that energies need.
pub trait Lanes:
    Real + Neg<Output = Self> + Add<f64, Output = Self> + Sub<f64, Output = Self> + Mul<f64, Output = Self>
{
    /// Does `work`, which must be inlined, with the instruction set of these lanes.
    fn vectorized<T>(self, work: impl FnOnce() -> T) -> T;
    /// ln(1 + self), which is NaN unless self > -1.
    fn ln_1p(self) -> Self;
    /// e^self - 1
    fn exp_m1(self) -> Self;
    /// Works on one lane at a time, and so is slow.
    fn powf(self, exponent: f64) -> Self;
    fn any_above(self, bound: Self) -> bool;
}

impl Real for f64 {
    fn constant(self, value: f64) -> Self {
        value
    }
    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }
    fn abs(self) -> Self {
        f64::abs(self)
    }
    fn max(self, other: Self) -> Self {
        f64::max(self, other)
    }
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        self * factor + addend
    }
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        if self < bound { then } else { otherwise }
    }
}

impl Lanes for f64 {
    fn vectorized<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
    fn ln_1p(self) -> Self {
        if self > -1.0 { f64::ln_1p(self) } else { f64::NAN }
    }
    fn exp_m1(self) -> Self {
        f64::exp_m1(self)
    }
    fn powf(self, exponent: f64) -> Self {
        f64::powf(self, exponent)
    }
    fn any_above(self, bound: Self) -> bool {
        self > bound
    }
}

impl<S: Simd> Real for f64x8<S> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        SimdFloat::sqrt(self)
    }
    #[inline(always)]
    fn abs(self) -> Self {
        SimdBase::abs(self)
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        SimdBase::max(self, other)
    }
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        SimdFloat::mul_add(self, factor, addend)
    }
    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        self.simd_lt(bound).select(then, otherwise)
    }
}

impl<S: Simd> Lanes for f64x8<S> {
    #[inline(always)]
    fn vectorized<T>(self, work: impl FnOnce() -> T) -> T {
        self.simd.vectorize(work)
    }
    #[inline(always)]
    fn ln_1p(self) -> Self {
        super::elementary::ln_1p(self)
    }
    #[inline(always)]
    fn exp_m1(self) -> Self {
        super::elementary::exp_m1(self)
    }
    #[inline(always)]
    fn powf(self, exponent: f64) -> Self {
        Self::load_array(self.simd, self.to_array().map(|base| base.powf(exponent)))
    }
    #[inline(always)]
    fn any_above(self, bound: Self) -> bool {
        self.simd_gt(bound).any_true()
    }
}

/// Single precision at the processor's own width. It is wrapped because a trait cannot be implemented for `S::f32s`.
#[derive(Clone, Copy)]
pub(crate) struct F32s<S: Simd>(pub S::f32s);

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for F32s<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Real for F32s<S> {
    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        Self(S::f32s::splat(self.0.token(), value as f32))
    }
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(SimdFloat::sqrt(self.0))
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(SimdBase::abs(self.0))
    }
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(SimdBase::max(self.0, other.0))
    }
    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(SimdFloat::mul_add(self.0, factor.0, addend.0))
    }
    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_lt(bound.0).select(then.0, otherwise.0))
    }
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
pub(crate) use widest;
