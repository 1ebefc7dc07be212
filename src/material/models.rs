//! The table of energies, and the material that selects one.

use super::energy::{BuiltIn, Energy, ForEnergy, Modes};
use super::lame::Lame;
use super::typed::Typed;
use crate::linalg::mat3::Mat3;
use crate::linalg::simd::Lanes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// An energy with its constants, and a density. It is cheap to clone.
///
/// ```
/// use pliant::linalg::mat3::Mat3;
/// use pliant::material::{Lame, Material, Model};
///
/// let rubber = Material::new(Model::NeoHookean, Lame::from_shear(1e6, 0.45), 1000.0);
/// // A simple shear of 0.01, as F - I.
/// let shear = Mat3([[0.0, 0.01, 0.0], [0.0; 3], [0.0; 3]]);
/// let (energy, stress) = rubber.evaluate(&shear, false);
/// assert!((energy - 50.0).abs() < 1e-6 && (stress[0][1] - 1e4).abs() < 1e-6);
/// ```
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

    /// The constants that the energy has at small strain: `lame`, but for an energy that leaves out lambda.
    pub fn at_small_strain(&self) -> Lame {
        Lame { lambda: if self.model == Model::Arap { 0.0 } else { self.lame.lambda }, ..self.lame }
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
        Dispatched(self).evaluate(g, planar)
    }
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
                match self { $(Self::$model => super::$module::$model::LABEL,)* Self::Custom => "Typed" }
            }

            pub fn formula(self) -> &'static str {
                match self { $(Self::$model => super::$module::$model::FORMULA,)* Self::Custom => "An energy that you type" }
            }

            pub fn note(self) -> Option<&'static str> {
                match self { $(Self::$model => super::$module::$model::NOTE,)* Self::Custom => None }
            }

            pub fn is_quadratic(self) -> bool {
                match self { $(Self::$model => super::$module::$model::QUADRATIC,)* Self::Custom => false }
            }

            /// The same energy as a user would type it.
            pub fn typed(self) -> Option<&'static str> {
                match self { $(Self::$model => super::$module::$model::TYPED,)* Self::Custom => None }
            }
        }

        impl Material {
            pub fn run<W: ForEnergy>(&self, work: W) -> W::Output {
                $(if const { super::$module::$model::INLINED || super::$module::$model::QUADRATIC } {
                    if self.model == Model::$model {
                        return work.run(&super::$module::$model(self.lame));
                    }
                })*
                work.run(&Dispatched(self))
            }

            #[inline(always)]
            fn run_on_own_energy<W: ForEnergy>(&self, work: W) -> W::Output {
                match self.model {
                    $(Model::$model => work.run(&super::$module::$model(self.lame)),)*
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

/// Any material as one energy, by dynamic dispatch. A kernel is compiled for each instruction set and each energy
/// that it is given, so most energies share one copy of it and are called from there, eight elements at a time.
pub struct Dispatched<'a>(pub &'a Material);

impl Energy for Dispatched<'_> {
    #[inline(always)]
    fn evaluate<R: Lanes>(&self, g: &Mat3<R>, planar: bool) -> (R, Mat3<R>) {
        struct Work<'a, R>(&'a Mat3<R>, bool);
        impl<R: Lanes> ForEnergy for Work<'_, R> {
            type Output = (R, Mat3<R>);
            #[inline(never)]
            fn run<E: Energy>(self, energy: &E) -> Self::Output {
                self.0[0][0].vectorized(
                    #[inline(always)]
                    || energy.evaluate(self.0, self.1),
                )
            }
        }
        self.0.run_on_own_energy(Work(g, planar))
    }

    #[inline(always)]
    fn modes<R: Lanes>(&self, stretches: [R; 3]) -> Modes<R> {
        struct Work<R>([R; 3]);
        impl<R: Lanes> ForEnergy for Work<R> {
            type Output = Modes<R>;
            #[inline(never)]
            fn run<E: Energy>(self, energy: &E) -> Self::Output {
                self.0[0].vectorized(
                    #[inline(always)]
                    || energy.modes(self.0),
                )
            }
        }
        self.0.run_on_own_energy(Work(stretches))
    }
}
