//! The left panel: the gallery, the scene's text, and its bodies.

use crate::app::session::Change;
use crate::app::widgets::{icon_button, row, section, with_icon};
use crate::app::{Action, Focus, Seen};
use crate::mesh::{Bounds, tidy};
use crate::scene::{KeyPath, gallery, unused_name};
use crate::study::Source;
use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use std::sync::LazyLock;

static TITLES: LazyLock<Vec<String>> = LazyLock::new(|| gallery::ALL.iter().map(gallery::Entry::title).collect());

pub fn ui(ui: &mut Ui, seen: Seen, actions: &mut Vec<Action>) {
    section(ui, "Gallery");
    ui.with_layout(egui::Layout::top_down_justified(egui::Align::Min), |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for (entry, title) in gallery::ALL.iter().zip(&*TITLES) {
            let is_open = matches!(seen.session.source, Source::Gallery(open) if open.name == entry.name);
            actions
                .extend(ui.selectable_label(is_open, title).clicked().then_some(Action::Open(Source::Gallery(entry))));
        }
    });
    ui.separator();
    ui.heading(seen.session.title());
    if let Some(about) = &seen.scene().about {
        about.split("\n\n").for_each(|paragraph| drop(ui.label(egui::RichText::new(paragraph.trim()).size(13.5))));
    }
    section(ui, "In this scene");
    let bodies = &seen.scene().bodies;
    for (index, body) in bodies.iter().enumerate() {
        let mut is_chosen = false;
        let name = |ui: &mut Ui| {
            is_chosen = ui.selectable_label(seen.focus.body == index, with_icon(Icon::Box, body.title())).clicked()
        };
        if row(ui, name, |ui| icon_button(ui, Icon::Trash2, &format!("Remove {}", body.name), bodies.len() > 1)) {
            actions.push(Change::Remove(KeyPath::body(index)).into());
        }
        actions.extend(is_chosen.then_some(Action::Focus(Focus { body: index, hold: None, ..seen.focus })));
    }
    ui.menu_button(with_icon(Icon::Plus, "Add"), |ui| add_ui(ui, seen, actions));
}

/// A new body stands beside the others, about as large, and pinned at its base.
fn add_ui(ui: &mut Ui, seen: Seen, actions: &mut Vec<Action>) {
    let Some(pane) = seen.report.panes.get(seen.focus.pane) else { return };
    let room = pane.paints.iter().map(|paint| paint.bounds).fold(pane.reach, Bounds::union);
    let is_flat = pane.frame.bodies.iter().all(|body| body.state.skin().planar);
    let size: f64 = format!("{:.0e}", 0.35 * room.diagonal()).parse().unwrap_or(1.0);
    let half = size / 2.0;
    let shapes = match is_flat {
        true => vec![("Sheet", format!("shape = \"grid\", size = [{half:e}, {size:e}], cells = [8, 16]"), 0.0)],
        false => vec![
            ("Block", format!("shape = \"box\", size = [{half:e}, {size:e}, {half:e}], cells = [6, 12, 6]"), 0.0),
            ("Ball", format!("shape = \"sphere\", radius = {half:e}"), 0.1),
        ],
    };
    for (label, mesh, depth) in shapes {
        if ui.button(label).clicked() {
            let name = unused_name(&label.to_lowercase(), seen.scene().bodies.iter().map(|body| &body.name));
            let [x, y, z] =
                tidy(room.center().with_x(room.high.x + 0.8 * size).with_y(room.low.y + half), size).to_array();
            // Stiff enough that its own weight shortens it by about one percent.
            let young = 1000.0 * size * 500.0;
            let text = format!(
                "{{ name = \"{name}\", solver = \"fem\", mesh = {{ {mesh} }}, position = [{x:?}, {y:?}, {z:?}], \
                 material = {{ model = \"neo-hookean\", young = {young:.0e}, poisson = 0.4 }}, \
                 pin = [{{ name = \"base\", select = {{ side = \"-y\", depth = {depth} }} }}] }}"
            );
            let focus = Focus { body: seen.scene().bodies.len(), hold: None, ..seen.focus };
            let body = text.parse().expect("the text above is TOML");
            actions.extend([Change::Push(KeyPath::top("body"), body).into(), Action::Focus(focus), Action::FrameAll]);
        }
    }
}
