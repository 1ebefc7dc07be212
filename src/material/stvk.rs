//! Saint Venant-Kirchhoff: mu |E|^2 + lambda/2 tr(E)^2, with Green's strain E = (F^T F - I)/2.

use super::strain::twice_green;
use super::{BuiltIn, Energy, Lame, Modes};
use crate::linalg::mat3::{Mat3, across, dot, matrix, three};
use crate::linalg::simd::Lanes;

pub struct Stvk(pub Lame);

impl BuiltIn for Stvk {
    const LABEL: &'static str = "StVK";
    const FORMULA: &'static str = "μ |E|² + λ/2 tr(E)²";
    const TYPED: Option<&'static str> = Some("mu/4*(I1^2 - 2*I2 - 2*I1 + 3) + lambda/8*(I1 - 3)^2");
}

impl Energy for Stvk {
    #[inline(always)]
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, _: bool) -> (R, Mat3<R>) {
        let Lame { mu, lambda } = self.0;
        let c = twice_green(g);
        let trace = c.trace();
        let second_piola = matrix!(i, j => c[i][j] * mu).plus_diagonal(trace * (lambda / 2.0));
        let energy = c.norm_squared() * (mu / 4.0) + trace * trace * (lambda / 8.0);
        (energy, g.plus_identity().times_transposed(&second_piola))
    }

    #[inline(always)]
    fn modes<R: Lanes>(&self, s: [R; 3]) -> Modes<R> {
        let Lame { mu, lambda } = self.0;
        let base = (dot(&s, &s) - 3.0) * (lambda / 2.0) - mu;
        let stretch = matrix!(i, j => s[i] * s[j] * if i == j { lambda + 3.0 * mu } else { lambda });
        let even = three!(k => (s[across(k).0] * s[across(k).0] + s[across(k).1] * s[across(k).1]) * mu + base);
        let odd = three!(k => s[across(k).0] * s[across(k).1] * mu);
        let (twist, flip) = (three!(k => even[k] - odd[k]), three!(k => even[k] + odd[k]));
        Modes { stretch: stretch.plus_diagonal(base), twist, flip }
    }
}
