//! The knob of each handle, and the rings that turn the one in focus.

use super::{Sight, to_egui};
use crate::app::{Seen, theme};
use crate::frame::{HoldFrame, HoldId};
use crate::render::HANDLE_COLOR;
use eframe::egui::{self, Color32, Stroke, Ui};
use glam::{DQuat, DVec2, DVec3};

/// In points.
const KNOB_RADIUS: f64 = 9.0;
pub const RING_RADIUS: f64 = 52.0;
const REACH: f64 = 7.0;

const RING_COLORS: [Color32; 3] =
    [Color32::from_rgb(213, 94, 0), Color32::from_rgb(0, 158, 115), Color32::from_rgb(0, 114, 178)];

/// A part of a hold's gizmo.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub body: usize,
    pub hold: &'a HoldFrame,
    /// The axis of a ring, or `None` for the knob.
    pub ring: Option<usize>,
}

/// Each part, with the line that it makes on the screen. Knobs come last, since they are on top.
fn parts<'a>(sight: &Sight<'a>, seen: Seen) -> Vec<(Part<'a>, Vec<DVec2>)> {
    let (mut rings, mut knobs) = (Vec::new(), Vec::new());
    for (body, frame) in sight.pane.frame.bodies.iter().enumerate() {
        for hold in &frame.holds {
            let is_in_focus = (seen.focus.body, seen.focus.hold) == (body, Some(hold.id));
            if is_in_focus || matches!(hold.id, HoldId::Handle(_)) {
                knobs.extend(sight.project(hold.center).map(|at| (Part { body, hold, ring: None }, vec![at])));
            }
            // One vertex has no orientation.
            if is_in_focus && hold.nodes.len() > 1 && !frame.is_dynamic() {
                let radius = RING_RADIUS * sight.look.camera.pixel_size(hold.center, &sight.tile);
                for axis in if frame.state.skin().planar { 2..3 } else { 0..3 } {
                    let turn = |step: i32| DQuat::from_axis_angle(DVec3::AXES[axis], f64::from(step * 5).to_radians());
                    let around = (0..=72).filter_map(|step| {
                        sight.project(hold.center + turn(step) * DVec3::AXES[(axis + 1) % 3] * radius)
                    });
                    rings.push((Part { body, hold, ring: Some(axis) }, around.collect()));
                }
            }
        }
    }
    rings.into_iter().chain(knobs).collect()
}

pub fn under<'a>(sight: &Sight<'a>, seen: Seen, pointer: DVec2) -> Option<Part<'a>> {
    let gap = |(part, line): (Part<'a>, Vec<DVec2>)| {
        let nearest = line.iter().map(|at| at.distance(pointer)).fold(f64::INFINITY, f64::min);
        (part, nearest - if part.ring.is_none() { KNOB_RADIUS } else { 0.0 })
    };
    parts(sight, seen)
        .into_iter()
        .map(gap)
        .filter(|(_, gap)| *gap < REACH)
        .min_by(|a, b| a.1.total_cmp(&b.1))
        .map(|found| found.0)
}

pub fn paint(ui: &Ui, sight: &Sight, seen: Seen, pointer: Option<DVec2>) {
    let (painter, hovered) = (sight.painter(ui), pointer.and_then(|pointer| under(sight, seen, pointer)));
    if hovered.is_some() {
        ui.ctx().set_cursor_icon(egui::CursorIcon::Grab);
    }
    for (part, line) in parts(sight, seen) {
        let is_hovered = hovered.is_some_and(|other| std::ptr::eq(other.hold, part.hold) && other.ring == part.ring);
        let (line, swell): (Vec<_>, _) = (line.into_iter().map(to_egui).collect(), if is_hovered { 1.5 } else { 0.0 });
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
