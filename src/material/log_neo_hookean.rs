//! The textbook Neo-Hookean: mu/2 (I1 - 3) - mu ln J + lambda/2 (ln J)^2. It is not a number where J <= 0.

use super::strain::Invariants;
use super::{BuiltIn, Energy, Lame, Modes};
use crate::linalg::mat3::{Mat3, across, matrix, three};
use crate::linalg::simd::Lanes;

pub struct LogNeoHookean(pub Lame);

impl BuiltIn for LogNeoHookean {
    const LABEL: &'static str = "Log Neo-Hookean";
    const FORMULA: &'static str = "μ/2 (|F|² − d) − μ ln J + λ/2 (ln J)²";
    const TYPED: Option<&'static str> = Some("mu/2*(I1 - 3) - mu*log(J) + lambda/2*log(J)^2");
    const INLINED: bool = true;
}

impl Energy for LogNeoHookean {
    #[inline(always)]
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, _: bool) -> (R, Mat3<R>) {
        let Lame { mu, lambda } = self.0;
        let Invariants { first, volume_change, cofactor_excess, .. } = Invariants::new(g);
        let log = volume_change.ln_1p();
        let f = g.plus_identity();
        // P = mu F + (lambda ln J - mu) cof F / J, arranged so that each term vanishes at rest.
        let pressure = (volume_change * mu + log * lambda) / (volume_change + 1.0);
        let stress = matrix!(i, j => pressure.mul_add(f[i][j], (pressure - mu) * cofactor_excess[i][j]));
        ((first * 0.5 - log) * mu + log * log * (lambda / 2.0), stress)
    }

    #[inline(always)]
    fn modes<R: Lanes>(&self, s: [R; 3]) -> Modes<R> {
        let Lame { mu, lambda } = self.0;
        let slope = (s[0] * s[1] * s[2] - 1.0).ln_1p() * lambda - mu;
        let inverse = three!(k => slope.constant(1.0) / s[k]);
        let stretch = matrix!(i, j => {
            let both = inverse[i] * inverse[j];
            if i == j { both * (-slope + lambda) + mu } else { both * lambda }
        });
        let odd = three!(k => slope * inverse[across(k).0] * inverse[across(k).1]);
        Modes { stretch, twist: three!(k => odd[k] + mu), flip: three!(k => -odd[k] + mu) }
    }
}
