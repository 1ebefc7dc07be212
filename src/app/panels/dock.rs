//! What is under the view: the table of the panes, the plots, or the course of a Newton solve.

use super::{plot_editor, plots, table};
use crate::app::chart::{Chart, Line};
use crate::app::newton::{NewtonView, SOLVE_NAMES};
use crate::app::widgets::{icon_button, with_icon};
use crate::app::{Action, Change, UiState};
use crate::frame::DIFFERENCE;
use crate::scene::{KeyPath, PlotSpec, Solver};
use eframe::egui::{self, Align, Layout, Panel, Ui};
use lucide_icons::Icon;

const HEADER_HEIGHT: f32 = 36.0;

/// The tab that the user has chosen. The choice lapses when the number of panes or plots changes.
#[derive(Clone, Copy)]
struct Choice {
    panes: usize,
    plots: usize,
    tab: Option<Tab>,
}

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Table,
    Plots,
}

/// In lecture mode it shows only the plots.
pub fn show(ui: &mut Ui, state: UiState, frame: egui::Frame, actions: &mut Vec<Action>) {
    let tall = (0.28 * ui.available_height()).clamp(160.0, 320.0);
    let plots = plots::of_pane(state, state.focus.pane);
    let panes = state.session.revision().setups.len();
    let id = egui::Id::unique(("dock", state.session.source.short_name()));
    let old = ui.data(|data| data.get_temp::<Choice>(id));
    let is_new_split = old.is_some_and(|old| old.panes != panes);
    let has_bench = state.scene().bench.as_ref().is_some_and(|bench| bench.open);
    let default_tab = match plots.len() {
        // With both the bench and the table, a small screen has no room left for the panes.
        _ if panes > 1 && !has_bench && (is_new_split || plots.is_empty()) => Some(Tab::Table),
        count => (count > 0).then_some(Tab::Plots),
    };
    let mut choice = old.filter(|old| old.panes == panes && old.plots == plots.len()).unwrap_or(Choice {
        panes,
        plots: plots.len(),
        tab: default_tab,
    });
    let tab = if state.is_lecturing { (!plots.is_empty()).then_some(Tab::Plots) } else { choice.tab };
    let height = match tab {
        _ if state.newton.is_some() => tall,
        Some(Tab::Plots) => tall,
        Some(Tab::Table) => 4.0 + table::ROW_HEIGHT * (1 + panes.min(6)) as f32,
        None if state.is_lecturing => return,
        None => 0.0,
    };
    let height = height + if state.is_lecturing { 0.0 } else { HEADER_HEIGHT };
    Panel::bottom("dock").frame(frame).resizable(false).exact_size(height).show(ui, |ui| {
        if !state.is_lecturing {
            ui.horizontal(|ui| header_ui(ui, state, &mut choice, actions));
        }
        match (state.newton, tab) {
            (Some(newton), _) => newton_ui(ui, newton),
            (_, Some(Tab::Table)) => table::ui(ui, state, actions),
            (_, Some(Tab::Plots)) => plots_ui(ui, state, &plots, Some(actions).filter(|_| !state.is_lecturing)),
            _ => {}
        }
    });
    ui.data_mut(|data| data.insert_temp(id, choice));
}

fn header_ui(ui: &mut Ui, state: UiState, choice: &mut Choice, actions: &mut Vec<Action>) {
    ui.spacing_mut().item_spacing.x = 3.0;
    let is_newton = state.newton.is_some();
    let Choice { panes, plots, .. } = *choice;
    if !is_newton {
        super::split::ui(ui, state, actions);
        for (tab, icon, name) in [(Tab::Table, Icon::Table2, "Table"), (Tab::Plots, Icon::ChartLine, "Plots")] {
            let is_there = if tab == Tab::Table { panes > 1 } else { plots > 0 };
            let is_open = choice.tab == Some(tab);
            if is_there && ui.selectable_label(is_open, with_icon(icon, name)).on_hover_text("Show or hide").clicked() {
                choice.tab = (!is_open).then_some(tab);
            }
        }
        plot_editor::add_ui(ui, state, plots, actions);
        if choice.tab == Some(Tab::Plots) && icon_button(ui, Icon::Eraser, "Clear the plots", true) {
            actions.push(Action::ClearPlots);
        }
    }
    if is_newton || state.scene().bodies.iter().any(|body| body.solver == Solver::Fem) {
        let button = ui.selectable_label(is_newton, with_icon(Icon::Footprints, "Newton"));
        button.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, "Newton view"));
        if button.on_hover_text("Step through one solve, iteration by iteration").clicked() {
            actions.push(Change::set(KeyPath::top("view").key("newton"), &!is_newton).into());
        }
    }
    if panes > 1 && !is_newton {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| arrangement_ui(ui, state, actions));
    }
}

