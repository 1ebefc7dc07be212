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
mod inherit;
mod label;
mod material;
mod name;
mod numbers;
mod part;
mod path;
mod plot;
mod read;
mod region;
mod report;
mod schema;
mod slider;
mod slider_paths;
mod solver;
mod spec;
mod split;
mod tree;
mod validate;
mod view;

pub use bench::BenchSpec;
pub use body::{BodySpec, GRAB_GRIP, GaugeSpec, HoldSpec, LoadSpec, Repeat, Springs, Twin};
pub use closed_form::ClosedForm;
pub use collider::{ColliderShape, ColliderSpec};
pub use document::{Document, Setup};
pub use geometry::{MeshSource, MeshTable, Placement, Scale, Shape};
pub use material::MaterialSpec;
pub use part::Part;
pub use path::{KeyPath, SceneError};
pub use plot::{PlotSpec, ReferenceLine};
pub use region::RegionSpec;
pub use schema::schema;
pub use slider::{Slider, SliderSpec};
pub use solver::{Elements, Meets, Mode, Solver};
pub use spec::{FORMAT, MAX_FRAMES, Scene, VariantSpec, WorldSpec};
pub use split::MAX_SPLIT;
pub use tree::value_of;
pub use view::ViewSpec;

pub(crate) use bench::STRETCH_LIMITS;
pub(crate) use name::{is_name, unused_name};
pub(crate) use path::suggestion;
pub(crate) use plot::MAX_PLOTS;
