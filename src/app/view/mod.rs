//! The view: shows the renderer's picture, and turns the pointer into camera moves, grabs and pins.

mod gizmo;
mod grab;
mod pin;
mod reach;
mod region;
mod stroke;

use super::{Action, Change, Focus, Seen, Tool, theme};
use crate::gpu::Gpu;
use crate::mesh::tidy;
use crate::render::{Camera, Hit, Look, PIN_COLOR, Pane, Renderer, Scales, Style, Tile, frame_all, region_color};
use crate::scene::{ColliderShape, KeyPath, Solver};
use eframe::egui::{self, PointerButton, Pos2, Rect, Ui};
use eframe::egui_wgpu::RenderState;
use glam::{DVec2, DVec3, UVec2};
use std::sync::Arc;

/// Radians of orbit for a point of pointer travel.
const ORBIT_RATE: f64 = 0.008;

pub struct Viewport {
    renderer: Renderer,
    state: RenderState,
    texture: Option<egui::TextureId>,
    camera: Option<Camera>,
    /// The size of the view that the camera was fitted to, until the user moves it.
    fitted: Option<DVec2>,
    /// Set to fit the camera again once the worker has caught up.
    wants_fit: bool,
    /// Whether the user has asked to see everything, which overrides the scene's own box.
    is_fit_asked: bool,
    scales: Scales,
    /// What the texture shows.
    drawn: Option<(Arc<Vec<Pane>>, Look, UVec2)>,
    tiles: Vec<Tile>,
    gesture: Option<(usize, Gesture)>,
}

/// What a press is doing, in the pane where it began.
enum Gesture {
    Orbit,
    Pan,
    Grab(grab::Grab),
    Stroke(stroke::Stroke),
    Probe,
}

/// One pane as the tools see it. Places on the screen are in egui's points.
#[derive(Clone, Copy)]
struct Sight<'a> {
    index: usize,
    pane: &'a Pane,
    tile: Tile,
    look: &'a Look,
    renderer: &'a Renderer,
}

fn to_glam(place: Pos2) -> DVec2 {
    DVec2::new(place.x.into(), place.y.into())
}

fn to_egui(place: DVec2) -> Pos2 {
    Pos2::new(place.x as f32, place.y as f32)
}

impl Seen<'_> {
    /// The variant that a tile of the view shows. An overlay and the Newton view leave the focus where it is.
    fn variant_in(self, tile: usize) -> usize {
        if Arc::ptr_eq(&self.report.shown, &self.report.panes) { tile } else { self.focus.pane }
    }
}

impl Sight<'_> {
    fn project(&self, point: DVec3) -> Option<DVec2> {
        self.look.camera.project(point, &self.tile)
    }

    fn pick(&self, pointer: DVec2) -> Option<Hit> {
        self.tile
            .contains(pointer)
            .then(|| self.renderer.pick(self.index, self.pane, self.look, &self.tile, pointer))?
    }

    fn painter(&self, ui: &Ui) -> egui::Painter {
        ui.painter_at(Rect::from_min_max(to_egui(self.tile.corner), to_egui(self.tile.corner + self.tile.size)))
    }
}

impl Viewport {
    pub fn new(gpu: Gpu, state: RenderState) -> Self {
        let (renderer, scales, tiles) = (Renderer::new(gpu), Scales::default(), Vec::new());
        Self {
            renderer,
            state,
            texture: None,
            camera: None,
            fitted: None,
            wants_fit: true,
            is_fit_asked: false,
            scales,
            drawn: None,
            tiles,
            gesture: None,
        }
    }

    /// Forgets the last scene.
    pub fn start_over(&mut self) {
        (self.camera, self.wants_fit, self.scales, self.gesture) = (None, true, Scales::default(), None);
        self.is_fit_asked = false;
    }

    /// For other things to show of the same scene.
    pub fn fit_again(&mut self) {
        self.wants_fit = true;
    }

    pub fn frame_all(&mut self) {
        (self.wants_fit, self.is_fit_asked) = (true, true);
    }

    /// Ends a drag whose handle may be gone.
    pub fn let_go(&mut self) -> Option<Action> {
        if let (_, Gesture::Grab(grab)) = self.gesture.take()? { grab.release() } else { None }
    }

    pub fn on_screen(&self, pane: usize, point: DVec3) -> Option<Pos2> {
        self.camera?.project(point, self.tiles.get(pane)?).map(to_egui)
    }

    /// How the last picture was drawn, and its size in pixels.
    pub fn shown(&self) -> Option<(Look, UVec2)> {
        self.drawn.as_ref().map(|drawn| (drawn.1, drawn.2))
    }

    /// The last picture, as rows of RGBA.
    pub fn pixels(&self) -> Result<Vec<u8>, String> {
        self.renderer.read()
    }

