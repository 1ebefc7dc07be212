//! A material as a scene describes it: by any one pair of constants.

use super::path::{Fault, KeyPath};
use crate::material::{Lame, Material, Model};
use serde::{Deserialize, Serialize};

const YOUNG: f64 = 1e6;
const POISSON: f64 = 0.3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
}

impl Default for MaterialSpec {
    fn default() -> Self {
        Self { model: Model::NeoHookean, young: None, shear: None, poisson: None, lambda: None, density: 1000.0 }
    }
}

impl MaterialSpec {
    pub const CONSTANTS: [&str; 4] = ["young", "shear", "poisson", "lambda"];

    /// With the default pair written out, if it has none.
    pub(super) fn completed(&self) -> Self {
        match (self.young, self.shear, self.poisson, self.lambda) {
            (None, None, None, None) => Self { young: Some(YOUNG), poisson: Some(POISSON), ..self.clone() },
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

    /// For a spec that has been validated.
    pub fn material(&self) -> Material {
        Material::new(self.model, self.lame().expect("validation found a pair"), self.density)
    }

    /// For a spec that has a pair. It may be 0.5, where lambda is infinite.
    pub fn poisson(&self) -> f64 {
        self.completed().poisson.unwrap_or_else(|| self.material().lame.poisson())
    }

    pub fn young(&self) -> f64 {
        self.young.unwrap_or_else(|| 2.0 * self.material().lame.mu * (1.0 + self.poisson()))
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

    pub(super) fn validate(&self, at: &KeyPath, may_be_incompressible: bool) -> Result<(), Fault> {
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
            return Err(at.key("poisson").fault(format!("Poisson's ratio must be {limits}")));
        }
        let pairs = "give exactly one pair: `young` and `poisson`, `shear` and `poisson`, or `shear` and `lambda`";
        let lame = self.lame().ok_or_else(|| at.fault(pairs))?;
        if 3.0 * lame.lambda + 2.0 * lame.mu <= 0.0 || is_too_high(self.poisson()) {
            return Err(at.key("lambda").fault(format!("this gives a Poisson's ratio that is not {limits}")));
        }
        Ok(())
    }
}
