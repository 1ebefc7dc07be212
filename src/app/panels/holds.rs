//! The pins and handles of the body in focus.

use crate::app::widgets::{Quantity, SliderRange, choice, icon_button, reading, row, section, vector};
use crate::app::{Action, Change, Focus, UiState, theme};
use crate::body::Axes;
use crate::frame::{HoldFrame, HoldId, format_number};
use crate::mesh::{Key, Pose};
use crate::render::{HANDLE_COLOR, PIN_COLOR};
use crate::scene::{GRAB_GRIP, HoldSpec, KeyPath, Solver};
use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

/// Only the last this many holds are listed, and the one in focus.
const LISTED: usize = 40;

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    section(ui, "Pins and handles");
    let body = state.body();
    let ids: Vec<HoldId> =
        (0..body.pins.len()).map(HoldId::Pin).chain((0..body.handles.len()).map(HoldId::Handle)).collect();
    if ids.is_empty() {
        ui.weak(if body.solver == Solver::Rigid {
            "None. Drag the body to throw it."
        } else {
            "None. Press P to pin, or drag the body."
        });
    }
    for (number, &id) in ids.iter().enumerate() {
        let is_in_focus = state.focus.hold == Some(id);
        let Some(spec) = body.hold(id).filter(|_| is_in_focus || number + LISTED >= ids.len()) else { continue };
        let frame = state
            .body_frame()
            .and_then(|body| body.holds.iter().find(|hold| hold.id == id).filter(|_| body.status.solved));
        let (icon, color, unnamed) = match id {
            HoldId::Pin(index) => (Icon::Pin, PIN_COLOR, format!("pin {index}")),
            _ => (Icon::Hand, HANDLE_COLOR, format!("handle {}", number - body.pins.len())),
        };
        let title = spec.label.as_ref().or(spec.name.as_ref()).unwrap_or(&unnamed);
        let mut is_clicked = false;
        let name = |ui: &mut Ui| {
            is_clicked = ui
                .selectable_label(
                    is_in_focus,
                    (RichText::new(icon.unicode()).color(theme::rgba(color)), title.as_str()),
                )
                .clicked()
        };
        let is_removed = row(ui, name, |ui| {
            let is_removed = icon_button(ui, Icon::Trash2, &format!("Remove {title}"), true);
            if let Some(hold) = frame {
                ui.label(format!("{} N", format_number(hold.force.length()))).on_hover_text("Its force on the body");
            }
            is_removed
        });
        let at = KeyPath::hold(state.focus.body, id);
        if is_removed {
            actions.extend([Change::Remove(at).into(), Action::Focus(Focus { hold: None, ..state.focus })]);
        } else if is_clicked {
            actions.push(Action::Focus(Focus { hold: (!is_in_focus).then_some(id), ..state.focus }));
        } else if is_in_focus {
            egui::Frame::group(ui.style()).show(ui, |ui| details_ui(ui, state, spec, frame, &at, actions));
        }
    }
}

fn details_ui(
    ui: &mut Ui,
    state: UiState,
    spec: &HoldSpec,
    frame: Option<&HoldFrame>,
    at: &KeyPath,
    actions: &mut Vec<Action>,
) {
    let Some((skin, pane)) =
        state.body_frame().map(|body| body.state.skin()).zip(state.report.panes.get(state.focus.pane))
    else {
        return;
    };
    let axes = 0..if skin.planar { 2 } else { 3 };
    let pose = crate::mesh::Motion { keys: spec.keys.clone(), ..Default::default() }.pose(pane.frame.time);
    let moved = vector(
        ui,
        "Moved by (m)",
        "From its place at rest",
        pose.translate,
        skin.bounds.diagonal() / 500.0,
        axes.clone(),
    );
    let turned = vector(
        ui,
        "Turned by (°)",
        "Axis times angle, about its pivot",
        pose.rotate,
        0.5,
        if skin.planar { 2..3 } else { 0..3 },
    );
    if moved.or(turned).is_some() {
        let pose = Pose { translate: moved.unwrap_or(pose.translate), rotate: turned.unwrap_or(pose.rotate) };
        actions.push(Change::set(at.key("keys"), &[Key::still(pose)]).into());
    }
    ui.horizontal(|ui| {
        ui.weak("Holds along");
        for axis in axes {
            let mut held = spec.axes.0;
            if ui.toggle_value(&mut held[axis], ["x", "y", "z"][axis]).changed() && held.contains(&true) {
                actions.push(Change::set(at.key("axes"), &Axes(held)).into());
            }
        }
    });
    firmness_ui(ui, spec, at, state.body().material.constant("shear").unwrap_or(1.0) * skin.bounds.diagonal(), actions);
    if let Some(hold) = frame {
        for (name, value, unit) in [("Force", hold.force, "N"), ("Torque", hold.torque, "N m")] {
            reading(ui, name, value.length(), unit);
            ui.small(format!(
                "x {},  y {},  z {}",
                format_number(value.x),
                format_number(value.y),
                format_number(value.z)
            ));
        }
    }
}

fn firmness_ui(ui: &mut Ui, spec: &HoldSpec, at: &KeyPath, body_stiffness: f64, actions: &mut Vec<Action>) {
    let present = spec.stiffness.map(|value| ("stiffness", value)).or(spec.grip.map(|value| ("grip", value)));
    let kinds = [
        (None, "Exact", "Its vertices are exactly where it puts them"),
        (Some("grip"), "Soft", "Springs that follow the stiffness of the material"),
        (Some("stiffness"), "Penalty", "A spring of a given stiffness on each vertex"),
    ];
    if let Some(kind) = choice(ui, present.map(|present| present.0), kinds) {
        let start = |key| {
            Change::set(at.key(key), &if key == "grip" { GRAB_GRIP } else { 10f64.powf(body_stiffness.log10().ceil()) })
        };
        actions.push(Action::Edit(
            present.map(|(key, _)| Change::Remove(at.key(key))).into_iter().chain(kind.map(start)).collect(),
        ));
    }
    if let Some((key, old)) = present {
        let quantity = match key {
            "grip" => Quantity {
                name: "Grip",
                unit: "",
                tip: "Its stiffness as a multiple of shear modulus times size",
                span: SliderRange::Decades(2.0),
            },
            _ => Quantity {
                name: "Stiffness",
                unit: "N/m",
                tip: "Of the spring on each vertex",
                span: SliderRange::Decades(3.0),
            },
        };
        actions.extend(quantity.ui(ui, old).map(|new| Change::set(at.key(key), &new).into()));
    }
}
