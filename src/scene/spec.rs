//! A whole scene, as plain data.

use super::{BenchSpec, BodySpec, ClosedForm, ColliderSpec, MeshSource, PlotSpec, SliderSpec, Solver, ViewSpec};
use crate::frame::{Formula, Frame};
use crate::notation::Vector;
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The version of the scene format that is written, and the newest that is read.
pub const FORMAT: i64 = 1;

/// The most frames in a run.
pub const MAX_FRAMES: usize = 100_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    #[serde(default = "first_format")]
    pub format: i64,
    pub title: Option<String>,
    pub about: Option<String>,
    /// What to try, shown beside the view.
    #[serde(rename = "try")]
    pub to_try: Option<String>,
    /// What to notice, shown beside the view.
    #[serde(rename = "notice")]
    pub to_notice: Option<String>,
    #[serde(default)]
    pub world: WorldSpec,
    #[serde(default)]
    pub view: ViewSpec,
    pub bench: Option<BenchSpec>,
    #[serde(default, rename = "collider", skip_serializing_if = "Vec::is_empty")]
    pub colliders: Vec<ColliderSpec>,
    #[serde(default, rename = "body")]
    pub bodies: Vec<BodySpec>,
    #[serde(default, rename = "plot", skip_serializing_if = "Vec::is_empty")]
    pub plots: Vec<PlotSpec>,
    #[serde(default, rename = "variant", skip_serializing)]
    pub variants: Vec<VariantSpec>,
    #[serde(default, rename = "slider", skip_serializing_if = "Vec::is_empty")]
    pub sliders: Vec<SliderSpec>,
    #[serde(default, rename = "closed_form", skip_serializing_if = "Vec::is_empty")]
    pub closed_forms: Vec<ClosedForm>,
    /// What the paths of meshes are relative to.
    #[serde(skip)]
    pub folder: PathBuf,
}

fn first_format() -> i64 {
    1
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct WorldSpec {
    /// Metres per second squared.
    #[schemars(with = "Vector")]
    pub gravity: DVec3,
    /// Frames to a simulated second.
    pub fps: f64,
    /// Seconds.
    pub duration: Option<f64>,
    /// Whether the window starts again at the end of the duration.
    #[serde(rename = "loop")]
    pub loops: bool,
}

impl Default for WorldSpec {
    fn default() -> Self {
        Self { gravity: DVec3::new(0.0, -9.81, 0.0), fps: 60.0, duration: None, loops: false }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VariantSpec {
    pub name: String,
    pub label: Option<String>,
    /// Paths and their values. The document applies these before the scene is read.
    #[serde(default)]
    #[schemars(with = "std::collections::BTreeMap<String, serde_json::Value>")]
    set: std::collections::BTreeMap<String, serde::de::IgnoredAny>,
}

impl Scene {
    /// The time after which no key or `active` span changes anything.
    pub fn last_key_time(&self) -> f64 {
        let of_colliders = self.colliders.iter().flat_map(|collider| &collider.keys).map(|key| key.time);
        self.bodies
            .iter()
            .flat_map(BodySpec::key_times)
            .chain(of_colliders)
            .filter(|time| time.is_finite())
            .fold(0.0, f64::max)
    }

    /// Whether there is another body for this one to meet.
    pub fn has_others_for(&self, body: &BodySpec) -> bool {
        let meets =
            |body: &&BodySpec| body.solver == Solver::Rigid || (body.solver != Solver::Bem && body.meets.has_bodies());
        meets(&body) && self.bodies.iter().filter(meets).map(BodySpec::copy_count).sum::<usize>() > 1
    }

    /// The index of the body that a frame's body of this name comes from.
    pub fn source_of(&self, name: &str) -> Option<usize> {
        self.bodies.iter().position(|body| body.stands_for(name))
    }

    /// The files that its bodies and colliders are read from.
    pub fn mesh_files(&self) -> impl Iterator<Item = PathBuf> {
        let of_colliders = self.colliders.iter().flat_map(|collider| &collider.mesh);
        self.bodies.iter().map(|body| &body.mesh).chain(of_colliders).filter_map(|source| {
            match source.within(&self.folder) {
                MeshSource::File(file) => Some(file),
                MeshSource::Table(_) => None,
            }
        })
    }

    /// Seconds: as given, or else up to the last key, or else 4.
    pub fn duration(&self) -> f64 {
        self.world.duration.or(Some(self.last_key_time()).filter(|&time| time > 0.0)).unwrap_or(4.0)
    }

    /// The first frame at or after the end of the duration.
    pub fn last_frame(&self) -> usize {
        (self.duration() * self.world.fps * (1.0 - 1e-9)).ceil() as usize
    }

    /// A sentence for each closed form. A frame that is not in equilibrium gets none.
    pub fn readings(&self, frame: &Frame) -> Vec<String> {
        if self.closed_forms.is_empty() || frame.bodies.iter().any(|body| !body.status.solved) {
            return Vec::new();
        }
        let mut formulas = self.closed_forms.iter().flat_map(|form| [&form.result, &form.formula]);
        let known = frame.history_row(formulas.any(Formula::needs_mesh_error));
        self.closed_forms.iter().map(|form| form.sentence(&known)).collect()
    }
}
