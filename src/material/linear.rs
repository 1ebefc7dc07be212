//! Small-strain elasticity (Navier's equation): mu |e|^2 + lambda/2 tr(e)^2, with e = (G + G^T)/2.

use super::{BuiltIn, Energy, Lame, Modes};
use crate::linalg::mat3::{Mat3, matrix};
use crate::linalg::simd::Lanes;

pub struct Linear(pub Lame);

impl BuiltIn for Linear {
    const LABEL: &'static str = "Linear";
    const FORMULA: &'static str = "μ |ε|² + λ/2 tr(ε)²";
    const TYPED: Option<&'static str> = None;
}

impl Energy for Linear {
    const QUADRATIC: bool = true;

    #[inline(always)]
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, _: bool) -> (R, Mat3<R>) {
        let Lame { mu, lambda } = self.0;
        let twice_strain = matrix!(i, j => g[i][j] + g[j][i]);
        let trace = g.trace();
        let energy = twice_strain.norm_squared() * (mu / 4.0) + trace * trace * (lambda / 2.0);
        (energy, matrix!(i, j => twice_strain[i][j] * mu).plus_diagonal(trace * lambda))
    }

    #[inline(always)]
    fn modes<R: Lanes>(&self, [like, ..]: [R; 3]) -> Modes<R> {
        let Lame { mu, lambda } = self.0;
        let flip = like.constant(2.0 * mu);
        let stretch = Mat3([[like.constant(lambda); 3]; 3]).plus_diagonal(flip);
        Modes { stretch, twist: [like.constant(0.0); 3], flip: [flip; 3] }
    }
}
