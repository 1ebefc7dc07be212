//! As rigid as possible: mu |F - R|^2, where F = R S and det R = +1.

use super::lanes::{Lanes, Mat3, across, dot, three};
use super::svd::{Svd, compose};
use super::{Energy, Lame, Modes};

pub struct Arap;

impl Energy for Arap {
    const LABEL: &'static str = "ARAP";
    const FORMULA: &'static str = "μ |F − R|²";
    const NOTE: Option<&'static str> = Some("ARAP has no volume term: it behaves as Poisson's ratio 0.");

    #[inline(always)]
    fn evaluate<R: Lanes>(Lame { mu, .. }: Lame, g: &Mat3<R>, planar: bool) -> (R, Mat3<R>) {
        let Svd { u, stretches, v } = Svd::new(&g.plus_identity(), planar);
        let strains = three!(k => stretches[k] - 1.0);
        (dot(&strains, &strains) * mu, compose(&u, three!(k => strains[k] * (2.0 * mu)), &v))
    }

    #[inline(always)]
    fn modes<R: Lanes>(Lame { mu, .. }: Lame, s: [R; 3]) -> Modes<R> {
        let flip = s[0].constant(2.0 * mu);
        // R jumps where two stretches sum to zero; the floor keeps the curvature there finite.
        let twist = three!(k => {
            let (i, j) = across(k);
            flip - flip * 2.0 / (s[i] + s[j]).at_least(flip.constant(1e-6))
        });
        Modes { stretch: Mat3::diagonal(flip), twist, flip: [flip; 3] }
    }
}
