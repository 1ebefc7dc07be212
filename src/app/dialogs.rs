//! Questions that must be answered before anything else: unsaved work, which file or scene, and the help.

use super::file_picker::FilePicker;
use super::gallery::{self, Thumbnails};
use super::recovery::RecoveryFile;
use super::widgets::primary;
use super::{Action, Session, keys};
use eframe::egui::{self, Ui};

pub enum Dialog {
    /// What to do once the work is saved or given up.
    Unsaved(Action),
    Files(FilePicker),
    Help,
    Gallery(Thumbnails),
    /// Work that earlier windows left unsaved.
    Recover(Vec<RecoveryFile>),
}

impl Dialog {
    pub fn ui(&mut self, context: &egui::Context, session: &Session, actions: &mut Vec<Action>) {
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(20.0).corner_radius(10);
        let modal = egui::Modal::new(egui::Id::unique(std::mem::discriminant(self))).frame(frame);
        let response = modal.show(context, |ui| match self {
            Self::Unsaved(next) => unsaved_ui(ui, session, next, actions),
            Self::Files(picker) => picker.ui(ui, actions),
            Self::Help => help_ui(ui, actions),
            Self::Gallery(thumbnails) => gallery::ui(ui, thumbnails, session, actions),
            Self::Recover(files) => recover_ui(ui, files, actions),
        });
        if response.should_close() {
            actions.push(Action::CloseDialog);
        }
    }
}

fn unsaved_ui(ui: &mut Ui, session: &Session, next: &Action, actions: &mut Vec<Action>) {
    ui.set_width(380.0);
    ui.heading("Save your changes?");
    ui.label(format!("“{}” has changes that are not in a file.", session.title()));
    ui.add_space(12.0);
    ui.horizontal(|ui| {
        let next = || Box::new(next.clone());
        actions.extend(
            ui.add(primary("Save changes")).clicked().then(|| Action::Save { rename: false, then: Some(next()) }),
        );
        actions.extend(ui.button("Discard them").clicked().then(|| Action::Confirmed(next())));
        actions.extend(ui.button("Cancel").clicked().then_some(Action::CloseDialog));
    });
}

/// One after another, the newest first.
fn recover_ui(ui: &mut Ui, files: &mut Vec<RecoveryFile>, actions: &mut Vec<Action>) {
    let Some(file) = files.first().cloned() else { return actions.push(Action::CloseDialog) };
    ui.set_width(420.0);
    ui.heading("Restore your unsaved work?");
    ui.label(format!("Pliant was cut off while “{}” had changes that are not in a file.", file.title()));
    ui.weak(file.source().to_string_lossy());
    ui.add_space(12.0);
    ui.horizontal(|ui| {
        actions.extend(ui.add(primary("Restore it")).clicked().then(|| Action::Restore(file.clone())));
        let is_discarded = ui.button("Discard it").clicked();
        if is_discarded {
            file.discard();
        }
        if ui.button("Ask me next time").clicked() || is_discarded {
            files.remove(0);
            ui.request_repaint();
        }
    });
}

fn help_ui(ui: &mut Ui, actions: &mut Vec<Action>) {
    ui.heading("Mouse and keys");
    ui.add_space(6.0);
    egui::ScrollArea::vertical().max_height(ui.ctx().content_rect().height() - 150.0).show(ui, |ui| {
        egui::Grid::new("guide").spacing([28.0, 2.0]).striped(true).show(ui, |ui| {
            for (input, effect) in keys::GUIDE {
                ui.label(*input);
                ui.weak(*effect);
                ui.end_row();
            }
        });
    });
    ui.add_space(8.0);
    actions.extend(ui.add(primary("Close")).clicked().then_some(Action::CloseDialog));
}
