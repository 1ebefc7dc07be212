//! Stable Neo-Hookean: mu/2 (I1 - 3) - mu (J - 1) + (lambda + mu)/2 (J - 1)^2.
//!
//! After Smith, de Goes and Kim 2018, without their log term. It is finite when an element inverts.

use super::strain::twice_green;
use super::{BuiltIn, Energy, Lame, Modes};
use crate::linalg::mat3::{Mat3, across, dot, matrix, three};
use crate::linalg::simd::Lanes;

pub struct NeoHookean(pub Lame);

impl BuiltIn for NeoHookean {
    const LABEL: &'static str = "Stable Neo-Hookean";
    const FORMULA: &'static str = "μ/2 (|F|² − d) − μ (J − 1) + (λ + μ)/2 (J − 1)²";
    const TYPED: Option<&'static str> = Some("mu/2*(I1 - 3) - mu*(J - 1) + (lambda + mu)/2*(J - 1)^2");
    const INLINED: bool = true;
}

impl Energy for NeoHookean {
    #[inline(always)]
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, _: bool) -> (R, Mat3<R>) {
        let Lame { mu, lambda } = self.0;
        // J - 1 = tr G + higher and cof F = I + cof_change, so the terms of first order cancel on paper.
        let trace = g.trace();
        let cofactor = g.cofactor();
        let higher = cofactor.trace() + dot(&g[0], &cofactor[0]);
        let cof_change = matrix!(i, j => cofactor[i][j] - g[j][i]).plus_diagonal(trace);
        let volume_change = trace + higher;
        let pressure = volume_change * (lambda + mu);
        // (I1 - 3)/2 - (J - 1) from G cancels under a large rotation. From C - I = 2E it cancels under a large strain.
        let c = twice_green(g);
        let c_cofactor = c.cofactor();
        let from_strain = volume_change * volume_change - c_cofactor.trace() - dot(&c[0], &c_cofactor[0]);
        let distortion = c.trace().abs().if_below(trace.constant(0.01), from_strain, g.norm_squared() - higher * 2.0);
        let energy = (distortion * mu + pressure * volume_change) * 0.5;
        let factor = pressure - mu;
        (energy, matrix!(i, j => factor.mul_add(cof_change[i][j], g[i][j] * mu)).plus_diagonal(pressure))
    }

    #[inline(always)]
    fn modes<R: Lanes>(&self, s: [R; 3]) -> Modes<R> {
        let Lame { mu, lambda } = self.0;
        let cofactors = three!(k => s[across(k).0] * s[across(k).1]);
        let slope = (s[0] * cofactors[0] - 1.0) * (lambda + mu) - mu;
        let stretch = matrix!(i, j => {
            let volume_part = cofactors[i] * cofactors[j] * (lambda + mu);
            if i == j { volume_part + mu } else { volume_part + slope * s[(6 - i - j) % 3] }
        });
        Modes { stretch, twist: three!(k => slope * s[k] + mu), flip: three!(k => -(slope * s[k]) + mu) }
    }
}
