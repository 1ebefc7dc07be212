//! The mesh error in the bottom bar, with its plot of convergence and the button that refines.

use crate::app::chart::{Chart, Line};
use crate::app::widgets::with_icon;
use crate::app::{Action, Change, UiState, theme};
use crate::frame::{MeshLevel, format_number, format_share};
use crate::scene::KeyPath;
use eframe::egui::{self, RichText, Ui};
use lucide_icons::Icon;

/// A mesh error above the first of these can be refined away, and one above the second is shown as a warning.
const FINE_MESH: f64 = 0.025;
const COARSE_MESH: f64 = 0.1;

/// From right to left.
pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let status = state.report.statuses.get(state.focus.pane);
    let Some(status) = status.filter(|status| status.needs_estimate || status.mesh_error.is_some()) else { return };
    let is_outdated = status.needs_estimate && !state.report.is_playing;
    let text = RichText::new(format!("mesh error {}", status.mesh_error.map_or("…".into(), format_share)));
    let text = match status.mesh_error {
        Some(error) if !is_outdated && error > COARSE_MESH => text.color(theme::of(ui).bad),
        Some(_) if !is_outdated => text,
        _ => text.weak(),
    };
    let index =
        state.frame().and_then(|frame| frame.bodies.iter().position(|body| state.body().stands_for(&body.name)));
    let levels = index.and_then(|index| status.mesh_levels.get(index)).map_or(&[][..], Vec::as_slice);
    let tip = "About how far the elastic energy is from that of an endlessly fine mesh. Click to see it converge";
    let button = ui.add(egui::Button::new(text).min_size(egui::vec2(128.0, 0.0))).on_hover_text(tip);
    egui::Popup::from_toggle_button_response(&button).width(320.0).show(|ui| plot_ui(ui, levels));

    let time = state.frame().map_or(0.0, |frame| frame.time);
    let is_done = !status.awaits_refinement && !levels.is_empty() && state.body().refine_at == Some(vec![time]);
    if state.is_refining {
        ui.weak("Refining");
        ui.spinner();
    } else if status.mesh_error.is_some_and(|error| error > FINE_MESH)
        && !is_done
        && state.body_frame().is_some_and(|body| body.has_mesh_error())
        && !state.scene().has_others_for(state.body())
    {
        let button = ui.button(with_icon(Icon::Grid3x3, "Refine")).on_hover_text("Refine the mesh for this pose");
        if button.clicked() {
            actions.extend([
                Change::set(KeyPath::body(state.focus.body).key("refine_at"), &[time]).into(),
                Action::Refine,
            ]);
        }
    }
}

fn plot_ui(ui: &mut Ui, levels: &[MeshLevel]) {
    ui.strong("Convergence");
    let Some(last) = levels.last() else {
        ui.label("This mesh has not been refined for this pose. Each round of refinement adds a point here.");
        return;
    };
    let points: Vec<[f64; 2]> = levels.iter().map(|level| [level.cells as f64, 100.0 * level.error]).collect();
    let line = |is_scattered| Line { points: points.clone(), color: Some(0), is_scattered, ..Line::default() };
    let lines = vec![Line { dot: Some([last.cells as f64, 100.0 * last.error]), ..line(false) }, line(true)];
    Chart { axes: ["elements", "Mesh error, %"], height: 190.0, is_logarithmic: true, lines }.ui(ui);
    egui::Grid::new("levels").striped(true).min_col_width(90.0).show(ui, |ui| {
        ["Elements", "Energy, J", "Mesh error"].into_iter().for_each(|title| drop(ui.weak(title)));
        ui.end_row();
        for MeshLevel { cells, energy, error } in levels {
            [cells.to_string(), format_number(*energy), format_share(*error)]
                .into_iter()
                .for_each(|text| drop(ui.label(text)));
            ui.end_row();
        }
    });
}
