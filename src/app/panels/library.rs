//! The left panel: the way to other scenes, the scene's text, and its bodies.

use crate::app::gallery::chapter_title;
use crate::app::lecture::Page;
use crate::app::widgets::{icon_button, primary, row, section, with_icon};
use crate::app::{Action, Change, Focus, UiState, theme};
use crate::scene::{KeyPath, Scene};
use crate::study::Source;
use eframe::egui::{self, Ui};
use lucide_icons::Icon;

/// The most bodies that the list shows.
const LISTED: usize = 30;

/// What the scene is, what to try and what to notice, in type of this size.
pub fn lesson_ui(ui: &mut Ui, scene: &Scene, with_about: bool, size: f32) {
    let about = scene.about.as_ref().filter(|_| with_about);
    for (heading, text) in [("", about), ("Try", scene.to_try.as_ref()), ("Notice", scene.to_notice.as_ref())] {
        let Some(text) = text else { continue };
        if !heading.is_empty() {
            section(ui, heading);
            ui.add_space(-4.0);
        }
        for paragraph in text.split("\n\n") {
            ui.label(egui::RichText::new(paragraph.trim()).size(size));
        }
    }
}

fn pages_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let page = state.page;
    let mut is_asked = false;
    ui.add_space(4.0);
    let gallery = |ui: &mut Ui| is_asked = ui.add(primary(&with_icon(Icon::LayoutGrid, "Gallery"))).clicked();
    row(ui, gallery, |ui| {
        ui.spacing_mut().item_spacing.x = 1.0;
        ui.spacing_mut().button_padding.x = 3.0;
        turning_ui(ui, page, |ui| drop(ui.weak(format!("{} of {}", page.index + 1, page.count))), actions);
    });
    actions.extend(is_asked.then_some(Action::ShowGallery));
    ui.separator();
}

/// From right to left: the next page, `between`, and the previous one.
pub fn turning_ui(ui: &mut Ui, page: &Page, between: impl FnOnce(&mut Ui), actions: &mut Vec<Action>) {
    let has_next = page.index + 1 < page.count;
    actions
        .extend(icon_button(ui, Icon::ChevronRight, "Next scene (Page Down)", has_next).then_some(Action::TurnPage(1)));
    between(ui);
    actions.extend(
        icon_button(ui, Icon::ChevronLeft, "Previous scene (Page Up)", page.index > 0).then_some(Action::TurnPage(-1)),
    );
}

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    pages_ui(ui, state, actions);
    if let Source::Gallery(entry) = state.session.source {
        ui.colored_label(theme::of(ui).accent, chapter_title(entry));
    }
    ui.heading(state.session.title());
    lesson_ui(ui, state.scene(), true, 13.5);
    section(ui, "In this scene");
    let scene = state.scene();
    let focus = state.focus;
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
    ui.menu_button(with_icon(Icon::Plus, "Add"), |ui| super::additions::ui(ui, state, actions));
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
