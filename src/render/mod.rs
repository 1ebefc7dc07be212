//! Frames to pixels, for the window and for files alike.

mod annotations;
mod body;
mod camera;
mod forms;
mod normals;
mod overlay;
mod pipelines;
mod probe;
mod props;
mod renderer;
mod scale;
mod shape;
mod stage;
mod target;

pub use camera::{Camera, Ray, Tile};
pub use probe::direction_color;
pub use renderer::{Hit, Renderer};
pub use scale::{ColorScale, Scales, round_step, series_color};
pub use shape::region_color;

use crate::frame::{BodyFrame, Channel, Color, DIFFERENCE, Drawn, FieldInfo, Frame, HoldId, Paint, TractionArrow};
use crate::mesh::Bounds;
use glam::{DVec2, DVec3, UVec2};

pub const PIN_COLOR: [u8; 4] = [232, 72, 104, 255];
pub const HANDLE_COLOR: [u8; 4] = [255, 146, 28, 255];

fn hold_color(id: HoldId) -> [u8; 4] {
    if matches!(id, HoldId::Pin(_)) { PIN_COLOR } else { HANDLE_COLOR }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style {
    pub drawn: Drawn,
    pub wireframe: bool,
    pub ghost: bool,
    pub forces: bool,
    pub trails: bool,
    /// The place at rest of the element that shows its principal stretches.
    pub probe: Option<glam::DVec3>,
    pub is_dark: bool,
    /// Whether it goes without labels and legend, as a thumbnail does.
    pub is_bare: bool,
}

/// The legend would hide too much of several panes that are less than this many points high.
const LOW_PANE: f64 = 240.0;

impl Style {
    /// The pixels at the foot of a view of this `size` that the panes leave to the legend. With none, it lies over them.
    pub fn legend_strip(&self, panes: &[Pane], size: UVec2, pixels_per_point: f64) -> f64 {
        let strip = (f64::from(overlay::STRIP) * pixels_per_point).floor();
        let has_legend = !self.is_bare && panes.iter().any(|pane| pane.channel.is_some() && !pane.paints.is_empty());
        let is_low = || Tile::grid(size.as_dvec2(), panes.len())[0].size.y < LOW_PANE * pixels_per_point;
        if has_legend && panes.len() > 1 && is_low() && f64::from(size.y) > 3.0 * strip { strip } else { 0.0 }
    }
}

/// How all panes are seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    pub camera: Camera,
    pub style: Style,
    pub scales: Scales,
    pub pixels_per_point: f64,
}

/// A frame made ready to draw. Making it takes time in proportion to the bodies, so a worker does.
#[derive(Clone)]
pub struct Pane {
    pub label: Option<String>,
    /// Lines under the label: results beside their closed forms.
    pub readings: Vec<String>,
    /// How it stands among the other panes, such as that it is behind them.
    pub remarks: Vec<String>,
    /// If it holds several panes, their labels and colours. Its deformable bodies are then seen through.
    pub key: Vec<(String, Color)>,
    /// Arrows at their true length: where each starts, and how far it goes.
    pub steps: Vec<[DVec3; 2]>,
    pub frame: Frame,
    /// The room that the scene is expected to take.
    pub reach: Bounds,
    pub channel: Option<Channel>,
    /// For each body.
    pub paints: Vec<Paint>,
    /// The bodies' own colours: the deformable ones', then the rigid ones'.
    pub colors: Vec<Option<Color>>,
    pub tractions: Vec<TractionArrow>,
}

impl Pane {
    pub fn new(label: Option<String>, frame: Frame, reach: Bounds, channel: Option<Channel>) -> Result<Self, String> {
        let paints = frame.bodies.iter().map(|body| body.state.paint(channel.as_ref())).collect::<Result<_, _>>()?;
        // A skin is made when it is first asked for, which must not be on the thread that draws.
        for body in &frame.bodies {
            body.state.skin();
        }
        let tractions = frame.bodies.iter().flat_map(|body| body.state.tractions()).collect();
        let (readings, remarks, key, steps, colors) = Default::default();
        Ok(Self { label, readings, remarks, key, steps, frame, reach, channel, paints, colors, tractions })
    }

    /// The same stage with no bodies on it.
    pub fn emptied(&self, label: Option<String>) -> Self {
        let mut pane = Self { label, ..self.clone() };
        (pane.frame.bodies, pane.frame.rigid, pane.frame.notes, pane.frame.time) = Default::default();
        (pane.paints, pane.tractions, pane.readings) = Default::default();
        pane
    }

    pub fn shows_difference(&self) -> bool {
        self.channel.is_some_and(|channel| channel.field == DIFFERENCE)
    }

    /// With a newer state of one of its bodies.
    pub fn with_body(mut self, body: BodyFrame) -> Option<Self> {
        let index = self.frame.bodies.iter().position(|old| old.name == body.name)?;
        self.paints[index] = body.state.paint(self.channel.as_ref()).ok()?;
        self.frame.bodies[index] = body;
        self.readings.clear();
        Some(self)
    }

    /// Whether it holds nothing but 2D bodies.
    pub fn is_flat(&self) -> bool {
        self.frame.rigid.bodies.is_empty() && self.frame.bodies.iter().all(|body| body.state.skin().planar)
    }

    /// The box around each body where it is now.
    fn boxes(&self) -> impl Iterator<Item = Bounds> {
        self.paints.iter().map(|paint| paint.bounds).chain(self.frame.rigid.bodies.iter().map(|body| body.bounds()))
    }

    /// What its label says under the readings.
    pub fn notes(&self, scales: &Scales) -> Vec<String> {
        let mut notes: Vec<String> = self.frame.bodies.iter().flat_map(|body| body.status.notes.clone()).collect();
        notes.extend(self.frame.notes.iter().map(|note| note.to_string()));
        notes.sort();
        notes.dedup();
        notes.splice(0..0, self.remarks.iter().cloned());
        let plain = self.frame.bodies.iter().zip(&self.paints).find(|(_, paint)| paint.range.is_none());
        notes.extend(self.channel.zip(plain).map(|(channel, (body, _))| match self.shows_difference() {
            true => "Plain until it can be compared with the first pane.".into(),
            false => format!("`{}` is plain: its solver has no field `{}`.", body.name, channel.field.name),
        }));
        if scales.color.is_some_and(|scale| scale.leaves_out(self)) {
            notes.push("Collapsed, and beyond the colour scale.".into());
        }
        // The default colour is no request.
        let is_asked = self.channel.is_some_and(|channel| channel.field != FieldInfo::DISPLACEMENT);
        if is_asked && self.frame.bodies.is_empty() && !self.frame.rigid.bodies.is_empty() {
            notes.push("Rigid bodies are plain: they have no fields.".into());
        }
        if self.frame.bodies.iter().any(|body| !body.status.solved) {
            notes.push("Not in equilibrium.".into());
        }
        notes
    }
}

/// A camera that shows all that these panes reach and, if asked, their bodies where they are now.
pub fn frame_all(panes: &[Pane], with_bodies: bool, degrees: DVec2, size: DVec2) -> Camera {
    let each = panes.iter().flat_map(|pane| {
        // A body that has fallen far away would shrink the rest to nothing.
        let near = pane.reach.grown(4.0 * pane.reach.diagonal());
        pane.boxes().filter(move |bounds| with_bodies && near.contains(bounds.center())).chain([pane.reach])
    });
    let is_flat = panes.iter().all(Pane::is_flat);
    Camera::framing(
        each.fold(Bounds::EMPTY, Bounds::union),
        degrees,
        is_flat,
        Tile::grid(size, panes.len())[0].aspect(),
    )
}
