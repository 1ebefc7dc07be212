//! The keyboard, and files dropped on the window.

use super::panels::Bench;
use super::{Action, Change, Tool, UiState};
use crate::export::has_extension;
use crate::scene::KeyPath;
use crate::study::Source;
use eframe::egui::{self, Key, Modifiers};

/// What the help shows: each input, and what it does.
pub const GUIDE: &[(&str, &str)] = &[
    ("Drag a body", "Grab it. A static body keeps the handle"),
    ("Drag a handle, or one of its rings", "Move it, or turn it"),
    ("Drag a collider", "Move it. A plane has a knob once it is selected"),
    ("Delete", "Remove the selected pin, handle or collider"),
    ("P, then click, brush or box", "Pin. With Alt, or after U, unpin"),
    ("I, then click", "Probe an element: its F, strains and stress"),
    ("G or Escape", "Go back to grabbing"),
    ("Drag the background, or with the middle button", "Orbit"),
    ("Drag with the right button or Shift", "Pan"),
    ("Wheel or pinch", "Zoom"),
    ("F", "Bring everything into view"),
    ("Space", "Play or pause"),
    ("Right, Left", "One frame on (for rigid bodies, one time step), or back"),
    ("R", "Start again"),
    ("Ctrl+Z, Ctrl+Shift+Z", "Undo, redo"),
    ("Ctrl+O, or drop a file", "Open a scene or a mesh"),
    ("Ctrl+S, Ctrl+Shift+S", "Save, save as"),
    ("Page Down, Page Up", "The next or previous scene of the gallery, or of its folder"),
    ("F5", "Lecture mode"),
    ("Tab", "Hide or show the panels"),
    ("Ctrl+Plus, Ctrl+Minus", "Larger or smaller type"),
];

pub fn read(context: &egui::Context, state: UiState, actions: &mut Vec<Action>) {
    if let Some(path) = context.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned())) {
        actions.push(match has_extension(&path, &Bench::EXTENSIONS) {
            true => Action::LoadCurve(path),
            false => {
                Source::named_or_first_in(&path).map_or_else(|error| Action::ShowError(error.to_string()), Action::Open)
            }
        });
    }
    let mut bind = |modifiers, key, action: Action| {
        if context.input_mut(|input| input.consume_key(modifiers, key)) {
            actions.push(action);
        }
    };
    // With Shift first, since a binding without it also matches.
    let none = Modifiers::NONE;
    let control = Modifiers::COMMAND;
    let shifted = Modifiers::COMMAND | Modifiers::SHIFT;
    bind(shifted, Key::S, Action::Save { rename: true, then: None });
    bind(control, Key::S, Action::Save { rename: false, then: None });
    bind(control, Key::O, Action::Browse);
    bind(none, Key::F1, Action::ShowHelp);
    bind(none, Key::F5, Action::Lecture(!state.is_lecturing));
    bind(none, Key::PageDown, Action::TurnPage(1));
    bind(none, Key::PageUp, Action::TurnPage(-1));
    if context.text_edit_focused() {
        return;
    }
    context.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
    bind(shifted, Key::Z, Action::Redo);
    bind(control, Key::Y, Action::Redo);
    bind(control, Key::Z, Action::Undo);
    bind(none, Key::Space, Action::Play(!state.report.is_playing));
    bind(none, Key::ArrowRight, Action::Nudge);
    bind(none, Key::ArrowLeft, Action::Back);
    bind(none, Key::R, Action::Reset);
    bind(none, Key::F, Action::FrameAll);
    bind(none, Key::Tab, Action::TogglePanels);
    bind(none, Key::G, Action::UseTool(Tool::Grab));
    for (key, tool) in [(Key::P, Tool::Pin), (Key::U, Tool::Unpin), (Key::I, Tool::Probe)] {
        bind(none, key, Action::UseTool(if state.tool == tool { Tool::Grab } else { tool }));
    }
    let removal =
        state.focus.hold.map(|id| KeyPath::hold(state.focus.body, id)).or(state.focus.collider.map(KeyPath::collider));
    let pressed = |key| context.input(|input| input.key_pressed(key) && !input.pointer.any_down());
    let unfocus = Action::Focus(state.focus.on_body(state.focus.body, None));
    if let Some(path) = removal.filter(|_| pressed(Key::Delete) || pressed(Key::Backspace)) {
        actions.extend([Change::Remove(path).into(), unfocus]);
    } else if pressed(Key::Escape) {
        actions.extend([Action::UseTool(Tool::Grab), Action::DismissError, unfocus]);
        actions.extend((state.tool == Tool::Grab && state.focus.hold.is_none()).then_some(Action::Lecture(false)));
    }
}
