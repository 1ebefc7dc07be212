//! Shows the renderer's picture, and moves the camera.

use super::gesture::{Gesture, Press, use_tool};
use super::pick::{PickContext, to_egui, to_glam};
use crate::app::{Action, Tool, UiState, theme};
use crate::gpu::Gpu;
use crate::render::{Camera, Look, Pane, Renderer, Scales, Style, Tile, frame_all};
use crate::scene::{ColliderShape, Solver};
use crate::study;
use eframe::egui::{self, Pos2, Rect, Ui};
use eframe::egui_wgpu::RenderState;
use glam::{DVec2, DVec3, UVec2};
use std::sync::Arc;

/// Radians of orbit for a point of pointer travel.
const ORBIT_RATE: f64 = 0.008;

pub struct Viewport {
    renderer: Renderer,
    render_state: RenderState,
    texture: Option<egui::TextureId>,
    camera: Option<Camera>,
    /// The size of the view that the camera was fitted to, until the user moves it.
    fitted: Option<DVec2>,
    /// Set to fit the camera again once the worker has caught up.
    wants_fit: bool,
    /// Whether the user has asked to see everything, which overrides the scene's own box.
    is_fit_asked: bool,
    scales: Scales,
    drawn: Option<Drawn>,
    tiles: Vec<Tile>,
    press: Option<Press>,
}

/// What the texture shows.
struct Drawn {
    panes: Arc<Vec<Pane>>,
    look: Look,
    pixels: UVec2,
}

impl Viewport {
    pub fn new(gpu: Gpu, render_state: RenderState) -> Self {
        let renderer = Renderer::new(gpu);
        let scales = Scales::default();
        let tiles = Vec::new();
        Self {
            renderer,
            render_state,
            texture: None,
            camera: None,
            fitted: None,
            wants_fit: true,
            is_fit_asked: false,
            scales,
            drawn: None,
            tiles,
            press: None,
        }
    }

    /// Forgets the last scene.
    pub fn start_over(&mut self) {
        self.camera = None;
        self.wants_fit = true;
        self.scales = Scales::default();
        self.press = None;
        self.is_fit_asked = false;
    }

    /// Fits the camera again, since the view is to show something else of the same scene.
    pub fn refit(&mut self) {
        self.wants_fit = true;
    }

    pub fn frame_all(&mut self) {
        self.wants_fit = true;
        self.is_fit_asked = true;
    }

    /// Ends the press that is under way. Returns what releases the body, if the pointer holds one.
    pub fn end_gesture(&mut self) -> Option<Action> {
        if let Gesture::Grab(grab) = self.press.take()?.gesture { grab.release() } else { None }
    }

    pub fn on_screen(&self, pane: usize, point: DVec3) -> Option<Pos2> {
        self.camera?.project(point, self.tiles.get(pane)?).map(to_egui)
    }

    /// How the last picture was drawn, and its size in pixels.
    pub fn last_look(&self) -> Option<(Look, UVec2)> {
        self.drawn.as_ref().map(|drawn| (drawn.look, drawn.pixels))
    }

    /// The last picture, as rows of RGBA.
    pub fn pixels(&self) -> Result<Vec<u8>, String> {
        Ok(self.renderer.read()?)
    }

