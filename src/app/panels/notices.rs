//! Cards across the top of the view: what is being opened, what went wrong, and why the simulation stopped.

use crate::app::widgets::{icon_button, row};
use crate::app::worker::LONG_SOLVE;
use crate::app::{Action, UiState, theme};
use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

/// In points, around what a card holds.
const MARGIN: f32 = 10.0;

fn progress_bar(ui: &mut Ui, share: f32) {
    ui.add(egui::ProgressBar::new(share).desired_height(5.0).fill(theme::of(ui).accent));
}

/// `loading` is the name of what is being opened, and the share of its meshing that is done.
pub fn ui(ui: &mut Ui, state: UiState, error: Option<&str>, loading: Option<(&str, f32)>, actions: &mut Vec<Action>) {
    let view = ui.max_rect();
    let width = (view.width() - 70.0).clamp(0.0, 760.0);
    let card = |ui: &mut Ui, fill, contents: &mut dyn FnMut(&mut Ui)| {
        egui::Frame::popup(ui.style()).fill(fill).inner_margin(MARGIN).corner_radius(8).show(ui, |ui| {
            ui.set_width(width);
            contents(ui);
        });
    };
    let (alarm, plain) = (theme::of(ui).alarm, theme::of(ui).panel);
    // A pivot would centre it by the size that it had a frame ago, and a new card would jump.
    let area = egui::Area::new(egui::Id::unique("notices"))
        .fixed_pos(view.center_top() + egui::vec2(-width / 2.0 - MARGIN, 14.0));
    area.show(ui.ctx(), |ui| {
        if let Some((name, share)) = loading {
            card(ui, plain, &mut |ui| {
                let waiting = |ui: &mut Ui| drop((ui.spinner(), ui.label(format!("Opening {name}"))));
                actions.extend(row(ui, waiting, |ui| ui.button("Cancel").clicked()).then_some(Action::CancelOpening));
                if share > 0.0 {
                    progress_bar(ui, share);
                }
            });
        }
        if state.has_changed_file {
            card(ui, plain, &mut |ui| {
                ui.label(format!(
                    "{} has changed on disk, and you have unsaved work here.",
                    state.session.source.short_name()
                ));
                ui.horizontal(|ui| {
                    for (name, tip, is_wanted) in [
                        ("Load the file", "Ctrl+Z then brings your work back", true),
                        ("Keep my work", "Save will then replace the file", false),
                    ] {
                        actions
                            .extend(ui.button(name).on_hover_text(tip).clicked().then_some(Action::Reload(is_wanted)));
                    }
                });
            });
        }
        if let Some(message) = error {
            card(ui, alarm, &mut |ui| {
                let heading = |ui: &mut Ui| {
                    drop(ui.colored_label(theme::of(ui).bad, "That did not work. The scene is as it was."))
                };
                actions.extend(
                    row(ui, heading, |ui| icon_button(ui, Icon::X, "Dismiss", true)).then_some(Action::DismissError),
                );
                ui.add(egui::Label::new(RichText::new(message).monospace()).selectable(true));
            });
        }
        if let Some(message) = &state.report.failure {
            card(ui, alarm, &mut |ui| {
                let goes_on = state.report.statuses.iter().any(|status| status.failure.is_none());
                let what = if goes_on && state.report.panes.len() > 1 { "A pane" } else { "The simulation" };
                ui.colored_label(theme::of(ui).bad, format!("{what} has stopped on its last good pose."));
                ui.label(message);
            });
        }
        // This one comes and goes by itself, so it is last, where it moves no button of the others.
        if let Some(activity) =
            state.report.activity.as_ref().filter(|activity| activity.since.elapsed() > 2 * LONG_SOLVE)
        {
            card(ui, plain, &mut |ui| {
                let waiting = |ui: &mut Ui| drop((ui.spinner(), ui.label(&activity.task)));
                let is_cancelled = row(ui, waiting, |ui| activity.share.is_some() && ui.button("Cancel").clicked());
                actions.extend(is_cancelled.then_some(Action::CancelWork));
                if let Some(share) = activity.share {
                    progress_bar(ui, share as f32);
                }
            });
        } else if !state.is_caught_up {
            ui.ctx().request_repaint_after(2 * LONG_SOLVE);
        }
    });
}
