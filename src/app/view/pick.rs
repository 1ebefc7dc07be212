//! Between the screen and the world, in one pane.

use crate::render::{Hit, Look, Pane, Renderer, Tile};
use eframe::egui::{self, Pos2, Rect, Ui};
use glam::{DVec2, DVec3};

/// One pane as the tools see it. Positions on the screen are in egui's points.
#[derive(Clone, Copy)]
pub struct PickContext<'a> {
    /// The number of the tile.
    pub index: usize,
    pub pane: &'a Pane,
    pub tile: Tile,
    pub look: &'a Look,
    pub renderer: &'a Renderer,
}

impl PickContext<'_> {
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        self.look.camera.project(point, &self.tile)
    }

    /// The deformable body under the pointer.
    pub fn pick(&self, pointer: DVec2) -> Option<Hit> {
        if !self.tile.contains(pointer) {
            return None;
        }
        self.renderer.pick(self.index, self.pane, self.look, &self.tile, pointer)
    }

    pub fn painter(&self, ui: &Ui) -> egui::Painter {
        ui.painter_at(Rect::from_min_max(to_egui(self.tile.corner), to_egui(self.tile.corner + self.tile.size)))
    }
}

pub fn to_glam(position: Pos2) -> DVec2 {
    DVec2::new(position.x.into(), position.y.into())
}

pub fn to_egui(position: DVec2) -> Pos2 {
    Pos2::new(position.x as f32, position.y as f32)
}
