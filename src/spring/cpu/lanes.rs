//! Runs of numbers as SIMD vectors of the processor's own width.
//!
//! All of it is inlined by force and avoids closures: code that is not inlined into the dispatched kernel loses its
//! instruction set.

use crate::contact::Real;
use fearless_simd::prelude::*;
use std::ops::{Add, Div, Mul, Sub};

pub type Lanes<S> = <S as Simd>::f32s;
pub type Vector<S> = [Lanes<S>; 3];

/// The array of an expression's values for the three axes.
macro_rules! each {
    ($axis:ident => $value:expr) => {
        $crate::material::lanes::three!($axis => $value)
    };
}
pub(super) use each;

#[inline(always)]
pub fn width<S: Simd>() -> usize {
    Lanes::<S>::LEN
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Lanes<S> {
    Lanes::<S>::splat(simd, value)
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, run: &[f32], at: usize) -> Lanes<S> {
    Lanes::<S>::from_slice(simd, &run[at..at + width::<S>()])
}

#[inline(always)]
pub fn store<S: Simd>(run: &mut [f32], at: usize, value: Lanes<S>) {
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
pub fn shifted_up<S: Simd>(before: Lanes<S>, lanes: Lanes<S>) -> Lanes<S> {
    match width::<S>() {
        16 => before.slide::<15>(lanes),
        8 => before.slide::<7>(lanes),
        _ => before.slide::<3>(lanes),
    }
}

#[inline(always)]
pub fn dot<S: Simd>(a: Vector<S>, b: Vector<S>) -> Lanes<S> {
    a[0].mul_add(b[0], a[1].mul_add(b[1], a[2] * b[2]))
}

#[inline(always)]
pub fn cross<S: Simd>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    each!(axis => a[(axis + 1) % 3].mul_add(b[(axis + 2) % 3], -(a[(axis + 2) % 3] * b[(axis + 1) % 3])))
}

#[inline(always)]
pub fn apply<S: Simd>(simd: S, row: &[f32; 4], at: Vector<S>) -> Lanes<S> {
    at[0].mul_add(row[0], at[1].mul_add(row[1], at[2].mul_add(row[2], splat(simd, row[3]))))
}

/// Lanes as the contact law takes them.
#[derive(Clone, Copy)]
pub struct Wide<S: Simd>(pub Lanes<S>);

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl<S: Simd> $name for Wide<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> Real for Wide<S> {
    #[inline(always)]
    fn root(self) -> Self {
        Self(self.0.sqrt())
    }
    #[inline(always)]
    fn positive_part(self) -> Self {
        Self(self.0.max(0.0))
    }
    #[inline(always)]
    fn if_below(self, bound: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.simd_lt(bound.0).select(then.0, otherwise.0))
    }
}
