//! The test bench of a scene: which test it plots, and the measured curve that goes with it.

use super::path::{KeyPath, SceneError};
use crate::material::bench::{Stress, Test};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The least and the greatest stretch that is plotted or read.
pub const STRETCH_LIMITS: [f64; 2] = [1e-2, 1e2];

/// Plots of stress against stretch for all the scene's materials. It changes no result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct BenchSpec {
    /// Whether the window shows it.
    pub open: bool,
    pub test: Test,
    pub stress: Stress,
    /// The ends of the plot. Left out, they follow the test and the measured curve.
    pub stretch: Option<[f64; 2]>,
    /// A measured curve of that test, as a CSV file.
    pub curve: Option<PathBuf>,
    /// The same written out: stretches, each with its nominal stress in pascals.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub points: Vec<[f64; 2]>,
    /// The specimen's gauge length in metres, for a curve that gives displacement in place of strain.
    pub length: Option<f64>,
    /// Its cross-section in square metres, for a curve that gives force in place of stress.
    pub area: Option<f64>,
}

impl Default for BenchSpec {
    fn default() -> Self {
        let (test, stress) = Default::default();
        Self { open: true, test, stress, stretch: None, curve: None, points: Vec::new(), length: None, area: None }
    }
}

impl BenchSpec {
    pub(super) fn validate(&self) -> Result<(), SceneError> {
        let at = KeyPath::top("bench");
        let [least, greatest] = STRETCH_LIMITS;
        let is_stretch = |stretch: f64| (least..=greatest).contains(&stretch);
        at.key("length").require_positive(self.length)?;
        at.key("area").require_positive(self.area)?;
        if self.stretch.is_some_and(|[low, high]| !(is_stretch(low) && is_stretch(high) && low < high)) {
            return Err(at.key("stretch").error(format!("it is [low, high], both from {least} to {greatest}")));
        }
        if let Some(index) = self.points.iter().position(|point| !is_stretch(point[0])) {
            let message = format!("it is [stretch, stress], with a stretch from {least} to {greatest}, and 1 at rest");
            return Err(at.key("points").index(index).error(message));
        }
        match self.curve.is_some() && !self.points.is_empty() {
            true => Err(at.error("give either `curve` or `points`")),
            false => Ok(()),
        }
    }
}
