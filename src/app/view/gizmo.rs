//! The knob of each handle, and the rings that turn the one in focus.

use super::pick::{PickContext, to_egui};
use crate::app::{Focus, UiState, theme};
use crate::contact::Solid;
use crate::frame::{BodyFrame, HoldFrame, HoldId};
use crate::render::HANDLE_COLOR;
use eframe::egui::{self, Color32, Stroke, Ui};
use glam::{DQuat, DVec2, DVec3};

/// In points.
const KNOB_RADIUS: f64 = 9.0;
pub const RING_RADIUS: f64 = 52.0;
const PICK_RADIUS: f64 = 7.0;

const RING_COLORS: [Color32; 3] =
    [Color32::from_rgb(213, 94, 0), Color32::from_rgb(0, 158, 115), Color32::from_rgb(0, 114, 178)];

/// What a gizmo moves.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// With the body's index in the scene.
    Hold(usize, &'a BodyFrame, &'a HoldFrame),
    Collider(usize),
}

#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub owner: Owner<'a>,
    /// The axis of a ring, or `None` for the knob.
    pub ring: Option<usize>,
}

impl Owner<'_> {
    pub fn focus(self, before: Focus) -> Focus {
        match self {
            Self::Hold(source, _, hold) => before.on_body(source, Some(hold.id)),
            Self::Collider(index) => Focus { collider: Some(index), hold: None, ..before },
        }
    }
}

/// Each part, with the line that it makes on the screen. Knobs come last, since they are on top.
fn parts<'a>(context: &PickContext<'a>, state: UiState) -> Vec<(Part<'a>, Vec<DVec2>)> {
    let mut rings = Vec::new();
    let mut knobs = Vec::new();
    let mut knob = |owner, place| knobs.extend(context.project(place).map(|at| (Part { owner, ring: None }, vec![at])));
    for body in context.pane.frame.bodies.iter().filter(|body| !body.holds.is_empty()) {
        let Some(source) = state.scene().source_of(&body.name) else { continue };
        for hold in &body.holds {
            let owner = Owner::Hold(source, body, hold);
            let is_in_focus = owner.focus(state.focus) == state.focus;
            if is_in_focus || matches!(hold.id, HoldId::Handle(_)) {
                knob(owner, hold.center);
            }
            // One vertex has no orientation.
            if is_in_focus && hold.nodes.len() > 1 {
                let radius = RING_RADIUS * context.look.camera.pixel_size(hold.center, &context.tile);
                for axis in if body.state.skin().planar { 2..3 } else { 0..3 } {
                    let turn = |step: i32| DQuat::from_axis_angle(DVec3::AXES[axis], f64::from(step * 5).to_radians());
                    let around = (0..=72).filter_map(|step| {
                        context.project(hold.center + turn(step) * DVec3::AXES[(axis + 1) % 3] * radius)
                    });
                    rings.push((Part { owner, ring: Some(axis) }, around.collect()));
                }
            }
        }
    }
    // A plane is the background, so it is dragged by a knob.
    if let Some((index, collider)) =
        state.focus.collider.and_then(|index| Some((index, context.pane.frame.colliders.get(index)?)))
        && collider.placed.solid == Solid::Plane
    {
        knob(Owner::Collider(index), collider.placed.center);
    }
    rings.into_iter().chain(knobs).collect()
}

pub fn under<'a>(context: &PickContext<'a>, state: UiState, pointer: DVec2) -> Option<Part<'a>> {
    let gap = |(part, line): (Part<'a>, Vec<DVec2>)| {
        let nearest = line.iter().map(|at| at.distance(pointer)).fold(f64::INFINITY, f64::min);
        (part, nearest - if part.ring.is_none() { KNOB_RADIUS } else { 0.0 })
    };
    parts(context, state)
        .into_iter()
        .map(gap)
        .filter(|(_, gap)| *gap < PICK_RADIUS)
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map(|found| found.0)
}

pub fn paint(ui: &Ui, context: &PickContext, state: UiState, pointer: Option<DVec2>) {
    let painter = context.painter(ui);
    let hovered = pointer.and_then(|pointer| under(context, state, pointer));
    if hovered.is_some() {
        ui.ctx().set_cursor_icon(egui::CursorIcon::Grab);
    }
    for (part, line) in parts(context, state) {
        let is_hovered = hovered.is_some_and(|other| {
            (other.owner.focus(state.focus), other.ring) == (part.owner.focus(state.focus), part.ring)
        });
        let line: Vec<_> = line.into_iter().map(to_egui).collect();
        let swell = if is_hovered { 1.5 } else { 0.0 };
        if let Some(axis) = part.ring {
            painter.line(line.clone(), Stroke::new(4.0 + swell, Color32::from_white_alpha(150)));
            painter.line(line, Stroke::new(2.0 + swell, RING_COLORS[axis]));
        } else {
            painter.circle_filled(
                line[0] + egui::vec2(0.0, 1.0),
                KNOB_RADIUS as f32 + 3.0 + swell,
                Color32::from_black_alpha(45),
            );
            painter.circle(
                line[0],
                KNOB_RADIUS as f32 + swell,
                theme::rgba(HANDLE_COLOR),
                Stroke::new(2.0, Color32::WHITE),
            );
        }
    }
}
