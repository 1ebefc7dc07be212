//! As rigid as possible: mu |F - R|^2, where F = R S and det R = +1. It is the corotated energy without lambda.

use super::corotated::Corotated;
use super::{BuiltIn, Energy, Lame, Modes};
use crate::linalg::mat3::Mat3;
use crate::linalg::simd::Lanes;

pub struct Arap(pub Lame);

impl BuiltIn for Arap {
    const LABEL: &'static str = "ARAP";
    const FORMULA: &'static str = "μ |F − R|²";
    const TYPED: Option<&'static str> = Some("mu*((s1 - 1)^2 + (s2 - 1)^2 + (s3 - 1)^2)");
    const NOTE: Option<&'static str> = Some("ARAP has no volume term: it behaves as Poisson's ratio 0.");
}

impl Energy for Arap {
    #[inline(always)]
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, planar: bool) -> (R, Mat3<R>) {
        Corotated(Lame { lambda: 0.0, ..self.0 }).evaluate(g, planar)
    }

    #[inline(always)]
    fn modes<R: Lanes>(&self, s: [R; 3]) -> Modes<R> {
        Corotated(Lame { lambda: 0.0, ..self.0 }).modes(s)
    }
}
