//! The table that sets the panes' results side by side, for the body in focus.

use crate::app::{Action, Focus, UiState};
use crate::frame::{BodyFrame, HoldId, format_number};
use crate::render::{Pane, series_color};
use crate::scene::{BodySpec, Solver};
use eframe::egui::{self, Color32, RichText, Ui};

pub const ROW_HEIGHT: f32 = 21.0;

/// Each with its tooltip.
const HEADINGS: [(&str, &str); 6] = [
    ("Elastic energy", "Of the material or the springs, without pins, handles and contact"),
    ("Kinetic energy", "Of the selected body"),
    ("Volume change", "Of what the drawn surface encloses; in 2D, of the area"),
    ("Handle force", "Of the selected pin or handle, or else of the last handle"),
    ("Difference", "The greatest distance from the first pane, while the colours show it"),
    ("Solve time", "Computing time for the last frame. The panes share the cores"),
];

/// The force of the hold in focus, or of else the one that the pointer has, or else the last handle.
fn handle_force(state: UiState, body: &BodyFrame) -> Option<f64> {
    let in_focus = body.holds.iter().find(|hold| Some(hold.id) == state.focus.hold);
    in_focus.or(body.holds.iter().rfind(|hold| !matches!(hold.id, HoldId::Pin(_)))).map(|hold| hold.force.length())
}

/// The text under each heading. A body that is not in equilibrium has no results.
fn cells(state: UiState, number: usize, pane: &Pane) -> [Option<String>; 6] {
    let status = state.report.statuses.get(number);
    let index = pane.frame.bodies.iter().position(|body| state.body().stands_for(&body.name));
    let body = index.map(|index| &pane.frame.bodies[index]);
    let (index, solved) = index.zip(body).filter(|(_, body)| body.status.solved).unzip();
    let with_unit = |value: Option<f64>, unit: &str| value.map(|value| format!("{} {unit}", format_number(value)));
    let growth = index.zip(status).and_then(|(index, status)| *status.volume_changes.get(index)?);
    let distance = index.filter(|_| pane.shows_difference()).and_then(|index| pane.paints[index].range);
    let measured = |name: &str| solved.and_then(|body| body.measurements.get(name));
    let rigid = pane.frame.rigid.bodies.iter().find(|body| state.body().stands_for(&body.name));
    [
        with_unit(measured("elastic_energy"), "J"),
        with_unit(measured("kinetic_energy").or(rigid.map(|body| body.kinetic_energy)), "J"),
        growth.map(|growth| format!("{}{} %", if growth > 0.0 { "+" } else { "" }, format_number(100.0 * growth))),
        with_unit(solved.and_then(|body| handle_force(state, body)), "N"),
        with_unit(distance.map(|range| range[1]), "m"),
        with_unit(status.filter(|status| status.seconds > 0.0).map(|status| 1e3 * status.seconds), "ms"),
    ]
}

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let panes = &state.report.panes;
    let rows: Vec<_> = panes.iter().enumerate().map(|(number, pane)| cells(state, number, pane)).collect();
    let shows_difference = panes.first().is_some_and(Pane::shows_difference);
    let bodies = || state.session.revision().setups.iter().filter_map(|setup| setup.scene.bodies.get(state.focus.body));
    let deforms = bodies().any(|body| body.solver != Solver::Rigid);
    let moves = bodies().any(BodySpec::is_dynamic);
    let applies = [deforms, moves, deforms, deforms, shows_difference, true];
    let columns: Vec<usize> = (0..HEADINGS.len()).filter(|&column| applies[column]).collect();
    // Columns keep their width while the figures change.
    let width = (ui.available_width() / (columns.len() as f32 + 2.0)).min(150.0);
    let cell = |ui: &mut Ui, width: f32, contents: &mut dyn FnMut(&mut Ui)| {
        ui.allocate_ui_with_layout(
            egui::vec2(width, ROW_HEIGHT),
            egui::Layout::left_to_right(egui::Align::Center),
            |ui| {
                ui.set_width(width);
                contents(ui);
            },
        );
    };
    ui.spacing_mut().item_spacing = egui::Vec2::ZERO;
    ui.spacing_mut().interact_size.y = ROW_HEIGHT;
    ui.spacing_mut().button_padding.y = 0.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
    ui.horizontal(|ui| {
        ui.add_space(2.0 * width);
        for (heading, tip) in columns.iter().map(|&column| HEADINGS[column]) {
            cell(ui, width, &mut |ui| drop(ui.label(RichText::new(heading).small().weak()).on_hover_text(tip)));
        }
    });
    egui::ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
        for (number, (pane, row)) in panes.iter().zip(&rows).enumerate() {
            let [red, green, blue] = series_color(number);
            ui.horizontal(|ui| {
                cell(ui, 2.0 * width, &mut |ui| {
                    let name = (
                        RichText::new("—").color(Color32::from_rgb(red, green, blue)),
                        pane.label.as_deref().unwrap_or_default(),
                    );
                    let button = ui.selectable_label(state.focus.pane == number, name);
                    button.widget_info(|| {
                        egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Row {}", number + 1))
                    });
                    actions.extend(button.clicked().then_some(Action::Focus(Focus { pane: number, ..state.focus })));
                });
                for &column in &columns {
                    cell(ui, width, &mut |ui| drop(ui.label(row[column].as_deref().unwrap_or("–"))));
                }
            });
        }
    });
}