    pub fn ui(&mut self, ui: &mut Ui, seen: Seen, actions: &mut Vec<Action>) {
        let (rect, response) = ui.allocate_exact_size(ui.available_size(), egui::Sense::CLICK | egui::Sense::DRAG);
        let (panes, size) = (&seen.report.shown, to_glam(rect.size().to_pos2()).max(DVec2::splat(16.0)));
        if panes.is_empty() {
            let (colors, font) = (theme::of(ui), egui::FontId::proportional(17.0));
            ui.painter().rect_filled(rect, 0.0, colors.panel);
            ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, "Preparing the scene", font, colors.faint);
            return;
        }
        let style = Style { is_dark: theme::is_dark(ui), ..seen.scene().view.style() };
        let pixels_per_point = f64::from(ui.pixels_per_point());
        let pixels = (size * pixels_per_point).round().as_uvec2().max(UVec2::splat(16));
        let strip = style.legend_strip(panes, pixels, pixels_per_point) / pixels_per_point;
        let room = size - DVec2::Y * strip;
        self.tiles = Tile::grid(room, panes.len());
        self.tiles.iter_mut().for_each(|tile| tile.corner += to_glam(rect.min));
        let mut camera = self.fit(seen, room);
        let before = camera;
        self.steer(ui, &response, &mut camera);
        if camera != before {
            (self.fitted, self.wants_fit) = (None, false);
        }
        self.camera = Some(camera);
        self.scales.follow(panes);
        let look = Look { camera, style, scales: self.scales, pixels_per_point };
        let texture = self.draw(panes, look, pixels);
        ui.painter().image(texture, rect, Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0)), egui::Color32::WHITE);
        self.use_tool(ui, &response, seen, &look, actions);
        if !seen.is_lecturing && panes.len() <= 3 && strip == 0.0 {
            hint_ui(ui, rect, seen, &look);
        }
    }

    fn fit(&mut self, seen: Seen, size: DVec2) -> Camera {
        match self.camera {
            Some(camera) if !self.wants_fit && self.fitted.is_none_or(|fitted| fitted == size) => camera,
            old => {
                let is_growing = seen.desk.newton.as_ref().is_some_and(|newton| newton.is_working());
                self.wants_fit &= !(seen.report.has_started && seen.is_caught_up) || is_growing;
                self.fitted = Some(size);
                let turned = old.filter(|camera| !camera.flat).map(|camera| camera.angles.map(f64::to_degrees));
                frame_all(
                    &seen.report.shown,
                    self.is_fit_asked || seen.scene().view.corners.is_none(),
                    turned.unwrap_or(seen.scene().view.camera.into()),
                    size,
                )
            }
        }
    }

    fn steer(&self, ui: &Ui, response: &egui::Response, camera: &mut Camera) {
        let shift = to_glam(response.drag_delta().to_pos2());
        match &self.gesture {
            Some((_, Gesture::Orbit)) if !camera.flat => camera.orbit(shift * DVec2::new(-ORBIT_RATE, ORBIT_RATE)),
            Some((_, Gesture::Orbit | Gesture::Pan)) => camera.pan(shift, &self.tiles[0]),
            _ => {}
        }
        let factor = ui.input(|input| f64::from(input.zoom_delta() * (input.smooth_scroll_delta.y / 300.0).exp()));
        if let Some(pointer) = response.hover_pos().map(to_glam).filter(|_| factor != 1.0) {
            self.tiles.iter().filter(|tile| tile.contains(pointer)).for_each(|tile| camera.zoom(factor, pointer, tile));
        }
    }

    /// Draws again only if something has changed.
    fn draw(&mut self, panes: &Arc<Vec<Pane>>, look: Look, pixels: UVec2) -> egui::TextureId {
        let is_current =
            self.drawn.as_ref().is_some_and(|old| Arc::ptr_eq(&old.0, panes) && (old.1, old.2) == (look, pixels));
        if let Some(texture) = self.texture.filter(|_| is_current) {
            return texture;
        }
        self.drawn = Some((panes.clone(), look, pixels));
        let (view, mut textures) = (self.renderer.draw(panes, &look, pixels), self.state.renderer.write());
        let (device, filter) = (&self.state.device, wgpu::FilterMode::Nearest);
        let texture = *self.texture.get_or_insert_with(|| textures.register_native_texture(device, view, filter));
        textures.update_egui_texture_from_wgpu_texture(device, view, filter, texture);
        texture
    }

    fn use_tool(&mut self, ui: &Ui, response: &egui::Response, seen: Seen, look: &Look, actions: &mut Vec<Action>) {
        let sight = |(index, (pane, &tile))| Sight { index, pane, tile, look, renderer: &self.renderer };
        let sights: Vec<Sight> = seen.report.shown.iter().zip(&self.tiles).enumerate().map(sight).collect();
        let (pointer, modifiers) =
            (response.interact_pointer_pos().or(response.hover_pos()).map(to_glam), ui.input(|input| input.modifiers));
        let unpins = seen.tool == Tool::Unpin || modifiers.alt;
        // A press and its release may arrive in one frame, and then egui no longer knows where the press was.
        let start = ui.input(|input| input.pointer.press_origin()).map(to_glam).or(pointer);
        let is_pressed =
            response.contains_pointer() && ui.input(|input| input.pointer.any_pressed()) || response.drag_started();
        if let Some(start) = start.filter(|_| is_pressed && self.gesture.is_none())
            && let Some(sight) = sights.iter().find(|sight| sight.tile.contains(start))
        {
            let is_down = |button| ui.input(|input| input.pointer.button_down(button));
            let seen = Seen {
                focus: seen.session.keep_in_range(Focus { pane: seen.variant_in(sight.index), ..seen.focus }),
                ..seen
            };
            let gesture = if is_down(PointerButton::Secondary) || modifiers.shift {
                Gesture::Pan
            } else if is_down(PointerButton::Middle) || modifiers.command {
                Gesture::Orbit
            } else if seen.tool == Tool::Grab {
                grab::Grab::start(sight, seen, start, actions).map_or(Gesture::Orbit, Gesture::Grab)
            } else if seen.tool == Tool::Probe {
                sight.pick(start).map_or(Gesture::Orbit, |_| Gesture::Probe)
            } else {
                actions.push(Action::Focus(seen.focus));
                Gesture::Stroke(stroke::Stroke::start(sight, start))
            };
            self.gesture = Some((sight.index, gesture));
        }
        let is_released = !ui.input(|input| input.pointer.any_down());
        if let (Some((pane, gesture)), Some(pointer)) =
            (&mut self.gesture, ui.input(|input| input.pointer.latest_pos()).map(to_glam))
            && let Some(sight) = sights.get(*pane)
        {
            match gesture {
                Gesture::Grab(grab) => grab.follow(sight, pointer, is_released, actions),
                Gesture::Stroke(stroke) => {
                    stroke.follow(ui, sight, pointer, ink(seen.tool, unpins));
                    match seen.tool {
                        _ if !is_released => {}
                        Tool::Region(index) => {
                            actions.extend(region::finish(stroke, sight, seen, index, unpins).into_iter().flatten())
                        }
                        _ => actions.extend(pin::finish(stroke, sight, seen, unpins)),
                    }
                }
                Gesture::Probe => actions.extend(probe(sight, seen, pointer)),
                Gesture::Orbit if response.clicked() => actions.push(Action::Focus(Focus {
                    pane: seen.variant_in(*pane),
                    ..seen.focus.on_body(seen.focus.body, None)
                })),
                Gesture::Orbit | Gesture::Pan => {}
            }
        }
        let is_grabbing = matches!(self.gesture, Some((_, Gesture::Grab(_))));
        if is_released {
            self.gesture = None;
        }
        for sight in &sights {
            let hover = pointer.filter(|&pointer| sight.tile.contains(pointer) && !is_grabbing);
            match seen.tool {
                Tool::Grab => gizmo::paint(ui, sight, seen, hover),
                Tool::Probe => hover.into_iter().for_each(|_| ui.ctx().set_cursor_icon(egui::CursorIcon::Crosshair)),
                Tool::Pin | Tool::Unpin | Tool::Region(_) => hover
                    .into_iter()
                    .for_each(|pointer| stroke::paint_brush(ui, sight, pointer, ink(seen.tool, unpins))),
            }
        }
        if is_grabbing {
            ui.ctx().set_cursor_icon(egui::CursorIcon::Grabbing);
        }
    }
}

