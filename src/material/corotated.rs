//! Linear elasticity in the element's own turned frame: mu |F - R|^2 + lambda/2 tr(S - I)^2, where F = R S.

use super::{BuiltIn, Energy, Lame, Modes};
use crate::linalg::mat3::{Mat3, across, dot, three};
use crate::linalg::simd::Lanes;
use crate::linalg::svd::{Svd, compose};

pub struct Corotated(pub Lame);

impl BuiltIn for Corotated {
    const LABEL: &'static str = "Corotated";
    const FORMULA: &'static str = "μ |F − R|² + λ/2 tr(S − I)²";
    const TYPED: Option<&'static str> =
        Some("mu*((s1 - 1)^2 + (s2 - 1)^2 + (s3 - 1)^2) + lambda/2*(s1 + s2 + s3 - 3)^2");
}

impl Energy for Corotated {
    #[inline(always)]
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, planar: bool) -> (R, Mat3<R>) {
        let Lame { mu, lambda } = self.0;
        let Svd { u, stretches, v } = Svd::new(&g.plus_identity(), planar);
        let strains = three!(k => stretches[k] - 1.0);
        let trace = strains[0] + strains[1] + strains[2];
        let energy = dot(&strains, &strains) * mu + trace * trace * (lambda / 2.0);
        (energy, compose(&u, three!(k => strains[k] * (2.0 * mu) + trace * lambda), &v))
    }

    #[inline(always)]
    fn modes<R: Lanes>(&self, s: [R; 3]) -> Modes<R> {
        let Lame { mu, lambda } = self.0;
        let flip = s[0].constant(2.0 * mu);
        let pull = ((s[0] + s[1] + s[2] - 3.0) * lambda - flip) * 2.0;
        // R jumps where two stretches sum to zero; the floor keeps the curvature there finite.
        let twist = three!(k => flip + pull / (s[across(k).0] + s[across(k).1]).max(flip.constant(1e-6)));
        Modes { stretch: Mat3([[flip.constant(lambda); 3]; 3]).plus_diagonal(flip), twist, flip: [flip; 3] }
    }
}
