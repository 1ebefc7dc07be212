//! A plot as a scene describes it.

use super::{KeyPath, SceneError};
use crate::frame::Formula;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const MAX_PLOTS: usize = 4;

/// Formulas and references in one plot.
const MAX_LINES: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlotSpec {
    /// What the upward axis shows.
    pub title: Option<String>,
    /// What the other axis shows.
    pub x_title: Option<String>,
    #[serde(default = "time", skip_serializing_if = "is_time")]
    pub x: Formula,
    pub y: Vec<Formula>,
    /// For the legend, one for each of `y`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// Whether the upward axis is logarithmic.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub log: bool,
    #[serde(default, rename = "reference", skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<ReferenceLine>,
}

/// A known answer, drawn dashed beside the result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReferenceLine {
    pub label: String,
    /// A level line.
    pub value: Option<f64>,
    /// A line through these, each [x, y].
    pub points: Option<Vec<[f64; 2]>>,
    /// A formula of the measurements.
    pub y: Option<Formula>,
}

fn time() -> Formula {
    Formula::of("time")
}

fn is_time(formula: &Formula) -> bool {
    formula.text() == "time"
}

impl PlotSpec {
    /// These against time.
    pub fn of(y: Vec<Formula>) -> Self {
        Self { title: None, x_title: None, x: time(), y, labels: Vec::new(), log: false, references: Vec::new() }
    }

    pub fn is_against_time(&self) -> bool {
        is_time(&self.x)
    }

    pub fn formulas(&self) -> impl Iterator<Item = &Formula> {
        self.y.iter().chain([&self.x]).chain(self.references.iter().flat_map(|line| &line.y))
    }

    /// Whether it shows something of the body of this name.
    pub fn measures(&self, body: &str) -> bool {
        self.formulas().flat_map(Formula::names).any(|name| name.split('.').next() == Some(body))
    }

    pub fn needs_mesh_error(&self) -> bool {
        self.formulas().any(Formula::needs_mesh_error)
    }

    /// Names of measurements are not checked: a handle that a plot names may come and go.
    pub(super) fn validate_all(plots: &[Self]) -> Result<(), SceneError> {
        if plots.len() > MAX_PLOTS {
            return Err(KeyPath::top("plot").error(format!("a scene has at most {MAX_PLOTS} plots")));
        }
        for (index, plot) in plots.iter().enumerate() {
            let at = KeyPath::top("plot").index(index);
            if plot.y.is_empty() || plot.y.len() + plot.references.len() > MAX_LINES {
                return Err(at.key("y").error(format!("a plot has 1 to {MAX_LINES} lines, references included")));
            }
            if ![0, plot.y.len()].contains(&plot.labels.len()) {
                return Err(at.key("labels").error("give one label for each entry of `y`, or none"));
            }
            let kinds = |line: &ReferenceLine| [line.value.is_some(), line.points.is_some(), line.y.is_some()];
            let is_unclear = |line: &ReferenceLine| kinds(line).into_iter().filter(|&is_given| is_given).count() != 1;
            if let Some(index) = plot.references.iter().position(is_unclear) {
                return Err(at.key("reference").index(index).error("give one of `value`, `points` and `y`"));
            }
        }
        Ok(())
    }
}
