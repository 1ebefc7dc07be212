//! One press of a tool that picks out a part of a body. On a body it is a click or a brush, and off one it is a box.

use super::pick::{PickContext, to_egui};
use crate::render::Hit;
use eframe::egui::{self, Color32, Ui};
use glam::{DVec2, DVec3};

/// In points.
pub const BRUSH_RADIUS: f64 = 20.0;
const CLICK_TOLERANCE: f64 = 4.0;

pub struct Stroke {
    start: DVec2,
    /// Where the pointer is now.
    pub end: DVec2,
    /// What was under the pointer at the press.
    pub first: Option<Hit>,
    pub dabs: Vec<Dab>,
    brushed_to: DVec2,
}

/// One position of the brush.
pub struct Dab {
    on_screen: DVec2,
    pub hit: Hit,
    /// The brush's radius there, in metres.
    radius: f64,
}

pub fn paint_brush(ui: &Ui, context: &PickContext, pointer: DVec2, color: Color32) {
    ui.ctx().set_cursor_icon(egui::CursorIcon::Crosshair);
    context.painter(ui).circle_stroke(to_egui(pointer), BRUSH_RADIUS as f32, (1.5, color));
}

impl Stroke {
    pub fn start(context: &PickContext, pointer: DVec2) -> Self {
        Self { start: pointer, end: pointer, first: context.pick(pointer), dabs: Vec::new(), brushed_to: pointer }
    }

    /// Leaves no gap between dabs, however fast the pointer goes.
    fn brush_to(&mut self, context: &PickContext, pointer: DVec2) {
        let distance = pointer.distance(self.brushed_to);
        if self.first.is_none() || distance <= CLICK_TOLERANCE {
            return;
        }
        let steps = (distance / (0.6 * BRUSH_RADIUS)).ceil() as usize;
        for step in usize::from(!self.dabs.is_empty())..=steps {
            let at = self.brushed_to.lerp(pointer, step as f64 / steps as f64);
            let dab = |hit: Hit| Dab {
                on_screen: at,
                hit,
                radius: BRUSH_RADIUS * context.look.camera.pixel_size(hit.position, &context.tile),
            };
            self.dabs.extend(context.pick(at).map(dab));
        }
        self.brushed_to = pointer;
    }

    pub fn follow(&mut self, ui: &Ui, context: &PickContext, pointer: DVec2, color: Color32) {
        self.end = pointer;
        self.brush_to(context, pointer);
        let painter = context.painter(ui);
        let wash = color.gamma_multiply(0.18);
        painter.extend(
            self.dabs.iter().map(|dab| egui::Shape::circle_filled(to_egui(dab.on_screen), BRUSH_RADIUS as f32, wash)),
        );
        if self.first.is_none() {
            let rect = egui::Rect::from_two_pos(to_egui(self.start), to_egui(pointer));
            painter.rect(rect, 2.0, wash, (1.5, color), egui::StrokeKind::Middle);
        }
    }

    pub fn is_click(&self) -> bool {
        self.end.distance(self.start) <= CLICK_TOLERANCE && self.dabs.is_empty()
    }

    /// Whether the box has this place of the screen.
    pub fn encloses(&self, at: DVec2) -> bool {
        at.cmpge(self.start.min(self.end)).all() && at.cmple(self.start.max(self.end)).all()
    }

    /// Whether the brush has been over this place on the rest shape of body number `body`.
    pub fn covers(&self, body: usize, rest: DVec3) -> bool {
        self.dabs.iter().any(|Dab { hit, radius, .. }| hit.body == body && rest.distance(hit.rest) <= *radius)
    }
}