    pub fn ui(&mut self, ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::CLICK | egui::Sense::DRAG);
        let panes = &state.report.shown;
        let size = to_glam(rect.size().to_pos2()).max(DVec2::splat(16.0));
        if panes.is_empty() {
            let colors = theme::of(ui);
            let font = egui::FontId::proportional(17.0);
            ui.painter().rect_filled(rect, 0.0, colors.panel);
            ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, "Preparing the scene", font, colors.faint);
            return;
        }
        let style = Style { is_dark: theme::is_dark(ui), ..study::style(&state.scene().view) };
        let pixels_per_point = f64::from(ui.pixels_per_point());
        let pixels = (size * pixels_per_point).round().as_uvec2().max(UVec2::splat(16));
        let strip = style.legend_strip(panes, pixels, pixels_per_point) / pixels_per_point;
        let room = size - DVec2::Y * strip;
        self.tiles = Tile::grid(room, panes.len());
        for tile in &mut self.tiles {
            tile.corner += to_glam(rect.min);
        }
        let mut camera = self.fit(state, room);
        let before = camera;
        self.move_camera(ui, &response, &mut camera);
        if camera != before {
            self.fitted = None;
            self.wants_fit = false;
        }
        self.camera = Some(camera);
        self.scales.follow(panes);
        let look = Look { camera, style, scales: self.scales, pixels_per_point };
        let texture = self.draw(panes, look, pixels);
        ui.painter().image(texture, rect, Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0)), egui::Color32::WHITE);
        let context = |(index, (pane, &tile))| PickContext { index, pane, tile, look: &look, renderer: &self.renderer };
        let contexts: Vec<PickContext> = panes.iter().zip(&self.tiles).enumerate().map(context).collect();
        use_tool(&mut self.press, ui, &response, &contexts, state, actions);
        if !state.is_lecturing && panes.len() <= 3 && strip == 0.0 {
            hint_ui(ui, rect, state, &look);
        }
    }

    fn fit(&mut self, state: UiState, size: DVec2) -> Camera {
        match self.camera {
            Some(camera) if !self.wants_fit && self.fitted.is_none_or(|fitted| fitted == size) => camera,
            old => {
                let is_growing = state.newton.is_some_and(|newton| newton.is_solving());
                self.wants_fit &= !(state.report.has_started && state.is_caught_up) || is_growing;
                self.fitted = Some(size);
                let turned = old.filter(|camera| !camera.flat).map(|camera| camera.angles.map(f64::to_degrees));
                frame_all(
                    &state.report.shown,
                    self.is_fit_asked || state.scene().view.corners.is_none(),
                    turned.unwrap_or(state.scene().view.camera.into()),
                    size,
                )
            }
        }
    }

    fn move_camera(&self, ui: &Ui, response: &egui::Response, camera: &mut Camera) {
        let shift = to_glam(response.drag_delta().to_pos2());
        match self.press.as_ref().map(|press| &press.gesture) {
            Some(Gesture::Orbit) if !camera.flat => camera.orbit(shift * DVec2::new(-ORBIT_RATE, ORBIT_RATE)),
            Some(Gesture::Orbit | Gesture::Pan) => camera.pan(shift, &self.tiles[0]),
            _ => {}
        }
        let factor = ui.input(|input| f64::from(input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp()));
        if let Some(pointer) = response.hover_pos().map(to_glam).filter(|_| factor != 1.0) {
            for tile in self.tiles.iter().filter(|tile| tile.contains(pointer)) {
                camera.zoom(factor, pointer, tile);
            }
        }
    }

    /// Draws again only if something has changed.
    fn draw(&mut self, panes: &Arc<Vec<Pane>>, look: Look, pixels: UVec2) -> egui::TextureId {
        let is_current = self
            .drawn
            .as_ref()
            .is_some_and(|old| Arc::ptr_eq(&old.panes, panes) && old.look == look && old.pixels == pixels);
        if let Some(texture) = self.texture.filter(|_| is_current) {
            return texture;
        }
        self.drawn = Some(Drawn { panes: panes.clone(), look, pixels });
        let view = self.renderer.draw(panes, &look, pixels);
        let mut textures = self.render_state.renderer.write();
        let device = &self.render_state.device;
        let filter = wgpu::FilterMode::Nearest;
        let texture = *self.texture.get_or_insert_with(|| textures.register_native_texture(device, view, filter));
        textures.update_egui_texture_from_wgpu_texture(device, view, filter, texture);
        texture
    }
}

/// The one line that says what to do next, left of the legend.
fn hint_ui(ui: &Ui, view: Rect, state: UiState, look: &Look) {
    let text = match state.tool {
        Tool::Grab if state.newton.is_some() => "Right takes the next iteration, and Left goes back.",
        Tool::Grab if state.focus.hold.is_some() => {
            "Drag the knob to move it, or a ring to turn it. Delete removes it."
        }
        Tool::Grab if state.scene().bodies[state.focus.body].solver == Solver::Rigid => {
            "Drag a body to throw it. R starts again, and Right takes one step."
        }
        Tool::Grab if !state.scene().colliders.iter().all(|collider| collider.shape == ColliderShape::Plane) => {
            "Drag the body or a collider, or the background to orbit."
        }
        Tool::Grab if look.camera.flat => "Drag the body to pull it, or the background to pan.",
        Tool::Grab => "Drag the body to pull it, or the background to orbit.",
        Tool::Pin => "Click a vertex, brush over the body, or drag a box from outside it. Alt unpins.",
        Tool::Probe => "Click an element, or drag over the body. The probe stays when you go back to grabbing.",
        Tool::Region(_) => "Click or brush elements, or drag a box from outside the body. Alt takes them out.",
        Tool::Unpin => "Click, brush or box the vertices to set free.",
    };
    let width = view.width() - if look.scales.color.is_some() { 365.0 } else { 50.0 };
    if width > 120.0 {
        let galley = ui.painter().layout(text.into(), egui::FontId::proportional(15.0), theme::of(ui).ink, width);
        let corner = view.left_bottom() + egui::vec2(25.0, -22.0 - galley.size().y);
        let card = Rect::from_min_size(corner, galley.size()).expand2(egui::vec2(11.0, 8.0));
        ui.painter().rect_filled(card, 9.0, theme::of(ui).panel.gamma_multiply(0.8));
        ui.painter().galley(corner, galley, theme::of(ui).ink);
    }
}
