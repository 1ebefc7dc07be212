//! Energy densities. A material is one file here and one row of the table in this one.

mod arap;
pub mod lanes;
mod linear;
mod neo_hookean;
pub mod svd;

use lanes::{Lanes, Mat3};
use serde::{Deserialize, Serialize};

/// The Lame constants, in pascals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lame {
    pub mu: f64,
    pub lambda: f64,
}

impl Lame {
    pub fn from_young(young: f64, poisson: f64) -> Self {
        Self::from_shear(young / (2.0 * (1.0 + poisson)), poisson)
    }

    pub fn from_shear(mu: f64, poisson: f64) -> Self {
        Self { mu, lambda: 2.0 * mu * poisson / (1.0 - 2.0 * poisson) }
    }

    pub fn poisson(self) -> f64 {
        self.lambda / (2.0 * (self.lambda + self.mu))
    }

    pub fn young(self) -> f64 {
        2.0 * self.mu * (1.0 + self.poisson())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Material {
    pub model: Model,
    pub lame: Lame,
    /// Kilograms per cubic metre.
    pub density: f64,
}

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
    /// The name in the window.
    const LABEL: &'static str;
    const FORMULA: &'static str;
    /// What a user of this energy should know.
    const NOTE: Option<&'static str> = None;
    /// Whether it is quadratic in F. Such an energy is convex, and not invariant under rotation.
    const QUADRATIC: bool = false;

    /// The energy and the first Piola stress. It takes G = F - I, so that a small strain is not lost in rounding.
    fn evaluate<R: Lanes>(lame: Lame, g: &Mat3<R>, planar: bool) -> (R, Mat3<R>);

    /// The second derivative at these signed principal stretches.
    fn modes<R: Lanes>(lame: Lame, stretches: [R; 3]) -> Modes<R>;
}

/// Work that is compiled once for each energy.
pub trait ForEnergy {
    type Output;
    fn run<E: Energy>(self) -> Self::Output;
}

macro_rules! models {
    ($($name:literal => $module:ident::$model:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Model {
            $(#[serde(rename = $name)] $model),*
        }

        impl Model {
            pub const ALL: &[Self] = &[$(Self::$model),*];

            /// The name in scene files.
            pub fn name(self) -> &'static str {
                match self { $(Self::$model => $name),* }
            }

            pub fn label(self) -> &'static str {
                match self { $(Self::$model => $module::$model::LABEL),* }
            }

            pub fn formula(self) -> &'static str {
                match self { $(Self::$model => $module::$model::FORMULA),* }
            }

            pub fn note(self) -> Option<&'static str> {
                match self { $(Self::$model => $module::$model::NOTE),* }
            }

            pub fn is_quadratic(self) -> bool {
                match self { $(Self::$model => $module::$model::QUADRATIC),* }
            }

            pub fn run<W: ForEnergy>(self, work: W) -> W::Output {
                match self { $(Self::$model => work.run::<$module::$model>()),* }
            }
        }
    };
}

models! {
    "linear" => linear::Linear,
    "arap" => arap::Arap,
    "neo-hookean" => neo_hookean::NeoHookean,
}
