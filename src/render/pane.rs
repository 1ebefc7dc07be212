//! One frame, ready to draw.

use super::{Camera, Tile};
use crate::error::DeviceError;
use crate::frame::{BodyFrame, Channel, Color, DIFFERENCE, FieldInfo, Frame, Paint, TractionArrow};
use crate::mesh::Bounds;
use glam::{DVec2, DVec3};

/// A frame made ready to draw. Making it takes time in proportion to the bodies, so a worker does.
#[derive(Clone)]
pub struct Pane {
    pub label: Option<String>,
    /// Lines under the label: results beside their closed forms.
    pub readings: Vec<String>,
    /// Notes on the pane itself, such as that it lags behind the others.
    pub remarks: Vec<String>,
    /// If it holds several panes, their labels and colours. Its deformable bodies are then seen through.
    pub key: Vec<(String, Color)>,
    /// Arrows at their true length: where each starts, and how far it goes.
    pub steps: Vec<[DVec3; 2]>,
    pub frame: Frame,
    /// The box that the scene is expected to stay in.
    pub reach: Bounds,
    pub channel: Option<Channel>,
    /// For each body.
    pub paints: Vec<Paint>,
    /// The bodies' own colours: the deformable ones', then the rigid ones'.
    pub colors: Vec<Option<Color>>,
    pub tractions: Vec<TractionArrow>,
}

impl Pane {
    pub fn new(
        label: Option<String>,
        frame: Frame,
        reach: Bounds,
        channel: Option<Channel>,
    ) -> Result<Self, DeviceError> {
        let paints = frame.bodies.iter().map(|body| body.state.paint(channel.as_ref())).collect::<Result<_, _>>()?;
        // A skin is made when it is first asked for, which must not be on the thread that draws.
        for body in &frame.bodies {
            body.state.skin();
        }
        let tractions = frame.bodies.iter().flat_map(|body| body.state.tractions()).collect();
        let (readings, remarks, key, steps, colors) = Default::default();
        Ok(Self { label, readings, remarks, key, steps, frame, reach, channel, paints, colors, tractions })
    }

    /// The same colliders with no bodies on it.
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
    pub(super) fn boxes(&self) -> impl Iterator<Item = Bounds> {
        self.paints.iter().map(|paint| paint.bounds).chain(self.frame.rigid.bodies.iter().map(|body| body.bounds()))
    }

    /// What its label says under the readings. `is_off_scale` is whether the colour scale leaves it out.
    pub(super) fn notes(&self, is_off_scale: bool) -> Vec<String> {
        let mut notes: Vec<String> = self.frame.bodies.iter().flat_map(|body| body.status.notes.clone()).collect();
        notes.extend(self.frame.notes.iter().map(|note| note.to_string()));
        let is_unsaid = |kind: &&str| {
            !self.label.as_ref().is_some_and(|label| label.to_lowercase().contains(&format!("{kind} elements")))
        };
        let kinds = self.frame.bodies.iter().filter_map(|body| body.state.element_kind()).filter(is_unsaid);
        notes.extend(kinds.map(|kind| format!("With {kind} elements.")));
        notes.sort();
        notes.dedup();
        notes.splice(0..0, self.remarks.iter().cloned());
        let plain = self.frame.bodies.iter().zip(&self.paints).find(|(_, paint)| paint.range.is_none());
        notes.extend(self.channel.zip(plain).map(|(channel, (body, _))| match self.shows_difference() {
            true => "Plain until it can be compared with the first pane.".into(),
            false => format!("`{}` is plain: its solver has no field `{}`.", body.name, channel.field.name),
        }));
        if is_off_scale {
            notes.push("Collapsed, and beyond the colour scale.".into());
        }
        // The default channel was not asked for, so it needs no note.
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
