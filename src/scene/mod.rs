//! The scene: a TOML document, and the plain validated data that it stands for.
//!
//! A [`Document`] is edited by path, which is all that `--set`, variants and the window's panels do.
//! Each [`Setup`] is one variant of it, read into a [`Scene`].

mod bench;
mod body;
mod closed_form;
mod collider;
mod document;
pub mod gallery;
mod geometry;
mod material;
mod path;
mod plot;
mod read;
mod region;
mod report;
mod schema;
mod slider;
mod split;
mod tree;
mod validate;

pub use bench::{BenchSpec, Part, STRETCH_LIMITS};
pub use body::{
    BodySpec, Elements, GRAB_GRIP, GaugeSpec, HoldSpec, LoadSpec, Meets, Mode, Repeat, Solver, Springs, Twin,
};
pub use closed_form::ClosedForm;
pub use collider::{ColliderShape, ColliderSpec};
pub use document::{Document, Setup};
pub use geometry::{MeshSource, MeshTable, Placement, Scale, Shape};
pub use material::MaterialSpec;
pub use path::{Fault, KeyPath, suggestion};
pub use plot::{MAX_PLOTS, PlotSpec, ReferenceLine};
pub use region::RegionSpec;
pub use schema::schema;
pub use slider::{Slider, SliderSpec};
pub use split::MAX_SPLIT;
pub use tree::value_of;
pub use validate::{is_name, unused_name};

use crate::frame::Channel;
use crate::notation::Vector;
use crate::render::{Drawn, Style};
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

/// How the scene is drawn. None of it changes a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ViewSpec {
    /// The name of a channel, or `none`.
    pub color: String,
    pub draw: Drawn,
    pub wireframe: bool,
    /// Whether the rest shape shows too.
    pub ghost: bool,
    /// Whether arrows show the forces of pins and handles.
    pub forces: bool,
    /// Whether rigid bodies leave a line behind them.
    pub trails: bool,
    /// Whether all variants are drawn in one pane.
    pub overlay: bool,
    /// Whether the window steps through one solve, iteration by iteration.
    pub newton: bool,
    /// The first direction of the camera, in degrees: around the y axis from +z, and above the horizon.
    pub camera: [f64; 2],
    /// Two corners of what the camera takes in at first, where the bodies and colliders do not tell.
    #[serde(rename = "box")]
    #[schemars(with = "Option<[Vector; 2]>")]
    pub corners: Option<[DVec3; 2]>,
    /// A place at rest. The finite element there shows its deformation and stress.
    #[schemars(with = "Option<Vector>")]
    pub probe: Option<DVec3>,
    /// The time, in seconds, that its thumbnail in the gallery shows.
    pub poster: Option<f64>,
}

impl Default for ViewSpec {
    fn default() -> Self {
        Self {
            color: "displacement".into(),
            draw: Drawn::Surface,
            wireframe: false,
            ghost: false,
            forces: true,
            trails: true,
            overlay: false,
            newton: false,
            camera: [30.0, 20.0],
            corners: None,
            probe: None,
            poster: None,
        }
    }
}

impl ViewSpec {
    /// Everything that any solver can be coloured by.
    pub fn channels() -> Vec<Channel> {
        let fields = crate::fem::FIELDS.iter().chain(crate::spring::FIELDS).chain(&crate::bem::FIELDS);
        let fields = fields.chain([&crate::render::DIFFERENCE]);
        let mut seen = std::collections::HashSet::new();
        fields.filter(|field| seen.insert(field.name)).flat_map(|field| field.channels()).collect()
    }

    /// All that `color` may be.
    pub(super) fn colors() -> Vec<String> {
        Self::channels().iter().map(Channel::name).chain(["none".into()]).collect()
    }

    pub fn style(&self) -> Style {
        Style {
            drawn: self.draw,
            wireframe: self.wireframe,
            ghost: self.ghost,
            forces: self.forces,
            trails: self.trails,
            probe: self.probe,
            ..Style::default()
        }
    }

    pub fn channel(&self) -> Option<Channel> {
        Self::channels().into_iter().find(|channel| channel.name() == self.color)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VariantSpec {
    pub name: String,
    pub label: Option<String>,
    /// The document applies these before the scene is read.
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
}
