//! The logarithm and the exponential on SIMD lanes, accurate to a few units in the last place near zero too.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, u64x8};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Whole numbers added to this lie in its last bits.
const WHOLE: f64 = (1u64 << 52) as f64;
const BIAS: f64 = 1023.0;

/// ln(1 + x). It is NaN unless 1 + x is finite and above zero.
#[inline(always)]
pub fn ln_1p<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // 1 + x = 2^k m with m within a factor of sqrt 2 of 1, and ln m = 2 atanh((m - 1) / (m + 1)).
    let whole = x + 1.0;
    let one = 1f64.to_bits();
    let biased: u64x8<S> = (whole.to_bits() + (one - FRAC_1_SQRT_2.to_bits())) >> 52;
    let k = f64x8::from_bits(biased | WHOLE.to_bits()) - (WHOLE + BIAS);
    let m = f64x8::from_bits(whole.to_bits() - (biased << 52) + one);
    let excess = k.simd_eq(0.0).select(x, m - 1.0);
    let ratio = excess / (excess + 2.0);
    let square = ratio * ratio;
    let mut series = x * 0.0;
    for term in (0..11).rev() {
        series = series.mul_add(square, 2.0 / (2 * term + 1) as f64);
    }
    whole.simd_gt(0.0).select(series.mul_add(ratio, k * LN_2), f64x8::splat(x.simd, f64::NAN))
}

/// e^x - 1
#[inline(always)]
pub fn exp_m1<S: Simd>(x: f64x8<S>) -> f64x8<S> {
    // x = k ln 2 + rest. The first part of ln 2 is short, so its product with k is exact.
    const LN_2_HEAD: f64 = LN_2 as f32 as f64;
    const LN_2_TAIL: f64 = -1.904654299957768e-9;
    const INVERSE_FACTORIALS: [f64; 13] = {
        let mut terms = [1.0; 13];
        let mut n = 1;
        while n < terms.len() {
            terms[n] = terms[n - 1] / (n + 1) as f64;
            n += 1;
        }
        terms
    };
    let x = x.simd_lt(-700.0).select(f64x8::splat(x.simd, -700.0), x);
    let k = (x * LOG2_E).round_ties_even();
    let rest = k.mul_add(-LN_2_TAIL, k.mul_add(-LN_2_HEAD, x));
    let mut series = f64x8::splat(x.simd, 0.0);
    for term in (0..INVERSE_FACTORIALS.len()).rev() {
        series = series.mul_add(rest, INVERSE_FACTORIALS[term]);
    }
    let power: f64x8<S> = f64x8::from_bits((k + (WHOLE + BIAS)).to_bits() << 52);
    x.simd_gt(709.0).select(f64x8::splat(x.simd, f64::INFINITY), (series * rest).mul_add(power, power - 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    fn both(x: f64) -> [f64; 2] {
        dispatch!(Level::new(), simd => [ln_1p, exp_m1].map(|function| function(f64x8::splat(simd, x))[3]))
    }

    #[test]
    fn both_match_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let size = 10f64.powf(random.f64() * 22.0 - 19.2);
            let x = if size < 1.0 && random.bool() { -size } else { size };
            for (found, expected) in both(x).into_iter().zip([x.ln_1p(), x.exp_m1()]) {
                assert!((found / expected - 1.0).abs() < 4.0 * f64::EPSILON, "{found} is not {expected} at {x}");
            }
        }
        assert_eq!((both(0.0), both(-1e9)[1], both(1e9)[1]), ([0.0; 2], -1.0, f64::INFINITY));
        assert!(
            [-1.0, -3.0, f64::INFINITY, f64::NAN].iter().all(|&x| both(x)[0].is_nan()) && both(f64::NAN)[1].is_nan()
        );
    }
}
