//! The named sets of the mesh file, each ready to be pinned, pulled or measured.

use crate::app::widgets::{icon_button, row};
use crate::app::{Action, Change, UiState};
use crate::frame::HoldId;
use crate::mesh::{Region, Selection};
use crate::scene::{KeyPath, is_name, unused_name};
use eframe::egui::{self, Ui};
use lucide_icons::Icon;

#[derive(serde::Serialize)]
struct Part {
    name: String,
    select: Selection,
}

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let Some(groups) = state.body_frame().map(|body| &body.state.mesh().groups).filter(|groups| !groups.is_empty())
    else {
        return;
    };
    let header = egui::CollapsingHeader::new(format!("Groups in the mesh ({})", groups.len()));
    header.default_open(groups.len() <= 6).show_unindented(ui, |ui| {
        egui::ScrollArea::vertical().max_height(190.0).show_rows(ui, 22.0, groups.len(), |ui, rows| {
            for (group, points) in groups.iter().skip(rows.start).take(rows.len()) {
                let name = |ui: &mut Ui| drop(ui.label(group).on_hover_text(format!("{} vertices", points.len())));
                row(ui, name, |ui| buttons_ui(ui, state, group, actions));
            }
        });
    });
}

/// From right to left.
fn buttons_ui(ui: &mut Ui, state: UiState, group: &str, actions: &mut Vec<Action>) {
    let body = state.body();
    ui.spacing_mut().item_spacing.x = 0.0;
    ui.spacing_mut().button_padding.x = 5.0;
    for (list, icon, verb, id) in [
        ("gauge", Icon::Gauge, "Measure at", None),
        ("handle", Icon::Hand, "Put a handle on", Some(HoldId::Handle(body.handles.len()))),
        ("pin", Icon::Pin, "Pin", Some(HoldId::Pin(body.pins.len()))),
    ] {
        if icon_button(ui, icon, &format!("{verb} {group}"), true) {
            let is_free = is_name(group) && !body.part_names().any(|name| name.to_lowercase() == group.to_lowercase());
            let name = if is_free { group.into() } else { unused_name(list, body.part_names()) };
            let part = Part { name, select: Region { group: Some(group.into()), ..Region::default() }.into() };
            actions.push(Change::Push(KeyPath::body(state.focus.body).key(list), crate::scene::value_of(&part)).into());
            actions.push(Action::Focus(state.focus.on_body(state.focus.body, id)));
        }
    }
}
