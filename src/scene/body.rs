//! A body as a scene describes it.

use super::{MaterialSpec, MeshSource, Placement, Scale};
use crate::body::{Axes, LoadKey};
use crate::fem::Method;
use crate::frame::HoldId;
use crate::mesh::{Key, Pose, Region, Selection};
use glam::DVec3;
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    #[default]
    Fem,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Static,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BodySpec {
    pub name: String,
    pub label: Option<String>,
    #[serde(default)]
    pub solver: Solver,
    pub mesh: MeshSource,
    /// About how many elements a generated ball gets.
    pub resolution: Option<u32>,
    #[serde(default)]
    pub scale: Scale,
    /// Axis times angle in degrees.
    #[serde(default)]
    pub rotation: DVec3,
    #[serde(default)]
    pub position: DVec3,
    #[serde(default)]
    pub material: MaterialSpec,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default)]
    pub method: Method,
    #[serde(default, rename = "pin", skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<HoldSpec>,
    #[serde(default, rename = "handle", skip_serializing_if = "Vec::is_empty")]
    pub handles: Vec<HoldSpec>,
    #[serde(default, rename = "load", skip_serializing_if = "Vec::is_empty")]
    pub loads: Vec<LoadSpec>,
    #[serde(default, rename = "gauge", skip_serializing_if = "Vec::is_empty")]
    pub gauges: Vec<GaugeSpec>,
}

/// The `grip` of a handle made with the mouse.
pub const GRAB_GRIP: f64 = 40.0;

/// A pin or a handle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HoldSpec {
    pub name: Option<String>,
    pub label: Option<String>,
    pub select: Selection,
    /// Taken away from all of `select`.
    pub except: Option<Selection>,
    #[serde(default)]
    pub axes: Axes,
    /// Newtons per metre, on each vertex.
    pub stiffness: Option<f64>,
    /// The stiffness of all its vertices together, as a multiple of shear modulus times size.
    pub grip: Option<f64>,
    /// From and until, in seconds.
    pub active: Option<[f64; 2]>,
    pub pivot: Option<DVec3>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<Key>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LoadSpec {
    pub name: Option<String>,
    pub select: Selection,
    /// Pascals of rest area.
    pub traction: Option<DVec3>,
    /// Newtons in all.
    pub force: Option<DVec3>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<LoadKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GaugeSpec {
    pub name: String,
    pub select: Selection,
}

impl HoldSpec {
    /// `select` less `except`.
    pub fn selection(&self) -> Selection {
        let mut selection = self.select.clone();
        selection.0.extend(self.except.clone().map(|except| Region { except: Some(except), ..Region::default() }));
        selection
    }
}

impl BodySpec {
    pub fn title(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.name)
    }

    pub fn hold(&self, id: HoldId) -> Option<&HoldSpec> {
        match id {
            HoldId::Pin(index) => self.pins.get(index),
            HoldId::Handle(index) => self.handles.get(index),
        }
    }

    /// All that decides the rest shape.
    pub fn placement(&self, folder: &Path) -> Placement {
        let source = match &self.mesh {
            MeshSource::File(path) => MeshSource::File(folder.join(path)),
            table => table.clone(),
        };
        let pose = Pose { translate: self.position, rotate: self.rotation };
        Placement { source, resolution: self.resolution, scale: self.scale.0, pose }
    }

    /// The names of its pins, handles, loads and gauges.
    pub fn part_names(&self) -> impl Iterator<Item = &String> {
        let holds = self.pins.iter().chain(&self.handles).map(|hold| &hold.name);
        holds
            .chain(self.loads.iter().map(|load| &load.name))
            .flatten()
            .chain(self.gauges.iter().map(|gauge| &gauge.name))
    }

    pub(super) fn key_times(&self) -> impl Iterator<Item = f64> {
        let holds = self.pins.iter().chain(&self.handles);
        let of_holds =
            holds.flat_map(|hold| hold.keys.iter().map(|key| key.time).chain(hold.active.into_iter().flatten()));
        of_holds.chain(self.loads.iter().flat_map(|load| load.keys.iter().map(|key| key.time)))
    }
}