/// From right to left.
fn arrangement_ui(ui: &mut Ui, state: UiState, actions: &mut Vec<Action>) {
    let view = &state.scene().view;
    let at = KeyPath::top("view");
    let shows_difference = view.color == DIFFERENCE.name && !view.overlay;
    let tip = "Colour each pane by how far its points are from those of the first";
    if ui.selectable_label(shows_difference, "Difference").on_hover_text(tip).clicked() {
        let color = if shows_difference { "displacement" } else { DIFFERENCE.name };
        actions.push(Action::Edit(vec![Change::set(at.key("color"), &color), Change::Remove(at.key("overlay"))]));
    }
    let tip = "Draw all panes in one, each in its own colour";
    if ui.selectable_label(view.overlay, "Overlay").on_hover_text(tip).clicked() {
        actions.push(Change::set(at.key("overlay"), &!view.overlay).into());
    }
}

fn plots_ui(ui: &mut Ui, state: UiState, plots: &[PlotSpec], mut actions: Option<&mut Vec<Action>>) {
    ui.spacing_mut().item_spacing.x = 14.0;
    ui.columns(plots.len(), |columns| {
        for (index, ui) in columns.iter_mut().enumerate() {
            ui.push_id(index, |ui| {
                ui.horizontal_top(|ui| {
                    ui.spacing_mut().item_spacing.x = 2.0;
                    let size = ui.available_size() - egui::vec2(if actions.is_some() { 28.0 } else { 0.0 }, 0.0);
                    ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), |ui| {
                        plots::ui(ui, state, index, &plots[index])
                    });
                    if let Some(actions) = &mut actions {
                        ui.vertical(|ui| plot_editor::ui(ui, state, plots, index, actions));
                    }
                })
            });
        }
    });
}

/// Residual and energy against the iteration, for both solves.
fn newton_ui(ui: &mut Ui, newton: &NewtonView) {
    if let Some(error) = &newton.error {
        ui.label(format!("There is no solve to step through: {error}."));
        return;
    }
    let energies = || (0..2).flat_map(|solve| newton.iterates(solve)).map(|iterate| iterate.energy);
    let least = energies().fold(f64::INFINITY, f64::min);
    // Nearer to the least than this is rounding error.
    let floor = 1e-13 * least.abs();
    let height = ui.available_height();
    ui.columns(2, |columns| {
        for (ui, is_energy) in columns.iter_mut().zip([false, true]) {
            let line = |solve: usize| {
                let value = |iterate: &crate::fem::Iterate| match is_energy {
                    true => Some(iterate.energy - least).filter(|excess| *excess > floor).unwrap_or(f64::NAN),
                    false => iterate.residual,
                };
                let points: Vec<_> =
                    newton.iterates(solve).enumerate().map(|(k, iterate)| [k as f64, value(iterate)]).collect();
                let dot = points.get(newton.iteration).or(points.last()).copied();
                Line { name: SOLVE_NAMES[solve].into(), points, color: Some(solve), dot, ..Line::default() }
            };
            let upward = if is_energy { "energy above the least (J)" } else { "residual force (N)" };
            Chart { axes: ["iteration", upward], height, is_logarithmic: true, lines: vec![line(0), line(1)] }.ui(ui);
        }
    });
}
