//! For a rigid body: what its constants imply, its twin, and the fit.

use super::Form;
use crate::app::widgets::{reading, row, section};
use crate::app::{Action, UiState, theme};
use crate::frame::format_number;
use eframe::egui::{self, Ui};

pub fn ui(ui: &mut Ui, state: UiState, form: &mut Form) {
    section(ui, "That gives");
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for (key, name, unit) in [
            ("rest_depth", "Depth at rest", "m"),
            ("restitution", "Restitution", ""),
            ("stable_step", "Stable step, at rest", "s"),
        ] {
            if let Some(value) = state.effective_value(key) {
                reading(ui, name, value, unit);
            }
        }
    });
    section(ui, "Reference");
    let mut has_twin = state.body().has_twin();
    let mut is_toggled = false;
    let toggle = |ui: &mut Ui| {
        is_toggled = ui
            .checkbox(&mut has_twin, "A twin in Rapier")
            .on_hover_text("The same body in another engine, drawn yellow")
            .changed()
    };
    let fitting = state.contact_fit.filter(|fitting| fitting.body == state.body().name);
    let is_running = fitting.is_some_and(|fitting| fitting.outcome.is_none());
    let button = egui::Button::new(if is_running { "Stop the fit" } else { "Fit to it" });
    let tip = "Search for the ks, kd and μ that follow the twin best";
    let is_clicked = row(ui, toggle, |ui| ui.add_enabled(state.body().has_twin(), button).on_hover_text(tip).clicked());
    form.actions.extend(is_clicked.then_some(Action::FitContact(!is_running)));
    if is_toggled {
        form.set("reference", &has_twin);
    }
    let Some(fitting) = fitting else { return };
    match &fitting.outcome {
        None => ui.add(egui::ProgressBar::new(fitting.progress()).desired_height(5.0).fill(theme::of(ui).accent)),
        Some(Ok(fit)) => ui.label(format!(
            "RMS distance: {} m before, {} m after",
            format_number(fit.error_before),
            format_number(fit.error_after)
        )),
        Some(Err(message)) => ui.colored_label(theme::of(ui).bad, message),
    };
}
