//! The numbers of the probed element.

use crate::app::widgets::{icon_button, reading, row};
use crate::app::{Action, Change, UiState, theme};
use crate::frame::{ElementReading, format_number};
use crate::render::direction_color;
use crate::scene::KeyPath;
use eframe::egui::{self, Align2, FontId, RichText, Ui, vec2};
use glam::DMat3;
use lucide_icons::Icon;

/// The size of one entry of a matrix, in points.
const ENTRY: egui::Vec2 = vec2(60.0, 14.0);

pub fn ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let Some((place, frame)) = state.scene().view.probe.zip(state.frame()) else { return };
    let Some((body, element)) = frame.element_at(place) else { return };
    let body = &frame.bodies[body];
    let title = |ui: &mut Ui| drop(ui.heading(format!("Element {}", element.cell)));
    if row(ui, title, |ui| icon_button(ui, Icon::X, "Remove the probe", true)) {
        actions.push(Change::Remove(KeyPath::top("view").key("probe")).into());
    }
    let spec = state.scene().source_of(&body.name).map(|index| &state.scene().bodies[index]);
    let region = element.region.checked_sub(1).and_then(|index| Some(spec?.regions.get(index)?.title(index)));
    ui.weak(format!("of {}{}", body.name, region.map(|name| format!(", in {name}")).unwrap_or_default()));
    if body.status.solved {
        numbers_ui(ui, &element, if body.state.skin().planar { 2 } else { 3 });
    } else {
        ui.weak("The body is not in equilibrium.");
    }
    ui.separator();
}

fn numbers_ui(ui: &mut Ui, element: &ElementReading, dimension: usize) {
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        for (name, tip, matrix, size) in [
            ("F", "The deformation gradient, F = R S", element.deformation_gradient, dimension),
            ("Rotation R", "The turn that follows the stretch", element.rotation, dimension),
            ("Stretch S", "Symmetric, along the axes at rest", element.stretch, dimension),
            ("Green strain", "(FᵀF − I) / 2, which no turn changes", element.green_strain, dimension),
            ("Small strain", "(F + Fᵀ) / 2 − I, which takes a turn for a strain", element.small_strain, dimension),
            ("Stress (Pa)", "Cauchy's: force for each area of the deformed body", element.stress, 3),
        ] {
            row(ui, |ui| drop(ui.small(name).on_hover_text(tip)), |ui| matrix_ui(ui, name, matrix, size));
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let tip = "The principal stretches, in the colours of their arrows";
        row(
            ui,
            |ui| drop(ui.small("Stretches").on_hover_text(tip)),
            |ui| {
                ui.spacing_mut().item_spacing.x = 3.0;
                for axis in (0..dimension).rev() {
                    ui.label(near_one(element.principal_stretches[axis]));
                    ui.label(RichText::new(Icon::MoveHorizontal.unicode()).color(theme::rgba(direction_color(axis))));
                }
            },
        );
        let turn = glam::DQuat::from_mat3(&element.rotation);
        reading(ui, "Turned by", 2.0 * turn.xyz().length().atan2(turn.w.abs()).to_degrees(), "°");
        row(
            ui,
            |ui| drop(ui.weak("Volume ratio J")),
            |ui| ui.label(near_one(element.deformation_gradient.determinant())),
        );
        reading(ui, "Von Mises stress", element.von_mises, "Pa");
        reading(ui, "Energy density", element.energy_density, "J/m³");
        reading(ui, "Energy in the element", element.energy, "J");
    });
}

/// Three digits would hide a small strain.
fn near_one(value: f64) -> String {
    if (0.5..2.0).contains(&value.abs()) { format!("{value:.4}") } else { format_number(value) }
}

/// Its upper left `size` rows and columns, in brackets. A click copies all its digits.
fn matrix_ui(ui: &mut Ui, name: &str, matrix: DMat3, size: usize) {
    let (rect, response) = ui.allocate_exact_size(ENTRY * size as f32 + vec2(6.0, 2.0), egui::Sense::CLICK);
    let rows = matrix.transpose().to_cols_array_2d();
    let ink = ui.visuals().text_color();
    // All entries end at the fourth digit of the largest. Beyond that is the solver's tolerance.
    let largest = matrix.to_cols_array().into_iter().map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    let decimals = 3.0 - (largest / 2.0).log10().floor();
    let text = |value: f64| match decimals {
        _ if value.abs() < 0.5 * 10f64.powf(-decimals) => "0".into(),
        0.0..=6.0 => format!("{value:.*}", decimals as usize),
        _ => format_number(value),
    };
    for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
        let corner = rect.min + ENTRY * vec2(j as f32 + 1.0, i as f32) + vec2(0.0, 1.0);
        ui.painter().text(corner, Align2::RIGHT_TOP, text(rows[i][j]), FontId::proportional(11.5), ink);
    }
    for (x, foot) in [(rect.left(), 3.0), (rect.right(), -3.0)] {
        let corners = [(x + foot, rect.top()), (x, rect.top()), (x, rect.bottom()), (x + foot, rect.bottom())];
        ui.painter().line(corners.map(egui::Pos2::from).into(), (1.0, ui.visuals().weak_text_color()));
    }
    let spelled = |entry: &dyn Fn(f64) -> String, gap: &str| {
        let line = |row: &[f64; 3]| row[..size].iter().map(|&value| entry(value)).collect::<Vec<_>>().join(gap);
        rows[..size].iter().map(line).collect::<Vec<_>>().join("\n")
    };
    response.widget_info(|| {
        egui::WidgetInfo::labeled(egui::Role::Button, true, format!("{name}: {}", spelled(&text, " ")))
    });
    if response.on_hover_text("Click to copy").clicked() {
        ui.copy_text(spelled(&|value| format!("{value:?}"), "\t"));
    }
}
