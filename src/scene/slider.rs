//! The few values that a scene offers to its audience in lecture mode.

use super::KeyPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml_edit::Value;

/// A range of positive numbers is logarithmic once its ends are this many times apart.
const LOGARITHMIC_FROM: f64 = 20.0;

/// A slider, or a row of buttons, for lecture mode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SliderSpec {
    /// What it sets, as a path of `--set`.
    pub path: String,
    /// Further paths that get the same value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    pub label: Option<String>,
    pub unit: Option<String>,
    /// Its two ends.
    pub range: Option<[f64; 2]>,
    /// Words to choose from, in place of a range.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// Whether a change starts time again.
    #[serde(default)]
    pub restart: bool,
}

/// A slider with its paths resolved.
#[derive(Clone, Debug)]
pub struct Slider {
    pub spec: SliderSpec,
    pub paths: Vec<KeyPath>,
    /// Its present value. There is none if the scene leaves that to the solver.
    pub value: Option<Value>,
    /// Whether its keys take only whole numbers.
    pub(super) is_whole: bool,
}

impl Slider {
    pub fn title(&self) -> &str {
        self.spec.label.as_deref().unwrap_or(&self.spec.path)
    }

    pub fn is_logarithmic(&self) -> bool {
        self.spec.range.is_some_and(|[low, high]| low > 0.0 && high >= LOGARITHMIC_FROM * low)
    }

    /// The number as a value of its keys, rounded if they take whole numbers.
    pub fn number(&self, number: f64) -> Value {
        if self.is_whole { (number.round() as i64).into() } else { number.into() }
    }

    /// Both ends of its range, or all its choices.
    pub fn extremes(&self) -> Vec<Value> {
        let ends = self.spec.range.into_iter().flatten().map(|end| self.number(end));
        ends.chain(self.spec.choices.iter().map(Value::from)).collect()
    }
}
