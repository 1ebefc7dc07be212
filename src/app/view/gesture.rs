//! What a press of a button in the view does, from its start to its release.

use super::grab::Grab;
use super::pick::{PickContext, to_glam};
use super::stroke::{self, Stroke};
use super::{gizmo, pin, region};
use crate::app::{Action, Change, Focus, Tool, UiState, theme};
use crate::mesh::tidy;
use crate::render::{PIN_COLOR, region_color};
use crate::scene::KeyPath;
use eframe::egui::{self, PointerButton, Ui};
use glam::DVec2;

pub enum Gesture {
    Orbit,
    Pan,
    Grab(Grab),
    Stroke(Stroke),
    Probe,
}

pub struct Press {
    /// The tile in which it began.
    tile: usize,
    pub gesture: Gesture,
}

/// Starts, follows or ends the press, and draws the tool. `contexts` has one for each tile.
pub fn use_tool(
    press: &mut Option<Press>,
    ui: &Ui,
    response: &egui::Response,
    contexts: &[PickContext],
    state: UiState,
    actions: &mut Vec<Action>,
) {
    let pointer = response.interact_pointer_pos().or(response.hover_pos()).map(to_glam);
    // A press and its release may arrive in one frame, and then egui no longer knows where the press was.
    let start = ui.input(|input| input.pointer.press_origin()).map(to_glam).or(pointer);
    let is_pressed =
        response.contains_pointer() && ui.input(|input| input.pointer.any_pressed()) || response.drag_started();
    if let Some(start) = start.filter(|_| is_pressed && press.is_none())
        && let Some(context) = contexts.iter().find(|context| context.tile.contains(start))
    {
        *press = Some(Press { tile: context.index, gesture: Gesture::start(ui, context, state, start, actions) });
    }
    if let Some(press) = press
        && let Some(context) = contexts.get(press.tile)
    {
        press.gesture.follow(ui, response, context, state, actions);
    }
    let is_grabbing = matches!(press, Some(Press { gesture: Gesture::Grab(_), .. }));
    if is_released(ui) {
        *press = None;
    }
    for context in contexts {
        let hover = pointer.filter(|&pointer| context.tile.contains(pointer) && !is_grabbing);
        match (state.tool, hover) {
            (Tool::Grab, _) => gizmo::paint(ui, context, state, hover),
            (_, None) => {}
            (Tool::Probe, Some(_)) => ui.ctx().set_cursor_icon(egui::CursorIcon::Crosshair),
            (_, Some(pointer)) => stroke::paint_brush(ui, context, pointer, brush_color(ui, state.tool)),
        }
    }
    if is_grabbing {
        ui.ctx().set_cursor_icon(egui::CursorIcon::Grabbing);
    }
}

impl Gesture {
    fn start(ui: &Ui, context: &PickContext, state: UiState, pointer: DVec2, actions: &mut Vec<Action>) -> Self {
        let modifiers = ui.input(|input| input.modifiers);
        let is_down = |button| ui.input(|input| input.pointer.button_down(button));
        let focus = state.session.keep_in_range(Focus { pane: state.pane_in_tile(context.index), ..state.focus });
        if is_down(PointerButton::Secondary) || modifiers.shift {
            Self::Pan
        } else if is_down(PointerButton::Middle) || modifiers.command {
            Self::Orbit
        } else if state.tool == Tool::Grab {
            Grab::start(context, UiState { focus, ..state }, pointer, actions).map_or(Self::Orbit, Self::Grab)
        } else if state.tool == Tool::Probe {
            context.pick(pointer).map_or(Self::Orbit, |_| Self::Probe)
        } else {
            actions.push(Action::Focus(focus));
            Self::Stroke(Stroke::start(context, pointer))
        }
    }

    fn follow(
        &mut self,
        ui: &Ui,
        response: &egui::Response,
        context: &PickContext,
        state: UiState,
        actions: &mut Vec<Action>,
    ) {
        let Some(pointer) = ui.input(|input| input.pointer.latest_pos()).map(to_glam) else { return };
        match self {
            Self::Grab(grab) => grab.follow(context, pointer, is_released(ui), actions),
            Self::Stroke(stroke) => {
                stroke.follow(ui, context, pointer, brush_color(ui, state.tool));
                let erases = erases(ui, state.tool);
                match state.tool {
                    _ if !is_released(ui) => {}
                    Tool::Region(index) => {
                        actions.extend(region::finish(stroke, context, state, index, erases).into_iter().flatten())
                    }
                    _ => actions.extend(pin::finish(stroke, context, state, erases)),
                }
            }
            Self::Probe => actions.extend(probe(context, state, pointer)),
            Self::Orbit if response.clicked() => {
                let pane = state.pane_in_tile(context.index);
                actions.push(Action::Focus(Focus { pane, ..state.focus.on_body(state.focus.body, None) }));
            }
            Self::Orbit | Self::Pan => {}
        }
    }
}

fn is_released(ui: &Ui) -> bool {
    !ui.input(|input| input.pointer.any_down())
}

/// Whether a stroke takes pins or a region away.
fn erases(ui: &Ui, tool: Tool) -> bool {
    tool == Tool::Unpin || ui.input(|input| input.modifiers.alt)
}

/// The colour of a tool's brush and box.
fn brush_color(ui: &Ui, tool: Tool) -> egui::Color32 {
    match tool {
        _ if erases(ui, tool) => theme::LIGHT.accent,
        Tool::Region(index) => {
            let [red, green, blue] = region_color(index);
            egui::Color32::from_rgb(red, green, blue)
        }
        _ => theme::rgba(PIN_COLOR),
    }
}

/// Puts the probe on the element under the pointer.
fn probe(context: &PickContext, state: UiState, pointer: DVec2) -> Option<Action> {
    let hit = context.pick(pointer)?;
    let body = &context.pane.frame.bodies[hit.body].state;
    let place = tidy(hit.rest, body.skin().bounds.diagonal());
    if body.element(place).is_none() {
        return Some(Action::ShowError("The probe reads finite elements, and this body has none.".into()));
    }
    (state.scene().view.probe != Some(place)).then(|| Change::set(KeyPath::top("view").key("probe"), &place).into())
}
