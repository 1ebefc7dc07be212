//! One press of a tool that picks out a part of a body. On a body it is a click or a brush, and off one it is a box.

use super::{Sight, to_egui};
use crate::render::Hit;
use eframe::egui::{self, Color32, Ui};
use glam::{DVec2, DVec3};

/// In points.
pub const BRUSH_RADIUS: f64 = 20.0;
const SLACK: f64 = 4.0;

pub struct Stroke {
    start: DVec2,
    /// Where the pointer is now.
    pub end: DVec2,
    pub first: Option<Hit>,
    /// Where the brush has been: on the screen, and the ball that it covered on a body.
    pub dabs: Vec<(DVec2, Hit, f64)>,
    brushed_to: DVec2,
}

pub fn paint_brush(ui: &Ui, sight: &Sight, pointer: DVec2, ink: Color32) {
    ui.ctx().set_cursor_icon(egui::CursorIcon::Crosshair);
    sight.painter(ui).circle_stroke(to_egui(pointer), BRUSH_RADIUS as f32, (1.5, ink));
}

impl Stroke {
    pub fn start(sight: &Sight, pointer: DVec2) -> Self {
        Self { start: pointer, end: pointer, first: sight.pick(pointer), dabs: Vec::new(), brushed_to: pointer }
    }

    /// Leaves no gap between dabs, however fast the pointer goes.
    fn brush_to(&mut self, sight: &Sight, pointer: DVec2) {
        let distance = pointer.distance(self.brushed_to);
        if self.first.is_none() || distance <= SLACK {
            return;
        }
        let steps = (distance / (0.6 * BRUSH_RADIUS)).ceil() as usize;
        for step in usize::from(!self.dabs.is_empty())..=steps {
            let at = self.brushed_to.lerp(pointer, step as f64 / steps as f64);
            let dab = |hit: Hit| (at, hit, BRUSH_RADIUS * sight.look.camera.pixel_size(hit.position, &sight.tile));
            self.dabs.extend(sight.pick(at).map(dab));
        }
        self.brushed_to = pointer;
    }

    pub fn follow(&mut self, ui: &Ui, sight: &Sight, pointer: DVec2, ink: Color32) {
        self.end = pointer;
        self.brush_to(sight, pointer);
        let (painter, wash) = (sight.painter(ui), ink.gamma_multiply(0.18));
        painter
            .extend(self.dabs.iter().map(|dab| egui::Shape::circle_filled(to_egui(dab.0), BRUSH_RADIUS as f32, wash)));
        if self.first.is_none() {
            let rect = egui::Rect::from_two_pos(to_egui(self.start), to_egui(pointer));
            painter.rect(rect, 2.0, wash, (1.5, ink), egui::StrokeKind::Middle);
        }
    }

    pub fn is_click(&self) -> bool {
        self.end.distance(self.start) <= SLACK && self.dabs.is_empty()
    }

    /// Whether the box has this place of the screen.
    pub fn encloses(&self, at: DVec2) -> bool {
        at.cmpge(self.start.min(self.end)).all() && at.cmple(self.start.max(self.end)).all()
    }

    /// Whether the brush has been over this place on the rest shape of body number `body`.
    pub fn covers(&self, body: usize, rest: DVec3) -> bool {
        self.dabs.iter().any(|(_, hit, radius)| hit.body == body && rest.distance(hit.rest) <= *radius)
    }
}
