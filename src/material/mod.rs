//! Energy densities. A material is one file here and one row of the table in this one.

mod arap;
pub mod bench;
mod corotated;
mod linear;
mod log_neo_hookean;
mod neo_hookean;
mod shared;
pub mod strain;
mod stvk;
pub mod typed;

use crate::linalg::mat3::Mat3;
use crate::linalg::simd::Lanes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use shared::Shared;
use std::sync::Arc;
use typed::Typed;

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

    pub fn bulk(self) -> f64 {
        self.lambda + 2.0 * self.mu / 3.0
    }

    pub fn young(self) -> f64 {
        2.0 * self.mu * (1.0 + self.poisson())
    }
}

/// An energy with its constants, and a density. It is cheap to clone.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub model: Model,
    /// The constants at small strain, which give a solver its scale of stiffness.
    pub lame: Lame,
    /// Kilograms per cubic metre.
    pub density: f64,
    typed: Option<Arc<Typed>>,
}

impl Material {
    /// # Panics
    /// If `model` is not built in. [`Material::custom`] makes the other kind.
    pub fn new(model: Model, lame: Lame, density: f64) -> Self {
        assert!(model != Model::Custom, "a custom material needs its typed energy");
        Self { model, lame, density, typed: None }
    }

    /// Its constants are those that the energy implies. `otherwise` serves if it has no stiffness at rest.
    pub fn custom(typed: Typed, otherwise: Lame, density: f64) -> Self {
        Self { model: Model::Custom, lame: typed.rest.scale(otherwise), density, typed: Some(Arc::new(typed)) }
    }

    pub fn typed(&self) -> Option<&Typed> {
        self.typed.as_deref()
    }

    /// Whether the two have one energy, whatever their densities.
    pub fn same_energy(&self, other: &Self) -> bool {
        (self.model, self.lame, &self.typed) == (other.model, other.lame, &other.typed)
    }

    /// What its user should know, in a 2D (`planar`) or 3D body.
    pub fn notes(&self, planar: bool) -> Vec<String> {
        let warnings = self.typed().into_iter().flat_map(|typed| typed.rest.warnings(planar));
        self.model.note().map(String::from).into_iter().chain(warnings).collect()
    }

    /// [`Energy::evaluate`] at one point.
    pub fn evaluate(&self, g: &Mat3<f64>, planar: bool) -> (f64, Mat3<f64>) {
        Shared(self).evaluate(g, planar)
    }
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
    /// Whether it is quadratic in F. Such an energy is convex, and not invariant under rotation.
    const QUADRATIC: bool = false;

    /// The energy and the first Piola stress. It takes G = F - I, so that a small strain is not lost in rounding.
    /// Where the energy is not defined, both are NaN, and a solver must not step there.
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, planar: bool) -> (R, Mat3<R>);

    /// The second derivative at these signed principal stretches.
    fn modes<R: Lanes>(&self, stretches: [R; 3]) -> Modes<R>;
}

/// What the table says of an energy.
trait BuiltIn {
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

macro_rules! models {
    ($($name:literal => $module:ident::$model:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum Model {
            $(#[serde(rename = $name)] $model,)*
            /// Typed by the user.
            #[serde(rename = "custom")]
            Custom,
        }

        impl Model {
            /// The built-in ones.
            pub const ALL: &[Self] = &[$(Self::$model),*];

            /// The name in scene files.
            pub fn name(self) -> &'static str {
                match self { $(Self::$model => $name,)* Self::Custom => "custom" }
            }

            pub fn label(self) -> &'static str {
                match self { $(Self::$model => $module::$model::LABEL,)* Self::Custom => "Typed" }
            }

            pub fn formula(self) -> &'static str {
                match self { $(Self::$model => $module::$model::FORMULA,)* Self::Custom => "An energy that you type" }
            }

            pub fn note(self) -> Option<&'static str> {
                match self { $(Self::$model => $module::$model::NOTE,)* Self::Custom => None }
            }

            pub fn is_quadratic(self) -> bool {
                match self { $(Self::$model => $module::$model::QUADRATIC,)* Self::Custom => false }
            }

            /// The same energy as a user would type it.
            pub fn typed(self) -> Option<&'static str> {
                match self { $(Self::$model => $module::$model::TYPED,)* Self::Custom => None }
            }
        }

        impl Material {
            pub fn run<W: ForEnergy>(&self, work: W) -> W::Output {
                $(if const { $module::$model::INLINED || $module::$model::QUADRATIC } {
                    if self.model == Model::$model {
                        return work.run(&$module::$model(self.lame));
                    }
                })*
                work.run(&Shared(self))
            }

            #[inline(always)]
            fn run_on_own_energy<W: ForEnergy>(&self, work: W) -> W::Output {
                match self.model {
                    $(Model::$model => work.run(&$module::$model(self.lame)),)*
                    Model::Custom => work.run(self.typed().expect("only `custom` makes such a material")),
                }
            }
        }
    };
}

models! {
    "linear" => linear::Linear,
    "arap" => arap::Arap,
    "neo-hookean" => neo_hookean::NeoHookean,
    "log-neo-hookean" => log_neo_hookean::LogNeoHookean,
    "stvk" => stvk::Stvk,
    "corotated" => corotated::Corotated,
}
