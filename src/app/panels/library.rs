//! The left panel: the gallery, the scene's text, and its bodies.

use crate::app::session::Change;
use crate::app::widgets::{icon_button, row, section, with_icon};
use crate::app::{Action, Focus, Seen};
use crate::scene::{KeyPath, gallery};
use crate::study::Source;
use eframe::egui::{self, Ui};
use lucide_icons::Icon;
use std::sync::LazyLock;

/// The most bodies that the list shows.
const LISTED: usize = 30;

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
    let (scene, focus) = (seen.scene(), seen.focus);
    for (index, body) in scene.bodies.iter().enumerate().take(LISTED) {
        let is_in_focus = focus.body == index && focus.collider.is_none();
        let removal = (scene.bodies.len() > 1).then(|| KeyPath::body(index));
        entry_ui(ui, (Icon::Box, body.title()), is_in_focus, focus.on_body(index, None), removal, actions);
    }
    for (index, collider) in scene.colliders.iter().enumerate() {
        let chosen = Focus { collider: Some(index), hold: None, ..focus };
        entry_ui(
            ui,
            (Icon::CircleDashed, collider.title()),
            focus.collider == Some(index),
            chosen,
            Some(KeyPath::collider(index)),
            actions,
        );
    }
    if scene.bodies.len() > LISTED {
        ui.weak(format!("Click any of the other {} bodies in the view.", scene.bodies.len() - LISTED));
    }
    ui.menu_button(with_icon(Icon::Plus, "Add"), |ui| super::additions::ui(ui, seen, actions));
}

fn entry_ui(
    ui: &mut Ui,
    (icon, title): (Icon, &str),
    is_in_focus: bool,
    focus: Focus,
    removal: Option<KeyPath>,
    actions: &mut Vec<Action>,
) {
    let mut is_chosen = false;
    let name = |ui: &mut Ui| is_chosen = ui.selectable_label(is_in_focus, with_icon(icon, title)).clicked();
    let is_removed = row(ui, name, |ui| icon_button(ui, Icon::Trash2, &format!("Remove {title}"), removal.is_some()));
    actions.extend(removal.filter(|_| is_removed).map(|path| Change::Remove(path).into()));
    actions.extend(is_chosen.then_some(Action::Focus(focus)));
}