/// The colour of a tool's brush and box.
fn ink(tool: Tool, takes_away: bool) -> egui::Color32 {
    match tool {
        _ if takes_away => theme::LIGHT.accent,
        Tool::Region(index) => {
            let [red, green, blue] = region_color(index);
            egui::Color32::from_rgb(red, green, blue)
        }
        _ => theme::rgba(PIN_COLOR),
    }
}

/// Puts the probe on the element under the pointer.
fn probe(sight: &Sight, seen: Seen, pointer: DVec2) -> Option<Action> {
    let hit = sight.pick(pointer)?;
    let state = &sight.pane.frame.bodies[hit.body].state;
    let place = tidy(hit.rest, state.skin().bounds.diagonal());
    if state.element(place).is_none() {
        return Some(Action::Refuse("The probe reads finite elements, and this body has none.".into()));
    }
    (seen.scene().view.probe != Some(place)).then(|| Change::set(KeyPath::top("view").key("probe"), &place).into())
}

/// The one line that says what to do next, left of the legend.
fn hint_ui(ui: &Ui, view: Rect, seen: Seen, look: &Look) {
    let text = match seen.tool {
        Tool::Grab if seen.desk.newton.is_some() => "Right takes the next iteration, and Left goes back.",
        Tool::Grab if seen.focus.hold.is_some() => "Drag the knob to move it, or a ring to turn it. Delete removes it.",
        Tool::Grab if seen.scene().bodies[seen.focus.body].solver == Solver::Rigid => {
            "Drag a body to throw it. R starts again, and Right takes one step."
        }
        Tool::Grab if !seen.scene().colliders.iter().all(|collider| collider.shape == ColliderShape::Plane) => {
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
