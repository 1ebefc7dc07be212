//! The view as a scene describes it.

use crate::frame::{Channel, DIFFERENCE, Drawn};
use crate::notation::Vector;
use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
        let fields = fields.chain([&DIFFERENCE]);
        let mut seen = std::collections::HashSet::new();
        fields.filter(|field| seen.insert(field.name)).flat_map(|field| field.channels()).collect()
    }

    /// All that `color` may be.
    pub(super) fn colors() -> Vec<String> {
        Self::channels().iter().map(Channel::name).chain(["none".into()]).collect()
    }

    pub fn channel(&self) -> Option<Channel> {
        Self::channels().into_iter().find(|channel| channel.name() == self.color)
    }
}
