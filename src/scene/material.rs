//! A material as a scene describes it: by any one pair of constants, and perhaps a typed energy.

use super::path::{KeyPath, SceneError, suggestion};
use crate::formula::ParseError;
use crate::material::typed::{Formula, Typed, VARIABLES, is_free_name};
use crate::material::{Lame, Material, Model};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const YOUNG: f64 = 1e6;
const POISSON: f64 = 0.3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct MaterialSpec {
    pub model: Model,
    /// Pascals, as are `shear` and `lambda`.
    pub young: Option<f64>,
    pub shear: Option<f64>,
    pub poisson: Option<f64>,
    pub lambda: Option<f64>,
    /// Kilograms per cubic metre.
    pub density: f64,
    /// For `model = "custom"`: joules per cubic metre at rest, in I1, I2, J, s1, s2, s3, mu, lambda and `params`.
    pub energy: Option<String>,
    /// The further constants of `energy`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub params: BTreeMap<String, f64>,
}

impl Default for MaterialSpec {
    fn default() -> Self {
        Self {
            model: Model::LogNeoHookean,
            young: None,
            shear: None,
            poisson: None,
            lambda: None,
            density: 1000.0,
            energy: None,
            params: BTreeMap::new(),
        }
    }
}

impl MaterialSpec {
    pub const CONSTANTS: [&str; 4] = ["young", "shear", "poisson", "lambda"];

    /// With defaults for the elastic constants that are missing from a pair.
    pub(super) fn completed(&self) -> Self {
        match (self.young, self.shear, self.poisson, self.lambda) {
            (None, None, poisson, None) => {
                Self { young: Some(YOUNG), poisson: poisson.or(Some(POISSON)), ..self.clone() }
            }
            (_, _, None, None) => Self { poisson: Some(POISSON), ..self.clone() },
            _ => self.clone(),
        }
    }

    fn lame(&self) -> Option<Lame> {
        let Self { young, shear, poisson, lambda, .. } = self.completed();
        match (young, shear, poisson, lambda) {
            (Some(young), None, Some(poisson), None) => Some(Lame::from_young(young, poisson)),
            (None, Some(shear), Some(poisson), None) => Some(Lame::from_shear(shear, poisson)),
            (None, Some(mu), None, Some(lambda)) => Some(Lame { mu, lambda }),
            _ => None,
        }
    }

    fn pair(&self) -> Lame {
        self.lame().expect("validation found a pair")
    }

    /// For a spec that has been validated for finite elements.
    pub fn material(&self) -> Material {
        self.try_material().expect("validation compiled the energy")
    }

    /// The spec must have a valid pair of elastic constants.
    pub fn try_material(&self) -> Result<Material, ParseError> {
        if self.model != Model::Custom {
            return Ok(Material::new(self.model, self.pair(), self.density));
        }
        let value_of = |name: &str| match name {
            "mu" => Some(self.pair().mu),
            "lambda" => Some(self.pair().lambda),
            _ => self.params.get(name).copied(),
        };
        let typed = Typed::new(&self.formula()?, value_of).map_err(|mut error| {
            if let Some(name) = &error.unknown {
                let known = VARIABLES.into_iter().chain(["mu", "lambda"]).chain(self.params.keys().map(String::as_str));
                error.message += &format!("; {}", suggestion(name, &known.collect::<Vec<_>>()));
            }
            error
        })?;
        Ok(Material::custom(typed, self.pair(), self.density))
    }

    pub fn formula(&self) -> Result<Formula, ParseError> {
        Formula::parse(self.energy.as_deref().unwrap_or_default())
    }

    /// The spec must have a valid pair of elastic constants. The ratio may be 0.5, where lambda is infinite.
    pub fn poisson(&self) -> f64 {
        self.completed().poisson.unwrap_or_else(|| self.pair().poisson())
    }

    pub fn young(&self) -> f64 {
        self.young.unwrap_or_else(|| 2.0 * self.pair().mu * (1.0 + self.poisson()))
    }

    pub fn shear(&self) -> f64 {
        self.pair().mu
    }

    /// One of `CONSTANTS`, as given or else as it follows from the pair.
    pub fn constant(&self, name: &str) -> Option<f64> {
        let lame = self.lame()?;
        Some(match name {
            "young" => self.young(),
            "shear" => lame.mu,
            "poisson" => self.poisson(),
            _ => lame.lambda,
        })
    }

    /// The constant that keeps its value when `name` is set.
    pub(super) fn partner(&self, name: &str) -> &'static str {
        match name {
            "shear" if self.lambda.is_some() => "lambda",
            "young" | "shear" => "poisson",
            "poisson" if self.shear.is_none() => "young",
            _ => "shear",
        }
    }

    pub(super) fn validate(&self, at: &KeyPath, may_be_incompressible: bool) -> Result<(), SceneError> {
        for (key, value) in [("young", self.young), ("shear", self.shear), ("density", Some(self.density))] {
            at.key(key).require_positive(value)?;
        }
        let limits = if may_be_incompressible {
            "above -1 and at most 0.5"
        } else {
            "above -1 and below 0.5; nearly incompressible rubber has 0.499"
        };
        let is_too_high = |poisson: f64| poisson > 0.5 || (poisson == 0.5 && !may_be_incompressible);
        if self.poisson.is_some_and(|poisson| poisson <= -1.0 || is_too_high(poisson)) {
            return Err(at.key("poisson").error(format!("Poisson's ratio must be {limits}")));
        }
        let pairs = "give exactly one pair: `young` and `poisson`, `shear` and `poisson`, or `shear` and `lambda`";
        let lame = self.lame().ok_or_else(|| at.error(pairs))?;
        if 3.0 * lame.lambda + 2.0 * lame.mu <= 0.0 || is_too_high(self.poisson()) {
            return Err(at.key("lambda").error(format!("this gives a Poisson's ratio that is not {limits}")));
        }
        // Only finite elements follow an energy, and only they refuse an incompressible material.
        if may_be_incompressible || self.model != Model::Custom { Ok(()) } else { self.validate_energy(at) }
    }

    fn validate_energy(&self, at: &KeyPath) -> Result<(), SceneError> {
        let example = Model::LogNeoHookean.typed().unwrap_or_default();
        let text = self
            .energy
            .as_ref()
            .ok_or_else(|| at.error(format!("a custom model needs `energy = \"{example}\"` or the like")))?;
        for name in self.params.keys() {
            let cause = match name.to_lowercase() {
                _ if !is_free_name(name) => "is a word of letters, digits and `_` that means nothing else in an energy",
                lower if lower != *name => "must differ from the others in more than letter case",
                _ => continue,
            };
            return Err(at.key("params").key(name).error(format!("a parameter's name {cause}")));
        }
        self.try_material().map(drop).map_err(|error| {
            let cure = error.unknown.as_ref().map(|name| format!(" (to make it a parameter, add `params.{name} = 1`)"));
            at.key("energy").error(error.located_in(text) + &cure.unwrap_or_default())
        })
    }
}
