//! What an energy density gives to a solver.

use crate::linalg::mat3::Mat3;
use crate::linalg::simd::Lanes;

/// The second derivative of an isotropic energy, in the frame of the singular vectors of F.
/// Its nine modes are three stretches, and a twist and a flip about each axis (Smith, de Goes and Kim 2019).
pub struct Modes<R> {
    pub stretch: Mat3<R>,
    /// The eigenvalue of the antisymmetric mode in the plane across each axis.
    pub twist: [R; 3],
    /// The same for the symmetric mode.
    pub flip: [R; 3],
}

/// An energy per rest volume. It sees a 3 x 3 F; in 2D that is plane strain, with F33 = 1.
pub trait Energy {
    /// Whether it is quadratic in F. Such an energy is convex, and not invariant under rotation.
    const QUADRATIC: bool = false;

    /// The energy and the first Piola stress. It takes G = F - I, so that a small strain is not lost in rounding.
    /// Where the energy is not defined, both are NaN, and a solver must not step there.
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, planar: bool) -> (R, Mat3<R>);

    /// The second derivative at these signed principal stretches.
    fn modes<R: Lanes>(&self, stretches: [R; 3]) -> Modes<R>;
}

/// How a built-in energy is shown and compiled.
pub trait BuiltIn {
    /// The name in the window.
    const LABEL: &'static str;
    const FORMULA: &'static str;
    /// The same energy as a user would type it, if it can be typed.
    const TYPED: Option<&'static str>;
    /// What a user of this energy should know.
    const NOTE: Option<&'static str> = None;
    /// Whether it is so cheap that kernels are compiled around it, in place of calling it.
    const INLINED: bool = false;
}

/// Work that is generic in the energy.
pub trait ForEnergy {
    type Output;
    fn run<E: Energy>(self, energy: &E) -> Self::Output;
}
